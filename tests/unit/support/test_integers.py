"""Arithmetic and decimal conversion of large integers."""

from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tickwork.support import integers


@pytest.mark.parametrize("seed", range(40))
def test_large_integer_arithmetic_matches_python(seed, monkeypatch):
    monkeypatch.setattr(integers, "LARGE_BITS", 2500)
    rng = Random(seed)

    def generate_integer(bits):
        magnitude = rng.choice([rng.getrandbits(bits) + 1, 2**bits - 1, 2**bits + 1, 3 << bits])
        return rng.choice([magnitude, -magnitude])

    a = generate_integer(rng.randrange(2000, 20_000))
    b = generate_integer(rng.randrange(2000, 9000))
    assert integers.multiply_integers(a, b) == a * b
    assert integers.multiply_integers(a, a) == a * a
    for dividend in a, a * b, a * b - 1:
        assert integers.divide_with_remainder(dividend, b) == divmod(dividend, b)
    assert integers.exponentiate_within_limit(b, seed % 6) == b ** (seed % 6)
    assert integers.parse_decimal_digits(integers.format_decimal(abs(a))) == abs(a)


@given(st.integers(1, 9), st.integers(0, 12_000), st.integers(0, 10**9))
def test_decimal_conversion_round_trips_at_any_length(first_digit, zero_count, suffix):
    text = f"{first_digit}{'0' * zero_count}{suffix:010}"
    value = first_digit * 10 ** (zero_count + 10) + suffix
    assert integers.format_decimal(value) == text
    assert integers.format_decimal(-value) == "-" + text
    assert integers.parse_decimal_digits("00" + text) == value


@given(st.sampled_from([2, 3, 10, -10, 999]), st.integers(90, 3000), st.integers(-1, 1))
def test_long_integer_is_abbreviated_to_its_first_and_last_digits(base, exponent, offset):
    value = base**exponent + offset
    text = integers.format_decimal(value)
    abbreviation = f"{text[:30]}...{text[-30:]} ({len(text.lstrip('-')):,} digits)"
    assert integers.format_abbreviated(value) == (text if len(text) <= 100 else abbreviation)
