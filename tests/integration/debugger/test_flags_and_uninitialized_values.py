"""The overflow flag is exact at every stop, and uninitialized values never look like ordinary numbers."""

import pytest

import tickwork
from tickwork import Debugger, UsageError, limits
from tickwork.display.rendering import render_result_html, render_result_text

# The `add` overflows in some iterations, and no instruction reads the flag.
LOOP = """addi zero t0 0
addi zero t1 1
shli t1 t1 30
addi zero t2 0
again: add t0 t1 t0
roli t2 t3 1
addi t2 t2 1
sto t2 t2 0
jmp again"""


def create_debugger(text, **settings):
    return Debugger(tickwork.assemble(text.replace("; ", "\n"), "ourmips"), **settings)


def compute_flag(steps):
    """Return the flag of `LOOP` after `steps`. The second of every four additions overflows."""
    iteration, offset = divmod(steps - 5, 5)
    return int(offset == 0 and iteration % 4 == 1)


@pytest.mark.parametrize("history_bytes", [limits.MAX_HISTORY_BYTES, 1])
def test_the_flag_is_exact_after_compiled_code(engine, history_bytes, monkeypatch):
    monkeypatch.setattr(limits, "MAX_HISTORY_BYTES", history_bytes)
    debugger = create_debugger(LOOP, engine=engine)
    debugger.add_breakpoint(6, "t2 > 20000")
    commands = [debugger.resume] * 5 + [debugger.back] * 7 + [debugger.next, debugger.step] * 4
    commands += [debugger.reverse] * 2 + [lambda: debugger.goto(200_010), lambda: debugger.step(5)]
    flags = []
    for command in commands:
        command().wait()
        flags.append(debugger.values()["overflow"])
        assert flags[-1] == debugger.evaluate("overflow") == compute_flag(debugger.steps), debugger.steps
    assert set(flags) == {0, 1}


def test_the_flag_can_be_watched_tested_and_set(engine):
    debugger = create_debugger(LOOP, engine=engine)
    debugger.goto(100_000).wait()
    debugger.add_watchpoint("overflow")
    assert debugger.resume().wait().message == "watchpoint 1: overflow goes from 0 to 1"
    debugger.delete_breakpoint()
    debugger.add_breakpoint(6, "overflow")
    start = debugger.steps
    assert (debugger.resume().wait().reason, debugger.steps) == ("breakpoint", start + 20)

    debugger = create_debugger("addi zero t0 1; bo taken; systerm; taken: sysout t0; systerm")
    debugger.step().wait()
    with pytest.raises(UsageError, match="0 or 1"):
        debugger.set("overflow", 2)
    debugger.set("overflow", 1)
    debugger.resume().wait()
    assert debugger.output.text == "1\n"


def test_messages_show_no_number_for_an_uninitialized_value():
    debugger = create_debugger("addi zero t0 1; add t5 zero t0; systerm")
    debugger.add_watchpoint("t0")
    messages = [debugger.resume().wait().message for _ in range(2)]
    assert messages == [
        "watchpoint 1: t0 goes from uninitialized to 1",
        "watchpoint 1: t0 goes from 1 to uninitialized",
    ]
    assert debugger.why("t0").wait().message == "this gives t0 its value, uninitialized"
    expressions = "t0", "t0 + sp", "t5", "t0 + t5", "[t0]"
    assert [debugger.is_uninitialized(text) for text in expressions] == [False, False, True, True, True]


def test_print_says_that_a_value_is_uninitialized(run_cli, write_file):
    done = run_cli(
        "debug", write_file("addi zero t0 1\nsysterm"), stdin="step\nprint t0\nprint t1\nprint overflow"
    )
    assert done.stderr.count("this value is uninitialized") == 1
    assert done.stdout.splitlines()[::2] == ["1", "overflow = 0"]


@pytest.mark.parametrize("sanitize", [False, True])
def test_a_notebook_shows_no_number_for_an_uninitialized_register(sanitize):
    result = tickwork.assemble("addi zero t0 7\nadd t5 zero t1\nsysterm", "ourmips").run(
        seed=1, sanitize=sanitize
    )
    assert "r7 = uninitialized, r8 = 7, r9 = uninitialized" in render_result_text(result)
    assert str(result.registers["r9"]) not in render_result_html(result)
