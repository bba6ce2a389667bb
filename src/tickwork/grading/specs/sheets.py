"""Reads a sheet: a TOML file that lists the specs of several exercises, which are graded together."""

from pathlib import Path
from typing import NamedTuple, Unpack

from tickwork.errors import UsageError
from tickwork.grading.spec import Spec
from tickwork.grading.specs.reader import load_spec
from tickwork.grading.specs.toml_parser import parse_toml, parse_versioned_toml
from tickwork.grading.specs.values import prefix_errors
from tickwork.isa.dialects import AssemblerOptions
from tickwork.support.files.reader import StrPath
from tickwork.syntax.diagnostics import quote
from tickwork.syntax.source import Source

SHEET_VERSION = 1


class Sheet(NamedTuple):
    """The `exercises` that the file at the path `name` lists."""

    name: str
    title: str
    exercises: list[Spec]

    @property
    def dependency_paths(self) -> tuple[str, ...]:
        """The paths of the specs, and of the files that those refer to."""
        return tuple(path for spec in self.exercises for path in (spec.name, *spec.dependency_paths))

    def merge_specs(self) -> Spec:
        """Return a spec with the cases of all exercises, for a report. It cannot be used for grading."""
        cases = [
            case._replace(name=f"{spec.title}: {case.name}") for spec in self.exercises for case in spec.cases
        ]
        return self.exercises[0]._replace(
            name=self.name, title=self.title, cases=cases, dependency_paths=self.dependency_paths
        )


def load_spec_or_sheet(
    path: StrPath, machine: str | None = None, **assembler_options: Unpack[AssemblerOptions]
) -> Spec | Sheet:
    """Return the sheet at `path` if that has the key `exercises`, and otherwise do as `load_spec` does."""
    source = Source.read(path)
    with prefix_errors(str(path)):
        is_sheet = "exercises" in parse_toml(source)
    if not is_sheet:
        return load_spec(path, machine, **assembler_options)
    with prefix_errors(str(path)):
        document = parse_versioned_toml(source, SHEET_VERSION, ["title", "exercises"])
        names = document["exercises"]
        title = document.get("title", Path(path).stem)
        if not (isinstance(names, list) and names and all(isinstance(text, str) for text in (*names, title))):
            raise UsageError('write `title = "TEXT"` and `exercises = ["FIRST.toml", "SECOND.toml"]`')
    specs = [
        load_spec(Path(path).parent / name.replace("\\", "/"), machine, **assembler_options) for name in names
    ]
    with prefix_errors(str(path)):
        _check_exercises(specs)
    return Sheet(str(path), title, specs)


def _check_exercises(specs: list[Spec]) -> None:
    """Raise `UsageError` unless each of `specs` has its own title, and can select its own file."""
    for spec in specs:
        others = [other for other in specs if other is not spec]
        if any(other.title == spec.title for other in others):
            raise UsageError(f"two exercises have the title {quote(spec.title)}")
        has_own_machine = spec.machine and all(other.machine not in (None, spec.machine) for other in others)
        if others and not (spec.file or has_own_machine):
            raise UsageError(f"{spec.name} needs `file`, to select each student's program for that exercise")
