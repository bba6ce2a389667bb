"""Solves a loop whose effect is linear but not polynomial in the trip count, such as doubling or halving.

The variables that change, the step count and a constant 1 form a vector, which each iteration multiplies by
a matrix. The matrix may depend on loop-invariant variables. `matrix_power` does the arithmetic.
"""

from collections.abc import Callable
from typing import NamedTuple

from tickwork.ir.loop_summary import LoopEffect
from tickwork.ir.nodes import StopReason
from tickwork.loop_acceleration.interruptible import Interruptible, run_to_completion
from tickwork.loop_acceleration.iteration import PathCondition, Predicate, SymbolicIteration
from tickwork.loop_acceleration.matrix_power import LinearSystem, SkipLimits, TripCountSearch
from tickwork.loop_acceleration.polynomial import (
    Polynomial,
    UnsolvableLoopError,
    create_constant,
    create_symbol,
)

# A coefficient for each element of the vector.
LinearForm = tuple[Polynomial, ...]

# The size limit of the values of a recurrence that is concretized inside an outer loop.
_MAX_CONCRETIZED_BITS = 2**18


class Recurrence(NamedTuple):
    """A linear recurrence over the variables in `slots`."""

    preconditions: tuple[PathCondition, ...]
    slots: tuple[int, ...]
    matrix: tuple[LinearForm, ...]
    # The forms that must stay at least 0, and those that must stay integers.
    nonnegative_forms: tuple[LinearForm, ...]
    integral_forms: tuple[LinearForm, ...]
    # The slots of the loop-invariant variables that the coefficients read.
    parameters: tuple[int, ...]
    is_concretized: bool

    def apply_to(self, outer: SymbolicIteration) -> None:
        """Execute this loop within `outer`. Its effect is not polynomial, so its inputs are concretized."""
        inputs = {*self.slots, *self.parameters}.union(*(guard.value.symbols for guard in self.preconditions))
        values = {
            slot: outer.concretize_value(outer.substitute_updates(create_symbol(slot))) for slot in inputs
        }
        skip_limits = SkipLimits(max_bits=_MAX_CONCRETIZED_BITS)
        skip = run_to_completion(RecurrenceEvaluator(self).skip_iterations(values.__getitem__, skip_limits))
        if not isinstance(skip, LoopEffect):
            raise UnsolvableLoopError
        outer.cost += skip.cost
        outer.updates |= {slot: create_constant(value) for slot, value in skip.values.items()}


class RecurrenceEvaluator:
    """Evaluates a recurrence. It caches the powers of the matrix while the parameters stay the same."""

    def __init__(self, recurrence: Recurrence) -> None:
        self._recurrence = recurrence
        self._cached_system: tuple[list[int], LinearSystem] | None = None

    def skip_iterations(
        self, get_value: Callable[[int], int], skip_limits: SkipLimits
    ) -> Interruptible[LoopEffect | StopReason | None]:
        """Return the effect of as many iterations as `skip_limits` allow. `get_value` reads a slot."""
        slots = self._recurrence.slots
        if not all(guard.is_satisfied(get_value) for guard in self._recurrence.preconditions):
            return None
        try:
            search = TripCountSearch(self._get_system(get_value), [*map(get_value, slots), 0, 1], skip_limits)
            outcome = yield from search.find_trip_count()
        except UnsolvableLoopError:
            return None
        if isinstance(outcome, StopReason):
            return outcome
        trip_count, cost, values = outcome
        return LoopEffect(trip_count, cost, dict(zip(slots, values, strict=True))) if trip_count else None

    def _get_system(self, get_value: Callable[[int], int]) -> LinearSystem:
        """Return the system for the parameter values that `get_value` reads."""
        recurrence = self._recurrence
        cached = self._cached_system
        parameters = list(map(get_value, recurrence.parameters))
        if cached is None or cached[0] != parameters:
            matrix, nonnegative_forms, integral_forms = (
                [[coefficient.compute_value(get_value) for coefficient in form] for form in forms]
                for forms in (recurrence.matrix, recurrence.nonnegative_forms, recurrence.integral_forms)
            )
            cached = self._cached_system = parameters, LinearSystem(matrix, nonnegative_forms, integral_forms)
        return cached[1]


def find_recurrence(iteration: SymbolicIteration) -> Recurrence:
    """Return the linear recurrence that `iteration` describes, or raise `UnsolvableLoopError`."""
    slots = tuple(sorted(iteration.updates))
    for slot in slots:
        iteration.make_update_exact(slot)

    def to_linear_form(value: Polynomial) -> LinearForm:
        coefficients = []
        for slot in slots:
            value, *higher_terms = value.get_coefficients(slot)
            if len(higher_terms) > 1 or (higher_terms and not higher_terms[0].symbols.isdisjoint(slots)):
                raise UnsolvableLoopError
            coefficients.append(higher_terms[0] if higher_terms else create_constant(0))
        return (*coefficients, create_constant(0), value)

    *cost_coefficients, _, fixed_cost = to_linear_form(iteration.cost)
    # The rows compute the variables, the step count and the constant 1.
    matrix = (
        *(to_linear_form(iteration.updates[slot]) for slot in slots),
        (*cost_coefficients, create_constant(1), fixed_cost),
        to_linear_form(create_constant(1)),
    )
    preconditions = tuple(guard for guard in iteration.guards if guard.value.symbols.isdisjoint(slots))
    forms: dict[Predicate, list[LinearForm]] = {predicate: [] for predicate in Predicate}
    for guard in iteration.guards:
        if guard not in preconditions:
            forms[guard.predicate].append(to_linear_form(guard.value))
    if forms[Predicate.ZERO]:
        raise UnsolvableLoopError
    nonnegative_forms = tuple(forms[Predicate.NONNEGATIVE])
    integral_forms = tuple(forms[Predicate.INTEGRAL])
    parameters = {
        slot
        for form in (*matrix, *nonnegative_forms, *integral_forms)
        for coefficient in form
        for slot in coefficient.symbols
    }
    return Recurrence(
        preconditions,
        slots,
        matrix,
        nonnegative_forms,
        integral_forms,
        tuple(sorted(parameters)),
        iteration.is_concretized,
    )
