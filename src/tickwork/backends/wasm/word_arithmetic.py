"""Instruction selection for the word operations that WebAssembly lacks, or defines differently.

An operand's code may be repeated. It has no side effects, so the runtime's value numbering merges the copies.
"""

from collections.abc import Callable, Sequence
from functools import partial

from tickwork.backends.wasm.encoding import Op, i32_const, i64_const
from tickwork.ir.nodes import Apply, Const

# Takes the 64 bits on the stack, and leaves the upper 32.
HIGH_WORD = i64_const(32) + Op.I64_SHR_U + Op.I32_WRAP_I64

type WordLowering = Callable[[Apply, Sequence[bytes]], bytes]


def encode_pack(low: bytes, high: bytes) -> bytes:
    """Return the code that concatenates the words `high` and `low` to 64 bits."""
    upper_half = high + Op.I64_EXTEND_I32_U + i64_const(32) + Op.I64_SHL
    return low + Op.I64_EXTEND_I32_U + upper_half + Op.I64_OR


def _lower_high_product(extensions: tuple[bytes, bytes], _: Apply, operands: Sequence[bytes]) -> bytes:
    """Multiply `operands` in 64 bits, after widening them with `extensions`, and keep the upper half."""
    return operands[0] + extensions[0] + operands[1] + extensions[1] + Op.I64_MUL + HIGH_WORD


def _lower_quotient(is_signed: bool, expression: Apply, operands: Sequence[bytes]) -> bytes:
    """Divide `operands`, and keep the divisors at which WebAssembly traps away from the instruction."""
    dividend, divisor = operands
    opcode = Op.I32_DIV_S if is_signed else Op.I32_DIV_U
    constant = expression.operands[1]
    if isinstance(constant, Const) and constant.value not in (0, -1):
        # The runtime replaces this division with a multiplication.
        return dividend + divisor + opcode
    if is_signed:
        is_ordinary = divisor + i32_const(1) + Op.I32_ADD + i32_const(2) + Op.I32_GE_U
        special_quotient = i32_const(0) + dividend + Op.I32_SUB + i32_const(-1) + divisor + Op.SELECT
    else:
        is_ordinary = divisor
        special_quotient = i32_const(-1)
    safe_divisor = divisor + i32_const(1) + is_ordinary + Op.SELECT
    return dividend + safe_divisor + opcode + special_quotient + is_ordinary + Op.SELECT


def _lower_remainder(is_signed: bool, expression: Apply, operands: Sequence[bytes]) -> bytes:
    """Compute the remainder from the quotient, so that code that needs both divides only once."""
    dividend, divisor = operands
    return dividend + _lower_quotient(is_signed, expression, operands) + divisor + Op.I32_MUL + Op.I32_SUB


# The key is the operation's name. A lowering takes the expression and the code of its operands.
WORD_LOWERINGS: dict[str, WordLowering] = {
    "mulh_s": partial(_lower_high_product, (Op.I64_EXTEND_I32_S, Op.I64_EXTEND_I32_S)),
    "mulh_u": partial(_lower_high_product, (Op.I64_EXTEND_I32_U, Op.I64_EXTEND_I32_U)),
    "mulh_su": partial(_lower_high_product, (Op.I64_EXTEND_I32_S, Op.I64_EXTEND_I32_U)),
    "div_s": partial(_lower_quotient, True),
    "div_u": partial(_lower_quotient, False),
    "rem_s": partial(_lower_remainder, True),
    "rem_u": partial(_lower_remainder, False),
    "pack": lambda _, operands: encode_pack(*operands),
    "high": lambda _, operands: operands[0] + HIGH_WORD,
    # A boolean is already an `i32` that is 0 or 1.
    "to_word": lambda _, operands: operands[0],
}
