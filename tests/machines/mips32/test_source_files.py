"""MIPS32 sources assemble as people write and save them."""

import pytest

import tickwork


@pytest.mark.parametrize(
    ("comment", "encoding"),
    [("合計を、表示する。", "shift_jis"), ("Übung für Anfänger", "cp850"), ("求和", "gbk")],
)
def test_comment_in_another_encoding_is_ignored(comment, encoding, write_file):
    source = f"# {comment}\r\nli $a0, 7 # {comment}\r\nli $v0, 1\r\nsyscall".encode(encoding)
    assert tickwork.load(write_file(source, "p.asm")).run().output == "7"


@pytest.mark.parametrize(("spelling", "name"), [("$8", "t0"), ("$08", "t0"), ("$s8", "fp"), ("$31", "ra")])
def test_register_has_other_spellings(spelling, name):
    assert tickwork.assemble(f"li {spelling}, 5", "mips32").run().registers[name] == 5


@pytest.mark.parametrize("dialect", ["mars", "spim"])
def test_release_2_instruction_is_only_in_the_default_dialect(dialect):
    source = "main: li $t0, 3\nrotr $t0, $t0, 1"
    assert tickwork.assemble(source, "mips32").run().registers["t0"] == 0x8000_0001 - 2**32
    with pytest.raises(tickwork.AssemblyError):
        tickwork.assemble(source, "mips32", dialect=dialect)


def test_word_may_follow_an_instruction_as_in_spim():
    source = "main: lw $t0, value\njr $ra\nvalue: .word 20"
    assert tickwork.assemble(source, "mips32").run().registers["t0"] == 20
    with pytest.raises(tickwork.AssemblyError, match="text section"):
        tickwork.assemble(source, "mips32", dialect="mars")
