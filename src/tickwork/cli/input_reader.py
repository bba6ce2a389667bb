"""Reads standard input or a file without blocking, so that a run can still check Ctrl-C and its timeout."""

__lazy_modules__ = ["select", "termios", "tty"]

import codecs
import os
import select
import sys
from _thread import start_new_thread
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from queue import Empty, SimpleQueue

from tickwork.errors import UsageError
from tickwork.support.files.reader import detect_encoding

if sys.platform != "win32":
    import termios
    import tty

_MAX_CHUNK_BYTES = 2**16
# A pipe writes this many bytes atomically, so a shorter chunk does not end inside a character.
_MIN_TRUNCATED_CHUNK_BYTES = 512
_POLL_INTERVAL_SECONDS = 0.02


class InputReader:
    """Reads and decodes one chunk at a time, on demand. A read that can block runs in a background thread."""

    def __init__(self, path: str | None = None) -> None:
        """Open the file at `path`, or standard input if `path` is None."""
        path_or_descriptor = sys.stdin.fileno() if path is None else path
        try:
            # Unlike `os.read`, a raw file returns UTF-8 from a Windows console, whatever its code page.
            self._file = open(path_or_descriptor, "rb", buffering=0, closefd=path is not None)  # noqa: SIM115
        except OSError as error:
            raise UsageError(f"cannot read {path or 'standard input'}: {error.strerror}") from error
        self.is_terminal = self._file.isatty()
        self._is_regular_file = os.path.isfile(self._file.fileno())  # noqa: PTH113
        self._chunks: SimpleQueue[bytes] = SimpleQueue()
        self._is_read_pending = False
        self._decoder: codecs.IncrementalDecoder | None = None
        # Windows cannot test its console for input with `select`.
        self.can_poll = self.is_terminal and sys.platform != "win32"
        self._allows_single_keys = False
        # Restores the terminal's line editing and echo, while they are off.
        self._restore_terminal: Callable[[], None] | None = None

    @contextmanager
    def allow_single_keys(self) -> Iterator[None]:
        """Let `has_text` turn off the terminal's line editing and echo, until the end of this context."""
        self._allows_single_keys = True
        try:
            yield
        finally:
            self._allows_single_keys = False
            self._resume_line_editing()

    def has_text(self) -> bool:
        """Return whether `read_text` would return text now. It needs `can_poll`."""
        if sys.platform != "win32" and self._allows_single_keys and self._restore_terminal is None:
            attributes = tty.setcbreak(self._file.fileno(), termios.TCSANOW)
            self._restore_terminal = lambda: termios.tcsetattr(self._file, termios.TCSANOW, attributes)
        if self._is_read_pending:
            return not self._chunks.empty()
        readable_files, _, _ = select.select([self._file], [], [], 0)
        if readable_files:
            self._is_read_pending = True
            self._enqueue_chunk()
        return self._is_read_pending

    def _resume_line_editing(self) -> None:
        if self._restore_terminal:
            self._restore_terminal()
            self._restore_terminal = None

    def read_text(self) -> str | None:
        """Return more text, "" at the end of the file, or None if no text is available yet."""
        if not self._is_read_pending:
            self._is_read_pending = True
            self._resume_line_editing()
            if self._is_regular_file:
                self._enqueue_chunk()
            else:
                start_new_thread(self._enqueue_chunk, ())
        try:
            chunk = self._chunks.get(timeout=_POLL_INTERVAL_SECONDS)
        except Empty:
            return None
        self._is_read_pending = False
        if self._decoder is None:
            self._decoder = _create_decoder(chunk)
        text = self._decoder.decode(chunk, final=not chunk)
        if chunk and not text:
            # The chunk holds only a part of a character.
            return None
        return text

    def _enqueue_chunk(self) -> None:
        """Read one chunk into the queue. An empty chunk stands for the end of the file, or for an error."""
        try:
            self._chunks.put(self._file.read(_MAX_CHUNK_BYTES) or b"")
        except OSError:
            self._chunks.put(b"")


def _create_decoder(first_chunk: bytes) -> codecs.IncrementalDecoder:
    """Return a decoder for the encoding of `first_chunk`. PowerShell, for example, writes UTF-16."""
    # A long chunk may end inside a character, and would then not be detected as UTF-8.
    is_complete = len(first_chunk) < _MIN_TRUNCATED_CHUNK_BYTES
    _, complete_length = codecs.utf_8_decode(first_chunk, "ignore", is_complete)
    encoding = detect_encoding(first_chunk[:complete_length]) or "utf-8"
    # An invalid byte becomes U+FFFD, which a program that reads a number reports as "not an integer".
    return codecs.getincrementaldecoder(encoding)("replace")
