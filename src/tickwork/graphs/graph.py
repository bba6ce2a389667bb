"""The graph data structure, and its DOT and SVG output. Every label is escaped here."""

from enum import Enum
from pathlib import Path
from typing import NamedTuple

from tickwork import limits
from tickwork.errors import UsageError
from tickwork.support.files.reader import StrPath
from tickwork.support.files.writer import OutputGuard
from tickwork.syntax.render import mask_control_characters

# Graphviz reads escapes such as `\N` and entities such as `&lt;` in any label.
# XML forbids the characters U+FFFE and U+FFFF.
_ESCAPES = str.maketrans({"\\": "\\\\", '"': '\\"', "&": "&amp;", "\ufffe": "\ufffd", "\uffff": "\ufffd"})
# Layered layout slows down steeply as edges span more nodes. From these totals on, it is first approximated,
# and then replaced by a force-directed layout.
_FAST_LAYOUTS = {10_000: "layout=sfdp, overlap=scale", 3500: "nslimit=1, mclimit=0.1, splines=line"}
_TEXT_COLOR = "#1f2937"
_MUTED_COLOR = "#6b7280"
_HEAT_COLORS = "#fffbeb", "#fef3c7", "#fde68a", "#fcd34d", "#fdba74", "#fb923c", "#f87171"

# The heat of a node that a profiled run never executed.
UNREACHED = -1.0


class NodeStyle(Enum):
    """The style of a node. Each value is a list of DOT attributes."""

    START = 'shape=box, style="filled,rounded", fillcolor="#dcfce7"'
    ROUND = 'shape=ellipse, style=filled, fillcolor="#dbeafe"'
    FINAL = 'shape=box, peripheries=2, height=0.3, style="filled,rounded", fillcolor="#fef3c7"'
    BOX = 'shape=box, style=filled, fillcolor="#fef3c7"'
    CALL = 'shape=box, style="filled,rounded", fillcolor="#ede9fe"'
    BLOCK = 'shape=box, style="filled,rounded", fillcolor="#f8fafc", margin="0.14,0.08", fontname=Courier'
    OUTSIDE = 'shape=box, style="filled,dashed", fillcolor="#fee2e2"'


class EdgeStyle(Enum):
    """The style of an edge. Each value is a list of DOT attributes."""

    PLAIN = ""
    ON_ZERO = "arrowhead=veevee"
    YES = 'color="#15803d", fontcolor="#15803d"'
    NO = 'color="#b91c1c", fontcolor="#b91c1c"'
    DASHED = f'style=dashed, color="{_MUTED_COLOR}", fontcolor="{_MUTED_COLOR}"'


class Node(NamedTuple):
    """A node with the DOT identifier `name` and the label `text`."""

    name: str
    shape: NodeStyle
    text: str
    # The indices of the instructions that it represents.
    indices: tuple[int, ...] = ()
    # In a profile: from 0 for the coldest to 1 for the hottest, or `UNREACHED`.
    heat: float | None = None


class Edge(NamedTuple):
    """An edge from the node named `source` to the node named `target`, with the label `text`."""

    source: str
    target: str
    style: EdgeStyle = EdgeStyle.PLAIN
    text: str = ""


class Graph(NamedTuple):
    """A control-flow graph or a state diagram, which can be written as DOT or SVG."""

    nodes: list[Node]
    edges: list[Edge]
    is_horizontal: bool = False
    output_guard: OutputGuard = OutputGuard()

    def __repr__(self) -> str:
        return f"<graph of {len(self.nodes)} nodes>"

    def _repr_svg_(self) -> str | None:
        """Return the SVG for a notebook, or None to make it show `__repr__`."""
        try:
            return self.svg()
        except UsageError:
            return None

    def dot(self) -> str:
        """Return the graph in Graphviz's DOT language."""
        node_indices = {node.name: index for index, node in enumerate(self.nodes)}
        total_edge_span = sum(
            abs(node_indices[edge.source] - node_indices[edge.target]) for edge in self.edges
        )
        layouts = [layout for threshold, layout in _FAST_LAYOUTS.items() if total_edge_span >= threshold]
        lines = [f"graph [{layouts[0]}]"] if layouts else []
        colors = f'color="{_TEXT_COLOR}", fontcolor="{_TEXT_COLOR}"'
        lines += [
            f"graph [rankdir={'LR' if self.is_horizontal else 'TB'}, nodesep=0.3, ranksep=0.4, pad=0.15]",
            f"node [fontname=Helvetica, fontsize=15, {colors}]",
            f"edge [fontname=Helvetica, fontsize=13, {colors}, arrowhead=vee]",
            *map(_format_node, self.nodes),
            *map(_format_edge, self.edges),
        ]
        return "digraph tickwork {\n" + "".join(f"    {line}\n" for line in lines) + "}\n"

    def get_dot_for_layout(self) -> str:
        """Return the DOT text, or raise `UsageError` if the graph is too large to lay out."""
        if len(self.nodes) + len(self.edges) > limits.MAX_GRAPH_ELEMENTS:
            raise UsageError(
                f"the graph has {len(self.nodes):,} nodes and {len(self.edges):,} edges, and the limit for "
                f"a picture is {limits.MAX_GRAPH_ELEMENTS:,} in all; DOT has no limit"
            )
        return self.dot()

    def svg(self) -> str:
        """Return the graph as an SVG document, or raise `UsageError` if it cannot be laid out."""
        dot = self.get_dot_for_layout()
        try:
            # The page imports this module, and Pyodide has no wasmtime.
            from tickwork.graphs.graphviz import render_svg
        except (ImportError, OSError, RuntimeError) as error:
            # wasmtime installs anywhere, but a 32-bit Python or an old system cannot load its library.
            raise UsageError(
                "drawing an SVG needs wasmtime, which cannot be loaded here; "
                "write a .dot file, and draw that with Graphviz: dot -Tsvg graph.dot -o graph.svg"
            ) from error
        try:
            return render_svg(dot, len(self.nodes) + len(self.edges))
        except Exception as error:  # A WebAssembly trap is not one of the wrapper's exception types.
            raise UsageError("Graphviz cannot lay this graph out; DOT can still be written") from error

    def save(self, path: StrPath) -> None:
        """Write the graph to `path`, whose extension selects the format: `.svg`, `.dot` or `.gv`."""
        formats = {".svg": self.svg, ".dot": self.dot, ".gv": self.dot}
        extension = Path(path).suffix.lower()
        if extension not in formats:
            raise UsageError(f"cannot tell the format from the name {path}: end it in {' or '.join(formats)}")
        content = formats[extension]().encode()
        # A symbolic link can lead to a file with another extension.
        self.output_guard.write_output(path, [content], lambda existing: existing.suffix.lower() == extension)


def _format_node(node: Node) -> str:
    attributes = [
        f"label={_format_label(node.text, is_left_aligned=node.shape is NodeStyle.BLOCK)}",
        node.shape.value,
    ]
    if node.shape not in (NodeStyle.BLOCK, NodeStyle.ROUND):
        # A viewer without Helvetica uses a wider font than Graphviz has measured, so the margin, in
        # inches, grows with the length of the longest line.
        margin = 0.1 + 0.012 * max(map(len, node.text.split("\n")))
        attributes.append(f'margin="{margin:.2f},0.06"')
    if node.heat == UNREACHED:
        attributes.append(f'fillcolor="#f3f4f6", color="#d1d5db", fontcolor="{_MUTED_COLOR}"')
    elif node.heat is not None:
        attributes.append(f'fillcolor="{_HEAT_COLORS[round(node.heat * (len(_HEAT_COLORS) - 1))]}"')
    return f"{node.name} [{', '.join(attributes)}]"


def _format_edge(edge: Edge) -> str:
    attributes = ", ".join(
        filter(None, [edge.text and f"label={_format_label(f'  {edge.text} ')}", edge.style.value])
    )
    statement = f"{edge.source} -> {edge.target}"
    return f"{statement} [{attributes}]" if attributes else statement


def _format_label(text: str, is_left_aligned: bool = False) -> str:
    lines = [mask_control_characters(line.expandtabs(1)).translate(_ESCAPES) for line in text.split("\n")]
    return '"' + ("\\l".join([*lines, ""]) if is_left_aligned else "\\n".join(lines)) + '"'
