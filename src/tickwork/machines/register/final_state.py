"""The result of a register machine program, which is its registers."""

from collections.abc import Mapping, Sequence
from typing import Any

from tickwork.isa.final_state import FinalStateReader
from tickwork.machines.register.expanded_program import ExpandedProgram
from tickwork.machines.register.names import get_natural_sort_key, parse_name_number
from tickwork.machines.register.variables import RegisterVariables
from tickwork.support.integers import format_abbreviated, format_decimal


class RegisterStateReader(FinalStateReader):
    """Reads the registers that the program names or that were set, and any nonzero scratch register."""

    def __init__(self, program: ExpandedProgram, register_variables: RegisterVariables) -> None:
        super().__init__(register_variables.all)
        self._register_variables = register_variables
        names = program.public_registers
        # Where all registers are numbered, r0 is the answer even if no statement names it.
        is_numbered = all(parse_name_number(name, "r") is not None for name in names)
        self._public_names = ["r0", *names] if is_numbered and "r0" not in names else names

    def read_fields(self, values: Sequence[Any], address: int) -> dict[str, object]:
        used_values = {
            name: values[register.slot] for name, register in self._register_variables.registers.items()
        }
        unused_values = values[self._register_variables.unused_registers.slot]
        names = (
            sorted({*self._public_names, *unused_values}, key=get_natural_sort_key)
            if unused_values
            else self._public_names
        )
        public = {
            name: used_values[name] if name in used_values else unused_values.get(name, 0) for name in names
        }
        nonzero = {name: value for name, value in used_values.items() if value}
        return {"registers": public | nonzero}

    def format_answer(self, fields: Mapping[str, Any], brief: bool) -> str:
        format_integer = format_abbreviated if brief else format_decimal
        return "".join(f"{name} = {format_integer(value)}\n" for name, value in fields["registers"].items())
