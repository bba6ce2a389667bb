"""Integers as people type them outside a program: as input, in memory files and in options."""

import re

from tickwork import limits
from tickwork.support.integers import check_bit_length, parse_decimal_digits

# Word processors and PDFs turn a minus sign into any of these.
DASHES = "-\u2010\u2011\u2012\u2013\u2014\u2212"

_INTEGER = re.compile(rf"(?:\+|([{DASHES}]))?(?:0x([0-9a-f]+)|0b([01]+)|([0-9]+))", re.IGNORECASE)


def parse_integer(text: str, any_size: bool = False) -> int | None:
    """Return the decimal, `0x` or `0b` integer `text`, or None.

    A `text` longer than `limits.MAX_NUMBER_CHARACTERS` gives None, unless `any_size` is set. In that case, a
    value past the integer size limit raises `IntegerTooLargeError`.
    """
    match = _INTEGER.fullmatch(text) if any_size or len(text) <= limits.MAX_NUMBER_CHARACTERS else None
    if match is None:
        return None
    minus, hexadecimal, binary, decimal = match.groups()
    if hexadecimal:
        number = int(hexadecimal, 16)
    elif binary:
        number = int(binary, 2)
    else:
        number = parse_decimal_digits(decimal)
    check_bit_length(number.bit_length())
    return -number if minus else number
