"""Parses the TOML of a spec. Most lecturers are new to TOML, so common syntax errors get a hint."""

import re
import tomllib
from collections.abc import Collection
from typing import Any

from tickwork.errors import UsageError
from tickwork.grading.literals import IntegerLiteral, detect_base
from tickwork.grading.spec import SPEC_VERSION
from tickwork.support.integers import format_approximate_count
from tickwork.syntax.diagnostics import quote
from tickwork.syntax.lexer import describe_character
from tickwork.syntax.source import Source

# No-break spaces, dashes and curly quotes, which come from a word processor or a PDF.
_TYPOGRAPHIC_CHARACTER = re.compile("[\u00a0\u2013\u2018-\u201f\u2212]")
# Matches comments and strings too, so that it finds no literal inside one. A key is followed by `=` or `.`.
_PREFIXED_INTEGER = re.compile(
    r"""
    \#.* | "{3}(?:\\[\s\S]|[^\\])*?"{3,5} | '{3}[\s\S]*?'{3,5} | "(?:\\.|[^"\\])*" | '[^']*'
    | (?<![\w.-]) (?P<literal> 0x[0-9a-fA-F_]++ | 0b[01_]++ ) (?![\w-] | [ \t]*[=.])
    """,
    re.VERBOSE,
)
# An exponent that turns an index into a float literal which no real spec contains.
_PLACEHOLDER_SUFFIX = "e-0000000"
_MAX_QUOTED_CHARACTERS = 200
_HINTS_BY_PATTERN = {
    r'= *"[^"]*\\[^nt"\\]': "write a path with `/`, since a backslash starts an escape",
    r"= *[0-9]+,[0-9]": "write a fraction as 1.5, a large number as 1_000_000, and a list as [6, 7]",
    r"""^ *\w+ *= *([^\W\d]|[0-9]+(\.\.| +[^\s#]|\^))""": "put the value in double quotes",
}


def parse_versioned_toml(source: Source, max_version: int, keys: Collection[str]) -> dict[str, Any]:
    """Like `parse_toml`, for a file that may only have `version` and the top-level `keys`."""
    table = parse_toml(source, max_version)
    for key in table:
        if key != "version" and key not in keys:
            raise UsageError(f"there is no key {quote(key)}; the keys are version, {', '.join(keys)}")
    return table


def parse_toml(source: Source, max_version: int = SPEC_VERSION) -> dict[str, Any]:
    """Return the top-level table of `source`. Raise `UsageError` for invalid TOML or a later version."""
    try:
        table = tomllib.loads(source.text, parse_float=_parse_fraction)
    except tomllib.TOMLDecodeError as error:
        position = re.search(r"at line (\d+), column (\d+)", str(error))
        line = source.lines[int(position[1]) - 1] if position else source.text.rpartition("\n")[2]
        line = line[:_MAX_QUOTED_CHARACTERS]
        lines = f"this is not valid TOML: {error}", line, _find_hint(line)
        raise UsageError("\n  ".join(filter(None, lines))) from None
    except ValueError, RecursionError:
        raise UsageError(
            "a number is too long for TOML, or lists nest too deep; put the number in quotes"
        ) from None
    # This comes first, since a later version may have keys that are unknown here.
    version = table.get("version")
    if type(version) is int and version > max_version:
        raise UsageError(
            f"it is of version {format_approximate_count(version)}, "
            f"and we read up to {max_version}; update Tickwork"
        )
    return _parse_with_bases(source.text) or table


def _parse_with_bases(text: str) -> dict[str, Any] | None:
    """Parse the valid TOML `text` so that integers keep their base, or return None if all are decimal.

    `tomllib` has a hook only for floats, so each integer with a prefix is replaced by a numbered float.
    """
    literals: dict[str, IntegerLiteral] = {}

    def replace_literal(match: re.Match[str]) -> str:
        literal = match["literal"]
        if literal is None:
            return match[0]
        placeholder = f"{len(literals)}{_PLACEHOLDER_SUFFIX}"
        literals[placeholder] = IntegerLiteral(int(literal, 0), detect_base(literal))
        return placeholder

    def parse_float(literal: str) -> float:
        return literals[literal] if literal in literals else _parse_fraction(literal)

    replaced_text = _PREFIXED_INTEGER.sub(replace_literal, text)
    return tomllib.loads(replaced_text, parse_float=parse_float) if literals else None


def _parse_fraction(text: str) -> float:
    """Convert the TOML float `text`. `100.000` is refused, because in German it means a hundred thousand."""
    if match := re.fullmatch(r"([-+]?[1-9][0-9]{0,2})\.000", text):
        raise UsageError(f"`{text}` could mean {match[1]} or {match[1]}_000; write one of those")
    return float(text)


def _find_hint(line: str) -> str:
    """Return a hint for the invalid `line`, or "" if it has no common mistake."""
    if match := _TYPOGRAPHIC_CHARACTER.search(line):
        return f"type a plain character in place of {describe_character(match[0])}"
    return next((hint for pattern, hint in _HINTS_BY_PATTERN.items() if re.search(pattern, line)), "")
