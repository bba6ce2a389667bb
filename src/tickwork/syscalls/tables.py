"""The numbers that each simulator gives to the services."""

from tickwork.ir.stream_formats import PrintFormat
from tickwork.syscalls import clock, console, dialogs, files, heap, lifecycle, linux, random_numbers
from tickwork.syscalls.convention import Service, ServiceTable

_COMMON_SERVICES = {
    1: console.print_int_service,
    2: console.print_float_service,
    3: console.print_double_service,
    4: console.print_string_service,
    5: console.read_int_service,
    6: console.read_float_service,
    7: console.read_double_service,
    8: console.read_string_service,
    9: heap.sbrk_service,
    10: lifecycle.exit_service,
    11: console.print_char_service,
    12: console.read_char_service,
    30: clock.time_service,
    31: clock.play_tone_service,
    32: clock.sleep_service,
    33: clock.play_tone_and_wait_service,
    34: console.print_hex_service,
    35: console.print_binary_service,
    36: console.print_unsigned_service,
    40: random_numbers.set_seed_service,
    41: random_numbers.random_int_service,
    42: random_numbers.random_int_range_service,
    43: random_numbers.random_float_service,
    44: random_numbers.random_double_service,
    50: dialogs.confirm_dialog_service,
    51: dialogs.input_dialog_int_service,
    52: dialogs.input_dialog_float_service,
    53: dialogs.input_dialog_double_service,
    54: dialogs.input_dialog_string_service,
    55: dialogs.message_dialog_service,
    56: dialogs.message_dialog_int_service,
    58: dialogs.message_dialog_double_service,
    59: dialogs.message_dialog_string_service,
}

MARS = ServiceTable(
    {
        **_COMMON_SERVICES,
        13: files.open_service,
        14: files.read_service,
        15: files.write_service,
        16: files.close_service,
        17: lifecycle.exit_with_code_service,
        57: dialogs.message_dialog_float_service,
    },
    lifecycle.unknown_service,
)

SPIM = ServiceTable(
    {
        **{number: MARS[number] for number in range(1, 18)},
        2: console.print_fixed_float_service,
        3: console.print_precise_double_service,
        12: console.read_raw_char_service,
    },
    lifecycle.unknown_service,
)

RARS = ServiceTable(
    {
        **_COMMON_SERVICES,
        17: files.get_working_directory_service,
        57: files.close_service,
        60: dialogs.message_dialog_float_service,
        62: files.seek_service,
        63: files.read_service,
        64: files.write_service,
        93: lifecycle.exit_with_code_service,
        1024: files.open_service,
    },
    lifecycle.unknown_service,
)

VENUS = ServiceTable(
    {number: MARS[number] for number in (1, 4, 9, 10, 11, 17, 34)}, lifecycle.unknown_service
)

RIPES = ServiceTable(
    {
        **{number: RARS[number] for number in (1, 4, 10, 11, 17, 30, 34, 35, 36, 57, 62, 63, 64, 93, 1024)},
        # Ripes has no floating-point registers.
        2: Service(
            "print_float",
            "Prints the single whose bits are in {0}.",
            lambda call: call.cpu.print("", call.arguments[0], PrintFormat.SHORTEST_SINGLE),
        ),
        80: linux.file_status_service,
        214: heap.brk_service,
    },
    lifecycle.unknown_service,
)

LINUX = ServiceTable(
    {
        56: linux.open_at_service,
        57: linux.close_service,
        62: linux.long_seek_service,
        63: linux.read_service,
        64: linux.write_service,
        66: linux.write_vectors_service,
        80: linux.file_status_service,
        93: lifecycle.exit_with_code_service,
        94: lifecycle.exit_with_code_service,
        169: linux.time_of_day_service,
        214: heap.brk_service,
        403: linux.clock_time_service,
        1024: linux.open_service,
    },
    linux.not_implemented_service,
)
