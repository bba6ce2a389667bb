"""The result of a NIP program, which is the value that `main` returns."""

from collections.abc import Sequence
from typing import Any

from tickwork.isa.final_state import FinalStateReader
from tickwork.machines.nip.lowering import NipLowering, StepKind
from tickwork.machines.nip.values import convert_to_result


class NipStateReader(FinalStateReader):
    """Reads the field `result`, which is None until `main` has returned."""

    def __init__(self, lowering: NipLowering) -> None:
        super().__init__(lowering.variables)
        self._lowering = lowering

    def read_fields(self, values: Sequence[Any], address: int) -> dict[str, object]:
        has_returned = self._lowering.step_origins[address].kind is StepKind.FINISH
        return {
            "result": convert_to_result(values[self._lowering.transfer_variable.slot])
            if has_returned
            else None
        }
