"""Validates an ELF file, and reads its memory content and its symbols."""

import struct
from collections.abc import Iterator, Sequence
from functools import cached_property
from io import BytesIO
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from elftools.elf.constants import P_FLAGS, SH_FLAGS
from elftools.elf.elffile import ELFFile

from tickwork import limits
from tickwork.assembler.image import ProgramImage, Section, SourceStatement, Symbol
from tickwork.isa.declarations import InstructionSet
from tickwork.risc.elf import ElfTarget
from tickwork.risc.elf.listing import ListingSource
from tickwork.risc.elf.source_lines import read_statements
from tickwork.risc.layouts import derive_layout
from tickwork.risc.text import INSTRUCTION_BYTES
from tickwork.syntax.diagnostics import Report
from tickwork.syntax.files import Files
from tickwork.syntax.source import Source, Span

MAX_SEGMENT_COUNT = 64
MAX_SECTION_COUNT = 4096

_MAX_SYMBOL_NAME_BYTES = 1024
# The fields are the name's offset, the address, the size, the binding and type, the visibility and the
# section's index.
_SYMBOL_ENTRY = struct.Struct("<IIIBBH")
# The symbol types that label an address: none, object and function.
_LABEL_TYPES = 0, 1, 2
# The assembler's own labels, and those that mark the start of code or data.
_HIDDEN_SYMBOL_PREFIXES = ".L", "$"
_DAMAGE_HINT = "copy it again in binary mode, or compile it again"
_SIZE_HINT = "make the global arrays smaller, or compile with `-Os -Wl,--gc-sections`"


class _RefusalError(Exception):
    """The file cannot run. The arguments are the message and the hint."""


class _Segment(NamedTuple):
    """A program header. `load_address` is where start-up code expects the initial content."""

    kind: str
    offset: int
    address: int
    load_address: int
    file_size: int
    memory_size: int
    flags: int


class _SectionHeader(NamedTuple):
    """A section header. `link` is the index of a symbol table's string table."""

    name: str
    kind: str
    offset: int
    address: int
    size: int
    flags: int
    link: int


class ElfImage(ProgramImage):
    """A loaded executable. A statement is a line from its debug information, or else of its disassembly."""

    def __init__(
        self,
        path: Path,
        elf_file: ELFFile,
        sections: Sequence[Section],
        symbols: Sequence[Symbol],
        instruction_set: InstructionSet,
        files: Files,
    ) -> None:
        """`elf_file` is the parsed file at `path`. Its source files are read through `files` on demand."""
        self._listing = ListingSource(str(path), self, instruction_set)
        super().__init__(self._listing, sections, symbols, entry=elf_file["e_entry"])
        self._path = path
        self._elf_file = elf_file
        self._files = files

    @cached_property
    def _source_lines(self) -> ProgramImage:
        """An image that has only the statements from the debug information."""
        return ProgramImage(self.source, (), (), read_statements(self._elf_file, self._path, self._files))

    def get_source_statements(self) -> Sequence[SourceStatement]:
        return self._source_lines.statements

    def find_statement(self, address: int) -> SourceStatement | None:
        if statement := self._source_lines.find_statement(address):
            return statement
        span = self._listing.find_span(address)
        return SourceStatement(address, INSTRUCTION_BYTES, span, None, "") if span else None


def load_executable(
    path: Path, data: bytes, target: ElfTarget, instruction_set: InstructionSet, files: Files, report: Report
) -> ElfImage | None:
    """Return the image of the ELF file at `path`, whose content is `data`.

    If it is not a static executable for `target`, add an error to `report` and return None. Source files are
    read through `files`, and code without source is disassembled by `instruction_set`.
    """
    try:
        elf_file, segments, headers = _parse_headers(data, target)
        _check_segments(segments, len(data))
        sections = _create_sections(data, segments, headers)
        image = ElfImage(path, elf_file, sections, _read_symbols(data, headers), instruction_set, files)
        _check_addresses(image, target)
    except _RefusalError as refusal:
        message, hint = refusal.args
        report.error(message, Span(Source("", str(path)), 0, 0), hint)
        return None
    return image


def _parse_headers(data: bytes, target: ElfTarget) -> tuple[ELFFile, list[_Segment], list[_SectionHeader]]:
    """Parse the file header of `data`, check it against `target`, and parse the two header tables."""
    try:
        elf_file = ELFFile(BytesIO(data))
        _check_file_header(elf_file, target)
        segment_fields = "p_type", "p_offset", "p_vaddr", "p_paddr", "p_filesz", "p_memsz", "p_flags"
        section_fields = "sh_type", "sh_offset", "sh_addr", "sh_size", "sh_flags", "sh_link"
        segments = [
            _Segment(*(segment[field] for field in segment_fields)) for segment in elf_file.iter_segments()
        ]
        headers = [
            _SectionHeader(section.name, *(section[field] for field in section_fields))
            for section in elf_file.iter_sections()
        ]
    except _RefusalError:
        raise
    except Exception as error:  # For a damaged file, pyelftools also raises many built-in exceptions.
        raise _RefusalError("this ELF file is truncated or damaged", _DAMAGE_HINT) from error
    return elf_file, segments, headers


def _check_file_header(elf_file: ELFFile, target: ElfTarget) -> None:
    """Refuse `elf_file` unless its header describes an executable for `target`."""
    compiler_hint = f"compile it with `{target.compiler_command}`"
    if elf_file["e_machine"] != target.machine:
        message = f"this ELF file is for {elf_file.get_machine_arch()}, not for {target.title}"
        raise _RefusalError(message, compiler_hint)
    if elf_file.elfclass != 32:
        raise _RefusalError(f"this ELF file has 64-bit code, which {target.title} cannot run", compiler_hint)
    if not elf_file.little_endian:
        raise _RefusalError("this ELF file is big-endian", compiler_hint)
    for flag, feature in target.unsupported_flags.items():
        if elf_file["e_flags"] & flag:
            raise _RefusalError(f"this ELF file uses {feature}, which are not supported", compiler_hint)
    if elf_file["e_type"] == "ET_REL":
        raise _RefusalError("this is an object file, which has not been linked", "compile it without `-c`")
    if elf_file["e_type"] == "ET_DYN":
        raise _RefusalError("this ELF file needs a dynamic linker", "link it with `-static -no-pie`")
    if elf_file["e_type"] != "ET_EXEC":
        raise _RefusalError("this ELF file is not an executable", compiler_hint)
    if elf_file.num_segments() > MAX_SEGMENT_COUNT or elf_file.num_sections() > MAX_SECTION_COUNT:
        message = f"this ELF file has more than {MAX_SEGMENT_COUNT} segments or {MAX_SECTION_COUNT} sections"
        raise _RefusalError(message, "link it with a script that merges its sections")


def _check_segments(segments: Sequence[_Segment], file_size: int) -> None:
    """Refuse `segments` if they need a dynamic linker, or do not fit a file of `file_size` bytes."""
    if any(segment.kind in ("PT_INTERP", "PT_DYNAMIC") for segment in segments):
        raise _RefusalError("this ELF file needs a dynamic linker", "link it with `-static`")
    loaded_segments = [segment for segment in segments if segment.kind == "PT_LOAD"]
    for segment in loaded_segments:
        is_truncated = segment.file_size > 0 and segment.offset + segment.file_size > file_size
        if is_truncated or segment.file_size > segment.memory_size:
            message = f"this ELF file is truncated or damaged in the segment at {segment.address:#010x}"
            raise _RefusalError(message, _DAMAGE_HINT)
    if sum(segment.file_size for segment in loaded_segments) > limits.MAX_FILE_BYTES:
        message = f"this ELF file loads more than {limits.MAX_FILE_BYTES // limits.MIB} MiB of code and data"
        raise _RefusalError(message, _SIZE_HINT)


def _create_sections(
    data: bytes, segments: Sequence[_Segment], headers: Sequence[_SectionHeader]
) -> list[Section]:
    """Return the memory content of the file `data`, as disjoint sections in the order of their addresses."""
    loaded_segments = [segment for segment in segments if segment.kind == "PT_LOAD" and segment.memory_size]
    allocated_headers = {
        header.address: header for header in headers if header.flags & SH_FLAGS.SHF_ALLOC and header.size
    }
    sections: dict[int, Section] = {}
    # Where a zero-filled segment overlaps one with content, the content wins.
    for segment in sorted(loaded_segments, key=lambda segment: segment.file_size):
        sections |= {section.address: section for section in _split_segment(data, segment, allocated_headers)}
    for segment in loaded_segments:
        # The start-up code of a microcontroller copies its variables from read-only memory.
        content = data[segment.offset : segment.offset + segment.file_size]
        start = segment.load_address
        if (
            content
            and start
            and all(
                section.end <= start or section.address >= start + len(content)
                for section in sections.values()
            )
        ):
            sections[start] = Section(".rodata", start, content, len(content), False, False)
    ordered_sections = [sections[address] for address in sorted(sections)]
    for index, (section, successor) in enumerate(pairwise(ordered_sections)):
        size = min(section.size, successor.address - section.address)
        ordered_sections[index] = section._replace(data=section.data[:size], size=size)
    return ordered_sections


def _split_segment(data: bytes, segment: _Segment, headers: dict[int, _SectionHeader]) -> Iterator[Section]:
    """Yield the parts of `segment` in the file `data`. A part starts at each address in `headers`.

    The section headers separate code from data, since one segment may hold both. A file may have none.
    """
    content = data[segment.offset : segment.offset + segment.file_size]
    end = segment.address + segment.memory_size
    is_segment_writable = bool(segment.flags & P_FLAGS.PF_W)
    starts = sorted(address for address in headers if segment.address <= address < end)
    for start, next_start in pairwise([*dict.fromkeys([segment.address, *starts]), end]):
        header = headers.get(start)
        is_executable = bool(segment.flags & P_FLAGS.PF_X)
        if starts:
            is_executable = header is not None and bool(header.flags & SH_FLAGS.SHF_EXECINSTR)
        part = content[start - segment.address : next_start - segment.address]
        is_executable = is_executable and bool(part)
        is_writable = is_segment_writable and not is_executable
        default_name = ".text" if is_executable else ".data" if is_writable else ".rodata"
        name = header.name if header else default_name
        size = len(part) if is_executable else next_start - start
        yield Section(name, start, part, size, is_executable, is_writable)
        if start + size < next_start:
            # The zero fill after code is data.
            yield Section(".bss", start + size, b"", next_start - start - size, False, is_segment_writable)


def _read_symbols(data: bytes, headers: Sequence[_SectionHeader]) -> list[Symbol]:
    """Return the labels in the symbol table of the file `data`, in the order of their addresses.

    pyelftools parses one entry at a time, which would dominate the start of a large program.
    """
    table = next((header for header in headers if header.kind == "SHT_SYMTAB"), None)
    if table is None or table.link >= len(headers):
        return []
    strings = headers[table.link]
    names = data[strings.offset : strings.offset + strings.size]
    entries = data[table.offset : table.offset + table.size]
    entries = entries[: len(entries) - len(entries) % _SYMBOL_ENTRY.size]
    symbols = []
    for name_offset, address, size, info, _, section_index in _SYMBOL_ENTRY.iter_unpack(entries):
        binding, symbol_type = divmod(info, 16)
        if symbol_type not in _LABEL_TYPES or not 0 < section_index < len(headers):
            continue
        name_bytes = names[name_offset : name_offset + _MAX_SYMBOL_NAME_BYTES].partition(b"\0")[0]
        name = name_bytes.decode(errors="replace")
        if name and name.isprintable() and not name.startswith(_HIDDEN_SYMBOL_PREFIXES):
            symbols.append(Symbol(name, address, headers[section_index].name, size, is_global=binding != 0))
    # At one address, a function or variable precedes the markers that a linker script defines.
    symbols.sort(key=lambda symbol: (symbol.address, symbol.size == 0))
    return symbols


def _check_addresses(image: ElfImage, target: ElfTarget) -> None:
    """Refuse `image` unless its entry is an instruction, and it leaves room for the stack and the devices."""
    assert image.entry is not None
    text_sections = [section for section in image.sections if section.is_executable]
    if any(
        address % INSTRUCTION_BYTES for address in (image.entry, *(text.address for text in text_sections))
    ):
        message = f"this ELF file has code at an address that is not a multiple of {INSTRUCTION_BYTES}"
        raise _RefusalError(message, f"compile it with `{target.compiler_command}`")
    if not any(
        section.address <= image.entry < section.address + len(section.data) for section in text_sections
    ):
        message = f"the entry point {image.entry:#010x} of this ELF file is not in its code"
        raise _RefusalError(message, "define a global `_start`, or name the entry point with `-Wl,-e,NAME`")
    layout = derive_layout(image)
    last_end = image.sections[-1].end
    if last_end > layout.data.stop:
        message = f"this ELF file extends to {last_end:#x}, which leaves no room for the heap and the stack"
        raise _RefusalError(message, _SIZE_HINT)
