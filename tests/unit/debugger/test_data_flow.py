"""The `why` command, which finds the last write, and watchpoints on NIP slots."""

from support.debugging import debug_source, get_current_line

BOTTOM_SOURCE = """function main
    slot d
    slot x
    slot unused = "kept"
    dict d
    put d, 1, 5
    get d, 2, x
    apply twice, x, x
    add x, 1, x
    apply twice, 4, arg
    ret x
end
function twice
    slot y
    add arg, arg, y
    ret y
end"""


def test_why_skips_instructions_that_only_read_the_top_of_the_stack():
    debugger = debug_source("stack", "push 1; push 2; add; dup; inspect; halt")
    debugger.step(5).wait()
    debugger.why("stack[1]").wait()
    assert get_current_line(debugger) == 3


def test_why_traces_a_bottom_through_calls_to_its_origin(engine):
    debugger = debug_source("nip", BOTTOM_SOURCE, engine=engine)
    assert debugger.values() == {"arg": 0, "d": None, "x": None}
    assert debugger.format_value(b"a\0b" + bytes(253)) == '"a\\0b" + 253 zeros'
    assert debugger.why("x").wait().message == "x is bottom from the start"
    debugger.add_breakpoint(11)
    debugger.resume().wait()
    assert [
        debugger.format_value(debugger.evaluate(expression)) for expression in ("d", "d[1]", "unused")
    ] == [
        "{1: 5}",
        "5",
        '"kept"',
    ]
    assert (debugger.why("arg").wait().message, get_current_line(debugger)) == (
        "this gives arg its value, 8",
        10,
    )
    assert (debugger.why("x").wait().message, get_current_line(debugger)) == (
        "the bottom in x is born here",
        7,
    )


def test_why_finds_the_last_of_many_distant_writes():
    debugger = debug_source(
        "ourmips",
        "addi zero t0 30000; addi zero t1 1; a: subi t0 t0 1; bgt t0 zero a; b: roli t1 t1 1; jmp b",
    )
    debugger.goto(10**8).wait()
    debugger.why("t0").wait()
    assert (debugger.steps, debugger.evaluate("t0")) == (60_000, 1)


def test_slot_watchpoint_triggers_on_arguments_and_results(engine):
    debugger = debug_source("nip", BOTTOM_SOURCE, engine=engine)
    debugger.add_watchpoint("arg")
    debugger.add_breakpoint("twice", "arg == bottom")
    assert debugger.resume().wait().message == "breakpoint 2"
    debugger.add_watchpoint("y")
    messages = [debugger.resume().wait().message for _ in range(2)]
    assert messages == ["watchpoint 3: y goes from bottom to 8", "watchpoint 1: arg gets 8"]
