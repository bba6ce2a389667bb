"""Inlines small procedures, by cloning their steps for one call site.

A clone has an address of its own, from `FIRST_CLONE_ADDRESS` upward, and an origin: the guest address at
which execution resumes if it exits there. The clone of a return is still an indirect jump, whose only
predicted target is the call's return address. So inlining assumes nothing about how a procedure returns.
Constant propagation usually resolves that jump.
"""

from collections.abc import Mapping
from graphlib import CycleError, TopologicalSorter
from typing import NamedTuple

from tickwork.analysis.calls import is_unconditional_call, list_local_successors
from tickwork.ir.builder import apply_operation
from tickwork.ir.nodes import Branch, Code, Const, Goto, IndirectJump, Step, Temp, walk_expressions
from tickwork.ir.operations import WORD

FIRST_CLONE_ADDRESS = 2**30


class InlinableProcedure(NamedTuple):
    """A procedure whose steps have `addresses`. The first is its entry."""

    addresses: list[int]
    has_loop: bool


def find_inlinable_procedure(code: Code, entry: int, max_steps: int) -> InlinableProcedure | None:
    """Return the procedure at `entry` of `code`.

    The result is None if it has more than `max_steps` steps, or an indirect jump that is neither a call nor a
    return.
    """
    successors: dict[int, tuple[int, ...]] = {}
    worklist = [entry]
    while worklist:
        address = worklist.pop()
        if address in successors:
            continue
        if len(successors) == max_steps or not 0 <= address < len(code):
            return None
        step = code.get_step(address)
        if is_unconditional_call(step):
            successors[address] = list_local_successors(step)
        elif isinstance(step.terminator, IndirectJump) and not step.is_return:
            return None
        else:
            successors[address] = step.targets
        worklist += successors[address]
    try:
        return InlinableProcedure(list(TopologicalSorter(successors).static_order())[::-1], has_loop=False)
    except CycleError:
        return InlinableProcedure([entry, *sorted(successors.keys() - {entry})], has_loop=True)


def find_base_case(steps: Mapping[int, Step], entry: int, max_steps: int) -> list[int] | None:
    """Return the shortest path in `steps` from `entry` to a return, without a call and within `max_steps`."""
    paths = [[entry]]
    visited = {entry}
    # The list grows during the iteration, which makes it a breadth-first search.
    for path in paths:
        step = steps.get(path[-1])
        if step is None or step.return_address is not None or len(path) > max_steps:
            continue
        if step.is_return:
            return path
        paths += ([*path, target] for target in step.targets if target not in visited)
        visited.update(step.targets)
    return None


def can_test_target(call: Step) -> bool:
    """Return whether the target of the indirect `call` can be computed before the step's actions."""
    assert isinstance(call.terminator, IndirectJump)
    return not any(isinstance(node, Temp) for node in walk_expressions([call.terminator.target]))


class Inliner:
    """Inlines calls in `steps`, and updates their CFG `successors`. Both are changed in place.

    `origins` receives the guest address of each clone.
    """

    def __init__(
        self, steps: dict[int, Step], successors: dict[int, tuple[int, ...]], origins: dict[int, int]
    ) -> None:
        self._steps = steps
        self._successors = successors
        self._origins = origins

    def inline_call(self, address: int, callee_steps: list[Step]) -> list[int]:
        """Make the call at `address` continue in clones of `callee_steps`, and return their addresses.

        `callee_steps` starts with the callee's entry. An indirect call must satisfy `can_test_target`, and
        remains a call for any other target. An edge that leaves `callee_steps` keeps its target.
        """
        call = self._steps[address]
        return_address = call.return_address
        assert return_address is not None
        if isinstance(call.terminator, IndirectJump):
            call = self._split_indirect_call(call, callee_steps[0].address)
        clones = {step.address: self._allocate_clone(step.address) for step in callee_steps}
        self._add_step(call._replace(terminator=Goto(clones[callee_steps[0].address]), return_address=None))
        for step in callee_steps:
            clone = step._replace(address=clones[step.address])
            if step.return_address is not None and is_unconditional_call(step):
                self._add_step(clone._replace(return_address=clones[step.return_address]))
                continue
            match step.terminator:
                case Goto(target):
                    self._add_step(clone._replace(terminator=Goto(clones.get(target, target))))
                case Branch(_, taken, not_taken) as branch:
                    branch = branch._replace(
                        taken=clones.get(taken, taken), not_taken=clones.get(not_taken, not_taken)
                    )
                    self._add_step(clone._replace(terminator=branch, return_address=None))
                case _:
                    self._steps[clone.address] = clone
                    self._successors[clone.address] = (return_address,) if step.is_return else ()
        return list(clones.values())

    def _split_indirect_call(self, call: Step, callee: int) -> Step:
        """Replace `call` by a test of its target, and return the copy that is reached if that is `callee`."""
        assert isinstance(call.terminator, IndirectJump)
        origin = self._origins.get(call.address, call.address)
        direct_call, other_call = (call._replace(address=self._allocate_clone(origin)) for _ in range(2))
        is_callee = apply_operation("eq", call.terminator.target, Const(callee, WORD))
        self._add_step(
            Step(call.address, (), (), Branch(is_callee, direct_call.address, other_call.address), cost=0)
        )
        self._add_step(other_call)
        return direct_call

    def _allocate_clone(self, origin: int) -> int:
        """Return an unused address for a clone of the step at the guest address `origin`."""
        address = FIRST_CLONE_ADDRESS + len(self._origins)
        self._origins[address] = origin
        return address

    def _add_step(self, step: Step) -> None:
        """Add or replace `step`, which is a call or has static successors."""
        self._steps[step.address] = step
        self._successors[step.address] = list_local_successors(step)
