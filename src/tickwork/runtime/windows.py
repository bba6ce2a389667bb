"""The host buffers of one region of byte-addressed memory.

A window is the part of a region that has been allocated. It starts at the region's fixed end, and grows
geometrically when the program accesses an address beyond it. The rest of the region is 0, and costs nothing.
"""

__lazy_modules__ = ["mmap"]

import gc
import mmap
import sys
from collections.abc import Iterator, Sequence
from enum import IntEnum

from tickwork.ir.address_space import Growth, Region, Segment

CHUNK_BYTES = 2**15
ZERO_CHUNK = bytes(CHUNK_BYTES)
ORIGIN_BYTES = 8
DEFINED_BYTE = b"\xff"

# It covers the static data of most programs, so native code needs no check for their constant addresses.
_INITIAL_BYTES = 2**17
_INITIAL_STACK_BYTES = 2**14
# In a browser, an allocation of this size starts with a garbage collection.
_MIN_COLLECTION_BYTES = 2**24


class Plane(IntEnum):
    """The parallel buffers of a window. Only a memory with shadows has more than the first."""

    DATA = 0
    # A bit is 1 if the same bit of the data is defined.
    VALIDITY = 1
    # 64 bits for each aligned word: the origin of its undefined bits, or 0 if they were never written.
    ORIGINS = 2

    def get_size(self, data_bytes: int) -> int:
        """Return the size of this plane for `data_bytes` bytes, which may start and end inside a word."""
        return ORIGIN_BYTES * (data_bytes // 4 + 2) if self is Plane.ORIGINS else data_bytes


def get_initial_range(region: Region) -> range:
    """Return the addresses that the window of `region` includes in every run, and at any time."""
    if region.growth is Growth.DOWN:
        return range(max(region.start, region.initial_end - _INITIAL_STACK_BYTES), region.initial_end)
    return range(region.start, min(region.initial_end, region.start + _INITIAL_BYTES))


class Window:
    """The allocated part of `region`. The program can access the addresses from `low` up to `high`."""

    def __init__(self, region: Region, segments: Sequence[Segment], has_shadow_memory: bool) -> None:
        """Allocate the initial range. `segments` tell which addresses start as defined."""
        self.region = region
        # The current end of the region.
        self.end = region.initial_end
        # The size of the data plane. For a heap it may reach beyond `end`.
        self.capacity = 0
        self.low = self.high = region.initial_end if region.growth is Growth.DOWN else region.start
        self.planes = [memoryview(b"")] * (len(Plane) if has_shadow_memory else 1)
        self._initialized_segments = [segment for segment in segments if segment.is_initialized]
        # Zeroed buffers with room for the largest window, if a WebAssembly runtime provides them.
        self._reservations: Sequence[memoryview] | None = None
        self.set_capacity(len(get_initial_range(region)))

    def get_required_capacity(self, start: int, end: int) -> int:
        """Return the capacity with which the window includes the addresses from `start` up to `end`."""
        return self.end - start if self.region.growth is Growth.DOWN else end - self.region.start

    def get_origin_offset(self, address: int) -> int:
        """Return the offset in the plane `ORIGINS` for the word that contains `address`."""
        return ORIGIN_BYTES * (address // 4 - self.low // 4)

    def load_origin(self, address: int) -> int:
        """Return the origin of the word that contains `address`, which the window includes."""
        offset = self.get_origin_offset(address)
        return int.from_bytes(
            self.planes[Plane.ORIGINS][offset : offset + ORIGIN_BYTES], "little", signed=True
        )

    def set_end(self, end: int) -> None:
        """Move the end of the region to `end`."""
        self.end = end
        self.high = min(end, self.low + self.capacity)

    def set_capacity(self, capacity: int) -> None:
        """Change the size of the data plane to `capacity`, and keep the content at the fixed end."""
        old_range = range(self.low, self.low + self.capacity)
        self._replace_planes(capacity, self._reservations)
        if len(self.planes) > 1:
            self._define_initialized_bytes(self.low, old_range.start)
            self._define_initialized_bytes(old_range.stop, self.low + capacity)

    def move_to(self, reservations: Sequence[memoryview] | None) -> None:
        """Move each plane to the fixed end of its buffer in `reservations`, or for None to a new buffer."""
        if reservations is not self._reservations:
            self._replace_planes(self.capacity, reservations)

    def iterate_chunks(self) -> Iterator[memoryview]:
        """Yield all planes in parts of up to `CHUNK_BYTES`."""
        for plane in self.planes:
            for start in range(0, len(plane), CHUNK_BYTES):
                yield plane[start : start + CHUNK_BYTES]

    def _replace_planes(self, capacity: int, reservations: Sequence[memoryview] | None) -> None:
        """Give the planes the size for `capacity`, inside `reservations` or else in new buffers."""
        is_in_place = reservations is not None and reservations is self._reservations
        for index, old_plane in enumerate(self.planes):
            size = Plane(index).get_size(capacity)
            new_plane = (
                self._slice_fixed_end(reservations[index], size) if reservations else _allocate_buffer(size)
            )
            kept_size = min(size, len(old_plane))
            if not is_in_place:
                _copy_sparsely(
                    self._slice_fixed_end(old_plane, kept_size), self._slice_fixed_end(new_plane, kept_size)
                )
            elif self.region.growth is Growth.DOWN:
                _clear_sparsely(old_plane[: len(old_plane) - kept_size])
            else:
                _clear_sparsely(old_plane[kept_size:])
            self.planes[index] = new_plane
        self._reservations = reservations
        self.capacity = capacity
        if self.region.growth is Growth.DOWN:
            self.low = self.end - capacity
        self.set_end(self.end)

    def _slice_fixed_end(self, buffer: memoryview, size: int) -> memoryview:
        """Return the `size` bytes of `buffer` that are on the side of the region's fixed end."""
        return buffer[len(buffer) - size :] if self.region.growth is Growth.DOWN else buffer[:size]

    def _define_initialized_bytes(self, start: int, end: int) -> None:
        """Mark the bytes from `start` up to `end` as defined, where their segment is initialized."""
        for segment in self._initialized_segments:
            first = max(start, segment.start) - self.low
            last = min(end, segment.reserved_end) - self.low
            if first < last:
                self.planes[Plane.VALIDITY][first:last] = DEFINED_BYTE * (last - first)


def _allocate_buffer(size: int) -> memoryview:
    """Return `size` zero bytes. The operating system commits a large buffer only where it is written."""
    if size <= 4 * _INITIAL_BYTES:
        return memoryview(bytearray(size))
    if sys.platform == "emscripten" and size >= _MIN_COLLECTION_BYTES:
        # Reference cycles keep the buffers of finished runs alive, and the collector counts objects, not
        # bytes. Repeated runs would otherwise fill the 2 GiB that native code can address there.
        gc.collect()
    try:
        return memoryview(mmap.mmap(-1, size, access=mmap.ACCESS_COPY))
    except OSError as error:
        raise MemoryError from error


def _iterate_nonzero_chunks(buffer: memoryview) -> Iterator[slice]:
    """Yield the position of each chunk of `buffer` that has a byte other than 0."""
    for start in range(0, len(buffer), CHUNK_BYTES):
        position = slice(start, min(len(buffer), start + CHUNK_BYTES))
        if not ZERO_CHUNK.startswith(buffer[position]):
            yield position


def _copy_sparsely(source: memoryview, target: memoryview) -> None:
    """Copy `source` to the zeroed buffer `target`, without writing the chunks that stay 0."""
    for position in _iterate_nonzero_chunks(source):
        target[position] = source[position]


def _clear_sparsely(buffer: memoryview) -> None:
    """Set `buffer` to 0, without writing the chunks that are 0 already."""
    for position in _iterate_nonzero_chunks(buffer):
        buffer[position] = ZERO_CHUNK[: position.stop - position.start]
