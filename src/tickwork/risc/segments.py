"""Extracts one segment of a program as a memory image, for `tickwork asm --segment`."""

from tickwork import limits
from tickwork.assembler.description import WORD_BYTES
from tickwork.assembler.image import Section
from tickwork.errors import UsageError
from tickwork.risc.memory_images import MemoryImage
from tickwork.risc.program import LoadedProgram

SEGMENT_NAMES = "text", "data", "ktext", "kdata", "extern"

_MAX_IMAGE_BYTES = 16 * limits.MIB


def extract_segment(program: LoadedProgram, name: str) -> MemoryImage:
    """Return the segment `name` of `program`, from its base address to its last byte. Gaps are zeros."""
    sections = [
        section for section in program.image.sections if section.size and _get_segment_name(section) == name
    ]
    base_address = program.layout.section_addresses[f".{name}"]
    start = min([base_address, *(section.address for section in sections)])
    end = max((section.end for section in sections), default=start)
    if end - start > _MAX_IMAGE_BYTES:
        raise UsageError(
            f"the {name} segment spans 0x{start:08x} to 0x{end:08x}, "
            f"but a memory image is limited to {_MAX_IMAGE_BYTES // limits.MIB} MiB"
        )
    content = bytearray(end - start + (start - end) % WORD_BYTES)
    for section in sections:
        offset = section.address - start
        content[offset : offset + len(section.data)] = section.data
    return MemoryImage(start, bytes(content))


def _get_segment_name(section: Section) -> str:
    """Return the one of `SEGMENT_NAMES` that contains `section`."""
    name = section.name.removeprefix(".")
    if name in SEGMENT_NAMES:
        return name
    return "text" if section.is_executable else "data"
