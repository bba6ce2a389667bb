"""Detects a small loop that runs much longer than it did when its function was compiled.

The warm-up may see only the first, short runs of an inner loop, as in an insertion sort. That loop is then
not unrolled, although none of its edges is new to the profile.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from tickwork.analysis.loop_forest import Loop
from tickwork.backends.wasm.blocks import count_steps
from tickwork.backends.wasm.loop_layout import build_loop_forest
from tickwork.backends.wasm.region import CompilationRegion

type EdgeCounts = Mapping[tuple[int, int], int]

_MAX_LOOP_STEPS = 32
# A loop is watched if it was compiled for fewer iterations than the first number, until it has the second.
_SHORT_TRIP_COUNT = 12
_LONG_TRIP_COUNT = 48


class LoopEdges(NamedTuple):
    """The back edges and the exits of a loop, each as the guest addresses of its source and its target."""

    back_edges: Sequence[tuple[int, int]]
    exits: Sequence[tuple[int, int]]

    def estimate_trip_count(self, edge_counts: EdgeCounts) -> float:
        """Return the average number of iterations according to `edge_counts`."""
        exit_count = sum(edge_counts.get(edge, 0) for edge in self.exits)
        return sum(edge_counts.get(edge, 0) for edge in self.back_edges) / max(exit_count, 1)


def find_short_loops(region: CompilationRegion) -> list[LoopEdges]:
    """Return the small innermost loops of the compiled `region` that had a low trip count."""
    short_loops = []
    loops = [node for node in build_loop_forest(region.blocks).roots if isinstance(node, Loop)]
    # The list grows during the iteration.
    for loop in loops:
        inner_loops = [node for node in loop.children if isinstance(node, Loop)]
        loops += inner_loops
        if not inner_loops and count_steps(region.blocks, loop.members) <= _MAX_LOOP_STEPS:
            edges = _list_edges(region, loop)
            if edges.estimate_trip_count(region.inputs.profile.edge_counts) < _SHORT_TRIP_COUNT:
                short_loops.append(edges)
    return short_loops


def has_long_loop(loops: Sequence[LoopEdges], edge_counts: EdgeCounts) -> bool:
    """Return whether any of `loops` has a high trip count according to `edge_counts`."""
    return any(loop.estimate_trip_count(edge_counts) >= _LONG_TRIP_COUNT for loop in loops)


def _list_edges(region: CompilationRegion, loop: Loop) -> LoopEdges:
    """Return the back edges and the exits of `loop` in `region`."""
    back_edges = []
    exits = []
    for block in map(region.blocks.__getitem__, loop.members):
        for target in block.successors:
            edge = region.get_origin(block.steps[-1].address), region.get_origin(target)
            if target == loop.header:
                back_edges.append(edge)
            elif target not in loop.members:
                exits.append(edge)
    return LoopEdges(back_edges, exits)
