"""The number expressions that commands and options accept."""

import pytest

import tickwork
from tickwork.api.numbers import parse_number


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("2^46*20483", 2**46 * 20483),
        ("10^40+1", 10**40 + 1),
        ("2**3^2 - (1 - 3) / 2", 513),
        ("-2^2", -4),
        ("1e9", 10**9),
        ("1_000 × 0x10 − 1", 15999),
        ("[]", 0),
        ("[7, 5,]", 8320),
        ("<<1, 2>, 3>", 2**9 * 7 - 1),
        ("⟪1, 2⟫", 10),
    ],
)
def test_expression_evaluates_to_an_integer(text, value):
    assert parse_number(text) == value


@pytest.mark.parametrize(
    "text", ["", "2^", "1 2", "1,000", "7/2", "1/0", "2^-1", "9^9^9", "[1", "x", "1.5", "(" * 999]
)
def test_invalid_expression_raises_usage_error(text):
    with pytest.raises(tickwork.UsageError):
        parse_number(text)
