"""The hammocks that if-conversion finds in IR text."""

import pytest
from support.ir_text import parse_steps

from tickwork.passes.if_conversion import Hammock, find_hammock


def format_hammock(hammock):
    """Return `hammock` as `(branch: taken arm | other arm -> join)`."""
    taken, not_taken = (
        " ".join(format_hammock(item) if isinstance(item, Hammock) else str(item.address) for item in arm)
        for arm in (hammock.taken_arm, hammock.not_taken_arm)
    )
    return f"({hammock.branch.address}: {taken} | {not_taken} -> {hammock.join_address})"


def find_first_hammock(text, can_speculate_access=True):
    steps = dict(enumerate(parse_steps(text).steps))
    hammock = find_hammock(steps[0], steps, lambda step: can_speculate_access)
    return hammock and format_hammock(hammock)


def test_a_diamond_joins_as_early_as_possible():
    text = """
        0: if flag goto 1 else 2
        1: a = 1; goto 3
        2: a = 2; goto 3
        3: b = a; goto 4
    """
    assert find_first_hammock(text) == "(0: 1 | 2 -> 3)"


def test_a_nested_triangle():
    text = """
        0: if flag goto 3 else 1
        1: if word.gt(a, b) goto 2 else 3
        2: a = b; goto 3
    """
    assert find_first_hammock(text) == "(0:  | (1: 2 |  -> 3) -> 3)"


@pytest.mark.parametrize(
    ("clauses", "can_speculate_access", "is_converted"),
    [
        ("%0 = int.mul(i, j); i = %0", False, True),
        ("%0 = int.div(i, j); i = %0", True, False),
        ("%0 = int.mod(i, j); i = %0", True, False),
        ('print "x"', True, False),
        ("store a, b", True, True),
        ("store a, b", False, False),
    ],
)
def test_an_arm_must_be_speculatable(clauses, can_speculate_access, is_converted):
    hammock = find_first_hammock(f"0: if flag goto 1 else 2\n1: {clauses}; goto 2", can_speculate_access)
    assert hammock == ("(0: 1 |  -> 2)" if is_converted else None)


@pytest.mark.parametrize(("length", "is_converted"), [(12, True), (13, False)])
def test_a_long_arm_is_not_converted(length, is_converted):
    arm = "".join(f"{address}: a = b; goto {address + 1}\n" for address in range(1, length + 1))
    hammock = find_first_hammock(f"0: if flag goto 1 else {length + 1}\n{arm}")
    assert (hammock is not None) is is_converted
