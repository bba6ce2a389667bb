"""IEEE 754 arithmetic on symbolic values, in the formats `SINGLE` and `DOUBLE`.

A single is the bit pattern in a `WORD` value, and a double is the bit pattern in an `INT` value. The
parameter `mode` is a `RoundingMode`, or a word that holds one; a guard must have excluded other words.
`ir.softfloat` defines the results.
"""

from typing import NamedTuple

from tickwork.ir.builder import build_application
from tickwork.ir.float_operations import FLAGS_SUFFIX, FLOAT_OPERATIONS
from tickwork.ir.softfloat import RoundingMode
from tickwork.isa.values import Value, to_expression

_NEAREST_EVEN = RoundingMode.NEAREST_EVEN


def _apply_operation(name: str, *operands: Value | int) -> Value:
    """Apply the operation `name` to `operands`, or raise a `TypeError` if one has the wrong type."""
    operation = FLOAT_OPERATIONS[name]
    expressions = tuple(
        to_expression(operand if isinstance(operand, Value) else int(operand), operand_type)
        for operand, operand_type in zip(operands, operation.operand_types, strict=True)
    )
    types = tuple(expression.type for expression in expressions)
    if types != operation.operand_types:
        raise TypeError(f"there is no `{name}` of {' and '.join(types)}")
    return Value(build_application(operation, expressions))


class FloatResult(NamedTuple):
    """An operation that can raise exceptions. Only the parts that a step uses are computed."""

    name: str
    operands: tuple[Value | int, ...]

    @property
    def value(self) -> Value:
        """The result of the operation."""
        return _apply_operation(self.name, *self.operands)

    def accrue_flags(self, flags: Value | int) -> Value:
        """Return the word `flags` with the exception flags of the operation added."""
        return _apply_operation(self.name + FLAGS_SUFFIX, *self.operands, flags)


class FloatFormat(NamedTuple):
    """The operations of one format. `prefix` starts their names in the IR."""

    prefix: str

    def _build_result(self, name: str, *operands: Value | int) -> FloatResult:
        return FloatResult(f"{self.prefix}.{name}", operands)

    def add(self, a: Value, b: Value, mode: Value | int = _NEAREST_EVEN) -> FloatResult:
        """Return `a + b`."""
        return self._build_result("add", a, b, mode)

    def subtract(self, a: Value, b: Value, mode: Value | int = _NEAREST_EVEN) -> FloatResult:
        """Return `a - b`."""
        return self._build_result("sub", a, b, mode)

    def multiply(self, a: Value, b: Value, mode: Value | int = _NEAREST_EVEN) -> FloatResult:
        """Return `a * b`."""
        return self._build_result("mul", a, b, mode)

    def divide(self, a: Value, b: Value, mode: Value | int = _NEAREST_EVEN) -> FloatResult:
        """Return `a / b`."""
        return self._build_result("div", a, b, mode)

    def square_root(self, a: Value, mode: Value | int = _NEAREST_EVEN) -> FloatResult:
        """Return the square root of `a`."""
        return self._build_result("sqrt", a, mode)

    def fused_multiply_add(
        self, a: Value, b: Value, c: Value, mode: Value | int = _NEAREST_EVEN
    ) -> FloatResult:
        """Return `a * b + c`, rounded once. For the other fused operations, negate `a` or `c`."""
        return self._build_result("fma", a, b, c, mode)

    def minimum(self, a: Value, b: Value) -> FloatResult:
        """Return the lesser of `a` and `b`. A single NaN is ignored, and -0.0 is less than 0.0."""
        return self._build_result("min", a, b)

    def maximum(self, a: Value, b: Value) -> FloatResult:
        """Return the greater of `a` and `b`. A single NaN is ignored, and -0.0 is less than 0.0."""
        return self._build_result("max", a, b)

    def is_equal(self, a: Value, b: Value) -> FloatResult:
        """Return whether `a == b`. Like the other comparisons, it is false for a NaN."""
        return self._build_result("eq", a, b)

    def is_less(self, a: Value, b: Value) -> FloatResult:
        """Return whether `a < b`."""
        return self._build_result("lt", a, b)

    def is_less_or_equal(self, a: Value, b: Value) -> FloatResult:
        """Return whether `a <= b`."""
        return self._build_result("le", a, b)

    def from_other_format(self, a: Value, mode: Value | int = _NEAREST_EVEN) -> FloatResult:
        """Convert `a` to this format: from a double for `SINGLE`, and from a single for `DOUBLE`."""
        return self._build_result("convert", a, mode)

    def from_word(
        self, word: Value, mode: Value | int = _NEAREST_EVEN, is_signed: bool = True
    ) -> FloatResult:
        """Convert the integer in `word` to this format."""
        return self._build_result("from_signed" if is_signed else "from_unsigned", word, mode)

    def to_word(self, a: Value, mode: Value | int = _NEAREST_EVEN, is_signed: bool = True) -> FloatResult:
        """Round `a` to a word. The result saturates, and a NaN gives the maximum."""
        return self._build_result("to_signed" if is_signed else "to_unsigned", a, mode)

    def is_nan(self, a: Value) -> Value:
        """Return whether `a` is a NaN."""
        return ~self.is_equal(a, a).value

    def classify(self, a: Value) -> Value:
        """Return a word with one bit for the class of `a`, as `softfloat.BinaryFormat.classify` lists."""
        return self._build_result("classify", a).value

    def negate(self, a: Value) -> Value:
        """Return `a` with the sign bit inverted. Like the other sign operations, it preserves a NaN."""
        return self._build_result("neg", a).value

    def clear_sign(self, a: Value) -> Value:
        """Return the absolute value of `a`."""
        return self._build_result("abs", a).value

    def copy_sign(self, a: Value, b: Value) -> Value:
        """Return `a` with the sign bit of `b`."""
        if a.expression == b.expression:
            return a
        return self._build_result("copysign", a, b).value

    def copy_negated_sign(self, a: Value, b: Value) -> Value:
        """Return `a` with the inverted sign bit of `b`."""
        return self.negate(self.copy_sign(a, b))

    def xor_sign(self, a: Value, b: Value) -> Value:
        """Return `a`, negated if `b` has the sign bit."""
        return self.clear_sign(a) if a.expression == b.expression else self.copy_sign(a, a ^ b)


SINGLE = FloatFormat("f32")
DOUBLE = FloatFormat("f64")


def box_single(single: Value) -> Value:
    """Return `single` NaN-boxed: as a 64-bit pattern whose upper 32 bits are ones."""
    return _apply_operation("f32.box", single)


def unbox_single(boxed: Value) -> Value:
    """Return the single in the 64-bit pattern `boxed`, or the canonical NaN if that is not NaN-boxed."""
    return _apply_operation("f32.unbox", boxed)
