"""Warns of reads of uninitialized registers, and of results that are written to `zero`.

The registers that an instruction reads and writes, and its successors, are derived from its IR. That is done
once for each declaration and pattern of equal registers, such as "an `add` whose first and third operands
are the same register". A forward dataflow analysis then finds the registers that may be initialized.
"""

__lazy_modules__ = ["tickwork.machines.ourmips.hints"]

from collections.abc import Sequence
from functools import cache
from operator import or_
from typing import NamedTuple

from tickwork.analysis.dataflow import solve_dataflow
from tickwork.ir.nodes import IndirectJump, Store
from tickwork.isa.declarations import Declaration, Instruction, Kind
from tickwork.machines.ourmips.assembly import OurMipsAssembly, lift_instruction
from tickwork.machines.ourmips.hints import OPERAND_ORDER
from tickwork.machines.ourmips.registers import OVERFLOW, REGISTER_NAMES, REGISTERS, SP, ZERO
from tickwork.support.allocation import new_named_tuple
from tickwork.syntax.diagnostics import Diagnostic, Report, quote

# An instruction is lifted at a sample address, with a sample branch target.
_SAMPLE_ADDRESS = 10
_SAMPLE_TARGET = 20
_INITIALIZED_AT_ENTRY = 1 << ZERO | 1 << SP
_ALL_REGISTERS = (1 << len(REGISTER_NAMES)) - 1
_ARGUMENT_REGISTERS = "a0", "a1", "a2", "a3"


class Effect(NamedTuple):
    """The data and control flow of an instruction. `reads` and `writes` hold operand indices."""

    reads: tuple[int, ...]
    writes: tuple[int, ...]
    reads_overflow: bool
    falls_through: bool
    branches: bool
    jumps_indirectly: bool


class RegisterUse(NamedTuple):
    """An effect, with bit masks of the registers that the instruction reads and writes."""

    effect: Effect
    read_mask: int
    write_mask: int


def lint_assembly(assembly: OurMipsAssembly, report: Report) -> None:
    """Add the warnings about `assembly` to `report`."""
    instructions = assembly.instructions
    get_use = cache(_compute_register_use)
    uses = [
        get_use(declaration, arguments[: _count_register_operands(declaration)])
        for declaration, arguments, _, _ in instructions
    ]
    initialized_masks = _find_initialized_registers(instructions, uses)
    for address, (effect, read_mask, _) in enumerate(uses):
        instruction = instructions[address]
        if not effect.writes and ZERO in instruction.arguments:
            is_overflow_test = address + 1 < len(uses) and uses[address + 1].effect.reads_overflow
            if not is_overflow_test and _warn_if_discarded(instruction, report):
                continue
        initialized = initialized_masks.get(address, _ALL_REGISTERS)
        if read_mask & ~initialized:
            for index in effect.reads:
                register = int(instruction.arguments[index])
                if not initialized >> register & 1:
                    may_be_destination = index == 0 and 0 not in effect.writes
                    reordered = (
                        _reorder_if_plausible(instruction, initialized) if may_be_destination else None
                    )
                    _warn_uninitialized(instruction, register, reordered, report)


@cache
def _count_register_operands(declaration: Declaration) -> int:
    """Return the number of register operands of `declaration`, which precede its other operands."""
    return declaration.kinds.count(Kind.REGISTER)


def _compute_register_use(declaration: Declaration, registers: tuple[int, ...]) -> RegisterUse:
    """Return the register use of an instruction of `declaration` whose operands are `registers`."""
    pattern = tuple([0 if register == ZERO else registers.index(register) + 1 for register in registers])
    effect = _compute_effect(declaration, pattern)
    read_mask = write_mask = 0
    for index in effect.reads:
        read_mask |= 1 << registers[index]
    for index in effect.writes:
        write_mask |= 1 << registers[index]
    return new_named_tuple(RegisterUse, (effect, read_mask, write_mask))


@cache
def _compute_effect(declaration: Declaration, pattern: tuple[int, ...]) -> Effect:
    """Lift `declaration` with sample operands, and summarize the resulting step.

    For each register operand, `pattern` has 0 for `zero`, and otherwise 1 plus the index of the first
    operand that names the same register.
    """
    samples: dict[Kind, int | str] = {Kind.NUMBER: 1, Kind.LABEL: _SAMPLE_TARGET, Kind.TEXT: ""}
    arguments = [*pattern, *(samples[kind] for kind in declaration.kinds[len(pattern) :])]
    step = lift_instruction(declaration, arguments, _SAMPLE_ADDRESS)
    # Saving a register to memory does not count as a use of its value.
    actions = [
        Store(action.address, action.address) if isinstance(action, Store) else action
        for action in step.actions
    ]
    reads = step._replace(actions=tuple(actions)).get_read_variables()
    # A sample register's slot is its number in `pattern`, which is its operand index plus 1.
    return Effect(
        reads=tuple(sorted(variable.slot - 1 for variable in reads if variable is not OVERFLOW)),
        writes=tuple(variable.slot - 1 for variable, _ in step.writes if variable is not OVERFLOW),
        reads_overflow=OVERFLOW in reads,
        falls_through=_SAMPLE_ADDRESS + 1 in step.targets,
        branches=_SAMPLE_TARGET in step.targets,
        jumps_indirectly=isinstance(step.terminator, IndirectJump),
    )


def _find_initialized_registers(
    instructions: Sequence[Instruction], uses: list[RegisterUse]
) -> dict[int, int]:
    """Map each reachable address to the mask of the registers that some path to it has written."""
    count = len(instructions)
    # Every indirect jump leads to this node, whose successors are all instructions.
    dispatch_node = count + 1

    def get_successors(address: int) -> Sequence[int]:
        if address >= count:
            return range(count if address == dispatch_node else 0)
        effect = uses[address].effect
        if effect.jumps_indirectly:
            return (dispatch_node,)
        if not effect.branches:
            return (address + 1,) if effect.falls_through else ()
        target = int(instructions[address].arguments[-1])
        return (address + 1, target) if effect.falls_through else (target,)

    # The two nodes past the end write nothing.
    write_masks = [*(use.write_mask for use in uses), 0, 0]
    initialized = solve_dataflow(
        {0: _INITIALIZED_AT_ENTRY},
        get_successors,
        lambda address, mask: mask | write_masks[address],
        join=or_,
    )

    # Every run executes the instructions up to the first branch, before any back edge writes a register.
    entry_path: dict[int, int] = {}
    address = 0
    mask = _INITIALIZED_AT_ENTRY
    while address < count and address not in entry_path:
        entry_path[address] = mask
        mask |= write_masks[address]
        successors = get_successors(address)
        address = successors[0] if len(successors) == 1 else count
    return initialized | entry_path


def _reorder_operands(instruction: Instruction) -> str | None:
    """Return the source line that was meant if `instruction` was written with its destination first."""
    declaration = instruction.declaration
    arguments = instruction.arguments
    distinct_registers = (1, 2, 3)[: _count_register_operands(declaration)]
    if len(arguments) != 3 or not _compute_effect(declaration, distinct_registers).writes:
        return None
    first, second = (REGISTER_NAMES[int(register)] for register in arguments[:2])
    if declaration.kinds[2] is Kind.NUMBER:
        return f"{declaration.mnemonic} {second} {first} {arguments[2]}"
    return f"{declaration.mnemonic} {second} {REGISTER_NAMES[int(arguments[2])]} {first}"


def _reorder_if_plausible(instruction: Instruction, initialized: int) -> str | None:
    """Return the reordered `instruction`, unless its first operand is more likely to be an input.

    It is taken for an input if it is an argument register, if it is accumulated into another register
    (`add s0 v0 v0`), or if the reordered instruction would also read a register that is not in the mask
    `initialized`.
    """
    first, *sources = map(int, instruction.arguments[: _count_register_operands(instruction.declaration)])
    is_accumulation = len(sources) == 2 and sources[0] == sources[1]
    if REGISTER_NAMES[first] in _ARGUMENT_REGISTERS or is_accumulation:
        return None
    if not all(initialized >> source & 1 for source in sources):
        return None
    return _reorder_operands(instruction)


def _warn_if_discarded(instruction: Instruction, report: Report) -> bool:
    """Warn if the destination of `instruction` is `zero`, and return whether it did."""
    reordered = _reorder_operands(instruction)
    # With `zero` as the first operand too, it is a deliberate no-op.
    if reordered is None or instruction.arguments[0] == ZERO:
        return False
    hint = f"{OPERAND_ORDER}: did you mean {quote(reordered)}?"
    report.warn("the result goes to `zero`, and is lost", instruction.span, hint, instruction.call)
    return True


def _warn_uninitialized(
    instruction: Instruction, register: int, reordered: str | None, report: Report
) -> None:
    name = REGISTER_NAMES[register]
    hint = f"give it a value first, as in `addi zero {name} 0`"
    if reordered:
        hint = f"{OPERAND_ORDER}: did you mean {quote(reordered)}? If not, {hint}"
    elif name == "ra":
        hint = "a subroutine's caller sets it, with `ldpc ra` and `addi ra ra 3` before its `jmp`"
    elif name in _ARGUMENT_REGISTERS:
        hint = f"that is fine if it is an argument that the caller or the test case sets; if not, {hint}"
    message = f"`{name}` is read before anything is written to it, so it is uninitialized"
    variable_name = REGISTERS[register].name
    report.add(
        Diagnostic(
            "warning", message, instruction.span, hint, instruction.call, uninitialized_variable=variable_name
        )
    )
