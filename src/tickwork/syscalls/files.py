"""The file services, each in two forms: one returns -1 for any error, and Linux's a negated error number."""

import errno
from collections.abc import Callable
from functools import wraps

from tickwork import limits
from tickwork.ir.stream_formats import PrintFormat
from tickwork.isa.values import Value
from tickwork.syscalls import file_system
from tickwork.syscalls.convention import Call, FastPath, Service, declare_service
from tickwork.syscalls.descriptors import STANDARD_OUTPUT
from tickwork.syscalls.process import Process, host_function

# Linux's numbers for the errors that are reported. Those of the host may differ.
_LINUX_ERROR_NUMBERS = {
    errno.ENOENT: 2,
    errno.EBADF: 9,
    errno.EACCES: 13,
    errno.EEXIST: 17,
    errno.ENOTDIR: 20,
    errno.EISDIR: 21,
    errno.EINVAL: 22,
    errno.EMFILE: 24,
    errno.ENOSPC: 28,
    errno.ESPIPE: 29,
}
_LINUX_INPUT_OUTPUT_ERROR = 5

# The flags of `open` in the simulators.
_READ_ONLY = 0
_WRITE_ONLY = 1
_APPEND = 9


def declare_file_service(
    name: str,
    description: str,
    operation: Callable[..., int],
    argument_count: int,
    is_linux: bool,
    fast_path: FastPath | None = None,
) -> Service:
    """Return a service whose result is that of `operation` on the process and `argument_count` arguments.

    An `OSError` gives a negated error number if `is_linux`, and otherwise -1. The other parameters are the
    fields of `Service`.
    """

    @host_function
    @wraps(operation)
    def run_operation(process: Process, *arguments: int) -> tuple[int]:
        try:
            return (operation(process, *arguments),)
        except OSError as error:
            return (
                -_LINUX_ERROR_NUMBERS.get(error.errno or 0, _LINUX_INPUT_OUTPUT_ERROR) if is_linux else -1,
            )

    def emit_call(call: Call) -> None:
        call.set_result(call.call_host(run_operation, *call.arguments[:argument_count]).get_word())

    return Service(name, description, emit_call, fast_path)


def open_file(process: Process, name_address: int, flags: int) -> int:
    """Open the file whose name is at `name_address` with the simulators' `flags`. Return the descriptor."""
    if flags == _READ_ONLY:
        mode = file_system.OpenMode(is_readable=True)
    elif flags in (_WRITE_ONLY, _APPEND):
        mode = file_system.OpenMode(
            is_writable=True, creates=True, truncates=flags == _WRITE_ONLY, is_appending=flags == _APPEND
        )
    else:
        raise file_system.create_error(errno.EINVAL)
    return file_system.open_file(process, name_address, mode)


def write_buffer(process: Process, number: int, address: int, byte_count: int) -> int:
    """Write the `byte_count` bytes at `address` to the descriptor `number`, and return their count."""
    if byte_count < 0:
        raise file_system.create_error(errno.EINVAL)
    return file_system.write_file(process, number, process.read_bytes(address, byte_count))


def _is_short_output(call: Call) -> Value:
    """Return whether `call` writes to standard output, with a length that needs no check."""
    return (call.arguments[0] == STANDARD_OUTPUT) & call.arguments[2].is_less_unsigned(limits.MIB)


def _emit_output(call: Call) -> None:
    call.cpu.print("", call.arguments[1], PrintFormat.MEMORY, byte_count=call.arguments[2])
    call.set_result(call.arguments[2])


def declare_read(is_linux: bool) -> Service:
    """Return the service `read`. `is_linux` selects how it reports errors."""
    description = (
        "Reads up to {2} bytes from the descriptor {0} to the address in {1}."
        " Returns their count in {result}, which is 0 at the end."
    )
    return declare_file_service("read", description, file_system.read_file, 3, is_linux)


def declare_write(is_linux: bool) -> Service:
    """Return the service `write`. `is_linux` selects how it reports errors."""
    description = (
        "Writes {2} bytes from the address in {1} to the descriptor {0}. Returns their count in {result}."
    )
    return declare_file_service(
        "write", description, write_buffer, 3, is_linux, FastPath(_is_short_output, _emit_output)
    )


def declare_seek(is_linux: bool) -> Service:
    """Return the service `lseek`. `is_linux` selects how it reports errors."""
    description = (
        "Moves the descriptor {0} by {1} bytes from the start, its position or the end,"
        " if {2} is 0, 1 or 2. Returns the position in {result}."
    )
    return declare_file_service("lseek", description, file_system.seek_file, 3, is_linux)


open_service = declare_file_service(
    "open",
    "Opens the file whose name is at the address in {0}. {1} is 0 to read, 1 to write or 9 to append."
    " Returns a descriptor, or -1, in {result}.",
    open_file,
    2,
    is_linux=False,
)
read_service = declare_read(is_linux=False)
write_service = declare_write(is_linux=False)
seek_service = declare_seek(is_linux=False)


@host_function
def close_if_open(process: Process, number: int) -> None:
    """Close the descriptor `number` of `process`, if there is one."""
    if number in process.descriptors:
        file_system.close_file(process, number)


@declare_service("close", "Closes the descriptor {0}.")
def close_service(call: Call) -> None:
    call.call_host(close_if_open, call.arguments[0])


@host_function
def store_working_directory(process: Process, address: int, buffer_size: int) -> tuple[int]:
    """Store the working directory in the `buffer_size` bytes at `address`. Return that address, or -1."""
    # Names are relative to the allowed directory, whose real path would make runs differ between computers.
    path = b".\0"
    if buffer_size < len(path):
        return (-1,)
    process.write_bytes(address, path)
    return (address,)


@declare_service(
    "getcwd",
    "Stores `.` as the working directory in the buffer at {0} of size {1}."
    " Sets {result} to -1 if that is too small.",
)
def get_working_directory_service(call: Call) -> None:
    call.set_result(call.call_host(store_working_directory, *call.arguments[:2]).get_word())
