"""The control-flow graph of a NIP program."""

from tickwork.isa.control_flow import ControlFlow
from tickwork.isa.views import InstructionEdges
from tickwork.machines.nip.analysis import UNKNOWN_CALLEE
from tickwork.machines.nip.indices import InstructionIndices
from tickwork.machines.nip.lowering import NipLowering
from tickwork.machines.nip.module import Module


class NipControlFlow(ControlFlow):
    """Takes the edges of `module` from the analyses of `lowering`."""

    def __init__(self, module: Module, indices: InstructionIndices, lowering: NipLowering) -> None:
        self._module = module
        self._indices = indices
        self._lowering = lowering

    def list_edges(self) -> list[InstructionEdges]:
        return [
            self._find_edges(function_index, position) for function_index, position in self._indices.positions
        ]

    def _find_edges(self, function_index: int, position: int) -> InstructionEdges:
        """Return the successors and the callee of `position` in the function `function_index`."""
        instructions = self._module.bodies[function_index].instructions
        instruction = instructions[position]
        successors = self._lowering.analyses[function_index].get_successors(position)
        fall_through_count = 1 if instruction.operation.can_fall_through else 0
        # A selection without a constant jump target is drawn as an edge to the end of the function.
        if instruction.operation.is_selection and len(successors) == fall_through_count:
            successors = [len(instructions), *successors]
        callee = self._lowering.call_graph.get_callee(instruction)
        callee_index = (
            None if callee is None or callee == UNKNOWN_CALLEE else self._indices.get_index(callee, 0)
        )
        targets = tuple(self._indices.get_index(function_index, successor) for successor in successors)
        return InstructionEdges(targets, callee=callee_index)
