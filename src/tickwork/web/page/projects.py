"""The RPC service that turns a dropped directory or a zip file into files of the workspace."""

import posixpath
import zlib
from base64 import b64decode
from collections.abc import Mapping, Sequence
from contextlib import suppress
from io import BytesIO
from pathlib import Path, PurePosixPath
from typing import TypedDict

from tickwork import limits, machines
from tickwork.errors import TickworkError, UsageError
from tickwork.web.content import encode_content, is_binary
from tickwork.web.page.files import DecodedFile, decode_bytes
from tickwork.web.page.rpc import register_method

# The directory that macOS adds to a zip file.
_METADATA_DIRECTORY = "__MACOSX"


class Project(TypedDict):
    """The `files` of a project with its main program first, and the binary files that no program names."""

    files: list[DecodedFile]
    skippedNames: list[str]


@register_method
def decode_directory(contents: Mapping[str, str]) -> Project:
    """Return the project whose files have the Base64 `contents`, by their paths."""
    return _create_project({name: b64decode(content) for name, content in contents.items()})


@register_method
def decode_archive(name: str, content: str) -> Project:
    """Return the project in the zip file `name` with the Base64 `content`. Its files share a directory."""
    # Pyodide ignores `__lazy_modules__`, and a directory does not need this module.
    from zipfile import BadZipFile, ZipFile

    try:
        with ZipFile(BytesIO(b64decode(content))) as archive:
            entries = {
                PurePosixPath(entry.filename.replace("\\", "/").lstrip("/")): entry
                for entry in archive.infolist()
                if not entry.is_dir()
            }
            entries = {path: entry for path, entry in entries.items() if _is_visible(path)}
            _check_size(name, [entry.file_size for entry in entries.values()])
            contents = {}
            for path, entry in entries.items():
                with archive.open(entry) as stream:
                    # The size bounds the decompression, even if the entry states a false one.
                    contents[path] = stream.read(entry.file_size)
    except (BadZipFile, EOFError, OSError, RuntimeError, ValueError, zlib.error) as error:
        raise UsageError(f"cannot read {name}: it is damaged, encrypted or not a zip file") from error
    has_root = len({path.parts[0] for path in contents}) == 1 and all(path.parent.name for path in contents)
    root = PurePosixPath("" if has_root else PurePosixPath(name).stem)
    return _create_project({str(root / path): data for path, data in contents.items()})


def _is_visible(path: PurePosixPath) -> bool:
    """Return whether `path` has a name, and no part that is hidden or leads to a parent directory."""
    return bool(path.parts) and not any(
        part.startswith(".") or part == _METADATA_DIRECTORY for part in path.parts
    )


def _check_size(name: str, file_sizes: Sequence[int]) -> None:
    """Raise `UsageError` if the archive `name`, whose files have `file_sizes`, is too large for a project."""
    if len(file_sizes) > limits.MAX_PROJECT_FILES or sum(file_sizes) > limits.MAX_PROJECT_BYTES:
        raise UsageError(
            f"{name} is too large: a project has at most {limits.MAX_PROJECT_FILES:,} files "
            f"and {limits.MAX_PROJECT_BYTES // limits.MIB} MiB"
        )


def _create_project(contents: Mapping[str, bytes]) -> Project:
    """Return the project with `contents`, by file name."""
    files: list[DecodedFile] = []
    binary_names = []
    for name, data in sorted(contents.items()):
        try:
            files.append(decode_bytes(name, data))
        except TickworkError:
            binary_names.append(name)
    programs = _detect_programs(files)
    skipped_names = []
    for name in binary_names:
        if any(posixpath.basename(name) in file["text"] for file in files if file["name"] in programs):
            files.append({"name": name, "text": encode_content(contents[name]), "machine": ""})
        else:
            skipped_names.append(name)
    if not files:
        raise UsageError("there is no program or text file to open")
    main_name = _choose_main_program([file for file in files if file["name"] in programs], programs)
    files.sort(key=lambda file: file["name"] != main_name)
    return {"files": files, "skippedNames": skipped_names}


def _detect_programs(files: Sequence[DecodedFile]) -> dict[str, str]:
    """Return the name of the machine of each of `files` that has one, by file name."""
    programs = {}
    for file in files:
        with suppress(UsageError):
            programs[file["name"]] = file["machine"] or machines.detect_machine(
                Path(file["name"]), file["text"].encode
            )
    return programs


def _choose_main_program(files: Sequence[DecodedFile], machine_names: Mapping[str, str]) -> str | None:
    """Return the name of the likeliest main program among `files`, whose machines are `machine_names`."""
    included_names = set()
    for file in files:
        machine = machines.get_machine(machine_names[file["name"]])
        with suppress(UsageError):
            dependencies = machine.find_dependencies(Path(file["name"]), file["text"].encode())
            included_names |= {posixpath.normpath(path) for path in dependencies}

    def rank_program(file: DecodedFile) -> tuple[bool, bool, bool, bool, int]:
        """Return a key that is highest for `file` if it is the main program."""
        return (
            file["name"] not in included_names,
            is_binary(file["text"]),
            PurePosixPath(file["name"]).stem.lower() == "main",
            "main:" in file["text"].lower(),
            len(file["text"]),
        )

    return max(files, key=rank_program)["name"] if files else None
