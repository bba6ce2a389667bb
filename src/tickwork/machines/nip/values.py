"""The Python representation of NIP's eight types.

Bottom is None, and both smallints and bigints are `int`. A constant string is `bytes`, and any other string
is a `bytearray`. A dictionary is a `dict`. Functions, frames and channels have their own classes.
"""

from collections.abc import Mapping
from enum import IntEnum

from tickwork.isa.host import Channel

SMALLINT_RANGE = range(-(2**62), 2**62)


class NipType(IntEnum):
    """A NIP type. Its number is the type tag of handles and constants in an image."""

    BOTTOM = 0
    SMALLINT = 1
    BIGINT = 2
    STRING = 3
    DICTIONARY = 4
    FUNCTION = 5
    FRAME = 6
    CHANNEL = 7

    def __str__(self) -> str:
        return f"<{self.name.lower()}>"


class Function:
    """A function as a run-time value, compared by identity. Its code is in a `FunctionBody`."""

    # This lets a call treat a function like a frame that binds no slots.
    slots: Mapping[int, object] = {}

    def __init__(self, name: str) -> None:
        self.name = name
        # The count includes slot 0, which holds the argument.
        self.slot_count = 1

    def __str__(self) -> str:
        return f"<function {self.name}>"


class Frame:
    """A closure: a `function`, and values for some of its `slots`. It is immutable, as a call copies them."""

    __slots__ = ("function", "slots")

    def __init__(self, function: Function, slots: dict[int, object]) -> None:
        self.function = function
        self.slots = slots


def get_type(value: object) -> NipType:
    """Return the NIP type of `value`."""
    match value:
        case int():
            return NipType.SMALLINT if value in SMALLINT_RANGE else NipType.BIGINT
        case bytes() | bytearray():
            return NipType.STRING
        case dict():
            return NipType.DICTIONARY
        case Function():
            return NipType.FUNCTION
        case Frame():
            return NipType.FRAME
        case Channel():
            return NipType.CHANNEL
    return NipType.BOTTOM


def convert_to_result(value: object) -> int | str | None:
    """Convert `value` to a run's `result`. A value that JSON cannot represent becomes its type's name."""
    if isinstance(value, bytes | bytearray):
        return value.decode(errors="replace")
    return value if value is None or isinstance(value, int) else str(get_type(value))
