"""The services that print to the output and read from the input."""

__lazy_modules__ = ["tickwork.syscalls.float_parser"]

from tickwork.ir.operations import WORD
from tickwork.ir.stream_formats import PrintFormat, ReadFormat
from tickwork.syscalls.convention import Call, Service, declare_service
from tickwork.syscalls.float_parser import parse_double, parse_single
from tickwork.syscalls.process import Process, check_result, host_function


def _declare_print(name: str, description: str, format: PrintFormat) -> Service:
    """Return the service `name`, which prints its first argument in `format`."""
    return Service(name, description, lambda call: call.cpu.print("", call.arguments[0], format))


def _declare_single_print(description: str, format: PrintFormat) -> Service:
    """Return a service with `description` that prints its single in `format`."""
    return Service(
        "print_float", description, lambda call: call.cpu.print("", call.registers.single_argument, format)
    )


def _declare_double_print(description: str, format: PrintFormat) -> Service:
    """Return a service with `description` that prints its double in `format`."""
    return Service(
        "print_double", description, lambda call: call.cpu.print("", call.registers.double_argument, format)
    )


def _declare_read(name: str, description: str, format: ReadFormat) -> Service:
    """Return the service `name`, which reads its result in `format`."""
    return Service(name, description, lambda call: call.set_result(call.cpu.read(WORD, format)))


print_int_service = _declare_print("print_int", "Prints the integer in {0}.", PrintFormat.DECIMAL)
print_unsigned_service = _declare_print(
    "print_unsigned", "Prints {0} as an unsigned integer.", PrintFormat.UNSIGNED
)
print_hex_service = _declare_print(
    "print_hex", "Prints {0} as `0x` and 8 hexadecimal digits.", PrintFormat.HEXADECIMAL
)
print_binary_service = _declare_print("print_binary", "Prints {0} as 32 binary digits.", PrintFormat.BINARY)
print_char_service = _declare_print(
    "print_char", "Prints the low byte of {0} as a character.", PrintFormat.BYTE
)
print_string_service = _declare_print(
    "print_string", "Prints the string at the address in {0}, up to its zero byte.", PrintFormat.MEMORY
)
print_float_service = _declare_single_print(
    "Prints the single in {float_argument}.", PrintFormat.SHORTEST_SINGLE
)
print_double_service = _declare_double_print(
    "Prints the double in {float_argument}.", PrintFormat.SHORTEST_DOUBLE
)
print_fixed_float_service = _declare_single_print(
    "Prints the single in {float_argument} with 8 decimal places.", PrintFormat.FIXED_SINGLE
)
print_precise_double_service = _declare_double_print(
    "Prints the double in {float_argument} with up to 18 digits.", PrintFormat.PRECISE_DOUBLE
)

read_int_service = _declare_read("read_int", "Reads a decimal integer into {result}.", ReadFormat.DECIMAL)
read_char_service = _declare_read(
    "read_char",
    "Reads a character into {result}. If it is alone on its line, the line end is skipped.",
    ReadFormat.CHARACTER,
)
read_raw_char_service = _declare_read(
    "read_char", "Reads a character, which may be a line end, into {result}.", ReadFormat.RAW_CHARACTER
)


@host_function
def read_single(process: Process) -> tuple[int]:
    """Return the bits of the single that is the next token in the input of `process`."""
    return (check_result(process.input.read_token("a number", parse_single)),)


@host_function
def read_double(process: Process) -> tuple[int]:
    """Return the bits of the double that is the next token in the input of `process`."""
    return (check_result(process.input.read_token("a number", parse_double)),)


@declare_service("read_float", "Reads a single into {float_result}.")
def read_float_service(call: Call) -> None:
    call.registers.write_single(call.cpu, call.call_host(read_single).get_word())


@declare_service("read_double", "Reads a double into {float_result}.")
def read_double_service(call: Call) -> None:
    call.registers.write_double(call.cpu, call.call_host(read_double).get_integer())


def store_line(process: Process, line: bytes, address: int, buffer_size: int) -> None:
    """Store `line`, a line feed and a zero byte at `address`, truncated to `buffer_size` with the zero."""
    if buffer_size > 0:
        process.write_bytes(address, (line + b"\n")[: buffer_size - 1] + b"\0")


@host_function
def read_line(process: Process, address: int, buffer_size: int) -> None:
    """Consume a line of the input of `process`, and store what fits in `buffer_size` bytes at `address`."""
    line = check_result(process.input.peek_line())
    store_line(process, line.removesuffix(b"\n"), address, buffer_size)
    process.input.position += len(line)


@declare_service(
    "read_string",
    "Reads a line into the buffer at the address in {0}, whose size is in {1}."
    " The rest of a longer line is dropped.",
)
def read_string_service(call: Call) -> None:
    call.call_host(read_line, *call.arguments[:2])
