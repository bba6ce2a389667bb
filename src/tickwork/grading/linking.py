"""Decides which of a student's files are linked with a program, and assembles them together."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path

from tickwork import limits, machines
from tickwork.isa.linkage import Linkage
from tickwork.isa.machine import Machine
from tickwork.syntax.files import Files, InMemoryFiles


def select_linked_files[F](
    program_files: Iterable[F], other_files: Sequence[F], get_linkage: Callable[[F], Linkage | None]
) -> list[F]:
    """Return those of `other_files` that export a name which `program_files` need, also indirectly.

    `get_linkage` analyzes a file. Of several files that export a name, the first is taken. A file with an
    entry label is another program, and is never taken.
    """
    if not other_files:
        return []
    linkages = list(filter(None, map(get_linkage, program_files)))
    defined_names = {name for linkage in linkages for name in linkage.labels}
    worklist = sorted(name for linkage in linkages for name in linkage.imports)
    linked_files: list[F] = []
    while worklist and len(linked_files) < limits.MAX_PROGRAM_FILES:
        name = worklist.pop(0)
        if name in defined_names:
            continue
        defined_names.add(name)
        for file in other_files:
            linkage = get_linkage(file)
            if linkage and name in linkage.exports and not linkage.has_entry:
                linked_files.append(file)
                defined_names |= linkage.exports
                worklist += sorted(linkage.imports)
                break
    return linked_files


def list_included_paths(
    machine: Machine, path: Path, files: Files, known_paths: Iterable[Path]
) -> list[Path]:
    """Return `path` and those of `known_paths` that it includes on `machine`, directly or indirectly.

    `files` has their contents. All paths in the result are canonical.
    """
    known_paths = set(map(files.resolve, known_paths))
    paths = [files.resolve(path)]
    # The list grows while it is read.
    for including_path in paths:
        for dependency in machine.find_dependencies(including_path, files.read(including_path)):
            canonical_path = files.resolve(dependency)
            if canonical_path in known_paths and canonical_path not in paths:
                paths.append(canonical_path)
    return paths


def list_program_paths(machine_name: str | None, path: str, contents: Mapping[str, bytes]) -> list[str]:
    """Return `path`, followed by the files in `contents` that must be linked with it on `machine_name`."""
    if len(contents) < 2:
        return [path]
    files = InMemoryFiles(contents)
    machine = machines.get_machine(
        machine_name or machines.detect_machine(Path(path), lambda: files.read(Path(path)))
    )
    included_paths = list_included_paths(machine, Path(path), files, map(Path, contents))
    other_names = [name for name in contents if files.resolve(Path(name)) not in included_paths]

    def get_linkage(name: str) -> Linkage | None:
        return machine.find_linkage(Path(name), files.read(Path(name)))

    return [path, *select_linked_files(map(str, included_paths), other_names, get_linkage)]
