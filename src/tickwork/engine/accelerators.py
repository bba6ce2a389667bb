"""Loop accelerators: executable solutions of loops, which skip iterations within the limits of a run."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

from tickwork import limits
from tickwork.backends.python.loop_summaries import compile_loop_summary
from tickwork.ir.loop_summary import LoopEffect, LoopSummary
from tickwork.ir.nodes import StopReason, Var
from tickwork.loop_acceleration.closed_form import PolynomialClosedForm
from tickwork.loop_acceleration.interruptible import Interruptible
from tickwork.loop_acceleration.lowering import lower_closed_form
from tickwork.loop_acceleration.matrix_power import SkipLimits
from tickwork.loop_acceleration.polynomial import TRIP_COUNT
from tickwork.loop_acceleration.recurrence import Recurrence, RecurrenceEvaluator
from tickwork.loop_acceleration.solver import Solution
from tickwork.runtime.state import State
from tickwork.runtime.stops import INFINITE_LOOP, INTEGER_TOO_LARGE
from tickwork.support.integers import get_byte_size, to_fast_integer

# Fewer iterations of a recurrence are executed faster than they are skipped.
_MIN_RECURRENCE_TRIP_COUNT = 16
_MAX_BACKOFF_USES = 64
# `preview_skip` limits the values of a recurrence to twice their bit length plus this many bits.
_PREVIEW_GROWTH_BITS = 2**14
# A loop that exceeds the memory limit within this many iterations is executed up to the exact step.
_MAX_TRIP_COUNT_FOR_EXACT_STOP = 4096


class LoopAccelerator(ABC):
    """Skips iterations of a loop with the given `solution`. An iteration uses the variables in `slots`."""

    # The IR that native code can run in its place, if there is any.
    loop_summary: LoopSummary | None = None
    # The cost of one use, in interpreted steps.
    weight = 1

    def __init__(self, solution: Solution, slots: frozenset[int]) -> None:
        self.solution = solution
        self.slots = slots

    @abstractmethod
    def skip_iterations(self, state: State) -> Interruptible[LoopEffect | StopReason | None]:
        """Return the effect of the skippable iterations, or a predicted stop. `state` is unchanged."""

    def preview_skip(self, state: State) -> Interruptible[LoopEffect | StopReason | None]:
        """Return the same as `skip_iterations`, or a shorter skip, so that a search for loops is fast."""
        return self.skip_iterations(state)


def create_accelerator(
    solution: Solution, header: int, latch: int, variables: Sequence[Var], slots: frozenset[int]
) -> LoopAccelerator:
    """Return the accelerator for `solution`, of the loop with the back edge from `latch` to `header`."""
    if isinstance(solution, Recurrence):
        return _RecurrenceAccelerator(solution, slots)
    return _ClosedFormAccelerator(solution, slots, lower_closed_form(solution, header, latch, variables))


class _ClosedFormAccelerator(LoopAccelerator):
    """Evaluates a polynomial closed form, as compiled Python code."""

    def __init__(
        self, closed_form: PolynomialClosedForm, slots: frozenset[int], loop_summary: LoopSummary
    ) -> None:
        super().__init__(closed_form, slots)
        self._polynomials = dict(closed_form.values)
        self._get_trip_count, self._get_effect = compile_loop_summary(loop_summary)
        if not (closed_form.is_concretized or loop_summary.needs_python()):
            self.loop_summary = loop_summary

    def skip_iterations(self, state: State) -> Interruptible[LoopEffect | StopReason | None]:
        integer_memory = state.integer_memory
        operands: Any = state.values
        if integer_memory.is_exact:
            # Some integers may be large, and GMP computes faster with those.
            operands = {slot: to_fast_integer(operands[slot]) for slot in self.slots}
        # The trip count is 0 if a precondition fails, and None if the loop is infinite.
        trip_count = self._get_trip_count(operands)
        if trip_count == 0:
            return None
        if trip_count is None and state.may_predict_stop:
            return INFINITE_LOOP

        budget = state.step_budget
        if budget is not None:
            # An iteration takes at least one step.
            trip_count = budget if trip_count is None else min(int(trip_count), budget)
            return (yield from self._find_skip_in_budget(state, operands, trip_count, budget))
        assert trip_count is not None
        skip = self._compute_skip(state, operands, trip_count) or INTEGER_TOO_LARGE
        if skip is integer_memory.limit_stop and trip_count <= _MAX_TRIP_COUNT_FOR_EXACT_STOP:
            return None
        return skip

    def _compute_skip(self, state: State, operands: Any, trip_count: int) -> LoopEffect | StopReason | None:
        """Return the effect of `trip_count` iterations, a stop at the memory limit, or None if too large."""
        integer_memory = state.integer_memory
        if not integer_memory.is_exact:
            skip = self._get_effect(operands, trip_count)
        elif self._estimate_bytes(operands, trip_count) > 2 * max(integer_memory.max_bytes, limits.MIB):
            return integer_memory.limit_stop
        elif skip := self._get_effect(operands, to_fast_integer(trip_count)):
            values = {
                slot: value if isinstance(value, int) else int(value) for slot, value in skip.values.items()
            }
            skip = LoopEffect(int(trip_count), int(skip.cost), values)
        if skip is None or not integer_memory.slots:
            return skip
        required_bytes = sum(get_byte_size(skip.values[slot].bit_length()) for slot in skip.values)
        if required_bytes and required_bytes > integer_memory.get_available_bytes(skip.values):
            return integer_memory.limit_stop
        return skip

    def _estimate_bytes(self, operands: Any, trip_count: int) -> int:
        """Estimate the size of the values after `trip_count` iterations, without computing them."""
        get_value = (operands | {TRIP_COUNT: trip_count}).__getitem__
        bit_lengths = (polynomial.estimate_bits(get_value) for polynomial in self._polynomials.values())
        return sum(get_byte_size(min(bits, limits.MAX_INTEGER_BITS)) for bits in bit_lengths)

    def _find_skip_in_budget(
        self, state: State, operands: Any, max_trip_count: int, budget: int
    ) -> Interruptible[LoopEffect | None]:
        """Return the longest skip of at most `max_trip_count` iterations that is within every limit.

        The search is a bisection. `budget` is the maximum number of steps.
        """
        best: LoopEffect | None = None
        low = 0
        high = max_trip_count + 1
        # These are tried from the end. If every iteration costs the same, no bisection is needed.
        candidates = [1, max_trip_count]
        while high - low > 1:
            trip_count = candidates.pop() if candidates else (low + high) // 2
            if not low < trip_count < high:
                continue
            skip = self._compute_skip(state, operands, trip_count)
            if isinstance(skip, LoopEffect) and skip.cost <= budget:
                if best is None:
                    candidates = [budget // skip.cost + 1, budget // skip.cost]
                best = skip
                low = trip_count
            else:
                high = trip_count
            if state.integer_memory.is_exact:
                yield
        return best


class _RecurrenceAccelerator(LoopAccelerator):
    """Evaluates a linear recurrence by matrix powers, and backs off if that skips few iterations."""

    weight = 40

    def __init__(self, recurrence: Recurrence, slots: frozenset[int]) -> None:
        super().__init__(recurrence, slots)
        self._evaluator = RecurrenceEvaluator(recurrence)
        self._written_slots = recurrence.slots
        # After a use that gained little, this many uses are declined. The number grows each time.
        self._backoff = 0
        self._backoff_remaining = 0

    def skip_iterations(self, state: State) -> Interruptible[LoopEffect | StopReason | None]:
        if not all(guard.is_satisfied(state.values.__getitem__) for guard in self.solution.preconditions):
            return None
        if self._backoff_remaining > 0:
            self._backoff_remaining -= 1
            return None
        skip = yield from self._evaluate_recurrence(state, limits.MAX_INTEGER_BITS)
        if skip is None or (
            isinstance(skip, LoopEffect) and skip.iteration_count < _MIN_RECURRENCE_TRIP_COUNT
        ):
            self._backoff_remaining = self._backoff
            self._backoff = min(self._backoff + 1, _MAX_BACKOFF_USES)
        else:
            self._backoff = 0
        return skip

    def preview_skip(self, state: State) -> Interruptible[LoopEffect | StopReason | None]:
        max_bits = 2 * max(state.values[slot].bit_length() for slot in self.slots) + _PREVIEW_GROWTH_BITS
        return self._evaluate_recurrence(state, min(max_bits, limits.MAX_INTEGER_BITS))

    def _evaluate_recurrence(
        self, state: State, max_bits: int
    ) -> Interruptible[LoopEffect | StopReason | None]:
        """Return the longest skip from `state` whose integers have at most `max_bits` bits."""
        max_bytes = state.integer_memory.get_available_bytes(self._written_slots)
        skip_limits = SkipLimits(state.step_budget, state.may_predict_stop, max_bytes, max_bits)
        return self._evaluator.skip_iterations(state.values.__getitem__, skip_limits)
