"""Parses and formats the stack machine's literals: integers, strings and the numbers of locals."""

import re

from tickwork.support.integers import format_decimal
from tickwork.syntax.cursor import ParseError, parse_integer_token
from tickwork.syntax.diagnostics import quote
from tickwork.syntax.lexer import Token

_MAX_LOCAL_NUMBER = 2**32 - 1
_CHARACTER_BY_ESCAPE = {'\\"': '"', "\\\\": "\\", "\\n": "\n", "\\t": "\t"}
_ESCAPE_TABLE = str.maketrans({character: escape for escape, character in _CHARACTER_BY_ESCAPE.items()})


def format_literal(value: int | str) -> str:
    """Return the source text of `value`."""
    return format_decimal(value) if isinstance(value, int) else f'"{value.translate(_ESCAPE_TABLE)}"'


def parse_local_number(token: Token) -> int:
    """Return the number of the local that `token` names, or raise a parse error."""
    number = parse_integer_token(token)
    if number is None or not 0 <= number <= _MAX_LOCAL_NUMBER:
        raise ParseError(
            f"expected a local's number, from 0 to {_MAX_LOCAL_NUMBER}, not {quote(token.text)}", token
        )
    return number


def parse_string_literal(token: Token) -> str:
    """Return the value of the quoted string `token`, or raise a parse error."""

    def decode_escape(match: re.Match[str]) -> str:
        escape = match[0]
        if escape not in _CHARACTER_BY_ESCAPE:
            escape_token = token._replace(text=escape, start=token.start + 1 + match.start())
            hint = f"the escapes are {', '.join(map(quote, _CHARACTER_BY_ESCAPE))}"
            raise ParseError(f"unknown escape {quote(escape)}", escape_token, hint)
        return _CHARACTER_BY_ESCAPE[escape]

    if not token.text.endswith('"'):
        raise ParseError("nothing may follow the closing quote", token)
    return re.sub(r"\\.", decode_escape, token.text[1:-1])
