"""A parsed program as nested scopes, one for the file and one for each macro body, with name lookup."""

import unicodedata
from collections.abc import Iterator
from enum import StrEnum
from functools import cached_property
from typing import NamedTuple, Protocol

from tickwork.syntax.lexer import Token
from tickwork.syntax.source import Span


class Case(StrEnum):
    """Whether names are case-sensitive. `CLOSEST` prefers an exact match, and else ignores case."""

    CLOSEST = "closest"
    SENSITIVE = "matters"
    INSENSITIVE = "ignored"


# Enum attribute access is slow, and these are used for every name.
_CASE_SENSITIVE = Case.SENSITIVE
_CASE_INSENSITIVE = Case.INSENSITIVE


class Role(StrEnum):
    """The kind of entity that a name refers to. Each value is the term that messages use."""

    LABEL = "label"
    ALIAS = "alias"
    PARAMETER = "parameter"
    MACRO = "macro"
    SCRATCH = "scratch register"
    FUNCTION = "function"
    SLOT = "slot"
    REGISTER = "register"
    # These are built in, and no program defines them.
    INSTRUCTION = "instruction"
    KEYWORD = "keyword"
    CONSTANT = "constant"


class Statement(NamedTuple):
    """An instruction or a macro call."""

    head: Token
    operands: list[Token]

    @property
    def span(self) -> Span:
        head, operands = self
        return head.get_span_through(operands[-1] if operands else head)


class Definition:
    """A name that the program introduces. An alias has a `value`, and a macro or a function a `body`."""

    __slots__ = ("body", "name", "role", "scope", "token", "value")

    value: Token
    body: Scope

    def __init__(self, role: Role, name: str, token: Token, scope: Scope) -> None:
        self.role = role
        self.name = name
        self.token = token
        self.scope = scope


class DefinitionReport(Protocol):
    """The part of `diagnostics.Report` that a symbol table uses."""

    def record_definition(self, definition: Definition) -> None:
        """Record `definition` for an editor."""

    def report_duplicate(self, definition: Definition, earlier: Definition, reason: str | None) -> None:
        """Report that `definition` repeats `earlier`."""


class Scope:
    """A lexical scope: a file, or the body of a macro or a function.

    `operands` and `macros` are its symbol tables, and `parameters` lists the parameters of a macro.
    """

    def __init__(self, outer: Scope | None = None, span: Span | None = None) -> None:
        """Create an empty scope inside `outer`.

        For a macro or a function, `span` reaches from its opening keyword to its closing keyword.
        """
        self.outer = outer
        self.span = span
        self.parameters: list[Definition] = []
        # The statements and labels, in source order.
        self.items: list[Statement | Definition] = []
        self.operands: SymbolTable = SymbolTable(outer.operands if outer else None)

    @cached_property
    def macros(self) -> SymbolTable:
        """The macro names, which form a namespace separate from operands."""
        return SymbolTable(self.outer.macros if self.outer else None)

    def find(self, name: str, case: Case, sigil: str = "") -> list[Definition]:
        """Return the definitions that the operand `name` may mean. After `sigil`, only parameters match."""
        bare_name = name.removeprefix(sigil)
        definitions = self.operands.find(bare_name, case)
        if bare_name != name and [definition.role for definition in definitions] != [Role.PARAMETER]:
            return []
        return definitions

    def walk(self) -> Iterator[Scope]:
        """Yield this scope and all scopes nested in it."""
        yield self
        for macro in self.macros.by_name.values():
            yield from macro.body.walk()


class SymbolTable:
    """One namespace of a scope: a symbol table whose lookups continue in `outer`."""

    def __init__(self, outer: SymbolTable | None) -> None:
        self.by_name: dict[str, Definition] = {}
        # The second table has only the lower-case names that several definitions share.
        self._first_by_lower_name: dict[str, Definition] = {}
        self._all_by_lower_name: dict[str, list[Definition]] = {}
        self.chain: tuple[SymbolTable, ...] = (self, *(outer.chain if outer else ()))

    def define(
        self,
        definition: Definition,
        case: Case,
        report: DefinitionReport,
        reason: str = "letter case does not count",
    ) -> None:
        """Add `definition`, or report a duplicate. `reason` explains a clash of different spellings."""
        name = definition.name if definition.name.isascii() else _normalize_nfc(definition.name)
        first = self._first_by_lower_name.setdefault(lower_name := name.lower(), definition)
        earlier = first if first is not definition and case is _CASE_INSENSITIVE else self.by_name.get(name)
        if earlier is None:
            self.by_name[name] = definition
            if first is not definition:
                self._all_by_lower_name.setdefault(lower_name, [first]).append(definition)
        else:
            report.report_duplicate(
                definition, earlier, None if _normalize_nfc(earlier.name) == name else reason
            )
        report.record_definition(definition)

    def find(self, name: str, case: Case) -> list[Definition]:
        """Return the definitions that `name` may refer to. More than one means that it is ambiguous."""
        name = name if name.isascii() else _normalize_nfc(name)
        if case is not _CASE_INSENSITIVE:
            for table in self.chain:
                if name in table.by_name:
                    return [table.by_name[name]]
        if case is not _CASE_SENSITIVE:
            lower_name = name.lower()
            for table in self.chain:
                if lower_name in table._first_by_lower_name:
                    return table._all_by_lower_name.get(lower_name) or [
                        table._first_by_lower_name[lower_name]
                    ]
        return []

    def list_visible_tables(self) -> list[dict[str, Definition]]:
        """Return this table and those of the enclosing scopes, innermost first."""
        return [table.by_name for table in self.chain]


def fold_case(name: str) -> str:
    """Return the key that all spellings of the case-insensitive `name` share."""
    return _normalize_nfc(name).lower()


def _normalize_nfc(name: str) -> str:
    return unicodedata.normalize("NFC", name)
