"""The names of registers, instructions and memory addresses, for the debugger and traces."""

from collections.abc import Sequence
from typing import Any

from tickwork.ir.nodes import Code, Var
from tickwork.isa.debug_info import DebugInfo
from tickwork.isa.locations import Location, ReadOnlyLocation
from tickwork.isa.values import Value, to_expression
from tickwork.risc.program import LoadedProgram


class RiscDebugInfo(DebugInfo):
    """Names the state of `program`, whose steps are `code`. Variables other than registers are hidden."""

    def __init__(self, code: Code, program: LoadedProgram) -> None:
        super().__init__(code)
        self._program = program
        self._abi = program.abi
        self._registers = set(program.abi.iterate_registers())

    def get_variable_name(self, variable: Var) -> str:
        return self._abi.format_register(variable) if variable in self._registers else variable.name

    def list_names(self, values: Sequence[Any], address: int) -> list[str]:
        return list(map(self.get_variable_name, self._abi.iterate_registers()))

    def resolve_name(self, name: str, address: int) -> Location | None:
        register = self._abi.find_register(name)
        if register is None:
            return None
        if register == self._abi.zero:
            return ReadOnlyLocation(self.get_variable_name(register), Value(to_expression(0, register.type)))
        return self.get_location(register)

    def get_pc(self, address: int) -> int:
        return self._program.steps.get_pc(address)

    def find_data_range(self, name: str) -> range | None:
        symbol = self._program.image.find_symbol(name)
        if symbol is None or self._program.text.find_index(symbol.address) is not None:
            return None
        return range(symbol.address, symbol.address + max(symbol.size, 1))

    def find_symbol(self, memory_address: int) -> str | None:
        return self._program.symbols.format_offset(memory_address)

    def format_memory_address(self, memory_address: int) -> str:
        return self._program.symbols.format_address(memory_address)

    def read_writes(self, address: int, values: Sequence[Any], next_address: int) -> dict[str, object] | None:
        if self._program.steps.find_origin(address) is None:
            return None
        return {
            self.get_variable_name(variable): values[variable.slot]
            for variable, _ in self._code.get_step(address).writes
            if variable in self._registers
        }
