"""Conditional assembly, repetition, and the other directives of the GNU assembler that generate data."""

import pytest
from support.assembler import assemble_data, assemble_files, assemble_words

import tickwork


@pytest.mark.parametrize("machine", ["mips32", "rv32"])
@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (".rept 3\n.byte 7\n.endr", [7, 7, 7]),
        (".rept 0\n.byte 7\n.endr\n.byte 1", [1]),
        (".set i, 0\n.rept 4\n.byte i * i\n.set i, i + 1\n.endr", [0, 1, 4, 9]),
        (".irp x, 2, 1 + 2\n.rept \\x\n.byte \\x\n.endr\n.endr", [2, 2, 3, 3, 3]),
        ("n1 = 5\nn2 = 6\n.irp x, 2, 1\n.byte n\\x\n.endr", [6, 5]),
        (".if 1 > 2\n.byte 1\n.elseif 2 == 2 && 3 != 4\n.byte 2\n.else\n.byte 3\n.endif", [2]),
        (".if 0\n.if undefined\n.byte 1\n.endif\n.else\n.byte 2\n.endif", [2]),
        ("A = 0\n.ifdef A\n.byte 1\n.endif\n.ifndef B\n.byte 2\n.endif\n.ifdef B\n.byte 3\n.endif", [1, 2]),
        (".macro m n\n.if \\n <= 1\n.byte 1\n.else\n.byte 9\n.endif\n.endm\nm 1\nm 2", [1, 9]),
        (".macro m\nx: .byte . - x\n.endm\n.rept 2\nm\n.endr", [0, 0]),
        (".byte 1 < 2, 1 >= 2, 0 || 5", [255, 0, 1]),
        (".fill 2, 2, 0x102\n.fill 1\n.fill 1, 8, -1", [2, 1, 2, 1, 0, *[255] * 4, *[0] * 4]),
        (".byte 1\n.section .comment\n.byte 2\n.previous\n.byte 3", [1, 3]),
    ],
)
def test_directives_generate_data(text, expected, machine):
    assert list(assemble_data(text, machine)) == expected


def test_repetition_builds_register_names():
    repeated = assemble_words(".irp n, 0, 1\n1: bnez s\\n, 1b\n.endr", "rv32")
    assert repeated == assemble_words("a: bnez s0, a\nb: bnez s1, b", "rv32")


@pytest.mark.parametrize(
    ("text", "line", "explanation"),
    [
        ("nop\n.endr", 2, "no open `.rept`"),
        (".if 1\n.endr\n.endif", 2, "no open `.rept`"),
        (".if 1\nnop", 1, "not closed"),
        (".if 1\n.else\n.else\n.endif", 3, "cannot follow `.else`"),
        (".if 0\n.elseif N\n.endif\nN = 1", 2, "not defined here"),
        (".rept -1\n.endr", 1, "not negative"),
        (".irp\n.endr", 1, "expected a name"),
        (".if 0\n.eqv N 1\n.endif", 2, "cannot be conditional"),
        (".data\n.fill 1, 9", 2, "at most 8 bytes"),
        (".data\n.fill 4000000000, 4, 1", 2, "initialized bytes"),
    ],
)
def test_invalid_block_is_a_located_error(text, line, explanation):
    _, [error] = assemble_files({"main.s": text})
    assert error.span.line == line
    assert explanation in error.message


def test_endless_repetition_reaches_the_limit():
    with pytest.raises(tickwork.AssemblyError, match="expands to more than"):
        tickwork.assemble(".rept 1 << 62\n.rept 1 << 62\n.endr\n.endr", "rv32")
