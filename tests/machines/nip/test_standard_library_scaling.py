"""The NIP standard library gives correct results on long inputs, and copies a near-linear amount of data."""

import re
from random import Random

import pytest

import tickwork
from tickwork.machines.nip.heap import Heap
from tickwork.support.integers import format_decimal

LENGTHS = [0, 1, 17, 18, 19, 20, 37, 63, 64, 65, 66, 127, 128, 129, 257, 1000, 3001]

PRINT_WORDS = """
    apply words, arg, arg
    get arg, 0, count
next:
    ceq count, done
    sub count, 1, count
    add index, 1, index
    get arg, index, word
    apply print_line, word, word
    cnt next
done:
    ret 0
"""


def assemble_filter(body):
    """Assemble a program that reads a line into `arg` and then runs `body`."""
    header = "include standard\nfunction main\nslot count, index = 0, word\napply read_line, 0, arg\n"
    return tickwork.assemble(f"{header}{body}\nend", "nip")


def test_words_and_lower_agree_with_python():
    rng = Random(1)
    words, lower = assemble_filter(PRINT_WORDS), assemble_filter("apply lower, arg, arg")
    for length in LENGTHS:
        for alphabet in ("aZ \t", "aBcDeFgHiJkLmNoPqRsTuVwXyZ@[ ", "Q", " "):
            text = "".join(rng.choices(alphabet, k=length))
            assert words.run(text + "\n").output.splitlines() == text.split()
            assert lower.run(text + "\n").result == text.lower()


def test_integer_conversions_agree_with_python():
    rng = Random(2)
    parse = assemble_filter("apply parse_integer, arg, arg")
    round_trip = assemble_filter("apply parse_integer, arg, arg\napply integer_text, arg, arg")
    for length in LENGTHS[1:]:
        for alphabet in ("0123456789", "0000000001", "9", "0"):
            text = rng.choice(["", "-"]) + "".join(rng.choices(alphabet, k=length))
            assert parse.run(text).result == int(text)
            assert round_trip.run(text).result == format_decimal(int(text))
        assert round_trip.run(format_decimal(10**length)).result == format_decimal(10**length)


@pytest.mark.parametrize("intruder", ["-", "x", " "])
def test_a_long_malformed_integer_is_bottom(intruder):
    parse = assemble_filter("apply parse_integer, arg, arg")
    for index in range(1, 201):
        assert parse.run("1" * index + intruder + "1" * (200 - index)).result is None


@pytest.mark.parametrize(
    ("body", "pattern"),
    [
        ("", "x"),
        ("apply words, arg, arg", "ab "),
        ("apply words, arg, arg", "x"),
        ("apply lower, arg, arg", "Ab"),
        ("apply parse_integer, arg, arg\napply integer_text, arg, arg", "12"),
    ],
    ids=lambda value: re.sub(r"\W+", "-", value),
)
def test_allocation_is_near_linear(body, pattern, monkeypatch):
    charges = []
    charge = Heap._charge_bytes
    monkeypatch.setattr(Heap, "_charge_bytes", lambda heap, size: charges.append(size) or charge(heap, size))
    program = assemble_filter(body)
    totals = []
    for length in (2000, 20_000):
        charges.clear()
        assert program.run(pattern * (length // len(pattern))).status == "halted"
        totals.append(sum(charges))
    assert totals[1] < 20 * totals[0]
