"""The fully associative LRU cache that tells the conflict misses of a real cache from its capacity misses.

It has as many entries as the real cache has lines. While both hold a block, its entry is linked to its line
and shares that line's timestamp. So an access that hits in both only has to store one timestamp.
"""

from tickwork.ir.nodes import Const
from tickwork.ir.operations import INT, WORD
from tickwork.isa.kernels import KernelBuilder
from tickwork.isa.values import Value
from tickwork.models.block_table import NO_BLOCK, BlockTable
from tickwork.models.replacement import create_lru_policy
from tickwork.models.storage import ModelStorage


class ReferenceCache:
    """The reference for a cache with `line_count` lines, declared in `storage` under `name`.

    The methods append statements to the kernel `builder`. A `block` is a block number, as a word.
    """

    def __init__(self, storage: ModelStorage, name: str, line_count: int) -> None:
        self._line_count = line_count
        self._table = BlockTable(storage, f"{name} reference", line_count)
        self.no_entry = self._table.no_entry
        # A slot is a line, or `line_count` plus an entry that is not linked. `no_entry` has a slot too.
        slot_count = 2 * line_count + 1
        self._slots = storage.add_array(f"{name} slots", range(line_count, slot_count))
        self._timestamps = storage.add_array(f"{name} timestamps", [0] * slot_count, INT)
        # By slot: the block and the entry of a linked line, and otherwise `NO_BLOCK` and `no_entry`.
        self._linked_blocks = storage.add_array(f"{name} linked blocks", [NO_BLOCK] * slot_count, INT)
        self._linked_entries = storage.add_array(f"{name} linked entries", [self.no_entry] * slot_count)
        self._policy = create_lru_policy(
            storage, f"{name} reference", 1, line_count, self._load_entry_timestamp
        )

    def is_linked(self, builder: KernelBuilder, line: Value, block: Value) -> Value:
        """Return whether `line` holds `block`, and this cache holds it too."""
        return builder.load_element(self._linked_blocks, line) == block.as_integer()

    def load_line_timestamp(self, builder: KernelBuilder, line: Value) -> Value:
        """Return the timestamp of the last access to `line`."""
        return builder.load_element(self._timestamps, line)

    def touch_line(self, builder: KernelBuilder, line: Value, clock: Value) -> None:
        """Give `line` the timestamp `clock`."""
        builder.store_element(self._timestamps, line, clock)

    def find_entry(self, builder: KernelBuilder, block: Value) -> Value:
        """Return a local with the entry that holds `block`, or else `no_entry`."""
        return self._table.find_entry(builder, block)

    def touch_entry(self, builder: KernelBuilder, entry: Value, clock: Value) -> None:
        """Give `entry`, which may be `no_entry`, the timestamp `clock`."""
        builder.store_element(self._timestamps, builder.load_element(self._slots, entry), clock)

    def insert_block(self, builder: KernelBuilder, block: Value, clock: Value) -> Value:
        """Put `block` in the least recently used entry at the timestamp `clock`, and return that entry."""
        entry = self._policy.select_victim(builder, Value(Const(0, WORD)), clock)
        slot = builder.load_element(self._slots, entry)
        builder.store_element(self._linked_blocks, slot, NO_BLOCK)
        builder.store_element(self._linked_entries, slot, self.no_entry)
        self._table.replace_block(builder, entry, block)
        return entry

    def link_entry(self, builder: KernelBuilder, entry: Value, line: Value, block: Value) -> None:
        """Link `entry` to `line`, both of which hold `block`. The caller must then touch `line`."""
        old_entry = builder.load_element(self._linked_entries, line)
        old_slot = old_entry + self._line_count
        builder.store_element(self._slots, old_entry, old_slot)
        builder.store_element(self._timestamps, old_slot, self.load_line_timestamp(builder, line))
        builder.store_element(self._slots, entry, line)
        builder.store_element(self._linked_blocks, line, block.as_integer())
        builder.store_element(self._linked_entries, line, entry)

    def _load_entry_timestamp(self, builder: KernelBuilder, entry: Value) -> Value:
        return builder.load_element(self._timestamps, builder.load_element(self._slots, entry))
