"""Assembles a source: parses it, expands its macros, and matches each statement to a declaration."""

__lazy_modules__ = ["tickwork.machines.ourmips", "tickwork.syntax.operand_syntax"]

from collections import defaultdict

from tickwork.isa.declarations import Declaration, Instruction, Kind
from tickwork.isa.dialects import ResolvedOptions
from tickwork.machines.ourmips import literals
from tickwork.machines.ourmips.assembly import OurMipsAssembly
from tickwork.machines.ourmips.bytecode import count_table_units
from tickwork.machines.ourmips.dialects import Dialect
from tickwork.machines.ourmips.error_reporter import ErrorReporter, get_argument_kind
from tickwork.machines.ourmips.instructions import INSTRUCTIONS, TEXT, L
from tickwork.machines.ourmips.parser import Parser
from tickwork.machines.ourmips.registers import parse_register
from tickwork.support.allocation import new_named_tuple
from tickwork.syntax.diagnostics import Report, quote
from tickwork.syntax.expansion import Argument, Expansion, MacroFrame
from tickwork.syntax.lexer import INVALID, STRING, Token
from tickwork.syntax.name_resolution import MacroRules
from tickwork.syntax.numbers import DASHES
from tickwork.syntax.operand_syntax import OperandSyntax, explain_operand_errors
from tickwork.syntax.scopes import Scope, Statement
from tickwork.syntax.source import Source
from tickwork.syntax.states import NUMBER

_OPERAND_SYNTAX = OperandSyntax(
    arithmetic_hint="write the result as one number, or compute it in a register with `addi` or `subi`",
    negation_hint="to subtract it, use `subi` or `sub`; subtracting from `zero` negates it",
    forbidden_in_names=DASHES + ".",
)
_BRANCH_RANGE = L.value_range.stop
# Enum attribute access is slow, and these are used for every operand.
_REGISTER = Kind.REGISTER
_LABEL = Kind.LABEL
_NUMBER = Kind.NUMBER
_TEXT = Kind.TEXT


def assemble(source: Source, options: ResolvedOptions, report: Report) -> OurMipsAssembly:
    """Assemble `source` in the dialect `options`. The result is valid only if `report` has no errors."""
    dialect = Dialect(options, report)
    error_reporter = ErrorReporter(dialect, report)
    rules = MacroRules(
        is_instruction=lambda statement: statement.head.text.lower() in INSTRUCTIONS.by_mnemonic,
        report_unknown=error_reporter.report_unknown_instruction,
        report_early=error_reporter.report_early_call,
        case=dialect.case,
        sigil="$",
    )
    expansion = Expansion(Parser(dialect, report).parse_program(source), rules, report)
    error_reporter.labels = {label.definition.name: label.definition for label in reversed(expansion.labels)}
    instructions = _Assembler(expansion, dialect, error_reporter, report).build_instructions()
    expansion.release_statements()
    explain_operand_errors(report, _OPERAND_SYNTAX)
    return OurMipsAssembly(source, instructions, expansion, options.quirks)


class _Assembler:
    """Converts the statements of `expansion` to instructions."""

    def __init__(
        self, expansion: Expansion, dialect: Dialect, error_reporter: ErrorReporter, report: Report
    ) -> None:
        self._expansion = expansion
        self._dialect = dialect
        self._error_reporter = error_reporter
        self._report = report
        # Numbers that need no diagnostic are cached by their text, and other literals by their token.
        self._plain_numbers: dict[str, int] = {}
        self._literals: dict[Token, int | str] = {}
        # For each scope, the valid operands whose value is the same in every expansion, keyed by their text.
        self._operand_caches: dict[Scope, dict[str, tuple[Kind, int | str]]] = defaultdict(dict)
        # The size of the string table so far, or None after its overflow has been reported.
        self._table_size: int | None = 0

    def build_instructions(self) -> list[Instruction]:
        """Return the program's valid instructions. Uncalled macros are checked too."""
        for statement, frame in self._expansion.uncalled_statements:
            # A macro from a shared collection may name a label that only its callers' programs have.
            if all(
                get_argument_kind(argument)
                for argument in self._expansion.resolve_arguments(statement, frame)
                if argument.value.kind != INVALID
            ):
                self._match_statement(statement, frame)
        instructions = []
        for address, statement in enumerate(self._expansion.statements):
            frame = self._expansion.frames[address]
            if instruction := self._match_statement(statement, frame):
                instructions.append(instruction)
                kinds = instruction.declaration.kinds
                if _LABEL in kinds:
                    self._check_branch_distance(instruction, address, statement, frame)
                elif _TEXT in kinds:
                    self._check_string_table(instruction)
        return instructions

    def _match_statement(self, statement: Statement, frame: MacroFrame) -> Instruction | None:
        """Return the instruction for `statement` in `frame`, or report why no declaration matches it."""
        head, operands = statement
        forms = INSTRUCTIONS.by_mnemonic[head.text.lower()]
        operand_cache = self._operand_caches[frame.scope]
        for declaration in forms:
            if len(kinds := declaration.kinds) != len(operands):
                continue
            values: list[int | str] = []
            for token in operands:
                kind = kinds[len(values)]
                cached = operand_cache.get(token.text)
                if cached and cached[0] is kind:
                    values.append(cached[1])
                    continue
                argument = self._expansion.resolve_argument(token, frame)
                if (value := self._evaluate_operand(argument, kind)) is None:
                    break
                values.append(value)
                is_cacheable = kind is _REGISTER or argument.value.text in self._plain_numbers
                if is_cacheable and argument.source_token is token:
                    operand_cache[token.text] = kind, value
            else:
                return new_named_tuple(Instruction, (declaration, tuple(values), statement.span, frame.call))
        self._report_mismatch(statement, frame, forms)
        return None

    def _report_mismatch(self, statement: Statement, frame: MacroFrame, forms: list[Declaration]) -> None:
        """Report why `statement` in `frame` matches none of `forms`."""
        arguments = self._expansion.resolve_arguments(statement, frame)
        kinds = forms[-1].kinds
        if len(arguments) != len(kinds):
            self._error_reporter.report_operand_count(statement, frame, forms)
            return
        invalid_indices = [
            index
            for index, argument in enumerate(arguments)
            if argument.value.kind != INVALID and self._evaluate_operand(argument, kinds[index]) is None
        ]
        self._error_reporter.report_operands(statement, frame, forms[-1], arguments, invalid_indices)

    def _evaluate_operand(self, argument: Argument, kind: Kind) -> int | str | None:
        """Return the value of `argument` as an operand of `kind`, or None if it is of another kind."""
        token = argument.value
        if kind is _REGISTER:
            return None if token.kind == INVALID else parse_register(token.text)
        if kind is _LABEL:
            return argument.address
        if token.kind != (NUMBER if kind is _NUMBER else STRING):
            return None
        if (number := self._plain_numbers.get(token.text)) is not None:
            return number
        if kind is _NUMBER and (number := literals.parse_plain_number(token.text)) is not None:
            self._plain_numbers[token.text] = number
            return number
        if token not in self._literals:
            self._literals[token] = (
                literals.parse_immediate(token, self._dialect, self._report)
                if kind is _NUMBER
                else literals.parse_string(token, self._report)
            )
        return self._literals[token]

    def _check_string_table(self, instruction: Instruction) -> None:
        """Add the string of `instruction` to the table's size, and report the first one that does not fit."""
        if self._table_size is None:
            return
        if self._table_size in TEXT.value_range:
            self._table_size += count_table_units(str(instruction.arguments[-1]))
            return
        self._table_size = None
        message = f"the strings before this one fill the table, whose last offset is {TEXT.value_range[-1]}"
        hint = "every `sysout` has its own copy, also in each call of a macro; use a subroutine"
        self._report.error(message, instruction.span, hint, instruction.call)

    def _check_branch_distance(
        self, instruction: Instruction, address: int, statement: Statement, frame: MacroFrame
    ) -> None:
        """Report the branch `instruction` at `address` if its target is out of range."""
        distance = int(instruction.arguments[-1]) - address
        if not -_BRANCH_RANGE <= distance < _BRANCH_RANGE:
            label = self._expansion.resolve_arguments(statement, frame)[-1].value
            hint = (
                f"the distance is {distance:+,} instructions, and a branch reaches from {-_BRANCH_RANGE:,} "
                f"to {_BRANCH_RANGE - 1:+,}; go by way of a `jmp` in between"
            )
            message = f"the label {quote(label.text)} is too far away"
            self._report.error(message, instruction.span, hint, instruction.call)
