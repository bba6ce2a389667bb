"""The record with which a machine describes its assembly language to the assembler."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from tickwork.assembler.rules import SyntaxRules
from tickwork.isa.declarations import InstructionSet, Operand

WORD_BYTES = 4


class PseudoInstruction(NamedTuple):
    """One form of a pseudo-instruction, such as `("li", "rd, s16", "addiu rd, $0, s16", "Load a number.")`.

    `pattern` lists keys of `MachineDescription.placeholders`, with a base register in parentheses:
    `rt, address(base)`. A statement takes the first form that matches, and basic instructions come first.

    `template` has basic instructions, separated by `;`. Each operand is a register or an expression over the
    placeholders, in which `.` is the address of the first instruction: `%lo(address + 4)`, `rt + 1`,
    `%hi(label - .)`, `. + 12`. A number is truncated to its field, and a branch target is range-checked.

    `manual` describes the form in one line.
    """

    mnemonic: str
    pattern: str
    template: str
    manual: str


class Relocation(NamedTuple):
    """An operator such as `%hi`. `compute` gets the operand's value, and its result is truncated to a field.

    If `is_pc_relative` is set, the address of the statement is subtracted first. With a `partner`, the
    operand is the label of an instruction that uses that operator, and `compute` gets the same value as it.
    """

    compute: Callable[[int], int]
    is_pc_relative: bool = False
    partner: str | None = None


class MachineDescription(NamedTuple):
    """Everything that the assembler needs to know about a machine, in one dialect and memory layout."""

    # Every register operand has a `NameTable`. A label operand matches a label with or without an offset.
    instructions: InstructionSet
    pseudo_instructions: Sequence[PseudoInstruction]
    # What each name in a pattern matches. A REGISTER matches its `names`. A NUMBER matches its `value_range`,
    # where 2**31 to 2**32 - 1 count as negative. A LABEL matches only a bare label, and an ADDRESS also a
    # label with an offset, so list LABEL forms first. SINGLE and DOUBLE match a number, and give its bits.
    placeholders: Mapping[str, Operand]
    # The operators of programs and templates, by name without the `%`.
    relocations: Mapping[str, Relocation]
    syntax: SyntaxRules
    # The start of `.text`, `.data` and `.extern`, and of `.ktext` and `.kdata` if the machine has them.
    section_addresses: Mapping[str, int]
    # The instruction word that pads a text section to an alignment.
    padding_word: int = 0
    # Hints for mnemonics that the machine lacks, such as those of a related architecture.
    mnemonic_hints: Mapping[str, str] = {}
    # The address range that each section must stay in. A section without an entry may be anywhere.
    section_ranges: Mapping[str, range] = {}
    # The values of names that a program may use without defining them.
    predefined_symbols: Mapping[str, int] = {}
    # The mnemonics whose delay slot the assembler fills with `padding_word`, except after `.set noreorder`.
    delayed_mnemonics: frozenset[str] = frozenset()
    # For a basic instruction whose fields are not its operands: a function from the operands to the fields.
    # It raises `ValueError` with a message if the operands do not go together.
    field_converters: Mapping[str, Callable[[list[int]], list[int]]] = {}
