"""Writes a spec as TOML with every case expanded, so that students can use it without the solution."""

import json
import re
from collections.abc import Collection, Mapping
from typing import Any

from tickwork.api.outputs import create_output_guard
from tickwork.errors import UsageError
from tickwork.grading.literals import IntegerLiteral, format_address, format_integer, get_base
from tickwork.grading.output_files import save_output
from tickwork.grading.spec import LABELED_KEYS, SPEC_VERSION, Case, Spec
from tickwork.grading.specs.contents import convert_content
from tickwork.grading.specs.functions import convert_to_toml
from tickwork.ir.operations import WORD_MASK
from tickwork.support.files.reader import StrPath
from tickwork.support.integers import format_decimal

# Under these keys a string is a guest's string, so it cannot also stand for a large integer.
_GUEST_VALUE_KEYS = "stack", "result"
_MAX_TOML_INTEGER_BITS = 63


def export(spec: Spec, path: StrPath) -> None:
    """Write `spec` to `path` for students: without hidden cases, and without the reference solution.

    Raise `UsageError` if `path` cannot be written, or is one of the spec's own files.
    """
    spec = spec._replace(cases=[case for case in spec.cases if not case.hidden])
    if not spec.cases:
        raise UsageError("every case is hidden, so there is nothing to export")
    save_output(path, "export", [format_spec(spec)], create_output_guard([spec.name, *spec.dependency_paths]))


def format_spec(spec: Spec) -> str:
    """Return the TOML text of `spec`, which refers to no other file."""
    settings = {
        "version": SPEC_VERSION,
        "title": spec.title,
        "machine": spec.machine,
        **spec.assembler_options,
        "forbid": spec.forbid,
        "max_instructions": spec.max_instructions,
        "file": spec.file,
        "require": spec.require,
        "driver": {name: convert_content(content) for name, content in spec.driver.items()},
    }
    header = _format_table({key: value for key, value in settings.items() if value})
    explicit_inputs = {name for case in spec.cases for name in case.set if name not in case.zeroed_inputs}
    cases = [_format_case(case, explicit_inputs) for case in spec.cases]
    return "\n[[case]]\n".join([header, *cases])


def _format_case(case: Case, explicit_inputs: Collection[str]) -> str:
    """Return `case` as TOML. A zeroed input is omitted if it is one of the `explicit_inputs` of the spec."""
    case = case.remove_zeroed_inputs([name for name in case.zeroed_inputs if name in explicit_inputs])
    settings = {key: value for key, value in case._asdict().items() if value != Case._field_defaults.get(key)}
    settings.pop("zeroed_inputs", None)
    settings.pop("word_stride", None)
    settings |= settings.pop("models", {})
    settings |= settings.pop("expected")
    for key in settings.keys() & {"files", "expected_files"}:
        settings[key] = {name: convert_content(content) for name, content in settings[key].items()}
    if "pixels" in settings:
        settings["pixels"] = convert_content(settings["pixels"])
    if case.efficiency:
        settings["points"] = case.correctness_points
        settings["max_steps"] = case.max_steps
        settings["efficiency"] = [{**band.limits, "points": band.points} for band in case.efficiency]
    if case.args:
        settings["args"] = list(map(convert_to_toml, case.args))
    if "returns" in settings:
        settings["returns"] = convert_to_toml(settings["returns"])
        settings.pop("return_type", None)
    if "args_after" in settings:
        contents = settings["args_after"].items()
        settings["args_after"] = {str(index + 1): convert_to_toml(content) for index, content in contents}
    for key in settings.keys() & {"memory", "words"}:
        runs = case.group_words(settings[key]).items()
        settings[key] = {format_address(address): list(map(_to_unsigned, words)) for address, words in runs}
    for labeled_key, key in LABELED_KEYS.items():
        for reference, words in settings.pop(labeled_key, {}).items():
            settings.setdefault(key, {})[reference] = list(map(_to_unsigned, words))
    return _format_table(settings)


def _to_unsigned(word: int) -> int:
    """Return `word` without a sign if it has a base other than 10, which TOML writes without one."""
    base = get_base(word)
    return word if base == 10 else IntegerLiteral(word & WORD_MASK, base)


def _format_table(table: Mapping[str, Any]) -> str:
    """Return a `key = value` line for each entry of `table`."""
    return "".join(
        f"{key} = {_format_value(value, is_guest_value=key in _GUEST_VALUE_KEYS)}\n"
        for key, value in table.items()
    )


def _format_key(key: str) -> str:
    return key if re.fullmatch(r"\w+", key, re.ASCII) else _format_value(key)


def _format_value(value: Any, is_guest_value: bool = False) -> str:
    """Return `value` as inline TOML. With `is_guest_value`, a large integer becomes `{ number = "..." }`."""
    if isinstance(value, Mapping):
        entries = ", ".join(f"{_format_key(key)} = {_format_value(item)}" for key, item in value.items())
        return f"{{ {entries} }}"
    if isinstance(value, list | tuple):
        return "[" + ", ".join(_format_value(item, is_guest_value) for item in value) + "]"
    if isinstance(value, int) and value.bit_length() > _MAX_TOML_INTEGER_BITS:
        text = format_decimal(int(value))
        return _format_value({"number": text} if is_guest_value else text)
    if isinstance(value, IntegerLiteral) and value >= 0:
        return format_integer(value)
    if isinstance(value, float):
        return repr(float(value))
    # JSON's other scalars are valid TOML, except that TOML requires an escape for DEL.
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")
