"""Builds the address space of a program from its layout and its sections."""

__lazy_modules__ = ["tickwork.syscalls.bitmap"]

from collections.abc import Iterable

from tickwork import limits
from tickwork.assembler.image import ProgramImage, Section
from tickwork.ir.address_space import AddressSpace, Growth, Segment
from tickwork.risc.layouts import MemoryLayout
from tickwork.syscalls.bitmap import FRAME_BUFFER_ADDRESSES, FRAME_BUFFER_SEGMENT
from tickwork.syscalls.devices import create_device_segments

# A program may use this much of the heap without allocating it, for example as a bitmap.
_PREALLOCATED_HEAP_BYTES = 256 * limits.MIB
# Sections with equal permissions share a segment if at most this many bytes lie between them.
_MAX_SECTION_GAP_BYTES = 2**16


def build_address_space(layout: MemoryLayout, image: ProgramImage) -> AddressSpace:
    """Return the segments of `layout`, and further ones for the sections of `image` that lie outside them."""
    data = layout.data
    heap_end = min(layout.heap_start + _PREALLOCATED_HEAP_BYTES, data.stop)
    segments = [
        Segment("data", data.start, layout.heap_start),
        Segment(
            "heap", layout.heap_start, heap_end, growth=Growth.UP, max_end=data.stop, is_initialized=False
        ),
        *create_device_segments(layout.devices),
    ]
    if stack := layout.stack:
        segments.append(Segment("stack", stack.start, stack.stop, growth=Growth.DOWN, is_initialized=False))
    if kernel_data := layout.kernel_data:
        segments.append(Segment("kdata", kernel_data.start, kernel_data.stop))
    if layout.has_frame_buffers:
        segments.append(
            Segment(FRAME_BUFFER_SEGMENT, FRAME_BUFFER_ADDRESSES.start, FRAME_BUFFER_ADDRESSES.stop)
        )
    other_sections = (
        section
        for section in image.sections
        if section.size
        and not any(segment.start <= section.address < segment.reserved_end for segment in segments)
    )
    return AddressSpace([*segments, *_merge_sections(other_sections)])


def _merge_sections(sections: Iterable[Section]) -> list[Segment]:
    """Return segments that contain `sections`, which are sorted by address."""
    segments: list[Segment] = []
    for section in sections:
        name = section.name.removeprefix(".")
        last = segments[-1] if segments else None
        if (
            last
            and last.is_writable == section.is_writable
            and section.address - last.end <= _MAX_SECTION_GAP_BYTES
            and (last.name == name or not section.is_executable)
        ):
            segments[-1] = last._replace(end=max(last.end, section.end))
        else:
            segments.append(Segment(name, section.address, section.end, section.is_writable))
    return segments
