"""Finds how often a vector can be multiplied by a matrix while its guards hold, and the resulting vector.

Repeated squaring gives the matrices for 1, 2, 4... iterations, and one is applied if the guards hold
afterward. That implies that they hold in between only if every value that a guard reads is monotonic.
The change in one iteration is the matrix times the change in the previous one, so its signs can prove that.

The vector's last element is 1, and the element before it is the step count.
"""

from collections.abc import Iterable, Sequence
from fractions import Fraction
from math import lcm
from operator import mul
from typing import NamedTuple

from tickwork import limits
from tickwork.ir.nodes import StopReason
from tickwork.loop_acceleration.interruptible import Interruptible
from tickwork.loop_acceleration.polynomial import Number, UnsolvableLoopError
from tickwork.runtime.stops import INFINITE_LOOP, INTEGER_TOO_LARGE
from tickwork.support.integers import (
    LARGE_BITS,
    divide_exactly,
    divide_with_remainder,
    get_byte_size,
    is_multiple,
    multiply_integers,
)

# A sparse row: the nonzero coefficients of a linear form, each with its index in the vector.
Row = list[tuple[int, int]]

# Only exponential growth adds this many bits in one multiplication, which then gives its rate accurately.
_EXPONENTIAL_GROWTH_BITS = 4096
_MAX_CACHED_POWERS = 20
# The bound on the ratio of a geometric series that `_factor_out_geometric_cost` removes.
_MAX_GEOMETRIC_RATIO = 2**30


class SkipLimits(NamedTuple):
    """Bounds on the iterations that may be skipped."""

    max_steps: int | None = None
    # Whether to report that the loop is infinite or exceeds `max_bits`, even if that is beyond `max_steps`.
    predicts_stops: bool = True
    # The memory that is available for the loop's variables, including what they already take.
    max_bytes: int = limits.MAX_MEMORY_BYTES
    # The size limit of one integer.
    max_bits: int = limits.MAX_INTEGER_BITS


def _evaluate_row(row: Row, vector: Sequence[int]) -> int:
    """Return the dot product of `row` and `vector`."""
    total = 0
    for index, coefficient in row:
        term = vector[index] if coefficient == 1 else multiply_integers(coefficient, vector[index])
        total = total + term if total else term
    return total


def _get_common_denominator(coefficients: Iterable[Number]) -> int:
    return lcm(*(coefficient.denominator for coefficient in coefficients))


def _create_row(coefficients: Sequence[Number], scale: int) -> Row:
    """Return the sparse row of `coefficients` times `scale`, which must make them integers."""
    return [(index, int(value * scale)) for index, value in enumerate(coefficients) if value]


def _get_max_bits(numbers: Iterable[int]) -> int:
    return max(map(int.bit_length, numbers))


class _MatrixPower:
    """The transition matrix for a power of two of iterations: integer `rows` over a `denominator`."""

    def __init__(self, rows: list[Row], denominator: int) -> None:
        self.rows = rows
        self.denominator = denominator
        self.max_bits = _get_max_bits(coefficient for row in rows for _, coefficient in row)

    def multiply_vector(self, vector: Sequence[int], max_bytes: int) -> Interruptible[list[int] | None]:
        """Return the product with `vector`, or None if it is not integral or takes more than `max_bytes`."""
        values: list[int] = []
        # The step count and the constant 1 are not variables, and take no guest memory.
        variable_count = len(vector) - 2
        for row in self.rows:
            value: int | None = _evaluate_row(row, vector)
            if value and self.denominator > 1:
                value = divide_exactly(value, self.denominator)
            if value is None:
                return None
            if len(values) < variable_count:
                max_bytes -= get_byte_size(value.bit_length())
            if max_bytes < 0:
                return None
            values.append(value)
            if self.max_bits > LARGE_BITS or value.bit_length() > LARGE_BITS:
                yield
        return values

    def compute_square(self) -> Interruptible[_MatrixPower]:
        """Return the matrix for twice as many iterations."""
        rows = []
        for row in self.rows:
            sums: dict[int, int] = {}
            for middle, a in row:
                for index, b in self.rows[middle]:
                    sums[index] = sums.get(index, 0) + multiply_integers(a, b)
                    if self.max_bits > LARGE_BITS:
                        yield
            rows.append(list(sums.items()))
        return _MatrixPower(rows, multiply_integers(self.denominator, self.denominator))


class _DivisibilityGuard(NamedTuple):
    """The value of `row` must be a multiple of `denominator`."""

    row: Row
    denominator: int
    # If it holds once, it holds in every later iteration.
    is_invariant: bool


class LinearSystem:
    """The analysis of a transition matrix and its guards that does not depend on the initial vector."""

    def __init__(
        self,
        matrix: list[list[Number]],
        nonnegative_forms: list[list[Number]],
        integral_forms: list[list[Number]],
    ) -> None:
        """Analyze `matrix`, whose iteration is guarded by `nonnegative_forms` and `integral_forms`."""
        self.cost_row, self.cost_scale, matrix = _factor_out_geometric_cost(matrix)
        denominator = _get_common_denominator(coefficient for row in matrix for coefficient in row)
        self.transition = _MatrixPower([_create_row(row, denominator) for row in matrix], denominator)
        self.bounds = [_create_row(form, _get_common_denominator(form)) for form in nonnegative_forms]
        self.divisibility_guards = [_create_divisibility_guard(form, matrix) for form in integral_forms]
        # The key is the set of indices whose values are constant.
        self.cached_powers: dict[frozenset[int], list[_MatrixPower]] = {}
        # For each index: the indices that its next value depends on, except that of the constant 1.
        self.dependencies = [{index for index, value in enumerate(row[:-1]) if value} for row in matrix]
        # The indices whose values change by a constant in each iteration.
        self.induction_variables = {
            index
            for index, row in enumerate(matrix)
            if self.dependencies[index] <= {index} and row[index] == 1
        }
        # The indices that a bound depends on, transitively.
        self.guarded_indices = {index for row in self.bounds for index, _ in row}
        # No chain of dependencies is longer than the number of rows.
        for _ in matrix:
            self.guarded_indices.update(*[self.dependencies[index] for index in self.guarded_indices])

    def create_first_power(self, constant_indices: frozenset[int]) -> _MatrixPower:
        """Return the matrix of one iteration, with identity rows for `constant_indices`.

        Otherwise the coefficients of these rows would grow without changing the result.
        """
        denominator = self.transition.denominator
        rows = [
            [(index, denominator)] if index in constant_indices else row
            for index, row in enumerate(self.transition.rows)
        ]
        return _MatrixPower(rows, denominator)


def _factor_out_geometric_cost(matrix: list[list[Number]]) -> tuple[Row, int, list[list[Number]]]:
    """Remove geometric series from the cost row of `matrix`, where their powers would be large coefficients.

    The sum of such a series is a multiple of the change in its own variable. Return those multiples, a scale
    that makes them integers, and the matrix whose cost row accumulates the scaled remainder.
    """
    *rows, cost, constant_row = matrix
    weights: list[Number] = [0] * len(matrix)
    for index, row in enumerate(rows):
        ratio = row[index]
        other_coefficients = row[:index] + row[index + 1 : -1]
        if (
            ratio != 1
            and not any(other_coefficients)
            and -_MAX_GEOMETRIC_RATIO < ratio < _MAX_GEOMETRIC_RATIO
        ):
            weights[index] = weight = Fraction(cost[index]) / (ratio - 1)
            cost = [*cost[:index], 0, *cost[index + 1 : -1], cost[-1] - weight * row[-1]]
    scale = _get_common_denominator(weights)
    scaled_cost = [*(coefficient * scale for coefficient in cost[:-2]), 1, cost[-1] * scale]
    return _create_row(weights, scale), scale, [*rows, scaled_cost, constant_row]


def _create_divisibility_guard(form: list[Number], matrix: list[list[Number]]) -> _DivisibilityGuard:
    """Return the guard that `form` is an integer, or raise `UnsolvableLoopError`.

    The guard is tested only after many iterations, so it must stay false once it is false. That holds if an
    iteration maps the form to `ratio * form + offset`, and `offset` has no denominator of its own.
    """
    next_form = [sum(map(mul, form, column, strict=False)) for column in zip(*matrix, strict=True)]
    ratio = next((Fraction(b) / a for a, b in zip(form[:-1], next_form, strict=False) if a), Fraction(1))
    *residuals, offset = (b - ratio * a for a, b in zip(form, next_form, strict=True))
    if any(residuals) or (offset * ratio.denominator).denominator > 1:
        raise UnsolvableLoopError
    denominator = _get_common_denominator(form)
    return _DivisibilityGuard(_create_row(form, denominator), denominator, ratio.denominator == 1)


class TripCountSearch:
    """An exponential search, and then a binary search, for the number of iterations that can be skipped."""

    def __init__(self, system: LinearSystem, initial_vector: list[int], skip_limits: SkipLimits) -> None:
        """Prepare to iterate `system` from `initial_vector`, within `skip_limits`."""
        self._system = system
        self._vector = initial_vector
        self._limits = skip_limits
        self._initial_cost = _evaluate_row(system.cost_row, initial_vector)
        self._divisibility_guards = system.divisibility_guards
        # The change of each element in the first iteration, and the indices of those that never change.
        self._deltas: list[int] = []
        self._constant_indices = frozenset[int]()
        # Linear forms, each with its minimum.
        self._bounds: list[tuple[Row, int]] = []
        self._max_trip_count: int | None = None

    def find_trip_count(self) -> Interruptible[tuple[int, int, list[int]] | StopReason]:
        """Return the trip count, its step count and the final values, or why the run cannot continue.

        Raise `UnsolvableLoopError` if no iteration can be skipped, or a guarded value is not monotonic.
        """
        yield from self._analyze_first_iteration()
        system = self._system
        max_bits = self._limits.max_bits
        can_predict = self._limits.predicts_stops and not self._bounds and not self._divisibility_guards
        if can_predict and self._max_trip_count is None:
            return INFINITE_LOOP

        cached_powers = system.cached_powers.get(self._constant_indices)
        powers = list(cached_powers or [system.create_first_power(self._constant_indices)])
        trip_count = 0
        # `powers[level]` is the matrix for `2**level` iterations.
        level = 0
        while self._allows_trip_count(trip_count + (1 << level)):
            bits_before = _get_max_bits(self._vector)
            if level == len(powers):
                # Beyond this size, the coefficients are growing although the values are not.
                if powers[-1].max_bits > min(4 * bits_before + _EXPONENTIAL_GROWTH_BITS, max_bits // 2):
                    break
                powers.append((yield from powers[-1].compute_square()))
            if not (yield from self._try_power(powers[level])):
                break
            trip_count += 1 << level
            growth_bits = _get_max_bits(self._vector) - bits_before
            if can_predict and growth_bits > _EXPONENTIAL_GROWTH_BITS:
                # The growth rate is underestimated by 64 bits, so that the prediction is certain.
                iterations_to_limit = ((max_bits - bits_before) << level) // (growth_bits - 64)
                if self._allows_trip_count(trip_count + iterations_to_limit):
                    return INTEGER_TOO_LARGE
            level += 1
        for lower_level in reversed(range(level)):
            is_allowed = self._allows_trip_count(trip_count + (1 << lower_level))
            if is_allowed and (yield from self._try_power(powers[lower_level])):
                trip_count += 1 << lower_level
        system.cached_powers[self._constant_indices] = powers[:_MAX_CACHED_POWERS]
        return trip_count, self._get_cost(self._vector), self._vector[:-2]

    def _analyze_first_iteration(self) -> Interruptible[None]:
        """Find the constant elements, and the guards that can end the loop."""
        system = self._system
        vector = self._vector
        if system.transition.max_bits + _get_max_bits(vector) > self._limits.max_bits:
            raise UnsolvableLoopError
        if not self._is_integral(vector):
            raise UnsolvableLoopError
        next_vector = yield from system.transition.multiply_vector(vector, self._limits.max_bytes)
        if next_vector is None:
            raise UnsolvableLoopError
        self._deltas = [new - old for new, old in zip(next_vector, vector, strict=True)]
        constants = frozenset(index for index, delta in enumerate(self._deltas) if not delta)
        while affected := {index for index in constants if not system.dependencies[index] <= constants}:
            constants -= affected
        self._constant_indices = constants
        self._divisibility_guards = [
            guard
            for guard in system.divisibility_guards
            if not guard.is_invariant and _evaluate_row(guard.row, self._deltas)
        ]
        directions = self._get_directions()
        for row in system.bounds:
            self._add_bound(row, directions)

    def _get_directions(self) -> list[int]:
        """Return, for each guarded index, 1 if it is nondecreasing, -1 if nonincreasing, or 0 if constant."""
        rows = self._system.transition.rows
        directions = []
        for index, delta in enumerate(self._deltas):
            if index in self._constant_indices:
                directions.append(0)
            else:
                directions.append(-1 if (delta or _evaluate_row(rows[index], self._deltas)) < 0 else 1)
        for index in self._system.guarded_indices:
            if any(directions[index] * directions[source] * factor < 0 for source, factor in rows[index]):
                raise UnsolvableLoopError
        return directions

    def _add_bound(self, row: Row, directions: list[int]) -> None:
        """Record that `row` must stay nonnegative. Increasing terms count with their initial values only."""
        slack = _evaluate_row(row, self._vector)
        if slack < 0:
            raise UnsolvableLoopError
        decreasing_terms = [
            (index, coefficient) for index, coefficient in row if coefficient * directions[index] < 0
        ]
        if any(index not in self._system.induction_variables for index, _ in decreasing_terms):
            self._bounds.append((decreasing_terms, _evaluate_row(decreasing_terms, self._vector) - slack))
        elif decreasing_terms:
            trip_count = divide_with_remainder(slack, -_evaluate_row(decreasing_terms, self._deltas))[0] + 1
            self._max_trip_count = min(trip_count, self._max_trip_count or trip_count)

    def _get_cost(self, vector: Sequence[int]) -> int:
        """Return the number of steps from the initial vector to `vector`."""
        system = self._system
        return (vector[-2] + _evaluate_row(system.cost_row, vector) - self._initial_cost) // system.cost_scale

    def _allows_trip_count(self, trip_count: int) -> bool:
        """Return whether the bounds on induction variables allow `trip_count` iterations."""
        return self._max_trip_count is None or trip_count <= self._max_trip_count

    def _try_power(self, power: _MatrixPower) -> Interruptible[bool]:
        """Apply `power` to the vector if the result satisfies every guard and limit, and report success."""
        max_steps = self._limits.max_steps
        vector = yield from power.multiply_vector(self._vector, self._limits.max_bytes)
        if (
            vector is None
            or _get_max_bits(vector) > self._limits.max_bits
            or (max_steps is not None and self._get_cost(vector) > max_steps)
            or any(_evaluate_row(row, vector) < minimum for row, minimum in self._bounds)
            or not self._is_integral(vector)
        ):
            return False
        self._vector = vector
        return True

    def _is_integral(self, vector: Sequence[int]) -> bool:
        """Return whether `vector` satisfies every divisibility guard that can still fail."""
        return all(
            is_multiple(_evaluate_row(guard.row, vector), guard.denominator)
            for guard in self._divisibility_guards
        )
