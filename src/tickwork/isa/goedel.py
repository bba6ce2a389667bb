"""The interface of a machine that encodes pairs, lists, instructions and programs as Goedel numbers."""

from collections.abc import Callable, Sequence
from typing import Protocol

from tickwork.isa.assembly import Assembly

# Receives each line of a calculation. It is the `working` parameter of `tickwork.encode` and `decode`.
type CalculationLog = Callable[[str], object] | None


class GoedelNumbering(Protocol):
    """Encodes and decodes Goedel numbers.

    Each method writes its calculation to `log`. An encoder may raise `IntegerTooLargeError`.
    """

    def encode_pair(self, x: int, y: int, is_zero_based: bool, log: CalculationLog) -> int:
        """Return the code of <x, y> if `is_zero_based`, and otherwise that of <<x, y>>.

        <<x, y>> is `2**x * (2*y + 1)`, which is never 0, and <x, y> is that minus 1.
        """

    def decode_pair(self, code: int, is_zero_based: bool, log: CalculationLog) -> tuple[int, int]:
        """Return the pair that `encode_pair` maps to `code`."""

    def encode_list(self, items: Sequence[int], log: CalculationLog) -> int:
        """Return the code of the list `items`."""

    def decode_list(self, code: int, log: CalculationLog) -> list[int]:
        """Return the list that has `code`."""

    def encode_instruction(self, assembly: Assembly, log: CalculationLog) -> int:
        """Return the code of the only instruction of `assembly`."""

    def decode_instruction(self, code: int, log: CalculationLog) -> str:
        """Return the source of the instruction that has `code`."""

    def encode_instructions(self, assembly: Assembly, log: CalculationLog) -> list[int]:
        """Return the code of each instruction of `assembly`."""

    def decode_instructions(self, codes: Sequence[int], log: CalculationLog) -> str:
        """Return the source of the program whose instructions have `codes`."""

    def encode_program(self, assembly: Assembly, log: CalculationLog) -> int:
        """Return the code of `assembly`."""

    def is_instruction_text(self, text: str) -> bool:
        """Return whether `text` looks like an instruction, and not like a number or a file name."""
