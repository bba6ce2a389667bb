"""Formats an assembled program as line assembly, as a listing, as a symbol table or as a list of cells.

A cell is one element of the list notation: a mnemonic or an operand. Guest addresses count cells, whereas an
index counts instructions.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property

from tickwork.isa.declarations import Declaration, Instruction, Kind
from tickwork.machines.stack.instructions import LIST_SPELLING_BY_MNEMONIC
from tickwork.machines.stack.literals import format_literal
from tickwork.syntax.lexer import Token

# The label at which line assembly starts.
MAIN = "main"
# A list's label can be any atom, such as `:done?`, but line assembly accepts only these.
_LINE_LABEL = re.compile(r"[^\W\d][\w.]*")
_LISTING_LABEL_INDENT = " " * 9


def count_cells(declaration: Declaration) -> int:
    """Return the number of cells that an instruction with this `declaration` occupies."""
    return len(declaration.mnemonic.split()) + len(declaration.operands)


class Listing:
    """The assembler's output, with the methods that format it."""

    def __init__(
        self,
        instructions: Sequence[Instruction],
        addresses: Sequence[int],
        labels: Mapping[str, tuple[Token, int]],
        label_values: Mapping[int, int],
        start_index: int,
    ) -> None:
        """Describe `instructions`, of which the one at `start_index` runs first.

        `addresses` has the address of each instruction, and then that of the end of the code. `labels` maps
        each case-folded name to its defining token and its index. `label_values` maps the index of each
        instruction that uses a label as a value, as in `push name`, to the index of that label.
        """
        self.instructions = instructions
        self.addresses = addresses
        self.label_values = label_values
        self.start_index = start_index
        self._labels = labels

    @cached_property
    def source_labels(self) -> dict[int, list[str]]:
        """The labels at each index, as the source spells them."""
        names: dict[int, list[str]] = {}
        for token, index in self._labels.values():
            names.setdefault(index, []).append(token.text.removeprefix(":"))
        return names

    @cached_property
    def _disassembly_labels(self) -> dict[int, list[str]]:
        """The labels at each index in the disassembly. A target without a valid one gets a new name."""
        names: dict[int, list[str]] = {self.start_index: [MAIN]} if self.start_index else {}
        for name, (_, index) in self._labels.items():
            # In a list, `main` is an ordinary label. In line assembly it would change the entry point.
            if _LINE_LABEL.fullmatch(name) and (name != MAIN or index == self.start_index == 0):
                names.setdefault(index, []).append(name)
        branch_targets = (
            int(instruction.arguments[0])
            for instruction in self.instructions
            if Kind.LABEL in instruction.declaration.kinds
        )
        for index in (*branch_targets, *self.label_values.values()):
            if index not in names:
                name = f"at{self.addresses[index]}"
                while name in self._labels:
                    name += "_"
                names[index] = [name]
        return names

    def format_instruction(self, index: int) -> str:
        """Return the instruction at `index` in line assembly."""
        declaration, arguments, _, _ = self.instructions[index]
        target = int(arguments[0]) if Kind.LABEL in declaration.kinds else self.label_values.get(index)
        operands = map(format_literal, arguments) if target is None else self._disassembly_labels[target][:1]
        return " ".join([declaration.mnemonic.replace("call_to", "call"), *operands])

    def _generate_lines(self, show_addresses: bool) -> Iterator[str]:
        """Yield the disassembly. With `show_addresses`, add each instruction's address and source line."""
        label_indent = _LISTING_LABEL_INDENT if show_addresses else ""
        for index, address in enumerate(self.addresses):
            for name in self._disassembly_labels.get(index, ()):
                yield f"{label_indent}{name}:\n"
            if index == len(self.instructions):
                break
            text = self.format_instruction(index)
            if show_addresses:
                yield f"{address:>7}      {text:<28} ; line {self.instructions[index].span.line}\n"
            else:
                yield f"    {text}\n"

    def format_source(self) -> str:
        """Return line assembly that assembles to the same program."""
        return "".join(self._generate_lines(show_addresses=False))

    def format_listing(self) -> str:
        """Return the disassembly with addresses and source line numbers."""
        return "address  source\n" + "".join(self._generate_lines(show_addresses=True))

    def format_labels(self) -> str:
        """Return a table with the address, name and source line of each label."""
        return "".join(
            f"{self.addresses[index]:>7}  {name:<24} ; line {token.span.line}\n"
            for name, (token, index) in self._labels.items()
        )

    def format_cells(self) -> str:
        """Return the program in list notation, with every label replaced by its address."""
        cells = [":entry", str(self.addresses[self.start_index])] if self.start_index else []
        for declaration, arguments, _, _ in self.instructions:
            word, *fixed_operands = declaration.mnemonic.split()
            operands = [self.addresses[int(arguments[0])]] if Kind.LABEL in declaration.kinds else arguments
            cells.append(f":{LIST_SPELLING_BY_MNEMONIC.get(word, word)}")
            cells += fixed_operands
            cells += map(format_literal, operands)
        return "{" + ", ".join(cells) + "}\n"
