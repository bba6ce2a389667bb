"""Tests the interval analysis of integers."""

from itertools import product
from math import inf

import pytest
from support.ir_text import get_variable, parse_steps

from tickwork.ir.nodes import Apply, Const
from tickwork.ir.operations import INT, OPERATIONS, evaluate_operation
from tickwork.passes.integer_ranges import (
    UNBOUNDED,
    Interval,
    get_range,
    merge_ranges,
    propagate_ranges,
    widen_ranges,
)

LEFT, RIGHT, THIRD = map(get_variable, "ijk")
INTERVALS = [
    Interval(low, high) for low, high in product([-inf, -4, -1, 0, 1, 3], [-2, 0, 1, 5, inf]) if low <= high
]
SAMPLE_VALUES = [-(10**400), *range(-5, 7), 10**400]


@pytest.mark.parametrize("name", ["add", "sub", "mul", "div", "mod", "compare", "xor"])
def test_every_result_lies_in_the_computed_interval(name):
    operation = OPERATIONS[name, INT, INT]
    for left, right in product(INTERVALS, repeat=2):
        low, high = get_range(Apply(operation, (LEFT, RIGHT)), {LEFT: left, RIGHT: right})
        for a, b in product(SAMPLE_VALUES, repeat=2):
            if left.low <= a <= left.high and right.low <= b <= right.high and (b or not operation.can_trap):
                assert low <= evaluate_operation(operation, a, b) <= high, (left, right, a, b)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("%0 = int.mod(k, 10); j = %0; goto 1", {LEFT: (0, 5), RIGHT: (0, 9)}),
        ("%0 = int.mul(i, -3); i, j = %0, i; goto 1", {LEFT: (-15, 0), RIGHT: (0, 5)}),
        ("%0 = int.add(i, k); i = %0; goto 1", {}),
        ("i = None; goto 1", {}),
        ("%0 = int.add(i, 1) if int.is_int(k) else None; i = %0; goto 1", {}),
        ("i = 9 if taken; if flag goto 0 else 1", {}),
    ],
    ids=["remainder", "parallel writes", "unbounded operand", "object", "fallback", "conditional write"],
)
def test_ranges_after_a_step(text, expected):
    [step] = parse_steps(f"0: {text}").steps
    _, ranges = propagate_ranges(step, {LEFT: Interval(0, 5)})
    assert ranges == expected


def test_a_huge_constant_has_only_one_bound():
    assert get_range(Const(10**400, INT), {}) == (2**256, inf)
    assert get_range(Const(b"text", INT), {}) == UNBOUNDED


def test_merging_keeps_only_what_holds_on_both_paths():
    first = {LEFT: Interval(0, 5), RIGHT: Interval(0, inf), THIRD: Interval(1, 1)}
    second = {LEFT: Interval(-1, 2), RIGHT: Interval(-inf, 0)}
    assert merge_ranges(first, second) == {LEFT: (-1, 5)}


def test_widening_leaves_coarse_bounds():
    ranges = {LEFT: Interval(3, 500), RIGHT: Interval(-1, 1), THIRD: Interval(-500, 500)}
    assert widen_ranges(ranges, 100) == {LEFT: (0, inf), RIGHT: (-100, 100)}
