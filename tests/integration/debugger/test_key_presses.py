"""Keys that a front end presses between two steps, and their replay."""

import pytest

import tickwork
from tickwork.runtime.streams import Input

POLLING_PROGRAM = """
      lui $s0, 0xffff
loop: addiu $s1, $s1, 1
      lw $t0, 0($s0)
      beqz $t0, loop
      lw $t1, 4($s0)
      mul $s2, $s2, 31
      addu $s2, $s2, $t1
      addu $s2, $s2, $s1
      sw $t1, 12($s0)
      j loop
"""
INTERRUPT_PROGRAM = """
      lui $s0, 0xffff
      li $t0, 2
      sw $t0, 0($s0)
loop: addiu $s1, $s1, 1
      j loop
      .ktext 0x80000180
      lw $k0, 4($s0)
      addu $s2, $s2, $s1
      sw $k0, 12($s0)
      eret
"""


def start_debugger(source):
    keyboard = Input(lambda: None)
    keyboard.has_key_pressed = lambda: False
    return tickwork.Debugger(tickwork.assemble(source, "mips32"), keyboard, sanitize=False)


@pytest.mark.parametrize("source", [POLLING_PROGRAM, INTERRUPT_PROGRAM], ids=["polling", "interrupt"])
def test_replay_delivers_each_key_at_its_step(source):
    debugger = start_debugger(source)
    states = {}
    for keys in (b"a", b"bcd", b"e"):
        debugger.step(300_001).wait()
        for key_code in keys:
            debugger.press_key(key_code)
        debugger.step(20_000).wait()
        states[debugger.steps] = debugger.values(), debugger.output.text
    assert debugger.output.text == "abcde"
    for step in [*reversed(states), *states]:
        debugger.goto(step).wait()
        assert (debugger.values(), debugger.output.text) == states[step]
    debugger.release_snapshots()
    debugger.back().wait()
    debugger.step().wait()
    assert (debugger.values(), debugger.output.text) == states[debugger.steps]


def test_key_in_the_past_replaces_the_later_keys():
    debugger = start_debugger(POLLING_PROGRAM)
    for key_code in b"ab":
        debugger.step(100).wait()
        debugger.press_key(key_code)
    debugger.step(100).wait()
    debugger.goto(150).wait()
    debugger.press_key(ord("c"))
    assert debugger.furthest_step == 150
    debugger.goto(400).wait()
    assert debugger.output.text == "ac"


def test_slice_limit_bounds_each_advance():
    debugger = start_debugger(POLLING_PROGRAM)
    debugger.limit_slice_steps(7)
    command = debugger.resume()
    for _ in range(10):
        steps_before = debugger.steps
        assert command.advance() is None
        assert debugger.steps - steps_before <= 7
    assert debugger.steps > 0


def test_machine_without_keyboard_refuses_a_key():
    with pytest.raises(tickwork.UsageError, match="no keyboard"):
        tickwork.Debugger(tickwork.assemble("halt", "register")).press_key(1)
