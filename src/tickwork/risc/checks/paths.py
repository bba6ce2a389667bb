"""Follows the paths through a program's functions, to confirm the suspicions of `warnings`.

Lifting an instruction is slow, so the searches in a program share a budget, after which they find nothing.
"""

from collections.abc import Callable, Iterator

from tickwork.ir.nodes import Const, Expression, HostCall, Var
from tickwork.ir.operations import WORD
from tickwork.risc.checks.code import CodeInspector
from tickwork.risc.control_flow import RiscControlFlow
from tickwork.risc.successors import substitute_constants
from tickwork.syscalls.lifecycle import reject_number

_MAX_VISITED_INSTRUCTIONS = 1000
# Callees are searched for a return up to this depth of calls, and are then assumed to have none.
_MAX_CALL_DEPTH = 50


class PathFinder:
    """Searches the instructions of `code`, by their indices."""

    def __init__(self, code: CodeInspector) -> None:
        self._code = code
        self._control_flow = RiscControlFlow(code.program, 0)
        self._visited_indices: set[int] = set()
        self._can_return: dict[int, bool] = {}
        self._call_depth = 0

    def find_callee(self, index: int) -> int | None:
        """Return the function that the instruction `index` calls, if that is known."""
        return self._control_flow.find_edges(index).callee

    def is_return(self, index: int) -> bool:
        """Return whether control leaves the function after `index`, which may be a delay slot."""
        if self._code.program.steps.has_delay_slots:
            return index > 0 and self._code.get_transfer_step(index - 1).is_return
        return self._code.get_step(index).is_return

    def list_successors(self, index: int) -> list[int]:
        """Return the instructions that can follow `index` in its function, as far as that is certain."""
        if len(self._visited_indices) >= _MAX_VISITED_INSTRUCTIONS and index not in self._visited_indices:
            return []
        self._visited_indices.add(index)
        # A system call whose number is not a constant may be an exit.
        actions = self._code.get_step(index).actions
        if any(isinstance(action, HostCall) and action.function is reject_number for action in actions):
            return []
        edges = self._control_flow.find_edges(index)
        if edges.callee is not None and not self.can_return(edges.callee):
            return []
        return [target for target in edges.targets if target < len(self._code.program.text)]

    def walk_paths(self, start_index: int, is_barrier: Callable[[int], bool] | None = None) -> Iterator[int]:
        """Yield each instruction on a path from `start_index` that passes no barrier, calls aside."""
        worklist = [start_index]
        seen = set(worklist)
        for index in worklist:
            if index >= len(self._code.program.text) or (is_barrier and is_barrier(index)):
                continue
            yield index
            successors = [successor for successor in self.list_successors(index) if successor not in seen]
            seen.update(successors)
            worklist += successors

    def can_return(self, entry_index: int) -> bool:
        """Return whether a path leads from the function at `entry_index` to a return."""
        if entry_index not in self._can_return and self._call_depth < _MAX_CALL_DEPTH:
            # A recursion returns only if it has a path without the recursive call.
            self._can_return[entry_index] = False
            self._call_depth += 1
            self._can_return[entry_index] = any(map(self.is_return, self.walk_paths(entry_index)))
            self._call_depth -= 1
        return self._can_return.get(entry_index, False)

    def compute_stack_offsets(
        self, entry_index: int, is_function: Callable[[int], bool]
    ) -> dict[int, int] | None:
        """Return how far the stack pointer has moved after each instruction of the function `entry_index`.

        Callees are assumed to preserve it. Return None if an offset is not constant, or if a path leads to
        another instruction for which `is_function` holds.
        """
        stack_pointer = self._code.abi.stack_pointer
        offsets_before = {entry_index: 0}
        offsets_after = {}
        for index in self.walk_paths(entry_index):
            offset = self._evaluate_write(index, stack_pointer, offsets_before[index])
            if offset is None or (index != entry_index and is_function(index)):
                return None
            offsets_after[index] = offset
            for successor in self.list_successors(index):
                if offsets_before.setdefault(successor, offset) != offset:
                    return None
        return offsets_after if len(self._visited_indices) < _MAX_VISITED_INSTRUCTIONS else None

    def _evaluate_write(self, index: int, register: Var, old_value: int) -> int | None:
        """Return the value of `register` after `index`, if it follows from its `old_value` by an addition."""
        step = self._code.get_step(index)
        value = dict(step.writes).get(register)
        if value is None:
            return old_value
        constants: dict[Expression, Expression] = {}
        # A pseudo-instruction may load its immediate into a register first.
        if index and self._code.find_statement(index) == self._code.find_statement(index - 1):
            constants.update(self._code.get_step(index - 1).writes)
        results = [
            substitute_constants(value, constants | {register: Const(old_value + bias, WORD)})
            for bias in (0, 1)
        ]
        match results:
            case [Const(new_value), Const(biased_value)] if biased_value == new_value + 1:
                return int(new_value)
        return None
