"""A program as bytes at addresses, with its symbols and source locations."""

from bisect import bisect_right
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from tickwork.syntax.diagnostics import MacroCall
from tickwork.syntax.source import Source, Span


class Section(NamedTuple):
    """The `size` bytes from `address`, which start with `data` and are zero after it.

    Several sections share a `name` if the program sets an address, or reserves a large block in between.
    """

    name: str
    address: int
    data: bytes
    size: int
    is_executable: bool
    is_writable: bool

    @property
    def end(self) -> int:
        """The address after the last byte."""
        return self.address + self.size


class Symbol(NamedTuple):
    """The label `name` at `address` in the section named `section`. `size` reaches to the next label."""

    name: str
    address: int
    section: str
    size: int = 0
    is_global: bool = False
    # Whether the label is numeric or local to a macro call, so that its name may repeat within a file.
    is_temporary: bool = False
    span: Span | None = None


class SourceStatement(NamedTuple):
    """The statement at `span`, which became `size` bytes from `address` in an executable section.

    `call` is the innermost macro call that produced it. `mnemonic` is in lower case, and may be that of a
    pseudo-instruction or a data directive.
    """

    address: int
    size: int
    span: Span
    call: MacroCall | None
    mnemonic: str


class ProgramImage:
    """An assembled or loaded program, whose main file is `source`.

    `sections` and `statements` are sorted by address, and `symbols` are in source order. `entry` is the
    address at which execution must start, or None if the machine chooses it.
    """

    # The function at which a run starts in place of the main program, if any.
    called_function: Symbol | None = None

    def __init__(
        self,
        source: Source,
        sections: Sequence[Section],
        symbols: Sequence[Symbol],
        statements: Sequence[SourceStatement] = (),
        entry: int | None = None,
        string_encoding: str = "utf-8",
    ) -> None:
        self.source = source
        self.sections = sections
        self.symbols = symbols
        self.statements = statements
        self.entry = entry
        # The codec of the string literals, "utf-8" or "latin-1", which input and output use too.
        self.string_encoding = string_encoding

    def get_source_statements(self) -> Sequence[SourceStatement]:
        """Return the statements that have source text, by address. An executable's are read on demand."""
        return self.statements

    def find_statement(self, address: int) -> SourceStatement | None:
        """Return the statement that produced the text byte at `address`, or None if it has no source."""
        index = bisect_right(self.statements, address, key=lambda statement: statement.address) - 1
        if index >= 0 and address < self.statements[index].address + self.statements[index].size:
            return self.statements[index]
        return None

    def find_symbol(self, name: str) -> Symbol | None:
        """Return the symbol `name`: a global one if there is one, and otherwise the first."""
        return self._symbols_by_name.get(name)

    @cached_property
    def _symbols_by_name(self) -> dict[str, Symbol]:
        symbols: dict[str, Symbol] = {}
        for symbol in sorted(self.symbols, key=lambda symbol: (not symbol.is_global, symbol.is_temporary)):
            symbols.setdefault(symbol.name, symbol)
        return symbols
