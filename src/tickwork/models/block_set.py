"""The set of all blocks that each cache has seen, which tells compulsory misses from the others.

It is a radix tree of three levels, whose leaves are bitmaps. All nodes are in one array that grows on demand.
A kernel cannot fail, so it cannot grow that array: some steps first reserve the nodes that the
kernels may allocate until the next such step.
"""

from array import array
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from tickwork import limits
from tickwork.instruments.instrumentation import StepInstrumenter
from tickwork.ir.nodes import Const, Kernel
from tickwork.ir.operations import WORD
from tickwork.isa.kernels import KernelBuilder
from tickwork.isa.values import Value
from tickwork.models.storage import ModelStorage
from tickwork.runtime.arrays import ArrayStorage, MemoryQuota

# A block number is split into these fields, from the highest bit down.
_ROOT_BITS = 12
_BRANCH_BITS = 10
_LEAF_BITS = 5
_BIT_INDEX_BITS = 5
# A run must reserve at least this often, in steps.
RESERVATION_INTERVAL = 16
# An access inserts up to three blocks: its own, its fill and a writeback. Each fetch inserts up to two, and
# the fetches between two reservations reach two leaves.
_RESERVED_ELEMENTS = (3 * RESERVATION_INTERVAL + 2 * 2) * (2**_BRANCH_BITS + 2**_LEAF_BITS)
_BYTES_PER_ELEMENT = 8


class BlockSets:
    """One set of block numbers for each of `set_count` caches, declared in `storage`."""

    def __init__(self, storage: ModelStorage, set_count: int) -> None:
        self._root_length = set_count << _ROOT_BITS
        self._growing_nodes = storage.variables.add_array(
            "record of cached blocks", limits.MAX_BLOCK_SET_ELEMENTS
        )
        # Kernels stay within the reserved elements, so they need no bounds checks.
        self._nodes = self._growing_nodes._replace(is_fixed=True, element_type=WORD)
        # The number of elements that are in use, plus `_RESERVED_ELEMENTS`.
        self._reserved_length = storage.add_array(
            "block set length", [self._root_length + _RESERVED_ELEMENTS]
        )
        self._allocate_node = self._build_allocation_kernel()

    def initialize_values(self, values: list[Any]) -> None:
        """Store empty sets in `values`."""
        content = array("q", [0]) * (self._root_length + _RESERVED_ELEMENTS)
        nodes = values[self._nodes.slot] = ArrayStorage(self._growing_nodes, content)
        nodes.quota = MemoryQuota(_BYTES_PER_ELEMENT * limits.MAX_BLOCK_SET_ELEMENTS)

    def reserve_nodes(self, step: StepInstrumenter) -> None:
        """Make `step` grow the array if necessary. This action can fail, so it must precede all effects."""
        step.allocate_elements(self._growing_nodes, step.load_element(self._reserved_length, 0))

    @contextmanager
    def insert_block(self, builder: KernelBuilder, set_index: int, block: Value) -> Iterator[None]:
        """Make `builder` add `block` to the set `set_index`, and run this context if it was not there."""
        leaf_shift = _LEAF_BITS + _BIT_INDEX_BITS
        root_link = (block >> _BRANCH_BITS + leaf_shift) + (set_index << _ROOT_BITS)
        branch = self._follow_link(builder, root_link, 2**_BRANCH_BITS)
        leaf = self._follow_link(builder, branch + (block >> leaf_shift & 2**_BRANCH_BITS - 1), 2**_LEAF_BITS)
        index = builder.declare_local(leaf + (block >> _BIT_INDEX_BITS & 2**_LEAF_BITS - 1))
        bits = builder.load_element(self._nodes, index)
        # A shift uses only the low five bits of its count.
        mask = 1 << block
        with builder.execute_if(bits & mask == 0, is_cold=True):
            builder.store_element(self._nodes, index, bits | mask)
            yield

    def _follow_link(self, builder: KernelBuilder, link: Value, node_length: int) -> Value:
        """Return the node that the element `link` points to. If there is none, allocate `node_length`."""
        node = builder.load_element(self._nodes, link)
        with builder.execute_if(node == 0, is_cold=True):
            builder.call_kernel(self._allocate_node, link, Value(Const(node_length, WORD)))
            builder[node] = builder.load_element(self._nodes, link)
        return node

    def _build_allocation_kernel(self) -> Kernel:
        """Return the kernel that takes a link and a length, and points the link to a new, empty node."""
        builder = KernelBuilder("allocate_node", (WORD, WORD))
        link, node_length = builder.parameters
        reserved_length = builder.load_element(self._reserved_length, 0)
        builder.store_element(self._reserved_length, 0, reserved_length + node_length)
        node = reserved_length - _RESERVED_ELEMENTS
        builder.store_element(self._nodes, link, node)
        # After the run has gone back in time, the elements may hold nodes from its future.
        with builder.repeat_for_range(node, node_length) as index:
            builder.store_element(self._nodes, index, 0)
        return builder.finish()
