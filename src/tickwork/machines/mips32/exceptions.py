"""Coprocessor 0: the instructions that raise or handle exceptions, and the entry into a handler."""

from collections.abc import Sequence

from tickwork.ir.nodes import FaultCause
from tickwork.isa.declarations import InstructionSet
from tickwork.isa.values import Value
from tickwork.machines.mips32 import registers
from tickwork.machines.mips32.cpu import Mips32Cpu
from tickwork.machines.mips32.encoding import (
    CODE,
    CONTROL,
    RS,
    RT,
    S16,
    encode_coprocessor,
    encode_regimm,
    encode_special,
)
from tickwork.risc.cpu import RiscCpu
from tickwork.risc.exceptions import ExceptionUnit
from tickwork.risc.text import INSTRUCTION_BYTES

EXCEPTION_INSTRUCTIONS = InstructionSet()
instruction = EXCEPTION_INSTRUCTIONS.declare

bad_address = Value(registers.BAD_ADDRESS)
status = Value(registers.STATUS)
cause_register = Value(registers.CAUSE)
epc = Value(registers.EPC)

# All interrupts are unmasked and enabled, in user mode.
INITIAL_STATUS = 0xFF11
_INTERRUPT_ENABLE = 1 << 0
_EXCEPTION_LEVEL = 1 << 1

# The code field of Cause has the exception code, and above it the keyboard's and the display's request.
_CODE_SHIFT = 2
_REQUEST_SHIFT = 6
_CODE_MASK = 0x37C
_BRANCH_DELAY = 1 << 31

_LOAD_ERROR = 4
_STORE_ERROR = 5
# The other causes, an invalid jump target and a stack overflow, end the run even if there is a handler.
_EXCEPTION_CODES = {
    FaultCause.MISALIGNED_LOAD: _LOAD_ERROR,
    FaultCause.UNMAPPED_LOAD: _LOAD_ERROR,
    FaultCause.MISALIGNED_STORE: _STORE_ERROR,
    FaultCause.UNMAPPED_STORE: _STORE_ERROR,
    FaultCause.READ_ONLY_STORE: _STORE_ERROR,
    FaultCause.SYSTEM_CALL: 8,
    FaultCause.BREAKPOINT: 9,
    FaultCause.ILLEGAL_INSTRUCTION: 10,
    FaultCause.OVERFLOW: 12,
    FaultCause.TRAP: 13,
}

# These pseudo-instructions expand to a check that ends in `break`.
_BREAK_REASONS = {
    **dict.fromkeys(("div", "divu", "rem", "remu"), "division by zero"),
    **dict.fromkeys(("mulo", "mulou"), "arithmetic overflow: the product does not fit 32 bits"),
}


class Coprocessor0(ExceptionUnit):
    """Delivers exceptions and interrupts to the handler at the byte address `handler_pc`."""

    def __init__(self, handler_pc: int) -> None:
        self._handler_pc = handler_pc

    def get_exception_code(self, cause: FaultCause, values: Sequence[int]) -> int | None:
        return _EXCEPTION_CODES.get(cause)

    def is_handler_start(self, pc: int) -> bool:
        return pc == self._handler_pc

    def get_interrupt_code(self, pending_lines: int, values: Sequence[int]) -> int | None:
        mode = values[registers.STATUS.slot] & (_INTERRUPT_ENABLE | _EXCEPTION_LEVEL)
        return pending_lines << _REQUEST_SHIFT if mode == _INTERRUPT_ENABLE else None

    def emit_entry(self, cpu: RiscCpu, code: Value, value: Value) -> None:
        cause = cause_register & ~(_CODE_MASK | _BRANCH_DELAY) | code << _CODE_SHIFT
        cpu[cause_register] = cause | _BRANCH_DELAY if cpu.is_in_delay_slot else cause
        cpu[epc] = cpu.pc - INSTRUCTION_BYTES if cpu.is_in_delay_slot else cpu.pc
        cpu[bad_address] = ((code == _LOAD_ERROR) | (code == _STORE_ERROR)).select(value, bad_address)
        cpu[status] = status | _EXCEPTION_LEVEL
        cpu.jump_to(self._handler_pc)


@instruction("mfc0", encode_coprocessor(0, 0x00), (RT, CONTROL), "rt = the register of coprocessor 0")
def move_from_coprocessor(cpu: RiscCpu, rt: Value, control: Value) -> None:
    cpu[rt] = control


@instruction("mtc0", encode_coprocessor(0, 0x04), (RT, CONTROL), "the register of coprocessor 0 = rt")
def move_to_coprocessor(cpu: RiscCpu, rt: Value, control: Value) -> None:
    cpu[control] = rt


@instruction("eret", encode_coprocessor(0, 0x10, 0x18), (), "leave the handler, and go to the address in EPC")
def return_from_exception(cpu: RiscCpu) -> None:
    cpu[status] = status & ~_EXCEPTION_LEVEL
    cpu.jump_to(epc, has_delay_slot=False)


@instruction("break", encode_special(0x0D), (CODE,), "raise a breakpoint exception with a code")
@instruction("break", encode_special(0x0D), (), "raise a breakpoint exception")
def raise_breakpoint(cpu: Mips32Cpu, code: int = 0) -> None:
    statement = cpu.image.find_statement(cpu.pc)
    reason = f"`break` was executed with the code {code}" if code else "`break` was executed"
    cpu.raise_exception(
        FaultCause.BREAKPOINT, _BREAK_REASONS.get(statement.mnemonic, reason) if statement else reason
    )


@instruction("teqi", encode_regimm(0x0C), (RS, S16), "trap if rs = s16")
@instruction("teq", encode_special(0x34), (RS, RT), "trap if rs = rt")
def trap_if_equal(cpu: RiscCpu, a: Value, b: Value | int) -> None:
    _trap_if(cpu, a == b, "equal to")


@instruction("tnei", encode_regimm(0x0E), (RS, S16), "trap if rs != s16")
@instruction("tne", encode_special(0x36), (RS, RT), "trap if rs != rt")
def trap_unless_equal(cpu: RiscCpu, a: Value, b: Value | int) -> None:
    _trap_if(cpu, a != b, "different from")


@instruction("tlti", encode_regimm(0x0A), (RS, S16), "trap if rs < s16")
@instruction("tlt", encode_special(0x32), (RS, RT), "trap if rs < rt")
def trap_if_less(cpu: RiscCpu, a: Value, b: Value | int) -> None:
    _trap_if(cpu, a < b, "less than")


@instruction("tltiu", encode_regimm(0x0B), (RS, S16), "trap if rs < s16, as unsigned numbers")
@instruction("tltu", encode_special(0x33), (RS, RT), "trap if rs < rt, as unsigned numbers")
def trap_if_less_unsigned(cpu: RiscCpu, a: Value, b: Value | int) -> None:
    _trap_if(cpu, a.is_less_unsigned(b), "less than")


@instruction("tgei", encode_regimm(0x08), (RS, S16), "trap if rs >= s16")
@instruction("tge", encode_special(0x30), (RS, RT), "trap if rs >= rt")
def trap_unless_less(cpu: RiscCpu, a: Value, b: Value | int) -> None:
    _trap_if(cpu, a >= b, "at least")


@instruction("tgeiu", encode_regimm(0x09), (RS, S16), "trap if rs >= s16, as unsigned numbers")
@instruction("tgeu", encode_special(0x31), (RS, RT), "trap if rs >= rt, as unsigned numbers")
def trap_unless_less_unsigned(cpu: RiscCpu, a: Value, b: Value | int) -> None:
    _trap_if(cpu, a.is_greater_or_equal_unsigned(b), "at least")


def _trap_if(cpu: RiscCpu, condition: Value, relation: str) -> None:
    """Raise a trap exception if `condition` holds. `relation` describes the condition in the message."""
    cpu.require(~condition, f"trap: the first operand is {relation} the second", cause=FaultCause.TRAP)
