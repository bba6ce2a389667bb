"""A hash table with chaining, from block numbers to the entries that hold them."""

from tickwork.ir.operations import INT
from tickwork.isa.kernels import KernelBuilder
from tickwork.isa.values import Value
from tickwork.models.storage import ModelStorage

# The block number of an empty entry. No word has this value.
NO_BLOCK = 2**32
# The multiplier of Fibonacci hashing.
HASH_MULTIPLIER = 0x9E3779B1

_BUCKETS_PER_ENTRY = 4
_WORD_BITS = 32


def get_bucket_count(entry_count: int) -> int:
    """Return the number of buckets in a table for `entry_count` entries."""
    return _BUCKETS_PER_ENTRY * entry_count


def hash_block(block: Value, entry_count: int) -> Value:
    """Return the bucket of the word `block` in a table for `entry_count` entries, which is a power of two."""
    bucket_bits = get_bucket_count(entry_count).bit_length() - 1
    return block * HASH_MULTIPLIER >> _WORD_BITS - bucket_bits


class BlockTable:
    """`entry_count` entries, each of which is empty or holds a block. They are declared in `storage`.

    The methods append statements to the kernel `builder`. A `block` is a block number, as a word.
    """

    def __init__(self, storage: ModelStorage, name: str, entry_count: int) -> None:
        # The result of a failed search. It is the index of one more entry, which ends every chain.
        self.no_entry = entry_count
        self.blocks = storage.add_array(f"{name} blocks", [NO_BLOCK] * (entry_count + 1), INT)
        # The chains are doubly linked, so that removal needs no search. The buckets follow the successors.
        self._successors = storage.add_array(
            f"{name} successors", [self.no_entry] * (entry_count + 1 + get_bucket_count(entry_count))
        )
        self._predecessors = storage.add_array(f"{name} predecessors", [self.no_entry] * (entry_count + 1))

    def find_entry(self, builder: KernelBuilder, block: Value) -> Value:
        """Return a local with the entry that holds `block`, or else `no_entry`."""
        # The last entry is a sentinel, so the loop needs no test for the end of the chain.
        builder.store_element(self.blocks, self.no_entry, block.as_integer())
        entry = builder.load_element(self._successors, self._locate_bucket(block))
        held_block = builder.load_element(self.blocks, entry)
        with builder.repeat_while(held_block != block.as_integer()):
            builder[entry] = builder.load_element(self._successors, entry)
            builder[held_block] = builder.load_element(self.blocks, entry)
        return entry

    def replace_block(self, builder: KernelBuilder, entry: Value, block: Value) -> None:
        """Put `block` in `entry`, in place of any other block."""
        predecessor = builder.load_element(self._predecessors, entry)
        self._link_entries(builder, predecessor, builder.load_element(self._successors, entry))
        bucket = builder.declare_local(self._locate_bucket(block))
        self._link_entries(builder, entry, builder.load_element(self._successors, bucket))
        self._link_entries(builder, bucket, entry)
        builder.store_element(self.blocks, entry, block.as_integer())

    def _link_entries(self, builder: KernelBuilder, predecessor: Value, successor: Value) -> None:
        """Make the entry `successor` follow `predecessor`, which is an entry or a bucket."""
        builder.store_element(self._successors, predecessor, successor)
        builder.store_element(self._predecessors, successor, predecessor)

    def _locate_bucket(self, block: Value) -> Value:
        """Return the index in `_successors` of the bucket for `block`."""
        return hash_block(block, self.no_entry) + (self.no_entry + 1)
