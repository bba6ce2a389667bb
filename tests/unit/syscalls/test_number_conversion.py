"""Floats are printed and parsed as Java does."""

import random
import struct

import pytest

from tickwork.ir.nodes import StopReason
from tickwork.ir.stream_formats import MAX_FORMATTED_BYTES, PrintFormat
from tickwork.runtime.number_formats import FORMATTERS
from tickwork.syscalls.float_parser import parse_double, parse_single


@pytest.mark.parametrize(
    "text",
    [
        "1.0",
        "-0.0",
        "0.1",
        "0.001",
        "1.0E-4",
        "9999999.0",
        "1.0E7",
        "1.2345678E7",
        "3.4028235E38",
        "1.4E-45",
        "NaN",
        "-Infinity",
    ],
)
def test_single_prints_as_it_is_written(text):
    assert FORMATTERS[PrintFormat.SHORTEST_SINGLE](parse_single(text.encode())).decode() == text


@pytest.mark.parametrize(
    "text",
    [
        "100.0",
        "0.30000000000000004",
        "9.99E-4",
        "1.0E7",
        "1.2345678912E10",
        "1.0E22",
        "4.9E-324",
        "1.7976931348623157E308",
        "Infinity",
    ],
)
def test_double_prints_as_it_is_written(text):
    assert FORMATTERS[PrintFormat.SHORTEST_DOUBLE](parse_double(text.encode())).decode() == text


def test_every_printed_single_identifies_its_bits():
    rng = random.Random(1)
    powers_of_two = [exponent << 23 for exponent in range(1, 255)]
    for bits in [*powers_of_two, *(rng.randrange(0x7F800000) for _ in range(3000))]:
        assert parse_single(FORMATTERS[PrintFormat.SHORTEST_SINGLE](bits)) == bits


@pytest.mark.parametrize(
    ("token", "expected"),
    [
        (b"1.000000059604644775390625", 1.0),
        (b"1.000000059604644775390626", 1 + 2**-23),
        (b"1.000000178813934326171874", 1 + 2**-23),
        (b"1e39", float("inf")),
        (b"1e" + b"9" * 30, float("inf")),
        (b"+.5f", 0.5),
        (b"0x1.8p1", 3.0),
    ],
)
def test_single_is_rounded_once(token, expected):
    assert parse_single(token) == struct.unpack("<i", struct.pack("<f", expected))[0]


@pytest.mark.parametrize("token", [b"", b"1,5", b"1_0", b"inf", b"e5", b".", b"0x10"])
def test_invalid_float_is_a_fault(token):
    assert isinstance(parse_double(token), StopReason)


def test_longest_format_fits_the_reserved_bytes():
    assert len(FORMATTERS[PrintFormat.FIXED_SINGLE](parse_single(b"-3.4028235E38"))) == MAX_FORMATTED_BYTES
