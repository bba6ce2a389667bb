"""Integers that remember the base in which a spec wrote them, so that feedback can use the same base."""

import re
from typing import Self

from tickwork.ir.operations import WORD_MASK
from tickwork.support.integers import format_abbreviated

_BASES_BY_PREFIX = {"0x": 16, "0b": 2}
_FORMATS_BY_BASE = {16: "#x", 2: "#b"}
_PREFIX = re.compile(r"\W?(0[xb])", re.IGNORECASE)
# A longer number is shown in decimal, which has an abbreviated form.
_MAX_FORMATTED_BITS = 256


class IntegerLiteral(int):
    """An integer with the base of its literal. It behaves like any other integer."""

    base: int

    def __new__(cls, value: int, base: int = 10) -> Self:
        literal = super().__new__(cls, value)
        literal.base = base
        return literal


def detect_base(text: str) -> int:
    """Return the base of the integer literal `text`, which may have a sign."""
    match = _PREFIX.match(text)
    return _BASES_BY_PREFIX[match[1].lower()] if match else 10


def get_base(value: object, default: int = 10) -> int:
    """Return the base in which a spec wrote `value`, or `default` if no spec wrote it."""
    return value.base if isinstance(value, IntegerLiteral) else default


def attach_base(value: int, base: int) -> int:
    """Return `value`, which `get_base` then knows to have `base`."""
    return value if base == 10 else IntegerLiteral(value, base)


def format_integer(value: int, base: int | None = None, *, is_word: bool = False) -> str:
    """Format `value` in `base`, or in its own. With `is_word`, only a decimal number has a sign."""
    base = base or get_base(value)
    if base == 10 or value.bit_length() > _MAX_FORMATTED_BITS:
        return format_abbreviated(int(value))
    return format(value & WORD_MASK if is_word else value, _FORMATS_BY_BASE[base])


def format_address(address: int) -> str:
    """Format `address` in the base in which a spec wrote it, and otherwise in hexadecimal."""
    return format_integer(address, get_base(address, default=16))
