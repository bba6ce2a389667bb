"""Parses and formats NIP's string literals, which denote byte strings in UTF-8."""

import re

from tickwork.syntax.cursor import ParseError
from tickwork.syntax.diagnostics import quote
from tickwork.syntax.lexer import Token

_BYTE_BY_ESCAPE = {b'\\"': b'"', b"\\\\": b"\\", b"\\n": b"\n", b"\\t": b"\t", b"\\r": b"\r", b"\\0": b"\0"}
_ESCAPE_BY_CHARACTER = {byte.decode(): escape.decode() for escape, byte in _BYTE_BY_ESCAPE.items()}


def format_string_literal(data: bytes | bytearray) -> str:
    """Return a literal for `data`, with hexadecimal escapes for unprintable characters and invalid UTF-8."""
    text = data.decode(errors="surrogateescape")
    return f'"{"".join(map(_escape_character, text))}"'


def _escape_character(character: str) -> str:
    if character in _ESCAPE_BY_CHARACTER:
        return _ESCAPE_BY_CHARACTER[character]
    if character.isprintable():
        return character
    return "".join(f"\\x{byte:02X}" for byte in character.encode(errors="surrogateescape"))


def parse_string_literal(token: Token) -> bytes:
    """Return the bytes of the quoted string `token`, or raise a parse error."""

    def decode_escape(match: re.Match[bytes]) -> bytes:
        escape, hex_digits = match.group(0, 1)
        if hex_digits:
            return bytes.fromhex(hex_digits.decode())
        if escape not in _BYTE_BY_ESCAPE:
            hint = f"the escapes are {', '.join(map(quote, _ESCAPE_BY_CHARACTER.values()))} and `\\xFF`"
            raise ParseError(f"unknown escape {quote(escape.decode(errors='replace'))}", token, hint)
        return _BYTE_BY_ESCAPE[escape]

    return re.sub(rb"\\(?:x([0-9a-fA-F]{2})|.)", decode_escape, token.text[1:-1].encode(errors="replace"))
