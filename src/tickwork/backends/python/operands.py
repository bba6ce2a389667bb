"""Specializes the tests in source templates for what the compiler knows of an operand."""

from collections.abc import Callable

from tickwork.ir.operations import MAX_COMPACT_INT, OperandSource
from tickwork.passes.integer_ranges import NONNEGATIVE, UNBOUNDED, Interval

COMPACT = Interval(-MAX_COMPACT_INT, MAX_COMPACT_INT)


class AnalyzedOperand(OperandSource):
    """An operand whose tests become `True` or `False` if their results are known, and may leave the loop."""

    known_type: type | None = None
    interval = UNBOUNDED
    # Set for a loop invariant. It takes the source of a test, and returns a local that holds its result.
    hoist_test: Callable[[str], str] | None = None

    def format_type_test(self, *types: type) -> str:
        if self.known_type:
            return str(self.known_type in types)
        test = super().format_type_test(*types)
        return self.hoist_test(test) if self.hoist_test else test

    @property
    def is_compact(self) -> str:
        return "True" if COMPACT.contains_interval(self.interval) else super().is_compact

    @property
    def is_nonnegative(self) -> str:
        return "True" if NONNEGATIVE.contains_interval(self.interval) else super().is_nonnegative
