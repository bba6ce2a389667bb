"""Lowers the floating-point operations that never deoptimize, and so can be part of any expression."""

from collections.abc import Sequence

from tickwork.backends.wasm.encoding import Op, f64_const, i32_const, i64_const
from tickwork.backends.wasm.floats.terms import (
    DOUBLE,
    SINGLE,
    Term,
    encode_all,
    encode_any,
    parse_signature,
    select_term,
)
from tickwork.backends.wasm.word_arithmetic import HIGH_WORD, encode_pack
from tickwork.ir.nodes import Apply, Const, Expression
from tickwork.ir.operations import WORD_MASK, WORD_MAX, WORD_MIN, to_word
from tickwork.ir.softfloat import INEXACT, INVALID, RoundingMode

_WORD_RANGES = {"to_signed": (WORD_MIN, WORD_MAX), "to_unsigned": (0, WORD_MASK)}
# The greatest double below 0.5. Adding 0.5 itself would round this number up to 1.
_ALMOST_HALF = 0.5 - 2**-54


def encode_float_expression(expression: Apply, codes: Sequence[bytes]) -> bytes:
    """Return the code of `expression`, given the `codes` of its operands."""
    signature = parse_signature(expression.operation.name)
    numbers, words = signature.split_operands(expression, codes)
    match name := signature.name:
        case "to_signed" | "to_unsigned":
            number = numbers[0].convert_to(DOUBLE)
            rounded = _round_to_integral(number, expression.operands[1], words[0])
            if signature.is_flags:
                return words[1] + _encode_conversion_flags(name, number, rounded) + Op.I32_OR
            # The instruction truncates and saturates, but converts a NaN to 0.
            is_truncation = expression.operands[1] == Const(RoundingMode.TOWARD_ZERO, expression.type)
            word = (number if is_truncation else rounded).encode_instruction(name)
            return i32_const(to_word(_WORD_RANGES[name][1])) + word + number.is_nan() + Op.SELECT
        case _ if signature.is_flags and not expression.operation.may_deoptimize:
            test = Term.is_nan if name in ("lt", "le") else Term.is_signaling
            return words[0] + encode_flag(INVALID, encode_any(*map(test, numbers))) + Op.I32_OR
        case "eq" | "lt" | "le":
            return numbers[0].encode_instruction(name, numbers[1])
        case "neg" | "abs" | "copysign":
            return numbers[0].apply_instruction(name, *numbers[1:]).encode_bits()
        case "min" | "max":
            a, b = numbers
            if_a_is_nan = select_term(b.is_nan(), a.format.canonical_nan, b)
            if_a_is_number = select_term(b.is_nan(), a, a.apply_instruction(name, b))
            return select_term(a.is_nan(), if_a_is_nan, if_a_is_number).encode_bits()
        case "classify":
            return _encode_class(numbers[0])
        case "box":
            return encode_pack(words[0], i32_const(-1))
        case "unbox":
            return encode_unbox(words[0] + Op.I32_WRAP_I64, words[0] + HIGH_WORD)
    raise NotImplementedError(f"`{expression.operation.name}` must be the value of a `Let` action")


def encode_unbox(low: bytes, high: bytes) -> bytes:
    """Return the code of `f32.unbox`, given the code of the operand's `low` and `high` word."""
    is_boxed = high + i32_const(-1) + Op.I32_EQ
    return select_term(is_boxed, SINGLE.reinterpret_bits(low), SINGLE.canonical_nan).encode_bits()


def encode_flag(flag: int, condition: bytes) -> bytes:
    """Return code that gives `flag` if `condition` holds, and otherwise 0."""
    return i32_const(flag) + i32_const(0) + condition + Op.SELECT


def _round_to_integral(number: Term, mode: Expression, mode_code: bytes) -> Term:
    """Round the double `number` to an integral value, by `mode`, whose code is `mode_code`."""
    almost_half = Term(f64_const(_ALMOST_HALF), DOUBLE).apply_instruction("copysign", number)
    results = {
        RoundingMode.NEAREST_EVEN: number.apply_instruction("nearest"),
        RoundingMode.TOWARD_ZERO: number.apply_instruction("trunc"),
        RoundingMode.DOWN: number.apply_instruction("floor"),
        RoundingMode.UP: number.apply_instruction("ceil"),
        RoundingMode.NEAREST_AWAY: (number + almost_half).apply_instruction("trunc"),
    }
    if isinstance(mode, Const) and mode.value in results:
        return results[mode.value]
    rounded = results.pop(RoundingMode.TOWARD_ZERO)
    for candidate, result in results.items():
        rounded = select_term(mode_code + i32_const(candidate) + Op.I32_EQ, result, rounded)
    return rounded


def _encode_conversion_flags(name: str, number: Term, rounded: Term) -> bytes:
    """Return the flags of the conversion `name`, which has `rounded` the double `number`."""
    minimum, maximum = (Term(f64_const(bound), DOUBLE) for bound in _WORD_RANGES[name])
    is_in_range = encode_all(
        rounded.encode_instruction("ge", minimum), rounded.encode_instruction("le", maximum)
    )
    inexact_flag = encode_flag(INEXACT, rounded.encode_instruction("ne", number))
    return inexact_flag + i32_const(INVALID) + is_in_range + Op.SELECT


def _encode_class(number: Term) -> bytes:
    """Return the mask of the class of `number`, as `softfloat.BinaryFormat.classify` defines it."""
    magnitude = abs(number)
    max_subnormal = number.format.create_constant(number.format.binary.min_normal - 1)
    rank = (magnitude > number.format.zero) + (magnitude > max_subnormal) + Op.I32_ADD
    rank += number.is_infinite() + Op.I32_ADD
    is_negative = number.encode_wide_bits() + i64_const(0) + Op.I64_LT_S
    if_negative = i32_const(1 << 3) + rank + Op.I32_SHR_U
    if_positive = i32_const(1 << 4) + rank + Op.I32_SHL
    nan_mask = i32_const(1 << 8) + i32_const(1 << 9) + number.is_signaling() + Op.SELECT
    return nan_mask + if_negative + if_positive + is_negative + Op.SELECT + number.is_nan() + Op.SELECT
