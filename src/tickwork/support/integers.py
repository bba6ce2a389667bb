"""Integers of any size: their size limit, their decimal digits, and fast arithmetic on large ones.

Large operands go to GMP through gmpy2, which is imported on first use. Pyodide has no gmpy2 here, so the
browser uses Python's own operators. Every public function takes and returns plain `int` values, except
`to_fast_integer`.
"""

__lazy_modules__ = ["decimal", "fractions", "gmpy2"]

import decimal
import fractions
import sys
from collections.abc import Callable
from contextvars import ContextVar
from math import log2, log10
from typing import NamedTuple, cast

from tickwork import limits

if sys.platform == "emscripten":
    # The interpreter belongs to the page, so lifting this process-wide limit affects no other code.
    sys.set_int_max_str_digits(0)

    def _create_integer(value: int | str) -> int:
        return int(value)

    def _create_rational(value: int | fractions.Fraction) -> fractions.Fraction:
        return fractions.Fraction(value)

else:
    import gmpy2  # type: ignore[import-untyped]

    def _create_integer(value: int | str) -> int:
        return cast(int, gmpy2.mpz(value))

    def _create_rational(value: int | fractions.Fraction) -> fractions.Fraction:
        numerator = gmpy2.mpq(value.numerator)
        return cast(fractions.Fraction, numerator / value.denominator)


SIZE_LIMIT_DESCRIPTION = f"past the limit of {limits.MAX_INTEGER_BITS:,} bits (about 5 million digits)"

# An integer with more bits is "large": GMP computes with it, and compiled Python code restricts its growth.
LARGE_BITS = 2**14
# True while compiled Python code runs, which can be neither interrupted nor charged for memory. An operation
# on a large integer then raises `IntegerTooLargeError`, so that the code deoptimizes.
in_compiled_code = ContextVar("in_compiled_code", default=False)

# `str` and `int` always convert this many digits, since the lowest setting of Python's limit is 640.
_MAX_BUILTIN_DIGITS = 600
# An integer with this many bits has at most `_MAX_BUILTIN_DIGITS` digits.
_MAX_BUILTIN_BITS = 1990
# This is log2(10), rounded down, so that a size estimate is a lower bound.
_BITS_PER_DIGIT = 3.3219
# `count_trailing_zeros` tries these bits first, to avoid negating a whole large integer.
_LOW_BITS_MASK = 2**1024 - 1
_MAX_UNABBREVIATED_DIGITS = 100
_DISPLAYED_END_DIGITS = 30


class IntegerTooLargeError(ArithmeticError):
    """The result of an operation would exceed the size limit of integers."""

    def __str__(self) -> str:
        return f"the number is {SIZE_LIMIT_DESCRIPTION}"


def check_bit_length(bits: float) -> None:
    """Raise `IntegerTooLargeError` unless an integer with `bits` bits may be computed."""
    if bits > LARGE_BITS and (bits > limits.MAX_INTEGER_BITS or in_compiled_code.get()):
        raise IntegerTooLargeError


def get_byte_size(bits: int) -> int:
    """Return the memory that is charged for an integer of `bits` bits. One of up to 64 bits is free."""
    return 0 if bits <= 64 else (bits + 7) // 8


def to_fast_integer(number: int) -> int:
    """Return `number` as a GMP integer if it is large. The caller converts its results back with `int`."""
    if number.bit_length() <= LARGE_BITS:
        return number
    if in_compiled_code.get():
        raise IntegerTooLargeError
    return _create_integer(number)


def format_decimal(number: int) -> str:
    """Return the decimal digits of `number`, regardless of Python's limit on their count."""
    if number.bit_length() <= _MAX_BUILTIN_BITS:
        return f"{number:d}"
    if number.bit_length() <= LARGE_BITS:
        return str(decimal.Decimal(number))
    return str(to_fast_integer(number))


def parse_decimal_digits(text: str) -> int:
    """Return the value of the decimal digits in `text`, or raise `IntegerTooLargeError`."""
    if len(text) <= _MAX_BUILTIN_DIGITS:
        return int(text)
    bits = (len(text.lstrip("0")) - 1) * _BITS_PER_DIGIT
    check_bit_length(bits)
    return int(decimal.Decimal(text) if bits <= LARGE_BITS else _create_integer(text))


def format_abbreviated(number: int) -> str:
    """Format `number` for display. A long one is abbreviated to both ends and its digit count."""
    sign = "-" if number < 0 else ""
    magnitude = abs(number)
    if magnitude < 10 ** (_MAX_UNABBREVIATED_DIGITS - len(sign)):
        return format_decimal(number)
    leading_digits, digit_count = _get_leading_digits(magnitude)
    prefix = (sign + leading_digits)[:_DISPLAYED_END_DIGITS]
    suffix = magnitude % 10**_DISPLAYED_END_DIGITS
    return f"{prefix}...{suffix:0{_DISPLAYED_END_DIGITS}} ({digit_count:,} digits)"


def _get_leading_digits(number: int) -> tuple[str, int]:
    """Return at least the displayed leading digits of the positive `number`, and its digit count."""
    shift = number.bit_length() - _MAX_BUILTIN_BITS
    if shift > 0:
        context = decimal.Context(prec=3 * _DISPLAYED_END_DIGITS, Emax=decimal.MAX_EMAX)
        estimate = context.multiply(number >> shift, context.power(2, shift))
        leading_digits = "".join(map(str, estimate.as_tuple().digits))
        # If the guard digits are all 0 or all 9, the rounding error may reach the displayed digits.
        if set(leading_digits[_DISPLAYED_END_DIGITS : 2 * _DISPLAYED_END_DIGITS]) not in ({"0"}, {"9"}):
            return leading_digits, estimate.adjusted() + 1
    text = format_decimal(number)
    return text, len(text)


def format_approximate_count(count: int, max_digits: int = _MAX_UNABBREVIATED_DIGITS) -> str:
    """Format `count` with thousands separators, or as an approximation beyond `max_digits` digits."""
    if count < 10**max_digits:
        return f"{count:,}"
    # The epsilon keeps a rounding error from showing 10^n as 9.99 * 10^(n-1).
    exponent, fraction = divmod(log10(count) + 1e-7, 1)
    return f"about {int(10**fraction * 100) / 100:g} * 10^{exponent:.0f}"


def format_quantity(count: int, noun: str) -> str:
    """Return `count` followed by the singular or the plural of `noun`."""
    suffix = "" if count == 1 else "s"
    return f"{format_approximate_count(count)} {noun}{suffix}"


class PrintableInteger(int):
    """An `int` that can be printed, regardless of Python's limit on the digit count."""

    def __repr__(self) -> str:
        return format_decimal(int(self))

    def __format__(self, spec: str) -> str:
        if spec.endswith(("b", "o", "x", "X")):
            return super().__format__(spec)
        return format(decimal.Decimal(repr(self)), spec.removesuffix("d"))


def to_printable_integer(number: int) -> int:
    """Return `number`, as a `PrintableInteger` if `str` might reject it."""
    return number if number.bit_length() <= _MAX_BUILTIN_BITS else PrintableInteger(number)


def count_trailing_zeros(number: int) -> int:
    """Return the number of trailing zero bits of the nonzero `number`."""
    low_bits = (number & _LOW_BITS_MASK) or number
    return (low_bits & -low_bits).bit_length() - 1


def multiply_integers(a: int, b: int) -> int:
    """Return `a * b`, with no size limit."""
    if a.bit_length() <= LARGE_BITS or b.bit_length() <= LARGE_BITS:
        return a * b
    # Goedel numbers are multiples of large powers of two, for which a shift replaces most of the product.
    a_zeros = count_trailing_zeros(a)
    b_zeros = count_trailing_zeros(b)
    return int(to_fast_integer(a >> a_zeros) * to_fast_integer(b >> b_zeros)) << (a_zeros + b_zeros)


def divide_with_remainder(a: int, b: int) -> tuple[int, int]:
    """Return `divmod(a, b)`."""
    if b.bit_length() <= _MAX_BUILTIN_BITS:
        return divmod(a, b)
    quotient, remainder = divmod(to_fast_integer(a), b)
    return int(quotient), int(remainder)


def multiply_within_limit(a: int, b: int) -> int:
    """Return `a * b`, or raise `IntegerTooLargeError` before computing it."""
    check_bit_length(a.bit_length() + b.bit_length() - 1)
    return multiply_integers(a, b)


def is_multiple(a: int, b: int) -> bool:
    """Return whether `a` is a multiple of the positive `b`."""
    remainder = a & (b - 1) if b.bit_count() == 1 else divide_with_remainder(a, b)[1]
    return remainder == 0


def divide_exactly(a: int, b: int) -> int | None:
    """Return `a / b` if it is an integer, and otherwise None."""
    zeros = count_trailing_zeros(b)
    if a and count_trailing_zeros(a) < zeros:
        return None
    if b >> zeros == 1:
        return a >> zeros
    quotient, remainder = divide_with_remainder(a >> zeros, b >> zeros)
    return None if remainder else quotient


def exponentiate_within_limit(base: int, exponent: int) -> int:
    """Return `base ** exponent` for `exponent` >= 0, or raise `IntegerTooLargeError` before computing it."""
    if abs(base) <= 1:
        # The powers of -1, 0 and 1 depend only on whether `exponent` is zero, even or odd.
        return int(base ** min(exponent, 2 + exponent % 2))
    check_bit_length(min(exponent, limits.MAX_INTEGER_BITS) * log2(abs(base)) + 1)
    zeros = count_trailing_zeros(base)
    odd_part = base >> zeros
    if exponent * (odd_part.bit_length() - 1) > LARGE_BITS:
        odd_part = _create_integer(odd_part)
    return int(odd_part**exponent) << (zeros * exponent)


class _ReducedRatio(NamedTuple):
    """A coprime pair, from which `Fraction` is constructed without computing their gcd again."""

    numerator: int
    denominator: int

    def as_integer_ratio(self) -> tuple[int, int]:
        return self.numerator, self.denominator


def apply_to_rationals(
    operation: Callable[[fractions.Fraction, fractions.Fraction], fractions.Fraction],
    a: int | fractions.Fraction,
    b: int | fractions.Fraction,
) -> fractions.Fraction:
    """Return the exact `operation(a, b)`. GMP reduces a large result, since Python's gcd is quadratic."""
    bits = max(part.bit_length() for number in (a, b) for part in number.as_integer_ratio())
    if bits <= LARGE_BITS:
        return operation(fractions.Fraction(a), fractions.Fraction(b))
    if in_compiled_code.get():
        raise IntegerTooLargeError
    result = operation(_create_rational(a), _create_rational(b))
    return fractions.Fraction(_ReducedRatio(int(result.numerator), int(result.denominator)))
