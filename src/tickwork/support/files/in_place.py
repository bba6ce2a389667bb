"""Replaces the content of a text file, and preserves its encoding, permissions and links."""

import codecs
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from tickwork.errors import UsageError
from tickwork.support.files.reader import StrPath, read_bytes, require_text_encoding
from tickwork.support.files.writer import translate_write_errors


class TextFile(NamedTuple):
    """The content of a text file at the time when it was read, and its encoding."""

    path: Path
    data: bytes
    encoding: str

    @classmethod
    def read_file(cls, path: StrPath) -> TextFile:
        """Read the file at `path`, or raise `UsageError` if it is unreadable or not plain text."""
        return cls.from_bytes(read_bytes(path), path)

    @classmethod
    def from_bytes(cls, data: bytes, path: StrPath) -> TextFile:
        """Return the file at `path` whose content `data` has already been read."""
        encoding = require_text_encoding(data, path)
        # A codec with an explicit byte order keeps the byte-order mark in the text.
        if encoding == "utf_16":
            encoding += "_be" if data.startswith(codecs.BOM_UTF16_BE) else "_le"
        return cls(Path(path), data, encoding)

    @property
    def text(self) -> str:
        """The decoded content, with the original line endings and byte-order mark."""
        return self.data.decode(self.encoding)

    def encode_text(self, text: str) -> bytes:
        """Return `text` in the file's encoding, or raise `UsageError` if it would not round-trip."""
        with suppress(UnicodeError):
            data = text.encode(self.encoding)
            if self.from_bytes(data, self.path).text == text:
                return data
        raise UsageError(f"cannot write {self.path}: its encoding cannot hold the new text; save it as UTF-8")

    def replace_text(self, text: str) -> TextFile:
        """Write `text` to the file, unless it has changed since it was read. Links to it stay links."""
        data = self.encode_text(text)
        replace_content(self.path, self.data, data)
        return self._replace(data=data)


def replace_content(path: Path, old_data: bytes, new_data: bytes) -> None:
    """Write `new_data` to the file at `path`, provided that it still holds `old_data`."""
    target = path.resolve()
    if not (target.is_file() and os.access(target, os.W_OK)):
        raise UsageError(f"cannot write {path}: it is read-only, or not a regular file")
    with translate_write_errors(path), _create_temporary_file(target.parent, new_data) as temporary_path:
        if read_bytes(target) != old_data:
            raise UsageError(f"cannot write {path}: it has changed since it was read")
        # A rename is atomic, but it would detach the file from its other hard links.
        if target.stat().st_nlink > 1:
            _overwrite_content(target, new_data, old_data)
        else:
            _copy_permissions(target, temporary_path)
            temporary_path.replace(target)


@contextmanager
def _create_temporary_file(directory: Path, data: bytes) -> Iterator[Path]:
    """Yield the path of a new file in `directory` whose content `data` has reached the disk."""
    descriptor, name = tempfile.mkstemp(prefix=".tickwork-", dir=directory)
    try:
        with os.fdopen(descriptor, "wb") as file:
            file.write(data)
            file.flush()
            os.fsync(descriptor)
        yield Path(name)
    finally:
        Path(name).unlink(missing_ok=True)


def _overwrite_content(path: Path, new_data: bytes, old_data: bytes) -> None:
    """Write `new_data` into the existing file at `path`, and restore `old_data` if that fails."""

    def write_content(data: bytes) -> None:
        with path.open("r+b") as file:
            file.write(data)
            file.truncate()

    try:
        write_content(new_data)
    except BaseException:
        write_content(old_data)
        raise


def _copy_permissions(source: Path, destination: Path) -> None:
    """Copy the mode of `source` to `destination`, and its owner and group as far as that is permitted."""
    if hasattr(os, "chown"):
        # Only root may change the owner, so the first call changes only the group: -1 keeps the owner.
        for owner in (-1, source.stat().st_uid):
            with suppress(OSError):
                os.chown(destination, owner, source.stat().st_gid)
    shutil.copystat(source, destination)
    os.utime(destination)
