"""The result of a stack program, which is its operand stack."""

__lazy_modules__ = ["tickwork.ir.printer"]

from collections.abc import Mapping, Sequence
from typing import Any

from tickwork.ir.printer import format_value
from tickwork.isa.final_state import FinalStateReader
from tickwork.isa.stacks.lowering import StackLowering
from tickwork.isa.stacks.operand_stack import OperandStackReader
from tickwork.support.integers import format_decimal

_MAX_BRIEF_ENTRIES = 40


class StackStateReader(FinalStateReader):
    """Reads the field `stack`, whose first item is the top."""

    def __init__(self, lowering: StackLowering) -> None:
        super().__init__(lowering.variables)
        self._stack = OperandStackReader(lowering)

    def read_fields(self, values: Sequence[Any], address: int) -> dict[str, object]:
        return {"stack": self._stack.read_all(values, address)}

    def format_answer(self, fields: Mapping[str, Any], brief: bool) -> str:
        entries = fields["stack"]
        if not brief:
            return f"stack, top first: {format_value(entries, format_decimal)}\n"
        omitted_count = len(entries) - _MAX_BRIEF_ENTRIES
        suffix = f" and {omitted_count:,} more" if omitted_count > 0 else ""
        return f"stack, top first: {format_value(entries[:_MAX_BRIEF_ENTRIES])}{suffix}\n"
