"""The types with which the debugger reads memory and registers, and the Python values that they decode to."""

import math
import struct
from enum import Enum, auto
from typing import NamedTuple, Self

from tickwork.errors import UsageError
from tickwork.ir.operations import WORD_MASK
from tickwork.ir.stream_formats import PrintFormat
from tickwork.runtime.number_formats import FORMATTERS

_ESCAPES = {"\n": "\\n", "\t": "\\t", "\r": "\\r", "\0": "\\0", "\\": "\\\\"}
# The decoder maps each invalid byte to this code point plus the byte.
_SURROGATE_BASE = 0xDC00


class TypeKind(Enum):
    """How the bytes of a type are interpreted."""

    SIGNED = auto()
    UNSIGNED = auto()
    FLOAT = auto()
    # The bytes up to a zero byte.
    STRING = auto()
    # The bytes of a data symbol, which has no declared type.
    BLOCK = auto()


class DataType(NamedTuple):
    """A type that expressions call `name`. `width` is its size in bytes, or 0 if that varies."""

    name: str
    width: int
    kind: TypeKind


BYTE = DataType("byte", 1, TypeKind.SIGNED)
HALF = DataType("half", 2, TypeKind.SIGNED)
WORD_TYPE = DataType("word", 4, TypeKind.SIGNED)
UNSIGNED_BYTE = DataType("ubyte", 1, TypeKind.UNSIGNED)
FLOAT = DataType("float", 4, TypeKind.FLOAT)
DOUBLE_TYPE = DataType("double", 8, TypeKind.FLOAT)
STRING_TYPE = DataType("string", 0, TypeKind.STRING)
BLOCK = DataType("block", 0, TypeKind.BLOCK)
# A 64-bit register, which holds a single if its upper half is all ones, and otherwise a double.
BOXED_FLOAT = DataType("float or double", 8, TypeKind.FLOAT)

INTEGER_TYPES_BY_WIDTH = {data_type.width: data_type for data_type in (BYTE, HALF, WORD_TYPE)}
MEMORY_TYPES = {
    data_type.name: data_type
    for data_type in (
        *(BYTE, UNSIGNED_BYTE),
        *(HALF, DataType("uhalf", 2, TypeKind.UNSIGNED)),
        *(WORD_TYPE, DataType("uword", 4, TypeKind.UNSIGNED)),
        *(FLOAT, DOUBLE_TYPE, STRING_TYPE),
    )
}


class GuestFloat(float):
    """A floating-point value of the program. `bits` is its unsigned encoding of `width` bytes."""

    bits: int
    width: int

    @classmethod
    def from_bits(cls, bits: int, width: int) -> Self:
        """Return the single or double that the lowest `width` bytes of `bits` encode."""
        bits %= 1 << 8 * width
        value = cls(struct.unpack("<f" if width == 4 else "<d", bits.to_bytes(width, "little"))[0])
        value.bits = bits
        value.width = width
        return value

    def format_decimal(self) -> str:
        """Return the shortest digits that identify the value, as the printing services write them."""
        print_format = PrintFormat.SHORTEST_SINGLE if self.width == 4 else PrintFormat.SHORTEST_DOUBLE
        return FORMATTERS[print_format](to_signed(self.bits, self.width)).decode()


class GuestString(str):
    """A string in the program's memory, without its terminator."""

    __slots__ = ()


def to_signed(bits: int, width: int) -> int:
    """Return the lowest `width` bytes of `bits` as a signed integer."""
    half_range = 1 << 8 * width - 1
    return (bits + half_range) % (2 * half_range) - half_range


def decode_bits(bits: int, data_type: DataType) -> int | GuestFloat:
    """Return the number of `data_type` that `bits` encode."""
    if data_type == BOXED_FLOAT:
        data_type = FLOAT if bits >> 32 & WORD_MASK == WORD_MASK else DOUBLE_TYPE
    if data_type.kind is TypeKind.FLOAT:
        return GuestFloat.from_bits(bits, data_type.width)
    if data_type.kind is TypeKind.SIGNED:
        return to_signed(bits, data_type.width)
    return bits % (1 << 8 * data_type.width)


def encode_number(value: object, data_type: DataType, name: str) -> int:
    """Return the signed bit pattern of `value` as `data_type`. An error names the location `name`."""
    width = data_type.width
    if data_type.kind is TypeKind.FLOAT:
        if not isinstance(value, int | float):
            raise UsageError(f"the value of {name} must be a number")
        if isinstance(value, GuestFloat) and value.width == width:
            return to_signed(value.bits, width)
        return encode_float(value, width)
    if not (isinstance(value, int) and -(1 << 8 * width - 1) <= value < 1 << 8 * width):
        raise UsageError(f"the value of {name} must be an integer that fits in {8 * width} bits")
    return to_signed(value, width)


def encode_float(value: float, width: int) -> int:
    """Return the signed bit pattern of `width` bytes for `value`, which overflows to an infinity."""
    layout = "<f" if width == 4 else "<d"
    try:
        data = struct.pack(layout, float(value))
    except OverflowError:
        data = struct.pack(layout, math.inf if value > 0 else -math.inf)
    return int.from_bytes(data, "little", signed=True)


def quote_text(text: str, delimiter: str = '"') -> str:
    """Return `text` between two copies of `delimiter`, with the escapes of C."""

    def escape_character(character: str) -> str:
        if character == delimiter:
            return f"\\{character}"
        if character in _ESCAPES or character.isprintable():
            return _ESCAPES.get(character, character)
        code = ord(character)
        code = code - _SURROGATE_BASE if code - _SURROGATE_BASE in range(256) else code
        return f"\\x{code:02x}" if code < 256 else f"\\u{code:04x}"

    return delimiter + "".join(map(escape_character, text)) + delimiter
