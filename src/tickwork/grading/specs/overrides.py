"""Reads an overrides file, in which a lecturer corrects the graded file or the score of single students."""

from typing import NamedTuple

from tickwork.errors import UsageError
from tickwork.grading.specs.toml_parser import parse_versioned_toml
from tickwork.grading.specs.values import prefix_errors
from tickwork.support.files.reader import StrPath
from tickwork.syntax.diagnostics import quote
from tickwork.syntax.source import Source

OVERRIDES_VERSION = 1
_MAX_POINTS = 10**9


class Override(NamedTuple):
    """One `[[override]]` table. The fields are its keys."""

    # The name in the report.
    student: str
    # In a sheet: the title of the exercise, or None for the total.
    exercise: str | None = None
    # The name of the file to grade.
    file: str | None = None
    points: float | None = None
    note: str = ""


def load_overrides(path: StrPath) -> list[Override]:
    """Return the overrides in the TOML file at `path`, or raise `UsageError` if it is invalid."""
    source = Source.read(path)
    with prefix_errors(str(path)):
        document = parse_versioned_toml(source, OVERRIDES_VERSION, ["override"])
        tables = document.get("override", [])
        if not (isinstance(tables, list) and all(isinstance(table, dict) for table in tables)):
            raise UsageError("start each override with the line `[[override]]`")
        overrides: dict[tuple[str, str | None], Override] = {}
        for number, table in enumerate(tables, 1):
            with prefix_errors(f"override {number}"):
                override = _parse_override(table)
                if overrides.setdefault((override.student, override.exercise), override) is not override:
                    raise UsageError(f"{quote(override.student)} already has one; merge the two")
        return list(overrides.values())


def _parse_override(table: dict[str, object]) -> Override:
    """Return the override that the TOML `table` describes."""
    texts: dict[str, str] = {}
    points: float | None = None
    for key, value in table.items():
        if key not in Override._fields:
            raise UsageError(f"there is no key {quote(key)}; the keys are {', '.join(Override._fields)}")
        if key != "points":
            if not isinstance(value, str):
                raise UsageError(f"`{key}` must be text in quotes")
            texts[key] = value
        elif isinstance(value, bool) or not isinstance(value, int | float) or not 0 <= value < _MAX_POINTS:
            raise UsageError("`points` must be a number, and 0 or more")
        else:
            points = value
    if "student" not in texts or (points is None and "file" not in texts):
        raise UsageError("it needs `student`, and `file` or `points`")
    return Override(texts["student"], texts.get("exercise"), texts.get("file"), points, texts.get("note", ""))
