"""A copy of the lines of a cache, and the division of an address into tag, index and offset."""

from array import array
from typing import NamedTuple

from tickwork.models.block_table import NO_BLOCK
from tickwork.models.settings import CacheSettings


class CacheLine(NamedTuple):
    """The state of one line. `block` is its address divided by the block size, or None if it is invalid."""

    block: int | None
    is_dirty: bool


class AddressFields(NamedTuple):
    """The parts of a byte address, from the most significant one."""

    tag: int
    set_index: int
    offset: int


def split_address(settings: CacheSettings, byte_address: int) -> AddressFields:
    """Return the fields of `byte_address` in a cache with `settings`."""
    block, offset = divmod(byte_address, settings.block)
    return AddressFields(*divmod(block, settings.set_count), offset)


class CacheContent:
    """The lines of a cache with `settings` at one step. They are decoded one set at a time."""

    def __init__(self, settings: CacheSettings, blocks: bytes, dirty_bits: bytes) -> None:
        """Keep `blocks` and `dirty_bits`, which have one 64-bit element for each line."""
        self._settings = settings
        self._blocks = array("q", blocks)
        self._dirty_bits = array("q", dirty_bits)

    def get_line(self, line_index: int) -> CacheLine:
        """Return the line at `line_index`, which is its set times the number of ways, plus its way."""
        block = self._blocks[line_index]
        return CacheLine(None if block == NO_BLOCK else block % NO_BLOCK, bool(self._dirty_bits[line_index]))

    def get_set_range(self, byte_address: int) -> range:
        """Return the indices of the lines that may hold `byte_address`."""
        first_index = split_address(self._settings, byte_address).set_index * self._settings.ways
        return range(first_index, first_index + self._settings.ways)

    def find_line_index(self, byte_address: int) -> int | None:
        """Return the index of the line that holds `byte_address`, or None if there is none."""
        block = byte_address // self._settings.block
        indices = self.get_set_range(byte_address)
        return next((index for index in indices if self.get_line(index).block == block), None)

    def count_valid_lines(self) -> int:
        """Return the number of lines that hold a block."""
        line_count = self._settings.line_count
        return line_count - self._blocks[:line_count].count(NO_BLOCK)
