"""The system calls of Linux that statically linked C libraries need, with the generic 32-bit structures."""

import errno
import stat
import struct

from tickwork.ir.operations import WORD_MASK
from tickwork.syscalls import file_system
from tickwork.syscalls.clock import read_milliseconds
from tickwork.syscalls.convention import Call, declare_service
from tickwork.syscalls.files import declare_file_service, declare_read, declare_seek, declare_write
from tickwork.syscalls.process import Process

_ACCESS_MODE_MASK = 3
_READ_ONLY = 0
_WRITE_ONLY = 1
_CREATE = 0o100
_EXCLUSIVE = 0o200
_TRUNCATE = 0o1000
_APPEND = 0o2000
_NOT_IMPLEMENTED = 38
_MAX_VECTORS = 1024
_BLOCK_BYTES = 4096
# An address and a length.
_IO_VECTOR = struct.Struct("<II")
# The mode, the link count, the length and the block size. All other fields are 0.
_FILE_STATUS = struct.Struct("<16xII24xqi68x")


def open_file(process: Process, name_address: int, flags: int) -> int:
    """Open the file whose name is at `name_address` with Linux's `flags`, and return the descriptor."""
    access_mode = flags & _ACCESS_MODE_MASK
    mode = file_system.OpenMode(
        is_readable=access_mode != _WRITE_ONLY,
        is_writable=access_mode != _READ_ONLY,
        creates=bool(flags & _CREATE),
        truncates=bool(flags & _TRUNCATE),
        is_appending=bool(flags & _APPEND),
        is_exclusive=bool(flags & _CREATE and flags & _EXCLUSIVE),
    )
    return file_system.open_file(process, name_address, mode)


def open_file_at(process: Process, directory: int, name_address: int, flags: int) -> int:
    """Call `open_file`. No directory can be opened, so `directory` always means the working directory."""
    return open_file(process, name_address, flags)


def seek_long(process: Process, number: int, high_word: int, low_word: int, address: int, origin: int) -> int:
    """Move the descriptor `number` by `high_word` and `low_word` from `origin`, and return 0.

    The new position is stored at `address`.
    """
    position = file_system.seek_file(process, number, high_word << 32 | low_word & WORD_MASK, origin)
    process.write_bytes(address, struct.pack("<q", position))
    return 0


def write_vectors(process: Process, number: int, vectors_address: int, vector_count: int) -> int:
    """Write the `vector_count` buffers that `vectors_address` lists to the descriptor `number`."""
    if not 0 <= vector_count <= _MAX_VECTORS:
        raise file_system.create_error(errno.EINVAL)
    vectors = list(
        _IO_VECTOR.iter_unpack(process.read_bytes(vectors_address, vector_count * _IO_VECTOR.size))
    )
    if sum(length for _, length in vectors) > process.host.max_memory:
        raise file_system.create_error(errno.EINVAL)
    data = b"".join(process.read_bytes(address, length) for address, length in vectors)
    return file_system.write_file(process, number, data)


def store_file_status(process: Process, number: int, address: int) -> int:
    """Store the `stat` structure of the descriptor `number` at `address`, and return 0."""
    descriptor = file_system.get_descriptor(process, number)
    # A C library flushes a character device at each line end, so output appears as on a terminal.
    mode = (stat.S_IFREG if descriptor.file else stat.S_IFCHR) | 0o644
    length = file_system.get_file_length(process, descriptor)
    process.write_bytes(address, _FILE_STATUS.pack(mode, 1, length, _BLOCK_BYTES))
    return 0


def store_clock_time(process: Process, clock: int, address: int) -> int:
    """Store the seconds and nanoseconds of the real-time clock at `address`, whichever `clock` is named."""
    seconds, milliseconds = divmod(read_milliseconds(process), 1000)
    process.write_bytes(address, struct.pack("<qq", seconds, milliseconds * 1_000_000))
    return 0


def store_time_of_day(process: Process, address: int) -> int:
    """Store the seconds and microseconds of the clock at `address`, in newlib's `timeval`, and return 0."""
    seconds, milliseconds = divmod(read_milliseconds(process), 1000)
    process.write_bytes(address, struct.pack("<qi", seconds, milliseconds * 1000))
    return 0


open_service = declare_file_service(
    "open",
    "Opens the file whose name is at the address in {0}, with the flags {1}.",
    open_file,
    2,
    is_linux=True,
)
open_at_service = declare_file_service(
    "openat",
    "Opens the file whose name is at the address in {1}, with the flags {2}.",
    open_file_at,
    3,
    is_linux=True,
)
close_service = declare_file_service(
    "close", "Closes the descriptor {0}.", file_system.close_file, 1, is_linux=True
)
read_service = declare_read(is_linux=True)
write_service = declare_write(is_linux=True)
seek_service = declare_seek(is_linux=True)
long_seek_service = declare_file_service(
    "llseek",
    "Moves the descriptor {0} by the offset with the high word {1} and the low word {2}, from the start, its"
    " position or the end if {4} is 0, 1 or 2. Stores the 64-bit position at the address in {3}.",
    seek_long,
    5,
    is_linux=True,
)
write_vectors_service = declare_file_service(
    "writev",
    "Writes the {2} buffers that are listed at the address in {1} to the descriptor {0}.",
    write_vectors,
    3,
    is_linux=True,
)
file_status_service = declare_file_service(
    "fstat",
    "Stores the type and length of the descriptor {0} at the address in {1}.",
    store_file_status,
    2,
    is_linux=True,
)
clock_time_service = declare_file_service(
    "clock_gettime64",
    "Stores the time in seconds and nanoseconds at the address in {1}.",
    store_clock_time,
    2,
    is_linux=True,
)
time_of_day_service = declare_file_service(
    "gettimeofday",
    "Stores the time in seconds and microseconds at the address in {0}.",
    store_time_of_day,
    1,
    is_linux=True,
)


@declare_service("unknown", "Returns the error `ENOSYS` in {result}.")
def not_implemented_service(call: Call) -> None:
    call.set_result(-_NOT_IMPLEMENTED)
