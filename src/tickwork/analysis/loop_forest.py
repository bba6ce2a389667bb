"""Builds a loop nesting forest by recursive decomposition into strongly connected components.

Each component that has a cycle is a loop, and one of its nodes is chosen as the header. The components that
remain without the header are the inner loops. This is Bourdoncle's weak topological order. It needs no
dominator tree, so it also handles irreducible loops, which have side entries that bypass the header.
"""

from collections.abc import Callable, Collection, Iterator, Sequence
from typing import NamedTuple

from tickwork.analysis.components import find_strongly_connected_components
from tickwork.analysis.graph import GetSuccessors


class Loop(NamedTuple):
    """A strongly connected set of nodes with a header."""

    header: int
    # The header, then the other nodes and inner loops in topological order. Every edge leads forward in this
    # order, or back to the header of an enclosing loop.
    children: list[ForestNode]
    # All nodes of the loop, including those of inner loops.
    members: frozenset[int]


# A leaf, which is a node of the graph, or a loop.
type ForestNode = int | Loop


def get_header(forest_node: ForestNode) -> int:
    """Return the first graph node of `forest_node`."""
    return forest_node if isinstance(forest_node, int) else forest_node.header


def get_members(forest_node: ForestNode) -> Collection[int]:
    """Return all graph nodes of `forest_node`."""
    return (forest_node,) if isinstance(forest_node, int) else forest_node.members


class LoopForest:
    """The loops of a graph, and their nesting."""

    def __init__(
        self,
        nodes: Collection[int],
        get_successors: GetSuccessors,
        max_depth: int,
        choose_header: Callable[[frozenset[int]], int] = min,
    ) -> None:
        """Analyze the graph on `nodes` with the edges from `get_successors`.

        `choose_header` selects a loop's header from its members. A cycle that is nested in `max_depth` loops
        is not made a loop: its nodes become leaves, in ascending order.
        """
        self._get_successors = get_successors
        self._choose_header = choose_header
        # Whether `max_depth` left a cycle without a loop.
        self.is_truncated = False
        # The top-level nodes and loops, in topological order.
        self.roots = self._decompose_subgraph(frozenset(nodes), max_depth)

    def walk_loops(self) -> Iterator[Loop]:
        """Yield every loop, each before its inner loops."""
        worklist = [self.roots]
        while worklist:
            for forest_node in worklist.pop():
                if isinstance(forest_node, Loop):
                    yield forest_node
                    worklist.append(forest_node.children)

    def compute_enclosing_loops(self) -> dict[int, tuple[Loop, ...]]:
        """Map each graph node, in the forest's order, to the loops that contain it, outermost first."""
        return dict(_walk_leaves(self.roots, ()))

    def _decompose_subgraph(self, nodes: frozenset[int], remaining_depth: int) -> list[ForestNode]:
        """Return the forest of the subgraph on `nodes`, with loops nested at most `remaining_depth` deep."""
        forest: list[ForestNode] = []
        for component in find_strongly_connected_components(nodes, self._get_successors):
            lowest = min(component)
            if len(component) == 1 and lowest not in self._get_successors(lowest):
                forest.append(lowest)
            elif remaining_depth == 0:
                forest += sorted(component)
                self.is_truncated = True
            else:
                header = self._choose_header(component)
                body = self._decompose_subgraph(component - {header}, remaining_depth - 1)
                forest.append(Loop(header, [header, *body], component))
        return forest


def _walk_leaves(
    forest: Sequence[ForestNode], enclosing_loops: tuple[Loop, ...]
) -> Iterator[tuple[int, tuple[Loop, ...]]]:
    """Yield each leaf of `forest` with the loops that contain it, starting with `enclosing_loops`."""
    for forest_node in forest:
        if isinstance(forest_node, Loop):
            yield from _walk_leaves(forest_node.children, (*enclosing_loops, forest_node))
        else:
            yield forest_node, enclosing_loops
