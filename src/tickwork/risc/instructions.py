"""The instructions of a program, which are decoded from its text when they are first needed."""

from collections.abc import Sequence
from typing import overload

from tickwork.assembler.image import ProgramImage
from tickwork.ir.nodes import FaultCause
from tickwork.isa.declarations import Declaration, Instruction, InstructionSet, Kind, Operand
from tickwork.risc.cpu import RiscCpu
from tickwork.risc.text import Text
from tickwork.syntax.diagnostics import MacroCall
from tickwork.syntax.source import Span


def _execute_illegal_word(cpu: RiscCpu, word: int) -> None:
    hint = "is it data in the text section? Put data after `.data`"
    cpu.raise_exception(FaultCause.ILLEGAL_INSTRUCTION, f"0x{word:08x} is not an instruction", hint)


# The declaration of every word that is not an instruction.
ILLEGAL_WORD = Declaration(
    ".word", 0, (Operand("word", Kind.NUMBER, 0, 32),), "Not an instruction.", _execute_illegal_word
)


class DecodedInstructions(Sequence[Instruction]):
    """The words of `text`, decoded with `instruction_set`, with their source locations in `image`."""

    def __init__(self, image: ProgramImage, text: Text, instruction_set: InstructionSet) -> None:
        self._image = image
        self._text = text
        self._instruction_set = instruction_set

    def __len__(self) -> int:
        return len(self._text)

    @overload
    def __getitem__(self, index: int) -> Instruction: ...

    @overload
    def __getitem__(self, index: slice) -> list[Instruction]: ...

    def __getitem__(self, index: int | slice) -> Instruction | list[Instruction]:
        if isinstance(index, slice):
            return [self[item_index] for item_index in range(len(self))[index]]
        index = range(len(self))[index]
        return Instruction(*self.decode_instruction(index), *self.find_source(index))

    def decode_instruction(self, index: int) -> tuple[Declaration, tuple[int, ...]]:
        """Return the declaration and the operand values of the instruction `index`."""
        word = self._text.words[index]
        declaration = self._instruction_set.decode(word) or ILLEGAL_WORD
        return declaration, declaration.decode_operands(word, self._text.get_pc(index))

    def find_source(self, index: int) -> tuple[Span, MacroCall | None]:
        """Return the span of the instruction `index`, which is empty without source, and its macro call."""
        statement = self._image.find_statement(self._text.get_pc(index))
        return (statement.span, statement.call) if statement else (Span(self._image.source, 0, 0), None)
