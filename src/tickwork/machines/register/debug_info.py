"""The debugger's names in a register machine program."""

from collections.abc import Sequence
from typing import Any

from tickwork.ir.nodes import Code, Const
from tickwork.ir.operations import INT, declare_host_operation
from tickwork.isa.cpu import Cpu
from tickwork.isa.debug_info import DebugInfo
from tickwork.isa.locations import Location, ReadOnlyLocation, Register
from tickwork.isa.values import Value
from tickwork.machines.register.expanded_program import ExpandedProgram
from tickwork.machines.register.loader import require_natural
from tickwork.machines.register.names import normalize_name, parse_name_number
from tickwork.machines.register.variables import RegisterVariables

_GET_OR_ZERO = declare_host_operation("get_or_zero", INT, "{a}.get({b}, 0)")


class RegisterDebugInfo(DebugInfo):
    """Resolves the registers of `program`. Any other numbered register is read-only."""

    def __init__(self, code: Code, program: ExpandedProgram, register_variables: RegisterVariables) -> None:
        super().__init__(code)
        self._program = program
        self._register_variables = register_variables

    def list_names(self, values: Sequence[Any], address: int) -> list[str]:
        nonzero = (
            name for name, register in self._register_variables.registers.items() if values[register.slot]
        )
        return list(dict.fromkeys([*self._program.public_registers, *nonzero]))

    def resolve_name(self, name: str, address: int) -> Location | None:
        name = normalize_name(name)
        if register := self._register_variables.registers.get(name):
            return _NaturalRegister(name, register)
        if parse_name_number(name, "r") is None:
            return None
        return ReadOnlyLocation(
            name,
            Value(self._register_variables.unused_registers).apply_host_operation(
                _GET_OR_ZERO, Value(Const(name, INT))
            ),
        )


class _NaturalRegister(Register):
    """A register that rejects a negative value."""

    def write(self, cpu: Cpu, value: Any) -> None:
        super().write(cpu, require_natural(self.name, value))
