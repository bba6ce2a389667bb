"""Initial register values, disassembly, and the printing of large results."""

import json
import os
import pty
import subprocess

import pytest
from support.project import PROJECT_ROOT, TICKWORK_COMMAND, list_machine_programs

import tickwork


def test_set_overrides_only_a_leading_init():
    program = tickwork.assemble("init a 1 init b 1 n- -> , +2 a+ -> 0 init b 2 halt", "register")
    assert program.run(set={"A": 7, "b": 7, "n": 2, "R₁₀": 4}).registers == {"r10": 4, "a": 7, "b": 2, "n": 0}
    for initial_values, message in [
        ({"aa": 1}, "did you mean `a`"),
        ({"a": -1}, "natural"),
        ({"a": 0.5}, "integer"),
    ]:
        with pytest.raises(tickwork.UsageError, match=message):
            program.run(set=initial_values)


@pytest.mark.parametrize("path", list_machine_programs("register"), ids=lambda path: path.stem)
def test_disassembly_is_equivalent_for_valid_source_prefixes(path):
    text = path.read_text(encoding="utf-8")
    for end in [*range(0, len(text), 7), len(text)]:
        try:
            program = tickwork.assemble(text[:end], "register")
        except tickwork.AssemblyError:
            continue
        reassembled = tickwork.assemble(program.disassemble(), "register")
        assert reassembled.disassemble() == program.disassemble()
        first, second = (variant.run(max_steps=300) for variant in (program, reassembled))
        assert (first.status, first.steps) == (second.status, second.steps)
        assert {item for item in first.registers.items() if item[1]} <= second.registers.items()


def test_large_result_is_printed_in_full_except_in_a_terminal(run_cli):
    arguments = "run", PROJECT_ROOT / "examples/register/power.rm", "--set", "r1=10", "--set", "r2=6000"
    digits = "1" + "0" * 6000
    assert json.loads(run_cli(*arguments, "--json").stdout)["registers"]["r0"] == digits
    assert f"r0 = {digits}\n" in run_cli(*arguments).stdout

    controller_fd, terminal_fd = pty.openpty()
    subprocess.run([TICKWORK_COMMAND, *arguments], stdout=terminal_fd, check=True)
    assert f"r0 = {digits[:30]}...{digits[-30:]} (6,001 digits)" in os.read(controller_fd, 1000).decode()
    os.close(controller_fd)
    os.close(terminal_fd)

    result = tickwork.load(arguments[1]).run(set={"r1": 10, "r2": 6000})
    r0 = result.registers["r0"]
    assert digits == str(r0) == f"{r0}" == f"{r0:,d}".replace(",", "")
    assert digits in repr(result)
