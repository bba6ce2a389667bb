"""The RPC service of the page's editor, which adapts the language service.

A `line` or `column` parameter counts from 0, and columns are in UTF-16 units.
"""

import json
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import TypedDict

from tickwork import machines
from tickwork.api.initial_state import get_memory_file_reader
from tickwork.api.loader import assemble
from tickwork.errors import TickworkError, UsageError
from tickwork.language import results
from tickwork.syntax.diagnostics import Report, Severity, TooManyErrors
from tickwork.syntax.render import render_diagnostic
from tickwork.syntax.source import Source, Span
from tickwork.web.page import files
from tickwork.web.page.files import FileLocation, ProgramDescriptor, load_document
from tickwork.web.page.rpc import register_method


class FileEdit(FileLocation):
    """Replaces the range with `text`."""

    text: str


class FileQuickFix(FileEdit):
    """An edit that resolves a diagnostic."""

    title: str


class LocationWithText(FileLocation):
    """A location, with the `text` that represents it in a list."""

    text: str


class RelatedLocation(FileLocation):
    """A secondary location of a diagnostic, such as an earlier definition."""

    message: str


class Diagnostic(TypedDict):
    """An error, warning or note about the analysed file."""

    range: results.Range
    severity: Severity
    message: str
    hint: str | None
    related: list[RelatedLocation]
    fixes: list[FileQuickFix]


class Analysis(TypedDict):
    """What the editor displays for one version of a file. `comment` is the prefix of a line comment."""

    diagnostics: list[Diagnostic]
    tokens: list[results.HighlightedToken]
    folds: list[results.Range]
    comment: str


@register_method
def analyse_program(descriptor: ProgramDescriptor, initial_values: str) -> Analysis:
    """Analyse the program `descriptor`, and omit the warnings that its `initial_values` resolve."""
    document = load_document(descriptor)
    resolved_warnings = _find_resolved_warnings(descriptor, initial_values)
    symbol_ranges = (symbol["range"] for symbol in _walk_symbols(document.symbols()))
    return {
        "diagnostics": [
            _convert_diagnostic(descriptor, diagnostic)
            for diagnostic in document.diagnostics()
            if diagnostic["message"] not in resolved_warnings
        ],
        "tokens": document.tokens(),
        "folds": [symbol_range for symbol_range in symbol_ranges if _is_multiline(symbol_range)],
        "comment": document.comment,
    }


@register_method
def analyse_memory_file(descriptor: ProgramDescriptor, name: str, environment: str) -> Analysis:
    """Analyse `environment` in the memory file `name`, for the machine of `descriptor`."""
    source = Source.read(name)
    report = Report()
    try:
        machine = descriptor["machine"]
        empty_program = assemble(machines.get_capabilities(machine).empty_program, machine)
        get_memory_file_reader(empty_program.assembly)(source, environment or None, report)
    except UsageError as error:
        report.error(str(error), Span(source, 0, 0))
    except TooManyErrors:
        pass
    diagnostics: list[Diagnostic] = [
        {
            "range": files.get_range(diagnostic.span),
            "severity": diagnostic.severity,
            "message": diagnostic.message,
            "hint": diagnostic.hint,
            "related": [],
            "fixes": [],
        }
        for diagnostic in report.diagnostics
    ]
    return {"diagnostics": diagnostics, "tokens": [], "folds": [], "comment": "#"}


@register_method
def format_warnings(descriptor: ProgramDescriptor) -> str:
    """Return the assembler's warnings for `descriptor`, as the command line prints them."""
    return "\n".join(map(render_diagnostic, files.load_program(descriptor).diagnostics))


@register_method
def list_environments(name: str) -> dict[str, str]:
    """Return the title of each environment in the memory file `name`, by its key."""
    # `analyse_memory_file` reports the errors of a malformed file.
    with suppress(ValueError, AttributeError, RecursionError):
        environments = json.loads(files.read_text(name))
        return {key: str(environment.get("name") or key) for key, environment in environments.items()}
    return {}


@register_method
def get_completions(descriptor: ProgramDescriptor, line: int, column: int) -> results.Completions:
    """Return the completions for the cursor at `line` and `column`."""
    return load_document(descriptor).completions(line, column)


@register_method
def get_hover(descriptor: ProgramDescriptor, line: int, column: int) -> results.Hover | None:
    """Return the description of the token at `line` and `column`."""
    return load_document(descriptor).hover(line, column)


@register_method
def get_signature(descriptor: ProgramDescriptor, line: int, column: int) -> results.Signature | None:
    """Return the operand forms of the instruction at `line` and `column`."""
    return load_document(descriptor).signature(line, column)


@register_method
def find_definition(descriptor: ProgramDescriptor, line: int, column: int) -> FileLocation | None:
    """Return the definition of the symbol at `line` and `column`."""
    location = load_document(descriptor).definition(line, column)
    return None if location is None else _convert_location(descriptor, location)


@register_method
def find_references(descriptor: ProgramDescriptor, line: int, column: int) -> list[LocationWithText]:
    """Return each reference to the symbol at `line` and `column`, with the text of its line."""
    references = load_document(descriptor).references(line, column)
    locations = [_convert_location(descriptor, reference) for reference in references]
    lines_by_file = {name: Source.read(name).lines for name in {location["file"] for location in locations}}
    return [
        {**location, "text": lines_by_file[location["file"]][location["range"][0]].strip()}
        for location in locations
    ]


@register_method
def list_symbols(descriptor: ProgramDescriptor) -> list[LocationWithText]:
    """Return the symbols that the file of `descriptor` defines."""
    return [
        {
            "file": descriptor["name"],
            "range": symbol["name_range"],
            "text": f"{symbol['kind']} {symbol['name']}",
        }
        for symbol in _walk_symbols(load_document(descriptor).symbols())
    ]


@register_method
def prepare_rename(descriptor: ProgramDescriptor, line: int, column: int) -> str:
    """Return the name of the symbol at `line` and `column`, or raise `UsageError` if it cannot be renamed."""
    return load_document(descriptor).renamable(line, column)["text"]


@register_method
def rename_symbol(descriptor: ProgramDescriptor, line: int, column: int, new_name: str) -> list[FileEdit]:
    """Return the edits that rename the symbol at `line` and `column` to `new_name`."""
    edits = load_document(descriptor).rename(line, column, new_name)
    return [_convert_edit(descriptor, edit) for edit in edits]


@register_method
def format_file(descriptor: ProgramDescriptor) -> list[FileEdit]:
    """Return the edits that format the file of `descriptor`."""
    return [_convert_edit(descriptor, edit) for edit in load_document(descriptor).format()]


def _find_resolved_warnings(descriptor: ProgramDescriptor, initial_values: str) -> set[str]:
    """Return the messages of the warnings that do not apply to a run with `initial_values`."""
    with suppress(TickworkError):
        if values := files.parse_initial_values(descriptor, initial_values):
            program = files.load_program(descriptor)
            all_messages = {diagnostic.message for diagnostic in program.diagnostics}
            return all_messages - {warning.message for warning in program.get_warnings(values)}
    return set()


def _convert_location(descriptor: ProgramDescriptor, location: results.Location) -> FileLocation:
    """Return `location` with the page's name for its file. None stands for the file of `descriptor`."""
    return {
        "file": files.get_workspace_name(location["file"] or descriptor["name"]),
        "range": location["range"],
    }


def _convert_edit(descriptor: ProgramDescriptor, edit: results.Edit) -> FileEdit:
    return {**_convert_location(descriptor, edit), "text": edit["text"]}


def _convert_diagnostic(descriptor: ProgramDescriptor, diagnostic: results.Problem) -> Diagnostic:
    return {
        "range": diagnostic["range"],
        "severity": diagnostic["severity"],
        "message": diagnostic["message"],
        "hint": diagnostic["hint"],
        "related": [
            {**_convert_location(descriptor, related), "message": related["message"]}
            for related in diagnostic["related"]
        ],
        "fixes": [{**_convert_edit(descriptor, fix), "title": fix["title"]} for fix in diagnostic["fixes"]],
    }


def _is_multiline(source_range: results.Range) -> bool:
    start_line, _, end_line, _ = source_range
    return end_line > start_line


def _walk_symbols(symbols: Iterable[results.Symbol]) -> Iterator[results.Symbol]:
    """Yield `symbols` and their descendants in preorder."""
    for symbol in symbols:
        yield symbol
        yield from _walk_symbols(symbol["children"])
