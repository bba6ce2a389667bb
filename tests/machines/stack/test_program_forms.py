"""The three forms of a stack program: assembly lines, a cell list in text, and a Python list."""

import pytest
from support.project import list_machine_programs

import tickwork


@pytest.mark.parametrize(
    ("cells", "stack"),
    [
        ([], []),
        (["push", 6, "push", "f", "call", "halt", "label", "f", "push", "g"], ["g", 6]),
        ([":push", "f", ":push", ":f", ":label", ":f"], [4, "f"]),
        (("push", 'a", :halt, "\n\\', "push", -(10**5000), "int", 0), ['a", :halt, "\n\\']),
    ],
    ids=range(4),
)
def test_python_list_assembles_and_runs(cells, stack):
    assert tickwork.assemble(cells, "stack").run().stack == stack


@pytest.mark.parametrize(
    "cells", [["push", 1.5], ["push", None], ["push"], [3], ["push, 1"], ["push", True], [["add"]]]
)
def test_invalid_python_list_is_rejected(cells):
    with pytest.raises(tickwork.TickworkError):
        tickwork.assemble(cells, "stack")


@pytest.mark.parametrize("path", list_machine_programs("stack"), ids=lambda path: path.stem)
def test_disassembly_and_cell_list_are_equivalent_for_valid_source_prefixes(path):
    text = path.read_text(encoding="utf-8")
    for end in [*range(0, len(text), 5), len(text)]:
        try:
            program = tickwork.assemble(text[:end], "stack")
        except tickwork.AssemblyError:
            continue
        # None of these may raise.
        program.graph().dot()
        program.show("ir")
        program.show()
        program.show("labels")
        reassembled = [
            tickwork.assemble(form, "stack") for form in (program.disassemble(), program.show("cells"))
        ]
        results = [variant.run("5 1 0", max_steps=500) for variant in (program, *reassembled)]
        assert len({(result.reason, result.steps, result.output, *result.stack) for result in results}) == 1
