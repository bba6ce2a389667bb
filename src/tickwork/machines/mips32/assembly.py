"""A MIPS32 program: its registers, its system calls and its exception handler."""

from tickwork.ir.nodes import Const, Var
from tickwork.ir.operations import WORD
from tickwork.isa.cpu import Cpu
from tickwork.isa.declarations import Operand
from tickwork.isa.values import Value
from tickwork.machines.mips32 import registers
from tickwork.machines.mips32.cpu import Mips32Cpu
from tickwork.machines.mips32.dialects import DOUBLE_ALIGNMENT_RULE, SYSTEM_CALLS_RULE
from tickwork.machines.mips32.exceptions import INITIAL_STATUS, Coprocessor0
from tickwork.machines.mips32.instructions import INSTRUCTIONS
from tickwork.machines.mips32.registers import ABI, CONTROL_REGISTERS, FLOAT_REGISTERS, GENERAL_REGISTERS
from tickwork.risc.assembly import RiscAssembly
from tickwork.risc.rules import get_setting
from tickwork.risc.steps import StepOrigin
from tickwork.syscalls import tables
from tickwork.syscalls.convention import CallRegisters, Convention

_HARDWIRED_ZERO = Const(0, WORD)
_SERVICE_TABLES = {"mars": tables.MARS, "spim": tables.SPIM}


def _write_single_result(cpu: Cpu, bits: Value) -> None:
    """Write the single with `bits` to `$f0`."""
    cpu[Value(FLOAT_REGISTERS[0])] = bits


def _write_double_result(cpu: Cpu, bits: Value) -> None:
    """Write the double with `bits` to `$f0` and `$f1`."""
    cpu[Value(FLOAT_REGISTERS[0])] = bits.as_word()
    cpu[Value(FLOAT_REGISTERS[1])] = bits.get_high_word()


_CALL_REGISTERS = CallRegisters(
    number=Value(ABI.results[0]),
    arguments=tuple(map(Value, ABI.arguments[:4])),
    result=Value(ABI.results[0]),
    stack_pointer=Value(ABI.stack_pointer),
    single_argument=Value(FLOAT_REGISTERS[12]),
    double_argument=Value(FLOAT_REGISTERS[12]).pack_with_high(Value(FLOAT_REGISTERS[13])),
    write_single=_write_single_result,
    write_double=_write_double_result,
)


class Mips32Assembly(RiscAssembly):
    """An assembled MIPS32 program."""

    abi = ABI
    instruction_set = INSTRUCTIONS

    def get_register(self, operand: Operand, number: int) -> Value:
        if operand.names is registers.FLOAT_NAMES:
            return Value(FLOAT_REGISTERS[number])
        if operand.names is registers.CONTROL_NAMES:
            return Value(CONTROL_REGISTERS.get(number, _HARDWIRED_ZERO))
        return Value(GENERAL_REGISTERS[number] if number else _HARDWIRED_ZERO)

    def create_cpu(self, origin: StepOrigin) -> Mips32Cpu:
        double_alignment = int(get_setting(self.options, DOUBLE_ALIGNMENT_RULE))
        return Mips32Cpu(self.steps, origin, self.delayed_target, self.image, double_alignment)

    def create_convention(self) -> Convention:
        return Convention(_SERVICE_TABLES[get_setting(self.options, SYSTEM_CALLS_RULE)], _CALL_REGISTERS)

    def create_exception_unit(self) -> Coprocessor0 | None:
        handler_pc = self.layout.exception_handler
        return None if self.text.find_index(handler_pc) is None else Coprocessor0(handler_pc)

    def create_initial_registers(self) -> dict[Var, int]:
        control_values = dict.fromkeys(CONTROL_REGISTERS.values(), 0) | {registers.STATUS: INITIAL_STATUS}
        return super().create_initial_registers() | control_values
