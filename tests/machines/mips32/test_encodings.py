"""Every basic instruction has an encoding of its own, which the reference shows field by field."""

from tickwork.machines.mips32.instructions import INSTRUCTIONS


def test_each_encoding_decodes_to_its_declaration():
    for declaration in INSTRUCTIONS:
        assert not declaration.bits & declaration.operand_mask, declaration.syntax
        assert INSTRUCTIONS.decode(declaration.encode([2] * len(declaration.operands))) is declaration


def test_bit_pattern_names_the_operands_that_share_an_initial():
    (declaration,) = INSTRUCTIONS.by_mnemonic["addi"]
    assert declaration.format_bit_pattern(32) == "001000 __rs_ __rt_ ______s16_______"
