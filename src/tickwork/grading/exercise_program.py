"""Assembles a submission or the reference as an exercise needs it: alone, as functions, or with a driver."""

from collections.abc import Mapping
from pathlib import Path

from tickwork import machines
from tickwork.api.loader import load, load_part
from tickwork.api.program import Program
from tickwork.errors import UsageError
from tickwork.grading.linking import list_included_paths, list_program_paths
from tickwork.grading.spec import Spec
from tickwork.syntax.files import InMemoryFiles
from tickwork.syntax.source import Span

# The driver's files appear in this directory, so that no submitted file has the path of one.
_DRIVER_DIRECTORY = "(driver)/"


def load_exercise_program(spec: Spec, path: str, files: Mapping[str, bytes]) -> Program:
    """Assemble the program at `path` for `spec`, from the contents `files`. It raises what `load` does."""
    paths = list_program_paths(spec.machine, path, files)
    if not spec.accepts_functions:
        return load(paths, spec.machine, files=files, **spec.assembler_options)
    driver_files = {_DRIVER_DIRECTORY + name: content for name, content in spec.driver.items()}
    all_files = {**files, **driver_files}
    if driver_files:
        assert spec.machine
        provider = InMemoryFiles(all_files)
        machine = machines.get_machine(spec.machine)
        driver_paths = {provider.resolve(Path(name)) for name in driver_files}
        for own_path in paths:
            included_paths = list_included_paths(machine, Path(own_path), provider, map(Path, all_files))
            if driver_paths.intersection(included_paths):
                raise UsageError("it includes a file of the driver, which is not among its own files")
        paths.insert(0, next(iter(driver_files)))
    return load_part(paths, spec.machine, all_files, spec.assembler_options, has_driver=bool(driver_files))


def is_in_driver(span: Span) -> bool:
    """Return whether `span` is in the lecturer's driver, and not in the submission."""
    return Path(span.source.name).as_posix().startswith(_DRIVER_DIRECTORY)


def count_own_instructions(program: Program) -> int:
    """Return the number of instructions in `program`, without those of a driver."""
    assembly = program.assembly
    if not is_in_driver(Span(assembly.source, 0, 0)):
        return len(program)
    return sum(not is_in_driver(assembly.get_source_location(index)[0]) for index in range(len(program)))
