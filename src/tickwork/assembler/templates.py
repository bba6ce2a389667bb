"""Compiles the template of a pseudo-instruction to basic instructions with expressions as operands."""

from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import NamedTuple

from tickwork.assembler.description import PseudoInstruction
from tickwork.assembler.evaluation import walk_references
from tickwork.assembler.expressions import ExpressionParser
from tickwork.assembler.forms import FormTable, split_pattern
from tickwork.assembler.lexer import OPEN, PARAMETER
from tickwork.assembler.lines import read_lines
from tickwork.assembler.rules import SyntaxRules
from tickwork.assembler.symbols import Expression, SymbolEntry, SymbolTable
from tickwork.isa.declarations import Declaration, Kind, Operand
from tickwork.syntax.diagnostics import NullReport
from tickwork.syntax.lexer import Token
from tickwork.syntax.source import Source
from tickwork.syntax.states import COMMA

_TEMPLATE_RULES = SyntaxRules()


class _Piece(NamedTuple):
    """The `tokens` of one operand in a template, without the parentheses if it `is_base`."""

    tokens: list[Token]
    is_base: bool


class TemplateInstruction(NamedTuple):
    """An instruction word with the constant `bits`, and the `expressions` of its other `operands`."""

    bits: int
    operands: list[Operand]
    expressions: list[Expression]


class Template:
    """The expansion of `pseudo_instruction`, a form of `table`.

    The expressions of `instructions` refer to the symbols in `parameters`,
    one for each placeholder, and to `location`, which must be given values before they are evaluated.
    """

    def __init__(self, pseudo_instruction: PseudoInstruction, table: FormTable) -> None:
        self._table = table
        names = [word.strip("()") for word in split_pattern(pseudo_instruction.pattern)]
        self._placeholders = {name: table.description.placeholders[name] for name in names}
        self.parameters = [SymbolEntry() for _ in names]
        self.location = SymbolEntry()
        symbols = SymbolTable()
        symbols.entries.update(zip(names, self.parameters, strict=True))
        relocations = table.description.relocations
        self._parser = ExpressionParser(symbols, _TEMPLATE_RULES, relocations, (), lambda: self.location)
        lines = read_lines(Source(pseudo_instruction.template), _TEMPLATE_RULES, NullReport())
        self.instructions = [self._compile_instruction(line.tokens) for line in lines]
        targets = [
            reference.entry
            for _, operands, expressions in self.instructions
            for operand, expression in zip(operands, expressions, strict=True)
            if operand.kind is Kind.LABEL
            for reference in walk_references(expression)
        ]
        # The indices of the placeholders that are the target of a branch or a jump.
        self.target_indices = {index for index, entry in enumerate(self.parameters) if entry in targets}

    def _compile_instruction(self, tokens: list[Token]) -> TemplateInstruction:
        pieces = list(self._split_operands(tokens[1:]))
        for declaration in self._table.description.instructions.by_mnemonic.get(tokens[0].text, ()):
            operands = declaration.operands
            if len(operands) == len(pieces) and all(
                map(self._matches_operand, operands, pieces, strict=True)
            ):
                return _fold_constants(declaration, map(self._compile_operand, operands, pieces, strict=True))
        raise ValueError(
            f"the template line `{tokens[0].get_span_through(tokens[-1]).text}` is no basic instruction"
        )

    def _split_operands(self, tokens: list[Token]) -> Iterator[_Piece]:
        for is_comma, group in groupby(tokens, lambda token: token.kind == COMMA):
            piece = list(group)
            if is_comma:
                continue
            has_base = len(piece) >= 3 and piece[-3].kind == OPEN and self._is_register(piece[-2])
            if has_base and (len(piece) == 3 or piece[-4].kind != PARAMETER):
                if len(piece) > 3:
                    yield _Piece(piece[:-3], is_base=False)
                yield _Piece([piece[-2]], is_base=True)
            else:
                yield _Piece(piece, is_base=False)

    def _is_register(self, token: Token) -> bool:
        if placeholder := self._placeholders.get(token.text):
            return placeholder.kind is Kind.REGISTER
        return token.text in self._table.names.registers

    def _matches_operand(self, operand: Operand, piece: _Piece) -> bool:
        return operand.is_base == piece.is_base and (operand.kind is Kind.REGISTER) == self._is_register(
            piece.tokens[0]
        )

    def _compile_operand(self, operand: Operand, piece: _Piece) -> Expression:
        text = piece.tokens[0].text
        if text not in self._placeholders and operand.names and text in operand.names.numbers:
            return operand.names.numbers[text]
        return self._parser.parse(piece.tokens, 0)[0]


def _fold_constants(declaration: Declaration, expressions: Iterable[Expression]) -> TemplateInstruction:
    """Return `declaration` with the operands `expressions`, of which the constants are encoded already."""
    bits = declaration.bits
    variables: list[tuple[Operand, Expression]] = []
    for operand, expression in zip(declaration.operands, expressions, strict=True):
        if isinstance(expression, int) and operand.kind is not Kind.LABEL:
            bits |= operand.insert_field(expression)
        else:
            variables.append((operand, expression))
    return TemplateInstruction(bits, [operand for operand, _ in variables], [value for _, value in variables])
