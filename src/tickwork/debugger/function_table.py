"""Assigns each instruction to a function, for backtraces and for the scope of a watchpoint.

An entry point is the program's start or the target of a direct call. A function is the code that its entry
point reaches without passing through a call or another entry point. A label in the remaining code is taken as
the entry point of a function that is only called indirectly.
"""

from collections.abc import Sequence
from typing import NamedTuple

from tickwork.isa.assembly import Assembly


class Function(NamedTuple):
    # The label of the entry point, if it has one.
    name: str | None
    entry_index: int


class FunctionTable:
    """Maps the instruction indices of `assembly` to functions."""

    def __init__(self, assembly: Assembly) -> None:
        self.functions: list[Function] = []
        self._function_by_index: dict[int, Function] = {}
        self._successors = assembly.control_flow.list_successors()
        labels: dict[int, str] = {}
        for name, index in assembly.disassembler.iterate_symbols():
            labels.setdefault(index, name)
        callees = _find_callees(assembly)
        # Where calls are only a convention, a label on the first instruction may be just a loop header.
        is_start_a_function = assembly.call_depth_variable is not None or assembly.start_index in callees
        if not is_start_a_function and labels.get(assembly.start_index, "").lower() != "main":
            labels.pop(assembly.start_index, None)

        self._add_functions(
            [Function(labels.get(index), index) for index in sorted({assembly.start_index, *callees})]
        )
        for index, name in sorted(labels.items()):
            if index not in self._function_by_index:
                self._add_functions([Function(name, index)])

    def get_function(self, index: int) -> Function | None:
        """Return the function that contains the instruction at `index`."""
        return self._function_by_index.get(index)

    def find_function(self, name: str) -> Function | None:
        """Return the function called `name`. An exact match takes precedence over a case-insensitive one."""
        matches = [function for function in self.functions if (function.name or "").lower() == name.lower()]
        return min(matches, key=lambda function: function.name != name, default=None)

    def _add_functions(self, functions: Sequence[Function]) -> None:
        """Add `functions`, and assign to each the unassigned instructions that its entry point reaches."""
        instruction_count = len(self._successors)
        functions = [function for function in functions if function.entry_index < instruction_count]
        self.functions += functions
        self._function_by_index |= {function.entry_index: function for function in functions}
        for function in functions:
            worklist = [function.entry_index]
            while worklist:
                for successor in self._successors[worklist.pop()]:
                    if 0 <= successor < instruction_count and successor not in self._function_by_index:
                        self._function_by_index[successor] = function
                        worklist.append(successor)


def _find_callees(assembly: Assembly) -> set[int]:
    """Return the indices of the instructions that are called directly."""
    if assembly.call_depth_variable:
        return {edges.callee for edges in assembly.control_flow.list_edges() if edges.callee is not None}
    return {
        target
        for address in assembly.control_flow.inferred_call_sites
        for target in assembly.get_step(address).targets
    }
