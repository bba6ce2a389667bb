"""The syntax tree: one body of statements for the program, and one for each macro."""

__lazy_modules__ = ["tickwork.machines.register.expressions"]

from typing import NamedTuple

from tickwork.machines.register.expressions import Expression
from tickwork.syntax.lexer import Token
from tickwork.syntax.source import Span

# The statement kind of a macro call.
CALL = "call"
# The token kind of a relative target, such as `+2`.
OFFSET = "offset"

# `NamedTuple` evaluates its annotations, but not a type alias, so this keeps the import lazy.
type _OptionalExpression = Expression | None


class ParsedStatement(NamedTuple):
    """A statement before name resolution. An omitted target is None."""

    # A mnemonic, or `CALL`.
    kind: str
    head: Token
    span: Span
    # The token and the normalized name of each register operand.
    registers: list[tuple[Token, str]]
    targets: list[Token | None]
    is_traced: bool = False
    # The reason of a `halt`, or the description of an `eval`.
    text: str = ""
    # The value of an `init`.
    number: int = 0
    expression: _OptionalExpression = None


class Body:
    """The contents of the macro `name`, whose definition covers `span`. Both are None for the program."""

    def __init__(self, name: Token | None = None, span: Span | None = None) -> None:
        self.name = name
        self.span = span
        self.parameters: list[Token] = []
        self.exits: list[Token] = []
        self.scratch: list[Token] = []
        self.statements: list[ParsedStatement] = []
        # Each label, with the index of the statement that it marks.
        self.labels: list[tuple[Token, int]] = []
        self.macros: list[Body] = []
