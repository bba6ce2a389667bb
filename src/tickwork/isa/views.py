"""The records that describe a program to graphs and listings."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import NamedTuple

from tickwork.syntax.diagnostics import MacroCall


class NodeStyle(NamedTuple):
    """The label and shape of one node of a diagram."""

    text: str
    is_box: bool = False


class Diagram(ABC):
    """A graph notation with one node for each instruction. A branch not taken has a double arrowhead."""

    @abstractmethod
    def get_node_style(self, address: int) -> NodeStyle | None:
        """Return the node for `address`, which may be outside the program. With None, edges bypass it."""

    @abstractmethod
    def format_caption(self, call: MacroCall) -> str:
        """Return the label for the node of the macro call `call`, without its exits."""

    @abstractmethod
    def list_exits(self, call: MacroCall) -> Sequence[tuple[str, int]]:
        """Return the name and the target address of each exit of the outermost macro call `call`."""


class InstructionEdges(NamedTuple):
    """The outgoing edges of one instruction in the control-flow graph."""

    # The indices of the successors. A branch has two, and the taken one is first.
    targets: tuple[int, ...]
    # Whether it is an indirect jump, whose `targets` are inferred and may be incomplete.
    is_indirect: bool = False
    # The index of the first instruction of the function that it calls.
    callee: int | None = None


class Encoding(NamedTuple):
    """The address of an instruction as a listing shows it, and the bits or bytes of each of its fields."""

    address: str
    fields: Sequence[str] = ()
