"""The listing, the disassembly and the memory images of byte-addressed programs."""

import pytest
from support.project import PROJECT_ROOT

import tickwork
from tickwork.risc.memory_images import MemoryImage

SOURCE = """
.data 0x10010004
bytes: .byte 1, 2, 3, 4, 5
.text
main: la $a0, bytes
      bnez $a0, main
"""
EXAMPLES = sorted([*PROJECT_ROOT.glob("examples/mips32/*.mips"), *PROJECT_ROOT.glob("examples/rv32/*.rv32")])


def test_listing_shows_each_statement_beside_the_start_of_its_expansion():
    assert [line.split() for line in tickwork.assemble(SOURCE, "mips32").show().splitlines()[1:]] == [
        ["main:"],
        ["0x00400000", "3c011001", "lui", "$at,", "0x1001", "5", "la", "$a0,", "bytes"],
        ["0x00400004", "34240004", "ori", "$a0,", "$at,", "4"],
        ["0x00400008", "1480fffd", "bne", "$a0,", "$zero,", "main", "6", "bnez", "$a0,", "main"],
    ]


@pytest.mark.parametrize(
    ("format_name", "expected"),
    [
        ("hex", "00000000\n04030201\n00000005\n"),
        ("logisim", "v2.0 raw\n00000000 04030201 00000005\n"),
        ("readmemh", "// 32-bit words from address 0x10010000\n@0\n00000000\n04030201\n00000005\n"),
        ("ihex", ":020000041001E9\n:0C000000000000000102030405000000E5\n:00000001FF\n"),
    ],
)
def test_data_image_starts_at_the_base_of_the_segment(format_name, expected):
    assert tickwork.assemble(SOURCE, "mips32").show(format_name, "data") == expected


def test_intel_hex_record_does_not_cross_64_kib():
    records = MemoryImage(0xFFFC, bytes(range(8))).format_intel_hex().split()
    assert records == [":04FFFC0000010203FB", ":020000040001F9", ":0400000004050607E6", ":00000001FF"]


def test_binary_image_is_little_endian(tmp_path):
    tickwork.assemble("syscall", "mips32").save(tmp_path / "text.bin", "binary")
    assert (tmp_path / "text.bin").read_bytes() == b"\x0c\0\0\0"


@pytest.mark.parametrize(
    ("source", "machine", "segment", "message"),
    [
        (".data\n.space 100000000\n.text\nnop", "mips32", "data", "limited to 16 MiB"),
        ("nop", "mips32", "stack", "segment"),
        ("systerm", "ourmips", "data", "no segments"),
    ],
)
def test_unavailable_segment_is_a_usage_error(source, machine, segment, message):
    with pytest.raises(tickwork.UsageError, match=message):
        tickwork.assemble(source, machine).show("hex", segment)


@pytest.mark.parametrize("path", EXAMPLES, ids=lambda path: path.name)
def test_disassembly_assembles_to_the_same_segments(path):
    program = tickwork.load(path)
    reassembled = tickwork.assemble(program.disassemble(), program.machine)
    for segment in "text", "data", "ktext", "kdata":
        assert reassembled.show("hex", segment) == program.show("hex", segment)
