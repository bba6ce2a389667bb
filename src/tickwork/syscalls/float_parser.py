"""Parses floats in the notation of Java's `Double.parseDouble`, and returns their bits."""

import math
import re
import struct
from decimal import Decimal

from tickwork.ir.nodes import StopReason
from tickwork.runtime.byte_input import create_input_fault, quote_token

_FLOAT = re.compile(
    rb"""(?P<decimal>[-+]?(?:[0-9]++\.?[0-9]*+|\.[0-9]++)(?:[eE][-+]?[0-9]++)?)[fFdD]?
    | (?P<hexadecimal>[-+]?0[xX](?:[0-9a-fA-F]++\.?[0-9a-fA-F]*+|\.[0-9a-fA-F]++)[pP][-+]?[0-9]++)[fFdD]?
    | (?P<special>[-+]?(?:NaN|Infinity))""",
    re.VERBOSE,
)


def parse_double(token: bytes) -> int | StopReason:
    """Return the bits of the double that `token` spells, or a fault if it spells none."""
    match = _FLOAT.fullmatch(token)
    if match is None:
        return _create_fault(token)
    return int.from_bytes(struct.pack("<d", _convert_match(match)), "little", signed=True)


def parse_single(token: bytes) -> int | StopReason:
    """Return the bits of the single that `token` spells, or a fault if it spells none."""
    match = _FLOAT.fullmatch(token)
    if match is None:
        return _create_fault(token)
    value = _convert_match(match)
    below = math.nextafter(value, -math.inf)
    above = math.nextafter(value, math.inf)
    if match["decimal"] and value and _round_to_single(below) != _round_to_single(above):
        # The double may lie exactly between two singles, so rounding it again could differ from the decimal.
        exact = Decimal(match["decimal"].decode())
        is_tie = value.hex().partition("p")[0].endswith("0")
        if is_tie and exact != Decimal(value):
            value = above if exact > Decimal(value) else below
    return _round_to_single(value)


def _round_to_single(value: float) -> int:
    """Return the bits of the single that is nearest to `value`."""
    try:
        encoded = struct.pack("<f", value)
    except OverflowError:
        encoded = struct.pack("<f", math.copysign(math.inf, value))
    return int.from_bytes(encoded, "little", signed=True)


def _convert_match(match: re.Match[bytes]) -> float:
    """Return the double for a `match` of `_FLOAT`."""
    if hexadecimal := match["hexadecimal"]:
        try:
            return float.fromhex(hexadecimal.decode())
        except OverflowError:
            return -math.inf if hexadecimal.startswith(b"-") else math.inf
    value = float(match["decimal"] or match["special"])
    return math.nan if math.isnan(value) else value


def _create_fault(token: bytes) -> StopReason:
    """Return the fault for the invalid `token`."""
    hint = "write a number such as 3, -2.5 or 6.02e23, with a point as the decimal separator"
    return create_input_fault(f"the input {quote_token(token)} is not a number", hint)
