"""Reduces an assembled program to fingerprints: hashes of consecutive statements.

A statement is the instructions of one source span, so a pseudo-instruction or a library macro counts once.
Within each run of statements, registers are numbered in the order of their first use, as in Baker's
parameterized matching. Labels and strings are left out.
"""

import re
from array import array
from collections.abc import Container, Iterator
from hashlib import blake2b
from itertools import groupby, islice
from typing import NamedTuple

from tickwork.isa.assembly import Assembly
from tickwork.isa.declarations import Instruction, Kind
from tickwork.syntax.source import Source, Span

_WINDOW_STATEMENTS = 4
# The rest of a longer program is not compared.
MAX_INSTRUCTIONS = 20_000
# The instructions of a long expansion that identify it.
_MAX_EXPANSION_INSTRUCTIONS = 8
# A larger number is probably an address, which changes when data is reordered.
_MAX_CONSTANT = 4095
_HASH_BYTES = 8
_STRING_OR_OPERAND = re.compile(r'"(?:\\.|[^"\\])*"|([\w.]+)')


class Fingerprints(NamedTuple):
    """The fingerprints of one program, and its source."""

    # The text of all source files, one after another.
    lines: list[str]
    # The index in `lines` of each statement.
    statement_lines: array[int]
    # The hash of the statements from each index on.
    hashes: array[int]

    def find_lines(self, hashes: Container[int]) -> set[int]:
        """Return the indices in `lines` of the statements that any of `hashes` covers."""
        return {
            line
            for index, fingerprint in enumerate(self.hashes)
            if fingerprint in hashes
            for line in self.statement_lines[index : index + _WINDOW_STATEMENTS]
        }


class _Statement(NamedTuple):
    span: Span
    # The mnemonics and the small constants.
    shape: tuple[object, ...]
    registers: tuple[object, ...]


def compute_fingerprints(assembly: Assembly, paths: Container[str]) -> Fingerprints:
    """Return the fingerprints of the statements of `assembly` that come from the source files at `paths`."""
    statements = [
        statement for statement in _iterate_statements(assembly) if statement.span.source.name in paths
    ]
    lines: list[str] = []
    first_lines: dict[Source, int] = {}
    statement_lines = array("i")
    for span, _, _ in statements:
        if span.source not in first_lines:
            first_lines[span.source] = len(lines)
            lines += span.source.lines
        statement_lines.append(first_lines[span.source] + span.line - 1)
    window_starts = range(len(statements) - _WINDOW_STATEMENTS + 1)
    hashes = array(
        "q", [_hash_window(statements[start : start + _WINDOW_STATEMENTS]) for start in window_starts]
    )
    return Fingerprints(lines, statement_lines, hashes)


def _iterate_statements(assembly: Assembly) -> Iterator[_Statement]:
    """Yield the statements of `assembly`, except for those without source text and those that do nothing."""
    indices = range(min(len(assembly.instructions), MAX_INSTRUCTIONS))
    for (span, _), group in groupby(indices, assembly.get_source_location):
        instructions = [assembly.instructions[index] for index in islice(group, _MAX_EXPANSION_INSTRUCTIONS)]
        if span.text and span.text.lower() != "nop":
            yield _describe_statement(span, instructions)


def _describe_statement(span: Span, instructions: list[Instruction]) -> _Statement:
    """Return the statement at `span`, which consists of `instructions`."""
    shape: list[object] = []
    registers: list[object] = []
    for declaration, arguments, _, _ in instructions:
        shape.append(declaration.mnemonic)
        if len(arguments) != len(declaration.kinds):
            # The machine keeps its operands elsewhere, so they are taken from the source.
            for name in filter(None, _STRING_OR_OPERAND.findall(span.text)[1:]):
                (shape if name.isdigit() else registers).append(name)
            continue
        for kind, argument in zip(declaration.kinds, arguments, strict=True):
            if kind is Kind.REGISTER:
                registers.append(argument)
            # In an expansion, even a small number may be a part of an address.
            elif kind is Kind.NUMBER and len(instructions) == 1 and abs(int(argument)) <= _MAX_CONSTANT:
                shape.append(argument)
    return _Statement(span, tuple(shape), tuple(registers))


def _hash_window(statements: list[_Statement]) -> int:
    """Return a hash of `statements` that is the same in every process, and after renaming registers."""
    numbers: dict[object, int] = {}
    canonical = [
        (shape, [numbers.setdefault(register, len(numbers)) for register in registers])
        for _, shape, registers in statements
    ]
    return int.from_bytes(blake2b(repr(canonical).encode(), digest_size=_HASH_BYTES).digest(), signed=True)
