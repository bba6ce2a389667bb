"""The files that a guest program opens, which must be regular files inside one allowed directory."""

import os
import stat
import weakref
from pathlib import Path

# Where the platform defines them, these flags reject a symbolic link that was created after the path was
# checked, avoid blocking on a named pipe, and disable newline translation.
_OPEN_FLAGS = sum(getattr(os, flag, 0) for flag in ("O_NOFOLLOW", "O_NONBLOCK", "O_BINARY"))


def resolve_inside(directory: Path | None, name: str) -> Path | None:
    """Return the path of the file `name`, or None unless it resolves to one inside `directory`."""
    if directory is None:
        return None
    try:
        path = (directory / name).resolve()
    except ValueError, RuntimeError:  # An invalid file name, or a loop of symbolic links.
        return None
    return path if path.is_relative_to(directory) else None


class ReopenableFile:
    """A file descriptor that reopens on demand, because the debugger can rewind to before it was closed."""

    def __init__(self, path: Path, is_writable: bool, creates: bool) -> None:
        """Open the file at `path`, for writing too if `is_writable`. With `creates`, it need not exist.

        Raise `OSError` unless it is a regular file.
        """
        self._path = path
        self._flags = (os.O_RDWR if is_writable else os.O_RDONLY) | (os.O_CREAT if creates else 0)
        self._open_descriptor()

    def _open_descriptor(self) -> None:
        self._descriptor = os.open(self._path, self._flags | _OPEN_FLAGS, 0o666)
        self._finalizer = weakref.finalize(self, os.close, self._descriptor)
        if not stat.S_ISREG(os.fstat(self._descriptor).st_mode):
            self.close_descriptor()
            raise OSError("this is not a regular file")

    def close_descriptor(self) -> None:
        """Release the descriptor until the next operation."""
        self._finalizer()

    def _seek_descriptor(self, offset: int) -> int:
        """Return the open descriptor, positioned at `offset`."""
        if not self._finalizer.alive:
            self._open_descriptor()
        os.lseek(self._descriptor, offset, os.SEEK_SET)
        return self._descriptor

    def read_bytes(self, offset: int, max_bytes: int) -> bytes:
        """Return up to `max_bytes` bytes from `offset`."""
        # `os.read` allocates its whole buffer first, however short the file is.
        byte_count = min(max_bytes, max(self.get_length() - offset, 0))
        return os.read(self._seek_descriptor(offset), byte_count)

    def write_bytes(self, offset: int, data: bytes) -> None:
        """Write all of `data` at `offset`."""
        descriptor = self._seek_descriptor(offset)
        remaining = memoryview(data)
        while remaining:
            written_count = os.write(descriptor, remaining)
            remaining = remaining[written_count:]

    def get_length(self) -> int:
        """Return the length of the file in bytes."""
        return os.fstat(self._seek_descriptor(0)).st_size

    def set_length(self, length: int) -> None:
        """Truncate or extend the file to `length` bytes."""
        os.ftruncate(self._seek_descriptor(0), length)
