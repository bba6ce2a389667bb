"""Creates the initial registers and memory of a run, and reads its final registers."""

__lazy_modules__ = ["tickwork.risc.successors"]

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any

from tickwork.errors import UsageError
from tickwork.ir.nodes import Code, Var
from tickwork.ir.operations import WORD, convert_user_word, fits_i64, to_word
from tickwork.isa.final_state import FinalStateReader
from tickwork.isa.host import Host, HostState
from tickwork.isa.loader import Loader
from tickwork.risc.program import LoadedProgram
from tickwork.risc.successors import may_read_initial_value
from tickwork.syntax.diagnostics import quote
from tickwork.syscalls.site import SystemCalls


class RiscLoader(Loader):
    """Loads `program`, whose steps are `code`. Registers are 0, except for `initial_registers`."""

    def __init__(
        self,
        code: Code,
        program: LoadedProgram,
        entry_address: int,
        system_calls: SystemCalls,
        initial_registers: Mapping[Var, int],
    ) -> None:
        """Each run starts at the step `entry_address`, and `system_calls` creates its host state."""
        super().__init__(code)
        self._program = program
        self._entry_address = entry_address
        self._system_calls = system_calls
        self._initial_registers = initial_registers
        self.argument_registers = program.abi.arguments[:2]

    @cached_property
    def uninitialized_registers(self) -> Sequence[Var]:  # type: ignore[override]
        """The registers without a defined value. A program that uses `argv` may test for an `argc` of 0."""
        abi = self._program.abi
        internal = {register for title in abi.internal_groups for register in abi.groups[title]}
        defined = {abi.zero, *self._initial_registers, *internal}
        count_register, vector_register = self.argument_registers
        if may_read_initial_value(self._program, self._entry_address, vector_register):
            defined.add(count_register)
        return [register for register in abi.iterate_registers() if register not in defined]

    def create_values(self, random_words: Sequence[int]) -> list[object]:
        values = super().create_values(random_words)
        for register, value in self._initial_registers.items():
            values[register.slot] = to_word(value) if register.type is WORD else value
        return values

    def get_initial_memory(self) -> Iterable[tuple[int, bytes]]:
        return [(section.address, section.data) for section in self._program.image.sections if section.data]

    def set_register(self, values: list[Any], name: str, value: int) -> str:
        register = self._parse_register(name)
        if register == self._program.abi.zero:
            raise UsageError(f"{quote(name)} always holds 0")
        if register.type is WORD:
            value = convert_user_word(value, f"the value of {name}")
        elif not -(2**63) <= value < 2**64:
            raise UsageError(f"the value of {name} does not fit in 64 bits")
        elif not fits_i64(value):
            value -= 2**64
        values[register.slot] = value
        return register.name

    def uses_register(self, name: str) -> bool:
        """Return true, because system calls use registers that their steps need not name."""
        return True

    def create_host_state(self, values: list[Any], host: Host) -> HostState:
        return self._system_calls.create_host_state(values, host)

    def _parse_register(self, name: str) -> Var:
        """Return the register that `name` spells, or raise `UsageError`."""
        abi = self._program.abi
        register = abi.find_register(name)
        if register is None:
            names = ", ".join(register.name for register in next(iter(abi.groups.values())))
            raise UsageError(f"{quote(name)} is not a register; the general registers are {names}")
        return register


class RiscFinalStateReader(FinalStateReader):
    """Reads the registers of `program` by name, its program counter, and the fields of `system_calls`."""

    def __init__(self, program: LoadedProgram, system_calls: SystemCalls) -> None:
        abi = program.abi
        groups = (registers for title, registers in abi.groups.items() if title not in abi.internal_groups)
        super().__init__([register for registers in groups for register in registers])
        self._steps = program.steps
        self._system_calls = system_calls

    def read_fields(self, values: Sequence[Any], address: int) -> dict[str, object]:
        registers = {register.name: values[register.slot] for register in self._variables}
        registers["pc"] = to_word(self._steps.get_pc(address))
        return {"registers": registers, **self._system_calls.read_fields(values)}
