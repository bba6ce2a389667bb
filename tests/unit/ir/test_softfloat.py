"""`softfloat` agrees with rational arithmetic, with the host's floats, and with the RISC-V special cases."""

import math
import operator
import struct
from fractions import Fraction
from random import Random

import pytest
from support.float_operands import FORMATS, draw_number, draw_operands

from tickwork.ir.operations import INT, to_word
from tickwork.ir.softfloat import (
    BINARY32,
    BINARY64,
    DIVISION_BY_ZERO,
    INEXACT,
    INVALID,
    OVERFLOW,
    UNDERFLOW,
    RoundingMode,
)

CASE_COUNT = 1500
LAYOUTS = {BINARY32: ("<f", "<i"), BINARY64: ("<d", "<q")}
# The precision, and the least and the greatest exponent of a normal number.
PARAMETERS = {BINARY32: (24, -126, 127), BINARY64: (53, -1022, 1023)}
ROUND_TO_INTEGER = {
    RoundingMode.NEAREST_EVEN: round,
    RoundingMode.TOWARD_ZERO: math.trunc,
    RoundingMode.DOWN: math.floor,
    RoundingMode.UP: math.ceil,
    RoundingMode.NEAREST_AWAY: lambda x: math.trunc(x + Fraction(1 if x > 0 else -1, 2)),
}
# The name, the method, the number of operands and the exact function of each operation.
ARITHMETIC = [
    ("add", "add", 2, operator.add),
    ("sub", "subtract", 2, operator.sub),
    ("mul", "multiply", 2, operator.mul),
    ("div", "divide", 2, operator.truediv),
    ("fma", "fused_multiply_add", 3, lambda a, b, c: a * b + c),
    ("sqrt", "square_root", 1, lambda a: Fraction(math.isqrt(int(a * 4**1200)), 2**1200)),
]
SIGNALING = 0x7F800001
QUIET = to_word(0xFFC00123)
NAN = 0x7FC00000


def to_float(binary, bits):
    return struct.unpack(LAYOUTS[binary][0], struct.pack(LAYOUTS[binary][1], bits))[0]


def to_bits(binary, number):
    return struct.unpack(LAYOUTS[binary][1], struct.pack(LAYOUTS[binary][0], number))[0]


def round_fraction(binary, exact, mode):
    """Return the pattern and the flags of the nonzero fraction `exact`, by the definitions of IEEE 754."""
    precision, min_exponent, max_exponent = PARAMETERS[binary]
    two = Fraction(2)
    exponent = exact.numerator.bit_length() - exact.denominator.bit_length()
    if abs(exact) < two**exponent:
        exponent -= 1

    def round_at(leading_exponent):
        unit = two ** (leading_exponent - precision + 1)
        return ROUND_TO_INTEGER[mode](exact / unit) * unit

    sign = 1 if exact > 0 else -1
    if abs(round_at(exponent)) >= two ** (max_exponent + 1):
        largest = float((2 - two ** (1 - precision)) * two**max_exponent)
        rounds_outward = ROUND_TO_INTEGER[mode](sign * Fraction(3, 4)) != 0
        return to_bits(binary, sign * (math.inf if rounds_outward else largest)), OVERFLOW | INEXACT
    rounded = round_at(max(exponent, min_exponent))
    flags = 0
    if rounded != exact:
        flags = INEXACT | UNDERFLOW if abs(round_at(exponent)) < two**min_exponent else INEXACT
    return to_bits(binary, math.copysign(rounded, sign)), flags


@pytest.mark.parametrize("operand_type", FORMATS)
@pytest.mark.parametrize(("name", "method", "operand_count", "function"), ARITHMETIC)
def test_finite_arithmetic_is_correctly_rounded(operand_type, name, method, operand_count, function):
    binary = FORMATS[operand_type]
    rng = Random(name)
    checked_count = 0
    for _ in range(CASE_COUNT):
        operands = draw_operands(rng, name, [operand_type] * operand_count)
        numbers = [to_float(binary, bits) for bits in operands]
        is_undefined = (name == "div" and numbers[1] == 0) or (name == "sqrt" and numbers[0] < 0)
        if (
            all(map(math.isfinite, numbers))
            and not is_undefined
            and (exact := function(*map(Fraction, numbers)))
        ):
            mode = rng.choice(list(RoundingMode))
            assert getattr(binary, method)(*operands, mode) == round_fraction(binary, exact, mode), (
                numbers,
                mode,
            )
            checked_count += 1
    assert checked_count > CASE_COUNT / 3


@pytest.mark.parametrize(
    ("name", "method", "operand_count", "function"),
    [*ARITHMETIC[:3], ("fma", "fused_multiply_add", 3, math.fma)],
)
def test_doubles_agree_with_the_host(name, method, operand_count, function):
    rng = Random(name)
    for _ in range(CASE_COUNT):
        operands = draw_operands(rng, name, [INT] * operand_count)
        bits, flags = getattr(BINARY64, method)(*operands, RoundingMode.NEAREST_EVEN)
        try:
            expected = function(*(to_float(BINARY64, operand) for operand in operands))
        except (ValueError, OverflowError) as error:
            assert flags & (INVALID if isinstance(error, ValueError) else OVERFLOW)
        else:
            assert bits == (BINARY64.canonical_nan if math.isnan(expected) else to_bits(BINARY64, expected))


@pytest.mark.parametrize("binary", LAYOUTS, ids=["single", "double"])
@pytest.mark.parametrize("mode", RoundingMode)
def test_conversions_round_and_saturate(binary, mode):
    rng = Random(mode)
    other = BINARY32 if binary is BINARY64 else BINARY64
    for _ in range(CASE_COUNT // 5):
        [word] = draw_operands(rng, "from_signed", ())
        if word:
            assert binary.from_signed(word, mode) == round_fraction(binary, Fraction(word), mode)
            assert binary.from_unsigned(word, mode) == round_fraction(binary, Fraction(word % 2**32), mode)
        bits = draw_number(rng, binary)
        number = to_float(binary, bits)
        if number == 0 or not math.isfinite(number):
            continue
        assert other.convert_from(binary, bits, mode) == round_fraction(other, Fraction(number), mode)
        integer = ROUND_TO_INTEGER[mode](Fraction(number))
        for convert, minimum in (binary.to_signed, -(2**31)), (binary.to_unsigned, 0):
            saturated = min(max(integer, minimum), minimum + 2**32 - 1)
            flags = INVALID if saturated != integer else INEXACT if integer != number else 0
            assert convert(bits, mode) == (to_word(saturated), flags)


@pytest.mark.parametrize("operand_type", FORMATS)
def test_comparisons_agree_with_the_host(operand_type):
    binary = FORMATS[operand_type]
    rng = Random(1)
    for _ in range(CASE_COUNT):
        operands = draw_operands(rng, "lt", [operand_type] * 2)
        a, b = (to_float(binary, bits) for bits in operands)
        tests = binary.is_equal, binary.is_less, binary.is_less_or_equal
        assert [test(*operands)[0] for test in tests] == [a == b, a < b, a <= b]
        if a < b or b < a:
            assert to_float(binary, binary.minimum(*operands)[0]) == min(a, b)
            assert to_float(binary, binary.maximum(*operands)[0]) == max(a, b)


@pytest.mark.parametrize(
    ("method", "operands", "expected", "flags"),
    [
        ("add", (1.0, -1.0, RoundingMode.DOWN), -0.0, 0),
        ("add", (0.0, 0.0, RoundingMode.DOWN), 0.0, 0),
        ("add", (QUIET, 1.0, 0), NAN, 0),
        ("subtract", (math.inf, math.inf, 0), NAN, INVALID),
        ("multiply", (SIGNALING, 1.0, 0), NAN, INVALID),
        ("fused_multiply_add", (math.inf, 0.0, QUIET, 0), NAN, INVALID),
        ("divide", (1.0, -0.0, 0), -math.inf, DIVISION_BY_ZERO),
        ("divide", (math.inf, 0.0, 0), math.inf, 0),
        ("divide", (0.0, 0.0, 0), NAN, INVALID),
        ("square_root", (-0.0, 0), -0.0, 0),
        ("square_root", (-1.0, 0), NAN, INVALID),
        ("minimum", (0.0, -0.0), -0.0, 0),
        ("maximum", (-0.0, 0.0), 0.0, 0),
        ("minimum", (SIGNALING, 1.0), 1.0, INVALID),
        ("maximum", (QUIET, QUIET), NAN, 0),
        ("is_equal", (QUIET, QUIET), 0, 0),
        ("is_equal", (SIGNALING, 1.0), 0, INVALID),
        ("is_less", (QUIET, 1.0), 0, INVALID),
        ("to_signed", (QUIET, 0), 2**31 - 1, INVALID),
        ("to_signed", (-math.inf, 0), -(2**31), INVALID),
        ("to_unsigned", (-0.5, RoundingMode.TOWARD_ZERO), 0, INEXACT),
    ],
)
def test_special_cases(method, operands, expected, flags):
    *patterns, expected_bits = (
        to_bits(BINARY32, x) if isinstance(x, float) else x for x in (*operands, expected)
    )
    assert getattr(BINARY32, method)(*patterns) == (expected_bits, flags)


def test_every_class_has_its_bit():
    numbers = [-math.inf, -1.0, -1e-40, -0.0, 0.0, 1e-40, 1.0, math.inf]
    patterns = [*(to_bits(BINARY32, number) for number in numbers), SIGNALING, QUIET]
    assert list(map(BINARY32.classify, patterns)) == [1 << index for index in range(10)]
