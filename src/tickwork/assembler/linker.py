"""The second pass: it connects the files of a program, and fills in the values that depend on labels."""

__lazy_modules__ = [
    "tickwork.assembler.data",
    "tickwork.assembler.explanations",
    "tickwork.assembler.operand_errors",
]

from itertools import pairwise

from tickwork.assembler.context import Context, DataFixup, InstructionFixup, Unit
from tickwork.assembler.data import encode_integer
from tickwork.assembler.encoder import Encoder, OperandMismatchError
from tickwork.assembler.evaluation import UndefinedSymbolError
from tickwork.assembler.explanations import explain_undefined_name
from tickwork.assembler.image import Section, Symbol
from tickwork.assembler.lines import report_error
from tickwork.assembler.operand_errors import explain_mismatch
from tickwork.assembler.symbols import Reference, create_duplicate_error
from tickwork.syntax.cursor import ParseError
from tickwork.syntax.diagnostics import quote
from tickwork.syntax.lexer import Token


def export_symbols(context: Context) -> None:
    """Make the names in the `.globl` directives of the current file visible to the other files."""
    for token, line in context.exports:
        entry = context.unit.symbols.get_entry(token)
        if entry.token is None:
            if not context.rules.has_expressions:
                error = ParseError(
                    f"{quote(token.text)} is declared global, but this file does not define it", token
                )
                report_error(context.report, error, line)
            continue
        earlier = context.global_symbols.setdefault(token.text, entry)
        entry.is_global = True
        if earlier is not entry and earlier.token:
            report_error(context.report, create_duplicate_error(token, earlier.token), line)


def link_driver(context: Context, units: list[Unit], export_names: list[str]) -> None:
    """Resolve the undefined names of the first of `units` to labels of the others, global or not.

    That unit's `export_names` become global in `context`, unless another unit exports the same name.
    """
    driver, *other_units = units
    for name, entry in driver.symbols.entries.items():
        if entry.token is None:
            for unit in other_units:
                definition = unit.symbols.entries.get(name)
                if definition and definition.token and entry.expression is None:
                    entry.expression = Reference(definition.token, definition)
        elif name in export_names:
            context.global_symbols.setdefault(entry.token.text, entry)


def link_units(context: Context, encoder: Encoder, units: list[Unit]) -> None:
    """Resolve the names that each of `units` leaves undefined, and apply the fixups of `context`."""
    for unit in units:
        for name, value in context.description.predefined_symbols.items():
            entry = unit.symbols.entries.get(name)
            if entry and entry.token is None:
                entry.expression = value
        for name, definition in context.global_symbols.items():
            entry = unit.symbols.entries.get(name)
            if entry and entry.token is None and definition.token:
                entry.expression = Reference(definition.token, definition)
    for fixup in context.fixups:
        context.unit = fixup.unit
        context.line = fixup.line
        try:
            fixup.fragment.patch_bytes(fixup.address, _encode_fixup(context, encoder, fixup))
        except UndefinedSymbolError as error:
            report_error(context.report, _explain_undefined(context, fixup, error.token, units), fixup.line)
        except ParseError as error:
            report_error(context.report, error, fixup.line)


def _encode_fixup(context: Context, encoder: Encoder, fixup: InstructionFixup | DataFixup) -> bytes:
    if isinstance(fixup, DataFixup):
        value = context.evaluator.evaluate(fixup.expression)
        return encode_integer(context, value, fixup.size, fixup.token) * fixup.repeat_count
    try:
        return encoder.encode_statement(fixup.form, fixup.arguments, fixup.address)
    except OperandMismatchError:
        raise explain_mismatch(context, fixup.line.tokens[0], fixup.arguments) from None


def _explain_undefined(
    context: Context, fixup: InstructionFixup | DataFixup, token: Token, units: list[Unit]
) -> ParseError:
    """Return the error for the undefined name `token` in `fixup`, which may be a misplaced register."""
    error = explain_undefined_name(context, token, units)
    if isinstance(fixup, DataFixup) or context.table.find_exact_form(fixup.form.mnemonic, fixup.arguments):
        return error
    mismatch = explain_mismatch(context, fixup.line.tokens[0], fixup.arguments)
    is_register = token.text in context.table.names.registers or token.text[0] == "$"
    if is_register or (error.hint is None and mismatch.message.startswith("unknown")):
        return mismatch
    return ParseError(error.message.replace("unknown label", "unknown name"), token, error.hint)


def collect_symbols(context: Context, units: list[Unit], sections: list[Section]) -> list[Symbol]:
    """Return the labels of `units` in source order. Each reaches to the next, or the end of `sections`."""
    entries = [entry for unit in units for entry in unit.symbols.entries.values()]
    labels = [
        (entry, entry.token, entry.value, entry.section)
        for entry in dict.fromkeys([*entries, *context.global_symbols.values()])
        if entry.token and entry.value is not None and entry.section
    ]
    ends = {section.end for section in sections} - {section.address for section in sections}
    boundaries = sorted({address for _, _, address, _ in labels} | ends)
    sizes = {start: end - start for start, end in pairwise(boundaries) if start not in ends}
    source_indices = {source: index for index, source in enumerate(context.sources)}
    labels.sort(key=lambda label: (source_indices[label[1].source], label[1].start))
    return [
        Symbol(
            token.text,
            address,
            section,
            sizes.get(address, 0),
            entry.is_global,
            entry.is_temporary,
            token.span,
        )
        for entry, token, address, section in labels
    ]
