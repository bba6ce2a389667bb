"""Solves a loop in which each variable is incremented by a polynomial in other variables, without a cycle.

Multiplication by repeated addition is an example. Every value is then a polynomial in the trip count, and so
is every guard. The guards that decrease by the same amount in each iteration bound the trip count.
"""

from fractions import Fraction
from typing import NamedTuple

from tickwork.ir.operations import WORD
from tickwork.loop_acceleration.iteration import PathCondition, PathConditionSet, Predicate, SymbolicIteration
from tickwork.loop_acceleration.polynomial import (
    TRIP_COUNT,
    Polynomial,
    UnsolvableLoopError,
    create_constant,
    create_symbol,
)
from tickwork.support.integers import divide_with_remainder


class Bound(NamedTuple):
    """The trip count times `stride` is at most `distance`. Both are integers, and `stride` is positive."""

    distance: Polynomial
    stride: Polynomial


class PolynomialClosedForm(NamedTuple):
    """The values and the step count of a loop after `TRIP_COUNT` iterations."""

    preconditions: tuple[PathCondition, ...]
    bounds: tuple[Bound, ...]
    # Pairs of a slot and its final value.
    values: tuple[tuple[int, Polynomial], ...]
    cost: Polynomial
    # The values are valid from this trip count on.
    min_trip_count: int
    is_concretized: bool

    def apply_to(self, outer: SymbolicIteration) -> None:
        """Execute as many iterations as possible, as a part of the outer loop's iteration `outer`."""
        if not self.bounds:
            raise UnsolvableLoopError
        for predicate, value in self.preconditions:
            outer.require_guard(predicate, outer.substitute_updates(value))
        bounds = [Bound(*map(outer.substitute_updates, bound)) for bound in self.bounds]
        distance, stride = min(
            bounds,
            key=lambda bound: divide_with_remainder(*map(int, map(outer.evaluate_concretely, bound)))[0],
        )
        if stride.symbols:
            trip_count = create_constant(
                divide_with_remainder(outer.concretize_value(distance), outer.concretize_value(stride))[0]
            )
        else:
            # Each remainder modulo the stride leaves the loop on another path.
            remainder = outer.evaluate_concretely(distance) % stride.constant
            trip_count = (distance - remainder) * Fraction(1, stride.constant)
            outer.require_guard(Predicate.INTEGRAL, trip_count)
        outer.require_guard(Predicate.NONNEGATIVE, trip_count - self.min_trip_count)
        for distance, stride in bounds:
            outer.require_guard(Predicate.NONNEGATIVE, distance - trip_count * stride)

        # A word may be computed from words that have wrapped around. Any other value needs the exact ones.
        exact_values = [value for slot, value in self.values if outer.variables[slot].type is not WORD]
        for slot in self.cost.symbols.union(*(value.symbols for value in exact_values)):
            outer.make_update_exact(slot)
        replacements = outer.updates | {TRIP_COUNT: trip_count}
        outer.cost += self.cost.substitute_symbols(replacements)
        outer.updates |= {slot: value.substitute_symbols(replacements) for slot, value in self.values}
        outer.is_concretized |= self.is_concretized


def find_closed_form(iteration: SymbolicIteration) -> PolynomialClosedForm:
    """Return the closed form of the loop that repeats `iteration`, or raise `UnsolvableLoopError`."""
    input_slots = iteration.get_input_slots()
    updates = iteration.updates
    increments = {
        slot: update - create_symbol(slot) for slot, update in updates.items() if slot in input_slots
    }
    # Sum the increments in topological order, so that each reads only variables that are already solved.
    values: dict[int, Polynomial] = {}
    while increments:
        ready_slots = [slot for slot, value in increments.items() if value.symbols.isdisjoint(increments)]
        if not ready_slots:
            raise UnsolvableLoopError
        for slot in ready_slots:
            values[slot] = (
                create_symbol(slot) + increments.pop(slot).substitute_symbols(values).sum_over_iterations()
            )

    # A guard holds in every iteration if it holds for each coefficient of its polynomial in the trip count.
    # An inequality with a negative linear coefficient, `-stride`, bounds the trip count instead.
    preconditions = PathConditionSet()
    bounds = []
    for predicate, value in iteration.guards:
        value = value.substitute_symbols(values)
        if predicate is not Predicate.INTEGRAL:
            value *= value.denominator
        coefficients = value.get_coefficients(TRIP_COUNT)
        is_inequality = predicate is Predicate.NONNEGATIVE
        if is_inequality and len(coefficients) > 1 and iteration.evaluate_concretely(coefficients[1]) < 0:
            stride = -coefficients[1]
            bounds.append(Bound(coefficients[0] + stride, stride))
            # The bound covers the first two coefficients, provided that `stride` is at least 1.
            coefficients[:2] = [stride - 1]
        for coefficient in coefficients:
            if not PathCondition(predicate, coefficient).is_satisfied(iteration.get_initial_value):
                raise UnsolvableLoopError
            preconditions.add_guard(predicate, coefficient)

    # No iteration reads these variables, so only the last one determines them.
    output_values = {
        slot: update.substitute_symbols(values).substitute_symbols(
            {TRIP_COUNT: create_symbol(TRIP_COUNT) - 1}
        )
        for slot, update in updates.items()
        if slot not in input_slots
    }
    return PolynomialClosedForm(
        tuple(preconditions),
        tuple(bounds),
        tuple((values | output_values).items()),
        iteration.cost.substitute_symbols(values).sum_over_iterations(),
        min_trip_count=1 if output_values else 0,
        is_concretized=iteration.is_concretized,
    )
