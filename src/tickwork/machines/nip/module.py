"""The in-memory form of a NIP program, which the assembler and the image reader both produce.

It also chooses the operand size of each instruction, by branch relaxation.

This package identifies an instruction in three ways. Its *position* counts instructions within its function,
its *offset* counts bytes within its function, and its *index* counts instructions across all functions.
"""

from collections.abc import Iterable, Sequence
from itertools import accumulate
from typing import NamedTuple

from tickwork.machines.nip.instructions import Operation
from tickwork.machines.nip.values import SMALLINT_RANGE, Function
from tickwork.support.allocation import new_named_tuple
from tickwork.syntax.source import Span

# The length of the word that starts each instruction.
OPCODE_BYTES = 2


class Slot(NamedTuple):
    """An operand that refers to a slot of the current function."""

    number: int


class Label(NamedTuple):
    """An operand that `assign_offsets` replaces with the offset of the instruction at `position`."""

    position: int


type Immediate = int | bytes | Function | None
# The value of one operand of an instruction, as opposed to `isa.declarations.Operand`, which declares one.
type Argument = Slot | Label | Immediate


class NipInstruction(NamedTuple):
    """An instruction. Its encoding is the opcode word, and `2 ** size_log2` bytes for each operand."""

    operation: Operation
    arguments: tuple[Argument, ...]
    size_log2: int = 0


class FunctionBody(NamedTuple):
    """The code and the slot declarations of one function."""

    function: Function
    # The initial values of slots 1, 2 and so on. The slots after those start as bottom.
    initializers: list[Argument]
    instructions: list[NipInstruction]
    # The name of each slot that has one, by slot number.
    slot_names: dict[int, str]

    def get_initial_value(self, slot_number: int) -> Argument:
        """Return the initializer of the slot `slot_number`, or None (bottom) if it has none."""
        return self.initializers[slot_number - 1] if 0 < slot_number <= len(self.initializers) else None

    @property
    def offsets(self) -> list[int]:
        """The offset of each instruction, and then that of the end of the code."""
        return _compute_offsets(self.instructions)


class Module(NamedTuple):
    """A whole program: the bodies of its functions, and the function at which it starts."""

    bodies: list[FunctionBody]
    entry: Function

    @property
    def start_indices(self) -> list[int]:
        """The index of each function's first instruction, and then the total number of instructions."""
        return [0, *accumulate(len(body.instructions) for body in self.bodies)]


class AssembledModule(NamedTuple):
    """A module with its source information."""

    module: Module
    # The source span and the labels of each instruction, by index.
    spans: list[Span]
    labels: dict[int, list[str]]


def is_smallint(value: object) -> bool:
    return type(value) is int and value in SMALLINT_RANGE


def compute_size_log2(arguments: Iterable[Argument]) -> int:
    """Return the binary logarithm of the smallest operand size in bytes that fits all `arguments`.

    Labels are ignored, because their offsets are not known yet.
    """
    # The bit length of this mask is the widest operand so far, and at least one byte.
    used_bits = 0xFF
    for argument in arguments:
        if type(argument) is Slot:
            used_bits |= argument.number
        elif type(argument) is int and argument in SMALLINT_RANGE:
            # A smallint needs its magnitude, a sign bit and a tag bit.
            used_bits |= max(argument, ~argument) << 2
        elif type(argument) is not Label:
            # A handle needs 4 bytes.
            used_bits |= 0xFFFFFFFF
    bit_count_log2 = (used_bits.bit_length() - 1).bit_length()
    # Subtracting log2(8) converts bits to bytes.
    return bit_count_log2 - 3


def assign_offsets(instructions: Sequence[NipInstruction]) -> tuple[list[NipInstruction], list[int]]:
    """Return `instructions` with sufficient operand sizes and resolved labels, and their offsets.

    Sizes start at their minimum and only grow, so the iteration ends at the smallest layout that fits.
    """
    sized_instructions = list(instructions)
    positions_with_labels = []
    for position, (operation, arguments, size_log2) in enumerate(instructions):
        if Label in map(type, arguments):
            positions_with_labels.append(position)
        required_size_log2 = compute_size_log2(arguments)
        if required_size_log2 > size_log2:
            sized_instructions[position] = new_named_tuple(
                NipInstruction, (operation, arguments, required_size_log2)
            )
    while True:
        offsets = _compute_offsets(sized_instructions)
        has_grown = False
        for position in positions_with_labels:
            operation, _, old_size_log2 = sized_instructions[position]
            arguments = resolve_labels(instructions[position].arguments, offsets)
            size_log2 = max(old_size_log2, compute_size_log2(arguments))
            has_grown |= size_log2 > old_size_log2
            sized_instructions[position] = new_named_tuple(NipInstruction, (operation, arguments, size_log2))
        if not has_grown:
            return sized_instructions, offsets


def resolve_labels(arguments: Iterable[Argument], offsets: Sequence[int]) -> tuple[Argument, ...]:
    """Return `arguments` with each label replaced by its entry in `offsets`."""
    return tuple(
        [offsets[argument.position] if type(argument) is Label else argument for argument in arguments]
    )


def _compute_offsets(instructions: Iterable[NipInstruction]) -> list[int]:
    lengths = [OPCODE_BYTES + (len(arguments) << size_log2) for _, arguments, size_log2 in instructions]
    return [0, *accumulate(lengths)]
