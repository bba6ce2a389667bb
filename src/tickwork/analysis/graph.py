"""Basic algorithms on a directed graph, which is given as integer nodes and a successor function."""

from collections.abc import Callable, Collection, Iterable, Iterator

type GetSuccessors = Callable[[int], Iterable[int]]


def compute_predecessors(nodes: Collection[int], get_successors: GetSuccessors) -> dict[int, set[int]]:
    """Map each of `nodes` to its predecessors. A `get_successors` edge that leaves them is ignored."""
    predecessors: dict[int, set[int]] = {node: set() for node in nodes}
    for node in nodes:
        for successor in get_successors(node):
            if successor in predecessors:
                predecessors[successor].add(node)
    return predecessors


def find_reachable_nodes(root: int, get_successors: GetSuccessors) -> Iterator[int]:
    """Yield `root` and each node that is reachable from it, once, by depth-first search.

    A node is yielded before `get_successors` is called for it, so the caller can stop at an invalid node.
    """
    discovered = {root}
    worklist = [root]
    while worklist:
        node = worklist.pop()
        yield node
        for successor in get_successors(node):
            if successor not in discovered:
                discovered.add(successor)
                worklist.append(successor)
