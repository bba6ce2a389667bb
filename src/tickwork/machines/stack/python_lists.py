"""Converts a Python list of cells to source text in list notation, with one instruction per line."""

import re
from collections.abc import Sequence

from tickwork.errors import UsageError
from tickwork.isa.declarations import Kind
from tickwork.isa.stacks.effects import StackInstructions
from tickwork.machines.stack.literals import format_literal
from tickwork.machines.stack.parser import ENTRY, LABEL

_ATOM = re.compile(r":?([\w.?!]+)")


def format_python_list(cells: Sequence[object], instructions: StackInstructions) -> str:
    """Return the source text of `cells`, a program for the instruction set `instructions`.

    The colon of an atom is optional, which makes the operand of `push` ambiguous. A string that names a label
    means that label after `"push"`, and is a string literal after `":push"`.
    """
    statements = _group_statements(cells, instructions)
    labels = {_parse_atom(statement[-1]) for statement in statements if _parse_atom(statement[0]) == LABEL}
    lines = []
    for head, *operands in statements:
        declaration = instructions.get(_parse_atom(head) or "")
        takes_value = declaration is not None and Kind.VALUE in declaration.kinds
        cell_texts = [_format_cell(head, is_atom=True)]
        for operand in operands:
            is_label = _parse_atom(operand) in labels and not str(head).startswith(":")
            has_colon = isinstance(operand, str) and operand.startswith(":")
            cell_texts.append(_format_cell(operand, is_atom=not takes_value or is_label or has_colon))
        lines.append(", ".join(cell_texts))
    return "[" + ",\n ".join(lines) + "]\n"


def _group_statements(cells: Sequence[object], instructions: StackInstructions) -> list[Sequence[object]]:
    """Split `cells` into statements: a directive or a mnemonic of `instructions`, with its operand if any."""
    keywords_with_operand = {LABEL, ENTRY}
    for mnemonic, declaration in instructions.items():
        if declaration.operands or " " in mnemonic:
            keywords_with_operand.add(mnemonic.split()[0])
    statements = []
    index = 0
    while index < len(cells):
        cell_count = 2 if _parse_atom(cells[index]) in keywords_with_operand else 1
        statements.append(cells[index : index + cell_count])
        index += cell_count
    return statements


def _parse_atom(cell: object) -> str | None:
    """Return the lowercase name in `cell`, without its colon, or None if `cell` cannot be an atom."""
    match = _ATOM.fullmatch(cell) if isinstance(cell, str) else None
    return match[1].lower() if match else None


def _format_cell(cell: object, is_atom: bool) -> str:
    """Return the source text of `cell`: an atom if `is_atom` is true and it can be one, or else a literal."""
    if is_atom and (name := _parse_atom(cell)):
        return f":{name}"
    if isinstance(cell, bool) or not isinstance(cell, int | str):
        raise UsageError(f"a cell is an integer or a string, not a {type(cell).__name__}")
    return format_literal(cell)
