"""The opcodes and operand fields of RV32's instruction formats, and the set of all declarations."""

from tickwork.isa.declarations import Addressing, BitSlice, InstructionSet, Kind, NameTable, Operand
from tickwork.machines.rv32.registers import FLOAT_NAMES, INTEGER_NAMES

INSTRUCTIONS = InstructionSet()

# The major opcodes, with the names that the specification gives them.
LOAD = 0b0000011
LOAD_FP = 0b0000111
MISC_MEM = 0b0001111
OP_IMM = 0b0010011
AUIPC = 0b0010111
STORE = 0b0100011
STORE_FP = 0b0100111
OP = 0b0110011
LUI = 0b0110111
MADD = 0b1000011
MSUB = 0b1000111
NMSUB = 0b1001011
NMADD = 0b1001111
OP_FP = 0b1010011
BRANCH = 0b1100011
JALR = 0b1100111
JAL = 0b1101111
SYSTEM = 0b1110011
OPCODE_MASK = 0b1111111


def encode(opcode: int, funct3: int = 0, funct7: int = 0, rs2: int = 0) -> int:
    """Return the fixed bits of an instruction with the major `opcode` and the other constant fields."""
    return funct7 << 25 | rs2 << 20 | funct3 << 12 | opcode


EBREAK = encode(SYSTEM, rs2=1)

RD = Operand("rd", Kind.REGISTER, shift=7, width=5, names=INTEGER_NAMES)
RS1 = RD._replace(name="rs1", shift=15)
RS2 = RD._replace(name="rs2", shift=20)
BASE = RS1._replace(is_base=True)

FRD = RD._replace(name="frd", names=FLOAT_NAMES)
FRS1 = FRD._replace(name="frs1", shift=15)
FRS2 = FRD._replace(name="frs2", shift=20)
FRS3 = FRD._replace(name="frs3", shift=27)

IMMEDIATE = Operand("imm", Kind.NUMBER, shift=20, width=12, signed=True)
UPPER_IMMEDIATE = Operand("imm20", Kind.NUMBER, shift=12, width=20)
SHIFT_AMOUNT = Operand("shamt", Kind.NUMBER, shift=20, width=5)
CSR_IMMEDIATE = Operand("uimm", Kind.NUMBER, shift=15, width=5)
LOAD_OFFSET = IMMEDIATE._replace(name="offset")
STORE_OFFSET = LOAD_OFFSET._replace(slices=(BitSlice(0, 5, 7), BitSlice(5, 7, 25)))

# The field of a target is its distance in units of 2 bytes.
BRANCH_TARGET = Operand(
    "label",
    Kind.LABEL,
    width=12,
    signed=True,
    slices=(BitSlice(0, 4, 8), BitSlice(4, 6, 25), BitSlice(10, 1, 7), BitSlice(11, 1, 31)),
    scale=2,
    addressing=Addressing.RELATIVE,
)
JUMP_TARGET = BRANCH_TARGET._replace(
    width=20, slices=(BitSlice(0, 10, 21), BitSlice(10, 1, 20), BitSlice(11, 8, 12), BitSlice(19, 1, 31))
)

# This rounding mode stands for the one in the register `frm`.
DYNAMIC_MODE = 7
_MODE_NAMES = NameTable(
    "rounding mode", {"rne": 0, "rtz": 1, "rdn": 2, "rup": 3, "rmm": 4, "dyn": DYNAMIC_MODE}
)
MODE = Operand("mode", Kind.NUMBER, shift=12, width=3, names=_MODE_NAMES)

CSR_NUMBERS = {
    "ustatus": 0x000,
    "fflags": 0x001,
    "frm": 0x002,
    "fcsr": 0x003,
    "uie": 0x004,
    "utvec": 0x005,
    "uscratch": 0x040,
    "uepc": 0x041,
    "ucause": 0x042,
    "utval": 0x043,
    "uip": 0x044,
    "mstatus": 0x300,
    "mie": 0x304,
    "mtvec": 0x305,
    "cycle": 0xC00,
    "time": 0xC01,
    "instret": 0xC02,
    "cycleh": 0xC80,
    "timeh": 0xC81,
    "instreth": 0xC82,
    "mhartid": 0xF14,
}
CSR_NAMES = NameTable("control and status register", CSR_NUMBERS)
CSR = Operand("csr", Kind.NUMBER, shift=20, width=12, names=CSR_NAMES)

# A fence orders device input, device output, reads and writes. Each subset is spelled by their initials.
_ACCESS_SETS = NameTable(
    "set of accesses",
    {"".join(letter for bit, letter in enumerate("iorw") if mask & 8 >> bit): mask for mask in range(1, 16)},
)
PREDECESSORS = Operand("pred", Kind.NUMBER, shift=24, width=4, names=_ACCESS_SETS)
SUCCESSORS = PREDECESSORS._replace(name="succ", shift=20)
