"""The uses of instructions and library names in a program, for an exercise that forbids some of them."""

from typing import NamedTuple

from tickwork.syntax.diagnostics import MacroCall
from tickwork.syntax.source import Span

# The groups of names.
GADGETS = "gadgets"
PSEUDO_INSTRUCTIONS = "pseudo-instructions"


class Use(NamedTuple):
    """A reference in a program's own source to an instruction, or to a macro or function of a library."""

    # In lower case, and in the spelling that `Machine.expand_mnemonic` returns.
    name: str
    span: Span
    call: MacroCall | None = None
    # The group that the name belongs to, if any.
    group: str = ""
