"""Translates a polynomial closed form to IR.

An interval analysis bounds the magnitude of each intermediate value, so that native code checks for
overflow only where 64 bits may be exceeded. Common subexpressions share a temporary.
"""

from collections.abc import Sequence
from functools import reduce
from typing import NamedTuple

from tickwork.ir.builder import apply_operation
from tickwork.ir.loop_summary import ITERATION_COUNT, LoopSummary
from tickwork.ir.nodes import Const, Expression, Guard, Let, Temp, Var
from tickwork.ir.operations import INT, WORD
from tickwork.loop_acceleration.closed_form import Bound, PolynomialClosedForm
from tickwork.loop_acceleration.iteration import PathCondition, Predicate
from tickwork.loop_acceleration.polynomial import TRIP_COUNT, Polynomial

# Executing fewer iterations is faster than one division.
_MIN_TRIP_COUNT_FOR_DIVISION = 4
# A magnitude that may not fit in a signed 64-bit integer.
_UNBOUNDED = 2**63


class _BoundedInteger(NamedTuple):
    """An integer expression, and the maximum of its magnitude in native code."""

    expression: Expression
    max_magnitude: int


def lower_closed_form(
    closed_form: PolynomialClosedForm, header: int, latch: int, variables: Sequence[Var]
) -> LoopSummary:
    """Return the IR of `closed_form`, for the loop with the back edge from `latch` to `header`."""
    guard_emitter = _PolynomialEmitter(variables)
    for guard in closed_form.preconditions:
        guard_emitter.emit_guard(guard)
    for distance, stride in closed_form.bounds:
        min_trip_count = _MIN_TRIP_COUNT_FOR_DIVISION if stride.symbols else 1
        guard_emitter.emit_guard(PathCondition(Predicate.NONNEGATIVE, distance - stride * min_trip_count))
    quotients = [guard_emitter.emit_quotient(bound) for bound in closed_form.bounds]
    trip_count = reduce(guard_emitter.emit_minimum, quotients) if quotients else None

    effect_emitter = _PolynomialEmitter(variables, trip_count.max_magnitude if trip_count else _UNBOUNDED)
    writes = tuple(
        (variables[slot], effect_emitter.emit_value(value, slot)) for slot, value in closed_form.values
    )
    cost = effect_emitter.emit_integer(closed_form.cost).expression
    return LoopSummary(
        header,
        latch,
        tuple(guard_emitter.actions),
        trip_count and trip_count.expression,
        tuple(action for action in effect_emitter.actions if isinstance(action, Let)),
        writes,
        cost,
        frozenset(
            guard_emitter.read_variables
            | effect_emitter.read_variables
            | {variable for variable, _ in writes}
        ),
    )


class _PolynomialEmitter:
    """Collects the `actions` that evaluate polynomials, and the `read_variables` of those actions."""

    def __init__(self, variables: Sequence[Var], max_trip_count: int = 0) -> None:
        """Start with no actions. Symbols are slots of `variables`, or a trip count up to `max_trip_count`."""
        self.actions: list[Let | Guard] = []
        self.read_variables: set[Var] = set()
        self._variables = variables
        self._trip_count = _BoundedInteger(ITERATION_COUNT, max_trip_count)
        self._temporaries: dict[Expression, Temp] = {}

    def emit_guard(self, guard: PathCondition) -> None:
        """Append the actions that abort unless `guard` holds."""
        denominator = guard.value.denominator
        numerator = guard.value * denominator
        if guard.predicate is Predicate.INTEGRAL:
            remainder = apply_operation(
                "mod", self.emit_integer(numerator).expression, Const(denominator, INT)
            )
            condition = apply_operation("eq", remainder, Const(0, INT))
        else:
            # Each side gets only positive terms, so that most conditions need no subtraction.
            left = Polynomial(term for term in numerator.terms.items() if term[1] > 0)
            right = left - numerator
            if guard.predicate is Predicate.NONNEGATIVE:
                # The IR has only a strict comparison. Adjust the side that has a constant term, if any.
                if left.constant or not left.symbols:
                    left += 1
                else:
                    right -= 1
            name = "eq" if guard.predicate is Predicate.ZERO else "gt"
            condition = apply_operation(
                name, self.emit_integer(left).expression, self.emit_integer(right).expression
            )
        self.actions.append(Guard(condition))

    def emit_quotient(self, bound: Bound) -> _BoundedInteger:
        """Return the largest trip count that `bound` allows."""
        return self._emit_division(self.emit_integer(bound.distance), self.emit_integer(bound.stride))

    def emit_minimum(self, a: _BoundedInteger, b: _BoundedInteger) -> _BoundedInteger:
        """Return the minimum of the nonnegative `a` and `b`."""
        return _BoundedInteger(
            self._emit_let(apply_operation("min", a.expression, b.expression)),
            min(a.max_magnitude, b.max_magnitude),
        )

    def emit_value(self, polynomial: Polynomial, slot: int) -> Expression:
        """Return the value of `polynomial`, converted to the type of the variable in `slot`."""
        variable_type = self._variables[slot].type
        if not polynomial.symbols and variable_type is not WORD:
            return Const(int(polynomial.constant), variable_type)
        integer = self.emit_integer(polynomial).expression
        if variable_type is INT:
            return integer
        return (
            apply_operation("wrap", integer)
            if variable_type is WORD
            else apply_operation("ne", integer, Const(0, INT))
        )

    def emit_integer(self, polynomial: Polynomial) -> _BoundedInteger:
        """Return the value of `polynomial`, which must be integral although its coefficients may not be."""
        denominator = polynomial.denominator
        total = _create_constant(0)
        # Positive terms come first, so that the sum does not start with a negation.
        terms = sorted((polynomial * denominator).terms.items(), key=lambda term: term[1] < 0)
        for monomial, factor in terms:
            factors = [self._emit_symbol(symbol) for symbol in monomial]
            if abs(factor) != 1 or not factors:
                factors.append(_create_constant(abs(int(factor))))
            term = reduce(
                lambda a, b: self._emit_operation("mul", a, b, a.max_magnitude * b.max_magnitude), factors
            )
            total = self._emit_operation(
                "add" if factor > 0 else "sub", total, term, total.max_magnitude + term.max_magnitude
            )
        return self._emit_division(total, _create_constant(denominator))

    def _emit_division(self, a: _BoundedInteger, b: _BoundedInteger) -> _BoundedInteger:
        """Return `a` divided by the positive `b`, rounded down."""
        if b == _create_constant(1):
            return a
        return _BoundedInteger(
            self._emit_let(apply_operation("div", a.expression, b.expression)), a.max_magnitude
        )

    def _emit_operation(
        self, name: str, a: _BoundedInteger, b: _BoundedInteger, max_magnitude: int
    ) -> _BoundedInteger:
        """Return the operation `name` on `a` and `b`, whose result is bounded by `max_magnitude`."""
        value = apply_operation(name, a.expression, b.expression)
        # Native code checks for 64-bit overflow only in the value of a `Let`.
        if max_magnitude < _UNBOUNDED or value in (a.expression, b.expression):
            return _BoundedInteger(value, max_magnitude)
        return _BoundedInteger(self._emit_let(value), _UNBOUNDED)

    def _emit_let(self, value: Expression) -> Temp:
        """Return a temporary that holds `value`, reusing an earlier one if possible."""
        if value not in self._temporaries:
            self._temporaries[value] = Temp(ITERATION_COUNT.number + 1 + len(self._temporaries), INT)
            self.actions.append(Let(self._temporaries[value], value))
        return self._temporaries[value]

    def _emit_symbol(self, symbol: int) -> _BoundedInteger:
        """Return the trip count, or the variable in the slot `symbol`, as an `INT`."""
        if symbol == TRIP_COUNT:
            return self._trip_count
        variable = self._variables[symbol]
        self.read_variables.add(variable)
        if variable.type is INT:
            return _BoundedInteger(variable, _UNBOUNDED)
        return _BoundedInteger(apply_operation("widen", variable), 2**31)


def _create_constant(value: int) -> _BoundedInteger:
    return _BoundedInteger(Const(value, INT), abs(value))
