"""The formats in which the actions `Print` and `Read` convert values to and from text."""

from enum import StrEnum

# No format gives more bytes for a value of 64 bits. The longest is the largest single in `FIXED_SINGLE`.
MAX_FORMATTED_BYTES = 49


class PrintFormat(StrEnum):
    """How a `Print` writes its value. The value is a word unless a member says otherwise."""

    # A word or an integer of any size, with its sign.
    DECIMAL = "decimal"
    UNSIGNED = "unsigned"
    # `0x` and 8 lowercase digits.
    HEXADECIMAL = "hexadecimal"
    # 32 digits.
    BINARY = "binary"
    # The low 8 bits, as one byte of encoded text.
    BYTE = "byte"
    # The bits of a float, with the fewest digits that identify it, as in Java. A double is an integer.
    SHORTEST_SINGLE = "shortest_single"
    SHORTEST_DOUBLE = "shortest_double"
    # The bits of a float, as C's `%.8f` and `%.18g`.
    FIXED_SINGLE = "fixed_single"
    PRECISE_DOUBLE = "precise_double"
    # The address of encoded text in byte-addressed memory.
    MEMORY = "memory"


class ReadFormat(StrEnum):
    """What a `Read` consumes. A program that uses `NUMBER` must use no other format."""

    # An integer in any notation, from a buffer of numbers that were parsed in advance.
    NUMBER = "number"
    # A signed decimal word, and the line end if only blanks follow.
    DECIMAL = "decimal"
    # A character, and the line end if the character is alone on its line.
    CHARACTER = "character"
    # A character, and nothing after it.
    RAW_CHARACTER = "raw_character"
