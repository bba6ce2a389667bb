"""Access to a program's files, either on disk or in memory."""

import os
from collections.abc import Mapping
from pathlib import Path

from tickwork.support.files.reader import MissingFileError, check_file_size, read_bytes
from tickwork.syntax.source import Source


class Files:
    """Reads from disk. A file that cannot be read raises `UsageError`."""

    def read(self, path: Path) -> bytes:
        """Return the content of the file at `path`."""
        return read_bytes(path)

    def resolve(self, path: Path) -> Path:
        """Return the canonical path of `path`, which is equal for all names of one file."""
        return Path(os.path.realpath(path))  # `Path.resolve` raises on a symbolic link loop.

    def load_source(self, path: Path, data: bytes | None = None) -> Source:
        """Return the decoded source at `path`. `data` is its content, if that has been read already."""
        return Source.decode(self.read(path) if data is None else data, path)


class InMemoryFiles(Files):
    """Reads only from `contents`. `requested_paths` has every path that was read, or was missing."""

    def __init__(self, contents: Mapping[str, bytes]) -> None:
        self._contents = {self.resolve(Path(name)): data for name, data in contents.items()}
        self.requested_paths: list[Path] = []

    def read(self, path: Path) -> bytes:
        self.requested_paths.append(path)
        data = self._contents.get(self.resolve(path))
        if data is None:
            raise MissingFileError(f"cannot read {path}: it is not among the program's own files")
        return check_file_size(data, path)

    def resolve(self, path: Path) -> Path:
        return Path(os.path.abspath(path))  # noqa: PTH100  It must not follow links on disk.
