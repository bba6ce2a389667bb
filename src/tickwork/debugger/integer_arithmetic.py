"""Compiles the integer and boolean operators of debugger expressions. Their arithmetic never wraps."""

import operator
from collections.abc import Callable
from typing import Any

from tickwork.errors import UsageError
from tickwork.ir.nodes import Const
from tickwork.ir.operations import BOOL, INT, WORD, declare_host_operation, fits_word, to_word
from tickwork.isa.cpu import Cpu
from tickwork.isa.locations import MISSING_VALUE
from tickwork.isa.values import Value
from tickwork.support.integers import IntegerTooLargeError, exponentiate_within_limit, multiply_within_limit

_DIVISION_OPERATORS = {"/": operator.floordiv, "//": operator.floordiv, "%": operator.mod}
_INTEGER_OPERATORS: dict[str, Callable[[Any, Any], Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "&": operator.and_,
    "|": operator.or_,
    "xor": operator.xor,
    "<": operator.lt,
    ">": operator.gt,
    "<=": lambda left, right: negate_condition(left > right),
    ">=": lambda left, right: negate_condition(left < right),
    **_DIVISION_OPERATORS,
}
# Dictionaries compare by identity, because they may be cyclic.
_OBJECT_EQUALITY = declare_host_operation(
    "same", BOOL, "({a} is {b} or (type({a}) is not dict and {a} == {b}))"
)


def emit_truth_test(cpu: Cpu, value: Value) -> Value:
    """Emit whether `value` is true: a nonzero integer, or any object."""
    if value.expression.type is BOOL:
        return value
    value = value.as_integer()
    return cpu.compute_guarded([value.is_integer()], lambda: value != 0, negate_condition(value.is_none()))


def emit_equality(cpu: Cpu, left: Value, right: Value) -> Value:
    """Emit whether `left` equals `right`, for operands of any type."""
    for first, second in ((left, right), (right, left)):
        constant = get_constant(second)
        if first.expression.type is WORD and second.expression.type is WORD:
            return first == second
        # A word equals both 0xFFFFFFFF and -1, as it does in a program.
        if first.expression.type is WORD and isinstance(constant, int) and fits_word(constant):
            return first == to_word(constant)
        if second.expression == MISSING_VALUE.expression:
            return first.as_integer().is_none()
    left, right = left.as_integer(), right.as_integer()
    are_integers = [left.is_integer(), right.is_integer()]
    return cpu.compute_guarded(
        are_integers, lambda: left == right, left.apply_host_operation(_OBJECT_EQUALITY, right)
    )


def negate_condition(condition: Value) -> Value:
    return condition.as_integer() == 0


def get_constant(value: Value) -> Any:
    """Return the compile-time constant of `value`, or None if it is not a constant."""
    return value.expression.value if isinstance(value.expression, Const) else None


def create_constant(value: object) -> Value:
    return Value(Const(value, INT))


def emit_binary(cpu: Cpu, symbol: str, left: Value, right: Value) -> Value:
    """Emit `left symbol right`. The result is `MISSING_VALUE` if the operation is undefined."""
    if symbol in ("==", "="):
        return emit_equality(cpu, left, right)
    if symbol == "!=":
        return negate_condition(emit_equality(cpu, left, right))
    left, right = left.as_integer(), right.as_integer()
    if symbol in ("<<", ">>"):
        factor = emit_binary(cpu, "^", create_constant(2), right)
        return emit_binary(cpu, "*" if symbol == "<<" else "/", left, factor)

    left_constant, right_constant = get_constant(left), get_constant(right)
    are_constants = isinstance(left_constant, int) and isinstance(right_constant, int)
    try:
        if symbol == "^":
            if not (are_constants and right_constant >= 0):
                raise UsageError("a power, or the distance of a shift, must be written with plain numbers")
            return create_constant(exponentiate_within_limit(left_constant, right_constant))
        if symbol == "*" and are_constants:
            return create_constant(multiply_within_limit(left_constant, right_constant))
    except IntegerTooLargeError as error:
        raise UsageError(f"cannot compute that: {error}") from None
    preconditions = [left.is_integer(), right.is_integer()]
    if symbol in _DIVISION_OPERATORS:
        preconditions.append(right != 0)
    return cpu.compute_guarded(
        preconditions, lambda: _INTEGER_OPERATORS[symbol](left, right).as_integer(), MISSING_VALUE
    )
