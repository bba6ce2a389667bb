"""Partitions steps into functions, by the call graph.

Steps belong together if a jump or a branch connects them, unless it leads to the entry of a procedure. So a
function is usually one procedure. Compile time is superlinear in the size of a function, so a larger group is
divided further. The unit is then a whole loop wherever one fits, and the hottest units share the first
function. The other units are packed greedily, in topological order.
"""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence

from tickwork.analysis.components import find_connected_components
from tickwork.analysis.control_flow import ObservedFlow
from tickwork.analysis.loop_forest import ForestNode, Loop, get_header, get_members
from tickwork.backends.wasm.blocks import BlockMap, build_basic_blocks, count_steps
from tickwork.backends.wasm.loop_layout import build_loop_forest
from tickwork.ir.nodes import Code

# The hot function may be this many times as large as the others.
_HOT_SIZE_FACTOR = 2


def group_by_procedure(
    nodes: Collection[int], edges: Iterable[tuple[int, int]], flow: ObservedFlow
) -> list[set[int]]:
    """Return the groups of `nodes` that `edges` connect, ignoring those to a procedure entry of `flow`."""
    local_edges = (
        (source, target)
        for source, target in edges
        if target in nodes and target not in flow.procedure_entries
    )
    groups: dict[int, set[int]] = {}
    for node, representative in find_connected_components(nodes, local_edges).items():
        groups.setdefault(representative, set()).add(node)
    return list(groups.values())


def partition_steps(
    code: Code,
    addresses: Collection[int],
    flow: ObservedFlow,
    edge_counts: Mapping[tuple[int, int], int],
    max_steps: int,
) -> list[set[int]]:
    """Divide `addresses` of `code` into functions of about `max_steps` steps, by `flow` and `edge_counts`."""
    successors = {address: flow.predict_successors(code.get_step(address)) for address in addresses}
    edges = ((source, target) for source, targets in successors.items() for target in targets)
    functions = []
    for group in group_by_procedure(successors, edges, flow):
        if len(group) <= _HOT_SIZE_FACTOR * max_steps:
            functions.append(group)
            continue
        steps = {address: code.get_step(address) for address in group}
        blocks = build_basic_blocks(steps, successors, {}, (), edge_counts)
        functions += (
            {step.address for address in partition for step in blocks[address].steps}
            for partition in partition_blocks(blocks, max_steps)
        )
    return functions


def partition_blocks(blocks: BlockMap, max_steps: int) -> list[list[int]]:
    """Divide `blocks` into functions of about `max_steps` steps, and return the block addresses of each."""
    units = list(_split_large_loops(build_loop_forest(blocks).roots, blocks, max_steps))
    hot_units = _select_hot_units(units, blocks, _HOT_SIZE_FACTOR * max_steps)
    cold_units = [unit for unit in units if get_header(unit) not in hot_units]
    partitions = [list(hot_units.values()), *_pack_units(cold_units, blocks, max_steps)]
    return [
        [address for unit in partition for address in get_members(unit)]
        for partition in partitions
        if partition
    ]


def _split_large_loops(
    forest: Sequence[ForestNode], blocks: BlockMap, max_steps: int
) -> Iterator[ForestNode]:
    """Yield the nodes of `forest`, with each loop of more than `max_steps` steps replaced by its children."""
    for node in forest:
        if isinstance(node, Loop) and count_steps(blocks, node.members) > max_steps:
            yield from _split_large_loops(node.children, blocks, max_steps)
        else:
            yield node


def _select_hot_units(units: Sequence[ForestNode], blocks: BlockMap, max_steps: int) -> dict[int, ForestNode]:
    """Return the hottest `units`, and then their static successors, up to `max_steps` steps, by header."""

    def count_executions(unit: ForestNode) -> int:
        return sum(sum(blocks[address].edge_counts.values()) for address in get_members(unit))

    unit_by_address = {address: unit for unit in units for address in get_members(unit)}
    candidates = sorted(filter(count_executions, units), key=count_executions, reverse=True)
    selected: dict[int, ForestNode] = {}
    remaining_steps = max_steps
    # The list grows during the iteration, which makes it a breadth-first search.
    for unit in candidates:
        if (
            get_header(unit) not in selected
            and (size := count_steps(blocks, get_members(unit))) <= remaining_steps
        ):
            selected[get_header(unit)] = unit
            remaining_steps -= size
            for address in sorted(get_members(unit)):
                targets = blocks[address].steps[-1].targets
                candidates += [unit_by_address[target] for target in targets if target in unit_by_address]
    return selected


def _pack_units(units: Sequence[ForestNode], blocks: BlockMap, max_steps: int) -> list[list[ForestNode]]:
    """Divide `units` of `blocks` into consecutive groups of at most `max_steps` steps."""
    groups: list[list[ForestNode]] = [[]]
    group_size = 0
    for unit in units:
        size = count_steps(blocks, get_members(unit))
        if group_size + size > max_steps:
            groups.append([])
            group_size = 0
        groups[-1].append(unit)
        group_size += size
    return groups
