"""What the Python back end knows of the variables at one point of a path through a trace tree."""

from collections.abc import Callable
from math import inf
from typing import NamedTuple

from tickwork.ir.nodes import Var
from tickwork.ir.operations import MAX_COMPACT_INT
from tickwork.passes.integer_ranges import UNBOUNDED, Ranges, merge_ranges, widen_ranges


class PathFacts(NamedTuple):
    """The variables that hold `integers`, and the `ranges` of some of them."""

    integers: frozenset[Var]
    ranges: Ranges

    def merge_with(self, other: PathFacts) -> PathFacts:
        """Return the facts that hold where this path and the path with the `other` facts meet."""
        return PathFacts(self.integers & other.integers, merge_ranges(self.ranges, other.ranges))

    def widen_ranges(self) -> PathFacts:
        """Return these facts with only the bounds that are worth testing on entry to a loop."""
        return PathFacts(self.integers, widen_ranges(self.ranges, MAX_COMPACT_INT))

    def emit_test(self, emit_variable: Callable[[Var], str]) -> str:
        """Return a condition that holds if all facts do. `emit_variable` returns a variable's source."""
        tests = []
        for variable in sorted(self.integers):
            name = emit_variable(variable)
            low, high = self.ranges.get(variable, UNBOUNDED)
            tests.append(f"type({name}) is int")
            if low != -inf:
                tests.append(f"{name} >= {low}")
            if high != inf:
                tests.append(f"{name} <= {high}")
        return " and ".join(tests)


NO_FACTS = PathFacts(frozenset(), {})
