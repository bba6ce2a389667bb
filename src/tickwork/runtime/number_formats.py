"""Converts the values of `Print` actions to bytes. Floats are given as their bit patterns."""

import math
import struct
from collections.abc import Callable
from functools import lru_cache

from tickwork.ir.operations import WORD_MASK
from tickwork.ir.stream_formats import PrintFormat

_SINGLE = struct.Struct("<f")
_SINGLE_BITS = struct.Struct("<i")
_DOUBLE = struct.Struct("<d")
_DOUBLE_BITS = struct.Struct("<q")
_MIN_NORMAL_SINGLE = 2.0**-126
_MAX_SINGLE_DIGITS = 9
# A decimal with this many digits survives a conversion to a normal single and back.
_EXACT_SINGLE_DIGITS = 6


def _decode_single(bits: int) -> float:
    value: float = _SINGLE.unpack(_SINGLE_BITS.pack(bits))[0]
    return value


def _decode_double(bits: int) -> float:
    value: float = _DOUBLE.unpack(_DOUBLE_BITS.pack(bits))[0]
    return value


def _format_like_java(value: float) -> bytes:
    """Return the shortest digits of the double `value` in the notation of Java's `Double.toString`."""
    if 1e-3 <= abs(value) < 1e7 or value == 0:
        return b"%r" % value
    if math.isnan(value):
        return b"NaN"
    sign = "-" if value < 0 else ""
    if math.isinf(value):
        return f"{sign}Infinity".encode()
    mantissa, _, exponent = repr(abs(value)).partition("e")
    whole, _, fraction = mantissa.partition(".")
    digits = (whole + fraction).lstrip("0")
    power = int(exponent or 0) + len(digits) - len(fraction) - 1
    return f"{sign}{digits[0]}.{digits[1:].rstrip('0') or 0}E{power}".encode()


def _format_shortest_double(bits: int) -> bytes:
    value = _decode_double(bits)
    if 0 < abs(value) < 1e-322:
        # Java chooses the nearest decimal of at least two digits, which only matters for these subnormals.
        return (b"%.1e" % value).upper()
    return _format_like_java(value)


@lru_cache(maxsize=4096)
def _format_shortest_single(bits: int) -> bytes:
    value = _decode_single(bits)
    if not math.isfinite(value):
        return _format_like_java(value)
    encoded = _SINGLE_BITS.pack(bits)
    min_digits = _EXACT_SINGLE_DIGITS if abs(value) >= _MIN_NORMAL_SINGLE else 2
    is_power_of_two = bits & 0x7FFFFF == 0
    for digit_count in range(min_digits, _MAX_SINGLE_DIGITS):
        nearest = float("%.*e" % (digit_count - 1, value))  # noqa: UP031
        if _rounds_to_single(nearest, encoded):
            return _format_like_java(nearest)
        if is_power_of_two:
            # The gap above a power of two is twice the gap below, so a farther decimal may still identify it.
            above = float("%.*e" % (digit_count - 1, value * (1 + 2.0**-25)))  # noqa: UP031
            if _rounds_to_single(above, encoded):
                return _format_like_java(above)
    return _format_like_java(float(f"{value:.8e}"))


def _rounds_to_single(value: float, encoded_single: bytes) -> bool:
    """Return whether the single that is nearest to `value` has the bytes `encoded_single`."""
    try:
        return _SINGLE.pack(value) == encoded_single
    except OverflowError:
        return False


# The conversion of each format except `MEMORY`, for values of up to 64 bits.
FORMATTERS: dict[PrintFormat, Callable[[int], bytes]] = {
    PrintFormat.DECIMAL: b"%d".__mod__,
    PrintFormat.UNSIGNED: lambda value: b"%d" % (value & WORD_MASK),
    PrintFormat.HEXADECIMAL: lambda value: b"0x%08x" % (value & WORD_MASK),
    PrintFormat.BINARY: lambda value: f"{value & WORD_MASK:032b}".encode(),
    PrintFormat.BYTE: lambda value: (value & 0xFF).to_bytes(),
    PrintFormat.SHORTEST_SINGLE: _format_shortest_single,
    PrintFormat.SHORTEST_DOUBLE: _format_shortest_double,
    PrintFormat.FIXED_SINGLE: lambda bits: b"%.8f" % _decode_single(bits),
    PrintFormat.PRECISE_DOUBLE: lambda bits: b"%.18g" % _decode_double(bits),
}
