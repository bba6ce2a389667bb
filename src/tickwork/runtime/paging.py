"""The division of guest memory into pages. All tiers share it, so they reach the memory limit together."""

from enum import Enum

from tickwork import limits
from tickwork.ir.operations import WORD_MAX

PAGE_BITS = 8
PAGE_WORDS = 1 << PAGE_BITS
PAGE_BYTES = 4 * PAGE_WORDS
PAGE_COUNT = 1 << (32 - PAGE_BITS)

# A new page is filled with the run's random pattern, each word XORed with the page number times this.
# It is the multiplier of Fibonacci hashing: a prime near 2^32 divided by the golden ratio.
SCRAMBLE_MULTIPLIER = 0x9E3779B1


def get_bytes_per_word(has_shadow_memory: bool) -> int:
    """Return the host bytes per guest word. With `has_shadow_memory`, 8 bytes of shadow follow each word."""
    return 12 if has_shadow_memory else 4


class DirectMappedRegion(Enum):
    """A direct-mapped region: contiguous guest memory that native code accesses without the page table.

    A member's value is a divisor. That fraction of the memory limit is reserved for the region.
    """

    # Grows upward from address 0, like a data segment.
    LOW = 32
    # Grows downward from the highest positive address, like a stack.
    TOP = 128

    def get_max_bytes(self, max_memory_bytes: int = limits.DEFAULT_MEMORY_BYTES) -> int:
        """Return the region's maximum size in bytes, under the memory limit `max_memory_bytes`."""
        return min(max_memory_bytes, limits.DEFAULT_MEMORY_BYTES) // self.value

    @property
    def direction(self) -> int:
        """1 if the region grows upward, and -1 if it grows downward."""
        return 1 if self is DirectMappedRegion.LOW else -1

    def get_page_index(self, page_number: int) -> int:
        """Return the index of `page_number`, counted from the region's fixed end. It may be negative."""
        return page_number if self is DirectMappedRegion.LOW else (WORD_MAX >> PAGE_BITS) - page_number

    def get_page_numbers(self, count: int) -> range:
        """Return the numbers of the `count` pages at the region's fixed end, in ascending order."""
        return (
            range(count)
            if self is DirectMappedRegion.LOW
            else range(PAGE_COUNT // 2 - count, PAGE_COUNT // 2)
        )
