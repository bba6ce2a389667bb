"""Strongly connected components by Kosaraju's algorithm, and connected components by depth-first search."""

from collections.abc import Collection, Iterable, Iterator

from tickwork.analysis.graph import GetSuccessors, compute_predecessors, find_reachable_nodes


def find_strongly_connected_components(
    nodes: Collection[int], get_successors: GetSuccessors
) -> Iterator[frozenset[int]]:
    """Yield the strongly connected components of the graph on `nodes`, in topological order.

    An edge from `get_successors` that leaves `nodes` is ignored.
    """
    predecessors = compute_predecessors(nodes, get_successors)
    unassigned = set(nodes)
    for root in reversed(_compute_postorder(nodes, get_successors)):
        if root in unassigned:
            unassigned.remove(root)
            component = [root]
            for node in component:
                new_members = predecessors[node] & unassigned
                unassigned -= new_members
                component += new_members
            yield frozenset(component)


def _compute_postorder(nodes: Collection[int], get_successors: GetSuccessors) -> list[int]:
    """Return `nodes` in the postorder of a depth-first search that tries roots in ascending order."""
    postorder: list[int] = []
    unvisited = set(nodes)
    # The stack starts with a virtual root, whose successors are all nodes.
    stack = [(-1, iter(sorted(nodes)))]
    while stack:
        for successor in stack[-1][1]:
            if successor in unvisited:
                unvisited.remove(successor)
                stack.append((successor, iter(get_successors(successor))))
                break
        else:
            postorder.append(stack.pop()[0])
    return postorder[:-1]


def find_connected_components(nodes: Collection[int], edges: Iterable[tuple[int, int]]) -> dict[int, int]:
    """Map each of `nodes` to the lowest node of its component in the graph with the undirected `edges`."""
    neighbours: dict[int, list[int]] = {node: [] for node in nodes}
    for first, second in edges:
        neighbours[first].append(second)
        neighbours[second].append(first)
    representatives: dict[int, int] = {}
    for root in sorted(nodes):
        if root not in representatives:
            representatives |= dict.fromkeys(find_reachable_nodes(root, neighbours.__getitem__), root)
    return representatives
