"""Finds a better specialization for a step whose own has proved wrong.

A step with `select_variant` is lifted for a predicted case, such as one service of a system call. A C library
may pass the service as an argument instead. Native code then gets the variant that is selected most often.
"""

from collections import Counter, defaultdict
from collections.abc import Callable
from itertools import takewhile

from tickwork.ir.builder import apply_operation
from tickwork.ir.nodes import Const, Expression, Guard, Step
from tickwork.ir.operations import BOOL

# The expressions that `Step.select_variant` has evaluated, each with its value.
type _Observations = tuple[tuple[Expression, int], ...]


class VariantProfile:
    """Counts the variants that the interpreter selects."""

    def __init__(self) -> None:
        self._counts: defaultdict[int, Counter[_Observations]] = defaultdict(Counter)
        # By address and observations: the guarded variant, or None if native code cannot execute it.
        self._guarded_variants: dict[tuple[int, _Observations], Step | None] = {}
        # By address: the most frequent variant. A change replaces the whole dictionary.
        self.preferred_variants: dict[int, Step] = {}

    def record_selection(self, step: Step, evaluate: Callable[[Expression], int]) -> None:
        """Count the variant of `step` for the values from `evaluate`, unless it is the predicted one."""
        assert step.select_variant
        guards = takewhile(lambda action: isinstance(action, Guard), step.actions)
        if all(evaluate(guard.condition) for guard in guards if isinstance(guard, Guard)):
            return
        values: dict[Expression, int] = {}
        variant = step.select_variant(lambda expression: values.setdefault(expression, evaluate(expression)))
        observations = tuple(values.items())
        counts = self._counts[step.address]
        key = step.address, observations
        if key not in self._guarded_variants:
            guarded = _add_guards(variant, observations)
            is_usable = guarded.terminator == step.terminator and not guarded.needs_python()
            self._guarded_variants[key] = guarded if is_usable else None
        if guarded_variant := self._guarded_variants[key]:
            counts[observations] += 1
            is_preferred = counts[observations] == max(counts.values())
            if is_preferred and self.preferred_variants.get(step.address) is not guarded_variant:
                self.preferred_variants = self.preferred_variants | {step.address: guarded_variant}


def _add_guards(variant: Step, observations: _Observations) -> Step:
    """Return `variant` with a guard for each of `observations` before its actions."""
    guards = []
    for expression, value in observations:
        if expression.type is BOOL:
            guards.append(Guard(expression if value else apply_operation("not", expression)))
        else:
            guards.append(Guard(apply_operation("eq", expression, Const(value, expression.type))))
    return variant._replace(actions=(*guards, *variant.actions))
