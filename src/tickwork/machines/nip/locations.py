"""Debugger support for NIP: slots as watchable locations, and the display of values."""

from collections.abc import Callable
from itertools import islice

from tickwork.ir.nodes import Const, Step
from tickwork.ir.operations import INT
from tickwork.isa.cpu import Cpu
from tickwork.isa.locations import Register, Write
from tickwork.isa.values import Value
from tickwork.machines.nip.literals import format_string_literal
from tickwork.machines.nip.lowering import UNWRITTEN_SENTINEL, NipLowering, StepKind
from tickwork.machines.nip.module import Slot
from tickwork.machines.nip.values import Frame, Function, get_type

_MAX_DISPLAYED_ENTRIES = 20
_MAX_DISPLAYED_TRAILING_ZEROS = 8
_MAX_DISPLAYED_BYTES = 10_000


class SlotLocation(Register):
    """A slot of one function."""

    is_local = True

    def __init__(self, name: str, function_index: int, slot_number: int, lowering: NipLowering) -> None:
        """Refer to the slot `slot_number` of the function `function_index` in `lowering`, shown as `name`."""
        super().__init__(name, lowering.slot_variables[function_index][slot_number])
        analysis = lowering.analyses[function_index]
        self._body = analysis.body
        self._slot_number = slot_number
        self._lowering = lowering
        self._is_live_at_entry = analysis.is_live(slot_number, 0)

    def read(self, cpu: Cpu) -> Value:
        """Emit a read to `cpu` that yields the slot's initial value in place of `UNWRITTEN_SENTINEL`."""
        value = super().read(cpu)
        if self._is_live_at_entry:
            return value
        initial_value = Value(Const(self._body.get_initial_value(self._slot_number), INT))
        return cpu.compute_guarded([value != UNWRITTEN_SENTINEL], lambda: value, initial_value)

    def find_write(self, step: Step) -> Write | None:
        """Return the write of `step` to this slot, unless it only clears or restores the slot's variable."""
        kind, function_index, position = self._lowering.step_origins[step.address]
        write = super().find_write(step)
        if write is None or kind in (StepKind.END, StepKind.RETURN_VALUE, StepKind.TAIL_CALL):
            return None
        if kind not in (StepKind.START, StepKind.PROLOGUE):
            operation, arguments, _ = self._lowering.analyses[function_index].body.instructions[position]
            if kind is StepKind.RESTORE:
                is_destination = arguments[-1] == Slot(self._slot_number)
                return write._replace(value=None) if is_destination else None
            # Unless it is a tail call of the same function, a selection only clears the slots.
            if kind is StepKind.SELECT and arguments[-1] is not self._body.function:
                return None
            if kind is StepKind.INSTRUCTION and not operation.is_call:
                return write
        # The remaining steps enter this slot's function, so the old value belongs to another call.
        is_initializer = self._slot_number > 0 and isinstance(write.value, Const)
        return Write(write.condition, None, is_default=is_initializer)


def format_value(value: object, format_integer: Callable[[int], str], is_nested: bool = False) -> str:
    """Return the debugger's text for `value`, with integers formatted by `format_integer`.

    A dictionary that `is_nested` in another shows only its type, because dictionaries can form cycles.
    """
    match value:
        case None:
            return "bottom"
        case int():
            return format_integer(value)
        case bytes() | bytearray():
            # A partly filled input buffer ends in many zeros.
            content = value.rstrip(b"\0")
            zero_count = len(value) - len(content)
            if zero_count > _MAX_DISPLAYED_TRAILING_ZEROS:
                return f"{_format_string(content)} + {zero_count:,} zeros"
            return _format_string(value)
        case Function():
            return str(value)
        case Frame():
            return f"<frame of {value.function.name}>"
        case dict() if not is_nested:
            entries = [
                f"{format_integer(key)}: {format_value(item, format_integer, is_nested=True)}"
                for key, item in islice(value.items(), _MAX_DISPLAYED_ENTRIES)
            ]
            if len(value) > _MAX_DISPLAYED_ENTRIES:
                entries.append(f"and {len(value) - _MAX_DISPLAYED_ENTRIES:,} more")
            return "{" + ", ".join(entries) + "}"
    return str(get_type(value))


def _format_string(string: bytes | bytearray) -> str:
    """Return a literal for `string`, truncated to `_MAX_DISPLAYED_BYTES`."""
    literal = format_string_literal(string[:_MAX_DISPLAYED_BYTES])
    omitted_count = len(string) - _MAX_DISPLAYED_BYTES
    return f"{literal} + {omitted_count:,} more bytes" if omitted_count > 0 else literal
