"""Chooses the trace trees that are linked into one Python function.

Recursion and nested loops leave a single tree after a few steps, and each transition to the next tree stores
and reloads the variables. Linked trees share their locals, and jump to each other's roots.
"""

from collections import deque
from collections.abc import Container
from typing import NamedTuple

from tickwork.analysis.control_flow import ObservedTargets
from tickwork.analysis.graph import compute_predecessors, find_reachable_nodes
from tickwork.ir.nodes import Code, StopReason

# The search for a cycle visits at most this many steps.
_MAX_VISITED_STEPS = 300

type _Graph = dict[int, list[int]]


class CyclicRegion(NamedTuple):
    """The `addresses` that lie on a cycle through one step. Each of those cycles has one of the `headers`."""

    addresses: frozenset[int]
    # Inner loops precede the loops around them.
    headers: list[int]


def find_cyclic_region(
    code: Code, root: int, allowed_addresses: Container[int], observed_targets: ObservedTargets
) -> CyclicRegion:
    """Return the cycles of `code` through `root` that stay within `allowed_addresses`.

    An indirect jump leads to its `observed_targets`.
    """
    successors: _Graph = {}
    worklist = deque([root])
    while worklist and len(successors) < _MAX_VISITED_STEPS:
        address = worklist.popleft()
        if address in successors or address not in allowed_addresses:
            continue
        step = code.get_step(address)
        if not isinstance(step.terminator, StopReason):
            successors[address] = list(step.targets) or sorted(observed_targets.get(address, ()))
            worklist += successors[address]
    if root not in successors:
        return CyclicRegion(frozenset(), [])
    predecessors = compute_predecessors(successors, successors.__getitem__)
    addresses = frozenset(find_reachable_nodes(root, predecessors.__getitem__))
    headers = _find_back_edge_targets(successors, addresses, root)
    # `root` is always a target, but it may lie on only one path through a loop that has another header.
    inner_addresses = addresses.difference(headers)

    def list_inner_successors(address: int) -> list[int]:
        return [target for target in successors[address] if target in inner_addresses]

    if root in headers and set(predecessors[root]).isdisjoint(
        find_reachable_nodes(root, list_inner_successors)
    ):
        headers.remove(root)
    return CyclicRegion(addresses, headers)


def _find_back_edge_targets(successors: _Graph, addresses: frozenset[int], root: int) -> list[int]:
    """Return the targets of the back edges among `addresses`, in the postorder of a search from `root`."""
    path = {root: iter(successors[root])}
    postorder: dict[int, None] = {}
    headers = set()
    while path:
        address = next(reversed(path))
        target = next(path[address], None)
        if target is None:
            del path[address]
            postorder[address] = None
        elif target in path:
            headers.add(target)
        elif target in addresses and target not in postorder:
            path[target] = iter(successors[target])
    return [address for address in postorder if address in headers]
