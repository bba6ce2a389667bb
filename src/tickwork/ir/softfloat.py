"""IEEE 754 binary arithmetic on Python integers: the definition of the IR's floating-point operations.

A number is its bit pattern, as a signed integer. Each operation computes the exact result, rounds it once,
and returns it with the exception flags. Where IEEE 754 leaves a choice, it follows RISC-V: every NaN result
is the canonical NaN, tininess is detected after rounding, and conversions to words saturate.
"""

from enum import IntEnum
from math import isqrt

from tickwork.ir.operations import WORD_MASK, WORD_MAX, WORD_MIN, to_word

# The exception flags.
INEXACT = 1
UNDERFLOW = 2
OVERFLOW = 4
DIVISION_BY_ZERO = 8
INVALID = 16

# A result and its exception flags.
type FlaggedResult = tuple[int, int]


class RoundingMode(IntEnum):
    """The rounding modes of IEEE 754."""

    NEAREST_EVEN = 0
    TOWARD_ZERO = 1
    DOWN = 2
    UP = 3
    NEAREST_AWAY = 4


class BinaryFormat:
    """A binary interchange format, and its operations. The parameter `mode` is a `RoundingMode`."""

    def __init__(self, exponent_bits: int, fraction_bits: int) -> None:
        self.width = 1 + exponent_bits + fraction_bits
        self.fraction_bits = fraction_bits
        # The pattern of -0.0. It is negative, like every pattern with the sign bit.
        self.sign_bit = -1 << self.width - 1
        self.min_normal = 1 << fraction_bits
        self.infinity = (1 << exponent_bits) - 1 << fraction_bits
        self.canonical_nan = self.infinity | self.min_normal >> 1
        # The smallest subnormal number is 2 to this power.
        self._min_exponent = 2 - (1 << exponent_bits - 1) - fraction_bits

    def add(self, a: int, b: int, mode: int) -> FlaggedResult:
        """Return `a + b`."""
        if self._is_nan(a) or self._is_nan(b):
            return self._propagate_nan(a, b)
        if self._is_infinite(a):
            return (self.canonical_nan, INVALID) if a ^ b == self.sign_bit else (a, 0)
        if self._is_infinite(b):
            return b, 0
        return self._round_sum(a < 0, *self._decompose_number(a), b, mode)

    def subtract(self, a: int, b: int, mode: int) -> FlaggedResult:
        """Return `a - b`."""
        return self.add(a, b ^ self.sign_bit, mode)

    def multiply(self, a: int, b: int, mode: int) -> FlaggedResult:
        """Return `a * b`."""
        # Adding a zero with the product's sign changes no result, in any rounding mode.
        return self.fused_multiply_add(a, b, (a ^ b) & self.sign_bit, mode)

    def fused_multiply_add(self, a: int, b: int, c: int, mode: int) -> FlaggedResult:
        """Return `a * b + c`, rounded once. Infinity times zero is invalid even if `c` is a quiet NaN."""
        if self._is_nan(a) or self._is_nan(b):
            return self._propagate_nan(a, b, c)
        sign = (a ^ b) & self.sign_bit
        if self._is_infinite(a) or self._is_infinite(b):
            if self._is_zero(a) or self._is_zero(b):
                return self.canonical_nan, INVALID
            return self.add(sign | self.infinity, c, mode)
        if self._is_nan(c):
            return self._propagate_nan(c)
        if self._is_infinite(c):
            return c, 0
        a_significand, a_exponent = self._decompose_number(a)
        b_significand, b_exponent = self._decompose_number(b)
        return self._round_sum(sign < 0, a_significand * b_significand, a_exponent + b_exponent, c, mode)

    def divide(self, a: int, b: int, mode: int) -> FlaggedResult:
        """Return `a / b`."""
        if self._is_nan(a) or self._is_nan(b):
            return self._propagate_nan(a, b)
        sign = (a ^ b) & self.sign_bit
        if self._is_infinite(a):
            return (self.canonical_nan, INVALID) if self._is_infinite(b) else (sign | self.infinity, 0)
        if self._is_zero(b):
            if self._is_zero(a):
                return self.canonical_nan, INVALID
            return sign | self.infinity, DIVISION_BY_ZERO
        if self._is_zero(a) or self._is_infinite(b):
            return sign, 0
        dividend, dividend_exponent = self._decompose_number(a)
        divisor, divisor_exponent = self._decompose_number(b)
        extra_bits = 2 * self.width
        quotient, remainder = divmod(dividend << extra_bits, divisor)
        exponent = dividend_exponent - divisor_exponent - extra_bits
        # The lowest bit is far below the rounding position, and serves as the sticky bit.
        return self._round_number(sign < 0, quotient | bool(remainder), exponent, mode)

    def square_root(self, a: int, mode: int) -> FlaggedResult:
        """Return the square root of `a`."""
        if self._is_nan(a):
            return self._propagate_nan(a)
        if self._is_zero(a) or a == self.infinity:
            return a, 0
        if a < 0:
            return self.canonical_nan, INVALID
        significand, exponent = self._decompose_number(a)
        extra_bits = 2 * self.width + exponent % 2
        radicand = significand << extra_bits
        root = isqrt(radicand)
        return self._round_number(False, root | (root * root != radicand), (exponent - extra_bits) // 2, mode)

    def minimum(self, a: int, b: int) -> FlaggedResult:
        """Return the lesser of `a` and `b`. A single NaN is ignored, and -0.0 is less than 0.0."""
        if self._is_nan(a) or self._is_nan(b):
            return self._ignore_nan(a, b)
        # Among negative numbers, a greater pattern is a lesser number.
        return (max(a, b) if a & b < 0 else min(a, b)), 0

    def maximum(self, a: int, b: int) -> FlaggedResult:
        """Return the greater of `a` and `b`. A single NaN is ignored, and -0.0 is less than 0.0."""
        if self._is_nan(a) or self._is_nan(b):
            return self._ignore_nan(a, b)
        return (min(a, b) if a & b < 0 else max(a, b)), 0

    def is_equal(self, a: int, b: int) -> FlaggedResult:
        """Return whether `a == b`. Only a signaling NaN is invalid."""
        if self._is_nan(a) or self._is_nan(b):
            return 0, self._propagate_nan(a, b)[1]
        return int(self._get_sort_key(a) == self._get_sort_key(b)), 0

    def is_less(self, a: int, b: int) -> FlaggedResult:
        """Return whether `a < b`. Every NaN is invalid."""
        if self._is_nan(a) or self._is_nan(b):
            return 0, INVALID
        return int(self._get_sort_key(a) < self._get_sort_key(b)), 0

    def is_less_or_equal(self, a: int, b: int) -> FlaggedResult:
        """Return whether `a <= b`. Every NaN is invalid."""
        if self._is_nan(a) or self._is_nan(b):
            return 0, INVALID
        return int(self._get_sort_key(a) <= self._get_sort_key(b)), 0

    def classify(self, a: int) -> int:
        """Return a mask with the one bit for the class of `a`.

        Bits 0 to 7 are the negative infinity, normal, subnormal and zero, and then the positive ones in
        reverse. Bit 8 is a signaling NaN, and bit 9 is a quiet NaN.
        """
        magnitude = a & ~self.sign_bit
        if magnitude > self.infinity:
            return 1 << 9 if magnitude >= self.canonical_nan else 1 << 8
        rank = sum(magnitude >= bound for bound in (1, self.min_normal, self.infinity))
        return 1 << 3 - rank if a < 0 else 1 << 4 + rank

    def convert_from(self, source: BinaryFormat, a: int, mode: int) -> FlaggedResult:
        """Convert `a` from the format `source` to this one."""
        if source._is_nan(a):
            return self.canonical_nan, source._propagate_nan(a)[1]
        if source._is_infinite(a):
            return (self.sign_bit | self.infinity if a < 0 else self.infinity), 0
        return self._round_number(a < 0, *source._decompose_number(a), mode)

    def from_signed(self, word: int, mode: int) -> FlaggedResult:
        """Convert the signed `word` to this format."""
        return self._round_number(word < 0, abs(word), 0, mode)

    def from_unsigned(self, word: int, mode: int) -> FlaggedResult:
        """Convert `word`, read as an unsigned number, to this format."""
        return self.from_signed(word & WORD_MASK, mode)

    def to_signed(self, a: int, mode: int) -> FlaggedResult:
        """Round `a` to a signed word. The result saturates, and a NaN gives the maximum."""
        return self._round_to_word(a, mode, WORD_MIN, WORD_MAX)

    def to_unsigned(self, a: int, mode: int) -> FlaggedResult:
        """Round `a` to an unsigned word. The result saturates, and a NaN gives the maximum."""
        return self._round_to_word(a, mode, 0, WORD_MASK)

    def _is_nan(self, a: int) -> bool:
        return a & ~self.sign_bit > self.infinity

    def _is_infinite(self, a: int) -> bool:
        return a & ~self.sign_bit == self.infinity

    def _is_zero(self, a: int) -> bool:
        return a & ~self.sign_bit == 0

    def _get_sort_key(self, a: int) -> int:
        """Return an integer that is ordered like the number `a`, and is 0 for both zeros."""
        return self.sign_bit - a if a < 0 else a

    def _propagate_nan(self, *operands: int) -> FlaggedResult:
        """Return the canonical NaN, which is invalid if one of `operands` is a signaling NaN."""
        is_signaling = any(self.infinity < a & ~self.sign_bit < self.canonical_nan for a in operands)
        return self.canonical_nan, INVALID if is_signaling else 0

    def _ignore_nan(self, a: int, b: int) -> FlaggedResult:
        """Return whichever of `a` and `b` is a number, or the canonical NaN if neither is."""
        nan, flags = self._propagate_nan(a, b)
        return next((operand for operand in (a, b) if not self._is_nan(operand)), nan), flags

    def _decompose_number(self, a: int) -> tuple[int, int]:
        """Return the integers for which the magnitude of `a` is `significand * 2**exponent`."""
        biased_exponent, fraction = divmod(a & ~self.sign_bit, self.min_normal)
        if biased_exponent == 0:
            return fraction, self._min_exponent
        return fraction | self.min_normal, self._min_exponent + biased_exponent - 1

    def _round_sum(
        self, is_negative: bool, significand: int, exponent: int, c: int, mode: int
    ) -> FlaggedResult:
        """Add the finite `c` to `significand * 2**exponent`, which is negated if `is_negative`."""
        c_significand, c_exponent = self._decompose_number(c)
        common_exponent = min(exponent, c_exponent)
        total = (-significand if is_negative else significand) << exponent - common_exponent
        total += (-c_significand if c < 0 else c_significand) << c_exponent - common_exponent
        if total:
            is_negative = total < 0
        elif is_negative != (c < 0):
            is_negative = mode == RoundingMode.DOWN
        return self._round_number(is_negative, abs(total), common_exponent, mode)

    def _round_number(self, is_negative: bool, significand: int, exponent: int, mode: int) -> FlaggedResult:
        """Round `significand * 2**exponent`, which is negated if `is_negative`, to this format."""
        sign = self.sign_bit if is_negative else 0
        if significand == 0:
            return sign, 0
        excess_bits = significand.bit_length() - self.fraction_bits - 1
        shift = max(excess_bits, self._min_exponent - exponent)
        rounded, flags = _shift_and_round(is_negative, significand, shift, mode)
        # The leading bit of a normal number, and a carry from rounding, increment the exponent field.
        magnitude = (exponent + shift - self._min_exponent << self.fraction_bits) + rounded
        if magnitude >= self.infinity:
            inward = RoundingMode.UP if is_negative else RoundingMode.DOWN
            magnitude = self.infinity - 1 if mode in (RoundingMode.TOWARD_ZERO, inward) else self.infinity
            return sign | magnitude, OVERFLOW | INEXACT
        if flags and shift > excess_bits:
            # The result is tiny if it is subnormal after rounding with an unbounded exponent.
            unbounded, _ = _shift_and_round(is_negative, significand, excess_bits, mode)
            if unbounded >> shift - excess_bits < self.min_normal:
                flags |= UNDERFLOW
        return sign | magnitude, flags

    def _round_to_word(self, a: int, mode: int, minimum: int, maximum: int) -> FlaggedResult:
        """Round `a` to an integer, and saturate it to the range from `minimum` to `maximum`."""
        if self._is_nan(a):
            return to_word(maximum), INVALID
        significand, exponent = self._decompose_number(a)
        magnitude, flags = _shift_and_round(a < 0, significand, -exponent, mode)
        number = -magnitude if a < 0 else magnitude
        if not minimum <= number <= maximum:
            return to_word(minimum if a < 0 else maximum), INVALID
        return to_word(number), flags


def _shift_and_round(is_negative: bool, magnitude: int, shift: int, mode: int) -> FlaggedResult:
    """Return `magnitude / 2**shift`, rounded by `mode` for a number whose sign is given by `is_negative`."""
    if shift <= 0:
        return magnitude << -shift, 0
    truncated = magnitude >> shift
    remainder = magnitude - (truncated << shift)
    if remainder == 0:
        return truncated, 0
    half = 1 << shift - 1
    if mode == RoundingMode.NEAREST_EVEN:
        should_increment = remainder > half or (remainder == half and truncated % 2 == 1)
    elif mode == RoundingMode.NEAREST_AWAY:
        should_increment = remainder >= half
    else:
        should_increment = mode == (RoundingMode.DOWN if is_negative else RoundingMode.UP)
    return (truncated + 1 if should_increment else truncated), INEXACT


BINARY32 = BinaryFormat(exponent_bits=8, fraction_bits=23)
BINARY64 = BinaryFormat(exponent_bits=11, fraction_bits=52)
