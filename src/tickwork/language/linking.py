"""Finds the files of a program: those that it includes, and those that it must be linked with.

An editor has no command line that lists them. So a program is linked with each file in its directory that
exports a name which the program uses and does not define, unless several files export that name.
"""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from tickwork import machines
from tickwork.errors import UsageError
from tickwork.isa.machine import Machine
from tickwork.syntax.files import Files


def list_included_files(machine: Machine, path: Path, files: Files) -> list[Path]:
    """Return the resolved paths of `path`, and of the `files` that it includes directly or indirectly."""
    paths = [files.resolve(path)]
    for includer in paths:
        with suppress(UsageError):
            for dependency in map(files.resolve, machine.find_dependencies(includer, files.read(includer))):
                if dependency not in paths:
                    paths.append(dependency)
    return paths


def find_exporters(machine: Machine, path: Path, files: Files) -> dict[str, Path]:
    """Map each name that exactly one other of the `files` in the directory of `path` exports to that file."""
    exporters: dict[str, list[Path]] = {}
    for sibling in _iterate_siblings(machine, path):
        with suppress(UsageError):
            for name in machine.find_exported_names(sibling, files.read(sibling)):
                exporters.setdefault(name, []).append(sibling)
    return {name: paths[0] for name, paths in exporters.items() if len(paths) == 1}


def list_linked_files(
    machine: Machine, path: Path, files: Files, exporters: Mapping[str, Path] | None = None
) -> list[Path]:
    """Return the `files` that the program at `path` must be linked with on `machine`.

    `exporters` is an earlier result of `find_exporters`, which saves reading the directory.
    """
    if exporters is None:
        exporters = find_exporters(machine, path, files)
    if not exporters:
        return []
    units = [path]
    program_paths: set[Path] = set()
    for unit in units:
        contents = {}
        for included_path in list_included_files(machine, unit, files):
            with suppress(UsageError):
                contents[included_path] = files.read(included_path)
        program_paths |= contents.keys()
        for name in sorted(machine.find_undefined_names(contents) & exporters.keys()):
            exporter = exporters[name]
            if exporter not in units and files.resolve(exporter) not in program_paths:
                units.append(exporter)
    return units[1:]


def _iterate_siblings(machine: Machine, path: Path) -> Iterator[Path]:
    """Yield the other source files of `machine` in the directory of `path`, if it can link files."""
    if type(machine).link is Machine.link:
        return
    with suppress(OSError):
        for sibling in sorted(path.parent.iterdir()):
            if sibling != path and machines.has_extension(machine.name, sibling.suffix):
                yield sibling
