"""Recognizes a source that is read for the wrong machine, or that is written for none of the machines.

No machine is known here by name. The source is assembled for each candidate, and the lines with errors are
counted.
"""

import re
from contextlib import suppress
from pathlib import Path, PurePath

from tickwork import limits, machines
from tickwork.errors import TickworkError
from tickwork.isa.machine import Machine
from tickwork.syntax.diagnostics import Diagnostic, Report, TooManyErrors
from tickwork.syntax.files import Files
from tickwork.syntax.source import Source, Span

# A longer source is not assembled again, as an editor does this after each keystroke.
_MAX_SOURCE_LENGTH = 100_000
# In the wrong language, at least this fraction of the lines of code has errors.
_MIN_ERROR_FRACTION = 1 / 3
# Another machine fits if it finds errors on at most this fraction as many lines.
_MAX_ERROR_RATIO = 1 / 4
# A line with a mnemonic or a macro call after its labels. Directives are alike on all processors.
_INSTRUCTION_LINE = re.compile(r"\s*+(?:[\w.$]++\s*+:\s*+)*+[^\W\d]")


def recognize_machine(path: Path) -> str | None:
    """Return the machine of the file at `path`, or None if it has a shared extension and is for no machine.

    Such a file is recognized if it has instructions, and few of them have errors.
    """
    files = Files()
    name = machines.detect_machine(path, lambda: files.read(path))
    if not machines.list_sharing_machines(path.suffix):
        return name
    machine = machines.get_machine(name)
    report = Report()
    try:
        assembly = machine.load(path, files, machine.language.resolve_options(), report)
    except TooManyErrors:
        return None
    if assembly is not None and not report.error_count:
        return name if assembly.instructions else None
    lines = enumerate(files.load_source(path).lines, 1)
    instruction_lines = {number for number, text in lines if _INSTRUCTION_LINE.match(text)}
    error_lines = {
        error.span.line
        for error in report.diagnostics
        if error.severity == "error" and error.span.source.name == str(path)
    }
    is_recognized = len(error_lines & instruction_lines) < len(instruction_lines) * _MIN_ERROR_FRACTION
    return name if is_recognized else None


def diagnose_wrong_extension(
    machine: Machine, name: str, diagnostics: list[Diagnostic], mention_option: bool = False
) -> Diagnostic | None:
    """Return an error that names the machine which the file `name` is written for, if that is not `machine`.

    `diagnostics` are those from `machine`. With `mention_option`, the hint also gives the `--machine` option.
    """
    errors = [error for error in diagnostics if error.severity == "error" and error.span.source.name == name]
    extension = PurePath(name).suffix
    if not errors or not machines.has_extension(machine.name, extension):
        return None
    source = errors[0].span.source
    error_line_count = len({error.span.line for error in errors})
    # Every language's comments start with punctuation.
    code_line_count = sum(line.lstrip()[:1].isalnum() for line in source.lines)
    has_too_many_errors = len(errors) > limits.MAX_DIAGNOSTICS
    if len(source.text) > _MAX_SOURCE_LENGTH:
        return None
    if error_line_count < code_line_count * _MIN_ERROR_FRACTION and not has_too_many_errors:
        return None
    error_line_counts = {
        candidate: count
        for candidate in machines.list_plausible_machines(source.text)
        if candidate != machine.name and (count := _count_error_lines(candidate, source)) is not None
    }
    best = min(error_line_counts, key=error_line_counts.__getitem__, default=None)
    if best is None or error_line_counts[best] > error_line_count * _MAX_ERROR_RATIO:
        return None
    message = f"this looks like a program for `{best}`, but a `{extension}` file is read as `{machine.name}`"
    hint = f"rename the file so that it ends in `{machines.get_extensions(best)[0]}`"
    if mention_option:
        hint += f", or add `--machine {best}`"
    span = next((error.span for error in errors if error.span.end), errors[0].span)
    return Diagnostic("error", message, span, hint)


def describe_detection(machine: Machine, path: PurePath, diagnostics: list[Diagnostic]) -> Diagnostic | None:
    """Return a note for `diagnostics` that the content of `path` has selected `machine`, if it has."""
    other_names = [name for name in machines.list_sharing_machines(path.suffix) if name != machine.name]
    first_error = next((error for error in diagnostics if error.severity == "error"), None)
    if not (other_names and first_error):
        return None
    message = f"{path.name} was read as a program for `{machine.name}`"
    return Diagnostic("note", message, Span(first_error.span.source, 0, 0))


def _count_error_lines(machine_name: str, source: Source) -> int | None:
    """Return how many lines of `source` have errors on `machine_name`, or None if that is inconclusive."""
    report = Report()
    # An installed machine that fails to import must not hide the program's own errors.
    with suppress(TooManyErrors, TickworkError, ImportError):
        machine = machines.get_machine(machine_name)
        assembly = machine.assemble(source, machine.language.resolve_options(), report)
        # A single word, such as `halt`, is no evidence for a language.
        if assembly is not None and len(assembly.instructions) < 2:
            return None
        return len({error.span.line for error in report.diagnostics if error.severity == "error"})
    return None
