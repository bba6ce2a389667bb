"""Compares the values of a function call and the cells of a bitmap, and describes their first difference."""

import struct
from collections.abc import Iterator, Mapping

from tickwork.api.result import Result
from tickwork.grading.console_numbers import is_close
from tickwork.grading.literals import format_integer, get_base
from tickwork.grading.spec import BOTTOM
from tickwork.ir.operations import to_word
from tickwork.ir.printer import format_value
from tickwork.isa.functions import Buffer
from tickwork.syscalls.bitmap import Bitmap

_MAX_SHOWN_ITEMS = 16
_MAX_SHOWN_CHARACTERS = 80
_CELL_BYTES = 4


def format_argument(value: object) -> str:
    """Return the argument or result `value` as feedback shows it, abbreviated if it is long."""
    match value:
        case Buffer(size, text):
            return f"a buffer of {size:,} with {format_argument(text)}"
        case list():
            ellipsis = ["..."] if len(value) > _MAX_SHOWN_ITEMS else []
            return "[" + ", ".join([*map(format_argument, value[:_MAX_SHOWN_ITEMS]), *ellipsis]) + "]"
        case str():
            return format_value(value[:_MAX_SHOWN_CHARACTERS]) + (
                "..." if len(value) > _MAX_SHOWN_CHARACTERS else ""
            )
        case float():
            return repr(float(f"{value:.9g}"))
        case int():
            return format_integer(value)
    return BOTTOM


def compare_values(
    subject: str, expected: object, actual: object, tolerance: float, has_words: bool
) -> Iterator[str]:
    """Yield the differences of `subject` between `expected` and `actual`.

    Floats may differ by `tolerance`. If the machine `has_words`, 0xFFFFFFFF equals -1.
    """
    if isinstance(expected, list) and isinstance(actual, list) and len(expected) == len(actual):
        for index, items in enumerate(zip(expected, actual, strict=True)):
            for difference in compare_values(f"{subject}, at index {index}", *items, tolerance, has_words):
                yield f"{difference}; the whole list is {format_argument(actual)}"
        return
    actual_text = format_argument(actual)
    if isinstance(expected, float) and isinstance(actual, float):
        is_equal = is_close(expected, actual, tolerance)
    elif isinstance(expected, int) and isinstance(actual, int) and has_words:
        is_equal = to_word(expected) == actual
        actual_text = format_integer(actual, get_base(expected), is_word=True)
    else:
        is_equal = expected == (BOTTOM if actual is None else actual)
    if not is_equal:
        yield f"{subject}: expected {format_argument(expected)}, but got {actual_text}"


def read_pixels(settings: Mapping[str, int], result: Result) -> bytes:
    """Return the cells of the bitmap with `settings` in `result`, without the byte that has no colour."""
    bitmap = Bitmap(**settings)
    cells = bytearray(result.memory.read_bytes(bitmap.base, bitmap.byte_count))
    cells[_CELL_BYTES - 1 :: _CELL_BYTES] = bytes(len(cells) // _CELL_BYTES)
    return bytes(cells)


def compare_pixels(settings: Mapping[str, int], expected: bytes, result: Result) -> Iterator[str]:
    """Yield the differences between `expected` and the bitmap with `settings` in `result`."""
    actual = read_pixels(settings, result)
    if actual == expected:
        return
    bitmap = Bitmap(**settings)
    cells = zip(struct.iter_unpack("<I", expected), struct.iter_unpack("<I", actual), strict=True)
    for index, ((expected_colour,), (actual_colour,)) in enumerate(cells):
        if expected_colour != actual_colour:
            y, x = divmod(index, bitmap.width // bitmap.cell_width)
            yield f"bitmap cell ({x}, {y}): expected {expected_colour:#08x}, but got {actual_colour:#08x}"
