"""Matches calls with returns in IR code, and finds the recursive functions of a call graph.

A call is a step with a call hint. A program need not return as the hint says, so the results are predictions.
"""

from collections.abc import Collection, Mapping

from tickwork.analysis.components import find_strongly_connected_components
from tickwork.analysis.graph import find_reachable_nodes
from tickwork.ir.nodes import Branch, Code, IndirectJump, Step

# Bounds the search for returns, which would otherwise be quadratic if every function calls every other.
_MAX_RETURN_SEARCH_COST = 200_000


def is_unconditional_call(step: Step) -> bool:
    """Return whether `step` is a jump with a call hint. A conditional call is compiled as a branch."""
    return step.return_address is not None and not isinstance(step.terminator, Branch)


def list_local_successors(step: Step) -> tuple[int, ...]:
    """Return the static successors of `step` within its procedure. A call continues at its return address."""
    if step.return_address is None:
        return step.targets
    if isinstance(step.terminator, Branch) and step.terminator.not_taken != step.return_address:
        return step.return_address, step.terminator.not_taken
    return (step.return_address,)


def find_call_sites(code: Code) -> set[int]:
    """Return the addresses of the calls in `code`, excluding direct calls that never return."""
    steps = {address: code.get_step(address) for address in range(len(code))}
    return_addresses = {target for targets in infer_return_targets(steps).values() for target in targets}
    return {
        address
        for address, step in steps.items()
        if step.return_address is not None
        and (step.return_address in return_addresses or isinstance(step.terminator, IndirectJump))
    }


def infer_return_targets(steps: Mapping[int, Step]) -> dict[int, list[int]]:
    """Map each exit of a procedure in `steps`, which are keyed by address, to its return addresses.

    An exit is a step without static successors that is reachable from the procedure's entry, when nested
    calls are stepped over.
    """
    return_addresses_by_entry: dict[int, list[int]] = {}
    for address in sorted(steps):
        step = steps[address]
        if step.return_address is not None and step.targets:
            return_addresses_by_entry.setdefault(step.targets[0], []).append(step.return_address)

    def get_successors(address: int) -> tuple[int, ...]:
        return list_local_successors(steps[address]) if address in steps else ()

    return_targets: dict[int, list[int]] = {}
    cost = 0
    for entry, return_addresses in return_addresses_by_entry.items():
        for address in find_reachable_nodes(entry, get_successors):
            cost += 1
            if cost >= _MAX_RETURN_SEARCH_COST:
                return return_targets
            if address in steps and not get_successors(address):
                return_targets.setdefault(address, []).extend(return_addresses)
                cost += len(return_addresses)
    return return_targets


def find_recursive_groups(call_graph: Mapping[int, Collection[int]]) -> dict[int, frozenset[int]]:
    """Map each function to its strongly connected component in `call_graph`, which maps callers to callees.

    A call can reenter its caller exactly if the callee is in the caller's component.
    """
    components = find_strongly_connected_components(call_graph, call_graph.__getitem__)
    return {function: component for component in components for function in component}
