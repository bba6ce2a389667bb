"""Describes OurMIPS instructions for the cache, predictor and pipeline models."""

from collections.abc import Collection

from tickwork.isa.assembly import Assembly
from tickwork.isa.cpu import Cpu
from tickwork.isa.declarations import Kind
from tickwork.isa.dependences import DependenceAnalysis, Dependences
from tickwork.isa.values import Value
from tickwork.machines.ourmips.registers import OVERFLOW, REGISTER_VALUES, REGISTERS, ZERO


class OurMipsDependenceAnalysis(DependenceAnalysis):
    """The dependences of `assembly` under `quirks`. An instruction's index is its word address."""

    def __init__(self, assembly: Assembly, quirks: Collection[str]) -> None:
        super().__init__(REGISTERS[ZERO])
        self._assembly = assembly
        self._quirks = quirks

    def find_step_address(self, word_address: int) -> int | None:
        return word_address if 0 <= word_address < len(self._assembly.instructions) else None

    def describe_step(self, address: int) -> Dependences:
        declaration, values, _, _ = self._assembly.instructions[address]
        operands = list(zip(declaration.kinds, values, strict=True))
        arguments = [
            self.copy_operand(REGISTER_VALUES[int(value)]) if kind is Kind.REGISTER else value
            for kind, value in operands
        ]
        cpu = Cpu(address, (OVERFLOW,), self._quirks)
        declaration.meaning(cpu, *arguments)
        registers = [argument for argument in arguments if isinstance(argument, Value)]
        target = next((int(value) for kind, value in operands if kind is Kind.LABEL), None)
        return self.analyze_step(self._assembly.get_step(address), cpu.finish(), registers, address, target)
