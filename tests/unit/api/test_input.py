"""The `input` argument of `Program.run`, and the parsing of input numbers."""

import io
import itertools

import pytest
from hypothesis import given
from hypothesis import strategies as st

import tickwork
from tickwork.runtime.streams import Input

SUM_SOURCE = "addi zero v0 0\nloop: sysin t0\nadd v0 t0 v0\nbneq t0 zero loop\nsysout v0\nsysterm"
ECHO_SOURCE = "next: sysin t0\nsysout t0\njmp next"


def run_ourmips(source, input, **options):
    """Assemble `source` and run it on `input`, with the keyword `options` of `Program.run`."""
    return tickwork.assemble(source, "ourmips").run(input, **options)


def test_input_may_be_a_string_list_file_or_iterator(engine):
    for input in ("1 2\n3 0", [1, 2, 3, 0], io.StringIO("1\n2 3\n0"), itertools.cycle([3, 2, 1, 0])):
        assert run_ourmips(SUM_SOURCE, input, engine=engine).output == "6\n"


def test_no_digit_is_lost_at_a_buffer_boundary(engine):
    numbers = [n * 7919 % 40_000 + 1 for n in range(100_000)]
    assert run_ourmips(SUM_SOURCE, [*numbers, 0], engine=engine).output == f"{sum(numbers)}\n"


@given(st.lists(st.integers(1, 999), max_size=8), st.lists(st.integers(1, 5), min_size=1))
def test_input_may_arrive_in_chunks_of_any_size(numbers, sizes):
    text = io.StringIO(" ".join(map(hex, [*numbers, 0])))
    chunk_sizes = itertools.cycle([None, *sizes])
    stream = Input(lambda: (size := next(chunk_sizes)) and text.read(size))
    assert run_ourmips(SUM_SOURCE, stream).output == f"{sum(numbers)}\n"


@pytest.mark.parametrize("token", ["1_000", "٣", "1.5", "--1", "-", "1,2", "0x", "9" * 5000, "0" * 300 + "1"])
def test_invalid_input_token_is_a_fault(token, engine):
    result = run_ourmips(SUM_SOURCE, f"1 {token} 0", engine=engine)
    assert (result.status, result.steps) == ("fault", 4)
    assert ("longer than 200 characters" if len(token) > 200 else "is not an integer") in result.reason


@pytest.mark.parametrize("separator", ["\n", " ", "\r\n", "  ", "\t", " \n", "\r", "\xa0"])
@pytest.mark.parametrize(
    ("token", "value"), [("5", 5), ("007", 7), ("+3", 3), ("0x10", 16), ("4294967295", -1)]
)
def test_bulk_parsing_accepts_every_separator_and_notation(separator, token, value):
    numbers = list(range(-1500, 1500))
    result = run_ourmips(ECHO_SOURCE, separator.join([*map(str, numbers), token, "9"]))
    assert result.output.split() == list(map(str, [*numbers, value, 9]))


@pytest.mark.parametrize("token", ["1,2", "1.5", "true", "1e3", "-", "1-2", "[1]", "1_000"])
def test_bulk_parsing_rejects_non_integers(token):
    result = run_ourmips(ECHO_SOURCE, "12345\n" * 3000 + token + "\n7\n")
    assert (result.output, result.reason) == ("12345\n" * 3000, f"the input `{token}` is not an integer")


@pytest.mark.parametrize(
    "convert_input",
    [list, iter, lambda numbers: numbers, lambda numbers: io.StringIO("\n".join(map(str, numbers)))],
    ids=["list", "iterator", "range", "file"],
)
def test_long_input_of_every_type_is_read_completely(convert_input):
    result = run_ourmips(ECHO_SOURCE, convert_input(range(17_000)), engine="python")
    assert result.output.split() == list(map(str, range(17_000)))


def test_input_list_may_contain_a_large_integer():
    assert tickwork.assemble("int 1", "stack").run([10**5000]).stack == [10**5000]
