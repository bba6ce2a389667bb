"""Draws a program's control flow. The edges come from the IR, so they are the ones that a run can take.

A unit is one instruction, or all that came from one macro call. A machine with a `Diagram` gets a node
for each unit. For any other, units that always follow each other are joined into basic blocks.
"""

from collections import Counter
from collections.abc import Sequence
from math import sqrt
from textwrap import fill
from typing import NamedTuple

from tickwork.graphs.graph import UNREACHED, Edge, EdgeStyle, Graph, Node, NodeStyle
from tickwork.ir.nodes import Status
from tickwork.isa.assembly import Assembly
from tickwork.isa.views import Diagram
from tickwork.support.integers import format_quantity
from tickwork.syntax.diagnostics import MacroCall

_START = "start"
_MAX_LINE_WIDTH = 60
_MAX_TEXT_LENGTH = 600
_MAX_ROWS = 40
_MAX_BLOCK_LABELS = 3
# More nodes than this, side by side, are too small to read on a slide.
_MAX_HORIZONTAL_NODES = 12


class _Successor(NamedTuple):
    """The target address of an edge, with the edge's style and label."""

    # None for an indirect jump whose targets are unknown.
    target: int | None
    style: EdgeStyle = EdgeStyle.PLAIN
    text: str = ""


def build_program_graph(assembly: Assembly, expand: bool, counts: Sequence[int] | None = None) -> Graph:
    """Return the graph of `assembly`. `expand` expands macro calls, and `counts` has execution counts."""
    flow = _ControlFlow(assembly, expand)
    diagram = assembly.disassembler.diagram
    graph = (
        _DiagramBuilder(flow, diagram).build_graph() if diagram else _BasicBlockBuilder(flow).build_graph()
    )
    return graph if counts is None else graph._replace(nodes=_apply_profile(graph.nodes, counts))


def _apply_profile(nodes: list[Node], counts: Sequence[int]) -> list[Node]:
    """Return `nodes`, each with its step count and its heat from the execution `counts`."""
    steps = [sum(counts[index] for index in node.indices) for node in nodes]
    max_steps = max(steps)

    def annotate_node(node: Node, count: int) -> Node:
        text = f"{node.text}\n{format_quantity(count, 'step') if count else 'never reached'}"
        # The square root keeps moderate counts visible beside the highest.
        return node._replace(text=text, heat=sqrt(count / max_steps) if count else UNREACHED)

    return [
        annotate_node(node, count) if node.indices else node for node, count in zip(nodes, steps, strict=True)
    ]


class _ControlFlow:
    """Groups the instructions of `assembly` into units. With `expand`, each instruction is a unit."""

    def __init__(self, assembly: Assembly, expand: bool) -> None:
        self.assembly = assembly
        # A unit is identified by its first address.
        self.units: dict[int, list[int]] = {}
        self.unit_of: dict[int, int] = {}
        self.calls: dict[int, MacroCall] = {}
        first_addresses: dict[MacroCall, int] = {}
        for address, instruction in enumerate(assembly.instructions):
            unit = address
            if instruction.call and not expand:
                unit = first_addresses.setdefault(instruction.call.outermost, address)
                self.calls[unit] = instruction.call.outermost
            self.unit_of[address] = unit
            self.units.setdefault(unit, []).append(address)
        self.instruction_edges = assembly.control_flow.list_edges()

    def list_successors(self, unit: int, taken: _Successor, not_taken: _Successor) -> list[_Successor]:
        """Return the successors of `unit`. `taken` and `not_taken` give the styles of a branch's edges."""
        successors: list[_Successor] = []
        for targets, is_indirect, _ in map(self.instruction_edges.__getitem__, self.units[unit]):
            if is_indirect:
                successors += [_Successor(target, EdgeStyle.DASHED) for target in targets or [None]]
            elif len(targets) == 2 and unit not in self.calls:
                successors += taken._replace(target=targets[0]), not_taken._replace(target=targets[1])
            else:
                successors += map(_Successor, targets)
        if unit in self.calls:
            # An edge back to its start is the macro's own loop, unless the call names it.
            successors = [
                successor
                for successor in successors
                if successor.target is None or self.unit_of.get(successor.target) != unit
            ]
        return list(dict.fromkeys(successors))


class _DiagramBuilder:
    """Builds a graph with one node for each unit of `flow` that `diagram` draws."""

    def __init__(self, flow: _ControlFlow, diagram: Diagram) -> None:
        self._flow = flow
        self._diagram = diagram
        # The nodes by address. The key -1 sorts the start node first.
        self._nodes = {-1: Node(_START, NodeStyle.START, "Start")}
        self._next_drawn_address: dict[int, int] = {}

    def build_graph(self) -> Graph:
        edges = [Edge(_START, self._add_node(0))]
        for unit in self._flow.units:
            if self._is_drawn(unit):
                source = self._add_node(unit)
                edges += [
                    Edge(source, self._add_node(target or 0), style, text)
                    for target, style, text in self._list_drawn_successors(unit)
                ]
        return Graph(
            [self._nodes[address] for address in sorted(self._nodes)],
            edges,
            is_horizontal=len(self._nodes) <= _MAX_HORIZONTAL_NODES,
        )

    def _list_drawn_successors(self, unit: int) -> list[_Successor]:
        """Return the successors of `unit`. Those of a macro call are labelled with the names of its exits."""
        successors = self._flow.list_successors(unit, _Successor(None), _Successor(None, EdgeStyle.ON_ZERO))
        if unit not in self._flow.calls:
            return successors
        exits = self._diagram.list_exits(self._flow.calls[unit])
        # A macro with two exits is drawn like a register machine's decrement, whose second exit is for 0.
        styles = [EdgeStyle.PLAIN, EdgeStyle.ON_ZERO] if len(exits) == 2 else [EdgeStyle.PLAIN] * len(exits)
        targets = {target for _, target in exits}
        named = [_Successor(target, style, name) for (name, target), style in zip(exits, styles, strict=True)]
        return (named if len(targets) > 1 else [_Successor(exits[0][1])]) + [
            successor for successor in successors if successor.target not in targets
        ]

    def _is_drawn(self, address: int) -> bool:
        return address in self._flow.calls or self._diagram.get_node_style(address) is not None

    def _add_node(self, address: int) -> str:
        """Add the first drawn node that control reaches from `address`, and return its name."""
        flow = self._flow
        skipped_addresses = []
        while not self._is_drawn(address):
            skipped_addresses.append(address)
            address = self._next_drawn_address.get(address, flow.instruction_edges[address].targets[0])
        self._next_drawn_address |= dict.fromkeys(skipped_addresses, address)
        name = f"n{address}"
        indices = tuple(flow.units.get(address, ()))
        if address in flow.calls:
            self._nodes[address] = Node(
                name, NodeStyle.CALL, _wrap_text(self._diagram.format_caption(flow.calls[address])), indices
            )
        elif diagram_style := self._diagram.get_node_style(address):
            if address not in flow.units:
                shape = NodeStyle.OUTSIDE
            elif diagram_style.is_box:
                shape = NodeStyle.BOX
            else:
                shape = NodeStyle.ROUND
            self._nodes[address] = Node(name, shape, _wrap_text(diagram_style.text), indices)
        return name


class _BasicBlockBuilder:
    """Builds a graph with one node for each basic block of `flow`."""

    def __init__(self, flow: _ControlFlow) -> None:
        self._flow = flow
        self._assembly = flow.assembly
        yes = _Successor(None, EdgeStyle.YES, "yes")
        no = _Successor(None, EdgeStyle.NO, "no")
        self._successors = {unit: flow.list_successors(unit, yes, no) for unit in flow.units}
        # Each block's units, and each unit's block. A block is identified by its first unit.
        self._blocks: dict[int, list[int]] = {}
        self._block_of: dict[int, int] = {}
        targets = [
            successor.target
            for successors in self._successors.values()
            for successor in successors
            if successor.target is not None
        ]
        callees = [edges.callee for edges in flow.instruction_edges if edges.callee is not None]
        predecessor_counts = Counter(
            flow.unit_of.get(target) for target in [self._assembly.start_index, *targets, *callees]
        )
        previous = None
        for unit in flow.units:
            is_only_successor = (
                previous is not None
                and self._successors[previous] == [_Successor(unit)]
                and predecessor_counts[unit] == 1
            )
            extends_block = is_only_successor and not self._assembly.disassembler.get_labels(unit)
            block = self._block_of[unit] = self._block_of[previous or 0] if extends_block else unit
            self._blocks.setdefault(block, []).append(unit)
            previous = unit
        self._exit_nodes: dict[str, Node] = {}

    def build_graph(self) -> Graph:
        nodes = [
            Node(
                f"n{block}",
                NodeStyle.BLOCK,
                self._format_block(units),
                tuple(index for unit in units for index in self._flow.units[unit]),
            )
            for block, units in self._blocks.items()
        ]
        edges = [Edge(_START, self._get_node_name(self._assembly.start_index))]
        for block, units in self._blocks.items():
            edges += [
                Edge(f"n{block}", self._get_node_name(target), style, text)
                for target, style, text in self._successors[units[-1]]
            ]
            callees = (
                self._flow.instruction_edges[index].callee
                for unit in units
                for index in self._flow.units[unit]
            )
            edges += [
                Edge(f"n{block}", self._get_node_name(target), EdgeStyle.DASHED, "call")
                for target in callees
                if target is not None
            ]
        start = Node(_START, NodeStyle.START, "Start")
        return Graph([start, *nodes, *self._exit_nodes.values()], list(dict.fromkeys(edges)))

    def _get_node_name(self, address: int | None) -> str:
        """Return the name of the node for `address`, and add an exit node if it is outside the program."""
        if address is not None and address in self._flow.unit_of:
            return f"n{self._block_of[self._flow.unit_of[address]]}"
        text = "a computed address" if address is None else "past the end"
        name = text.replace(" ", "_")
        is_normal_end = (
            address is not None and self._assembly.get_exit_reason(None, address).status is Status.HALTED
        )
        name = f"n{address}" if is_normal_end else name
        self._exit_nodes[name] = (
            Node(name, NodeStyle.BOX, "End") if is_normal_end else Node(name, NodeStyle.OUTSIDE, text)
        )
        return name

    def _format_block(self, units: list[int]) -> str:
        """Return the label of the block of `units`. The middle rows of a long block are omitted."""
        lines = [
            _truncate_text(f"{label}:")
            for label in self._assembly.disassembler.get_labels(units[0])[:_MAX_BLOCK_LABELS]
        ]
        if len(units) <= _MAX_ROWS:
            return "\n".join([*lines, *map(self._format_row, units)])
        kept_row_count = _MAX_ROWS // 4
        gap = f"... {len(units) - 2 * kept_row_count:,} more"
        return "\n".join(
            [
                *lines,
                *map(self._format_row, units[:kept_row_count]),
                gap,
                *map(self._format_row, units[-kept_row_count:]),
            ]
        )

    def _format_row(self, unit: int) -> str:
        if call := self._flow.calls.get(unit):
            span = call.span
            text = call.span.text
        else:
            span = self._assembly.instructions[unit].span
            text = self._assembly.disassembler.format_as_written(unit)
        return f"{span.line:>3}  " + _truncate_text(text.replace("\n", " "))


def _truncate_text(text: str, max_length: int = _MAX_LINE_WIDTH) -> str:
    return text if len(text) <= max_length else text[: max_length - 3] + "..."


def _wrap_text(text: str) -> str:
    return (
        text
        if len(text) <= _MAX_LINE_WIDTH
        else fill(_truncate_text(text, _MAX_TEXT_LENGTH), _MAX_LINE_WIDTH * 2 // 3)
    )
