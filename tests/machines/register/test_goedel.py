"""Goedel numbering of pairs, lists, instructions and programs."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.project import EXAMPLES_DIRECTORY

import tickwork

EXAMPLES = EXAMPLES_DIRECTORY / "register"
SMALL_INTEGERS = st.integers(0, 4)
INSTRUCTIONS = st.one_of(
    st.just("HALT"),
    st.builds("R{}+ -> L{}".format, SMALL_INTEGERS, st.integers(0, 50)),
    st.builds("R{}- -> L{}, L{}".format, SMALL_INTEGERS, SMALL_INTEGERS, SMALL_INTEGERS),
)


@given(st.integers(0, 2**300))
def test_encode_inverts_decode(code):
    for kind in ("program", "instruction", "list", "pair0"):
        assert tickwork.encode(tickwork.decode(code, kind), kind) == code
    assert tickwork.encode(tickwork.decode(code + 1, "pair"), "pair") == code + 1


@given(st.lists(INSTRUCTIONS, max_size=6))
def test_decode_inverts_encode(instructions):
    source = "".join(f"L{index}: {instruction}\n" for index, instruction in enumerate(instructions))
    program = tickwork.assemble(source, "register")
    assert tickwork.decode(tickwork.encode(program)) == source
    assert tickwork.decode(tickwork.instruction_codes(program)) == source


@given(st.lists(st.integers(0, 300)))
def test_list_is_encoded_as_nested_pairs(items):
    code = 0
    for item in reversed(items):
        code = 2**item * (2 * code + 1)
    assert (tickwork.encode(items), tickwork.decode(code, "list")) == (code, items)


def test_program_is_encoded_after_macro_expansion_and_without_leading_inits():
    program = tickwork.assemble("init r2 5 move(r2, sum) sum- -> 9 halt", "register")
    expected = "L0: R2- -> L1, L2\nL1: R3+ -> L0\nL2: R3- -> L8, L3\nL3: HALT\n"
    assert tickwork.decode(tickwork.instruction_codes(program)) == expected


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("a+ init a 1", "`init` has no code"),
        ('eval "" a ::= 1;', "`eval` has no code"),
        ("init a 1 a- -> 0", "goes back to an `init`"),
        ("r3- -> 40, 40", "encode --list"),
        ("r99999999999+", "past the limit"),
    ],
)
def test_unencodable_program_raises_usage_error(source, message):
    with pytest.raises(tickwork.UsageError, match=message):
        tickwork.encode(source, "program")


def test_working_option_prints_the_derivation_as_valid_source(run_cli, write_file):
    output = run_cli("decode", "2^18 * 3", "--working").stdout
    assert "786432 = 2^18 + 2^19 = [18, 0]" in output
    assert "18 = 2^1 * (2*4 + 1) = <<1, 4>>" in output
    assert run_cli("encode", write_file(output, "p.rm")).stdout == "786432\n"
    assert "<3, 4> = 2^3 * (2*4 + 1) - 1 = 71" in run_cli("encode", EXAMPLES / "add.rm", "--working").stdout


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (("encode", EXAMPLES / "add.rm", "--list"), "[152, 1, 4576, 5, 0]"),
        (("encode", "R1- -> L1, L2"), "152"),
        (("encode", "L3: R0+ -> L3"), "7"),
        (("encode", "<<3, <1, 2>>>"), "152"),
        (("decode", "152", "--as", "instruction"), "R1- -> L1, L2"),
        (("decode", "152", "--as", "pair"), "<<3, 9>>"),
        (("decode", "9", "--as", "pair0"), "<1, 2>"),
        (("decode", "8320", "--as", "list"), "[7, 5]"),
        (("decode", "[10^30, 0]"), f"L0: R15+ -> L{5**30 // 2}\nL1: HALT"),
    ],
)
def test_encode_and_decode_commands_print_the_result(arguments, expected, run_cli):
    assert run_cli(*arguments).stdout == expected + "\n"


def test_long_code_is_read_from_a_file(run_cli, write_file):
    code = run_cli("encode", EXAMPLES / "divide.rm").stdout
    assert len(code) > 70_000
    wrapped = "\r\n".join(code[offset : offset + 70] for offset in range(0, len(code), 70))
    write_file(wrapped.encode("utf-16"), "code.txt")
    source = run_cli("decode", "@code.txt").stdout
    assert run_cli("encode", write_file(source, "p.rm")).stdout == code
    process = run_cli("run", EXAMPLES / "add.rm", "--set", "r1=@code.txt", "--set", "r2=0", "--json")
    assert json.loads(process.stdout)["registers"]["r0"] == code.strip()
