"""Saving and loading OurMIPS `.bytecode` and `.strings` files."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

import tickwork
from tickwork.machines.ourmips.literals import format_string_literal

HALT_BITS = "000001" + "*" * 23 + "000\n"
PRINT_BITS = "000001" + "0" * 25 + "1\n"


def get_first_error_message(path):
    """Return the message of the first assembly error in the file at `path`."""
    return next(diagnostic.message for diagnostic in tickwork.check(path) if diagnostic.severity == "error")


@given(st.lists(st.text('\\0a\n"ä𝄞 ', max_size=6), max_size=4))
def test_arbitrary_strings_round_trip_through_bytecode(tmp_path_factory, texts):
    path = tmp_path_factory.getbasetemp() / "strings.bytecode"
    source = "".join(f"sysout {format_string_literal(text)}\n" for text in texts) + "systerm"
    tickwork.assemble(source, "ourmips").save(path)
    assert tickwork.load(path).run().output == "".join(text + "\n" for text in texts)


def test_unused_bits_may_be_asterisks(write_file):
    assert tickwork.load(write_file(f"\r\n {HALT_BITS}", "P.BYTECODE")).run().status == "halted"


@pytest.mark.parametrize(
    ("bits", "message"),
    [
        ("0101\n", "this line has 4"),
        ("addi zero t0 1\n", "other characters"),
        ("1" * 32, "no instruction"),
        ("100000" + "0" * 23 + "111", "goes to 7, outside"),
        (PRINT_BITS, "there is no p.strings"),
    ],
)
def test_malformed_bytecode_is_an_error(bits, message, write_file):
    assert message in get_first_error_message(write_file(bits, "p.bytecode"))


def test_mismatched_string_table_is_an_error(write_file):
    write_file("never ended", "p.strings")
    assert "no string starts at offset 0" in get_first_error_message(
        write_file(PRINT_BITS + HALT_BITS, "p.bytecode")
    )
