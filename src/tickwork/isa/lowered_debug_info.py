"""Debug information for a machine with call frames."""

from collections.abc import Iterator, Sequence
from typing import Any

from tickwork.isa.debug_info import DebugInfo
from tickwork.isa.lowering import LoweredAssembly, Lowering
from tickwork.syntax.diagnostics import Caller
from tickwork.syntax.source import Span


class LoweredDebugInfo[L: Lowering](DebugInfo):
    """Unwinds the call frames of the lowering of `assembly`."""

    def __init__(self, assembly: LoweredAssembly[L]) -> None:
        super().__init__(assembly)
        self._lowering = assembly.lowering
        self._instructions = assembly.instructions

    def create_backtrace(self, values: Sequence[Any]) -> list[Caller]:
        return self._lowering.frames.build_backtrace(
            values, self._lowering.list_saved_variables, self._get_span
        )

    def unwind_frames(self, values: Sequence[Any]) -> Iterator[tuple[int, Sequence[Any]]]:
        return self._lowering.frames.unwind_stack(values, self._lowering.list_saved_variables)

    def _get_span(self, address: int) -> Span:
        return self._instructions[self._lowering.get_instruction_index(address)].span
