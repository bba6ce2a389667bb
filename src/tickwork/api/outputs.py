"""Saves programs, and tells the output guard which files are the user's sources."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from tickwork import machines
from tickwork.errors import UsageError
from tickwork.isa.machine import Machine
from tickwork.support.files.reader import StrPath, read_bytes, record_reads
from tickwork.support.files.writer import OutputGuard
from tickwork.syntax.diagnostics import Report, TooManyErrors
from tickwork.syntax.files import InMemoryFiles

# These extensions belong to no machine, but identify sources, memory files, grading specs and archives.
_OTHER_SOURCE_EXTENSIONS = (".s", ".json", ".toml", ".zip")


def create_output_guard(input_paths: Iterable[StrPath]) -> OutputGuard:
    """Return a guard that protects `input_paths` and the source files of every machine."""
    return OutputGuard(input_paths, _is_source_file)


def write_program_files(
    contents: Mapping[Path, bytes], machine_name: str, guard: OutputGuard, *, is_program_format: bool
) -> None:
    """Write `contents`, whose first item is the main file, or write nothing if `guard` refuses any item.

    `is_program_format` is true if the format was chosen, by name or by the extension. Only such an output
    counts as a program, and may replace another program, provided that the machine can load it.
    """
    main_path = next(iter(contents))
    machine = machines.get_machine(machine_name)

    def has_output_format(existing: Path) -> bool:
        if any(_read_unrecorded(existing) == content for content in contents.values()):
            return True
        if machines.has_extension(machine_name, existing.suffix):
            return is_program_format and _can_load(machine, main_path, contents)
        return not _has_source_extension(existing) and _can_load(machine, main_path, contents)

    for path in contents:
        guard.check_output(path, has_output_format)
    for path, content in contents.items():
        guard.write_output(path, [content], has_output_format)


def _is_source_file(path: Path) -> bool:
    """Return whether `path` has the extension of a source, or holds a program under any other name."""
    if _has_source_extension(path):
        return True
    contents = {path: _read_unrecorded(path)}
    return any(_can_load(machines.get_machine(name), path, contents) for name in machines.list_names())


def _has_source_extension(path: Path) -> bool:
    if path.suffix.lower() in _OTHER_SOURCE_EXTENSIONS:
        return True
    return any(machines.has_extension(name, path.suffix) for name in machines.list_names())


def _read_unrecorded(path: Path) -> bytes:
    """Return the content of `path` without making it an input, or no bytes if it cannot be read."""
    with suppress(UsageError), record_reads(is_isolated=True):
        return read_bytes(path)
    return b""


def _can_load(machine: Machine, path: Path, contents: Mapping[Path, bytes]) -> bool:
    """Return whether `path`, read from `contents`, is a program for `machine` with any instructions."""
    files = InMemoryFiles({str(name): content for name, content in contents.items()})
    report = Report()
    with suppress(TooManyErrors, UsageError):
        assembly = machine.load(path, files, machine.language.resolve_options(), report)
        return assembly is not None and not report.error_count and len(assembly.instructions) > 0
    return False
