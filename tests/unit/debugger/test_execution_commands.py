"""Stepping, resuming, breakpoints and pauses, on small programs."""

import pytest
from support.debugging import debug_example, debug_source, get_current_line

FACTORIAL_SOURCE = (
    "main:; push 4; call f; int 0; ret; "
    "f:; store 0; load 0; jz one; push 1; load 0; sub; call f; load 0; mul; ret; one:; push 1; ret"
)


def run_commands(debugger, *method_names):
    """Call each of `method_names` on `debugger`, and return the line at which each command pauses."""
    lines = []
    for method_name in method_names:
        getattr(debugger, method_name)().wait()
        lines.append(get_current_line(debugger))
    return lines


def test_next_and_finish_step_over_macros_and_recursive_calls(engine):
    debugger = debug_example("ourmips/hanoi.ourMIPS", "9", engine=engine)
    debugger.add_breakpoint(46, "discs == 5")
    debugger.resume().wait()
    assert [frame.macros[0].span.line for frame in debugger.frames()] == [46, 46, 46, 46, 36]
    assert run_commands(debugger, "next", "next") == [47, 49]
    assert (debugger.depth, debugger.output.text.count("\n")) == (4, 2**5)
    debugger.delete_breakpoint()
    assert run_commands(debugger, "finish", "step", "finish", "finish") == [47, 47, 49, 47]
    assert debugger.depth == 2


def test_call_depth_distinguishes_indirect_calls_from_jump_tables():
    debugger = debug_source(
        "ourmips",
        "ldpc t0; addi t0 t0 6; ldpc ra; addi ra ra 3; stpc t0; systerm; "
        "ldpc t1; addi t1 t1 4; stpc t1; systerm; addi zero v0 1; stpc ra",
    )
    depths = []
    while not debugger.has_ended:
        depths.append(debugger.depth)
        debugger.step().wait()
    assert depths == [0] * 5 + [1] * 5 + [0]


def test_next_steps_over_a_long_running_macro():
    debugger = debug_example("register/power.rm", set={"r1": 10**9, "r2": 3})
    assert run_commands(debugger, "next", "next", "next", "step", "finish", "next") == [6, 7, 8, 8, 9, 6]
    assert debugger.evaluate("r0") == 10**9


def test_every_stack_machine_frame_has_its_own_locals(engine):
    debugger = debug_source("stack", FACTORIAL_SOURCE, engine=engine)
    debugger.add_breakpoint("one")
    debugger.resume().wait()
    assert [frame.locals for frame in debugger.frames()] == [*({"local[0]": n} for n in range(5)), {}]
    assert run_commands(debugger, "finish", "finish", "finish") == [14, 14, 14]
    assert (debugger.evaluate("local 0"), debugger.evaluate("stack")) == (3, [2])
    debugger.set("local0", "10")
    debugger.set("top", "top + 1")
    assert debugger.resume().wait().reason == "halted"
    assert debugger.output.text == "120\n"
    debugger.back(4).wait()
    assert debugger.why("local[0]").wait().message == "this gives local[0] its value, 4"
    assert (debugger.steps, debugger.values()) == (2, {})


def test_next_over_a_tail_call_pauses_in_the_caller():
    debugger = debug_source("stack", "main:; call f; push 9; halt; f:; call g; ret; g:; push 1; ret")
    assert run_commands(debugger, "step", "next") == [6, 3]


def test_breakpoint_changes_apply_to_a_running_command():
    debugger = debug_source(
        "ourmips", "addi zero t0 1; l: roli t0 t1 3; xor t0 t1 t0; addi t0 t0 1; sto zero t0 0; jmp l"
    )
    command = debugger.resume()
    while debugger.steps < 10**8:
        assert command.advance() is None
    breakpoint = debugger.add_breakpoint(4, "t0 & 255 == 7")
    assert (command.wait().reason, get_current_line(debugger), debugger.evaluate("t0 & 255")) == (
        "breakpoint",
        4,
        7,
    )
    command = debugger.resume()
    start = debugger.steps
    debugger.delete_breakpoint(breakpoint.number)
    assert command.wait(lambda: debugger.steps > start + 10**7).reason == "interrupted"
    assert debugger.result().native_steps > debugger.steps / 2


def test_fault_pauses_at_its_instruction_and_resumes_after_an_edit(engine):
    debugger = debug_source("stack", "push 0; push 8; div; int 0", engine=engine)
    for _ in range(2):
        stop_event = debugger.resume().wait()
        assert (stop_event.reason, stop_event.diagnostic.span.line, debugger.last_step) == ("fault", 3, 2)
    debugger.set("stack[1]", 2)
    assert (debugger.resume().wait().reason, debugger.output.text) == ("halted", "4\n")
    debugger.back(2).wait()
    assert debugger.why("stack[1]").wait().message == "you set stack[1] to 2 here"


def test_uninitialized_use_pauses_once_per_instruction_also_after_rewinding(engine):
    debugger = debug_source(
        "ourmips",
        "addi zero t0 3; l: ldd t0 t1 0; sysout t1; subi t0 t0 1; bgt t0 zero l; systerm",
        engine=engine,
    )
    for _ in range(2):
        assert [debugger.resume().wait().reason for _ in range(2)] == ["garbage", "halted"]
        debugger.goto(0).wait()
    debugger.step(2).wait()
    debugger.set("t1", 1)
    assert (debugger.resume().wait().reason, debugger.steps) == ("garbage", 6)


def test_limits_and_infinite_loops_pause():
    infinite = debug_source("register", "l: r1+ -> l")
    assert "never ends" in infinite.resume().wait().message
    infinite.goto(10**40).wait()
    assert infinite.evaluate("r1") == 10**40
    limited = debug_source("register", "l: r1+ -> l", max_steps=9)
    assert [
        start_command().wait().reason for start_command in (limited.resume, limited.step, limited.back)
    ] == [
        "limit",
        "limit",
        "arrived",
    ]
    assert debug_source("ourmips", "l: sysout sp; jmp l", timeout=0.01).resume().wait().reason == "limit"


@pytest.mark.parametrize(
    ("machine", "text"), [("ourmips", ""), ("register", ""), ("register", "halt"), ("stack", "")]
)
def test_every_command_handles_a_program_without_steps(machine, text):
    debugger = debug_source(machine, text)
    for start_command in (debugger.step, debugger.next, debugger.back, debugger.resume, debugger.reverse):
        assert start_command().wait().reason in ("halted", "fault", "start")
        assert (debugger.steps, len(debugger.frames()), debugger.values()) == (0, bool(text), {})
