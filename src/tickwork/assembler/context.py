"""The state that the directives and instructions of one program share."""

from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

from tickwork.assembler.description import MachineDescription
from tickwork.assembler.evaluation import Evaluator, UndefinedSymbolError
from tickwork.assembler.expressions import ExpressionParser, skip_commas
from tickwork.assembler.forms import Form, FormTable
from tickwork.assembler.image import ProgramImage, SourceStatement
from tickwork.assembler.layout import KERNEL_SECTIONS, TEXT, Fragment, Layout
from tickwork.assembler.lines import Line, LocalName, join_tokens, report_error
from tickwork.assembler.operands import Argument, OperandParser
from tickwork.assembler.symbols import Expression, SymbolEntry, SymbolTable
from tickwork.syntax.cursor import ParseError
from tickwork.syntax.diagnostics import Report, quote
from tickwork.syntax.lexer import Token
from tickwork.syntax.source import Source, Span


class Unit:
    """One file with its includes, expanded to `lines`.

    `macros` and `equivalents` have the name token of each macro and each `.eqv`, for hints.
    """

    def __init__(self, lines: list[Line], macros: dict[str, Token], equivalents: dict[str, Token]) -> None:
        self.lines = lines
        self.macros = macros
        self.equivalents = equivalents
        self.symbols = SymbolTable()

    @cached_property
    def last_operands(self) -> set[str]:
        """The last operand of each statement, which is where a branch names its target."""
        return {line.tokens[-1].text for line in self.lines if len(line.tokens) > 1}

    @cached_property
    def macro_labels(self) -> set[str]:
        """The labels that are local to a macro call."""
        return {label.text for line in self.lines for label in line.labels if isinstance(label, LocalName)}


class InstructionFixup(NamedTuple):
    """The statement `line` of `unit` at `address` in `fragment`, to encode once labels are known."""

    unit: Unit
    line: Line
    fragment: Fragment
    address: int
    form: Form
    arguments: list[Argument]


class DataFixup(NamedTuple):
    """`repeat_count` integers of `size` bytes, each `expression` at `token`. See `InstructionFixup`."""

    unit: Unit
    line: Line
    fragment: Fragment
    address: int
    size: int
    repeat_count: int
    expression: Expression
    token: Token


class Context:
    """The state of assembling one program for the machine `description`. Errors go to `report`."""

    # The file and the statement that are being assembled.
    unit: Unit
    line: Line
    expressions: ExpressionParser
    operands: OperandParser
    # Whether data aligns itself to its size.
    aligns_data: bool
    # The registers that an instruction must not name at this point.
    reserved_registers: tuple[str, ...]
    # The data directive that a line without one continues.
    last_data_directive: str
    # Whether the current section is one that is not loaded, such as debugging information.
    is_discarding: bool
    # The section, and `is_discarding`, that each `.popsection` returns to.
    section_stack: list[tuple[str, bool]]
    # The same for `.previous`.
    previous_section: tuple[str, bool]
    # Whether the assembler fills delay slots, which `.set noreorder` leaves to the program.
    fills_delay_slots: bool

    def __init__(self, description: MachineDescription, report: Report) -> None:
        self.description = description
        self.rules = description.syntax
        self.report = report
        self.table = FormTable(description)
        self.layout = Layout(description)
        self.evaluator = Evaluator()
        # Every file that has been read, in that order.
        self.sources: list[Source] = []
        self.string_encoding = "utf-8"
        self.statements: list[SourceStatement] = []
        self.fixups: list[InstructionFixup | DataFixup] = []
        self.global_symbols: dict[str, SymbolEntry] = {}
        # The names in the `.globl` directives of the current file, each with its line.
        self.exports: list[tuple[Token, Line]] = []
        # The results that an editor shows: the form of the instruction at each span, and the valid program.
        self.chosen_forms: dict[Span, Form] = {}
        self.image: ProgramImage | None = None

    def has_directive(self, name: str) -> bool:
        """Return whether the dialect and the machine's sections allow the directive `name`."""
        is_missing_section = name in KERNEL_SECTIONS and not self.layout.has_section(name)
        return self.rules.has_directive(name) and not is_missing_section

    def start_unit(self, unit: Unit) -> None:
        """Reset the state that is local to a file, for the file `unit`."""
        self.unit = unit
        self.expressions = ExpressionParser(
            unit.symbols,
            self.rules,
            self.description.relocations,
            self.table.names.registers,
            self.layout.create_location,
        )
        self.operands = OperandParser(
            self.table.names, self.expressions, self.evaluator, self.rules, self.report_warning
        )
        self.aligns_data = True
        self.reserved_registers = self.rules.reserved_registers
        self.last_data_directive = ".word"
        self.is_discarding = False
        self.section_stack = []
        self.previous_section = TEXT, False
        self.fills_delay_slots = True
        self.exports = []
        self.layout.select_section(TEXT)

    def report_warning(self, warning: ParseError) -> None:
        """Report `warning` about the current statement."""
        report_error(self.report, warning, self.line, "warning")

    def parse_constant(self, tokens: list[Token], start: int) -> tuple[int, Token, int]:
        """Parse the expression at the index `start` of `tokens`, whose symbols must be defined already.

        Return its value, a token that covers it, and the index of the next operand.
        """
        start = skip_commas(tokens, start)
        expression, end = self.expressions.parse(tokens, start)
        try:
            value = self.evaluator.evaluate(expression)
        except UndefinedSymbolError as error:
            hint = "its value decides the addresses of what follows, so define it above this line"
            raise ParseError(f"{quote(error.token.text)} is not defined here", error.token, hint) from None
        return value, join_tokens(tokens[start], tokens[end - 1]), skip_commas(tokens, end)


# A function that runs a directive. It gets the tokens of the whole statement.
DirectiveHandler = Callable[[Context, list[Token]], None]
