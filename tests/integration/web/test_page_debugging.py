"""The page's breakpoint options, commands that run to a line, stack frames and displayed expressions."""

import pytest
from support.page import RUN_ID, execute_command, start_run

from tickwork.web.page import debugger, inspection

LOOP = ".data\ncount: .word 7\n.text\nloop: addi t0, t0, 1\nlw t1, count\nblt t0, t1, loop\nli t2, 1\n"
RECURSION = """\
main: li a0, 25
      call down
      li a7, 10
      ecall
down: addi sp, sp, -400
      sw ra, 396(sp)
      addi a0, a0, -1
      beqz a0, done
      call down
done: lw ra, 396(sp)
      addi sp, sp, 400
      ret
"""

pytestmark = pytest.mark.usefixtures("page_workspace")


def set_breakpoints(*breakpoints, watchpoints=()):
    assert debugger.set_breakpoints(RUN_ID, {"p.s": breakpoints}, watchpoints, []) == []


def format_display(text, base="decimal"):
    return dict(inspection.format_displays(RUN_ID, [text], base))[text]


def test_an_update_keeps_the_remaining_ignore_count():
    start_run({"p.s": LOOP})
    counted = {"line": 5, "condition": "", "ignoreCount": 2}
    for expected in "3", "4":
        set_breakpoints(counted)
        execute_command("resume")
        assert format_display("t0") == expected
    set_breakpoints(counted | {"ignoreCount": 1})
    execute_command("resume")
    assert format_display("t0") == "6"


def test_a_temporary_breakpoint_is_reported_once():
    start_run({"p.s": LOOP})
    set_breakpoints({"line": 5, "condition": "", "isTemporary": True})
    assert execute_command("resume")["deletedBreakpoints"] == [("p.s", 5)]
    view = execute_command("resume")
    assert (view["status"], view["deletedBreakpoints"]) == ("halted", [])


@pytest.mark.parametrize(("kind", "expected"), [("write", "7"), ("read", "4"), ("access", "4")])
def test_a_watchpoint_takes_new_options(kind, expected):
    start_run({"p.s": LOOP})
    watchpoint = {"expression": "word[count]", "kind": "read", "condition": "", "ignoreCount": 0}
    set_breakpoints(watchpoints=[watchpoint])
    set_breakpoints(watchpoints=[watchpoint | {"kind": kind, "condition": "t0 > 2", "ignoreCount": 1}])
    execute_command("resume")
    assert format_display("t0") == expected


def test_leave_loop_runs_past_a_backward_branch():
    start_run({"p.s": LOOP})
    execute_command("advance_to", expression="p.s:6")
    execute_command("leave_loop")
    assert [format_display(name) for name in ("t0", "t2")] == ["7", "0"]


@pytest.mark.parametrize(("kind", "expected_count"), [("advance_to", 20), ("run_until", 2)])
def test_only_run_until_passes_inner_calls(kind, expected_count):
    start_run({"p.s": RECURSION})
    execute_command("advance_to", expression="p.s:6")
    execute_command(kind, expression="p.s:10")
    assert len(inspection.get_stack(RUN_ID, "hex")["frames"]) == expected_count


def test_the_stack_counts_omitted_words_and_calls():
    start_run({"p.s": RECURSION})
    execute_command("advance_to", expression="p.s:10")
    stack = inspection.get_stack(RUN_ID, "decimal")
    frame = stack["frames"][0]
    assert stack["footer"] == "and 6 calls before those"
    assert (frame["function"], frame["summary"]) == ("down", "400 bytes, 68 words not shown")
    assert frame["slots"][-1]["alias"] == "saved ra"
    assert frame["slots"][-1]["text"].endswith("<done>")


def test_a_display_has_a_format_or_an_error():
    start_run({"p.s": LOOP})
    assert format_display("byte[count]", "binary") == "0b111"
    assert format_display("/2db count").endswith("7  0")
    for text in "missing", "/q t0", "/", "/4dw":
        assert format_display(text).startswith("<")
