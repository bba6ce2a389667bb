"""The control-flow graph of a stack program."""

from tickwork.isa.control_flow import ControlFlow
from tickwork.isa.stacks.analysis import StackControlFlow
from tickwork.isa.views import InstructionEdges


class StackInstructionGraph(ControlFlow):
    """Takes the edges from the analysis `flow`, so that drawing a program does not lower it."""

    def __init__(self, flow: StackControlFlow) -> None:
        self._flow = flow

    def list_edges(self) -> list[InstructionEdges]:
        flow = self._flow
        edges = []
        for index in range(len(flow.summaries)):
            # A tail call is drawn as it was written, followed by the return that it skips.
            targets = [index + 1] if flow.is_tail_call(index) else flow.successors[index]
            # `flow` lists the fall-through edge first, and `InstructionEdges` the taken one.
            edges.append(InstructionEdges(tuple(reversed(targets)), callee=flow.callees.get(index)))
        return edges

    def is_tail_call(self, index: int) -> bool:
        return self._flow.is_tail_call(index)
