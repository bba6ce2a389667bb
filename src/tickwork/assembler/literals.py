"""Converts number, character and string tokens to values."""

import math
import re
import struct
from functools import lru_cache

from tickwork import limits
from tickwork.assembler.rules import SyntaxRules
from tickwork.syntax.cursor import ParseError
from tickwork.syntax.diagnostics import create_fix, quote
from tickwork.syntax.lexer import Token

_BASES = {"0x": 16, "0b": 2}
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r", "b": "\b", "f": "\f", "0": "\0"}
# These patterns are compiled on first use, which most programs never reach.
_REAL = r"(?:(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?)(?=[fFdD]?\Z)|(?:Infinity|Inf|NaN|inf|nan)\Z"
_ESCAPE_PATTERNS = {
    "simple": r"\\(.)",
    "unicode": r"\\(?:u(?P<code>[0-9a-fA-F]{4})|(.))",
    "all": r"\\(?:(?P<octal>[0-7]{1,3})|x(?P<hex>[0-9a-fA-F]{1,2})|u(?P<code>[0-9a-fA-F]{4})|(.))",
}


@lru_cache(maxsize=4096)
def parse_integer(text: str, has_octal_numbers: bool) -> int | None:
    """Return the value of the unsigned integer literal `text`, or None if it is not one."""
    if not (text.isascii() and text.isalnum()) or len(text) > limits.MAX_NUMBER_CHARACTERS:
        return None
    if text.isdecimal():
        is_octal = has_octal_numbers and text[0] == "0" and max(text) < "8"
        return int(text, 8 if is_octal else 10)
    try:
        return int(text, _BASES[text[:2].lower()])
    except KeyError, ValueError:
        return None


def parse_real(text: str) -> float | None:
    """Return the value of the unsigned decimal literal `text`, which may have a fraction, or None."""
    match = re.match(_REAL, text) if len(text) <= limits.MAX_NUMBER_CHARACTERS else None
    return float(match[0]) if match else None


def encode_real(value: float, size: int, token: Token) -> int:
    """Return the bits of `value`, written at `token`, as an IEEE 754 number of `size` bytes."""
    try:
        if math.isinf(value) and token.text[-1].isdecimal():
            raise OverflowError
        return int.from_bytes(struct.pack(">f" if size == 4 else ">d", value))
    except OverflowError:
        hint = "the largest is about 3.4e38; use a double" if size == 4 else "the largest is about 1.8e308"
        raise ParseError(f"{quote(token.text)} is too large for {size * 8} bits", token, hint) from None


def create_number_error(token: Token) -> ParseError:
    """Return the error for the number token `token`, which is not an integer."""
    text = token.text
    if len(text) > limits.MAX_NUMBER_CHARACTERS:
        return ParseError(f"a number has at most {limits.MAX_NUMBER_CHARACTERS} characters", token)
    if parse_real(text) is not None and not text[:-1].isdecimal():
        hint = "store a number with a fraction with `.float` or `.double`"
        return ParseError(f"expected an integer, but found {quote(text)}", token, hint)
    hint = "a label cannot start with a digit"
    if digits := re.fullmatch(r"([0-9a-fA-F]+)[hH]?", text):
        hint = create_fix(f"write a hexadecimal number as `0x{digits[1]}`", text, f"0x{digits[1]}")
    elif text[:2].lower() in _BASES:
        hint = "the digits after `0x` are 0 to 9 and a to f, and those after `0b` are 0 and 1"
    return ParseError(f"{quote(text)} is not a number", token, hint)


def parse_character(token: Token) -> int:
    """Return the code point of the character literal `token`."""
    body = token.text[1:-1]
    character = re.sub(_ESCAPE_PATTERNS["all"], _decode_escape, body) if body[0] == "\\" else body
    if len(character) != 1:
        hint = "a string needs double quotes, and belongs in the data section"
        raise ParseError(f"{quote(token.text)} has more than one character", token, hint)
    code_point = ord(character)
    return code_point - 0xDC00 if body[0] == "\\" and 0xDC80 <= code_point <= 0xDCFF else code_point


def encode_string(token: Token, rules: SyntaxRules, encoding: str) -> bytes:
    """Return the bytes of the string literal `token` in `encoding`, with the escapes that `rules` allow."""
    text = token.text[1:-1]
    if "\n" in text and not rules.has_multiline_strings:
        first_line = token._replace(text=token.text.partition("\n")[0])
        hint = 'close it with `"`, and write a line end as `\\n`'
        raise ParseError("this string is not closed on its line", first_line, hint)
    if "\\" in text:
        text = re.sub(_ESCAPE_PATTERNS[rules.string_escapes], _decode_escape, text)
    try:
        return text.encode(encoding, "surrogateescape")
    except UnicodeEncodeError as error:
        message = f"the string has U+{ord(text[error.start]):04X}, which {encoding} cannot encode"
        raise ParseError(message, token) from None


def _decode_escape(match: re.Match[str]) -> str:
    """Return the character for the escape `match`. A byte above 127 becomes its surrogate escape."""
    text = match[match.lastindex or 0]
    if match.lastgroup is None:
        return _ESCAPES.get(text, text)
    if match.lastgroup == "code":
        return chr(int(text, 16))
    byte = int(text, 8 if match.lastgroup == "octal" else 16) & 0xFF
    return bytes([byte]).decode("ascii", "surrogateescape")
