"""Enforces the memory limit on the objects of one NIP run.

Python reclaims garbage, but does not report how much. So each operation charges only what it allocates
against a budget. When the budget runs out, a traversal of the reachable objects measures the live heap,
and the remaining memory becomes the new budget.
"""

import gc
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

from tickwork import limits
from tickwork.ir.nodes import Status, StopReason
from tickwork.isa.frames import CallFrames
from tickwork.isa.host import HostState
from tickwork.machines.nip.values import Frame
from tickwork.runtime.arrays import ArrayStorage
from tickwork.runtime.stops import create_memory_limit_stop

# The approximate memory that Python uses for an object, or for an entry in a dictionary.
OBJECT_OVERHEAD_BYTES = 100
# The charge for a new dictionary entry, which also covers a small key and a small value.
DICTIONARY_ENTRY_BYTES = 3 * OBJECT_OVERHEAD_BYTES
# Allocating a shorter string or integer is free, because whatever can hold it has already been charged.
MIN_CHARGED_BYTES = 128

# Python's cycle collector takes time in proportion to the whole process, so it runs only after this much
# allocation.
_CYCLE_COLLECTION_INTERVAL_BYTES = 32 * limits.MIB
# Compiled code keeps values in its own variables, where a traversal cannot find them. This stop makes it
# write them back, which is a safepoint, and execute the step again.
_SAFEPOINT_REQUEST = StopReason(Status.WAITING, "counting the memory")


class Heap(HostState):
    """The memory accounting of one run."""

    def __init__(self, max_memory: int, values: list[Any], frames: CallFrames) -> None:
        """Allow `max_memory` bytes. The roots are the run's variables in `values`, and the stack `frames`."""
        self._max_memory = max_memory
        # The source templates of fast paths also use this attribute, by name.
        self.budget_bytes = max_memory
        self._values = values
        self._frames = frames
        self._is_at_safepoint = False
        self._bytes_since_collection = 0
        # Only a dictionary can be changed to refer to itself, so there are no cycles before the first one.
        self._may_have_cycles = False

    def _charge_bytes(self, byte_count: int) -> StopReason | None:
        """Charge an allocation of `byte_count` bytes. Return a stop if it cannot proceed, and else None."""
        if byte_count > self.budget_bytes:
            return self._refill_budget(byte_count)
        self.budget_bytes -= byte_count
        return None

    def _charge_string(self, length: int) -> StopReason | None:
        """Charge a new string of `length` bytes, like `_charge_bytes`."""
        return None if length < MIN_CHARGED_BYTES else self._charge_bytes(OBJECT_OVERHEAD_BYTES + length)

    def _refill_budget(self, byte_count: int) -> StopReason | None:
        """Handle an allocation of `byte_count` bytes that exceeds the budget.

        The first call requests a safepoint. The second measures the live heap, and either grants the
        allocation or returns the stop for the memory limit.
        """
        if not self._is_at_safepoint:
            self._is_at_safepoint = True
            return _SAFEPOINT_REQUEST
        if self._may_have_cycles:
            self._bytes_since_collection += self._max_memory
        if self._bytes_since_collection >= _CYCLE_COLLECTION_INTERVAL_BYTES:
            self._bytes_since_collection = 0
            gc.collect()
        call_stack: ArrayStorage = self._values[self._frames.array.slot]
        roots = [*self._values, *call_stack.collect_boxed_values(self._values[self._frames.height.slot])]
        free_bytes = self._max_memory - sum(map(measure_shallow_size, walk_reachable(roots))) - byte_count
        if free_bytes < 0:
            return create_memory_limit_stop(self._max_memory)
        self._is_at_safepoint = False
        # The minimum keeps a nearly full heap from being traversed at every allocation.
        self.budget_bytes = max(free_bytes, self._max_memory // 8)
        return None


def measure_large_integer(value: object) -> int:
    """Return the bytes in `value` if it is an integer of at least `MIN_CHARGED_BYTES`, and else 0."""
    byte_count = value.bit_length() >> 3 if isinstance(value, int) else 0
    return byte_count if byte_count >= MIN_CHARGED_BYTES else 0


def measure_shallow_size(value: object) -> int:
    """Return the approximate size of `value` in bytes, without the objects that it refers to."""
    if isinstance(value, dict | Frame):
        entry_count = len(value.slots if isinstance(value, Frame) else value)
        # The empty container counts as two objects, as in `NipRuntime.create_dictionary`.
        return OBJECT_OVERHEAD_BYTES * (2 + entry_count)
    return OBJECT_OVERHEAD_BYTES + len(value) if type(value) is bytearray else measure_large_integer(value)


def walk_reachable(roots: Iterable[object]) -> Iterator[object]:
    """Yield each object that is reachable from `roots` once, and each large integer once per reference.

    Whether two equal integers are one Python object depends on the tier, so their identity must not count.
    """
    worklist = list(roots)
    visited_ids = set[int]()
    while worklist:
        value = worklist.pop()
        if id(value) in visited_ids and not isinstance(value, int):
            continue
        visited_ids.add(id(value))
        yield value
        if isinstance(value, dict | Frame):
            entries = value.slots if isinstance(value, Frame) else value
            worklist += [
                child
                for child in chain(entries, entries.values())
                if type(child) is not int or child.bit_length() >= 8 * MIN_CHARGED_BYTES
            ]
