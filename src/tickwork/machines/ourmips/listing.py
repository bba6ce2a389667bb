"""Formats assembled instructions as source, as a listing, and as a table of labels."""

import unicodedata
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import count, pairwise

from tickwork.isa.declarations import Declaration, Instruction, Kind
from tickwork.machines.ourmips import bytecode
from tickwork.machines.ourmips.instructions import OPCODE_SHIFT
from tickwork.machines.ourmips.literals import format_string_literal
from tickwork.machines.ourmips.registers import REGISTER_NAMES
from tickwork.syntax.diagnostics import format_origin
from tickwork.syntax.expansion import Label

# Enum attribute access is slow, and these are used for every operand.
_REGISTER = Kind.REGISTER
_LABEL = Kind.LABEL


class Listing:
    """Formats `instructions`, with unique names for their `labels` and for unlabelled branch targets."""

    def __init__(self, instructions: Sequence[Instruction], labels: Sequence[Label]) -> None:
        self._instructions = instructions
        self._used_names: set[str] = set()
        self._suffix_counters: dict[str, Iterator[int]] = {}
        # The program's own labels keep their names. Those from macros are numbered to tell them apart.
        self._labels = [
            (self._make_unique_name(label.definition.name, needs_suffix=label.call is not None), label)
            for label in sorted(labels, key=lambda label: label.call is not None)
        ]
        self._names: dict[int, list[str]] = {}
        # The names of the labels outside macros, by address.
        self.top_level_labels: dict[int, list[str]] = {}
        for name, label in self._labels:
            self._names.setdefault(label.address, []).append(name)
            if label.call is None:
                self.top_level_labels.setdefault(label.address, []).append(name)
        for declaration, arguments, _, _ in instructions:
            if _LABEL in declaration.kinds and (target := int(arguments[-1])) not in self._names:
                self._names[target] = [f"L{target}"]

    def _make_unique_name(self, name: str, needs_suffix: bool) -> str:
        """Reserve and return `name`, with a numeric suffix if it is taken or `needs_suffix`."""
        base_name = name = unicodedata.normalize("NFC", name)
        while needs_suffix or name.lower() in self._used_names:
            name = f"{base_name}_{next(self._suffix_counters.setdefault(base_name, count(1)))}"
            needs_suffix = False
        self._used_names.add(name.lower())
        return name

    def format_instruction(self, address: int) -> str:
        """Return the source text of the instruction at `address`."""
        declaration, arguments, _, _ = self._instructions[address]
        return " ".join(
            [declaration.mnemonic, *map(self._format_operand, declaration.kinds, arguments, strict=False)]
        )

    def _format_operand(self, kind: Kind, argument: int | str) -> str:
        if isinstance(argument, str):
            return format_string_literal(argument)
        if kind is _REGISTER:
            return REGISTER_NAMES[argument]
        return self._names[argument][0] if kind is _LABEL else str(argument)

    def format_source(self, with_origins: bool = False) -> str:
        """Return the program as source. `with_origins` adds each instruction's source line as a comment."""
        lines = [
            f"    {self.format_instruction(address):<28} # {format_origin(span, call)}"
            if with_origins
            else f"    {self.format_instruction(address)}"
            for address, (_, _, span, call) in enumerate(self._instructions)
        ]
        return self._insert_labels(lines, indent=0)

    def format_table(self) -> str:
        """Return the listing: the index, the encoding and the source of each instruction."""
        words = bytecode.encode_instructions(self._instructions)
        lines = [
            f"{address:>6}  {word:08x}  {' '.join(split_fields(instruction, word)):<36}    "
            f"{self.format_instruction(address):<28} "
            f"# {format_origin(instruction.span, instruction.call)}"
            for address, (instruction, word) in enumerate(zip(self._instructions, words, strict=True))
        ]
        heading = f"{'index':>6}  {'hex':<8}  {'fields':<36}  "
        return f"{heading}source\n" + self._insert_labels(lines, indent=len(heading))

    def format_labels(self) -> str:
        """Return a table of the labels, with their addresses and source lines."""
        return "".join(
            f"{label.address:>6}  {name:<24} # {format_origin(label.definition.token.span, label.call)}\n"
            for name, label in sorted(self._labels, key=lambda entry: entry[1].address)
        )

    def _insert_labels(self, lines: list[str], indent: int) -> str:
        """Join `lines`, one for each address, with the labels between them at the column `indent`."""
        lines = [*(line + "\n" for line in lines), ""]
        margin = " " * indent
        for address, names in self._names.items():
            lines[address] = "".join([f"{margin}{name}:\n" for name in names]) + lines[address]
        return "".join(lines)


def split_fields(instruction: Instruction, word: int) -> list[str]:
    """Return the binary digits of each field of `word`, which encodes `instruction`."""
    bits = f"{word:032b}"
    return [bits[field_slice] for field_slice in _compute_field_slices(instruction.declaration)]


@cache
def _compute_field_slices(declaration: Declaration) -> list[slice]:
    """Return the slice of a 32-digit binary string for each field of `declaration`."""
    edges = (operand.shift + width for operand in declaration.operands for width in (0, operand.width))
    boundaries = sorted({32, OPCODE_SHIFT, 0, *edges}, reverse=True)
    return [slice(32 - high, 32 - low) for high, low in pairwise(boundaries)]
