"""Maps the code of an executable to source lines, by its DWARF line programs.

Only compilation units whose source file exists are decoded, which excludes most of a C library.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import pairwise
from pathlib import Path, PurePosixPath

from elftools.dwarf.lineprogram import LineProgram
from elftools.elf.elffile import ELFFile

from tickwork import limits
from tickwork.assembler.image import SourceStatement
from tickwork.errors import UsageError
from tickwork.syntax.files import Files
from tickwork.syntax.source import Source, Span

# The debug information can name any path. Only files of C, C++, assembly, Rust and Zig are read.
_SOURCE_EXTENSION = re.compile(r"(?i)\.(c|h|cc|cpp|cxx|hpp|s|asm|inc|rs|zig)")
# From this DWARF version on, the indices of files and directories count from 0.
_ZERO_BASED_VERSION = 5


class _SourceFinder:
    """Reads the source files of the executable at `executable_path` through `files`, each one once."""

    def __init__(self, executable_path: Path, files: Files) -> None:
        self._directory = executable_path.parent
        self._files = files
        self._sources: dict[PurePosixPath, Source | None] = {}

    def find_source(self, build_directory: PurePosixPath, name: PurePosixPath) -> Source | None:
        """Return the file that had the path `name` when it was compiled in `build_directory`, or None."""
        original_path = build_directory / name
        if original_path not in self._sources:
            self._sources[original_path] = self._read_source(original_path, name)
        return self._sources[original_path]

    def _read_source(self, original_path: PurePosixPath, name: PurePosixPath) -> Source | None:
        """Read the file at `original_path`, or else the file `name` beside the executable."""
        if not _SOURCE_EXTENSION.fullmatch(name.suffix):
            return None
        relative_name = name.name if name.is_absolute() else name
        moved_path = self._directory / relative_name
        paths = [Path(original_path), moved_path]
        if self._files.resolve(moved_path) == self._files.resolve(Path(original_path)):
            # Messages show the shorter spelling.
            paths = [moved_path]
        for path in paths:
            with suppress(UsageError):
                return self._files.load_source(path)
        return None


def read_statements(elf_file: ELFFile, path: Path, files: Files) -> list[SourceStatement]:
    """Return a statement for each run of code in `elf_file` that has one source line, ordered by address.

    `path` is the executable's, and source files are read through `files`.
    """
    statements: list[SourceStatement] = []
    # A program runs without its debug information, so damage to that only loses the remaining lines.
    # pyelftools reports damage with many kinds of exception.
    with suppress(Exception):
        statements.extend(_generate_statements(elf_file, _SourceFinder(path, files)))
    return sorted(statements, key=lambda statement: statement.address)


def _generate_statements(elf_file: ELFFile, finder: _SourceFinder) -> Iterator[SourceStatement]:
    """Yield the statements of each compilation unit in `elf_file` whose source `finder` finds."""
    debug_sections = [section for section in elf_file.iter_sections() if "debug" in section.name]
    # A compressed section states its size, which is checked before the section is decompressed.
    if not debug_sections or any(section.data_size > limits.MAX_FILE_BYTES for section in debug_sections):
        return
    dwarf = elf_file.get_dwarf_info(relocate_dwarf_sections=False, follow_links=False)
    for unit in dwarf.iter_CUs():
        attributes = unit.get_top_DIE().attributes
        build_directory, name = (
            _decode_path(attributes[key].value if key in attributes else b"")
            for key in ("DW_AT_comp_dir", "DW_AT_name")
        )
        if finder.find_source(build_directory, name) and (program := dwarf.line_program_for_CU(unit)):
            sources = {
                index: finder.find_source(build_directory, file_name)
                for index, file_name in _list_files(program, build_directory)
            }
            yield from _decode_line_program(program, sources)


def _decode_path(path: bytes) -> PurePosixPath:
    """Return `path` from the debug information, which may have been written on Windows."""
    return PurePosixPath(path.decode(errors="replace").replace("\\", "/"))


def _list_files(program: LineProgram, build_directory: PurePosixPath) -> Iterator[tuple[int, PurePosixPath]]:
    """Yield the index and the path of each file of `program`, relative to `build_directory` if possible."""
    first_index = 0 if program["version"] >= _ZERO_BASED_VERSION else 1
    directories = dict(enumerate(map(_decode_path, program["include_directory"]), first_index))
    for index, entry in enumerate(program["file_entry"], first_index):
        path = directories.get(entry.dir_index, build_directory) / _decode_path(entry.name)
        yield index, path.relative_to(build_directory) if path.is_relative_to(build_directory) else path


def _decode_line_program(
    program: LineProgram, sources: dict[int, Source | None]
) -> Iterator[SourceStatement]:
    """Yield the statements of `program`. `sources` has its files by index."""
    rows = [entry.state for entry in program.get_entries() if entry.state]
    is_sequence_start = True
    is_discarded = False
    for row, next_row in pairwise(rows):
        if is_sequence_start:
            # The linker moves the sequence of a function that it has removed to address 0.
            is_discarded = row.address == 0
        is_sequence_start = row.end_sequence
        source = sources.get(row.file)
        if is_discarded or row.end_sequence or next_row.address <= row.address:
            continue
        if source and 1 <= row.line <= len(source.lines):
            line = source.lines[row.line - 1]
            line_start = source.line_starts[row.line - 1]
            span = Span(source, line_start + len(line) - len(line.lstrip()), line_start + len(line))
            yield SourceStatement(row.address, next_row.address - row.address, span, None, "")
