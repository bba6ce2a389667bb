"""The memory map of a byte-addressed program. Addresses are unsigned here, and an end is exclusive."""

from collections.abc import Iterable
from enum import StrEnum
from itertools import pairwise
from typing import NamedTuple

ADDRESS_SPACE_BYTES = 2**32


class Growth(StrEnum):
    """The direction in which a segment grows."""

    NONE = "none"
    # A heap. Host code moves its end, up to `Segment.max_end`.
    UP = "up"
    # A stack. All of it is mapped, and an access shortly below its start is a stack overflow.
    DOWN = "down"


class Segment(NamedTuple):
    """A named range of mapped addresses, from `start` up to `end`. Its bytes are initially 0."""

    name: str
    start: int
    end: int
    is_writable: bool = True
    growth: Growth = Growth.NONE
    # How far the end of a segment that grows upward can move.
    max_end: int = 0
    # Whether the sanitizer regards its bytes as defined before the program has written them.
    is_initialized: bool = True
    # Whether the interpreter passes each access to a `Device`.
    is_device: bool = False
    # For a device: whether only stores go to it. Loads then read plain memory, which the device updates.
    is_polled: bool = False

    @property
    def reserved_end(self) -> int:
        """The end of the addresses that the segment can ever have."""
        return max(self.end, self.max_end)


class Region(NamedTuple):
    """A segment, or several adjacent writable ones. It has one host buffer and one bounds check."""

    # Its index in `AddressSpace.regions`.
    number: int
    start: int
    initial_end: int
    max_end: int
    is_writable: bool
    growth: Growth
    # Whether it holds the registers of a polled device.
    is_device: bool


class AddressSpace:
    """The segments of a program, and the regions of plain memory that they form, both by address."""

    def __init__(self, segments: Iterable[Segment]) -> None:
        """Raise `ValueError` if one of `segments` is not a range of addresses, or if two overlap."""
        self.segments = tuple(sorted(segments, key=lambda segment: (segment.start, segment.reserved_end)))
        for segment in self.segments:
            if not 0 <= segment.start <= segment.end <= segment.reserved_end <= ADDRESS_SPACE_BYTES:
                raise ValueError(f"the segment `{segment.name}` is not a range of 32-bit addresses")
            if segment.max_end and segment.growth is not Growth.UP:
                raise ValueError(f"the segment `{segment.name}` has a `max_end`, but does not grow upward")
        occupied = [segment for segment in self.segments if segment.start < segment.reserved_end]
        for lower, upper in pairwise(occupied):
            if lower.reserved_end > upper.start:
                raise ValueError(f"the segments `{lower.name}` and `{upper.name}` overlap")
        self.regions = _merge_segments(occupied)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, AddressSpace) and self.segments == other.segments

    def __hash__(self) -> int:
        return hash(self.segments)

    def get_segment(self, name: str) -> Segment:
        """Return the segment called `name`, or raise `KeyError`."""
        return {segment.name: segment for segment in self.segments}[name]

    def find_segment(self, address: int) -> Segment | None:
        """Return the segment that contains `address`, or that can grow to contain it."""
        for segment in self.segments:
            if segment.start <= address < segment.reserved_end:
                return segment
        return None

    def find_region(self, address: int) -> Region | None:
        """Return the region that contains `address`, or that can grow to contain it."""
        for region in self.regions:
            if region.start <= address < region.max_end:
                return region
        return None


def _merge_segments(segments: Iterable[Segment]) -> tuple[Region, ...]:
    """Return the regions of `segments`, which are ordered by address."""
    regions: list[Region] = []
    for segment in segments:
        if segment.is_device and not segment.is_polled:
            continue
        is_writable = segment.is_writable and not segment.is_device
        start = segment.start
        if regions and is_writable and segment.growth is not Growth.DOWN:
            last = regions[-1]
            if last.initial_end == start and last.is_writable and last.growth is Growth.NONE:
                start = regions.pop().start
        regions.append(
            Region(
                len(regions),
                start,
                segment.end,
                segment.reserved_end,
                is_writable,
                segment.growth,
                segment.is_device,
            )
        )
    return tuple(regions)
