"""Reads zip files in place. A path may lead into one, as in `class.zip/Anna/sort.ourMIPS`."""

import os
import unicodedata
import zlib
from io import BytesIO
from pathlib import Path, PurePosixPath
from typing import IO
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

from tickwork import limits

_ENCRYPTED_FLAG = 0x1
_UTF8_NAME_FLAG = 0x800
_CORRUPTION_ERRORS = BadZipFile, zlib.error, EOFError, ValueError, NotImplementedError, OverflowError


def is_archive(name: str) -> bool:
    """Return whether `name` has the extension of a zip file."""
    return name.lower().endswith(".zip")


class Archive:
    """A zip file. Like a directory, it reports every failure as an `OSError`."""

    def __init__(self, file: IO[bytes]) -> None:
        """Read the list of members from `file`, which must stay open while members are read."""
        try:
            self._zip = ZipFile(file)
        except _CORRUPTION_ERRORS as error:
            raise OSError(0, "it is not a zip file, or it is damaged") from error
        # The files, by normalized name. A name that repeats gets a number.
        self.members: dict[str, ZipInfo] = {}
        directory_names = set()
        copy_counts: dict[str, int] = {}
        for member in self._zip.infolist():
            name = _normalize_member_name(member)
            if not name:
                continue
            if member.filename.endswith(("/", "\\")):
                directory_names.add(name)
                continue
            original = PurePosixPath(name)
            while name in self.members:
                copy_count = copy_counts.get(str(original), 1) + 1
                copy_counts[str(original)] = copy_count
                name = str(original.with_name(f"({copy_count}) {original.name}"))
            self.members[name] = member
        # The directories that have an entry of their own, as every empty one does.
        self.directory_names = sorted(directory_names - self.members.keys())

    def read_member(self, name: str) -> bytes:
        """Return the content of the member `name`, truncated one byte after `limits.MAX_FILE_BYTES`."""
        member = self.members.get(name)
        if member is None:
            raise FileNotFoundError(0, "the zip file has no such file")
        if member.flag_bits & _ENCRYPTED_FLAG:
            raise OSError(0, "it needs a password; pack it without one")
        # The other methods decompress a whole block at a time, whose size is unbounded.
        if member.compress_type not in (ZIP_STORED, ZIP_DEFLATED):
            raise OSError(0, "it is packed in an unusual way; pack it with the method Deflate")
        try:
            with self._zip.open(member) as file:
                return file.read(limits.MAX_FILE_BYTES + 1)
        except _CORRUPTION_ERRORS as error:
            raise OSError(0, "the zip file is damaged") from error

    def open_nested_archive(self, name: str) -> Archive:
        """Return the member `name` as a zip file in memory."""
        data = self.read_member(name)
        if len(data) > limits.MAX_FILE_BYTES:
            raise OSError(0, f"it is larger than the limit of {limits.MAX_FILE_BYTES // limits.MIB} MiB")
        return Archive(BytesIO(data))


def read_member(path: Path) -> bytes | None:
    """Return the content of the member at `path`, or None if `path` does not lead into a zip file."""
    outer = next((parent for parent in path.parents if is_archive(parent.name) and parent.is_file()), None)
    if outer is None:
        return None
    with outer.open("rb") as file:
        archive = Archive(file)
        components: list[str] = []
        for component in path.relative_to(outer).parts:
            name = "/".join(components)
            if is_archive(name) and name in archive.members:
                archive = archive.open_nested_archive(name)
                components = []
            components.append(unicodedata.normalize("NFC", component))
        return archive.read_member("/".join(components))


def decode_legacy_name(name: bytes) -> str:
    """Decode a `name` with no declared encoding. macOS writes UTF-8, and Windows code page 850."""
    try:
        return name.decode()
    except UnicodeDecodeError:
        return name.decode("cp850")


def _normalize_member_name(member: ZipInfo) -> str:
    """Return the name of `member` in NFC, as a relative path that stays inside the zip file."""
    name = member.filename
    # `zipfile` decodes a name without the flag as code page 437, unless an extra field has it in Unicode.
    if not member.flag_bits & _UTF8_NAME_FLAG and name == member.orig_filename.replace(os.sep, "/"):
        name = decode_legacy_name(name.encode("cp437"))
    components = unicodedata.normalize("NFC", name).replace("\\", "/").split("/")
    return "/".join(component for component in components if component not in ("", ".", ".."))
