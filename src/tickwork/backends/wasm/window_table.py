"""How native code finds the windows of byte-addressed memory. The compiler and the engine share this.

The table starts with a descriptor for each region, and continues with the bounds of the module's checks.
Python fills it whenever a window has changed, so a module does not depend on the size of any window.
"""

from enum import IntEnum
from typing import NamedTuple

from tickwork.backends.wasm import layout
from tickwork.backends.wasm.context import ContextAccessor
from tickwork.ir.address_space import Growth, Region
from tickwork.ir.operations import WORD_MASK

# The byte at the guest address `a` of a fixed region has the linear address `a + FIXED_DISPLACEMENT`.
# Its low bits keep the ends of a segment away from the VM context in the processor's first-level cache. On
# AMD's processors, two lines whose addresses have the same low 28 bits evict each other at every access.
FIXED_DISPLACEMENT = 2**29 + 2**19 + 2**11
ENTRY_BYTES = 4

# The linear addresses above this region's end are left for the other regions.
_MAX_FIXED_ADDRESS = 3 * 2**30


class DescriptorField(IntEnum):
    """The index of each 32-bit field of a region's descriptor."""

    # For each plane: the linear address that the guest address 0 would have in it, modulo 2^32.
    DATA = 0
    VALIDITY = 1
    ORIGINS = 2
    # The first accessible guest address, and the number of accessible bytes.
    LOW = 3
    LENGTH = 4


class CheckShape(NamedTuple):
    """Tests that `byte_count` bytes are in the window of `region`, and that their address has `alignment`.

    The test is `rotr(distance, log2(alignment)) < bound`, where the distance is that from `anchor` to the
    address. The rotation turns a misaligned distance into a huge number, so one comparison tests both.
    """

    region: Region
    alignment: int
    byte_count: int

    @property
    def anchor(self) -> int:
        """The valid address that is nearest to the region's fixed end."""
        if self.region.growth is Growth.DOWN:
            return (self.region.initial_end - self.byte_count) // self.alignment * self.alignment
        return self.region.start + -self.region.start % self.alignment

    @property
    def is_complemented(self) -> bool:
        """Whether the test is `~bound < ~distance`, which saves negating the address."""
        return self.region.growth is Growth.DOWN and self.alignment == 1

    def compute_bound(self, low: int, high: int) -> int:
        """Return the number of valid addresses if the window has the addresses from `low` up to `high`.

        If `is_complemented`, return the complement of that number as an unsigned word.
        """
        if self.region.growth is Growth.DOWN:
            max_distance = self.anchor - low
        else:
            max_distance = high - self.byte_count - self.anchor
        bound = max(0, max_distance // self.alignment + 1)
        return bound ^ WORD_MASK if self.is_complemented else bound


def is_region_fixed(region: Region, accessor: ContextAccessor, has_shadow_memory: bool) -> bool:
    """Return whether `region` is at `FIXED_DISPLACEMENT`, so that its addresses need no translation.

    That takes a linear memory of its own, as `accessor` tells, and leaves no room for shadow memory.
    """
    return not (accessor.has_relocatable_arrays or has_shadow_memory) and region.max_end <= _MAX_FIXED_ADDRESS


def get_descriptor_offset(region: Region) -> int:
    """Return the offset of the descriptor of `region` in the layout."""
    return layout.WINDOW_TABLE + ENTRY_BYTES * len(DescriptorField) * region.number


def get_bound_offset(region_count: int, shape_index: int) -> int:
    """Return the offset in the layout of the bound with `shape_index`, after `region_count` descriptors."""
    entry_index = len(DescriptorField) * region_count + shape_index
    if entry_index >= layout.MAX_WINDOW_TABLE_ENTRIES:
        raise MemoryError
    return layout.WINDOW_TABLE + ENTRY_BYTES * entry_index
