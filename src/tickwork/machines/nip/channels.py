"""NIP's channels: the console, the files in one directory, and facilities that the caller provides.

Every file operation and every call of a custom facility goes through the host's record/replay hook. When the
debugger executes a step again, the hook returns the recorded result and does not repeat the side effect.
"""

import codecs
from collections.abc import Callable, Mapping
from pathlib import Path

from tickwork.ir.nodes import StopReason
from tickwork.isa.host import Channel, Host, RecordReplay
from tickwork.support.files.sandbox import ReopenableFile, resolve_inside

# The keys of a file's `ctrl` dictionary.
_COMMAND_KEY = 1
_OFFSET_KEY = 2
# The commands under `_COMMAND_KEY`.
_SEEK = 1
_TELL = 2
_TRUNCATE = 3


class Facilities:
    """Opens the channels of one run, and holds the buffers that all of its console channels share."""

    def __init__(self, host: Host) -> None:
        self._host = host
        self._input_buffer = bytearray()
        self._output_streams = {b"stdout": _Utf8Stream(host.write), b"stderr": _Utf8Stream(host.log)}
        # The containers that a snapshot must copy.
        self.mutable_state = self._input_buffer, *map(vars, self._output_streams.values())

    def open_channel(self, facility: str, name: bytes) -> Channel | None:
        """Return a channel to the resource `name` of `facility`, or None if there is no such resource.

        A custom facility takes precedence over a built-in one with the same name.
        """
        host = self._host
        if facility in host.facilities:
            channel = host.record_or_replay("open", lambda: host.facilities[facility](name))
            return None if channel is None else _RecordedChannel(channel, host.record_or_replay)
        if facility == "file":
            file = host.record_or_replay("open", lambda: _open_file(host.allowed_directory, name))
            return None if file is None else _FileChannel(file, host.record_or_replay)
        if facility == "console":
            if name == b"stdin":
                return _ConsoleInput(host.read_line, self._input_buffer)
            if name in self._output_streams:
                return _ConsoleOutput(self._output_streams[name])
        return None


class _RecordedChannel(Channel):
    """Routes every operation on the `channel` of a custom facility through `record_or_replay`."""

    def __init__(self, channel: Channel, record_or_replay: RecordReplay) -> None:
        self._channel = channel
        self._record_or_replay = record_or_replay

    def read(self, max_bytes: int) -> bytes | StopReason:
        return self._record_or_replay("read", lambda: self._channel.read(max_bytes))

    def write(self, data: bytes) -> StopReason | None:
        return self._record_or_replay("write", lambda: self._channel.write(data))

    def control(self, request: Mapping[int, object]) -> int | bytes | None:
        return self._record_or_replay("control", lambda: self._channel.control(request))

    def close(self) -> None:
        self._record_or_replay("close", self._channel.close)


class _ConsoleInput(Channel):
    """Reads at most one line at a time from `read_line`. Its unread part stays in the shared `buffer`."""

    def __init__(self, read_line: Callable[[], str | StopReason], buffer: bytearray) -> None:
        self._read_line = read_line
        self._buffer = buffer

    def read(self, max_bytes: int) -> bytes | StopReason:
        if max_bytes and not self._buffer:
            line = self._read_line()
            if isinstance(line, StopReason):
                return line
            self._buffer += line.encode(errors="replace")
        data = bytes(self._buffer[:max_bytes])
        del self._buffer[:max_bytes]
        return data


class _Utf8Stream:
    """Decodes output incrementally for `write_text`, as a character can span several writes and channels."""

    def __init__(self, write_text: Callable[[str], StopReason | None]) -> None:
        self._write_text = write_text
        self._incomplete_sequence = b""

    def write_bytes(self, data: bytes) -> StopReason | None:
        """Write the complete characters in `data`. If that returns a stop, nothing has changed."""
        data = self._incomplete_sequence + data
        text, consumed_count = codecs.utf_8_decode(data, "replace", False)
        if stop := self._write_text(text):
            return stop
        self._incomplete_sequence = data[consumed_count:]
        return None


class _ConsoleOutput(Channel):
    """A channel to standard output or standard error. Several can share one `stream`."""

    def __init__(self, stream: _Utf8Stream) -> None:
        self._stream = stream

    def write(self, data: bytes) -> StopReason | None:
        return self._stream.write_bytes(data)


def _open_file(directory: Path | None, name: bytes) -> ReopenableFile | None:
    """Open or create the file `name`, read-only if it is not writable. Outside `directory`, return None."""
    try:
        path = resolve_inside(directory, name.decode())
    except UnicodeDecodeError:
        return None
    if path is None:
        return None
    try:
        return ReopenableFile(path, is_writable=True, creates=True)
    except OSError:
        return ReopenableFile(path, is_writable=False, creates=False)


class _FileChannel(Channel):
    """A channel to a `file`. It is unbuffered, so a write error is reported at the `out` that caused it."""

    def __init__(self, file: ReopenableFile, record_or_replay: RecordReplay) -> None:
        self._file = file
        self._record_or_replay = record_or_replay
        # The offset is kept here, where a snapshot includes it, and not only in the descriptor.
        self._offset = 0

    def read(self, max_bytes: int) -> bytes:
        data = self._record_or_replay("read", lambda: self._file.read_bytes(self._offset, max_bytes))
        self._offset += len(data)
        return data

    def write(self, data: bytes) -> None:
        self._record_or_replay("write", lambda: self._file.write_bytes(self._offset, data))
        self._offset += len(data)

    def control(self, request: Mapping[int, object]) -> int | None:
        """Seek, tell or truncate, as `request` says. Return the offset, or None if `request` is invalid."""
        command = request.get(_COMMAND_KEY)
        offset = request.get(_OFFSET_KEY, self._offset)
        if command == _TELL:
            return self._offset
        if command not in (_SEEK, _TRUNCATE) or not isinstance(offset, int) or not 0 <= offset < 2**62:
            return None
        if command == _TRUNCATE:
            self._record_or_replay("control", lambda: self._file.set_length(offset))
        else:
            self._offset = offset
        return offset

    def close(self) -> None:
        self._record_or_replay("close", self._file.close_descriptor)
