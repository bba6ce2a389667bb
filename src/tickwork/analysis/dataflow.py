"""A generic iterative dataflow solver, using Kildall's worklist algorithm.

The worklist is a priority queue of node numbers. Nodes are numbered in program order, which approximates
reverse postorder, so a loop is usually stable before the code after it is visited.
"""

from collections.abc import Callable, Mapping
from heapq import heappop, heappush

from tickwork.analysis.graph import GetSuccessors


def solve_dataflow[State](
    initial_states: Mapping[int, State],
    get_successors: GetSuccessors,
    transfer: Callable[[int, State], State],
    join: Callable[[State, State], State],
    *,
    is_backward: bool = False,
    states: dict[int, State] | None = None,
) -> dict[int, State]:
    """Return the fixed point: the input state of each node that is reachable from `initial_states`.

    `transfer(node, state)` returns the node's output state, which flows to each of `get_successors(node)`.
    `join(old, new)` merges it with the state that is already there. Both must be monotone over a lattice of
    finite height, and must not modify their arguments. A state is never None.

    For a backward problem, pass the predecessor function as `get_successors`, and set `is_backward`, which
    visits the highest node first. To extend an earlier solution with new entry nodes, pass it as `states`;
    it is then updated in place.
    """
    if states is None:
        states = {}
    states.update(initial_states)
    # The worklist is a min-heap, so a backward problem stores negated node numbers.
    sign = -1 if is_backward else 1
    queued = set(initial_states)
    worklist = sorted(sign * node for node in queued)
    while worklist:
        node = sign * heappop(worklist)
        queued.remove(node)
        output = transfer(node, states[node])
        for successor in get_successors(node):
            old_state = states.get(successor)
            new_state = output if old_state is None else join(old_state, output)
            if new_state != old_state:
                states[successor] = new_state
                if successor not in queued:
                    queued.add(successor)
                    heappush(worklist, sign * successor)
    return states
