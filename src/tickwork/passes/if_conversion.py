"""Finds the candidates for if-conversion.

A hammock is a branch whose two arms meet again at a join point: a diamond, or a triangle if one arm is empty.
If-conversion executes both arms speculatively and selects the results of one. That costs a cycle for every
few steps, whereas a mispredicted branch costs about 15 cycles. The back end emits the converted code.
"""

from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple

from tickwork.ir import nodes
from tickwork.ir.nodes import Apply, Branch, Goto, Step

# The weight of a hammock is the estimated cost of executing both arms, in steps.
_MAX_WEIGHT = 12
_MAX_NESTING_DEPTH = 2
# A memory access costs more than another step, because it may stall later accesses.
_MEMORY_ACCESS_WEIGHT = 2
_EXPENSIVE_OPERATION_WEIGHT = 8
# A store is speculatable because the back end predicates it, by writing the old value back.
_SPECULATABLE_ACTIONS = nodes.Let, nodes.GuardedLet, nodes.Guard, nodes.Load, nodes.Store


class Hammock(NamedTuple):
    """A branch, its two arms, and the address at which they join."""

    branch: Step
    taken_arm: Arm
    not_taken_arm: Arm
    join_address: int

    def walk_steps(self) -> Iterator[Step]:
        """Yield the steps of both arms, including those of nested hammocks."""
        for item in (*self.taken_arm, *self.not_taken_arm):
            if isinstance(item, Hammock):
                yield item.branch
                yield from item.walk_steps()
            else:
                yield item

    @property
    def weight(self) -> int:
        """The estimated cost of executing both arms, in steps."""
        return sum(map(_estimate_weight, self.walk_steps()))


type Arm = tuple[Step | Hammock, ...]


def find_hammock(
    branch: Step, steps: Mapping[int, Step], can_speculate_access: Callable[[Step], bool]
) -> Hammock | None:
    """Return the cheapest hammock among `steps` at `branch`, or None if none is within `_MAX_WEIGHT`.

    `can_speculate_access` tells whether a step that accesses memory may be part of an arm.
    """
    return _HammockSearch(steps, can_speculate_access).find_hammock(branch, frozenset(), 0)


class _HammockSearch(NamedTuple):
    """A search that follows both successors of a branch, and intersects the addresses that they reach."""

    steps: Mapping[int, Step]
    can_speculate_access: Callable[[Step], bool]

    def find_hammock(self, branch: Step, stop_addresses: frozenset[int], depth: int) -> Hammock | None:
        """Return the cheapest hammock at `branch`, which is nested in `depth` others.

        It may join at one of `stop_addresses`, but may not contain one.
        """
        stop_addresses |= {branch.address}
        taken, not_taken = (self._find_arms(target, stop_addresses, depth) for target in branch.targets)
        candidates = (
            Hammock(branch, taken[join], not_taken[join], join) for join in taken.keys() & not_taken
        )
        best = min(candidates, key=lambda hammock: (hammock.weight, hammock.join_address), default=None)
        return best if best and best.weight <= _MAX_WEIGHT else None

    def _find_arms(self, address: int, stop_addresses: frozenset[int], depth: int) -> dict[int, Arm]:
        """Map each address that every path from `address` reaches to the speculatable arm up to it."""
        arms: dict[int, Arm] = {}
        arm: Arm = ()
        while address not in arms and len(arm) <= _MAX_WEIGHT:
            arms[address] = arm
            step = self.steps.get(address)
            if address in stop_addresses or step is None or not self._is_speculatable(step):
                break
            if isinstance(step.terminator, Goto):
                arm = *arm, step
                address = step.terminator.target
            elif depth < _MAX_NESTING_DEPTH and (
                nested := self.find_hammock(step, stop_addresses.union(arms), depth + 1)
            ):
                arm = *arm, nested
                address = nested.join_address
            else:
                break
        return arms

    def _is_speculatable(self, step: Step) -> bool:
        """Return whether `step` can be executed on any values, with its results discarded."""
        return (
            isinstance(step.terminator, Goto | Branch)
            and step.return_address is None
            and all(isinstance(action, _SPECULATABLE_ACTIONS) for action in step.actions)
            and not any(
                isinstance(node, Apply) and node.operation.can_trap for node in step.walk_expressions()
            )
            and (not step.uses_memory() or self.can_speculate_access(step))
        )


def _estimate_weight(step: Step) -> int:
    """Return the cost of executing `step` speculatively. A step that only jumps is free."""
    if any(isinstance(node, Apply) and node.operation.is_expensive for node in step.walk_expressions()):
        return _EXPENSIVE_OPERATION_WEIGHT
    if step.uses_memory():
        return _MEMORY_ACCESS_WEIGHT
    return 1 if step.writes or isinstance(step.terminator, Branch) else 0
