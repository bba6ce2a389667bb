"""A register machine program after macro expansion and name resolution."""

__lazy_modules__ = ["tickwork.machines.register.expressions"]

from functools import cached_property

from tickwork.isa.declarations import Instruction
from tickwork.machines.register.expressions import Expression
from tickwork.machines.register.targets import MissingTarget
from tickwork.syntax.diagnostics import MacroCall
from tickwork.syntax.expansion import Label


class ExpandedProgram:
    """The assembler's output: the instructions by address, and the tables that describe them."""

    def __init__(self) -> None:
        self.instructions: list[Instruction] = []
        self.labels: list[Label] = []
        # The name of the register in each slot.
        self.registers: list[str] = []
        # The names of the registers other than macros' scratch registers, in natural order.
        self.public_registers: list[str] = []
        self.traced_addresses: set[int] = set()
        # For the address of each `eval`: its expression, and the slots of the registers that it reads.
        self.expressions: dict[int, tuple[Expression, list[int]]] = {}
        # The placeholder address of each missing target. These start at `len(instructions) + 1`.
        self.missing_target_addresses: dict[MissingTarget, int] = {}
        # For each top-level macro call: the name and the target address of each exit.
        self.exits: dict[MacroCall, list[tuple[str, int]]] = {}

    def get_operands(self, address: int) -> dict[str, int | str]:
        """Return the operands of the instruction at `address`, by their declared names."""
        declaration, arguments, _, _ = self.instructions[address]
        return {operand.name: value for operand, value in zip(declaration.operands, arguments, strict=True)}

    @cached_property
    def input_count(self) -> int:
        """The number of leading `init` statements, which give the program's inputs."""
        for address, (declaration, arguments, _, call) in enumerate(self.instructions):
            if declaration.mnemonic != "init" or call or arguments[-1] != address + 1:
                return address
        return len(self.instructions)

    @cached_property
    def missing_targets_by_address(self) -> dict[int, MissingTarget]:
        """The missing target that each placeholder address stands for."""
        return {address: target for target, address in self.missing_target_addresses.items()}
