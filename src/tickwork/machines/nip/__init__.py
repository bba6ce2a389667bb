"""NIP, the Non-Infocom Platform: a machine for interactive fiction, after David Rush's draft 0.2.

`docs/nip.md` is the manual. This package uses the terms of the draft:

- A *slot* is a numbered local variable of a function. Slot 0 holds the argument, and then the return value.
- *Bottom* is the null value, which a failed operation yields. Python represents it as None.
- A *smallint* is a signed 63-bit integer, and a *bigint* is any other integer.
- A *frame* is a closure: a function with values for some of its slots. `isa.frames` has the call frames.
- To *select* a value is to jump to it (a smallint), tail-call it (a function) or return it (any other type).
- A *handle* is an immediate operand that encodes bottom or refers to the constant pool.
- A *channel* is an open I/O stream, and a *facility* is a provider of channels, such as `console` or `file`.
"""

__lazy_modules__ = ["tickwork.isa.editing", "tickwork.machines.nip.editing"]

import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from tickwork.errors import UsageError
from tickwork.isa.assembly import Assembly
from tickwork.isa.dialects import ResolvedOptions
from tickwork.isa.editing import Editing
from tickwork.isa.machine import Machine
from tickwork.machines import BUILT_IN_CAPABILITIES
from tickwork.machines.nip.assembler import assemble_source
from tickwork.machines.nip.assembly import NipAssembly
from tickwork.machines.nip.editing import NipEditing
from tickwork.machines.nip.image import MAGIC, InvalidImageError, read_image
from tickwork.machines.nip.instructions import OPERATIONS
from tickwork.machines.nip.lexer import LEXER
from tickwork.machines.nip.listing import synthesize_source
from tickwork.machines.nip.names import MAIN
from tickwork.machines.nip.parser import Parser
from tickwork.machines.nip.uses import RETURN_KEYWORD
from tickwork.syntax.diagnostics import Report, TooManyErrors
from tickwork.syntax.files import Files, InMemoryFiles
from tickwork.syntax.source import Source, Span


class Nip(Machine):
    """The NIP machine, which loads source files and `.nipx` images."""

    name = "nip"
    capabilities = BUILT_IN_CAPABILITIES[name]
    lexer = LEXER
    instructions = OPERATIONS
    pseudo_instructions = (RETURN_KEYWORD,)

    def assemble(self, source: Source, options: ResolvedOptions, report: Report) -> Assembly | None:
        return assemble_source(source, None, Files(), report)

    def load(self, path: Path, files: Files, options: ResolvedOptions, report: Report) -> Assembly | None:
        data = files.read(path)
        if _is_image(path, data):
            return _load_image(data, str(path), report)
        return assemble_source(files.load_source(path, data), path, files, report)

    def load_functions(
        self, paths: Sequence[Path], files: Files, options: ResolvedOptions, report: Report
    ) -> Assembly | None:
        path = paths[0]
        if len(paths) > 1 or _is_image(path, files.read(path)):
            return super().load_functions(paths, files, options, report)
        return assemble_source(files.load_source(path), path, files, report, requires_main=False)

    def editing(self) -> type[Editing]:
        return NipEditing

    def find_dependencies(self, path: Path, data: bytes) -> Sequence[Path]:
        # This file system is empty, and only records the paths that the parser requests.
        recording_files = InMemoryFiles({})
        # Only a file with an `include` is parsed. In UTF-16 each ASCII letter is paired with a NUL byte.
        if re.search(rb'(?i)include[^\r\n]{0,80}"', data.replace(b"\0", b"")):
            _parse_function_names(path, data, recording_files)
        return recording_files.requested_paths

    def is_include_file(self, path: Path, data: bytes) -> bool:
        return not _is_image(path, data) and MAIN not in _parse_function_names(path, data, InMemoryFiles({}))


def _is_image(path: Path, data: bytes) -> bool:
    """Return whether `path` has the extension of an image, or `data` its magic number and version."""
    return path.suffix.lower() in Nip.capabilities.binary_extensions or data.startswith(MAGIC + b"\1\0")


def _parse_function_names(path: Path, data: bytes, files: Files) -> list[str]:
    """Return the functions that the file at `path` with the content `data` defines or includes."""
    parser = Parser(files, Report())
    with suppress(TooManyErrors, UsageError):
        parser.parse_file(Source.decode(data, path), path)
    return [function.name.text.lower() for function in parser.functions]


def _load_image(data: bytes, name: str, report: Report) -> Assembly | None:
    """Return the program in the image `data` of the file `name`, or report why it is invalid."""
    try:
        module = read_image(data)
    except InvalidImageError as error:
        report.error(f"cannot load this image: {error}", Span(Source("", name), 0, 0))
        return None
    return NipAssembly(*synthesize_source(module, name))


MACHINE = Nip()
