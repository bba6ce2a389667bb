"""An assembled OurMIPS program, and the lifting of its instructions to the IR."""

__lazy_modules__ = [
    "tickwork.isa.functions",
    "tickwork.isa.register_calls",
    "tickwork.machines.ourmips.dependences",
    "tickwork.machines.ourmips",
    "tickwork.machines.ourmips.debug_info",
    "tickwork.machines.ourmips.disassembler",
]

from collections.abc import Collection, Sequence
from functools import cached_property

from tickwork.ir.nodes import Status, Step, StopReason
from tickwork.isa.assembly import Assembly
from tickwork.isa.cpu import Cpu
from tickwork.isa.declarations import Declaration, Instruction, Kind
from tickwork.isa.functions import (
    RETURN_REASON,
    ActiveCall,
    Call,
    CallContext,
    CallingConvention,
    find_function,
)
from tickwork.isa.register_calls import CallTarget, RegisterCall
from tickwork.machines.ourmips import registers
from tickwork.machines.ourmips.call_idiom import add_call_hint
from tickwork.machines.ourmips.debug_info import OurMipsDebugInfo
from tickwork.machines.ourmips.dependences import OurMipsDependenceAnalysis
from tickwork.machines.ourmips.disassembler import OurMipsDisassembler
from tickwork.machines.ourmips.loader import OurMipsLoader
from tickwork.machines.ourmips.registers import OVERFLOW, REGISTERS
from tickwork.syntax.expansion import Expansion
from tickwork.syntax.source import Source

# The address from which the strings and lists of a call are stored.
_ARGUMENT_ADDRESS = 0x100000


def lift_instruction(
    declaration: Declaration, arguments: Sequence[int | str], address: int, quirks: Collection[str] = ()
) -> Step:
    """Return the step of the instruction `declaration` with `arguments` at `address`, under `quirks`."""
    cpu = Cpu(address, (OVERFLOW,), quirks)
    operands = [
        registers.REGISTER_VALUES[int(argument)] if kind is Kind.REGISTER else argument
        for kind, argument in zip(declaration.kinds, arguments, strict=True)
    ]
    declaration.meaning(cpu, *operands)
    return cpu.finish()


class OurMipsAssembly(Assembly):
    """A program in which each instruction is one step."""

    variables = (*REGISTERS, OVERFLOW)
    is_context_free = True

    def __init__(
        self,
        source: Source,
        instructions: list[Instruction],
        expansion: Expansion | None,
        quirks: Collection[str],
    ) -> None:
        """`expansion` has the labels and macro scopes, and is None for a bytecode file."""
        super().__init__(source, instructions)
        self._expansion = expansion
        self._quirks = quirks

    def lift(self, address: int) -> Step:
        return add_call_hint(self._lift_without_hint(address), self.instructions, self._lift_without_hint)

    def _lift_without_hint(self, address: int) -> Step:
        """Return the step of the instruction at `address`, whatever instructions precede it."""
        instruction = self.instructions[address]
        return lift_instruction(instruction.declaration, instruction.arguments, address, self._quirks)

    def get_exit_reason(self, last_address: int | None, address: int) -> StopReason:
        if self.function_name and address == len(self) + 1:
            return StopReason(Status.HALTED, RETURN_REASON)
        if last_address is None:
            return StopReason(
                Status.FAULT, "the program has no instructions", "the shortest program is `systerm`"
            )
        line = self.instructions[last_address].span.line
        if address == len(self) and address in self.get_step(last_address).targets:
            reason = f"the program ran off its end after line {line}, without `systerm`"
            return StopReason(Status.FAULT, reason, "put `systerm` where it should stop")
        reason = f"line {line} went to index {address}, outside the program (0 to {len(self) - 1})"
        hint = "was the register overwritten since its `ldpc`? To stop the program, use `systerm`"
        return StopReason(Status.FAULT, reason, hint)

    def get_label_indices(self) -> dict[str, int]:
        """Return the index of the instruction that each label outside a macro names."""
        return {label: index for index in range(len(self)) for label in self.disassembler.get_labels(index)}

    def enter_function(self, name: str) -> Assembly:
        assembly = OurMipsAssembly(self.source, list(self.instructions), self._expansion, self._quirks)
        assembly.start_index = find_function(name, self.get_label_indices())
        assembly.entry_address = assembly.start_index
        assembly.function_name = name
        return assembly

    def start_call(self, call: Call, context: CallContext) -> ActiveCall:
        # The stack pointer addresses a free word, so arguments on the stack start above it.
        convention = CallingConvention(
            args=[f"a{number}" for number in range(4)],
            result="v0",
            return_address="ra",
            stack_pointer="sp",
            saved=[f"s{number}" for number in range(9)],
            stack_offset=1,
        )
        # Running off the end leads to `len(self)`, which therefore cannot be the return address.
        target = CallTarget(self, self.function_name, convention, len(self) + 1, _ARGUMENT_ADDRESS)
        return RegisterCall(target, call, context)

    @cached_property
    def loader(self) -> OurMipsLoader:
        return OurMipsLoader(self)

    @cached_property
    def dependence_analysis(self) -> OurMipsDependenceAnalysis:
        return OurMipsDependenceAnalysis(self, self._quirks)

    @cached_property
    def disassembler(self) -> OurMipsDisassembler:
        return OurMipsDisassembler(self.source, self.instructions, self._expansion)

    @cached_property
    def debug_info(self) -> OurMipsDebugInfo:
        return OurMipsDebugInfo(self, self.source, self._expansion)
