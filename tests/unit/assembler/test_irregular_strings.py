"""Strings that span lines, as in SPIM, or that end with a curly quote, which MARS takes for the end."""

import pytest
from support.assembler import assemble_data, assemble_files

from tickwork.language import Document
from tickwork.language.analysis import EditRefusedError

MULTILINE_STRING = 's: .asciiz "one  \n\t# two \\"2\\"\n  three" # A comment.\n.byte 1'


@pytest.mark.parametrize("dialect", [None, "spim"])
def test_string_keeps_its_line_ends(dialect):
    assert assemble_data(MULTILINE_STRING, dialect=dialect) == b'one  \n\t# two "2"\n  three\0\1'


def test_formatter_does_not_change_a_multiline_string():
    with pytest.raises(EditRefusedError, match="several lines"):
        Document(f".data\n{MULTILINE_STRING}", "mips32").formatted()


@pytest.mark.parametrize(("machine", "dialect"), [("mips32", "mars"), ("rv32", None)])
def test_other_assemblers_reject_a_multiline_string(machine, dialect):
    _, [error] = assemble_files({"main.s": f".data\n{MULTILINE_STRING}"}, machine, dialect)
    assert (error.span.line, error.message) == (2, "this string is not closed on its line")


@pytest.mark.parametrize("next_line", ['.asciiz "b"', '.asciiz "#b"', '.asciiz ""', '# It says "b"'])
def test_forgotten_quote_does_not_join_lines(next_line):
    _, [error] = assemble_files({"main.s": f'.data\n.asciiz "a\n{next_line}\n'})
    assert error.span.text == '"a'


def test_final_curly_quote_ends_a_string_with_a_warning():
    text = '.ascii "a\u201d # A comment.\n.ascii "\u201cb\u201d"'
    assert assemble_data(text) == "a\u201cb\u201d".encode()
    _, [warning] = assemble_files({"main.s": f".data\n{text}"})
    assert (warning.severity, warning.span.line) == ("warning", 2)
