"""Interval analysis of integers along one execution path.

The Python back end uses the bounds to omit the size test of a product and the range test of an array store,
and the WebAssembly back end to omit overflow checks.
"""

from collections.abc import Callable, Mapping
from math import inf
from typing import NamedTuple

from tickwork.ir.nodes import Apply, Const, Expression, Let, Step
from tickwork.ir.operations import INT, WORD, WORD_MAX, WORD_MIN

# A bound of a greater magnitude becomes infinite, so that the analysis never computes with large integers.
_MAX_BOUND = 2**256


class Interval(NamedTuple):
    """The integers from `low` to `high`, inclusive. A missing bound is an infinite float."""

    low: int | float
    high: int | float

    @property
    def is_finite(self) -> bool:
        """Whether it has both bounds."""
        return self.low != -inf and self.high != inf

    def contains_interval(self, other: Interval) -> bool:
        """Return whether every integer in `other` is in this interval."""
        return self.low <= other.low and other.high <= self.high


UNBOUNDED = Interval(-inf, inf)
NONNEGATIVE = Interval(0, inf)

# The variables and temporaries that have a bound. Each of them holds an integer, and no other object.
type Ranges = Mapping[Expression, Interval]


def get_range(expression: Expression, ranges: Ranges) -> Interval:
    """Return an interval that contains the value of `expression`, given the `ranges` of its operands."""
    if isinstance(expression, Const):
        value = expression.value
        return _create_interval(value, value) if type(value) is int else UNBOUNDED
    if not isinstance(expression, Apply):
        return ranges.get(expression, UNBOUNDED)
    operation, operands = expression
    if operation.is_native and operation.operand_types == (WORD,) and operation.name == "widen":
        return Interval(WORD_MIN, WORD_MAX)
    if (
        operation.is_native
        and operation.operand_types == (INT, INT)
        and operation.name in _TRANSFER_FUNCTIONS
    ):
        return _TRANSFER_FUNCTIONS[operation.name](*(get_range(operand, ranges) for operand in operands))
    return UNBOUNDED


def propagate_ranges(step: Step, ranges_before: Ranges) -> tuple[Ranges, Ranges]:
    """Return the ranges during `step`, which add its temporaries to `ranges_before`, and those after it."""
    ranges_during = dict(ranges_before)
    for action in step.actions:
        if isinstance(action, Let) and (interval := get_range(action.value, ranges_during)) != UNBOUNDED:
            ranges_during[action.result] = interval
    ranges_after = dict(ranges_before)
    for variable, value in step.writes:
        interval = get_range(value, ranges_during)
        if interval == UNBOUNDED or variable.type is not INT or step.has_conditional_writes:
            ranges_after.pop(variable, None)
        else:
            ranges_after[variable] = interval
    return ranges_during, ranges_after


def merge_ranges(first: Ranges, second: Ranges) -> Ranges:
    """Return the ranges that hold where a path with `first` and a path with `second` meet."""
    hulls = {
        variable: Interval(min(low, second[variable].low), max(high, second[variable].high))
        for variable, (low, high) in first.items()
        if variable in second
    }
    return {variable: hull for variable, hull in hulls.items() if hull != UNBOUNDED}


def widen_ranges(ranges: Ranges, max_magnitude: int) -> Ranges:
    """Return `ranges` with each bound relaxed to 0 as a lower bound, to `max_magnitude`, or to infinity.

    Such coarse bounds usually also hold on entry to a loop, and not only on its back edges.
    """
    widened = {}
    for variable, (low, high) in ranges.items():
        widened_low = next(bound for bound in (0, -max_magnitude, -inf) if bound <= low)
        widened[variable] = Interval(widened_low, max_magnitude if high <= max_magnitude else inf)
    return {variable: interval for variable, interval in widened.items() if interval != UNBOUNDED}


def _create_interval(low: int | float, high: int | float) -> Interval:
    """Return an interval that contains `low` to `high`, with no finite bound beyond `_MAX_BOUND`."""
    return Interval(
        -inf if low < -_MAX_BOUND else min(low, _MAX_BOUND),
        inf if high > _MAX_BOUND else max(high, -_MAX_BOUND),
    )


def _add_intervals(left: Interval, right: Interval) -> Interval:
    return _create_interval(left.low + right.low, left.high + right.high)


def _subtract_intervals(left: Interval, right: Interval) -> Interval:
    return _create_interval(left.low - right.high, left.high - right.low)


def _multiply_intervals(left: Interval, right: Interval) -> Interval:
    # The product of 0 and an infinite bound is 0 here, but NaN in floating point.
    products = [a * b if a and b else 0 for a in left for b in right]
    return _create_interval(min(products), max(products))


def _divide_intervals(dividend: Interval, divisor: Interval) -> Interval:
    """Return bounds for the floored quotient. With a positive `divisor`, it lies between `dividend` and 0."""
    return Interval(min(dividend.low, 0), max(dividend.high, 0)) if divisor.low > 0 else UNBOUNDED


def _bound_remainder(_dividend: Interval, divisor: Interval) -> Interval:
    """Return bounds for a remainder, which lies between 0 and `divisor`."""
    return Interval(min(divisor.low + 1, 0), max(divisor.high - 1, 0))


_TRANSFER_FUNCTIONS: Mapping[str, Callable[[Interval, Interval], Interval]] = {
    "add": _add_intervals,
    "sub": _subtract_intervals,
    "mul": _multiply_intervals,
    "div": _divide_intervals,
    "mod": _bound_remainder,
    "compare": lambda _left, _right: Interval(-1, 1),
}
