"""The machine code of a program, and the mapping between byte addresses, indices and step addresses.

Adjacent executable sections form one block. Each block's steps are its instructions, followed by one hidden
step that ends the program. So an instruction's step address is its index plus the number of its block, and
falling through is always a move to the next step address.
"""

import re
from array import array
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from tickwork.assembler.image import ProgramImage

INSTRUCTION_BYTES = 4


class TextBlock(NamedTuple):
    """Instructions at consecutive addresses."""

    first_pc: int
    first_index: int
    first_step_address: int
    instruction_count: int

    @property
    def end_pc(self) -> int:
        """The byte address after the last instruction."""
        return self.first_pc + INSTRUCTION_BYTES * self.instruction_count

    @property
    def step_count(self) -> int:
        """The number of steps, including the hidden one."""
        return self.instruction_count + 1

    @property
    def end_step_address(self) -> int:
        """The address of the hidden step after the last instruction."""
        return self.first_step_address + self.instruction_count


class Text:
    """The instruction words of all executable sections. Nothing here loops over them in Python."""

    def __init__(self, sections: Iterable[tuple[int, bytes]], default_pc: int) -> None:
        """Take the address and content of each of `sections`. Without any, `default_pc` starts a block."""
        self.words = array("I")
        self.blocks: list[TextBlock] = []
        for pc, content in sorted(sections) or [(default_pc, b"")]:
            if not self.blocks or self.blocks[-1].end_pc != pc:
                self.blocks.append(TextBlock(pc, len(self.words), len(self.words) + len(self.blocks), 0))
            self.words.frombytes(content + bytes(-len(content) % INSTRUCTION_BYTES))
            block = self.blocks[-1]
            self.blocks[-1] = block._replace(instruction_count=len(self.words) - block.first_index)
        self.step_count = len(self.words) + len(self.blocks)
        self._first_pcs = [block.first_pc for block in self.blocks]
        self._first_indices = [block.first_index for block in self.blocks]
        self._first_step_addresses = [block.first_step_address for block in self.blocks]

    @classmethod
    def from_image(cls, image: ProgramImage, default_pc: int) -> Text:
        """Return the code of `image`. If it has none, `default_pc` starts an empty block."""
        sections = [section for section in image.sections if section.is_executable and section.size]
        contents = [(section.address, section.data.ljust(section.size, b"\0")) for section in sections]
        if image.called_function:
            # The function returns to an empty block, which falling off the end of the text does not reach.
            end = max(section.end for section in sections)
            contents.append((end + -end % INSTRUCTION_BYTES + INSTRUCTION_BYTES, b""))
        return cls(contents, default_pc)

    def __len__(self) -> int:
        """Return the number of instructions."""
        return len(self.words)

    def get_pc(self, index: int) -> int:
        """Return the byte address of the instruction `index`."""
        block = self.blocks[bisect_right(self._first_indices, index) - 1]
        return block.first_pc + INSTRUCTION_BYTES * (index - block.first_index)

    def get_step_address(self, index: int) -> int:
        """Return the step address of the instruction `index`."""
        return index + bisect_right(self._first_indices, index) - 1

    def get_block_of_step(self, step_address: int) -> TextBlock:
        """Return the block of the instruction or end step at `step_address`."""
        return self.blocks[bisect_right(self._first_step_addresses, step_address) - 1]

    def find_block(self, pc: int) -> TextBlock | None:
        """Return the block that contains the byte address `pc` or ends at it."""
        block = self.blocks[bisect_right(self._first_pcs, pc) - 1]
        return block if block.first_pc <= pc <= block.end_pc else None

    def find_step_address(self, pc: int) -> int | None:
        """Return the address of the step for `pc`, which may be the end of a block. None if there is none."""
        block = self.find_block(pc)
        if block is None or pc % INSTRUCTION_BYTES:
            return None
        return block.first_step_address + (pc - block.first_pc) // INSTRUCTION_BYTES

    def find_index(self, pc: int) -> int | None:
        """Return the index of the instruction at the byte address `pc`, or None if there is none."""
        block = self.find_block(pc)
        if block is None or pc % INSTRUCTION_BYTES or pc == block.end_pc:
            return None
        return block.first_index + (pc - block.first_pc) // INSTRUCTION_BYTES

    def find_words(self, mask: int, bits: int) -> list[int]:
        """Return the index of each instruction whose word has `bits` at the positions in `mask`."""
        return list(self._scan_words(mask, bits))

    def _scan_words(self, mask: int, bits: int) -> Iterator[int]:
        """Yield the indices for `find_words`, which a regular expression finds."""
        byte_pairs = zip(
            mask.to_bytes(INSTRUCTION_BYTES, "little"),
            bits.to_bytes(INSTRUCTION_BYTES, "little"),
            strict=True,
        )
        pattern = re.compile(
            b"".join(
                b"[%b]" % re.escape(bytes(byte for byte in range(256) if byte & byte_mask == byte_bits))
                for byte_mask, byte_bits in byte_pairs
            )
        )
        content = self.words.tobytes()
        offset = 0
        while match := pattern.search(content, offset):
            index, misalignment = divmod(match.start(), INSTRUCTION_BYTES)
            if not misalignment:
                yield index
            offset = INSTRUCTION_BYTES * (index + 1)
