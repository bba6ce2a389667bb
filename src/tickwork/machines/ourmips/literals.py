"""Parses and validates number and string literals, and formats string literals.

An immediate is the 16-bit field `N` of an instruction, which is sign-extended to 32 bits. It may be written
as a signed value (-32768 to 32767) or, without a sign, as a bit pattern (0 to 65535), so `0xFFFF` is -1.
"""

__lazy_modules__ = ["tickwork.machines.ourmips", "tickwork.machines.ourmips.translation"]

import re
from typing import NamedTuple

from tickwork import limits
from tickwork.machines.ourmips import dialects
from tickwork.machines.ourmips.dialects import Dialect
from tickwork.machines.ourmips.instructions import N
from tickwork.machines.ourmips.translation import (
    WORD_VALUES,
    Immediate,
    build_constant_load,
    format_short_immediate,
)
from tickwork.syntax.diagnostics import Report, create_fix, quote, quote_lines
from tickwork.syntax.lexer import Token
from tickwork.syntax.numbers import DASHES
from tickwork.syntax.source import Span

# For each notation: a pattern that captures its digits, its base, and whether it has a base suffix.
_LITERAL_FORMS = (
    (re.compile("([0-9]+)"), 10, False),
    (re.compile("0x([0-9a-f]+)"), 16, False),
    (re.compile("([0-9a-f]+)h"), 16, True),
    (re.compile("0b([01]+)"), 2, False),
    (re.compile("([01]+)b"), 2, True),
)
_IMMEDIATE_MASK = (1 << N.width) - 1
_MAX_IMMEDIATE = N.value_range[-1]
# A short decimal, or a nonnegative hexadecimal immediate with all 4 digits.
_PLAIN_NUMBER = re.compile("-?[0-9]{1,5}|0x[0-7][0-9a-fA-F]{3}")


class Literal(NamedTuple):
    """A number, with the notation that it was written in, which the dialect rules restrict."""

    number: int
    digit_count: int
    base: int
    # Whether the text starts with an explicit `+` or `-`.
    has_sign: bool
    # Whether the base is given by a suffix, as in `1Fh` and `101b`.
    has_suffix: bool


def parse_plain_number(text: str) -> int | None:
    """Return the value of `text` if it is an immediate that every dialect accepts without a warning.

    This is the fast path of `parse_immediate`, which the caller must use if the result is None.
    """
    if _PLAIN_NUMBER.fullmatch(text) and abs(value := int(text, 16 if "x" in text else 10)) <= _MAX_IMMEDIATE:
        return value
    return None


def parse_immediate(token: Token, dialect: Dialect, report: Report) -> int:
    """Return the sign-extended value of the immediate `token`, and check its notation against `dialect`.

    Diagnostics are added to `report`. The result is 0 if `token` is not a number or does not fit in 16 bits.
    """
    text = token.text
    span = token.span
    literal = parse_literal(text)
    if literal is None:
        hint = "write a whole number like `31`, `0x1F` or `0b11111`; a name cannot start with a digit"
        report.error(f"{quote(text)} is not a number", span, hint)
        return 0
    number, digit_count, base, has_sign, has_suffix = literal
    if number not in N.value_range and (has_sign or number > _IMMEDIATE_MASK):
        report.error(f"{quote(text)} does not fit in 16 bits", span, _advise_on_large_number(text, number))
        return 0

    bits = number & _IMMEDIATE_MASK
    value = N.extract_field(bits)  # This sign-extends the bits.
    full_digit_count = N.width if base == 2 else N.width // 4
    full_length_hint = f"write `0b{bits:016b}`" if base == 2 else f"write `0x{bits:04X}`"
    if has_suffix:
        dialect.enforce_rule(dialects.SUFFIXES, f"the suffix of {quote(text)}", span, full_length_hint)
    if base != 10 and (has_sign or digit_count != full_digit_count):
        dialect.enforce_rule(dialects.LITERAL_LENGTH, quote(text), span, full_length_hint)
    # A decimal from 32768 to 65535 wraps to a negative value: a warning if allowed, and otherwise an error.
    if base == 10 and value != number:
        hint = f"if you mean that, write `{value}` or `0x{bits:04X}`"
        if dialect[dialects.LARGE_DECIMALS] == dialects.ALLOWED:
            report.warn(f"{quote(text)} stands for {value}, as a number has 16 bits and a sign", span, hint)
        dialect.enforce_rule(dialects.LARGE_DECIMALS, f"{quote(text)}, which stands for {value},", span, hint)
    return value


def _advise_on_large_number(text: str, number: int) -> str:
    """Return the hint for the literal `text`, whose value `number` does not fit an immediate."""
    if number not in WORD_VALUES:
        return "it must be from -32768 to 32767, and even a register has only 32 bits"
    # A word such as 0xFFFFFFFF equals a sign-extended immediate, here -1.
    if immediate_text := format_short_immediate(Immediate(number)):
        return create_fix(
            f"write `{immediate_text}`, which is sign-extended to the same 32 bits", text, immediate_text
        )
    return f"it must be from -32768 to 32767; {describe_constant_load(number)}"


def describe_constant_load(number: int) -> str:
    """Return the hint that shows how to load the 32-bit `number` into a register."""
    lines = build_constant_load("t9", Immediate(number))
    return f"put it in a free register first, such as `t9`: {quote_lines(lines)}"


def parse_literal(text: str) -> Literal | None:
    """Return the value and the notation of the number `text`, or None if it is not a number."""
    has_sign = text.startswith(("+", *DASHES))
    sign_length = 1 if has_sign else 0
    for pattern, base, has_suffix in _LITERAL_FORMS:
        if match := pattern.fullmatch(text.lower(), pos=sign_length):
            # Truncating the digits bounds the cost of `int`. A truncated number still exceeds 32 bits.
            magnitude = int(match[1].lstrip("0")[: limits.MAX_NUMBER_CHARACTERS] or "0", base)
            return Literal(
                -magnitude if text[0] in DASHES else magnitude, len(match[1]), base, has_sign, has_suffix
            )
    return None


def parse_string(token: Token, report: Report) -> str:
    """Return the string `token` without quotes and with its escapes decoded. Add diagnostics to `report`."""

    def replace_escape(match: re.Match[str]) -> str:
        character = match[1]
        if character not in 'n"\\':
            start = token.start + 1 + match.start()
            message = f"`\\{character}` is just `{character}`"
            hint = 'the escapes are `\\n`, `\\"` and `\\\\`'
            report.warn(message, Span(token.source, start, start + 2), hint)
        return "\n" if character == "n" else character

    if "\0" in token.text:
        report.error("a string cannot hold the character NUL, which marks its end in bytecode", token.span)
    return re.sub(r"\\(.)", replace_escape, token.text[1:-1])


def format_string_literal(text: str) -> str:
    """Return `text` as an OurMIPS string literal."""
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n") + '"'
