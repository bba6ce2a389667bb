"""Formats values for the user, and reads the formats of `print`, `display` and `x`, which are gdb's."""

import re
from collections.abc import Callable, Mapping
from typing import NamedTuple

from tickwork.debugger.data_types import GuestFloat, GuestString, quote_text
from tickwork.errors import UsageError, parse_choice
from tickwork.ir.operations import WORD_MASK, fits_word
from tickwork.isa.debug_info import DebugInfo
from tickwork.support.integers import format_abbreviated, format_decimal
from tickwork.syntax.diagnostics import quote

_INTEGER_FORMATTERS: Mapping[str, Callable[[int], str]] = {
    "decimal": format_decimal,
    "hex": hex,
    "binary": bin,
    "unsigned": format_decimal,
    "octal": oct,
}
_BASES = *_INTEGER_FORMATTERS, "character", "float", "address"
_BASES_BY_LETTER = {
    "d": "decimal",
    "x": "hex",
    "z": "hex",
    "t": "binary",
    "u": "unsigned",
    "o": "octal",
    "c": "character",
    "f": "float",
    "a": "address",
    "s": "string",
    "i": "instruction",
}
_WIDTHS_BY_LETTER = {"b": 1, "h": 2, "w": 4, "g": 8}
_MAX_BRIEF_BITS = 256
_MAX_BRIEF_CHARACTERS = 200
_MAX_UNIT_COUNT = 10_000
_MAX_BLOCK_BYTES = 32


class MemoryFormat(NamedTuple):
    """Selects `unit_count` units of `width` bytes, shown in `base`. A negative count goes backward."""

    unit_count: int
    base: str
    width: int


def split_format(text: str) -> tuple[str, str]:
    """Return the format in a prefix such as `/x` of `text`, and the rest of `text`."""
    match = re.match(r"/(-?\w*)\s*", text)
    return (match[1], text[match.end() :]) if match else ("", text)


def parse_base(letter: str) -> str:
    """Return the base that the format `letter` of `print` or `display` selects. `b` is binary there."""
    base = {"": "decimal", "b": "binary", **_BASES_BY_LETTER}.get(letter.lower())
    if base is None:
        raise UsageError(
            "the formats are /x for hex, /b for binary, /u for unsigned and /d for decimal, "
            "and /o, /c, /f, /a and /s as in gdb"
        )
    return base


def parse_memory_format(text: str) -> MemoryFormat:
    """Return the format `text` of `x`: an optional count, then a format letter and a size in any order."""
    match = re.fullmatch(r"(-?)([0-9]{0,9})([a-z]{0,2})", text.lower())
    letters = match[3] if match else ""
    bases = [_BASES_BY_LETTER[letter] for letter in letters if letter in _BASES_BY_LETTER]
    widths = [_WIDTHS_BY_LETTER[letter] for letter in letters if letter in _WIDTHS_BY_LETTER]
    if match is None or len(bases) > 1 or len(widths) > 1 or len(bases) + len(widths) < len(letters):
        raise UsageError(
            f"{quote('/' + text)} is not a format; write a count, one of {' '.join(_BASES_BY_LETTER)}, "
            f"and one of the sizes {' '.join(_WIDTHS_BY_LETTER)}, as in `/8xw`"
        )
    unit_count = int(match[1] + (match[2] or "1"))
    if abs(unit_count) > _MAX_UNIT_COUNT:
        raise UsageError(f"the count of a format must be at most {_MAX_UNIT_COUNT:,}")
    base = bases[0] if bases else "hex"
    return MemoryFormat(unit_count, base, widths[0] if widths else 1 if base == "character" else 4)


class ValueFormatter:
    """Formats the values of the machine of `debug_info`. With `has_words`, other bases show 32 bits."""

    def __init__(self, debug_info: DebugInfo, has_words: bool) -> None:
        self._debug_info = debug_info
        self._has_words = has_words

    def format_value(self, value: object, base: str, brief: bool) -> str:
        """Return `value` in `base`. With `brief`, a long text is abbreviated."""
        base = parse_choice("base", base, _BASES)
        if isinstance(value, GuestFloat):
            is_number = base in ("decimal", "float")
            text = value.format_decimal() if is_number else self._format_integer(value.bits, base, brief)
        elif isinstance(value, GuestString):
            text = quote_text(value)
        elif isinstance(value, bytes) and self._has_words:
            text = _format_block(value)
        else:
            text = (
                self._debug_info.format_value(value, lambda number: self._format_integer(number, base, brief))
                or "unset"
            )
        if brief and len(text) > _MAX_BRIEF_CHARACTERS:
            return text[: _MAX_BRIEF_CHARACTERS - 3] + "..."
        return text

    def _format_integer(self, number: int, base: str, brief: bool) -> str:
        if brief and number.bit_length() > _MAX_BRIEF_BITS:
            return format_abbreviated(number)
        is_word = self._has_words and fits_word(number)
        if base == "character":
            character = (number % 256).to_bytes().decode("ascii", "surrogateescape")
            return f"{format_decimal(number)} {quote_text(character, "'")}"
        if base == "float" and is_word:
            return GuestFloat.from_bits(number, 4).format_decimal()
        if base == "address":
            return self._debug_info.format_memory_address(number & WORD_MASK if is_word else number)
        format_number = _INTEGER_FORMATTERS.get(base, format_decimal)
        return format_number(number & WORD_MASK if is_word and base != "decimal" else number)


def _format_block(data: bytes) -> str:
    """Return the untyped `data` as a string if it is text that zeros follow, and otherwise in hexadecimal."""
    text = data.rstrip(b"\0").decode("ascii", "surrogateescape")
    if all(character.isprintable() or character in "\n\t\r" for character in text):
        return quote_text(text)
    suffix = " ..." if len(data) > _MAX_BLOCK_BYTES else ""
    return f"{{{data[:_MAX_BLOCK_BYTES].hex(' ')}{suffix}}}"
