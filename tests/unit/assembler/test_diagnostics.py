"""Errors name their cause at the right token, and their quick fixes assemble."""

import pytest
from support.assembler import assemble_files
from support.quick_fixes import apply_edits, get_errors, get_quick_fixes

from tickwork.language import Document


@pytest.mark.parametrize(
    ("text", "location", "explanation"),
    [
        ("beq $t0, $t1", "beq", "takes 3 operands, but here it has 2"),
        ("sll $t0, $t0, 32", "32", "takes 0 to 31"),
        ("x: add $t0, $t0, x", "x", "`x` is a label"),
        ("add.s $t0, $f2, $f4", "$t0", "expects a floating-point register"),
        ("lw $t0, ($t1+4)", "+", "offset before the parentheses"),
        ("x: .word 1", ".word", "this is the text section"),
        (".data\nmain: li $v0, 4\nsyscall", "li", "write `.text` above"),
        ('.data\n.asciiz "a', '"a', "closing"),
        ("nop ; add one", "add", "a comment starts with `#`"),
        ("li $t0, #5", "li", "`#` starts a comment"),
        ("x: nop\nx: nop", "x", "also defined on line 1"),
        ("m\n.macro m\n.end_macro", "m", "used before its definition"),
        (".macro m(%a)\nli %a, 1\n.end_macro\nm(5)", "5", "expects a general register"),
        (".macro m(%a)\n.end_macro\nm", "m", "takes 1 argument"),
        (".macro m\nnop", ".macro m", "not closed"),
        (".macro m\nm\n.end_macro\nm", "m", "calls itself"),
        (".eqv N 99\nsll $t0, $t0, N", "sll $t0, $t0, N", "out of range"),
        (".eqv A B\n.eqv B A\nli $t0, A", "li $t0, A", "in terms of itself"),
        ("A = B\nB = A\nli $t0, A", "li $t0, A", "in terms of itself"),
        ("li $t0, 1 << 9999999999", "<<", "shift count"),
        ("li $t0, 1 / 0", "/", "divides by zero"),
        ("li $t0, " + "(" * 5000 + "1", "(", "at most 100 operators"),
        (".data\n.space 4000000000", "4000000000", "reserved bytes"),
        (".data\n.word 1:1000000000", "1000000000", "initialized bytes"),
        (".data\n.float 1e99", "1e99", "too large"),
        (".data 0xffff0000\n.word 1", "1", "do not fit in the `.data` section"),
        ("nop\n.text 0x400000\nnop", "0x400000", "overlaps"),
        ("b x\n.text 0x500000\nx:", "x", "reaches 131,072 bytes"),
        ('.incbin "a"', ".incbin", "not supported"),
    ],
    ids=lambda value: value[:30],
)
def test_error_names_its_cause(text, location, explanation):
    [error] = get_errors(text, "mips32")
    assert error.span.text == location
    assert explanation in f"{error.message}; {error.hint}"


@pytest.mark.parametrize(
    ("machine", "text", "expected"),
    [
        ("mips32", "addd $t0, $t1, $t2", "add $t0, $t1, $t2"),
        ("mips32", "li $vo, 4", "li $v0, 4"),
        ("mips32", "add $t0, $t1, t2", "add $t0, $t1, $t2"),
        ("mips32", "jr ra", "jr $ra"),
        ("mips32", "nop\n.data\n.ascii 'a b'", 'nop\n.data\n.ascii "a b"'),
        ("mips32", "main: j mian", "main: j main"),
        ("mips32", "li $t0, $t1", "move $t0, $t1"),
        ("mips32", "lw $t0, $t1", "lw $t0, ($t1)"),
        ("mips32", "lw $t0, 4($t1", "lw $t0, 4($t1)"),
        ("mips32", "loop nop", "loop: nop"),
        ("mips32", "nop\n.data\nx: .wrod 1", "nop\n.data\nx: .word 1"),
        ("mips32", "nop\n.data\n.asciiz \u201ca\u201d", 'nop\n.data\n.asciiz "a"'),
        ("mips32", "li\xa0$t0, 1", "li $t0, 1"),
        ("mips32", "li $t0, \u22121", "li $t0, -1"),
        ("rv32", "li t0, t1", "mv t0, t1"),
        ("rv32", "mv $t0, t1", "mv t0, t1"),
        ("rv32", "x: lui t0, %hii(x)", "x: lui t0, %hi(x)"),
    ],
)
def test_quick_fix_gives_a_valid_program(machine, text, expected):
    assert apply_edits(text, get_quick_fixes(text, machine)) == expected
    assert Document(expected, machine).diagnostics() == []


def test_errors_of_all_passes_are_reported_together():
    errors = get_errors("j nowhere\nfoo\n?\n.macro m\n", "mips32")
    assert [error.span.line for error in errors] == [1, 2, 3, 4]


@pytest.mark.parametrize(
    ("machine", "dialect", "text"),
    [
        ("mips32", "mars", "li $t0, 1 + 2"),
        ("mips32", "mars", "N = 1"),
        ("mips32", "mars", "nop;"),
        ("mips32", "mars", ".align 2"),
        ("mips32", "mars", "1: nop"),
        ("mips32", "mars", ".globl main"),
        ("mips32", "mars", "li $t0, \u20131"),
        ("mips32", "mars", "li$v0, 4"),
        ("mips32", "spim", "b: nop"),
        ("mips32", "spim", "nop // comment"),
        ("mips32", "spim", ".set noat\n.set at\nli $1, 1"),
        ("mips32", "spim", ".eqv N 1\nli $t0, N"),
        ("rv32", "rars", ".equ N, 1\nli t0, N"),
        ("rv32", "rars", ".word 1"),
        ("rv32", "rars", "j 8"),
    ],
)
def test_strict_dialect_rejects_an_extension(machine, dialect, text):
    assert assemble_files({"p.s": text}, machine)[0] is not None
    assert assemble_files({"p.s": text}, machine, dialect)[0] is None
