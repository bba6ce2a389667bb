"""Converts the text of options and arguments to values.

A function with one parameter serves as a click `type`, and one with three as a click `callback`.
"""

__lazy_modules__ = ["datetime", "glob", "tickwork.api.numbers", "tickwork.syntax.render"]

import os
import re
from datetime import datetime
from glob import glob
from typing import Any

import click

from tickwork import limits
from tickwork.api.numbers import parse_number
from tickwork.errors import UsageError
from tickwork.syntax.diagnostics import quote
from tickwork.syntax.numbers import parse_integer
from tickwork.syntax.render import mask_control_characters

# The groups are the digits of `\xHH` and of `\UHHHHHHHH`. The latter matches only up to U+10FFFF.
_ESCAPE_PATTERN = r"\\(?:n|x([0-9a-fA-F]{2})|U(00(?:0[0-9a-fA-F]|10)[0-9a-fA-F]{4}))"


class UserPath(click.Path):
    """A path in which a leading `~` is expanded, because the shells of Windows do not expand it."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        if re.match(r"~[/\\]", os.fspath(value)):
            value = os.path.expanduser(value)  # noqa: PTH111
        return super().convert(value, param, ctx)


def expand_globs(context: click.Context, argument: click.Parameter, patterns: tuple[str, ...]) -> list[str]:
    """Return the paths that match `patterns`, because the shells of Windows do not expand `*` and `?`.

    Brackets are literal, as on Windows. A pattern that names an existing file, or matches none, is kept.
    """
    paths = []
    for pattern in patterns:
        if os.path.lexists(pattern):
            paths.append(pattern)
        else:
            paths += sorted(glob(pattern.replace("[", "[[]"))) or [pattern]  # noqa: PTH207
    return paths


def parse_integer_expression(text: str) -> int:
    """Return the value of `text`, which is an integer literal, an expression such as `10^30`, or `@FILE`."""
    # A literal does not need the import of the expression parser.
    if (value := parse_integer(text)) is not None:
        return value
    try:
        return parse_number(text)
    except UsageError as error:
        raise click.BadParameter(mask_control_characters(str(error))) from error


def parse_count(text: str) -> int:
    """Return the value of the integer expression `text`, which must not be negative."""
    value = parse_integer_expression(text)
    if value < 0:
        raise click.BadParameter(f"{quote(text)} is negative")
    return value


def parse_assignments(
    context: click.Context, option: click.Parameter, assignments: tuple[str, ...]
) -> dict[str, str]:
    """Return the values of `assignments`, which have the form `NAME=VALUE`, by name."""
    values = {}
    for assignment in assignments:
        name, separator, value = assignment.partition("=")
        if not separator:
            raise click.BadParameter(f"write {option.metavar}, not {quote(assignment)}")
        values[name.strip()] = value.strip()
    return values


def parse_register_values(
    context: click.Context, option: click.Parameter, assignments: tuple[str, ...]
) -> dict[str, int]:
    """Return the integers of the `assignments` of `--set`, by register name."""
    return {
        name: parse_integer_expression(text)
        for name, text in parse_assignments(context, option, assignments).items()
    }


def parse_memory_words(
    context: click.Context, option: click.Parameter, assignments: tuple[str, ...]
) -> list[tuple[int | str, list[int]]]:
    """Return the first address or label, and the words of each of the `assignments` of `--words`."""
    return [
        (
            first_address if first_address.isidentifier() else parse_integer_expression(first_address),
            list(map(parse_integer_expression, texts.split(","))),
        )
        for first_address, texts in parse_assignments(context, option, assignments).items()
    ]


def convert_mib_to_bytes(context: click.Context, option: click.Parameter, size_mib: int) -> int:
    return size_mib * limits.MIB


def decode_escapes(text: str) -> str:
    r"""Return `text` with `\n`, `\xHH` and `\UHHHHHHHH` decoded. Any other backslash is literal."""

    def decode_escape(match: re.Match[str]) -> str:
        hex_digits = match[1] or match[2]
        return chr(int(hex_digits, 16)) if hex_digits else "\n"

    return re.sub(_ESCAPE_PATTERN, decode_escape, text)


def parse_datetime(text: str) -> datetime:
    """Return the date and time that `text` has in ISO 8601 format."""
    try:
        return datetime.fromisoformat(text)
    except ValueError:
        raise click.BadParameter(f"write a time such as 2000-01-01T12:00:00, not {quote(text)}") from None
