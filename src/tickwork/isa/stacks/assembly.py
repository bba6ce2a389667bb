"""An assembled program of stack instructions."""

__lazy_modules__ = ["tickwork.isa.stacks.control_flow", "tickwork.isa.stacks.debug_info"]

from collections.abc import Collection, Mapping, Sequence
from functools import cached_property

from tickwork.isa.declarations import Instruction
from tickwork.isa.lowering import LoweredAssembly
from tickwork.isa.stacks.analysis import StackControlFlow
from tickwork.isa.stacks.control_flow import StackInstructionGraph
from tickwork.isa.stacks.debug_info import StackDebugInfo
from tickwork.isa.stacks.final_state import StackStateReader
from tickwork.isa.stacks.lowering import RETURN_REASON, StackLowering
from tickwork.syntax.source import Source


class StackAssembly(LoweredAssembly[StackLowering]):
    """The base of every machine whose instructions are declared with stack effects."""

    return_reason = RETURN_REASON

    def __init__(
        self,
        source: Source,
        instructions: Sequence[Instruction],
        start_index: int,
        indices_by_address: Mapping[int, int],
        indirect_targets: Collection[int],
    ) -> None:
        """Create the program of `instructions` from `source`. A run begins at the instruction `start_index`.

        `indices_by_address` maps the code addresses that a program computes with to instruction indices, and
        `indirect_targets` are the instructions whose address it takes.
        """
        super().__init__(source, instructions)
        self.start_index = start_index
        self._flow = StackControlFlow(instructions, start_index, indices_by_address, indirect_targets)

    def create_lowering(self, preserve_dead_locals: bool) -> StackLowering:
        return StackLowering(self._flow, preserve_dead_locals)

    def has_more_locals(self, max_count: int) -> bool:
        """Return whether the lowering has more than `max_count` locals, if possible without creating it."""
        # Each access adds at most one local, and the code for indirect calls one for each local number.
        access_count = sum(
            [len(summary.loaded_locals + summary.stored_locals) for summary in self._flow.summaries]
        )
        if access_count + len(self._flow.local_bits) <= max_count:
            return False
        return sum(map(len, self.lowering.locals.values())) > max_count

    @cached_property
    def final_state(self) -> StackStateReader:
        return StackStateReader(self.lowering)

    @cached_property
    def debug_info(self) -> StackDebugInfo:
        return StackDebugInfo(self)

    @cached_property
    def control_flow(self) -> StackInstructionGraph:
        return StackInstructionGraph(self._flow)
