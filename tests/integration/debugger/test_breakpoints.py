"""Breakpoints at step 0, and watchpoints that keep their meaning in another run."""

import pytest
from support.project import PROJECT_ROOT

import tickwork
from tickwork import Debugger, UsageError

EXAMPLES = PROJECT_ROOT / "examples"


def create_debugger(machine, text, **settings):
    return Debugger(tickwork.assemble(text.replace("; ", "\n"), machine), **settings)


def collect_messages(debugger):
    """Return the message of every stop before the end of the run."""
    messages = []
    while (event := debugger.resume().wait()).reason != "halted":
        messages.append(event.message)
    return messages


@pytest.mark.parametrize("command", ["resume", "resume_one_instruction"])
@pytest.mark.parametrize(
    ("machine", "text", "line"),
    [
        ("ourmips", "addi zero t0 1; systerm", 1),
        ("ourmips", "macro one r; addi zero r 1; endmacro; one t0; systerm", 4),
        ("register", "r1+; halt", 1),
        ("register", "init r1 3; r1+; halt", 2),
        ("register", "init r1 3; init r2 3; r1+; halt", 2),
        ("stack", "f:; ret; main:; push 1; call f; ret", 4),
        ("nip", "function main; slot x; add 1, 2, x; ret x; end", 3),
    ],
)
def test_a_breakpoint_at_step_0_stops_once_per_arrival(machine, text, line, command):
    debugger = create_debugger(machine, text)
    debugger.add_breakpoint(line)
    for _ in range(2):
        assert (getattr(debugger, command)().wait().reason, debugger.steps) == ("breakpoint", 0)
        assert debugger.frames(1)[0].call_site.line == line
        assert debugger.resume().wait().reason == "halted"
        debugger.goto(0).wait()


def test_a_breakpoint_at_step_0_is_not_repeated_after_another_stop_there():
    debugger = create_debugger("ourmips", "sysout t0; systerm")
    debugger.add_breakpoint(1)
    assert [debugger.resume().wait().reason for _ in range(3)] == ["breakpoint", "garbage", "halted"]
    assert debugger.reverse().wait().reason == "breakpoint"
    debugger.set("t0", 1)
    assert debugger.resume().wait().reason == "halted"


def test_a_breakpoint_at_step_0_respects_its_condition_and_does_not_hold_up_next():
    debugger = create_debugger("register", "l: r1- -> l, e; e: halt", set={"r1": 5})
    debugger.add_breakpoint(1, "r1 == 3")
    assert (debugger.resume().wait().reason, debugger.steps) == ("breakpoint", 2)
    debugger.goto(0).wait()
    debugger.add_breakpoint(1)
    debugger.next().wait()
    assert debugger.steps == 1


STACK = "main:; push 1; store 0; push 2; store 0; {call}; ret; f:; push 7; store 0; push 8; store 0; ret"
NIP = (
    "function main; slot x; add 1, 1, x; apply f, 0, arg; ret x; end; "
    "function f; slot x; slot own; add 3, 4, x; add 5, 5, own; ret x; end"
)


@pytest.mark.parametrize(
    ("machine", "text", "name", "qualified", "changes"),
    [
        ("stack", STACK.format(call="call f"), "local 0", "local[0] in f", ["unset to 7", "7 to 8"]),
        ("nip", NIP, "x", "x in f", ["bottom to 7"]),
    ],
)
def test_a_qualified_watchpoint_stays_in_its_function(machine, text, name, qualified, changes):
    first = create_debugger(machine, text)
    first.add_breakpoint("f")
    first.resume().wait()
    assert first.add_watchpoint(name).expression == qualified
    second = create_debugger(machine, text)
    second.add_watchpoint(qualified)
    assert [message.partition("goes from ")[2] for message in collect_messages(second)] == changes


def test_an_unqualified_name_is_found_in_the_only_function_that_has_it():
    debugger = create_debugger(
        "nip", NIP + "; function g; slot y; add 1, 1, y; end; function h; slot y; add 1, 1, y; end"
    )
    assert debugger.add_watchpoint("own").expression == "own in f"
    assert collect_messages(debugger) == ["watchpoint 1: own goes from bottom to 10"]
    assert debugger.qualify_watch_expression("own") == "own in f"
    with pytest.raises(UsageError, match="as in `y in g` or `y in h`"):
        debugger.add_watchpoint("y")
    with pytest.raises(UsageError, match="`nowhere` is not a line number or a label"):
        debugger.add_watchpoint("x in nowhere")


def test_a_watched_word_is_qualified_by_its_address():
    text = "alias gap = t1; addi zero gap 100; addi zero t0 5; sto gap t0 0; systerm"
    first = create_debugger("ourmips", text)
    with pytest.raises(UsageError, match="its address is uninitialized"):
        first.add_watchpoint("[gap]")
    first.step().wait()
    second = create_debugger("ourmips", text)
    second.add_watchpoint(first.qualify_watch_expression("[gap]"))
    assert collect_messages(second) == ["watchpoint 1: [0x64] goes from uninitialized to 5"]


@pytest.mark.parametrize(
    ("name", "function", "expected"),
    [
        ("ourmips/hanoi.ourMIPS", "move", [("move", 46), (None, 36)]),
        ("stack/factorial.asm", "factorial", [("factorial", 16), ("main", 4)]),
    ],
)
def test_a_frame_names_its_function_and_its_call_site(name, function, expected):
    debugger = Debugger(tickwork.load(EXAMPLES / name), "3")
    debugger.add_breakpoint(function)
    debugger.resume().wait()
    debugger.resume().wait()
    innermost, *callers = debugger.frames()
    assert innermost.function == function
    assert [(frame.function, frame.call_site.line) for frame in callers] == expected


def test_the_backtrace_shows_the_call_and_not_the_macro_body(run_cli):
    script = "break move\ncontinue\ncontinue\nwhere"
    done = run_cli("debug", EXAMPLES / "ourmips/hanoi.ourMIPS", "--input-text", "3", stdin=script)
    assert done.stdout.splitlines()[1:] == [
        "at line 40 in `move`: bgt discs zero tower",
        "called from line 46 in `move`: call move",
        "called from line 36: call move",
    ]
