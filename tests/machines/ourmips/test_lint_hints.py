"""The linter suggests another operand order only where the program gives evidence for it."""

import pytest

import tickwork


def get_hints(source):
    return [diagnostic.hint for diagnostic in tickwork.assemble(source, "ourmips").diagnostics]


@pytest.mark.parametrize(
    "source",
    [
        "add a0 a1 v0\nstpc ra",
        "addi a0 v0 1\nsysout a0\nsysterm",
        "ldd a0 t0 0\nldd a0 t1 1\nadd t0 t1 v0\nstpc ra",
        "addi zero v0 0\nagain: add a0 v0 v0\nsubi a1 a1 1\nbgt a1 zero again\nsysout a0\nstpc ra",
        "sub s0 s1 t0\nadd s0 s1 t1\nsysterm",
        "addi zero v0 1\nadd s0 v0 v0\nsysterm",
    ],
)
def test_inputs_of_a_subroutine_are_not_taken_for_destinations(source):
    hints = get_hints(source)
    assert hints
    assert not any("did you mean" in hint for hint in hints)


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("add t2 t0 t1", "add t0 t1 t2"),
        ("addi t2 t0 -1", "addi t0 t2 -1"),
        ("sub t2 zero t1", "sub zero t1 t2"),
    ],
)
def test_mips_operand_order_is_corrected(line, expected):
    hints = get_hints(f"sysin t0\nsysin t1\n{line}\nsysout t2\nsysterm")
    assert f"did you mean `{expected}`?" in hints[0]


def test_return_address_is_not_set_to_zero():
    assert "ldpc ra" in get_hints("stpc ra")[0]
