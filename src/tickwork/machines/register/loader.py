"""The initial state of the register machine: every register is 0 unless it is set."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

from tickwork.errors import UsageError
from tickwork.ir.nodes import Code, Var
from tickwork.isa.loader import Loader
from tickwork.machines.register.expanded_program import ExpandedProgram
from tickwork.machines.register.names import normalize_name, parse_name_number
from tickwork.machines.register.variables import RegisterVariables
from tickwork.syntax.diagnostics import quote, suggest_spelling


def require_natural(name: str, value: object) -> int:
    """Return `value` if the register `name` can hold it, and otherwise raise `UsageError`."""
    if not isinstance(value, int) or value < 0:
        raise UsageError(f"the value of {name} must be a natural number: 0 or more")
    return value


class RegisterLoader(Loader):
    """Accepts the registers that `program` names, and any numbered register."""

    def __init__(self, code: Code, program: ExpandedProgram, register_variables: RegisterVariables) -> None:
        super().__init__(code)
        self._program = program
        self._register_variables = register_variables
        self.uses_seed = any(expression.is_random for expression, _ in program.expressions.values())

    def create_values(self, random_words: Sequence[int]) -> list[object]:
        registers = [0] * len(self._register_variables.registers)
        inputs = [
            self._program.get_operands(address)["n"]
            for address in range(len(self._register_variables.inputs))
        ]
        # The seed is in the bits above the low 64, which count the evaluations of random expressions.
        random_state = (random_words[0] << 96) ^ (random_words[1] << 64)
        return [*registers, *inputs, random_state, {}]

    def set_register(self, values: list[Any], name: str, value: int) -> str:
        require_natural(name, value)
        name = normalize_name(name)
        if register := self._register_variables.registers.get(name):
            for variable in (register, *self._inputs_by_slot.get(register.slot, ())):
                values[variable.slot] = value
        elif parse_name_number(name, "r") is not None:
            values[self._register_variables.unused_registers.slot][name] = value
        else:
            hint = suggest_spelling(name, self._program.public_registers)
            raise UsageError(f"the program has no register {quote(name)}" + (f"; {hint}" if hint else ""))
        return name

    def uses_register(self, name: str) -> bool:
        return name in self._register_variables.registers

    @cached_property
    def _inputs_by_slot(self) -> dict[int, list[Var]]:
        """The input variables of the leading `init` statements, by the slot of their register."""
        inputs: dict[int, list[Var]] = {}
        for address, variable in enumerate(self._register_variables.inputs):
            inputs.setdefault(int(self._program.get_operands(address)["r"]), []).append(variable)
        return inputs
