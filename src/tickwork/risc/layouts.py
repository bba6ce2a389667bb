"""The memory layouts: where sections are assembled, and which addresses a program may access."""

from typing import NamedTuple

from tickwork import limits
from tickwork.assembler.image import ProgramImage
from tickwork.isa.dialects import ResolvedOptions
from tickwork.risc.rules import MEMORY_RULE, get_setting

MAX_STACK_BYTES = 64 * limits.MIB

_STACK_END = 0x8000_0000
_HEAP_ALIGNMENT = 8
_EXECUTABLE_PAGE_BYTES = 4096


class MemoryLayout(NamedTuple):
    """The addresses of a program's segments. A range is empty if the layout lacks that segment."""

    text: range
    # Static data and the heap. In a compact layout the stack is here too.
    data: range
    stack: range
    kernel_text: range
    kernel_data: range
    devices: range
    extern_start: int
    data_start: int
    heap_start: int
    global_pointer: int
    stack_pointer: int
    exception_handler: int
    # Whether the frame buffers of FPGRARS are mapped.
    has_frame_buffers: bool = False

    @property
    def section_addresses(self) -> dict[str, int]:
        """The start of each section, for `MachineDescription.section_addresses`."""
        return {
            ".text": self.text.start,
            ".data": self.data_start,
            ".extern": self.extern_start,
            ".ktext": self.kernel_text.start,
            ".kdata": self.kernel_data.start,
        }

    @property
    def section_ranges(self) -> dict[str, range]:
        """The addresses that each section may occupy, for `MachineDescription.section_ranges`."""
        return {
            ".text": self.text,
            ".data": self.data,
            ".extern": self.data,
            ".ktext": self.kernel_text,
            ".kdata": self.kernel_data,
        }


DEFAULT_LAYOUT = MemoryLayout(
    text=range(0x0040_0000, 0x1000_0000),
    data=range(0x1000_0000, 0x7000_0000),
    stack=range(_STACK_END - MAX_STACK_BYTES, _STACK_END),
    kernel_text=range(0x8000_0000, 0x9000_0000),
    kernel_data=range(0x9000_0000, 0x9040_0000),
    devices=range(0xFFFF_0000, 0x1_0000_0000),
    extern_start=0x1000_0000,
    data_start=0x1001_0000,
    heap_start=0x1004_0000,
    global_pointer=0x1000_8000,
    stack_pointer=0x7FFF_EFFC,
    exception_handler=0x8000_0180,
)
_DATA_AT_ZERO_LAYOUT = MemoryLayout(
    text=range(0x3000, 0x4000),
    data=range(0x3000),
    stack=range(0),
    kernel_text=range(0x4000, 0x5000),
    kernel_data=range(0x5000, 0x7F00),
    devices=range(0x7F00, 0x8000),
    extern_start=0x1000,
    data_start=0,
    heap_start=0x2000,
    global_pointer=0x1800,
    stack_pointer=0x2FFC,
    exception_handler=0x4180,
)
LAYOUTS = {
    "default": DEFAULT_LAYOUT,
    "data-at-zero": _DATA_AT_ZERO_LAYOUT,
    "text-at-zero": _DATA_AT_ZERO_LAYOUT._replace(
        text=range(0x1000),
        data=range(0x1000, 0x4000),
        data_start=0x2000,
        heap_start=0x3000,
        stack_pointer=0x3FFC,
    ),
    "fpgrars": DEFAULT_LAYOUT._replace(devices=range(0xFF20_0000, 0xFF30_0000), has_frame_buffers=True),
}


def get_layout(options: ResolvedOptions) -> MemoryLayout:
    """Return the layout that the rule `memory` in `options` selects."""
    return LAYOUTS[get_setting(options, MEMORY_RULE)]


def fit_layout(layout: MemoryLayout, image: ProgramImage) -> MemoryLayout:
    """Return `layout` with the heap above the static data of the assembled `image`."""
    data_end = max((section.end for section in image.sections if section.address in layout.data), default=0)
    return layout._replace(heap_start=max(layout.heap_start, _round_up(data_end, _HEAP_ALIGNMENT)))


def derive_layout(image: ProgramImage) -> MemoryLayout:
    """Return the layout of the executable `image`, which has its own addresses. The heap follows it."""
    image_start = min(section.address for section in image.sections)
    text_start = min(section.address for section in image.sections if section.is_executable)
    heap_start = _round_up(max(section.end for section in image.sections), _EXECUTABLE_PAGE_BYTES)
    read_only_end = max((section.end for section in image.sections if not section.is_writable), default=0)
    data_start = min(
        (
            section.address
            for section in image.sections
            if section.is_writable and section.address >= read_only_end
        ),
        default=heap_start,
    )
    stack = DEFAULT_LAYOUT.stack
    data_end = DEFAULT_LAYOUT.data.stop
    if heap_start > data_end:
        # A bare-metal executable is usually linked at 0x80000000, so its heap is above the stack.
        data_end = DEFAULT_LAYOUT.devices.start
        if image_start < stack.stop:
            stack = range(data_end - MAX_STACK_BYTES, data_end)
            data_end = stack.start - MAX_STACK_BYTES
    return DEFAULT_LAYOUT._replace(
        text=range(text_start, data_start),
        data=range(data_start, data_end),
        stack=stack,
        kernel_text=range(0),
        kernel_data=range(0),
        data_start=data_start,
        heap_start=heap_start,
        global_pointer=0,
        stack_pointer=stack.stop - _EXECUTABLE_PAGE_BYTES,
    )


def _round_up(address: int, alignment: int) -> int:
    return address + -address % alignment
