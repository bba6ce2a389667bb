"""The fields of a MIPS32 instruction word, and the opcodes that select a second field."""

from tickwork.isa.declarations import Addressing, Kind, Operand
from tickwork.machines.mips32.registers import CONTROL_NAMES, FLOAT_NAMES, GENERAL_NAMES

OPCODE_SHIFT = 26

RS = Operand("rs", Kind.REGISTER, shift=21, width=5, names=GENERAL_NAMES)
RT = Operand("rt", Kind.REGISTER, shift=16, width=5, names=GENERAL_NAMES)
RD = Operand("rd", Kind.REGISTER, shift=11, width=5, names=GENERAL_NAMES)
BASE = RS._replace(name="base", is_base=True)
FT = Operand("ft", Kind.REGISTER, shift=16, width=5, names=FLOAT_NAMES)
FS = Operand("fs", Kind.REGISTER, shift=11, width=5, names=FLOAT_NAMES)
FD = Operand("fd", Kind.REGISTER, shift=6, width=5, names=FLOAT_NAMES)
CONTROL = Operand("control", Kind.REGISTER, shift=11, width=5, names=CONTROL_NAMES)

U5 = Operand("u5", Kind.NUMBER, shift=6, width=5)
S16 = Operand("s16", Kind.NUMBER, shift=0, width=16, signed=True)
U16 = Operand("u16", Kind.NUMBER, shift=0, width=16)
OFFSET = S16._replace(name="offset")
CODE = Operand("code", Kind.NUMBER, shift=6, width=20)
# A comparison names the condition flag that it writes in another field than the instructions that test it.
WRITTEN_FLAG = Operand("flag", Kind.NUMBER, shift=8, width=3)
TESTED_FLAG = WRITTEN_FLAG._replace(shift=18)

# Both kinds of target count words, and refer to the address of the next instruction.
BRANCH_TARGET = Operand(
    "label", Kind.LABEL, width=16, signed=True, scale=4, addressing=Addressing.RELATIVE, pc_offset=4
)
JUMP_TARGET = Operand("label", Kind.LABEL, width=26, scale=4, addressing=Addressing.REGION, pc_offset=4)


def encode_opcode(opcode: int) -> int:
    """Return the encoding of an instruction that `opcode` alone identifies."""
    return opcode << OPCODE_SHIFT


def encode_special(function: int) -> int:
    """Return the encoding of the instruction with the opcode SPECIAL and the `function` code."""
    return encode_opcode(0x00) | function


def encode_special2(function: int) -> int:
    """Return the encoding of the instruction with the opcode SPECIAL2 and the `function` code."""
    return encode_opcode(0x1C) | function


def encode_regimm(selector: int) -> int:
    """Return the encoding of the instruction with the opcode REGIMM and `selector` in the field `rt`."""
    return encode_opcode(0x01) | selector << RT.shift


def encode_coprocessor(number: int, selector: int, function: int = 0) -> int:
    """Return the encoding for coprocessor `number`, with `selector` in `rs` and the `function` code."""
    return encode_opcode(0x10 + number) | selector << RS.shift | function
