"""The replacement policies. Each selects a victim among the entries of a set, and prefers unused entries.

Entry `n` is in set `n // way_count`. A policy is not told about hits, which keeps them cheap. A hit only
stores a timestamp, which is the positive number of the access, and LRU derives its order from those.
"""

from collections.abc import Callable
from typing import Protocol

from tickwork.ir.nodes import Kernel
from tickwork.ir.operations import INT, WORD
from tickwork.isa.kernels import KernelBuilder
from tickwork.isa.values import Value
from tickwork.models.sorting import Sorter
from tickwork.models.storage import ModelStorage

# Makes a kernel load the timestamp of an entry, which is 0 if the entry is unused.
type LoadTimestamp = Callable[[KernelBuilder, Value], Value]

_MAX_SCANNED_WAYS = 8


class ReplacementPolicy(Protocol):
    """The interface of a policy."""

    def select_victim(self, builder: KernelBuilder, set_index: Value, clock: Value) -> Value:
        """Return the entry of `set_index` to replace. The caller must give it the timestamp `clock`."""


def create_lru_policy(
    storage: ModelStorage, name: str, set_count: int, way_count: int, load_timestamp: LoadTimestamp
) -> ReplacementPolicy:
    """Return the faster implementation of LRU for `way_count`. Its state is in `storage`, under `name`."""
    if way_count <= _MAX_SCANNED_WAYS:
        return ScanningLru(way_count, load_timestamp)
    return QueuedLru(storage, name, set_count, way_count, load_timestamp)


class Fifo:
    """Replaces the `way_count` entries of each of `set_count` sets in turn."""

    def __init__(self, storage: ModelStorage, name: str, set_count: int, way_count: int) -> None:
        self._way_count = way_count
        self._next_ways = storage.add_array(f"{name} next ways", [0] * set_count)

    def select_victim(self, builder: KernelBuilder, set_index: Value, clock: Value) -> Value:
        way = builder.load_element(self._next_ways, set_index)
        builder.store_element(self._next_ways, set_index, way + 1 & self._way_count - 1)
        return builder.declare_local(set_index * self._way_count + way)


class ScanningLru:
    """LRU for few ways: it compares the timestamps of all `way_count` entries."""

    def __init__(self, way_count: int, load_timestamp: LoadTimestamp) -> None:
        self._way_count = way_count
        self._load_timestamp = load_timestamp

    def select_victim(self, builder: KernelBuilder, set_index: Value, clock: Value) -> Value:
        first_entry = set_index * self._way_count
        victim = builder.declare_local(first_entry)
        min_timestamp = self._load_timestamp(builder, victim)
        for way in range(1, self._way_count):
            timestamp = self._load_timestamp(builder, first_entry + way)
            builder[victim] = (timestamp < min_timestamp).select(first_entry + way, victim)
            builder[min_timestamp] = (timestamp < min_timestamp).select(timestamp, min_timestamp)
        return victim


class QueuedLru:
    """LRU for many ways, in amortized constant time.

    Each set has a queue of its entries, which was sorted by timestamp at the start of the set's epoch. An
    entry that has been accessed since then is newer than all that have not, so the victim is the first that
    has not. When the queue is exhausted, every entry has been accessed, which pays for the next sort.
    """

    def __init__(
        self, storage: ModelStorage, name: str, set_count: int, way_count: int, load_timestamp: LoadTimestamp
    ) -> None:
        self._way_count = way_count
        self._load_timestamp = load_timestamp
        entry_count = set_count * way_count
        self._queues = storage.add_array(f"{name} queues", range(entry_count))
        # For each set: the index in `_queues` of its next candidate, and the timestamp that starts its epoch.
        self._cursors = storage.add_array(f"{name} cursors", range(0, entry_count, way_count))
        self._epochs = storage.add_array(f"{name} epochs", [1] * set_count, INT)
        self._sorter = Sorter(storage, name, way_count)
        self._start_epoch = self._build_epoch_kernel(name)

    def select_victim(self, builder: KernelBuilder, set_index: Value, clock: Value) -> Value:
        first_index = set_index * self._way_count
        cursor = builder.load_element(self._cursors, set_index)
        epoch = builder.load_element(self._epochs, set_index)
        victim = builder.declare_local(0)
        timestamp = builder.declare_local(epoch)
        with builder.repeat_while(timestamp >= epoch):
            with builder.execute_if(cursor == first_index + self._way_count, is_cold=True):
                builder.call_kernel(self._start_epoch, set_index, clock)
                builder[cursor] = first_index
                builder[epoch] = clock
            builder[victim] = builder.load_element(self._queues, cursor)
            builder[timestamp] = self._load_timestamp(builder, victim)
            builder[cursor] = cursor + 1
        builder.store_element(self._cursors, set_index, cursor)
        return victim

    def _build_epoch_kernel(self, name: str) -> Kernel:
        """Return the kernel that sorts the queue of a set, and starts its next epoch at a timestamp."""
        builder = KernelBuilder(f"{name} start epoch", (WORD, INT))
        set_index, clock = builder.parameters
        epoch = builder.load_element(self._epochs, set_index)
        builder.store_element(self._epochs, set_index, clock)
        self._sorter.emit_sort(
            builder,
            self._queues,
            set_index * self._way_count,
            lambda entry: self._load_timestamp(builder, entry) - epoch,
            key_limit=clock - epoch,
        )
        return builder.finish()
