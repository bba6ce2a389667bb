"""The debugger replays system calls without repeating their side effects."""

import pytest
from support.system_calls import assemble_calls

from tickwork import Debugger


def run_twice(debugger):
    """Run `debugger` to its end and then again from the start, and return both results."""
    debugger.resume().wait()
    original = debugger.result()
    debugger.goto(0).wait()
    debugger.resume().wait()
    return original, debugger.result()


def test_files_are_read_from_the_log_and_written_once(tmp_path):
    path = tmp_path / "a.txt"
    path.write_text("abc")
    source = (
        '.data; name: .asciiz "a.txt"; buffer: .space 8; .text; la $a0, name; li $a1, 0; call(13); '
        "move $a0, $v0; la $a1, buffer; li $a2, 7; call(14); call(16); la $a0, name; li $a1, 9; call(13); "
        "move $a0, $v0; la $a1, buffer; li $a2, 3; call(15); call(16); la $a0, buffer; call(4)"
    )
    original, replayed = run_twice(Debugger(assemble_calls(source), allow_dir=tmp_path))
    assert original.output == replayed.output == "abc"
    assert path.read_text() == "abcabc"


def test_real_time_is_recorded():
    original, replayed = run_twice(Debugger(assemble_calls("li $a0, 5; call(32); call(30); show($a0)")))
    assert original.output == replayed.output != ""


@pytest.mark.parametrize(
    "number_source", ["li $v0, 5", "li $t0, 5; move $v0, $t0", "li $v0, 5; j site; li $v0, 1"]
)
def test_watchpoint_sees_the_result_of_any_variant(number_source):
    debugger = Debugger(assemble_calls(f"{number_source}; site: syscall; nop; nop"), "42")
    debugger.add_watchpoint("$v0")
    values = []
    for _ in range(2):
        debugger.resume().wait()
        values.append(debugger.evaluate("$v0"))
    assert values == [5, 42]
