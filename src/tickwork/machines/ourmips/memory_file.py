"""Parses memory files, which are either Philosonline's JSON or lines of `address : value`."""

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from tickwork.errors import UsageError
from tickwork.ir.operations import WORD_MASK, fits_word, to_word
from tickwork.machines.ourmips.literals import parse_literal
from tickwork.syntax.diagnostics import Report, quote
from tickwork.syntax.lexer import SPACE, describe_character
from tickwork.syntax.source import Source, Span

_JSON_FORMAT_HINT = 'the form is `{"id": {"name": "...", "entry_mem": {"0x0100": 6}}}`'
_SPACES = f"{SPACE.pattern}*+"
_FIELD = f"((?:(?!{SPACE.pattern})[^:])++)"
_LINE = re.compile(f"{_SPACES}(?:{_FIELD}{_SPACES}:{_SPACES}{_FIELD}{_SPACES})?")


class Entry(NamedTuple):
    """The unparsed address and value of one word."""

    address: str
    value: str
    # None for JSON, whose parser gives no positions. The key is searched for only if it is invalid.
    span: Span | None


class _JsonObject(list[tuple[str, Any]]):
    """A JSON object as its pairs, since a `dict` would hide a repeated key."""


def read_memory_file(source: Source, env: str | None, report: Report) -> dict[int, int]:
    """Return the words of the memory file `source` by address. `env` selects a JSON environment."""
    is_json = re.search(r"^[^\n#;{]*+\{|\A\s*\[", source.text, re.MULTILINE)
    if not is_json and not re.search(r"^[^\S\n]*[^\s#;]", source.text, re.MULTILINE):
        raise UsageError(f"the memory file {source.name} is empty")
    if env is not None and not is_json:
        raise UsageError(f"{source.name} holds plain `address : value` lines, so there is no `env` to choose")
    words: dict[int, int] = {}
    for entry in _parse_json_entries(source, env, report) if is_json else _parse_line_entries(source, report):
        if problem := _store_entry(entry, words):
            message, hint = problem
            report.error(message, entry.span or _locate_key(source, entry.address, env), hint)
    return words


def _store_entry(entry: Entry, words: dict[int, int]) -> tuple[str, str] | None:
    """Add `entry` to `words`, or return an error message and a hint."""
    numbers = []
    for role, text in (("address", entry.address), ("value", entry.value)):
        literal = parse_literal(text.strip())
        if literal is None:
            return f"the {role} {quote(text)} is not a number", "write a whole number like `256` or `0x100`"
        if not fits_word(literal.number):
            return f"the {role} {quote(text)} does not fit in 32 bits", "the largest is `0xFFFFFFFF`"
        numbers.append(to_word(literal.number))
    address, value = numbers
    if words.setdefault(address, value) != value:
        return f"the address {address & WORD_MASK:#x} is given twice", f"it already holds {words[address]}"
    return None


def _parse_line_entries(source: Source, report: Report) -> Iterator[Entry]:
    for line in re.finditer("^[^\n#;]+", source.text, re.MULTILINE):
        span = Span(source, line.start(), line.start() + len(line[0].rstrip()))
        match = _LINE.fullmatch(line[0])
        if match is None:
            report.error("expected `address : value`", span, "write one word a line, as in `0x100 : 6`")
        elif match[1]:
            yield Entry(match[1], match[2], span)


def _parse_json_entries(source: Source, env: str | None, report: Report) -> Iterator[Entry]:
    """Yield the entries of the environment `env` in the JSON `source`, and add errors to `report`."""
    try:
        # Pasted text is indented with no-break spaces, which JSON does not allow.
        text = re.sub(SPACE.pattern, " ", source.text)
        document = json.loads(
            text, object_pairs_hook=_JsonObject, parse_int=str, parse_float=_strip_zero_fraction
        )
    except json.JSONDecodeError as error:
        character = source.text[error.pos : error.pos + 1]
        message = (
            f"this is not valid JSON at {describe_character(character)}"
            if character
            else "the JSON ends too early"
        )
        report.error(
            message, Span(source, error.pos, error.pos + len(character)), f"{error.msg}; {_JSON_FORMAT_HINT}"
        )
        return
    except RecursionError:
        document = None
    if not (
        isinstance(document, _JsonObject)
        and document
        and all(isinstance(value, _JsonObject) for _, value in document)
    ):
        report.error("this JSON is not a memory file", Span(source, 0, 0), _JSON_FORMAT_HINT)
        return
    environment_id, fields = _select_environment(document, env, source)
    memories = [value for key, value in fields if key == "entry_mem"]
    if not memories or not all(isinstance(memory, _JsonObject) for memory in memories):
        report.error(
            f"{quote(environment_id)} has no `entry_mem` of addresses and values",
            _locate_key(source, environment_id),
            _JSON_FORMAT_HINT,
        )
        return
    for memory in memories:
        for address, value in memory:
            value_text = (
                "[...]" if isinstance(value, list) else value if isinstance(value, str) else json.dumps(value)
            )
            yield Entry(address, value_text, None)


def _strip_zero_fraction(number: str) -> str:
    """Return `number` without a fraction of zeros, as some programs write every number like `6.0`."""
    return re.sub(r"\.0+$", "", number)


def _select_environment(
    environments: _JsonObject, env: str | None, source: Source
) -> tuple[str, _JsonObject]:
    """Return the ID and the fields of `env` in `environments`, or of the only one if `env` is None."""
    matches = [pair for pair in environments if env in (None, pair[0])]
    if len(matches) == 1:
        return matches[0]
    if matches and env is not None:
        raise UsageError(f"{source.name} has the environment {quote(env)} more than once")
    choices = ", ".join(
        quote(key)
        + "".join(f" ({name[:60]})" for field, name in fields if field == "name" and isinstance(name, str))
        for key, fields in environments[:20]
    )
    problem = "several environments" if env is None else f"no environment {quote(env)}"
    raise UsageError(f"{source.name} has {problem}; choose the `env` from: {choices}")


def _locate_key(source: Source, key: str, after_key: str | None = None) -> Span:
    """Return the span of the first JSON `key` in `source` that follows `after_key`."""
    start = max(0, source.text.find(f'"{after_key}"')) if after_key else 0
    offset = source.text.find(f'"{key}"', start)
    return Span(source, 0, 0) if offset < 0 else Span(source, offset, offset + len(key) + 2)
