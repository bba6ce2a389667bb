"""Translates the instructions of a program to steps, in each form that `steps.StepMap` allocates."""

from collections.abc import Callable, Iterator

from tickwork.ir.nodes import Step
from tickwork.isa.cpu import Cpu
from tickwork.isa.declarations import Kind, Operand
from tickwork.isa.values import Value
from tickwork.risc.cpu import RiscCpu
from tickwork.risc.program import LoadedProgram
from tickwork.risc.steps import StepOrigin
from tickwork.syscalls.site import SystemCalls

END_OF_TEXT_REASON = "the program reached the end of its text"


class Lifter:
    """Lifts the instructions of `program`."""

    def __init__(
        self,
        program: LoadedProgram,
        system_calls: SystemCalls,
        create_cpu: Callable[[StepOrigin], RiscCpu],
        get_register: Callable[[Operand, int], Value],
    ) -> None:
        """`system_calls` lifts those. `create_cpu` and `get_register` are the methods of `RiscAssembly`."""
        self._program = program
        self._system_calls = system_calls
        self._create_cpu = create_cpu
        self._get_register = get_register

    def lift_instruction(self, origin: StepOrigin) -> Step:
        """Return the step that runs the instruction of `origin`."""
        cpu = self._run_semantics(origin)
        if not cpu.is_system_call:
            return cpu.finish()
        return self._system_calls.lift_site(
            lambda: self._start_step(origin), self._iterate_preceding_steps(origin.instruction_index)
        )

    def _start_step(self, origin: StepOrigin) -> RiscCpu:
        """Return a builder for `origin` that has recorded only where the step continues by default."""
        cpu = self._create_cpu(origin)
        if origin.is_in_delay_slot:
            index = origin.instruction_index
            transfer = self._run_semantics(StepOrigin(index - 1)).delayed_transfer if index else None
            if transfer:
                cpu.perform_transfer(transfer)
            else:
                # No branch leads to this copy.
                cpu.jump(self._program.text.get_step_address(index) + 1)
        return cpu

    def _run_semantics(self, origin: StepOrigin) -> RiscCpu:
        """Return the builder on which the semantics function of the instruction of `origin` has run."""
        cpu = self._start_step(origin)
        declaration, values = self._program.instructions.decode_instruction(origin.instruction_index)
        arguments = [
            self._get_register(operand, value) if operand.kind is Kind.REGISTER else value
            for operand, value in zip(declaration.operands, values, strict=True)
        ]
        declaration.meaning(cpu, *arguments)
        return cpu

    def _iterate_preceding_steps(self, index: int) -> Iterator[Step]:
        """Yield the steps before the instruction `index`, nearest first, except for system calls."""
        for previous_index in reversed(range(index)):
            cpu = self._run_semantics(StepOrigin(previous_index))
            if not cpu.is_system_call:
                yield cpu.finish()


def lift_end_of_text(address: int, reason: str = END_OF_TEXT_REASON) -> Step:
    """Return the hidden step at `address`, which halts with `reason` at the end of a block of text."""
    cpu = Cpu(address)
    cpu.cost = 0
    cpu.halt(reason)
    return cpu.finish()
