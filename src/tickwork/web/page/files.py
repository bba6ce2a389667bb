"""The RPC service that mirrors the page's files in Pyodide's file system, and loads programs from them."""

import json
import re
from base64 import b64decode
from collections.abc import Mapping
from contextlib import chdir, suppress
from functools import lru_cache
from pathlib import Path, PurePosixPath
from typing import NotRequired, TypedDict

from tickwork import machines
from tickwork.api.loader import load
from tickwork.api.program import Program
from tickwork.errors import TickworkError, UsageError
from tickwork.isa.dialects import AssemblerOptions
from tickwork.language import Document
from tickwork.language.linking import list_included_files, list_linked_files
from tickwork.language.main_file import find_main_file
from tickwork.language.positions import PositionEncoder
from tickwork.language.results import Range
from tickwork.support.files.reader import ELF_MAGIC, read_bytes
from tickwork.syntax.diagnostics import quote
from tickwork.syntax.files import Files
from tickwork.syntax.source import Source, Span
from tickwork.web.content import decode_content, encode_content
from tickwork.web.page.rpc import register_method

ROOT = Path("/work")

_ASSIGNMENT_TARGET = re.compile(r"\s*(?<![^\s,;])([^\s,;=]+)\s*=")


class FileLocation(TypedDict):
    """A range in one of the page's files, in UTF-16 units. In an executable, `address` names it instead."""

    file: str
    range: Range
    address: NotRequired[str]


class ProgramDescriptor(TypedDict):
    """A program's file, with its machine and assembler options."""

    name: str
    machine: str
    assemblerOptions: AssemblerOptions


class DecodedFile(TypedDict):
    """A file that the user has opened, as the workspace stores it. Only an executable has a `machine`."""

    name: str
    text: str
    machine: str


@register_method
def write_files(files: Mapping[str, str | None]) -> None:
    """Write `files` to Pyodide's file system. A file whose content is None is deleted."""
    _load_cached_document.cache_clear()
    _load_cached_program.cache_clear()
    for name, text in files.items():
        # A file that cannot be written is reported as missing by the request that reads it.
        with suppress(OSError, ValueError):
            _write_file((ROOT / name).resolve(), text)


def _write_file(path: Path, text: str | None) -> None:
    if not path.is_relative_to(ROOT):
        return
    if text is None:
        path.unlink()
    else:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(decode_content(text))


@register_method
def decode_file(name: str, content: str) -> DecodedFile:
    """Return the name and text for the file `name` with the Base64 `content`. An image is disassembled."""
    return decode_bytes(name, b64decode(content))


def decode_bytes(name: str, data: bytes) -> DecodedFile:
    """Return the workspace's form of the file `name` with `data`, or raise `UsageError` if it has none."""
    path = PurePosixPath(name)
    if data.startswith(ELF_MAGIC):
        machine = machines.detect_machine(PurePosixPath(path.name + ".out"), lambda: data)
        return {"name": name, "text": encode_content(data), "machine": machine}
    for capabilities in machines.BUILT_IN_CAPABILITIES.values():
        if path.suffix.lower() in capabilities.binary_extensions:
            source_name = path.stem + capabilities.file_extensions[0]
            return {"name": source_name, "text": load(name, files={name: data}).disassemble(), "machine": ""}
    return {"name": name, "text": Source.decode(data, name).text, "machine": ""}


@register_method
def detect_machine(name: str) -> str:
    """Return the name of the machine that the extension and the content of the file `name` select."""
    return machines.detect_machine(Path(name), lambda: read_bytes(name))


@register_method
def read_text(name: str) -> str:
    """Return the text of the file `name`."""
    return Source.read(name).text


def get_workspace_name(path: str | Path) -> str:
    """Return the page's name for the file at `path`. A library keeps its absolute path."""
    return str(Path(path).resolve()).removeprefix(f"{ROOT}/")


@register_method
def list_dependencies(descriptor: ProgramDescriptor, initial_values: str = "") -> list[str]:
    """Return the file of `descriptor`, the other files of its program, and those in `initial_values`."""
    machine = machines.get_machine(descriptor["machine"])
    main_path = Path(descriptor["name"])
    units = [main_path, *list_linked_files(machine, main_path, Files())]
    paths = [path for unit in units for path in list_included_files(machine, unit, Files())]
    with suppress(TickworkError):
        if read_bytes(main_path).startswith(ELF_MAGIC):
            # Only loading an executable shows which source files its debug information names.
            paths += load_program(descriptor).input_paths
    names = list(dict.fromkeys(map(get_workspace_name, paths)))
    directory = main_path.parent
    return names + [
        get_workspace_name(directory / text[1:])
        for _, text in _split_assignments(initial_values)
        if text.startswith("@")
    ]


def parse_initial_values(descriptor: ProgramDescriptor, text: str) -> dict[str, int]:
    """Parse `text`, which has assignments such as `r1 = 6` between line ends, commas or spaces."""
    if not text.strip():
        return {}
    # Most programs have no initial values, so the page starts without the expression parser.
    from tickwork.api.numbers import parse_number

    if not _ASSIGNMENT_TARGET.match(text):
        raise UsageError(f"write starting values as in `r1 = 6`, not {quote(text.strip())}")
    with chdir(Path(descriptor["name"]).parent):
        return {name: parse_number(value) for name, value in _split_assignments(text)}


def _split_assignments(text: str) -> list[tuple[str, str]]:
    """Return the target and the value of each assignment in `text`."""
    pieces = [piece.strip(",; \t\n") for piece in _ASSIGNMENT_TARGET.split(text)]
    return list(zip(pieces[1::2], pieces[2::2], strict=True))


def get_location(span: Span, program: Program) -> FileLocation:
    """Return the location of `span`, which lies in `program` or in a file that it includes."""
    is_main_file = span.source is program.assembly.source
    path = (
        span.source.name
        if is_main_file
        else machines.get_machine(program.machine).editing().get_source_path(span.source)
    )
    location: FileLocation = {"file": get_workspace_name(path), "range": get_range(span)}
    if span.source.is_generated and span.start < span.end:
        # The line of a disassembly has the address and its symbol before the instruction.
        location["address"] = span.source.lines[span.line - 1][: location["range"][1]].strip()
    return location


def get_range(span: Span) -> Range:
    """Return the start and end of `span` as lines and UTF-16 columns."""
    return PositionEncoder(span.source, "utf-16", has_bom=False).encode_span(span)


def load_document(descriptor: ProgramDescriptor) -> Document:
    """Return the editor document for `descriptor`, which is cached until a file changes."""
    return _load_cached_document(json.dumps(descriptor))


def load_program(descriptor: ProgramDescriptor) -> Program:
    """Return the assembled program for `descriptor`, which is cached until a file changes."""
    return _load_cached_program(json.dumps(descriptor))


@lru_cache(maxsize=4)
def _load_cached_document(key: str) -> Document:
    descriptor: ProgramDescriptor = json.loads(key)
    name = descriptor["name"]
    machine = descriptor["machine"]
    main = (
        find_main_file(machines.get_machine(machine), ROOT / name, Files())
        if not Path(name).is_absolute()
        else None
    )
    return Document(
        read_text(name),
        machine,
        name=name,
        files=Files(),
        main=main,
        linked_files=list_linked_files(machines.get_machine(machine), main or Path(name), Files()),
        **descriptor["assemblerOptions"],
    )


@lru_cache(maxsize=4)
def _load_cached_program(key: str) -> Program:
    descriptor: ProgramDescriptor = json.loads(key)
    path = Path(descriptor["name"])
    linked_paths = list_linked_files(machines.get_machine(descriptor["machine"]), path, Files())
    return load([path, *linked_paths], descriptor["machine"], **descriptor["assemblerOptions"])
