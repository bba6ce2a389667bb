"""The services that show dialogs. Without a user interface, they print their message and read a line."""

__lazy_modules__ = ["tickwork.runtime.number_formats", "tickwork.syscalls.float_parser"]

from collections.abc import Callable

from tickwork.ir.nodes import StopReason
from tickwork.ir.stream_formats import PrintFormat
from tickwork.isa.host import Dialog, DialogKind
from tickwork.runtime.byte_input import parse_decimal_word
from tickwork.runtime.number_formats import FORMATTERS
from tickwork.syscalls.console import store_line
from tickwork.syscalls.convention import Call, declare_service
from tickwork.syscalls.float_parser import parse_double, parse_single
from tickwork.syscalls.process import Process, check_result, host_function

# The statuses of an input dialog.
_OK = 0
_INVALID = -1
_CANCELLED = -2
_EMPTY = -3
_TRUNCATED = -4

_CONFIRMATIONS = {b"y": 0, b"yes": 0, b"0": 0, b"n": 1, b"no": 1, b"1": 1}
_CONFIRMATION_CANCELLED = 2
_MESSAGE_KINDS = dict(
    enumerate((DialogKind.ERROR, DialogKind.INFORMATION, DialogKind.WARNING, DialogKind.QUESTION))
)


def _show_message(process: Process, kind: DialogKind, message: str) -> None:
    """Show `message` in a dialog of `kind`, or as a line of the output of `process`."""
    if user_interface := process.host.user_interface:
        dialog = Dialog(kind, message)
        check_result(process.host.record_or_replay("dialog", lambda: user_interface.show_dialog(dialog)))
    else:
        check_result(process.host.write(message.removesuffix("\n") + "\n"))


def _ask_question(
    process: Process,
    kind: DialogKind,
    message_address: int,
    store_answer: Callable[[bytes], None] = lambda answer: None,
) -> bytes | None:
    """Return the answer to the message at `message_address` in a dialog of `kind`, or None if cancelled.

    `store_answer` receives an answer that is not empty. If it faults, no input is consumed.
    """
    message = process.read_text(message_address)
    if user_interface := process.host.user_interface:
        dialog = Dialog(kind, message)
        answer = check_result(
            process.host.record_or_replay("dialog", lambda: user_interface.show_dialog(dialog))
        )
        if answer:
            store_answer(answer.encode(process.encoding, "replace"))
        return None if answer is None else answer.encode(process.encoding, "replace")
    if not process.is_prompt_shown:
        _show_message(
            process, kind, f"{message} (yes/no/cancel)" if kind is DialogKind.CONFIRMATION else message
        )
        process.is_prompt_shown = True
    line = check_result(process.input.peek_line())
    if typed_text := line.removesuffix(b"\n"):
        store_answer(typed_text)
    process.input.position += len(line)
    process.is_prompt_shown = False
    return typed_text if line else None


def _ask_number(
    process: Process, message_address: int, parse: Callable[[bytes], int | StopReason]
) -> tuple[int, int]:
    """Return `parse` of the answer to the message at `message_address`, or else 0, and the status."""
    answer = _ask_question(process, DialogKind.INPUT, message_address)
    if answer is None:
        return 0, _CANCELLED
    if not answer:
        return 0, _EMPTY
    number = parse(answer.strip())
    return (0, _INVALID) if isinstance(number, StopReason) else (number, _OK)


@host_function
def ask_confirmation(process: Process, message_address: int) -> tuple[int]:
    """Return 0 for yes, 1 for no and 2 otherwise, as the answer to the message at `message_address`."""
    answer = _ask_question(process, DialogKind.CONFIRMATION, message_address) or b""
    return (_CONFIRMATIONS.get(answer.strip().lower(), _CONFIRMATION_CANCELLED),)


@host_function
def ask_integer(process: Process, message_address: int) -> tuple[int, int]:
    """Return the integer that answers the message at `message_address`, and the status."""
    return _ask_number(process, message_address, parse_decimal_word)


@host_function
def ask_single(process: Process, message_address: int) -> tuple[int, int]:
    """Return the single that answers the message at `message_address`, and the status."""
    return _ask_number(process, message_address, parse_single)


@host_function
def ask_double(process: Process, message_address: int) -> tuple[int, int]:
    """Return the double that answers the message at `message_address`, and the status."""
    return _ask_number(process, message_address, parse_double)


@host_function
def ask_string(process: Process, message_address: int, address: int, buffer_size: int) -> tuple[int]:
    """Store the answer to the message at `message_address` in the buffer at `address`. Return the status."""
    answer = _ask_question(
        process,
        DialogKind.INPUT,
        message_address,
        lambda line: store_line(process, line, address, buffer_size),
    )
    if answer is None:
        return (_CANCELLED,)
    if not answer:
        return (_EMPTY,)
    return (_TRUNCATED if len(answer) >= buffer_size else _OK,)


@host_function
def show_message(process: Process, message_address: int, kind_number: int) -> None:
    """Show the message at `message_address`, with the icon that `kind_number` selects."""
    _show_message(
        process, _MESSAGE_KINDS.get(kind_number, DialogKind.PLAIN), process.read_text(message_address)
    )


@host_function
def show_strings(process: Process, message_address: int, suffix_address: int) -> None:
    """Show the concatenated strings at `message_address` and `suffix_address`."""
    _show_message(
        process,
        DialogKind.INFORMATION,
        process.read_text(message_address) + process.read_text(suffix_address),
    )


def _create_number_dialog(format: PrintFormat) -> Callable[..., object]:
    """Return a host function that shows a message and a number in `format`."""

    @host_function
    def show_number(process: Process, message_address: int, number: int) -> None:
        message = process.read_text(message_address) + FORMATTERS[format](number).decode()
        _show_message(process, DialogKind.INFORMATION, message)

    return show_number


@declare_service(
    "confirm_dialog",
    "Asks the question at the address in {0}. Returns 0 for yes, 1 for no or 2 for cancel in {0}.",
)
def confirm_dialog_service(call: Call) -> None:
    call.cpu[call.arguments[0]] = call.call_host(ask_confirmation, call.arguments[0]).get_word()


@declare_service(
    "input_dialog_int",
    "Shows the prompt at the address in {0}. Returns an integer in {0}, and a status in {1}.",
)
def input_dialog_int_service(call: Call) -> None:
    results = call.call_host(ask_integer, call.arguments[0])
    call.cpu[call.arguments[0]] = results.get_word(0)
    call.cpu[call.arguments[1]] = results.get_word(1)


@declare_service(
    "input_dialog_float",
    "Shows the prompt at the address in {0}. Returns a single in {float_result}, and a status in {1}.",
)
def input_dialog_float_service(call: Call) -> None:
    results = call.call_host(ask_single, call.arguments[0])
    call.registers.write_single(call.cpu, results.get_word(0))
    call.cpu[call.arguments[1]] = results.get_word(1)


@declare_service(
    "input_dialog_double",
    "Shows the prompt at the address in {0}. Returns a double in {float_result}, and a status in {1}.",
)
def input_dialog_double_service(call: Call) -> None:
    results = call.call_host(ask_double, call.arguments[0])
    call.registers.write_double(call.cpu, results.get_integer(0))
    call.cpu[call.arguments[1]] = results.get_word(1)


@declare_service(
    "input_dialog_string",
    "Shows the prompt at the address in {0}. Stores a line in the buffer at {1} of size {2},"
    " and returns a status in {1}.",
)
def input_dialog_string_service(call: Call) -> None:
    call.cpu[call.arguments[1]] = call.call_host(ask_string, *call.arguments[:3]).get_word()


@declare_service(
    "message_dialog",
    "Shows the message at the address in {0}. {1} is 0 for an error, 1 for information,"
    " 2 for a warning or 3 for a question.",
)
def message_dialog_service(call: Call) -> None:
    call.call_host(show_message, *call.arguments[:2])


@declare_service(
    "message_dialog_int", "Shows the message at the address in {0}, and then the integer in {1}."
)
def message_dialog_int_service(call: Call) -> None:
    call.call_host(_create_number_dialog(PrintFormat.DECIMAL), *call.arguments[:2])


@declare_service(
    "message_dialog_float",
    "Shows the message at the address in {0}, and then the single in {message_single}.",
)
def message_dialog_float_service(call: Call) -> None:
    registers = call.registers
    single = registers.single_argument if registers.message_single is None else registers.message_single
    call.call_host(_create_number_dialog(PrintFormat.SHORTEST_SINGLE), call.arguments[0], single)


@declare_service(
    "message_dialog_double",
    "Shows the message at the address in {0}, and then the double in {float_argument}.",
)
def message_dialog_double_service(call: Call) -> None:
    show_double = _create_number_dialog(PrintFormat.SHORTEST_DOUBLE)
    call.call_host(show_double, call.arguments[0], call.registers.double_argument)


@declare_service(
    "message_dialog_string",
    "Shows the message at the address in {0}, and then the string at the address in {1}.",
)
def message_dialog_string_service(call: Call) -> None:
    call.call_host(show_strings, *call.arguments[:2])
