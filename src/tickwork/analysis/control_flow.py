"""The control-flow graph (CFG) of IR code within procedures. Its nodes are step addresses.

A call continues at its return address, and a return has no successor. Any other indirect jump has predicted
edges: its own hints, and the targets that a run has observed. Compiled code must handle every other target.
"""

__lazy_modules__ = ["tickwork.analysis.calls"]

from collections import deque
from collections.abc import Collection, Container, Iterable, Mapping, Set
from typing import NamedTuple

from tickwork.analysis.calls import is_unconditional_call, list_local_successors
from tickwork.analysis.graph import find_reachable_nodes
from tickwork.ir.nodes import Code, GuardedLet, Let, Step

# For the address of each indirect jump: the targets that it has taken.
type ObservedTargets = Mapping[int, Collection[int]]

# The number of steps after which `is_infinite_loop` abandons its search.
_MAX_INFINITE_LOOP_STEPS = 2000


class ObservedFlow(NamedTuple):
    """What is known about a program's indirect jumps and calls."""

    jump_targets: ObservedTargets
    # The targets and the return addresses of the known calls.
    procedure_entries: Set[int] = frozenset()
    return_addresses: Set[int] = frozenset()

    def predict_successors(self, step: Step) -> tuple[int, ...]:
        """Return the successors of `step` within its procedure. Predicted ones are in ascending order."""
        if is_unconditional_call(step):
            return list_local_successors(step)
        if targets := step.targets:
            return targets
        predicted = {*step.likely_targets, *self.jump_targets.get(step.address, ())}
        # A jump with a return hint can also be a switch, whose targets follow no call.
        return tuple(sorted(predicted - self.return_addresses))

    def add_calls(self, steps: Iterable[Step]) -> ObservedFlow:
        """Return a copy that also knows the calls among `steps`."""
        calls = list(filter(is_unconditional_call, steps))
        callees = {
            target for call in calls for target in call.targets or self.jump_targets.get(call.address, ())
        }
        return_addresses = {address for call in calls for address in list_local_successors(call)}
        return ObservedFlow(
            self.jump_targets, self.procedure_entries | callees, self.return_addresses | return_addresses
        )


def select_region(
    code: Code,
    hot_addresses: Iterable[int],
    max_cold_steps: int,
    flow: ObservedFlow,
    excluded_addresses: Container[int] = (),
    follows_calls: bool = False,
) -> set[int]:
    """Return `hot_addresses` and about `max_cold_steps` more addresses of `code`, by breadth-first search.

    The search follows the edges that `flow` predicts, and with `follows_calls` those to callees. It does not
    enter `excluded_addresses`.
    """
    region = set(hot_addresses)
    max_size = len(region) + max_cold_steps
    worklist = deque(sorted(region))
    while worklist and len(region) < max_size:
        step = code.get_step(worklist.popleft())
        for successor in (*flow.predict_successors(step), *(step.targets if follows_calls else ())):
            if successor not in region and successor not in excluded_addresses and 0 <= successor < len(code):
                region.add(successor)
                worklist.append(successor)
    return region


def is_infinite_loop(code: Code, start: int) -> bool:
    """Return whether no path in `code` from the address `start` reaches an exit, a guard or a side effect.

    The answer is conservative: it is False if too many steps are reachable.
    """
    reachable = find_reachable_nodes(start, lambda address: code.get_step(address).targets)
    for count, address in enumerate(reachable, 1):
        if count >= _MAX_INFINITE_LOOP_STEPS or not 0 <= address < len(code):
            return False
        step = code.get_step(address)
        if not step.targets or not all(isinstance(action, Let | GuardedLet) for action in step.actions):
            return False
    return True
