"""Data directives, alignment, sections and string encodings."""

import struct

import pytest
from support.assembler import DATA_ADDRESS, assemble_data, assemble_image, assemble_words


def pack_words(*values):
    return struct.pack(f"<{len(values)}i", *values)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (".word 1 -2 +3", pack_words(1, -2, 3)),
        (".word 5 - 2, 5-2", pack_words(3, 3)),
        (".word 1,\n2,,\n3", pack_words(1, 2, 3)),
        ("x: 5", pack_words(5)),
        (".WORD 7 : 2, 1", pack_words(7, 7, 1)),
        (".word 010, 09, 0X1f, 0b101, 4294967295", pack_words(8, 9, 31, 5, -1)),
        (".word 1+2*3, (1+2)*3, -7/2, -7%2, 7%3*2, 1<<4|1, ~0^1", pack_words(7, 9, -3, -1, 2, 17, -2)),
        ("a: .word b - a, b\nb:", pack_words(8, DATA_ADDRESS + 8)),
        ('a: .ascii "abcd"\nN = . - a\n.word N', b"abcd" + pack_words(4)),
        (".word N\nN = M + 1\nM = 2", pack_words(3)),
        (".set N, 1\n.word N\n.set N, N + 1\n.word N", pack_words(1, 2)),
        (r".byte 'a', '\n', '\101', '#', ',', 300, -1", b"a\nA#,,\xff"),
        (".byte 1\n.half 2\n.byte 3\n.word 4", b"\1\0\2\0\3\0\0\0\4\0\0\0"),
        (".byte 1\n.align 0\n.half 2\n.data\n.half 3", b"\1\2\0\0\3\0"),
        (".float 1, 2., .5, -1e-1, 010", struct.pack("<5f", 1, 2, 0.5, -0.1, 10)),
        (".byte 1\n.double -Infinity", b"\1" + bytes(7) + struct.pack("<d", float("-inf"))),
        ('.asciiz "a" "b"\n"c"', b"a\0b\0c\0"),
        (r'.ascii "\t\"\\\q\012#"', b'\t"\\q\x0012#'),
        ('.ascii "é"', b"\xe9"),
        ('.ascii "é"\n.ascii "€"', "é€".encode()),
        (".word 1, 2\n.data 0x10010000\n.byte 9", pack_words(9, 2)),
    ],
)
def test_data_has_the_expected_bytes(text, expected):
    assert assemble_data(text) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (r'.string "é\303\251\x41\u20ac"', "ééA€\0".encode()),
        (".byte 1\n.4byte 2", b"\1\2\0\0\0"),
        (".dword -2", struct.pack("<q", -2)),
        (".byte 1\n.balign 4\n.space 2, 7\n.p2align 3\n.byte 2", b"\1\0\0\0\7\7\0\0\2"),
        (".byte 1\n.section .debug_info\n.byte 2\n.section .rodata\n.byte 3", b"\1\3"),
        (".byte 1\n.pushsection .text\nnop\n.popsection\n.byte 2 /* a\nb */; .byte 3 // c", b"\1\2\3"),
    ],
)
def test_gnu_data_has_the_expected_bytes(text, expected):
    assert assemble_data(text, "rv32") == expected


def test_label_moves_with_the_aligned_data():
    image = assemble_image(".data\n.byte 1\nx:\ny:\n.word 2, 3\nz: .byte 4")
    symbols = [(symbol.name, symbol.address - DATA_ADDRESS, symbol.size) for symbol in image.symbols]
    assert symbols == [("x", 4, 8), ("y", 4, 8), ("z", 12, 1)]


def test_large_reservation_is_not_stored():
    image = assemble_image(".data\n.byte 1\n.space 100000000\n.word 0:1000000\nx: .byte 2")
    assert sum(len(section.data) for section in image.sections) < 10
    assert image.find_symbol("x").address == DATA_ADDRESS + 104_000_004


def test_labels_may_name_device_registers():
    image = assemble_image(".data 0xffff0000\ncontrol: .word 0\nkey: .space 4")
    assert image.find_symbol("key").address == 0xFFFF0004
    assert image.sections == []


def test_kernel_data_is_padded_like_mars():
    assert assemble_image(".kdata\n.byte 1\nx: .word 2").find_symbol("x").address == 0x90000008


def test_text_is_padded_with_instructions():
    assert assemble_words("ret\n.align 3\nret", "rv32") == [0x8067, 0x13, 0x8067]
    assert assemble_words("ret\n.align 3\nret", "rv32", dialect="rars") == [0x8067, 0x8067]
