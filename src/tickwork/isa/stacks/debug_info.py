"""The debugger's names in a stack program: `top`, `stack[N]` and `local[N]`."""

import re
from collections.abc import Sequence
from typing import Any

from tickwork.errors import UsageError
from tickwork.isa.locations import Location
from tickwork.isa.lowered_debug_info import LoweredDebugInfo
from tickwork.isa.lowering import LoweredAssembly
from tickwork.isa.stacks.effects import Local
from tickwork.isa.stacks.layout import StepKind
from tickwork.isa.stacks.locations import LocalLocation, StackElementLocation
from tickwork.isa.stacks.lowering import StackLowering
from tickwork.isa.stacks.operand_stack import OperandStackReader

_MAX_TRACED_ENTRIES = 6
_LOCATION_PATTERN = re.compile(r"(local|stack)\[?([0-9]{1,9})\]?")


class StackDebugInfo(LoweredDebugInfo[StackLowering]):
    """Resolves the locals of the current call and the entries of the operand stack."""

    operand_stack: OperandStackReader
    array_names = ("local",)

    def __init__(self, assembly: LoweredAssembly[StackLowering]) -> None:
        super().__init__(assembly)
        self.operand_stack = OperandStackReader(assembly.lowering)

    def list_names(self, values: Sequence[Any], address: int) -> list[str]:
        numbered_locals = sorted(self._get_locals(address).items())
        return [
            f"local[{number}]"
            for number, local in numbered_locals
            if local.assigned_flag and values[local.assigned_flag.slot]
        ]

    def resolve_name(self, name: str, address: int) -> Location | None:
        match = _LOCATION_PATTERN.fullmatch("stack[0]" if name.lower() == "top" else name.lower())
        if match is None:
            return None
        number = int(match[2])
        if match[1] == "stack":
            return StackElementLocation(number, address, self._lowering)
        if local := self._get_locals(address).get(number):
            return LocalLocation(number, local, self._lowering)
        raise UsageError(f"the code here has no local {number}")

    def convert_string(self, text: str) -> object:
        return text

    def read_writes(self, address: int, values: Sequence[Any], next_address: int) -> dict[str, object] | None:
        kind, _, index, _ = self._lowering.step_origins[address]
        if kind is not StepKind.INSTRUCTION:
            return None
        entries, stack_size = self.operand_stack.read_top(values, next_address, _MAX_TRACED_ENTRIES)
        if stack_size > len(entries):
            entries.append(...)
        function_locals = self._get_locals(address)
        writes: dict[str, object] = {
            f"local {number}": values[function_locals[number].variable.slot]
            for number in self._lowering.flow.summaries[index].stored_locals
        }
        return writes | {"stack": entries}

    def _get_locals(self, address: int) -> dict[int, Local]:
        """Return the locals of the function that contains `address`, by number."""
        _, analysis, index, _ = self._lowering.step_origins[address]
        return self._lowering.locals[analysis.regions[index]]
