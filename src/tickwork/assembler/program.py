"""Assembles the files of a program into a `ProgramImage`."""

__lazy_modules__ = ["tickwork.assembler.indexer"]

from collections.abc import Iterable, Sequence
from itertools import chain
from operator import attrgetter

from tickwork.assembler.context import Context, Unit
from tickwork.assembler.description import MachineDescription
from tickwork.assembler.encoder import Encoder
from tickwork.assembler.image import ProgramImage
from tickwork.assembler.indexer import index_program
from tickwork.assembler.lines import Line, report_error
from tickwork.assembler.linker import collect_symbols, export_symbols, link_driver, link_units
from tickwork.assembler.preprocessor import Preprocessor
from tickwork.assembler.statements import StatementAssembler
from tickwork.syntax.cursor import ParseError
from tickwork.syntax.diagnostics import Report
from tickwork.syntax.files import Files
from tickwork.syntax.lexer import STRING
from tickwork.syntax.source import Source, Span


def assemble_program(
    sources: Sequence[Source],
    description: MachineDescription,
    files: Files,
    report: Report,
    has_driver: bool = False,
) -> ProgramImage | None:
    """Assemble `sources` in order. Includes are read through `files`. Return None if `report` gets errors.

    If it `has_driver`, the first source is linked as `link_driver` describes, and only its `main` counts.
    """
    context = Context(description, report)
    preprocessor = Preprocessor(description.syntax, context.table.mnemonics, files, report)
    try:
        context.image = _assemble_sources(sources, context, preprocessor, has_driver)
    finally:
        # An editor also needs the index of a program whose assembly was aborted.
        if report.notes:
            index_program(report.notes, context, preprocessor.lines_by_source)
    return context.image


def _assemble_sources(
    sources: Sequence[Source], context: Context, preprocessor: Preprocessor, has_driver: bool
) -> ProgramImage | None:
    report = context.report
    units = []
    for source in chain(sources, preprocessor.imported_sources):
        lines = preprocessor.expand_file(source)
        macros = {
            name: next(iter(overloads.values())).name for name, overloads in preprocessor.macros.items()
        }
        equivalents = {name: token for name, (token, _) in preprocessor.equivalents.items()}
        units.append(Unit(lines, macros, equivalents))
    context.sources = list(preprocessor.lines_by_source)
    if context.rules.prefers_latin1 and not all(source.text.isascii() for source in context.sources):
        context.string_encoding = _choose_string_encoding(line for unit in units for line in unit.lines)
    encoder = Encoder(context.table, context.evaluator)
    assembler = StatementAssembler(context, encoder)
    driver_exports = []
    for unit in units:
        assembler.assemble_unit(unit)
        if has_driver and unit is units[0]:
            driver_exports = [token.text for token, _ in context.exports]
        else:
            export_symbols(context)
    if has_driver:
        link_driver(context, units, driver_exports)
    _report_misplaced_instructions(context, assembler.misplaced_lines)
    link_units(context, encoder, units)
    statements = context.statements
    sections = context.layout.build_sections(
        report, statements[-1].span if statements else Span(sources[0], 0, 0)
    )
    if report.error_count:
        return None
    statements.sort(key=attrgetter("address"))
    symbols = collect_symbols(context, units, sections)
    if has_driver:
        symbols = [
            symbol
            for symbol in symbols
            if symbol.name != "main" or (symbol.span and symbol.span.source is sources[0])
        ]
    return ProgramImage(sources[0], sections, symbols, statements, None, context.string_encoding)


def _choose_string_encoding(lines: Iterable[Line]) -> str:
    """Return Latin-1 if the strings in `lines` need more than ASCII and fit in it, and otherwise UTF-8."""
    strings = (token.text for line in lines for token in line.tokens if token.kind == STRING)
    highest_character = max(map(max, strings), default="")
    return "latin-1" if "\x80" <= highest_character <= "\xff" else "utf-8"


def _report_misplaced_instructions(context: Context, lines: list[Line]) -> None:
    """Report the instructions `lines` in a data section: as warnings if the program has other code."""
    for line in lines:
        head = line.tokens[0]
        message = f"`{head.text}` is an instruction, but this is a data section"
        if context.statements:
            message += ", so it is ignored"
        error = ParseError(message, head, "write `.text` above the instructions")
        report_error(context.report, error, line, "warning" if context.statements else "error")
