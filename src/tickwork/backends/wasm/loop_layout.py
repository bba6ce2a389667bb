"""Arranges the basic blocks of one WebAssembly function as nested loops, for structured control flow.

A block is identified by the guest address of its first step. The loop nesting forest gives the order of the
blocks. This module chooses the CFG edges and the loop headers for that forest, and finds two kinds of entry:

- A function entry is a block at which a caller or the dispatcher can start the function.
- A side entry is a block of a loop, other than its header, that is entered from outside the loop. WebAssembly
  has no such branch, so `edges` routes it through a switch at the header of each loop that it enters.

An indirect edge leads from an indirect jump, such as a return, to a predicted target. Other edges are static.
A back edge that closes no loop of the forest is a tail call of the function, with its target as entry.
"""

from collections.abc import Collection, Mapping

from tickwork.analysis.graph import compute_predecessors
from tickwork.analysis.loop_forest import LoopForest
from tickwork.backends.wasm.blocks import BlockMap

# Heuristic limits on the loop nesting depth, which affect only speed. Each level adds a switch to the path
# of a side entry. The limit with indirect edges is lower, because a return is usually a side entry.
_MAX_DEPTH_WITH_STATIC_EDGES = 24
_MAX_DEPTH_WITH_INDIRECT_EDGES = 16


def build_loop_forest(blocks: BlockMap) -> LoopForest:
    """Return the loop forest of `blocks`, with as many of the indirect edges as the depth limit allows.

    Calls and returns produce deeply nested irreducible loops. If the forest exceeds the depth limit, the
    indirect edges that the profile has not recorded are dropped, and then all indirect edges.
    """
    all_edges = {address: block.successors for address, block in blocks.items()}
    static_edges = {
        address: block.successors if block.has_static_successors else () for address, block in blocks.items()
    }
    static_and_profiled_edges = {
        address: static_edges[address] or block.profiled_successors for address, block in blocks.items()
    }
    for edges in (all_edges, static_and_profiled_edges):
        if edges != static_edges:
            forest = _build_forest_from_edges(blocks, edges, _MAX_DEPTH_WITH_INDIRECT_EDGES)
            if not forest.is_truncated:
                return forest
    return _build_forest_from_edges(blocks, static_edges, _MAX_DEPTH_WITH_STATIC_EDGES)


def _build_forest_from_edges(
    blocks: BlockMap, edges: Mapping[int, tuple[int, ...]], max_depth: int
) -> LoopForest:
    """Return the forest of `blocks` with the successors `edges`, nested at most `max_depth` deep."""
    predecessors = compute_predecessors(blocks, edges.__getitem__)

    def choose_header(members: frozenset[int]) -> int:
        """Return the block of `members` that is entered most often, or the lowest address in a tie."""

        def estimate_entry_count(address: int) -> int:
            outside_predecessors = predecessors[address] - members
            # With add-one smoothing, the number of edges decides if there is no profile.
            return sum(1 + blocks[source].edge_counts.get(address, 0) for source in outside_predecessors)

        return max(sorted(members), key=estimate_entry_count)

    return LoopForest(blocks, edges.__getitem__, max_depth, choose_header)


class LoopLayout:
    """The loops of one function, its function entries, and the side entries of each loop."""

    def __init__(self, blocks: BlockMap, required_entries: Collection[int]) -> None:
        """Arrange `blocks`. Those whose addresses are in `required_entries` become function entries.

        The caller requires the targets of edges from other functions, and the steps that resume after a
        page fault.
        """
        forest = build_loop_forest(blocks)
        # The outermost loops and the blocks outside all loops, in the order of emission.
        self.roots = forest.roots
        # For each block, in the order of emission: the loops that contain it, outermost first.
        self.enclosing_loops = forest.compute_enclosing_loops()
        positions = {address: position for position, address in enumerate(self.enclosing_loops)}
        edges = [
            (source, target)
            for source in positions
            for target in blocks[source].successors
            if target in positions
        ]
        back_edge_targets = {target for source, target in edges if positions[target] <= positions[source]}
        without_predecessors = positions.keys() - {target for _, target in edges}
        # The function entries. Every cycle contains one, which allows on-stack replacement in any loop.
        self.entries = back_edge_targets | without_predecessors | (positions.keys() & required_entries)
        # The side entries of each loop, by header.
        self.side_entries: dict[int, set[int]] = {}
        # The source None stands for the function's prologue, which is outside every loop.
        prologue_edges = [(None, entry) for entry in self.entries]
        for source, target in [*edges, *prologue_edges]:
            for loop in self.enclosing_loops[target]:
                if source not in loop.members and target != loop.header:
                    self.side_entries.setdefault(loop.header, set()).add(target)
