"""Operand syntax, the choice of forms, macros, includes and linking."""

import pytest
from support.assembler import assemble_files, assemble_image, assemble_words

from tickwork.assembler.dependencies import find_included_paths, has_only_definitions
from tickwork.assembler.lexer import LEXER
from tickwork.syntax.diagnostics import Report
from tickwork.syntax.source import Source


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("li $t0, -1", [0x2408FFFF]),
        ("li $t0, 0xffffffff", [0x2408FFFF]),
        ("li $t0, 0x8000", [0x34088000]),
        ("li $t0, 0x10000", [0x3C010001, 0x34280000]),
        ("x: beq $0, $0, x", [0x1000FFFF]),
    ],
)
def test_operand_takes_the_first_form_that_holds_it(text, expected):
    assert assemble_words(text) == expected


@pytest.mark.parametrize(
    ("text", "equivalent"),
    [
        (",ADD,$t0,,$t1 $t2,", "add $t0, $t1, $t2"),
        ("addi $t0 $t0-1", "addi $t0, $t0, -1"),
        ("lw $t0,4,( $sp )", "lw $t0, 4($sp)"),
        ("lw $t0, (2+2)($sp)", "lw $t0, 4($sp)"),
        ("add : j add\n$a.b: j $a.b\né: j é", "a: j a\nb: j b\nc: j c"),
        (".text:\nli $t0, +'a';", "li $t0, 97"),
        ("li$v0,2", "li $v0, 2"),
        ("x: la $t0, x+0xffffffff", "x: la $t0, x-1"),
        ("li $t0, 4294967297", "li $t0, 1"),
        ("1: j 1f\n1: j 1b", "j x\nx: j x"),
        (".eqv R $t0\n.eqv N 4\n.eqv EXIT li $v0, 10\nlw R, -N(R)\nEXIT", "lw $t0, -4($t0)\nli $v0, 10"),
        (".macro m\nnop\n.end_macro\n.macro m(%a)\nli $t0, %a\n.end_macro\nm()\nm -1", "nop\nli $t0, -1"),
        (".macro m\nx: j x\n.end_macro\nx: m\nm\nj x", "x: j x\ny: j y\nj x"),
        (".macro a(%l)\nx: j %l\n.end_macro\n.macro b\nx: nop\na(x)\n.end_macro\nb", "x: nop\nj x"),
        (".macro m($op, $a)\n$op $t0, $a\n.end_macro\nm(lw, 4($sp))", "lw $t0, 4($sp)"),
        (".macro m a, b\nli \\a, \\b\n.endm\nm $t0, 1 + 2", "li $t0, 3"),
        (".macro m\nli $t0, N\n.end_macro\nm\n.eqv N 5", "li $t0, 5"),
        ("addi $t0, $t0, \u20131", "addi $t0, $t0, -1"),
    ],
)
def test_spellings_give_equal_code(text, equivalent):
    assert assemble_words(text) == assemble_words(equivalent)


@pytest.mark.parametrize(
    ("text", "equivalent"),
    [
        ("x: auipc a0, %pcrel_hi(y)\naddi a0, a0, %pcrel_lo(x)\n.data\ny:", "la a0, y\n.data\ny:"),
        ("lui a0, %hi(0x12345fff)\nlw a0, %lo(0x12345fff)(a0)", "lui a0, 0x12346\nlw a0, -1(a0)"),
        ("addi a0, a0, N\n.equ N, 5", "addi a0, a0, 5"),
        ("f1: call f1@plt", "x: call x"),
        ("nop\nbeqz a0, -4\nj . - 8", "x: nop\nbeqz a0, x\nj x"),
        ("li a0, 0xffffffffffffffdd", "li a0, -35"),
    ],
)
def test_gnu_spellings_give_equal_code(text, equivalent):
    assert assemble_words(text, "rv32") == assemble_words(equivalent, "rv32")


def test_include_is_relative_to_the_including_file():
    includes = {"lib/a.s": '.include "..\\b.s"', "b.s": ".macro m\nsyscall\n.end_macro"}
    assert assemble_words('.include "lib/a.s"\nm', includes=includes) == [12]


def test_include_cycle_is_reported_where_it_closes():
    _, [error] = assemble_files({"a.s": '.include "b.s"'}, includes={"a.s": "", "b.s": '\n.include "a.s"'})
    assert (str(error.span), error.hint) == ("b.s:2:10", "a.s includes b.s includes a.s")


def test_labels_are_local_to_a_file_unless_global():
    image, _ = assemble_files({"a.s": "x: j x\nj f", "b.s": ".globl f\nx: j x\nf: nop"})
    assert image.sections[0].data[:12].hex(" ", 4) == "00001008 03001008 02001008"
    _, [error] = assemble_files({"a.s": "j f", "b.s": "f: nop"})
    assert error.hint == "it is local to b.s; add `.globl f` there"


def test_statement_records_its_span_and_macro_call():
    image = assemble_image(".macro m\nli $t0, 0x10000\n.end_macro\nnop\nm")
    statement = image.find_statement(0x400008)
    assert (statement.address, statement.span.text, statement.call.span.line) == (
        0x400004,
        "li $t0, 0x10000",
        5,
    )


def test_dependencies_are_found_without_assembling(tmp_path):
    data = b'# .include "no.s"\n.include "lib\\a.s"\n.import b.s\n'
    assert find_included_paths(tmp_path / "p.s", data) == [tmp_path / "lib/a.s", tmp_path / "b.s"]
    assert has_only_definitions(tmp_path, b".eqv N 1\n.macro m\nx: nop\n.end_macro")
    assert not has_only_definitions(tmp_path, b".macro m\n.end_macro\nm")


@pytest.mark.parametrize("ending", ["", "?"])
def test_long_source_has_the_tokens_of_its_lines(ending):
    line = "a:\tlw $t0, -4($sp) /* x */ 'c' \"s\" 1e-3 # comment  \n"
    expected = [token[:3] for token in LEXER.tokens(Source(line), Report())]
    report = Report()
    tokens = list(LEXER.tokens(Source(line * 1000 + ending), report))
    last_line = tokens[999 * len(expected) :][: len(expected)]
    assert [(kind, text, start - 999 * len(line)) for kind, text, start, _ in last_line] == expected
    assert report.error_count == len(ending)


def test_a_repeated_instruction_follows_its_constants_and_its_address():
    text = ".set N, 1\naddiu $t0, $t0, N\nx: bne $t0, $0, x\n.set N, 2\naddiu $t0, $t0, N\nbne $t0, $0, x"
    assert assemble_words(text) == [0x25080001, 0x1500FFFF, 0x25080002, 0x1500FFFD]


def test_a_repeated_literal_instruction_has_the_same_code():
    assert assemble_words("lw $t0, -4($sp)\nlw $t0, 4($sp)\n" * 2) == [0x8FA8FFFC, 0x8FA80004] * 2
