"""Finds the main file of the program that includes a given file."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from tickwork import machines
from tickwork.errors import UsageError
from tickwork.isa.machine import Machine
from tickwork.syntax.files import Files

_MAX_SEARCHED_DIRECTORIES = 4


def find_main_file(machine: Machine, path: Path, files: Files) -> Path | None:
    """Return the program file that includes `path`, directly or indirectly, if `path` is an include file."""
    if not machine.is_include_file(path, files.read(path)):
        return None
    includers: dict[Path, list[Path]] = {}
    for candidate_path in _list_nearby_files(machine, path):
        with suppress(UsageError):
            for dependency in machine.find_dependencies(candidate_path, files.read(candidate_path)):
                includers.setdefault(files.resolve(dependency), []).append(candidate_path)
    # This is a breadth-first search of the reverse include graph.
    worklist = [path]
    for candidate in worklist:
        if not machine.is_include_file(candidate, files.read(candidate)):
            return candidate
        worklist += includers.pop(files.resolve(candidate), ())
    return None


def _list_nearby_files(machine: Machine, path: Path) -> Iterator[Path]:
    """Yield the source files of `machine` in the directory of `path` and in its nearest ancestors."""
    for directory in path.parents[:_MAX_SEARCHED_DIRECTORIES]:
        with suppress(OSError):
            yield from sorted(
                candidate
                for candidate in directory.iterdir()
                if machines.has_extension(machine.name, candidate.suffix) and candidate.is_file()
            )
