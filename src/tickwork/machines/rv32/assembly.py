"""An RV32 program. A scan of its machine code selects the system calls, and the state that is maintained."""

__lazy_modules__ = ["tickwork.syscalls.semihosting"]

from functools import cached_property

from tickwork.assembler.image import ProgramImage
from tickwork.ir.nodes import Const, FaultCause, Step, StopReason, Var
from tickwork.ir.operations import INT, WORD, WORD_MASK
from tickwork.isa.declarations import Operand
from tickwork.isa.dialects import ResolvedOptions
from tickwork.isa.floats import box_single, unbox_single
from tickwork.isa.values import Value
from tickwork.machines.rv32.cpu import Features, Rv32Cpu
from tickwork.machines.rv32.dialects import MISALIGNED_ACCESS_RULE, SYSTEM_CALLS_RULE
from tickwork.machines.rv32.encoding import CSR, CSR_NUMBERS, EBREAK, OPCODE_MASK, RD, SYSTEM
from tickwork.machines.rv32.instructions import INSTRUCTIONS
from tickwork.machines.rv32.registers import ABI, FA, FLOAT_NAMES, FRM, SP, A, F, X
from tickwork.machines.rv32.traps import TrapUnit
from tickwork.risc.assembly import RiscAssembly
from tickwork.risc.rules import get_setting
from tickwork.risc.steps import StepOrigin
from tickwork.runtime.state import State
from tickwork.syscalls import linux, tables
from tickwork.syscalls.convention import CallRegisters, Convention, ServiceTable
from tickwork.syscalls.semihosting import SEMIHOSTING

_SERVICE_TABLES = {
    "rars": tables.RARS,
    "venus": tables.VENUS,
    "ripes": tables.RIPES,
    "linux": tables.LINUX,
    # No C library uses Linux's numbers 1 to 12, so an executable also gets the console services of RARS.
    "executable": ServiceTable(
        {number: tables.RARS[number] for number in range(1, 13)} | tables.LINUX, tables.LINUX.unknown_service
    ),
}
# This instruction, `slli zero, zero, 31`, precedes the `ebreak` of a semihosting call.
_SEMIHOSTING_MARKER = 0x01F01013
_SEEK_NUMBER = 62
TARGET_OPTIONS = "-march=rv32imfd -mabi=ilp32d"


class Rv32Assembly(RiscAssembly):
    """An assembled program or a loaded executable."""

    abi = ABI
    instruction_set = INSTRUCTIONS

    def __init__(self, image: ProgramImage, options: ResolvedOptions, is_specialized: bool = True) -> None:
        """Load `image` with `options`. Unless it `is_specialized`, `fflags` and `frm` are always in use."""
        super().__init__(image, options)
        step_counter = None
        if self._find_csr_accesses("cycle", "cycleh", "instret", "instreth"):
            step_counter = Var("step_counter", len(self.variables), INT)
            self.variables = (*self.variables, step_counter)
        # An access whose destination is `zero` discards the value.
        reads_flags = any(map(RD.extract_field, self._find_csr_accesses("fflags", "fcsr")))
        misaligned_access = get_setting(options, MISALIGNED_ACCESS_RULE)
        self._features = Features(
            tracks_float_flags=reads_flags or not is_specialized,
            assumes_default_rounding=is_specialized and not self._find_csr_accesses("frm", "fcsr"),
            step_counter=step_counter,
            allows_misaligned_access=misaligned_access == "allow"
            or (misaligned_access == "auto" and self._is_executable),
            semihosting_pcs=frozenset(map(self.text.get_pc, self._semihosting_indices)),
            system_calls=self.system_calls,
        )

    def get_register(self, operand: Operand, number: int) -> Value:
        if operand.names is FLOAT_NAMES:
            return Value(F[number])
        return Value(X[number] if number else Const(0, WORD))

    def create_cpu(self, origin: StepOrigin) -> Rv32Cpu:
        return Rv32Cpu(self.steps, origin, self.delayed_target, self._features)

    def create_exception_unit(self) -> TrapUnit | None:
        return TrapUnit(self.text) if self._find_csr_accesses("utvec") else None

    def create_convention(self) -> Convention:
        setting = self._convention_name
        number, arguments = (A[0], A[1:5]) if setting in ("venus", "semihosting") else (A[7], A[:5])
        fa0 = Value(FA[0])
        registers = CallRegisters(
            number=Value(number),
            arguments=tuple(map(Value, arguments)),
            result=Value(A[0]),
            stack_pointer=Value(SP),
            single_argument=unbox_single(fa0),
            double_argument=fa0,
            write_single=lambda cpu, bits: cpu.__setitem__(fa0, box_single(bits)),
            write_double=lambda cpu, bits: cpu.__setitem__(fa0, bits),
            message_single=unbox_single(Value(FA[1])),
        )
        services = SEMIHOSTING if setting == "semihosting" else _SERVICE_TABLES[setting]
        if setting == "executable" and self.image.find_symbol("_lseek"):
            # newlib passes the arguments of `lseek`, although 32-bit Linux has `llseek` under this number.
            services = ServiceTable(services | {_SEEK_NUMBER: linux.seek_service}, services.unknown_service)
        return Convention(services, registers, uses_linux_stack=self._is_executable)

    def lift(self, address: int) -> Step:
        step = super().lift(address)
        if not self._features.assumes_default_rounding or FRM not in step.get_read_variables():
            return step
        # No instruction writes `frm`, but a run may start with another rounding mode.
        return step._replace(
            select_variant=lambda evaluate: self._general_copy.get_step(address) if evaluate(FRM) else step
        )

    def find_break_addresses(self) -> frozenset[int]:
        indices = set(self.text.find_words(WORD_MASK, EBREAK)).difference(self._semihosting_indices)
        return frozenset(map(self.text.get_step_address, indices))

    def explain_fault(self, fault: StopReason, state: State) -> StopReason:
        if self._is_executable and fault.cause is FaultCause.ILLEGAL_INSTRUCTION:
            return fault._replace(hint=f"if it belongs to another extension, compile with `{TARGET_OPTIONS}`")
        return super().explain_fault(fault, state)

    def copy_for_debugging(self) -> Rv32Assembly:
        return self._general_copy

    @cached_property
    def _general_copy(self) -> Rv32Assembly:
        """The same program, with steps that maintain `fflags` and obey any rounding mode."""
        return Rv32Assembly(self.image, self.options, is_specialized=False)

    @property
    def _is_executable(self) -> bool:
        """Whether the program was loaded from an ELF file."""
        return self.image.entry is not None

    @cached_property
    def _system_words(self) -> list[int]:
        """The instruction words with the major opcode of the accesses to control and status registers."""
        return [self.text.words[index] for index in self.text.find_words(OPCODE_MASK, SYSTEM)]

    @cached_property
    def _convention_name(self) -> str:
        """The system call convention that the options select, or else the one that the machine code uses."""
        if (setting := get_setting(self.options, SYSTEM_CALLS_RULE)) != "auto":
            return setting
        if not self._is_executable:
            return "rars" if self._is_written(A[7]) else "venus"
        return "semihosting" if self._semihosting_indices else "executable"

    @cached_property
    def _semihosting_indices(self) -> list[int]:
        """The index of each `ebreak` that is a semihosting call. Only an executable has any."""
        if not self._is_executable or get_setting(self.options, SYSTEM_CALLS_RULE) != "auto":
            return []
        indices = self.text.find_words(WORD_MASK, EBREAK)
        return [index for index in indices if index and self.text.words[index - 1] == _SEMIHOSTING_MARKER]

    def _find_csr_accesses(self, *names: str) -> list[int]:
        """Return the instruction words that access one of the control and status registers `names`."""
        numbers = {CSR_NUMBERS[name] for name in names}
        return [word for word in self._system_words if CSR.extract_field(word) in numbers]

    def _is_written(self, register: Var) -> bool:
        """Return whether some instruction has the integer `register` as its destination."""
        indices = self.text.find_words(RD.mask, RD.insert_field(X.index(register)))
        declarations = (INSTRUCTIONS.decode(self.text.words[index]) for index in indices)
        return any(declaration and RD in declaration.operands for declaration in declarations)
