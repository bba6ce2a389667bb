"""Declares the instructions of the Zicsr extension, and those that serve user-mode traps."""

from collections.abc import Callable

from tickwork.ir.nodes import Const, FaultCause
from tickwork.ir.operations import WORD
from tickwork.isa.values import Value, to_expression
from tickwork.machines.rv32.cpu import Rv32Cpu
from tickwork.machines.rv32.encoding import (
    CSR,
    CSR_IMMEDIATE,
    CSR_NAMES,
    INSTRUCTIONS,
    RD,
    RS1,
    SYSTEM,
    encode,
)
from tickwork.machines.rv32.registers import FFLAGS, FRM, TRAP_REGISTERS, UEPC, USTATUS
from tickwork.machines.rv32.traps import ENABLE_BIT, PREVIOUS_ENABLE_SHIFT

instruction = INSTRUCTIONS.declare

REGISTER_FORM = RD, CSR, RS1
IMMEDIATE_FORM = RD, CSR, CSR_IMMEDIATE

# The registers that hold a value of their own, and the masks of those with fewer than 32 bits.
_STORED_REGISTERS = {register.name: Value(register) for register in (FFLAGS, FRM, *TRAP_REGISTERS)}
_WRITE_MASKS = {"fflags": 0x1F, "frm": 0x7, "ustatus": ENABLE_BIT | ENABLE_BIT << PREVIOUS_ENABLE_SHIFT}
_FRM_SHIFT = 5
# A C library's start-up code accesses these machine-mode registers. They read as 0, and ignore writes.
_HARDWIRED_NAMES = "mstatus", "mie", "mtvec", "mhartid"
# The two highest bits of a read-only register's number are set.
_FIRST_READ_ONLY_NUMBER = 0xC00


def read_register(cpu: Rv32Cpu, name: str) -> Value:
    """Return the value of the control and status register `name`."""
    if name in _STORED_REGISTERS:
        return _STORED_REGISTERS[name]
    if name in _HARDWIRED_NAMES:
        return Value(Const(0, WORD))
    if name == "fcsr":
        return Value(FRM) << _FRM_SHIFT | Value(FFLAGS)
    if name.startswith("time"):
        low_word, high_word = cpu.features.system_calls.emit_clock_read(cpu)
    else:
        assert cpu.features.step_counter is not None
        counter = Value(cpu.features.step_counter)
        low_word = counter.as_word()
        high_word = counter.get_high_word()
    return high_word if name.endswith("h") else low_word


def write_register(cpu: Rv32Cpu, name: str, value: Value) -> None:
    """Write `value` to the writable bits of the control and status register `name`."""
    if name == "fcsr":
        write_register(cpu, "fflags", value)
        write_register(cpu, "frm", value >> _FRM_SHIFT)
    elif name in _STORED_REGISTERS:
        cpu[_STORED_REGISTERS[name]] = value & _WRITE_MASKS[name] if name in _WRITE_MASKS else value


def access_register(cpu: Rv32Cpu, rd: Value, number: int, update: Callable[[Value], Value] | None) -> None:
    """Copy the register `number` to `rd`, and replace it by the result of `update`, if that is given."""
    name = CSR_NAMES.canonical_names.get(number)
    if name is None:
        reason = f"there is no control and status register {number:#x} in user mode"
        cpu.raise_exception(FaultCause.ILLEGAL_INSTRUCTION, reason)
    elif update and number >= _FIRST_READ_ONLY_NUMBER:
        cpu.raise_exception(FaultCause.ILLEGAL_INSTRUCTION, f"`{name}` is read-only")
    else:
        old_value = read_register(cpu, name)
        cpu[rd] = old_value
        if update:
            write_register(cpu, name, update(old_value))


def is_zero(source: Value | int) -> bool:
    """Return whether `source` is the register `zero` or the immediate 0, with which no bits are written."""
    return to_expression(source, WORD) == Const(0, WORD)


@instruction("csrrw", encode(SYSTEM, 0b001), REGISTER_FORM, "rd = csr, and csr = rs1")
@instruction("csrrwi", encode(SYSTEM, 0b101), IMMEDIATE_FORM, "rd = csr, and csr = uimm")
def read_and_write(cpu: Rv32Cpu, rd: Value, csr: int, source: Value | int) -> None:
    access_register(cpu, rd, csr, lambda old_value: Value(to_expression(source, WORD)))


@instruction("csrrs", encode(SYSTEM, 0b010), REGISTER_FORM, "rd = csr, and set the bits of rs1 in csr")
@instruction("csrrsi", encode(SYSTEM, 0b110), IMMEDIATE_FORM, "rd = csr, and set the bits of uimm in csr")
def read_and_set(cpu: Rv32Cpu, rd: Value, csr: int, mask: Value | int) -> None:
    access_register(cpu, rd, csr, None if is_zero(mask) else lambda old_value: old_value | mask)


@instruction("csrrc", encode(SYSTEM, 0b011), REGISTER_FORM, "rd = csr, and clear the bits of rs1 in csr")
@instruction("csrrci", encode(SYSTEM, 0b111), IMMEDIATE_FORM, "rd = csr, and clear the bits of uimm in csr")
def read_and_clear(cpu: Rv32Cpu, rd: Value, csr: int, mask: Value | int) -> None:
    access_register(cpu, rd, csr, None if is_zero(mask) else lambda old_value: old_value & ~mask)


@instruction("uret", encode(SYSTEM, rs2=2), (), "return from a trap handler to uepc")
def return_from_trap(cpu: Rv32Cpu) -> None:
    cpu[Value(USTATUS)] = Value(USTATUS) >> PREVIOUS_ENABLE_SHIFT & ENABLE_BIT
    cpu.jump_to(Value(UEPC))


@instruction("wfi", encode(SYSTEM, funct7=0b0001000, rs2=5), (), "hint that the program awaits an interrupt")
def wait_for_interrupt(cpu: Rv32Cpu) -> None:
    pass
