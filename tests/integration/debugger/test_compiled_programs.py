"""Debugging C programs by symbol and by line, in both directions."""

import pytest
from support.debugging import get_current_line
from support.rv32 import LIBRARY_OPTIONS, compile_source

import tickwork

SOURCE = """\
#include <stdio.h>
#include <stdlib.h>
int total;
int square(int number) {
    return number * number;
}
int main(void) {
    int *squares = malloc(4 * sizeof *squares);
    for (int index = 0; index < 4; index++) {
        squares[index] = square(index);
        total += squares[index];
    }
    printf("%d\\n", total);
    return 0;
}
"""


@pytest.fixture(scope="module")
def executable_path(tmp_path_factory):
    source_path = tmp_path_factory.mktemp("compiled") / "squares.c"
    return compile_source(source_path, SOURCE, *LIBRARY_OPTIONS, "-g", "-O0")


@pytest.fixture
def debugger(executable_path):
    return tickwork.Debugger(tickwork.load(executable_path))


def collect_lines(debugger, command, command_count):
    """Return the current line of `debugger` after each of `command_count` calls of `command`."""
    lines = []
    for _ in range(command_count):
        command().wait()
        lines.append(get_current_line(debugger))
    return lines


def test_stepping_by_line(debugger):
    debugger.advance_to("main").wait()
    assert collect_lines(debugger, debugger.next, 5) == [8, 9, 10, 11, 9]
    assert collect_lines(debugger, debugger.step_line, 3) == [10, 4, 5]
    assert collect_lines(debugger, debugger.back_line, 3) == [4, 10, 9]
    assert collect_lines(debugger, debugger.run_until, 1) == [13]
    assert debugger.evaluate("[total]") == 14


def test_going_backward_by_symbol(debugger):
    assert (debugger.resume().wait().reason, debugger.output.text) == ("halted", "14\n")
    assert debugger.why("total").wait().message == "this gives [total] its value, 14"
    assert get_current_line(debugger) == 11
    debugger.add_breakpoint("square", "a0 == 2")
    debugger.reverse().wait()
    assert [frame.function for frame in debugger.frames(2)] == ["square", "main"]
    saved_registers = [slot.saved_register for slot in debugger.list_stack_frames()[1].slots]
    assert saved_registers[-2:] == ["s0", "ra"]
    debugger.add_breakpoint("malloc")
    debugger.reverse().wait()
    assert (debugger.evaluate("a0"), debugger.frames(2)[1].span.line) == (16, 8)


def test_session_lifts_only_a_part_of_the_text(debugger):
    debugger.add_breakpoint("squares.c:10")
    debugger.resume().wait()
    debugger.next().wait()
    debugger.list_stack_frames()
    debugger.reverse().wait()
    assembly = debugger._assembly
    assert len(assembly._steps) < len(assembly) / 3
