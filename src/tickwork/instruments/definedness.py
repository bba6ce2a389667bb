"""The rules that propagate definedness through each operation, bit by bit, as Valgrind's Memcheck does.

A value's mask is a word in which a 1 marks an undefined bit. A value of another type is entirely
undefined unless its mask is 0. A rule takes the operands of one operation and returns the mask of the result.
It must be sound: a bit that it marks defined has the same value for all values of the undefined bits.

To support a new operation, add a rule to `_RULES`. Without a rule, any undefined bit in an operand makes the
whole result undefined.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

from tickwork.ir.builder import apply_operation
from tickwork.ir.nodes import Const
from tickwork.ir.operations import BOOL, INT, WORD, WORD_MIN, Operation
from tickwork.isa.values import Value

DEFINED = Value(Const(0, WORD))
UNDEFINED = Value(Const(-1, WORD))

_TRUE = Value(Const(1, BOOL))
_FALSE = Value(Const(0, BOOL))
_SIGN_BIT = WORD_MIN
_SHIFT_COUNT_MASK = 31
# The bits that a count from 0 to 32 can have.
_BIT_COUNT_MASK = 63


class MaskedValue(NamedTuple):
    """A value, and the mask of its undefined bits. The bounds range over all values of those bits."""

    value: Value
    mask: Value

    @property
    def unsigned_minimum(self) -> Value:
        return self.value & ~self.mask

    @property
    def unsigned_maximum(self) -> Value:
        return self.value | self.mask

    @property
    def signed_minimum(self) -> Value:
        return self.unsigned_minimum | self.mask & _SIGN_BIT

    @property
    def signed_maximum(self) -> Value:
        return self.unsigned_maximum ^ self.mask & _SIGN_BIT


def propagate_mask(operation: Operation, operands: Sequence[MaskedValue]) -> Value:
    """Return the mask of the result of `operation` on `operands`."""
    masks = [operand.mask for operand in operands]
    rule = _RULES.get((operation.name, *operation.operand_types))
    if rule is None:
        return merge_conservatively(masks)
    # Defined operands are the common case. With this test in front of the rule, constant propagation removes
    # the whole rule when the masks are known to be 0, and the Python tier skips it.
    return _has_undefined_bit(masks).select(rule(*operands), DEFINED)


def merge_conservatively(masks: Sequence[Value]) -> Value:
    """Return a mask in which every bit is undefined if any bit of `masks` is."""
    return _to_mask(_has_undefined_bit(masks))


def _has_undefined_bit(masks: Sequence[Value]) -> Value:
    """Return a boolean that is true if any of `masks` is nonzero."""
    # Loop acceleration can execute a select symbolically, but not a bitwise OR.
    result = _FALSE
    for mask in masks:
        result = build_or(mask != 0, result)
    return result


def build_or(first: Value, second: Value) -> Value:
    """Return the logical OR of the booleans `first` and `second`."""
    if second.expression in (_FALSE.expression, first.expression):
        return first
    return first.select(_TRUE, second)


def _to_mask(is_undefined: Value) -> Value:
    """Return a mask of all bits if `is_undefined` is true, and otherwise of none."""
    return is_undefined.select(UNDEFINED, DEFINED)


def _propagate_and(a: MaskedValue, b: MaskedValue) -> Value:
    """A defined 0 in either operand defines that bit of the result."""
    return (a.mask | b.mask) & a.unsigned_maximum & b.unsigned_maximum


def _propagate_or(a: MaskedValue, b: MaskedValue) -> Value:
    """A defined 1 in either operand defines that bit of the result."""
    return (a.mask | b.mask) & ~(a.unsigned_minimum | b.unsigned_minimum)


def _propagate_xor(a: MaskedValue, b: MaskedValue) -> Value:
    return a.mask | b.mask


def _propagate_add(a: MaskedValue, b: MaskedValue) -> Value:
    """A carry is defined if it is the same in the smallest and in the largest possible sum."""
    if a.value.expression == b.value.expression:
        return a.mask << 1
    smallest = a.unsigned_minimum + b.unsigned_minimum
    largest = a.unsigned_maximum + b.unsigned_maximum
    return a.mask | b.mask | smallest ^ largest


def _propagate_sub(a: MaskedValue, b: MaskedValue) -> Value:
    """A borrow is defined if it is the same in the smallest and in the largest possible difference."""
    smallest = a.unsigned_minimum - b.unsigned_maximum
    largest = a.unsigned_maximum - b.unsigned_minimum
    return a.mask | b.mask | smallest ^ largest


def _propagate_mul(a: MaskedValue, b: MaskedValue) -> Value:
    """A factor that is a defined 0 defines the product. An undefined bit affects no bit below it."""
    masks = a.mask | b.mask
    is_zero = (a.unsigned_maximum == 0) | (b.unsigned_maximum == 0)
    return is_zero.select(DEFINED, masks | -masks)


def _propagate_logic(deciding_value: bool, a: MaskedValue, b: MaskedValue) -> Value:
    """A defined boolean operand that equals `deciding_value` defines the result."""
    a_decides, b_decides = ((x.mask == 0) & (x.value if deciding_value else ~x.value) for x in (a, b))
    return _to_mask(~(a_decides | b_decides))


def _propagate_shift(name: str, a: MaskedValue, count: MaskedValue) -> Value:
    """The shift or rotation `name` moves the mask with the value, if `count` is defined."""
    shifted = Value(apply_operation(name, a.mask.expression, count.value.expression))
    return (count.mask & _SHIFT_COUNT_MASK != 0).select(UNDEFINED, shifted)


def _propagate_equality(a: MaskedValue, b: MaskedValue) -> Value:
    """A bit that is defined in both operands, and differs, decides the comparison."""
    return _to_mask((a.value ^ b.value) & ~(a.mask | b.mask) == 0)


def _propagate_greater(a: MaskedValue, b: MaskedValue) -> Value:
    """The comparison is decided if it holds for all possible values of the operands, or for none."""
    always_holds = a.signed_minimum > b.signed_maximum
    can_hold = a.signed_maximum > b.signed_minimum
    return always_holds.select(DEFINED, _to_mask(can_hold))


def _propagate_unsigned_greater(a: MaskedValue, b: MaskedValue) -> Value:
    """Inverting the sign bits turns the unsigned comparison into the signed one."""
    return _propagate_greater(a._replace(value=a.value ^ _SIGN_BIT), b._replace(value=b.value ^ _SIGN_BIT))


def _propagate_add_overflow(a: MaskedValue, b: MaskedValue) -> Value:
    """No sum overflows if neither the smallest nor the largest one does."""
    smallest_overflows = a.signed_minimum.overflows_adding(b.signed_minimum)
    largest_overflows = a.signed_maximum.overflows_adding(b.signed_maximum)
    return _to_mask(build_or(smallest_overflows, largest_overflows))


def _propagate_sub_overflow(a: MaskedValue, b: MaskedValue) -> Value:
    """No difference overflows if neither the smallest nor the largest one does."""
    smallest_overflows = a.signed_minimum.overflows_subtracting(b.signed_maximum)
    largest_overflows = a.signed_maximum.overflows_subtracting(b.signed_minimum)
    return _to_mask(build_or(smallest_overflows, largest_overflows))


def _propagate_select(condition: MaskedValue, if_true: MaskedValue, if_false: MaskedValue) -> Value:
    """A defined condition selects the mask together with the value."""
    return (condition.mask != 0).select(UNDEFINED, condition.value.select(if_true.mask, if_false.mask))


# The keys are those of `OPERATIONS`. A rule's result is used only if some bit of an operand is undefined.
_RULES: dict[tuple[str, ...], Callable[..., Value]] = {
    ("and", WORD, WORD): _propagate_and,
    ("or", WORD, WORD): _propagate_or,
    ("xor", WORD, WORD): _propagate_xor,
    ("add", WORD, WORD): _propagate_add,
    ("sub", WORD, WORD): _propagate_sub,
    ("mul", WORD, WORD): _propagate_mul,
    ("extend8", WORD): lambda a: a.mask.sign_extend(8),
    ("extend16", WORD): lambda a: a.mask.sign_extend(16),
    ("clz", WORD): lambda _: DEFINED | _BIT_COUNT_MASK,
    ("to_word", BOOL): lambda _: DEFINED | 1,
    ("and", BOOL, BOOL): partial(_propagate_logic, False),
    ("or", BOOL, BOOL): partial(_propagate_logic, True),
    ("sar", WORD, WORD): partial(_propagate_shift, "sar"),
    ("shl", WORD, WORD): partial(_propagate_shift, "shl"),
    ("shr", WORD, WORD): partial(_propagate_shift, "shr"),
    ("rotl", WORD, WORD): partial(_propagate_shift, "rotl"),
    ("rotr", WORD, WORD): partial(_propagate_shift, "rotr"),
    ("eq", WORD, WORD): _propagate_equality,
    ("ne", WORD, WORD): _propagate_equality,
    ("gt", WORD, WORD): _propagate_greater,
    ("ge", WORD, WORD): lambda a, b: _propagate_greater(b, a),
    ("gt_u", WORD, WORD): _propagate_unsigned_greater,
    ("ge_u", WORD, WORD): lambda a, b: _propagate_unsigned_greater(b, a),
    ("add_overflows", WORD, WORD): _propagate_add_overflow,
    ("sub_overflows", WORD, WORD): _propagate_sub_overflow,
    ("select", BOOL, WORD, WORD): _propagate_select,
    ("select", BOOL, INT, INT): _propagate_select,
}
