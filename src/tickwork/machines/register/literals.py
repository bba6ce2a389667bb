"""Parses number and string literals, and formats string literals."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from math import log2

from tickwork import limits
from tickwork.machines.register.lexer import POWER, TIMES
from tickwork.machines.register.names import is_digits
from tickwork.support.integers import (
    SIZE_LIMIT_DESCRIPTION,
    IntegerTooLargeError,
    check_bit_length,
    exponentiate_within_limit,
    multiply_within_limit,
    parse_decimal_digits,
)
from tickwork.syntax.cursor import Cursor, ParseError
from tickwork.syntax.diagnostics import quote
from tickwork.syntax.lexer import Token
from tickwork.syntax.numbers import parse_integer

_DECIMAL = re.compile(r"([0-9]*)(?:\.([0-9]*))?(?:e([0-9]{1,20}))?", re.IGNORECASE)


class NumberParser:
    """Parses the numbers of one source from `cursor`.

    A short literal such as `2^99999999` can denote megabytes, so all literals share one budget of bits.
    """

    def __init__(self, cursor: Cursor) -> None:
        self._cursor = cursor
        self._remaining_bits = float(limits.MAX_COMPUTED_BITS)

    def parse_product(self) -> int:
        """Consume a product of powers, such as `2^46*20483`, and return its value."""
        with _locate_overflow(self._cursor.next):
            number = self._parse_factor()
            while self._cursor.accept(TIMES):
                number = self._compute_product(number, self._parse_factor())
        return number

    def parse_decimal(self, token: Token) -> tuple[int, int]:
        """Return the numerator and the denominator of the decimal `token`, such as `1.5e3`."""
        text = token.text.replace("_", "")
        if (number := parse_integer(text)) is not None:
            return number, 1
        match = _DECIMAL.fullmatch(text)
        if match is None:
            raise ParseError(f"{quote(token.text)} is not a number", token)
        integer_part, fraction, exponent = match.groups("")
        with _locate_overflow(token):
            scaled = self._compute_product(
                parse_decimal_digits(integer_part + fraction), self._compute_power(10, int(exponent or 0))
            )
            return scaled, self._compute_power(10, len(fraction))

    def _parse_factor(self) -> int:
        base = self._parse_natural()
        return self._compute_power(base, self._parse_natural()) if self._cursor.accept(POWER) else base

    def _parse_natural(self) -> int:
        text = self._cursor.next.text.replace("_", "")
        number = parse_decimal_digits(text) if is_digits(text) else parse_integer(text)
        if number is None:
            raise self._cursor.create_expected_error("a natural number", "write `init r1 10`")
        self._cursor.consume()
        return number

    def _compute_power(self, base: int, exponent: int) -> int:
        self._charge_bits(min(exponent, limits.MAX_COMPUTED_BITS) * log2(base or 1))
        return exponentiate_within_limit(base, exponent)

    def _compute_product(self, a: int, b: int) -> int:
        self._charge_bits(a.bit_length() + b.bit_length() - 1)
        return multiply_within_limit(a, b)

    def _charge_bits(self, bits: float) -> None:
        """Subtract `bits` from the budget, or raise an error if they exceed it."""
        check_bit_length(bits)
        if bits > self._remaining_bits:
            message = f"here the numbers together pass the limit of {limits.MAX_COMPUTED_BITS:,} bits"
            raise ParseError(message, self._cursor.last, "set one register to it, and `copy` that")
        self._remaining_bits -= max(0, bits)


@contextmanager
def _locate_overflow(token: Token) -> Iterator[None]:
    """Convert an integer overflow inside the block to a parse error at `token`."""
    try:
        yield
    except IntegerTooLargeError:
        raise ParseError(f"this number is {SIZE_LIMIT_DESCRIPTION}", token) from None


def parse_string(token: Token) -> str:
    """Return the text of the string `token`. A backslash escapes only a quote or another backslash."""
    return re.sub(r'\\(["\\\u201c-\u201e])', r"\1", token.text[1:-1])


def format_string_literal(text: str) -> str:
    """Return `text` as a string literal, with quotes and escapes."""
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"'
