"""Instruction selection for the IR's operations, and the checks for results that exceed 64 bits.

A word or a boolean is an `i32`, and an integer is an `i64`. Most operations are one instruction. Each of the
others has a lowering method.
"""

from collections.abc import Callable, Iterable, Mapping
from typing import ClassVar

from tickwork.backends.wasm.encoding import I64, FunctionBody, Op, f64_const, i32_const, i64_const
from tickwork.backends.wasm.word_arithmetic import WORD_LOWERINGS
from tickwork.ir.nodes import Apply, Const, Expression, Step
from tickwork.ir.operations import BOOL, INT, WORD, WORD_MAX, WORD_MIN, Type

# The key is the operation's name and the type of its last operand.
_OPCODES = {
    ("add", WORD): Op.I32_ADD,
    ("sub", WORD): Op.I32_SUB,
    ("and", WORD): Op.I32_AND,
    ("or", WORD): Op.I32_OR,
    ("xor", WORD): Op.I32_XOR,
    ("shl", WORD): Op.I32_SHL,
    ("shr", WORD): Op.I32_SHR_U,
    ("rotl", WORD): Op.I32_ROTL,
    ("rotr", WORD): Op.I32_ROTR,
    ("eq", WORD): Op.I32_EQ,
    ("ne", WORD): Op.I32_NE,
    ("gt", WORD): Op.I32_GT_S,
    ("ge", WORD): Op.I32_GE_S,
    ("gt_u", WORD): Op.I32_GT_U,
    ("ge_u", WORD): Op.I32_GE_U,
    ("mul", WORD): Op.I32_MUL,
    ("sar", WORD): Op.I32_SHR_S,
    ("clz", WORD): Op.I32_CLZ,
    ("extend8", WORD): Op.I32_EXTEND8_S,
    ("extend16", WORD): Op.I32_EXTEND16_S,
    ("and", BOOL): Op.I32_AND,
    ("or", BOOL): Op.I32_OR,
    ("xor", BOOL): Op.I32_XOR,
    ("not", BOOL): Op.I32_EQZ,
    ("add", INT): Op.I64_ADD,
    ("sub", INT): Op.I64_SUB,
    ("mul", INT): Op.I64_MUL,
    ("and", INT): Op.I64_AND,
    ("or", INT): Op.I64_OR,
    ("xor", INT): Op.I64_XOR,
    ("eq", INT): Op.I64_EQ,
    ("ne", INT): Op.I64_NE,
    ("gt", INT): Op.I64_GT_S,
    ("ge", INT): Op.I64_GE_S,
    ("widen", WORD): Op.I64_EXTEND_I32_S,
    ("widen", BOOL): Op.I64_EXTEND_I32_U,
    ("wrap", INT): Op.I32_WRAP_I64,
}

# Slightly less than 2^63, to allow for floating-point rounding. A needless deoptimization is still correct.
_MAX_PRODUCT = 9.2e18


class OperationEncoder:
    """Encodes the operations of one function. Its methods return code fragments."""

    def __init__(
        self,
        body: FunctionBody,
        encode_expression: Callable[[Expression], bytes],
        shares_quotients: bool = False,
    ) -> None:
        """Allocate scratch locals in `body`. `encode_expression` returns the code of an operand.

        With `shares_quotients`, a `div` and a `mod` of the same operands need only one hardware division.
        """
        self._shares_quotients = shares_quotients
        self._encode_expression = encode_expression
        self._left = body.add_local(I64)
        self._right = body.add_local(I64)
        self._scratch = body.add_local(I64)

    def encode_operation(self, expression: Apply) -> bytes:
        """Return the code that computes `expression`, or raise `NotImplementedError`."""
        operation = expression.operation
        if operation.is_native and operation.name in WORD_LOWERINGS:
            return WORD_LOWERINGS[operation.name](expression, self._encode_operands(expression))
        opcode = _OPCODES.get((operation.name, operation.operand_types[-1]))
        if not operation.is_native or not (opcode or operation.name in self._LOWERINGS):
            raise NotImplementedError(f"`{operation.qualified_name}` has no WebAssembly lowering")
        if opcode is None:
            return self._LOWERINGS[operation.name](self, expression)
        operands = self._encode_operands(expression)
        if operation.name == "add" and operands[0] == operands[1]:
            # A shift can be part of an addressing mode, and Cranelift does not duplicate it into a select.
            shift = i64_const(1) + Op.I64_SHL if expression.type is INT else i32_const(1) + Op.I32_SHL
            return operands[0] + shift
        return b"".join(operands) + opcode

    def encode_overflow_check(self, expression: Apply) -> bytes | None:
        """Return a condition that holds if `expression` may exceed 64 bits, or None if it cannot."""
        operation = expression.operation
        if not operation.may_overflow_i64:
            return None
        left, right = self._encode_operands(expression)
        constant = expression.operands[1].value if isinstance(expression.operands[1], Const) else None
        match operation.name:
            case "add" | "sub":
                if constant is None:
                    return _encode_signed_overflow_test(operation.name, left, right, INT)
                should_increase = (constant > 0) == (operation.name == "add")
                return (
                    self.encode_operation(expression)
                    + left
                    + (Op.I64_LT_S if should_increase else Op.I64_GT_S)
                )
            case "mul":
                return _encode_product_overflow_test(left, right, constant)
            case "div" if constant in (None, -1):
                is_minimum = left + i64_const(-(2**63)) + Op.I64_EQ
                return is_minimum + right + i64_const(-1) + Op.I64_EQ + Op.I32_AND
            case "div":
                return None
        raise NotImplementedError(f"`{operation.qualified_name}` has no WebAssembly overflow check")

    def encode_overflow_filter(self, expression: Apply) -> bytes | None:
        """Return a cheaper condition without which `expression` cannot exceed 64 bits, if there is one."""
        if expression.operation.qualified_name != "int.mul":
            return None
        if any(isinstance(operand, Const) for operand in expression.operands):
            return None
        # The product of two signed 32-bit values fits.
        left, right = (code + i64_const(2**31) + Op.I64_ADD for code in self._encode_operands(expression))
        return left + right + Op.I64_OR + i64_const(32) + Op.I64_SHR_U + i64_const(0) + Op.I64_NE

    def _encode_operands(self, expression: Apply) -> list[bytes]:
        """Return the code of each operand of `expression`."""
        return list(map(self._encode_expression, expression.operands))

    def _save_operands(self, expression: Apply) -> tuple[bytes, bytes, bytes]:
        """Return code that saves both operands of `expression` in locals, and the code that reads each."""
        left, right = self._encode_operands(expression)
        return left + right + self._right.set + self._left.set, self._left.get, self._right.get

    def _lower_select(self, expression: Apply) -> bytes:
        """Lower `select`. Any nonzero `i32` is a true condition, so `word != 0` needs no comparison."""
        condition, if_true, if_false = expression.operands
        match condition:
            case Apply(operation, (word, Const(0))) if operation.qualified_name == "word.ne":
                condition = word
        return b"".join(map(self._encode_expression, (if_true, if_false, condition))) + Op.SELECT

    def _lower_type_test(self, expression: Apply) -> bytes:
        """Lower `is_int` or `is_none` to a constant, because every value in native code is an integer."""
        return i32_const(1 if expression.operation.name == "is_int" else 0)

    def _lower_word_overflow_test(self, expression: Apply) -> bytes:
        """Lower `add_overflows` or `sub_overflows`, to a single comparison if an operand is constant."""
        name = expression.operation.name.removesuffix("_overflows")
        left, right = self._encode_operands(expression)
        match expression.operands:
            case _, Const(value):
                return _encode_constant_addition_overflow_test(left, value if name == "add" else -value)
            case Const(value), _ if name == "sub":
                # value - x == ~x + (value + 1)
                return _encode_constant_addition_overflow_test(right + i32_const(-1) + Op.I32_XOR, value + 1)
        return _encode_signed_overflow_test(name, left, right, WORD)

    def _lower_compare(self, expression: Apply) -> bytes:
        """Lower `compare` to a select that Cranelift recognizes, and folds into a later test of its sign."""
        setup, left, right = self._save_operands(expression)
        is_different = left + right + Op.I64_NE + Op.I64_EXTEND_I32_U
        is_less = left + right + Op.I64_LT_S
        return setup + i64_const(-1) + is_different + is_less + Op.SELECT

    def _lower_min(self, expression: Apply) -> bytes:
        """Lower `min` to a select."""
        setup, left, right = self._save_operands(expression)
        is_less = left + right + Op.I64_LT_S
        return setup + left + right + is_less + Op.SELECT

    def _lower_or_else(self, expression: Apply) -> bytes:
        """Lower `or_else` to a select."""
        setup, left, right = self._save_operands(expression)
        is_nonzero = left + i64_const(0) + Op.I64_NE
        return setup + left + right + is_nonzero + Op.SELECT

    def _lower_division(self, expression: Apply) -> bytes:
        """Lower `div` or `mod`, with strength reduction for a constant power of two."""
        is_quotient = expression.operation.name == "div"
        dividend, divisor = expression.operands
        if isinstance(divisor, Const) and divisor.value > 0 and divisor.value.bit_count() == 1:
            mask = divisor.value - 1
            reduction = (
                i64_const(mask.bit_length()) + Op.I64_SHR_S if is_quotient else i64_const(mask) + Op.I64_AND
            )
            return self._encode_expression(dividend) + reduction
        setup, left, right = self._save_operands(expression)
        # Most operands are in `range(2**32)`. A 32-bit unsigned division is faster, and needs no correction.
        needs_64_bits = left + right + Op.I64_OR + i64_const(2**32 - 1) + Op.I64_GT_U
        narrow_left = left + Op.I32_WRAP_I64
        narrow_right = right + Op.I32_WRAP_I64
        if self._shares_quotients and not isinstance(divisor, Const):
            # The runtime reuses a division only if it dominates the next one, so it precedes the test.
            nonzero_right = narrow_right + i32_const(1) + narrow_right + Op.SELECT
            setup += narrow_left + nonzero_right + Op.I32_DIV_U + Op.I64_EXTEND_I32_U + self._scratch.set
            quotient = self._scratch.get
            fast_path = quotient if is_quotient else left + quotient + right + Op.I64_MUL + Op.I64_SUB
        else:
            opcode = Op.I32_DIV_U if is_quotient else Op.I32_REM_U
            fast_path = narrow_left + narrow_right + opcode + Op.I64_EXTEND_I32_U
        slow_path = self._encode_floor_division(left, right, is_quotient)
        return setup + needs_64_bits + Op.IF + I64 + slow_path + Op.ELSE + fast_path + Op.END

    def _lower_narrow_division(self, expression: Apply) -> bytes:
        """Lower `narrow_div` or `narrow_mod`, which `range_versioning` creates for 32-bit operands."""
        left, right = (code + Op.I32_WRAP_I64 for code in self._encode_operands(expression))
        quotient = left + right + Op.I32_DIV_U
        if expression.operation.name == "narrow_div":
            return quotient + Op.I64_EXTEND_I32_U
        if self._shares_quotients:
            return left + quotient + right + Op.I32_MUL + Op.I32_SUB + Op.I64_EXTEND_I32_U
        return left + right + Op.I32_REM_U + Op.I64_EXTEND_I32_U

    def _lower_unsigned_division(self, expression: Apply) -> bytes:
        """Lower `unsigned_div` or `unsigned_mod`. Their divisor is constant, so the runtime multiplies."""
        opcode = Op.I64_DIV_U if expression.operation.name == "unsigned_div" else Op.I64_REM_U
        return b"".join(self._encode_operands(expression)) + opcode

    def _encode_floor_division(self, dividend: bytes, divisor: bytes, is_quotient: bool) -> bytes:
        """Return the floored quotient of `dividend` and `divisor` if `is_quotient`, or else the remainder.

        WebAssembly truncates towards 0. If the remainder is nonzero and its sign differs from the divisor's,
        the quotient must be decremented, and the divisor must be added to the remainder.
        """
        scratch = self._scratch
        if is_quotient:
            truncated = dividend + divisor + Op.I64_DIV_S + scratch.tee
            remainder = dividend + scratch.get + divisor + Op.I64_MUL + Op.I64_SUB
        else:
            truncated = dividend + divisor + Op.I64_REM_S + scratch.tee
            remainder = scratch.get
        # Each mask is -1 for true and 0 for false.
        signs_differ_mask = remainder + scratch.tee + divisor + Op.I64_XOR + i64_const(63) + Op.I64_SHR_S
        is_inexact = scratch.get + i64_const(0) + Op.I64_NE
        correction_mask = signs_differ_mask + i64_const(0) + is_inexact + Op.SELECT
        correction = correction_mask if is_quotient else correction_mask + divisor + Op.I64_AND
        return truncated + correction + Op.I64_ADD

    _LOWERINGS: ClassVar[Mapping[str, Callable[[OperationEncoder, Apply], bytes]]] = {
        "select": _lower_select,
        "is_int": _lower_type_test,
        "is_none": _lower_type_test,
        "add_overflows": _lower_word_overflow_test,
        "sub_overflows": _lower_word_overflow_test,
        "compare": _lower_compare,
        "min": _lower_min,
        "or_else": _lower_or_else,
        "div": _lower_division,
        "mod": _lower_division,
        "narrow_div": _lower_narrow_division,
        "narrow_mod": _lower_narrow_division,
        "unsigned_div": _lower_unsigned_division,
        "unsigned_mod": _lower_unsigned_division,
    }


def can_share_quotients(steps: Iterable[Step]) -> bool:
    """Return whether `steps` compute both a quotient and a remainder of integers with variable divisors."""
    names = {
        node.operation.qualified_name
        for step in steps
        if step.actions
        for node in step.walk_expressions()
        if isinstance(node, Apply) and not isinstance(node.operands[-1], Const)
    }
    return names >= {"int.div", "int.mod"}


def _encode_signed_overflow_test(name: str, left: bytes, right: bytes, operand_type: Type) -> bytes:
    """Return a condition that holds if the `add` or `sub`, by `name`, of `left` and `right` wraps around.

    It is the sign test from Hacker's Delight, in 32 or 64 bits according to `operand_type`.
    """
    xor = _OPCODES["xor", operand_type]
    result = left + right + _OPCODES[name, operand_type]
    sign_changed = left + result + xor
    second_mismatch = right + (result if name == "add" else left) + xor
    is_negative = i64_const(0) + Op.I64_LT_S if operand_type is INT else i32_const(0) + Op.I32_LT_S
    return sign_changed + second_mismatch + _OPCODES["and", operand_type] + is_negative


def _encode_constant_addition_overflow_test(word: bytes, addend: int) -> bytes:
    """Return a condition that holds if `word` plus the constant `addend` is outside the range of a word."""
    if addend > 0:
        return word + i32_const(WORD_MAX - addend) + Op.I32_GT_S
    return word + i32_const(WORD_MIN - addend) + Op.I32_LT_S


def _encode_product_overflow_test(left: bytes, right: bytes, constant: int | None) -> bytes | None:
    """Return a condition that holds if `left * right` may exceed 64 bits, or None if it cannot.

    `constant` is the value of `right`, if that is known.
    """
    if constant == 1:
        return None
    if constant is not None and constant > 0:
        # One unsigned comparison tests `-bound <= left <= bound`.
        bound = (2**63 - 1) // constant
        return left + i64_const(bound) + Op.I64_ADD + i64_const(2 * bound) + Op.I64_GT_U
    estimate = left + Op.F64_CONVERT_I64_S + right + Op.F64_CONVERT_I64_S + Op.F64_MUL
    return estimate + Op.F64_ABS + f64_const(_MAX_PRODUCT) + Op.F64_GT
