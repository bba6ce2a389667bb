"""User-mode traps, as RARS implements them: `utvec` has the handler, and bit 0 of `ustatus` enables it."""

from collections.abc import Sequence

from tickwork.ir.nodes import FaultCause
from tickwork.ir.operations import WORD_MASK
from tickwork.isa.values import Value
from tickwork.machines.rv32.registers import UCAUSE, UEPC, UIE, USTATUS, UTVAL, UTVEC
from tickwork.risc.cpu import RiscCpu
from tickwork.risc.exceptions import ExceptionUnit
from tickwork.risc.text import Text

# `ustatus` has the enable bit, and its value before the trap.
ENABLE_BIT = 1
PREVIOUS_ENABLE_SHIFT = 4

_EXCEPTION_CODES = {
    FaultCause.MISALIGNED_FETCH: 0,
    FaultCause.UNMAPPED_FETCH: 1,
    FaultCause.ILLEGAL_INSTRUCTION: 2,
    FaultCause.MISALIGNED_LOAD: 4,
    FaultCause.UNMAPPED_LOAD: 5,
    FaultCause.MISALIGNED_STORE: 6,
    FaultCause.UNMAPPED_STORE: 7,
    FaultCause.READ_ONLY_STORE: 7,
    FaultCause.STACK_OVERFLOW: 7,
    FaultCause.SYSTEM_CALL: 8,
}
# The number of the external interrupt is its bit in `uie`, and its index in a table of handlers.
_EXTERNAL_INTERRUPT = 8
_INTERRUPT_BIT = 1 << 31
# For an interrupt, `utval` is 0x40 from the keyboard and 0x80 from the display.
_DEVICE_LINE_SHIFT = 6
# These bits of `utvec` are nonzero if it points to a table with one instruction for each interrupt.
_MODE_MASK = 0b11


class TrapUnit(ExceptionUnit):
    """The trap registers of the program with `text`."""

    def __init__(self, text: Text) -> None:
        self._text = text

    def get_exception_code(self, cause: FaultCause, values: Sequence[int]) -> int | None:
        return _EXCEPTION_CODES.get(cause) if self._has_enabled_handler(values) else None

    def get_interrupt_code(self, pending_lines: int, values: Sequence[int]) -> int | None:
        is_enabled = values[UIE.slot] >> _EXTERNAL_INTERRUPT & 1 and self._has_enabled_handler(values)
        return _INTERRUPT_BIT | _EXTERNAL_INTERRUPT if is_enabled else None

    def emit_entry(self, cpu: RiscCpu, code: Value, value: Value) -> None:
        is_interrupt = code < 0
        is_vectored = is_interrupt & (Value(UTVEC) & _MODE_MASK != 0)
        base = Value(UTVEC) & ~_MODE_MASK
        cpu[Value(UCAUSE)] = code
        cpu[Value(UEPC)] = cpu.pc
        cpu[Value(UTVAL)] = is_interrupt.select(value << _DEVICE_LINE_SHIFT, value)
        cpu[Value(USTATUS)] = ENABLE_BIT << PREVIOUS_ENABLE_SHIFT
        cpu.jump_to(is_vectored.select(base + 4 * _EXTERNAL_INTERRUPT, base))

    def _has_enabled_handler(self, values: Sequence[int]) -> bool:
        """Return whether traps are enabled in `values`, and `utvec` points to an instruction."""
        handler_pc = values[UTVEC.slot] & WORD_MASK & ~_MODE_MASK
        return bool(values[USTATUS.slot] & ENABLE_BIT) and self._text.find_index(handler_pc) is not None
