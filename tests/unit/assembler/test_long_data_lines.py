"""A long list of literals is stored in bulk, with the same result as one item on each line."""

import pytest

import tickwork


def assemble_data(lines):
    program = tickwork.assemble("\n".join([".data", *lines, "end: .text", "nop"]), "mips32")
    sections = [(section.address, section.data) for section in program.assembly.image.sections]
    return sections, [diagnostic.message for diagnostic in program.diagnostics]


@pytest.mark.parametrize("prefix", ["", ".byte 1"])
@pytest.mark.parametrize("directive", [".byte", ".half", ".word"])
@pytest.mark.parametrize("special_item", ["7", "0xff", "010", "-3", "70000", "'a'", "5:3"])
def test_long_line_equals_separate_lines(prefix, directive, special_item):
    items = [*map(str, range(0, 250, 10)), special_item, "0"]
    assert assemble_data([prefix, f"{directive} {', '.join(items)}"]) == assemble_data(
        [prefix, *(f"{directive} {item}" for item in items)]
    )
