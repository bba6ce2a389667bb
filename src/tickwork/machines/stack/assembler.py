"""Assembles a stack program: parses it, assigns addresses, and resolves labels and other operands."""

__lazy_modules__ = ["tickwork.machines.stack.hints", "tickwork.syntax.operand_syntax"]

from itertools import accumulate

from tickwork import limits
from tickwork.isa.declarations import Instruction, Kind
from tickwork.isa.stacks.effects import StackInstructions
from tickwork.machines.stack.assembly import StackMachineAssembly
from tickwork.machines.stack.hints import OPERAND_SYNTAX, find_code_around_list
from tickwork.machines.stack.lexer import LIST_LEXER, is_list
from tickwork.machines.stack.listing import MAIN, Listing, count_cells
from tickwork.machines.stack.literals import parse_local_number, parse_string_literal
from tickwork.machines.stack.parser import Parser, Statement
from tickwork.syntax.cursor import ParseError, parse_integer_token
from tickwork.syntax.diagnostics import NullReport, Report, quote
from tickwork.syntax.lexer import INVALID, Token
from tickwork.syntax.numbers import DASHES
from tickwork.syntax.operand_syntax import explain_operand_errors
from tickwork.syntax.scopes import Case, Definition, Role, Scope, fold_case
from tickwork.syntax.source import Source, Span


def assemble_source(
    source: Source, instructions: StackInstructions, report: Report
) -> StackMachineAssembly | None:
    """Assemble `source`, in either notation, with the instruction set `instructions`.

    Errors are added to `report`. The result is valid only if there are none.
    """
    is_list_notation = is_list(source.text)
    if error := find_code_around_list(source, is_list_notation):
        # An editor still needs the tokens for syntax highlighting.
        list(LIST_LEXER.tokens(source, NullReport(report.notes)))
        report.add(error)
        return None
    parser = Parser(source, instructions, report)
    if is_list_notation:
        parser.parse_list()
    else:
        parser.parse_lines()
    if len(parser.statements) > limits.MAX_INSTRUCTIONS:
        report.report_instruction_limit(parser.statements[limits.MAX_INSTRUCTIONS].head.span)
        return None
    listing = _OperandResolver(parser, is_list_notation, report).build_listing()
    if report.error_count:
        explain_operand_errors(report, OPERAND_SYNTAX)
        return None
    assembly = StackMachineAssembly(source, listing)
    if assembly.has_more_locals(limits.MAX_REGISTERS):
        report.error(
            f"the program has more than the limit of {limits.MAX_REGISTERS:,} locals", Span(source, 0, 0)
        )
    return assembly


class _OperandResolver:
    """The assembler's second pass, which converts parsed statements to instructions."""

    def __init__(self, parser: Parser, is_list_notation: bool, report: Report) -> None:
        """Assign addresses to the statements of `parser`. Errors go to `report`."""
        self._parser = parser
        self._is_list_notation = is_list_notation
        self._report = report
        # The address of each statement, and then that of the end of the code.
        self._addresses = [
            0,
            *accumulate(count_cells(statement.declaration) for statement in parser.statements),
        ]
        self._index_by_address = {address: index for index, address in enumerate(self._addresses)}
        self._scope = Scope()
        self._index_by_label: dict[Definition, int] = {}
        # Maps the index of each instruction that uses a label as a value to the index of that label.
        self._label_values: dict[int, int] = {}

    def build_listing(self) -> Listing:
        """Define the labels, resolve every operand and the entry point, and return the program."""
        if self._report.notes:
            self._report.notes.top = self._scope
        for token, index in self._parser.labels:
            label = Definition(Role.LABEL, token.text.removeprefix(":"), token, self._scope)
            self._scope.operands.define(label, Case.INSENSITIVE, self._report)
            self._index_by_label[label] = index
        labels = {
            fold_case(label.name): (label.token, index) for label, index in self._index_by_label.items()
        }
        instructions = [
            self._build_instruction(statement, index)
            for index, statement in enumerate(self._parser.statements)
        ]
        start_index = 0
        if self._parser.entry:
            # The operand of `:entry` belongs to no instruction. Only a `Kind.VALUE` operand uses `index`.
            start_index = int(self._evaluate_operand(Kind.LABEL, self._parser.entry, index=-1))
        elif MAIN in labels and not self._is_list_notation:
            _, start_index = labels[MAIN]
        return Listing(instructions, self._addresses, labels, self._label_values, start_index)

    def _build_instruction(self, statement: Statement, index: int) -> Instruction:
        """Return the instruction for `statement`, which is at `index`."""
        declaration, head, operand = statement
        arguments: tuple[int | str, ...] = ()
        if operand:
            arguments = tuple([self._evaluate_operand(kind, operand, index) for kind in declaration.kinds])
        return Instruction(declaration, arguments, head.get_span_through(operand or head))

    def _evaluate_operand(self, kind: Kind, token: Token, index: int) -> int | str:
        """Return the value of `token` as a `kind` operand of the instruction at `index`, or 0 on an error."""
        if token.kind == INVALID:
            return 0
        try:
            if kind is Kind.VALUE:
                return self._evaluate_value(token, index)
            return self._resolve_target(token) if kind is Kind.LABEL else parse_local_number(token)
        except ParseError as error:
            error.report_to(self._report)
            return 0

    def _evaluate_value(self, token: Token, index: int) -> int | str:
        """Return the string, integer or label address that `token` denotes in the instruction at `index`."""
        if token.text.startswith('"'):
            return parse_string_literal(token)
        if (number := parse_integer_token(token)) is not None:
            return number
        if label := find_label(token, Kind.VALUE, self._scope, self._is_list_notation):
            label_index = self._index_by_label[label]
            self._label_values[index] = label_index
            return self._addresses[label_index]
        if token.text[0] in "+0123456789" + DASHES:
            raise ParseError(f"{quote(token.text)} is not an integer", token)
        raise self._create_unknown_label_error(token, ', or write `"..."` for a string')

    def _resolve_target(self, token: Token) -> int:
        """Return the index of the instruction that `token`, a label or an address, refers to."""
        if label := find_label(token, Kind.LABEL, self._scope, self._is_list_notation):
            return self._index_by_label[label]
        address = parse_integer_token(token)
        if address is None:
            raise self._create_unknown_label_error(token)
        # An earlier error may have dropped a statement, which shifts all later addresses.
        if address not in self._index_by_address and not self._report.error_count:
            raise ParseError(
                f"no instruction starts at the address {quote(token.text)}",
                token,
                "operands have addresses too",
            )
        return self._index_by_address.get(address, 0)

    def _create_unknown_label_error(self, token: Token, hint_suffix: str = "") -> ParseError:
        """Return the error for the undefined label `token`. `hint_suffix` extends the default hint."""
        name = token.text.removeprefix(":")
        definition = f":label, :{name}" if self._is_list_notation else f"{name}:"
        suggestion = self._report.suggest(name, self._scope.operands.by_name)
        hint = suggestion or f"define the label with {quote(definition)}{hint_suffix}"
        return ParseError(f"unknown label {quote(token.text)}", token, hint)


def find_label(token: Token, kind: Kind, scope: Scope, is_list_notation: bool) -> Definition | None:
    """Return the label in `scope` that `token` names as an operand of this `kind`, or None.

    A label can have a numeric name. A number refers to it only as a jump or call target in line assembly.
    """
    definitions = scope.find(token.text.removeprefix(":"), Case.INSENSITIVE)
    if not definitions:
        return None
    allows_numeric_name = kind is Kind.LABEL and not is_list_notation
    return definitions[0] if allows_numeric_name or parse_integer_token(token) is None else None
