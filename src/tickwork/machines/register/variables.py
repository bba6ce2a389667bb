"""The IR variables of a register machine program."""

from tickwork.ir.nodes import Var
from tickwork.ir.operations import INT, OBJECT
from tickwork.isa.frames import VariableTable
from tickwork.machines.register.expanded_program import ExpandedProgram


class RegisterVariables:
    """The variables for `program`, in the order of their slots."""

    def __init__(self, program: ExpandedProgram) -> None:
        self.registers = {name: Var(name, slot, INT) for slot, name in enumerate(program.registers)}
        variables = VariableTable(self.registers.values())
        # Each leading `init` reads its number from one of these, so that `--set` can replace the number.
        self.inputs = [
            variables.add_variable(f"input{address}", INT) for address in range(program.input_count)
        ]
        # The state of the random number generator of `eval`.
        self.random_state = variables.add_variable("chance", OBJECT)
        # A dictionary of the numbered registers that were set, but that no statement names.
        self.unused_registers = variables.add_variable("others", OBJECT)
        self.all = tuple(variables)
