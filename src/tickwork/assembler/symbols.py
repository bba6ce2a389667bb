"""The labels and constants of one file, and the expression trees that refer to them."""

from collections.abc import Callable, Hashable
from typing import NamedTuple

from tickwork.assembler.description import Relocation
from tickwork.assembler.lines import LocalName
from tickwork.syntax.cursor import ParseError
from tickwork.syntax.diagnostics import quote
from tickwork.syntax.lexer import Token
from tickwork.syntax.states import NUMBER


class SymbolEntry:
    """A label or a constant. It is created by its first use, and is undefined while `token` is None."""

    __slots__ = ("expression", "is_global", "is_temporary", "section", "token", "value")

    def __init__(self) -> None:
        # The name in the definition.
        self.token: Token | None = None
        # The address of a label, or the value of a constant, once it is known.
        self.value: int | None = None
        # The name of the section that `value` is an address in, or None for a plain number.
        self.section: str | None = None
        # The definition of a constant that could not be computed at once, or of a name from another file.
        self.expression: Expression | None = None
        self.is_global = False
        self.is_temporary = False


class Reference(NamedTuple):
    """The use of the symbol `entry` at `token`."""

    token: Token
    entry: SymbolEntry


class Operation(NamedTuple):
    """The binary operator at `token`, which applies `function` to `left` and `right`."""

    token: Token
    function: Callable[[int, int], int]
    left: Expression
    right: Expression


class RelocationCall(NamedTuple):
    """The operator `relocation` at `token`, applied to `operand` in a statement at `address`."""

    token: Token
    relocation: Relocation
    operand: Expression
    address: int


type Expression = int | Reference | Operation | RelocationCall


class SymbolTable:
    """The symbols of one file. `entries` has them by name, or by a tuple for a temporary label."""

    def __init__(self) -> None:
        self.entries: dict[Hashable, SymbolEntry] = {}
        # How often each numeric label has been defined so far.
        self._definition_counts: dict[str, int] = {}

    def get_entry(self, token: Token) -> SymbolEntry:
        """Return the symbol that the name `token` refers to, which may not be defined yet."""
        if isinstance(token, LocalName):
            return self._get_entry((token.text, token.call_number))
        return self._get_entry(token.text.removesuffix("@plt"))

    def get_numeric_entry(self, token: Token) -> SymbolEntry:
        """Return the numeric label that `token` refers to: the last one for `1b`, or the next for `1f`."""
        name = token.text[:-1]
        count = self._definition_counts.get(name, 0)
        return self._get_entry((name, count if token.text[-1] == "b" else count + 1))

    def _get_entry(self, key: Hashable) -> SymbolEntry:
        entry = self.entries.get(key)
        if entry is None:
            entry = self.entries[key] = SymbolEntry()
        return entry

    def define_label(self, token: Token) -> SymbolEntry:
        """Return the entry of the label that `token` defines, or raise `ParseError` if it is defined."""
        if token.kind == NUMBER:
            count = self._definition_counts[token.text] = self._definition_counts.get(token.text, 0) + 1
            entry = self._get_entry((token.text, count))
        else:
            entry = self.get_entry(token)
        if entry.token:
            raise create_duplicate_error(token, entry.token)
        entry.token = token
        entry.is_temporary = token.kind == NUMBER or isinstance(token, LocalName)
        return entry

    def define_constant(self, token: Token, expression: Expression) -> None:
        """Give the constant `token` the value `expression`. Earlier uses keep an earlier value."""
        entry = self.get_entry(token)
        if entry.token and entry.expression is None:
            raise create_duplicate_error(token, entry.token)
        if entry.token:
            entry = self.entries[token.text] = SymbolEntry()
        entry.token = token
        entry.expression = expression
        if isinstance(expression, int):
            entry.value = expression


def create_duplicate_error(token: Token, earlier: Token) -> ParseError:
    """Return the error for the definition `token`, which repeats the definition `earlier`."""
    span = earlier.span
    if span == token.span:
        hint = "this line is assembled more than once: is its file included twice?"
    else:
        location = f"on line {span.line}" if span.source is token.source else f"at {span}"
        hint = f"it is also defined {location}"
    return ParseError(f"{quote(token.text)} is defined twice", token, hint)
