"""Describes the instructions of a byte-addressed program for the cache, predictor and pipeline models."""

from collections.abc import Callable

from tickwork.isa.declarations import Kind, Operand
from tickwork.isa.dependences import ControlKind, DependenceAnalysis, Dependences
from tickwork.isa.values import Value
from tickwork.risc.cpu import RiscCpu
from tickwork.risc.program import LoadedProgram
from tickwork.risc.steps import StepOrigin
from tickwork.risc.text import INSTRUCTION_BYTES


class RiscDependenceAnalysis(DependenceAnalysis):
    """The dependences of `program`. `create_cpu` and `get_register` are the methods of `RiscAssembly`."""

    def __init__(
        self,
        program: LoadedProgram,
        create_cpu: Callable[[StepOrigin], RiscCpu],
        get_register: Callable[[Operand, int], Value],
    ) -> None:
        abi = program.abi
        super().__init__(abi.zero)
        self.has_delay_slots = program.steps.has_delay_slots
        devices = program.layout.devices
        self.uncached_words = range(devices.start // INSTRUCTION_BYTES, devices.stop // INSTRUCTION_BYTES)
        self._program = program
        self._create_cpu = create_cpu
        self._get_register = get_register
        self._registers = frozenset(abi.iterate_registers())
        self._control_registers = {
            register for title in abi.internal_groups for register in abi.groups[title]
        }

    def find_step_address(self, word_address: int) -> int | None:
        text = self._program.text
        index = text.find_index(word_address * INSTRUCTION_BYTES)
        return None if index is None else text.get_step_address(index)

    def describe_step(self, address: int) -> Dependences:
        program = self._program
        origin = program.steps.find_origin(address)
        assert origin
        word_address = program.steps.get_pc(address) // INSTRUCTION_BYTES
        if origin.is_exception_entry:
            return Dependences(word_address, control=ControlKind.DIRECT_JUMP)
        declaration, values = program.instructions.decode_instruction(origin.instruction_index)
        operands = list(zip(declaration.operands, values, strict=True))
        arguments = [
            self.copy_operand(self._get_register(operand, value)) if operand.kind is Kind.REGISTER else value
            for operand, value in operands
        ]
        cpu = self._create_cpu(origin)
        declaration.meaning(cpu, *arguments)
        if cpu.is_system_call:
            # The service number is in an argument register, or in the one that receives the result.
            result = frozenset(program.abi.results[:1])
            return Dependences(word_address, sources=result.union(program.abi.arguments), destinations=result)

        registers = [argument for argument in arguments if isinstance(argument, Value)]
        targets = [value // INSTRUCTION_BYTES for operand, value in operands if operand.kind is Kind.LABEL]
        dependences = self.analyze_step(
            program.get_step(address), cpu.finish(), registers, word_address, targets[0] if targets else None
        )
        control = dependences.control
        if origin.is_in_delay_slot:
            control = ControlKind.NONE
        elif cpu.delayed_transfer and not targets:
            control = ControlKind.INDIRECT_JUMP
        destinations = dependences.destinations & self._registers
        # An instruction that sets some flags of a control register does not wait for the others.
        updated_registers = destinations & self._control_registers
        return dependences._replace(
            sources=(dependences.sources & self._registers) - updated_registers,
            destinations=destinations,
            control=control,
        )
