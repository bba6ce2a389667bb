"""Symbolic values, whose overloaded operators build IR expressions.

The operands of a binary operator must have the same type. A Python integer takes the type of the other
operand. Arithmetic on words wraps around, and arithmetic on integers is exact. A comparison gives a boolean.
"""

from typing import NoReturn

from tickwork.ir.builder import apply_operation
from tickwork.ir.nodes import Apply, Const, Expression
from tickwork.ir.operations import BOOL, INT, NO_WRAP_OPERATIONS, WORD, Operation, Type, to_word
from tickwork.support.allocation import new_named_tuple


class Value:
    """A value that is only known at run time.

    The operators `+ - * // % & | ^ ~ << >>` and `== != < <= > >=` return a new `Value`. On booleans,
    `& | ^ ~` are the logical operators. An operator raises a `TypeError` for unsupported types.
    """

    __slots__ = ("expression",)

    def __init__(self, expression: Expression) -> None:
        self.expression = expression

    def _apply_binary(self, name: str, other: Value | int) -> Value:
        """Return the result of the IR operation `name` on this value and `other`."""
        left = self.expression
        right = other.expression if type(other) is Value else to_expression(other, left.type)
        return Value(apply_operation(name, left, right))

    def _convert_operand(self, other: Value | int) -> Value:
        """Return `other` as a value. A Python integer takes the type of this one."""
        return Value(to_expression(other, self.expression.type))

    def __bool__(self) -> NoReturn:
        raise TypeError("a guest's value is not known yet, so Python cannot test it: use `cpu.branch`")

    def __add__(self, other: Value | int) -> Value:
        return self._apply_binary("add", other)

    def __sub__(self, other: Value | int) -> Value:
        return self._apply_binary("sub", other)

    def __mul__(self, other: Value | int) -> Value:
        return self._apply_binary("mul", other)

    def __rsub__(self, other: int) -> Value:
        return self._convert_operand(other) - self

    def __neg__(self) -> Value:
        return 0 - self

    def __floordiv__(self, divisor: Value | int) -> Value:
        """Divide this integer by `divisor`, rounding down. A guard must have excluded a divisor of 0."""
        return self._apply_binary("div", divisor)

    def __mod__(self, divisor: Value | int) -> Value:
        """Return the remainder, with the sign of `divisor`. A guard must have excluded a divisor of 0."""
        return self._apply_binary("mod", divisor)

    def __and__(self, other: Value | int) -> Value:
        return self._apply_binary("and", other)

    def __or__(self, other: Value | int) -> Value:
        return self._apply_binary("or", other)

    def __xor__(self, other: Value | int) -> Value:
        return self._apply_binary("xor", other)

    __radd__ = __add__
    __rmul__ = __mul__
    __rand__ = __and__
    __ror__ = __or__
    __rxor__ = __xor__

    def __invert__(self) -> Value:
        return self ^ (1 if self.expression.type is BOOL else -1)

    def __lshift__(self, bit_count: Value | int) -> Value:
        """Shift this word left by `bit_count` modulo 32."""
        return self._apply_binary("shl", bit_count)

    def __rshift__(self, bit_count: Value | int) -> Value:
        """Shift this word right by `bit_count` modulo 32. The shift is logical, so it inserts zeros."""
        return self._apply_binary("shr", bit_count)

    def __rlshift__(self, word: int) -> Value:
        return self._convert_operand(word) << self

    def __rrshift__(self, word: int) -> Value:
        return self._convert_operand(word) >> self

    def __eq__(self, other: Value | int) -> Value:  # type: ignore[override]
        return self._apply_binary("eq", other)

    def __ne__(self, other: Value | int) -> Value:  # type: ignore[override]
        return self._apply_binary("ne", other)

    def __gt__(self, other: Value | int) -> Value:
        """Return whether this value is greater than `other`. Words are compared as signed numbers."""
        return self._apply_binary("gt", other)

    def __lt__(self, other: Value | int) -> Value:
        return self._convert_operand(other) > self

    def __ge__(self, other: Value | int) -> Value:
        return self._apply_binary("ge", other)

    def __le__(self, other: Value | int) -> Value:
        return self._convert_operand(other) >= self

    def is_less_unsigned(self, other: Value | int) -> Value:
        """Return whether this word is less than `other`, as unsigned numbers."""
        return self._convert_operand(other)._apply_binary("gt_u", self)

    def is_greater_or_equal_unsigned(self, other: Value | int) -> Value:
        """Return whether this word is at least `other`, as unsigned numbers."""
        return self._apply_binary("ge_u", other)

    def multiply_high(
        self, other: Value | int, is_signed: bool = True, is_other_signed: bool | None = None
    ) -> Value:
        """Return the upper 32 bits of the product of this word and `other`.

        `is_signed` applies to both factors, unless `is_other_signed` is given.
        """
        if is_other_signed in (None, is_signed):
            return self._apply_binary("mulh_s" if is_signed else "mulh_u", other)
        if is_signed:
            return self._apply_binary("mulh_su", other)
        return self._convert_operand(other)._apply_binary("mulh_su", self)

    def divide(self, divisor: Value | int, is_signed: bool = True) -> Value:
        """Divide this word by `divisor`, truncating and wrapping around. A `divisor` of 0 gives -1."""
        return self._apply_binary("div_s" if is_signed else "div_u", divisor)

    def remainder(self, divisor: Value | int, is_signed: bool = True) -> Value:
        """Return the remainder of `divide`, which is this word itself if `divisor` is 0."""
        return self._apply_binary("rem_s" if is_signed else "rem_u", divisor)

    def shift_right_arithmetic(self, bit_count: Value | int) -> Value:
        """Shift this word right by `bit_count` modulo 32, inserting copies of the sign bit."""
        return self._apply_binary("sar", bit_count)

    def count_leading_zeros(self) -> Value:
        """Return the number of zero bits above the highest one bit of this word, from 0 to 32."""
        return Value(apply_operation("clz", self.expression))

    def sign_extend(self, bit_count: int) -> Value:
        """Return the low `bit_count` bits of this word, which is 8 or 16, as a signed number."""
        return Value(apply_operation(f"extend{bit_count}", self.expression))

    def pack_with_high(self, high: Value | int) -> Value:
        """Return the signed 64-bit integer that has this word as its low half, and `high` above it."""
        return self._apply_binary("pack", high)

    def get_high_word(self) -> Value:
        """Return bits 32 to 63 of this integer."""
        return Value(apply_operation("high", self.expression))

    def add_without_wrap(self, offset: int) -> Value:
        """Add `offset` to this word, which must not overflow. Generated Python then omits the wraparound."""
        if offset == 0:
            return self
        operation = NO_WRAP_OPERATIONS["sub" if offset < 0 else "add"]
        return Value(Apply(operation, (self.expression, Const(abs(offset), WORD))))

    def compare_to(self, other: Value | int) -> Value:
        """Return -1, 0 or 1 if this integer is less than, equal to or greater than `other`."""
        return self._apply_binary("compare", other)

    def apply_host_operation(self, operation: Operation, other: Value | int) -> Value:
        """Apply `operation`, which comes from `declare_host_operation`, to this value and `other`."""
        return Value(Apply(operation, (self.expression, to_expression(other, INT))))

    def select(self, if_true: Value | int, if_false: Value | int) -> Value:
        """Return `if_true` if this boolean is true, and otherwise `if_false`, without a branch.

        Both may be evaluated. A Python integer takes the type of the other one, or else the type `INT`.
        """
        typed_value = if_true if isinstance(if_true, Value) else if_false
        result_type = typed_value.expression.type if isinstance(typed_value, Value) else INT
        choices = to_expression(if_true, result_type), to_expression(if_false, result_type)
        return Value(apply_operation("select", self.expression, *choices))

    def is_integer(self) -> Value:
        """Return whether this `INT` value holds an integer, and not another object."""
        return Value(apply_operation("is_int", self.expression))

    def is_none(self) -> Value:
        """Return whether this `INT` value holds the object None."""
        return Value(apply_operation("is_none", self.expression))

    def as_integer(self) -> Value:
        """Convert this value to an integer. A word is sign-extended, and a boolean becomes 1 or 0."""
        return self if self.expression.type is INT else Value(apply_operation("widen", self.expression))

    def as_word(self) -> Value:
        """Convert this value to a word. An integer keeps its low 32 bits, and a boolean becomes 1 or 0."""
        value_type = self.expression.type
        if value_type is WORD:
            return self
        return Value(apply_operation("to_word" if value_type is BOOL else "wrap", self.expression))

    def rotate_left(self, bit_count: Value | int) -> Value:
        """Rotate this word left by `bit_count` modulo 32."""
        return self._apply_binary("rotl", bit_count)

    def rotate_right(self, bit_count: Value | int) -> Value:
        """Rotate this word right by `bit_count` modulo 32."""
        return self._apply_binary("rotr", bit_count)

    def overflows_adding(self, other: Value | int) -> Value:
        """Return whether the signed sum of this word and `other` overflows."""
        return self._apply_binary("add_overflows", other)

    def overflows_subtracting(self, other: Value | int) -> Value:
        """Return whether the signed difference of this word and `other` overflows."""
        return self._apply_binary("sub_overflows", other)


def to_expression(value: Value | int, constant_type: Type) -> Expression:
    """Return the expression of `value`. A Python integer becomes a constant of `constant_type`."""
    if isinstance(value, Value):
        return value.expression
    return new_named_tuple(Const, (to_word(value) if constant_type is WORD else value, constant_type))
