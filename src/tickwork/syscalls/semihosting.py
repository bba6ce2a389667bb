"""The console part of Arm's semihosting interface, which picolibc uses with `--oslib=semihost`.

The only argument of a call is a value, or the address of a block of words.
"""

import struct

from tickwork.ir.operations import WORD_MAX
from tickwork.ir.stream_formats import PrintFormat
from tickwork.isa.values import Value
from tickwork.syscalls import console
from tickwork.syscalls.convention import Call, ServiceTable, declare_service
from tickwork.syscalls.process import Process, check_result, create_fault, host_function

# A library reads this file to learn that it may pass an exit code. It has a magic number and feature bits.
_FEATURE_FILE_NAME = b":semihosting-features"
_FEATURE_FILE_MAGIC = b"SHFB"
_FEATURE_BITS = b"\x01"
_FEATURE_FILE_HANDLE = 3
# The reason of a normal exit.
_APPLICATION_EXIT = 0x20026
_UNSUPPORTED_HINT = "link the program with examples/rv32/c/runtime.c in place of `--oslib=semihost`"


def _read_block(process: Process, address: int, word_count: int) -> tuple[int, ...]:
    """Return the `word_count` words of the argument block at `address` in `process`."""
    return struct.unpack(f"<{word_count}I", process.read_bytes(address, 4 * word_count))


@host_function
def _open_feature_file(process: Process, block_address: int) -> tuple[int]:
    """Return the handle of the feature file, which the block at `block_address` must name."""
    (name_address,) = _read_block(process, block_address, 1)
    if process.read_string(name_address) != _FEATURE_FILE_NAME:
        raise create_fault("files cannot be opened through semihosting", _UNSUPPORTED_HINT)
    return (_FEATURE_FILE_HANDLE,)


@host_function
def _read_feature_file(process: Process, block_address: int) -> tuple[int]:
    """Read as the block at `block_address` requests, and return the number of bytes that are missing.

    The file needs no position, since only a read of its start can be as long as the magic number.
    """
    handle, address, byte_count = _read_block(process, block_address, 3)
    if handle != _FEATURE_FILE_HANDLE:
        raise create_fault("files cannot be read through semihosting", _UNSUPPORTED_HINT)
    content = _FEATURE_FILE_MAGIC + _FEATURE_BITS if byte_count >= len(_FEATURE_FILE_MAGIC) else _FEATURE_BITS
    process.write_bytes(address, content[:byte_count])
    return (min(max(0, byte_count - len(content)), WORD_MAX),)


@host_function
def _read_byte(process: Process) -> tuple[int]:
    """Consume and return the next byte of the input of `process`, or -1 at its end."""
    data = check_result(process.input.peek_available(1))
    process.input.position += len(data)
    return (data[0] if data else -1,)


@host_function
def _reject_operation(process: Process, number: int) -> None:
    """Fault in `process`, because the operation `number` is not supported."""
    raise create_fault(f"the semihosting operation {number:#x} is not supported", _UNSUPPORTED_HINT)


@declare_service("open", "Opens the feature file.")
def _open_service(call: Call) -> None:
    call.set_result(call.call_host(_open_feature_file, call.arguments[0]).get_word())


@declare_service("close", "Closes the feature file.")
def _close_service(call: Call) -> None:
    call.set_result(0)


@declare_service("writec", "Prints the byte at the address in {0}.")
def _write_character_service(call: Call) -> None:
    call.cpu.print("", call.cpu.load(call.arguments[0], width=1), PrintFormat.BYTE)


@declare_service("read", "Reads the feature file.")
def _read_service(call: Call) -> None:
    call.set_result(call.call_host(_read_feature_file, call.arguments[0]).get_word())


@declare_service("readc", "Reads one byte into {result}.")
def _read_character_service(call: Call) -> None:
    call.set_result(call.call_host(_read_byte).get_word())


@declare_service("flen", "Returns the length of the feature file in {result}.")
def _file_length_service(call: Call) -> None:
    call.set_result(len(_FEATURE_FILE_MAGIC + _FEATURE_BITS))


@declare_service("get_cmdline", "Returns -1 in {result}, since there is no command line.")
def _command_line_service(call: Call) -> None:
    call.set_result(-1)


@declare_service("exit", "Ends the program. The exit code is 1 unless {0} is the reason of a normal exit.")
def _exit_service(call: Call) -> None:
    call.cpu[Value(call.variables.exit_code)] = (call.arguments[0] != _APPLICATION_EXIT).as_word()
    call.cpu.halt("the program exited")


@declare_service("exit_extended", "Ends the program with the exit code in the second word at {0}.")
def _extended_exit_service(call: Call) -> None:
    call.cpu[Value(call.variables.exit_code)] = call.cpu.load(call.arguments[0] + 4)
    call.cpu.halt("the program exited")


@declare_service("unknown", "Faults.")
def _unknown_service(call: Call) -> None:
    call.call_host(_reject_operation, call.registers.number)


SEMIHOSTING = ServiceTable(
    {
        0x01: _open_service,
        0x02: _close_service,
        0x03: _write_character_service,
        0x04: console.print_string_service,
        0x06: _read_service,
        0x07: _read_character_service,
        0x0C: _file_length_service,
        0x15: _command_line_service,
        0x18: _exit_service,
        0x20: _extended_exit_service,
    },
    _unknown_service,
)
