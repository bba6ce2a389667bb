"""Stores the strings and lists of a call in guest memory, and reads them back.

A cell is what one address holds: a byte or a word. A string has one cell for each byte or character, and ends
with a cell that is 0.
"""

import math
import struct
import sys
from collections.abc import Sequence
from itertools import takewhile

from tickwork.errors import UsageError
from tickwork.ir.operations import WORD_MASK, convert_user_word, to_word
from tickwork.isa.functions import Argument, Buffer, Double
from tickwork.runtime.byte_memory import ByteMemory
from tickwork.runtime.guest_memory import GuestMemory

_MAX_RETURNED_CHARACTERS = 2**16


def pack_float(value: float) -> bytes:
    """Return the bytes of `value`, which is a single unless it is a `Double`."""
    try:
        return struct.pack("<d" if isinstance(value, Double) else "<f", value)
    except OverflowError:
        return struct.pack("<f", math.copysign(math.inf, value))


class ArgumentMemory:
    """A view of `memory` as cells. Byte-addressed strings have the codec `encoding`."""

    def __init__(self, memory: GuestMemory, encoding: str) -> None:
        self._memory = memory
        self._byte_memory = memory if isinstance(memory, ByteMemory) else None
        self._encoding = encoding
        self.word_stride = memory.word_stride

    def encode_value(self, value: Argument, filler: int = 0) -> Sequence[int]:
        """Return the cells of the string, buffer or list `value`. `filler` is a buffer's unused cell."""
        if isinstance(value, Buffer):
            cells = self.encode_value(value.text)
            return [*cells, *[filler] * (value.size - len(cells))]
        if isinstance(value, str):
            text = value + "\0"
            return text.encode(self._encoding, "replace") if self._byte_memory else list(map(ord, text))
        assert isinstance(value, list)
        data = b"".join(
            pack_float(item)
            if isinstance(item, float)
            else struct.pack("<i", convert_user_word(item, "an item"))
            for item in value
        )
        return data if self._byte_memory else [word for (word,) in struct.iter_unpack("<i", data)]

    def write_cells(self, address: int, cells: Sequence[int]) -> int:
        """Store `cells` at `address`, and return the address after them."""
        if self._byte_memory:
            stops = [self._byte_memory.write_bytes(address, bytes(cells))] if cells else []
        else:
            stops = [
                self._memory.initialize_word(to_word(address + index), cell)
                for index, cell in enumerate(cells)
            ]
        if any(stops):
            raise UsageError("the arguments do not fit in the program's memory")
        return address + len(cells)

    def read_cells(self, address: int, cell_count: int) -> Sequence[int]:
        """Return `cell_count` cells from `address`, in the type that `encode_value` gives a list."""
        if self._byte_memory:
            return self._byte_memory.peek_bytes(address, min(cell_count, WORD_MASK + 1 - address))
        return [self._memory.peek_word(to_word(address + index)) for index in range(cell_count)]

    def read_string(self, address: int, max_cells: int = _MAX_RETURNED_CHARACTERS) -> str:
        """Return the string at `address`, which is cut off after `max_cells` cells."""
        if self._byte_memory:
            data = bytes(self.read_cells(address, max_cells))
            return data.partition(b"\0")[0].decode(self._encoding, "replace")
        words = takewhile(
            bool, (self._memory.peek_word(to_word(address + index)) for index in range(max_cells))
        )
        return "".join(chr(word) if 0 < word <= sys.maxunicode else "\ufffd" for word in words)

    def read_value(self, address: int, original: Argument) -> Argument:
        """Return the present value at `address` of the string, buffer or list `original`."""
        cell_count = len(self.encode_value(original))
        if not isinstance(original, list):
            return self.read_string(address, cell_count)
        cells = self.read_cells(address, cell_count)
        if not self._byte_memory:
            return list(cells)
        data = bytes(cells).ljust(cell_count, b"\0")
        items: list[float]
        match original:
            case [Double(), *_]:
                items = [Double(item) for (item,) in struct.iter_unpack("<d", data)]
            case [float(), *_]:
                items = [item for (item,) in struct.iter_unpack("<f", data)]
            case _:
                items = [item for (item,) in struct.iter_unpack("<i", data)]
        return items
