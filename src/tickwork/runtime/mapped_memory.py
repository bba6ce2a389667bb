"""The mapping and the storage of byte-addressed memory, on which `byte_memory` builds.

Each region has one contiguous `Window` on the host. Only Python code grows a window, and only for an access
that the program really makes, so all tiers reach the memory limit at the same step.
"""

__lazy_modules__ = ["tickwork.runtime.memory_faults"]

from array import array
from collections.abc import Callable, Iterator, Sequence

from tickwork import limits
from tickwork.ir.address_space import AddressSpace, Growth, Region
from tickwork.ir.nodes import StopReason
from tickwork.ir.operations import WORD_MASK
from tickwork.runtime.arrays import share_unchanged_chunks
from tickwork.runtime.guest_memory import MemorySnapshot
from tickwork.runtime.memory_faults import (
    create_mapping_fault,
    create_permission_fault,
)
from tickwork.runtime.stops import create_memory_limit_stop
from tickwork.runtime.windows import CHUNK_BYTES, DEFINED_BYTE, ZERO_CHUNK, Plane, Window

# The host bytes for each guest byte if there is shadow memory.
_SHADOWED_BYTE_SIZE = 4
_GROWTH_GRANULARITY_BYTES = 2**12

# Returns a buffer for each plane of the largest window of a region. They must be 0, and must never move.
type WindowStore = Callable[[Region], Sequence[memoryview]]


class MappedMemory:
    """The windows of an address space. The mapping of a snapshot starts with the capacity and end of each."""

    def __init__(self, address_space: AddressSpace, max_bytes: int, has_shadow_memory: bool = False) -> None:
        """Map `address_space`. Its windows may grow by a total of `max_bytes`, not counting any shadows."""
        self.address_space = address_space
        self.has_shadow_memory = has_shadow_memory
        self._host_bytes_per_byte = _SHADOWED_BYTE_SIZE if has_shadow_memory else 1
        self.max_bytes = min(max_bytes, limits.MAX_MEMORY_BYTES // self._host_bytes_per_byte)
        self.windows = [
            Window(region, address_space.segments, has_shadow_memory) for region in address_space.regions
        ]
        self._initial_bytes = self.allocated_bytes
        # It changes whenever the bounds or the buffers of a window change.
        self.mapping_version = 0

    @property
    def allocated_bytes(self) -> int:
        """The guest bytes that have host memory."""
        return sum(window.capacity for window in self.windows)

    @property
    def snapshot_bytes(self) -> int:
        """The size of a snapshot that shares nothing, including any shadows."""
        return self.allocated_bytes * self._host_bytes_per_byte

    def extend_segment(self, segment_name: str, end: int) -> StopReason | None:
        """Map the heap `segment_name` at least up to `end`, or return the stop at the memory limit.

        `end` must not exceed `Segment.max_end`. The time and the memory do not depend on the size.
        """
        segment = self.address_space.get_segment(segment_name)
        if end <= segment.end:
            return None
        if end > segment.max_end:
            raise ValueError(f"the segment `{segment_name}` cannot grow to {end:#x}")
        if end - segment.start > self.max_bytes:
            return create_memory_limit_stop(self.max_bytes)
        region = self.address_space.find_region(segment.start)
        assert region
        window = self.windows[region.number]
        window.set_end(max(window.end, end))
        self.mapping_version += 1
        return None

    def check_range(self, address: int, byte_count: int, is_store: bool) -> StopReason | None:
        """Return the fault that reading `byte_count` bytes at `address`, or writing with `is_store`, has."""
        for window, start, _ in self._split_range(address & WORD_MASK, byte_count):
            if window is None:
                return create_mapping_fault(self.address_space, start, is_store)
            if is_store and not window.region.is_writable:
                return create_permission_fault(start)
        return None

    def poke_bytes(self, address: int, data: bytes) -> StopReason | None:
        """Write the defined `data` at `address`, even if that is read-only, as loaders and devices do."""
        address &= WORD_MASK
        if stop := self._allocate_parts(address, len(data)):
            return stop
        for window, start, end in self._split_range(address, len(data)):
            assert window
            position = slice(start - window.low, end - window.low)
            window.planes[Plane.DATA][position] = data[start - address : end - address]
            if self.has_shadow_memory:
                window.planes[Plane.VALIDITY][position] = DEFINED_BYTE * (end - start)
        return None

    def is_defined(self, address: int, width: int = 4) -> bool:
        """Return whether the shadow memory marks all `width` bytes at `address` as defined."""
        return self._find_undefined_byte(address & WORD_MASK, width) is None

    def find_access_region(self, address: int) -> Region | None:
        """Return the region that can include `address`, if any."""
        return self.address_space.find_region(address & WORD_MASK)

    def create_snapshot(self, previous: MemorySnapshot) -> MemorySnapshot:
        """Return a snapshot that shares its unchanged chunks with the snapshot `previous`."""
        bounds = [bound for window in self.windows for bound in (window.capacity, window.end)]
        mapping = array("q", bounds).tobytes()
        chunks = (
            ZERO_CHUNK if len(chunk) == CHUNK_BYTES and ZERO_CHUNK.startswith(chunk) else chunk.tobytes()
            for chunk in self._iterate_chunks()
        )
        return MemorySnapshot(mapping, tuple(share_unchanged_chunks(chunks, previous.chunks)))

    def restore_snapshot(self, snapshot: MemorySnapshot) -> None:
        """Reset the windows and their content to `snapshot`."""
        bounds = array("q", snapshot.mapping)[: 2 * len(self.windows)]
        for window, capacity, end in zip(self.windows, bounds[::2], bounds[1::2], strict=True):
            if capacity != window.capacity:
                window.set_capacity(capacity)
            window.set_end(end)
        for chunk, content in zip(self._iterate_chunks(), snapshot.chunks, strict=True):
            # Writing a chunk that stays 0 would commit its pages.
            if content is not ZERO_CHUNK or not ZERO_CHUNK.startswith(chunk):
                chunk[:] = content
        self._invalidate_views()

    def move_to(self, store: WindowStore | None) -> None:
        """Move all windows into the buffers from `store`. With None, they get their own buffers again."""
        reservations = [store(window.region) if store else None for window in self.windows]
        for window, buffers in zip(self.windows, reservations, strict=True):
            window.move_to(buffers)
        self._invalidate_views()

    def _find_window(self, address: int) -> Window | None:
        """Return the window of the region that has the unsigned `address` now, even if it is unallocated."""
        for window in self.windows:
            if window.region.start <= address < window.end:
                return window
        return None

    def _split_range(self, start: int, byte_count: int) -> Iterator[tuple[Window | None, int, int]]:
        """Yield the window, start and end of each part of a range. An unmapped rest has no window."""
        end = start + byte_count
        while start < end:
            window = self._find_window(start)
            part_end = min(end, window.end) if window else end
            yield window, start, part_end
            start = part_end

    def _allocate_parts(self, address: int, byte_count: int) -> StopReason | None:
        """Allocate `byte_count` bytes at the unsigned `address`, in any regions, or return why that fails."""
        for window, start, end in self._split_range(address, byte_count):
            if window is None:
                return create_mapping_fault(self.address_space, start, is_store=True)
            if stop := self._allocate_range(window, start, end):
                return stop
        return None

    def _allocate_range(self, window: Window, start: int, end: int) -> StopReason | None:
        """Grow `window` to include the addresses from `start` up to `end`, unless the limit prevents it."""
        if window.low <= start and end <= window.high:
            return None
        required = window.get_required_capacity(start, end)
        available = self.max_bytes + self._initial_bytes - self.allocated_bytes + window.capacity
        if required > available:
            return create_memory_limit_stop(self.max_bytes)
        # The reserve shrinks near the limit, so that one window does not take what the others still need.
        capacity = required + min(required // 2, (available - required) // 4)
        capacity += -capacity % _GROWTH_GRANULARITY_BYTES
        window.set_capacity(min(capacity, available, window.region.max_end - window.region.start))
        self._invalidate_views()
        return None

    def _invalidate_views(self) -> None:
        """Discard everything that caches the bounds or the buffers of the windows."""
        self.mapping_version += 1

    def _iterate_chunks(self) -> Iterator[memoryview]:
        """Yield the content of all windows, in the chunks of a snapshot."""
        return (chunk for window in self.windows for chunk in window.iterate_chunks())

    def _copy_plane(self, plane: Plane, address: int, byte_count: int) -> bytearray:
        """Return the `byte_count` bytes of `plane` at `address`, with 0 for those outside the windows."""
        data = bytearray(byte_count)
        for window in self.windows:
            start = max(address, window.low)
            end = min(address + byte_count, window.high)
            if start < end:
                data[start - address : end - address] = window.planes[plane][
                    start - window.low : end - window.low
                ]
        return data

    def _find_undefined_byte(self, address: int, byte_count: int) -> int | None:
        """Return the address of the first undefined one of `byte_count` bytes at the unsigned `address`."""
        validity = self._copy_plane(Plane.VALIDITY, address, byte_count)
        end = address + byte_count
        while validity := validity.lstrip(DEFINED_BYTE):
            # A byte outside the windows is as defined as its segment initially is.
            candidate = end - len(validity)
            window = self._find_window(candidate)
            segment = self.address_space.find_segment(candidate)
            if (window and window.low <= candidate < window.high) or not (segment and segment.is_initialized):
                return candidate
            next_start = window.low if window and window.region.growth is Growth.DOWN else end
            del validity[: min(next_start, segment.reserved_end) - candidate]
        return None
