"""The console and the profiler switch of a run in the page."""

import pytest

import tickwork
from tickwork.runtime.streams import Input
from tickwork.web.page import files
from tickwork.web.page.console import Console
from tickwork.web.page.run import PageRun

ECHO = "addi zero t1 5; sysout t1; sysin t0; sysout t0; sysin t0; sysout t0; systerm"


@pytest.fixture(autouse=True)
def omit_source_locations(monkeypatch):
    """The page's file system exists only in a browser."""
    monkeypatch.setattr(files, "get_location", lambda span, program: span.line)


def create_run(text, *chunks, machine="ourmips", **settings):
    program = tickwork.assemble(text.replace("; ", "\n"), machine)
    return PageRun(program, Console(chunks, retries_invalid_input=True), settings, {})


def wait_for_view(run, view):
    while view["status"] == "running":
        view = run.advance_command()
    return view


def execute_command(run, command):
    return wait_for_view(run, run.start_command(command))


def get_segments(view):
    return [(segment["kind"], segment["text"]) for segment in view["console"]]


def test_input_is_shown_where_the_new_future_reads_it():
    run = create_run(ECHO, "x\n", "7\n", "8\n")
    execute_command(run, run.debugger.resume())
    assert get_segments(execute_command(run, run.debugger.goto(1))) == []
    run.assign_value("t1", "123456")
    assert get_segments(execute_command(run, run.debugger.resume())) == [
        ("output", "123456\n"),
        ("input", "x\n"),
        ("note", "the input `x` is not an integer; try again\n"),
        ("input", "7\n"),
        ("output", "7\n"),
        ("input", "8\n"),
        ("output", "8\n"),
    ]


def test_input_that_the_new_future_does_not_read_is_not_shown():
    run = create_run("addi zero t1 1; beq t1 zero end; sysin t0; end: sysout t1; systerm", "7\n")
    execute_command(run, run.debugger.resume())
    execute_command(run, run.debugger.goto(1))
    run.assign_value("t1", "0")
    assert get_segments(execute_command(run, run.debugger.resume())) == [("output", "0\n")]


def test_input_without_a_line_break_is_not_joined_to_the_output():
    run = create_run("sysin t0; sysin t1; sysout t0; systerm", "12 18", "")
    view = execute_command(run, run.debugger.resume())
    assert get_segments(view) == [("input", "12 18\n"), ("output", "12\n")]


def test_the_profiler_keeps_a_command_that_waits_for_input():
    run = create_run("ldpc ra; addi ra ra 3; jmp f; systerm; f: sysin t0; sysout t0; stpc ra", "x\n")
    execute_command(run, run.debugger.step(2))
    before = execute_command(run, run.debugger.next())
    assert before["status"] == "waiting"
    assert wait_for_view(run, run.enable_profiler()) == before | {"hasProfiler": True}
    run.console.supply_input("4\n")
    view = wait_for_view(run, run.advance_command())
    assert (view["status"], view["step"], get_segments(view)[-1]) == ("paused", "6", ("output", "4\n"))


@pytest.mark.parametrize(
    ("machine", "text"),
    [
        ("ourmips", "addi zero t0 1; sysout t0; sysout t5; systerm"),
        ("register", "init r1 2; r1+; r1+; halt"),
        ("stack", "push 1; push 2; add; int 0"),
        ("nip", "function main; slot x; add 1, 2, x; add x, 2, x; ret x; end"),
    ],
)
@pytest.mark.parametrize("step", [0, 1, 99])
def test_the_profiler_changes_nothing_else_in_the_view(machine, text, step):
    run = create_run(text, machine=machine)
    execute_command(run, run.debugger.goto(99))
    before = execute_command(run, run.debugger.goto(step))
    assert wait_for_view(run, run.enable_profiler()) == before | {"hasProfiler": True}
    assert run.debugger.has_ended == (step == 99)


def test_the_profiler_keeps_assignments_and_repeats_no_side_effect(tmp_path):
    text = 'function main; slot f; slot n; start "file", "log", f; out f, "a"; '
    text += "add 1, 1, n; add n, 1, n; ret n; end"
    program = tickwork.assemble(text.replace("; ", "\n"), "nip")
    debugger = tickwork.Debugger(program, Input(lambda: ""), allow_dir=tmp_path)
    debugger.step(3).wait()
    debugger.set("n", 40)
    (tmp_path / "log").write_text("edited")
    debugger.enable_profiler().wait()
    debugger.release_snapshots()
    debugger.resume().wait()
    assert (debugger.result().result, (tmp_path / "log").read_text()) == (41, "edited")
    assert sum(line.steps for line in debugger.get_profile().lines) == debugger.steps
    debugger.close()
