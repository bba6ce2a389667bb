"""The keys of a spec, each with the function that validates and converts its TOML value."""

from collections.abc import Callable, Collection, Mapping
from typing import Any

from tickwork import limits, machines
from tickwork.errors import UsageError, parse_choice
from tickwork.grading.labels import is_label_reference
from tickwork.grading.literals import IntegerLiteral
from tickwork.grading.spec import COMPARISON_MODES, LABELED_KEYS
from tickwork.grading.specs.contents import parse_bitmap_settings, parse_content
from tickwork.grading.specs.efficiency import parse_bands
from tickwork.grading.specs.functions import (
    parse_arguments_after,
    parse_convention,
    read_argument,
    read_arguments,
)
from tickwork.grading.specs.values import (
    ValueReader,
    create_bounded_integer_parser,
    parse_boolean,
    parse_guest_value,
    parse_number,
    parse_points,
    parse_text,
    parse_texts,
    parse_tolerance,
    prefix_errors,
    require_type,
)
from tickwork.ir.operations import convert_user_word
from tickwork.isa.functions import ValueType
from tickwork.models.names import MODEL_NAMES
from tickwork.syntax.diagnostics import quote, suggest_spelling

type Table = dict[str, Any]
type ValueParser = Callable[[Any], Any]


def _parse_environment_id(value: object) -> str:
    return str(value) if type(value) in (int, IntegerLiteral) else parse_text(value)


def _parse_expected_output(value: object) -> str:
    """Return `value` as text. A number, or a list of numbers, stands for one line for each number."""
    if isinstance(value, str):
        return value
    return ValueReader().read_input(value).replace(" ", "\n") + "\n"


def _parse_names(value: object) -> tuple[str, ...]:
    return tuple(" ".join(name.lower().split()) for name in parse_texts(value))


def _parse_model_option(value: object) -> str | None:
    """Return the text `key=value,...` for the option `value` of a model, or None if it is off."""
    if isinstance(value, bool):
        return "" if value else None
    if isinstance(value, dict):
        return ",".join(f"{key}={item}" for key, item in value.items())
    return parse_text(value)


def _require_nonempty[K, V](table: dict[K, V]) -> dict[K, V]:
    if not table:
        raise UsageError("it expects nothing, as it is empty")
    return table


# These keys are valid only at the top level.
_EXERCISE_PARSERS: dict[str, ValueParser] = {
    "version": create_bounded_integer_parser(1),
    "title": parse_text,
    "machine": lambda value: machines.get_machine(parse_text(value)).name,
    "dialect": parse_text,
    "rules": lambda value: {name: parse_text(setting) for name, setting in require_type(value, dict).items()},
    "quirks": parse_texts,
    "forbid": _parse_names,
    "require": _parse_names,
    "driver": lambda value: value if isinstance(value, dict) else parse_text(value),
    "max_instructions": create_bounded_integer_parser(1),
    "file": parse_text,
    "reference": parse_text,
}
# These keys are valid in a case, and at the top level as the default for all cases.
_CASE_PARSERS: dict[str, ValueParser] = {
    "name": parse_text,
    "points": parse_points,
    "seed": lambda value: int(parse_number(value)),
    "max_steps": create_bounded_integer_parser(0),
    "max_memory": create_bounded_integer_parser(1, limits.MAX_MEMORY_BYTES // limits.MIB),
    "max_output": create_bounded_integer_parser(0, limits.MAX_CAPTURED_CHARACTERS),
    "compare": lambda value: parse_choice("comparison", parse_text(value), COMPARISON_MODES),
    "sanitize": parse_boolean,
    "generate": create_bounded_integer_parser(1, limits.MAX_CASES),
    "check": parse_texts,
    "env": _parse_environment_id,
    "output": _parse_expected_output,
    "registers": lambda value: _require_nonempty(ValueReader().read_registers(value)),
    # The addresses depend on the machine, so the reader converts this.
    "words": lambda value: _require_nonempty(require_type(value, dict)),
    "labeled_words": ValueReader().read_labeled_words,
    "exit_code": lambda value: convert_user_word(int(parse_number(value)), "an exit code"),
    "arguments": lambda value: tuple(parse_texts(value)),
    **dict.fromkeys(("check_calls", "halts", "erroneous_halt", "hidden", "partial"), parse_boolean),
    "hint": parse_text,
    "call": parse_text,
    "returns": lambda value: read_argument(ValueReader(), value),
    "return_type": lambda value: ValueType(
        parse_choice("type", parse_text(value), ("int", "float", "double", "string"))
    ),
    "args_after": parse_arguments_after,
    "convention": parse_convention,
    "efficiency": parse_bands,
    # These two may name other files, so the reader converts them.
    **dict.fromkeys(("files", "expected_files"), lambda value: require_type(value, dict)),
    "bitmap": parse_bitmap_settings,
    "pixels": parse_content,
    "tolerance": parse_tolerance,
    **dict.fromkeys(MODEL_NAMES, _parse_model_option),
    "stack": lambda value: [parse_guest_value(item) for item in require_type(value, list)],
    "result": parse_guest_value,
    "reason": parse_text,
}
# These keys of a case may contain ranges, so their values are converted once for each generated case.
RANGE_READERS: dict[str, Callable[[ValueReader, object], object]] = {
    "input": ValueReader.read_input,
    "set": ValueReader.read_registers,
    "args": read_arguments,
    "memory": ValueReader.read_words,
    "labeled_memory": ValueReader.read_labeled_words,
}


def parse_top_level_table(table: Table) -> Table:
    """Return the converted values of the top-level `table`, from which `case` has been removed."""
    return _parse_table(table, _EXERCISE_PARSERS | _CASE_PARSERS, ["case"])


def parse_case_table(table: Table) -> Table:
    """Return the converted values of `table`, which is one `[[case]]`."""
    for key in table:
        if key in _EXERCISE_PARSERS:
            raise UsageError(f"`{key}` is for the whole exercise; put it above the first `[[case]]`")
    return _parse_table(table, _CASE_PARSERS)


def _parse_table(table: Table, parsers: Mapping[str, ValueParser], other_keys: Collection[str] = ()) -> Table:
    """Apply `parsers` to the values of `table`. The hint for an unknown key may also suggest `other_keys`."""
    valid_keys = [key for key in (*parsers, *RANGE_READERS, *other_keys) if key not in LABELED_KEYS]
    for key in table:
        if key not in valid_keys:
            hint = suggest_spelling(key, valid_keys) or f"the keys are: {', '.join(valid_keys)}"
            raise UsageError(f"unknown key {quote(key)}; {hint}")
    settings = {}
    for key, value in _separate_labeled_entries(table).items():
        with prefix_errors(quote(LABELED_KEYS.get(key, key))):
            settings[key] = value if key in RANGE_READERS else parsers[key](value)
    return settings


def _separate_labeled_entries(table: Table) -> Table:
    """Return `table`, in which the entries of `memory` and `words` that name a label have their own keys."""
    table = dict(table)
    for labeled_key, key in LABELED_KEYS.items():
        entries = table.get(key)
        if isinstance(entries, dict) and (labels := list(filter(is_label_reference, entries))):
            table[labeled_key] = {label: entries[label] for label in labels}
            table[key] = {address: item for address, item in entries.items() if address not in labels}
            if not table[key]:
                del table[key]
    return table
