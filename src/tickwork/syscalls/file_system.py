"""Operations on the file descriptors of a process. A failure that the program can handle is an `OSError`.

Every access to a real file goes through the host's record/replay hook, so a replay repeats no side effect.
"""

__lazy_modules__ = ["tickwork.hints", "tickwork.support.files.sandbox", "tickwork.syntax.diagnostics"]

import errno
import os
from itertools import count
from typing import NamedTuple

from tickwork import limits
from tickwork.hints import get_hints
from tickwork.ir.nodes import Status, StopReason
from tickwork.ir.operations import WORD_MAX
from tickwork.support.files.sandbox import ReopenableFile, resolve_inside
from tickwork.syntax.diagnostics import quote
from tickwork.syscalls.descriptors import STANDARD_ERROR, Descriptor
from tickwork.syscalls.process import Process, ServiceError, check_result


class OpenMode(NamedTuple):
    """How a file is opened."""

    is_readable: bool = False
    is_writable: bool = False
    creates: bool = False
    truncates: bool = False
    is_appending: bool = False
    # Whether it is an error if the file exists.
    is_exclusive: bool = False


def create_error(code: int) -> OSError:
    """Return the error with the `errno` value `code`."""
    return OSError(code, os.strerror(code))


def open_file(process: Process, name_address: int, mode: OpenMode) -> int:
    """Open the file whose name is at `name_address` with `mode`, and return its descriptor in `process`."""
    host = process.host
    name = process.read_text(name_address)

    def open_allowed_file() -> ReopenableFile | StopReason:
        path = resolve_inside(host.allowed_directory, name)
        if path is None:
            problem = (
                "may open no files"
                if host.allowed_directory is None
                else "may only open files in one directory"
            )
            # The fault has no cause, so that an exception handler cannot hide it.
            return StopReason(
                Status.FAULT, f"the program opens {quote(name)}, but it {problem}", get_hints().allow_files
            )
        if mode.is_exclusive and path.exists():
            raise create_error(errno.EEXIST)
        file = ReopenableFile(path, mode.is_writable, mode.creates)
        if mode.truncates and mode.is_writable:
            file.set_length(0)
        return file

    if len(process.descriptors) >= limits.MAX_FILE_DESCRIPTORS:
        raise create_error(errno.EMFILE)
    file = check_result(host.record_or_replay("open", open_allowed_file))
    number = next(number for number in count() if number not in process.descriptors)
    process.descriptors[number] = Descriptor(mode.is_readable, mode.is_writable, file, 0, mode.is_appending)
    return number


def get_descriptor(process: Process, number: int) -> Descriptor:
    """Return the descriptor `number` of `process`."""
    if number not in process.descriptors:
        raise create_error(errno.EBADF)
    return process.descriptors[number]


def get_file_length(process: Process, descriptor: Descriptor) -> int:
    """Return the length of the file of `descriptor` in `process`. That of a standard stream is 0."""
    return process.host.record_or_replay("length", descriptor.file.get_length) if descriptor.file else 0


def read_file(process: Process, number: int, address: int, max_bytes: int) -> int:
    """Read up to `max_bytes` bytes from the descriptor `number` to `address`, and return their count."""
    descriptor = get_descriptor(process, number)
    if not descriptor.is_readable:
        raise create_error(errno.EBADF)
    if max_bytes < 0:
        raise create_error(errno.EINVAL)
    if max_bytes == 0:
        return 0
    if file := descriptor.file:
        # One byte more than memory can hold is enough to reach its limit.
        byte_count = min(max_bytes, process.host.max_memory + 1)

        def read_storable_bytes() -> bytes | StopReason:
            # A stop is not recorded, so a call that faults leaves no entry for a replay to misread.
            data = file.read_bytes(descriptor.offset, byte_count)
            return process.memory.check_range(address, len(data), is_store=True) or data

        data = check_result(process.host.record_or_replay("read", read_storable_bytes))
        process.write_bytes(address, data)
        process.descriptors[number] = descriptor._replace(offset=descriptor.offset + len(data))
    else:
        data = check_result(process.input.peek_available(max_bytes))
        process.write_bytes(address, data)
        process.input.position += len(data)
    return len(data)


def write_file(process: Process, number: int, data: bytes) -> int:
    """Write all of `data` to the descriptor `number` of `process`, and return its length."""
    descriptor = get_descriptor(process, number)
    if not descriptor.is_writable:
        raise create_error(errno.EBADF)
    state = process.host.state
    if file := descriptor.file:
        offset = get_file_length(process, descriptor) if descriptor.is_appending else descriptor.offset
        if offset + len(data) > limits.MAX_WRITTEN_FILE_BYTES:
            reason = (
                f"the program writes a file of more than {limits.MAX_WRITTEN_FILE_BYTES // limits.MIB} MiB"
            )
            raise ServiceError(StopReason(Status.LIMIT, reason, "is it writing in a loop that never ends?"))
        process.host.record_or_replay("write", lambda: file.write_bytes(offset, data))
        process.descriptors[number] = descriptor._replace(offset=offset + len(data))
    elif number == STANDARD_ERROR:
        # Both streams may lead to one terminal, where their text must appear in order.
        state.output.flush()
        process.print_bytes(data, state.log)
        state.log.flush()
    else:
        process.print_bytes(data)
    return len(data)


def seek_file(process: Process, number: int, offset: int, origin: int) -> int:
    """Move the descriptor `number` by `offset` from `origin`, as `lseek` does, and return its position."""
    descriptor = get_descriptor(process, number)
    if descriptor.file is None:
        raise create_error(errno.ESPIPE)
    if origin == os.SEEK_CUR:
        offset += descriptor.offset
    elif origin == os.SEEK_END:
        offset += get_file_length(process, descriptor)
    elif origin != os.SEEK_SET:
        raise create_error(errno.EINVAL)
    if not 0 <= offset <= WORD_MAX:
        raise create_error(errno.EINVAL)
    process.descriptors[number] = descriptor._replace(offset=offset)
    return offset


def close_file(process: Process, number: int) -> int:
    """Close the descriptor `number` of `process`, and return 0. A standard stream stays open."""
    if file := get_descriptor(process, number).file:
        # The file reopens on demand, so this is also safe in a replay.
        file.close_descriptor()
        del process.descriptors[number]
    return 0
