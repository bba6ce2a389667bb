"""The disassembly of an executable, which stands in for the source of code that has none.

Every line has the same length, so a location is computed from an instruction's index, and only the lines
that are shown are formatted.
"""

from collections.abc import Sequence
from functools import cached_property
from typing import overload

from tickwork.assembler import notation
from tickwork.assembler.image import ProgramImage
from tickwork.isa.declarations import InstructionSet
from tickwork.risc.instructions import DecodedInstructions
from tickwork.risc.symbols import SymbolTable
from tickwork.risc.text import Text
from tickwork.syntax.source import Source, Span

# A line has the address with its symbol, the instruction and a line end.
_ADDRESS_COLUMNS = 40
_INSTRUCTION_COLUMNS = 56
_LINE_LENGTH = _ADDRESS_COLUMNS + _INSTRUCTION_COLUMNS + 1


class _ListingLines(Sequence[str]):
    """One line for each instruction in `text`, which is the code of `image`."""

    def __init__(self, image: ProgramImage, text: Text, instruction_set: InstructionSet) -> None:
        self._text = text
        self._instructions = DecodedInstructions(image, text, instruction_set)
        self._symbols = SymbolTable(image)

    def __len__(self) -> int:
        return len(self._text)

    @overload
    def __getitem__(self, index: int) -> str: ...

    @overload
    def __getitem__(self, index: slice) -> list[str]: ...

    def __getitem__(self, index: int | slice) -> str | list[str]:
        if isinstance(index, slice):
            return [self[line_index] for line_index in range(len(self))[index]]
        index = range(len(self))[index]
        address = self._symbols.format_address(self._text.get_pc(index))[: _ADDRESS_COLUMNS - 1]
        instruction = notation.format_instruction(
            *self._instructions.decode_instruction(index),
            lambda target: self._symbols.format_offset(target) or notation.format_address(target),
        )
        return address.ljust(_ADDRESS_COLUMNS) + instruction[:_INSTRUCTION_COLUMNS]


class ListingSource(Source):
    """The disassembly of `image` by `instruction_set`, under the file name `name`."""

    is_generated = True

    def __init__(self, name: str, image: ProgramImage, instruction_set: InstructionSet) -> None:
        self.name = name
        self._image = image
        self._instruction_set = instruction_set

    @cached_property
    def _machine_code(self) -> Text:
        return Text.from_image(self._image, default_pc=0)

    @cached_property
    def lines(self) -> Sequence[str]:
        return _ListingLines(self._image, self._machine_code, self._instruction_set)

    @cached_property
    def line_starts(self) -> Sequence[int]:
        return range(0, _LINE_LENGTH * len(self._machine_code), _LINE_LENGTH)

    @cached_property
    def text(self) -> str:  # type: ignore[override]
        return "".join(f"{line:<{_LINE_LENGTH - 1}}\n" for line in self.lines)

    def get_text(self, start: int, end: int) -> str:
        index, column = divmod(start, _LINE_LENGTH)
        return self.lines[index][column : column + end - start] if end > start else ""

    def find_span(self, pc: int) -> Span | None:
        """Return the span of the instruction at the byte address `pc`, or None if there is none."""
        index = self._machine_code.find_index(pc)
        if index is None:
            return None
        line_start = index * _LINE_LENGTH
        return Span(self, line_start + _ADDRESS_COLUMNS, line_start + len(self.lines[index]))
