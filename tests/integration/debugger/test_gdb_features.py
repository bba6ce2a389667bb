"""Hit counts, temporary breakpoints, read watchpoints, `until`, `restart` and displays."""

import pytest
from support.debugging import debug_example, debug_source, get_current_line

from tickwork import UsageError

# Each program counts a register down from `{}`. The values are its source, that name, and the loop's line.
COUNTDOWNS = {
    "ourmips": ("addi zero t0 {}; loop: subi t0 t0 1; bneq t0 zero loop; systerm", "t0", 2),
    "mips32": ("li $t0, {}; loop: addi $t0, $t0, -1; bnez $t0, loop; nop", "t0", 2),
    "rv32": ("li t0, {}; loop: addi t0, t0, -1; bnez t0, loop; nop", "t0", 2),
    "register": ("init R1 {}; L0: R1- -> L1, L2; L1: R0+ -> L0; L2: HALT", "r1", 2),
}


def start_countdown(machine, initial_value, **settings):
    """Return a debugger for the countdown of `machine`, the counter's name and the loop's line."""
    source, name, line = COUNTDOWNS[machine]
    return debug_source(machine, source.format(initial_value), **settings), name, line


@pytest.mark.parametrize("machine", COUNTDOWNS)
def test_ignore_count_applies_in_both_directions(machine):
    debugger, name, line = start_countdown(machine, 30_000)
    point = debugger.add_breakpoint(line, f"{name} % 2 == 0")
    debugger.set_ignore_count(point.number, 10_000)
    assert debugger.resume().wait().breakpoint_numbers == (1,)
    assert (debugger.evaluate(name), point.ignore_count) == (10_000, 0)
    debugger.set_ignore_count(point.number, 2)
    debugger.resume().wait()
    assert debugger.evaluate(name) == 9994
    debugger.set_ignore_count(point.number, 5000)
    debugger.reverse().wait()
    assert (debugger.evaluate(name), point.ignore_count) == (19_996, 0)
    debugger.set_ignore_count(point.number, 6000)
    assert (debugger.reverse().wait().reason, point.ignore_count) == ("start", 998)


def test_ignored_hits_do_not_leave_compiled_code():
    debugger, name, line = start_countdown("mips32", 10**9)
    debugger.set_ignore_count(debugger.add_breakpoint(line).number, 10**7)
    debugger.resume().wait()
    assert debugger.evaluate(name) == 10**9 - 10**7


@pytest.mark.parametrize("machine", COUNTDOWNS)
@pytest.mark.parametrize(
    ("hit_condition", "hit_numbers"), [("3", [3]), ("% 4", [4, 8]), ("< 3", [1, 2]), ("<= 1", [1])]
)
def test_hit_condition_selects_the_same_hits_in_both_directions(machine, hit_condition, hit_numbers):
    debugger, name, line = start_countdown(machine, 9)
    debugger.add_breakpoint(line, hit_condition=hit_condition)
    for command, expected_numbers in [(debugger.resume, hit_numbers), (debugger.reverse, hit_numbers[::-1])]:
        numbers = []
        while command().wait().reason == "breakpoint":
            numbers.append(10 - debugger.evaluate(name))
        assert numbers == expected_numbers


@pytest.mark.parametrize("hit_condition", ["x", "% 0", "> -1", "1 2"])
def test_invalid_hit_condition_is_refused(hit_condition):
    debugger, _, line = start_countdown("rv32", 3)
    with pytest.raises(UsageError, match="hit condition"):
        debugger.add_breakpoint(line, hit_condition=hit_condition)


@pytest.mark.parametrize("machine", COUNTDOWNS)
def test_temporary_breakpoint_stops_once_in_either_direction(machine):
    debugger, _, line = start_countdown(machine, 5)
    for command, last_reason in [(debugger.resume, "halted"), (debugger.reverse, "start")]:
        debugger.add_breakpoint(line, is_temporary=True)
        assert [command().wait().reason for _ in range(2)] == ["breakpoint", last_reason]


def test_log_point_logs_forward_and_never_stops():
    messages = []
    debugger, _, line = start_countdown("rv32", 11, log_point_output=messages.append)
    debugger.add_breakpoint(line, "t0 > 9", log_message="t0={t0} {t0:x} {t0 / 0 == 1}")
    assert [debugger.resume().wait().reason, debugger.reverse().wait().reason] == ["halted", "start"]
    assert messages == ["t0=11 0xb 0", "t0=10 0xa 0"]


def test_read_watchpoints_on_words_and_registers():
    debugger = debug_source(
        "ourmips", "addi zero t0 7; sto zero t0 5; sto zero t0 5; ldd zero t1 5; addi t1 t2 0; systerm"
    )
    debugger.add_watchpoint("[5]", "access")
    debugger.add_watchpoint("t1", "read")
    expected_messages = [
        "watchpoint 1: [0x5] goes from uninitialized to 7",
        "watchpoint 1: [0x5] gets 7",
        "watchpoint 1: [0x5] is read as 7",
        "watchpoint 2: t1 is read as 7",
    ]
    assert [debugger.resume().wait().message for _ in range(4)] == expected_messages
    assert [debugger.reverse().wait().message for _ in range(4)] == expected_messages[::-1]


@pytest.mark.parametrize(
    ("name", "input", "expression"),
    [("stack/fibonacci.stack", "5", "local 1"), ("nip/sum.nip", "3", "total")],
)
def test_read_watchpoint_on_a_local(name, input, expression):
    debugger = debug_example(name, input)
    debugger.add_watchpoint(expression, "read")
    assert "is read as" in debugger.resume().wait().message


def test_watchpoint_condition_and_ignore_count():
    debugger, name, _ = start_countdown("mips32", 9)
    debugger.set_ignore_count(debugger.add_watchpoint(name, condition="t0 % 2 == 0").number, 1)
    assert debugger.resume().wait().message == "watchpoint 1: $t0 goes from 7 to 6"


@pytest.mark.parametrize("machine", ["ourmips", "mips32", "rv32"])
def test_until_leaves_a_loop(machine):
    debugger, name, _ = start_countdown(machine, 50)
    debugger.run_until(3).wait()
    assert debugger.evaluate(name) == 49
    debugger.run_until().wait()
    assert (get_current_line(debugger), debugger.evaluate(name)) == (4, 0)


def test_restart_discards_assignments_and_prints_again():
    chunks = []
    debugger = debug_source("rv32", "li a7, 5; ecall; li a7, 1; ecall", "4 5", output=chunks.append)
    debugger.step(2).wait()
    debugger.set("a0", 9)
    debugger.resume().wait()
    assert debugger.restart(should_continue=True).wait().reason == "halted"
    assert ("".join(chunks), debugger.output.text) == ("94", "4")


def test_script_uses_the_commands_of_gdb(run_cli, write_file):
    program = write_file(
        ".data\nv: .word 1, 2\n.text\nli $v0, 5\nsyscall\nsw $v0, v\nlw $t0, v\nnop", "program.mips"
    )
    script = (
        "display/2dw v\ninput 7\ntb 7\nrun\nundisplay\nrwatch v\nc\nx/2xh v\nrestart\ninput 8\nc\n"
        "set var t0 = 'a'\np/c $t0\ninfo registers t0\nhelp ignore\ninfo models"
    )
    process = run_cli("debug", program, "--dcache", "size=64", stdin=script)
    assert process.stdout.splitlines()[:6] == [
        "1: /2dw v = 0x10010000 <v>: 1  2",
        "1: /2dw v = 0x10010000 <v>: 7  2",
        "0x10010000 <v>:  0x0007  0x0000",
        "97 'a'",
        "  t0 = 97",
        "ignore N COUNT",
    ]
    assert "2 (1 reads, 1 writes)" in process.stdout
    assert "watchpoint 2: [v] is read as 8" in process.stderr
