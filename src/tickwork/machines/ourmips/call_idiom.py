"""Sets the call and return hints of OurMIPS steps. The machine has no call instruction.

A call is recognized by its idiom: `ldpc`, followed in straight-line code by a jump. It returns to the
instruction after that jump. A jump whose target is computed from the `ldpc` indexes a jump table, and any
other indirect jump is a return.
"""

from collections.abc import Callable, Sequence

from tickwork.ir.nodes import Expression, Goto, IndirectJump, Step
from tickwork.isa.declarations import Instruction

# The maximum distance, in instructions, from the `ldpc` of a call to its jump.
_MAX_PC_READ_DISTANCE = 8


def add_call_hint(step: Step, instructions: Sequence[Instruction], lift: Callable[[int], Step]) -> Step:
    """Return `step` with its hint, if it has one. `lift` returns the step of one of `instructions`."""
    jump = step.terminator
    next_address = step.address + 1
    if not isinstance(jump, Goto | IndirectJump) or step.targets == (next_address,):
        return step
    setup_steps = _find_setup_steps(step.address, instructions, lift)
    if not setup_steps:
        return step._replace(is_return=True) if isinstance(jump, IndirectJump) else step
    if isinstance(jump, IndirectJump) and jump.target in _find_pc_relative_registers(setup_steps):
        return step
    return step._replace(return_address=next_address)


def _find_setup_steps(
    jump_address: int, instructions: Sequence[Instruction], lift: Callable[[int], Step]
) -> list[Step]:
    """Return the straight-line steps from the nearest `ldpc` to just before `jump_address`, or `[]`."""
    for start in reversed(range(max(0, jump_address - _MAX_PC_READ_DISTANCE), jump_address)):
        if instructions[start].declaration.mnemonic == "ldpc":
            steps = [lift(address) for address in range(start, jump_address)]
            return steps if all(step.targets == (step.address + 1,) for step in steps) else []
    return []


def _find_pc_relative_registers(setup_steps: Sequence[Step]) -> set[Expression]:
    """Return the registers that depend on the program counter after `setup_steps`."""
    registers: set[Expression] = {variable for variable, _ in setup_steps[0].writes}
    for step in setup_steps[1:]:
        derived = {
            variable for variable, value in step.writes if registers.intersection(step.find_sources(value))
        }
        registers = registers.difference(variable for variable, _ in step.writes) | derived
    return registers
