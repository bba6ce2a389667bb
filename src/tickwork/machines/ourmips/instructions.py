"""Declares every OurMIPS instruction: its mnemonic, encoding, operands, manual text and semantics.

The assembler, the disassembler, the compilers and the manual are all derived from these declarations. Each
function receives the `Cpu` and then its operands, and runs once on symbolic values to produce IR.
"""

from tickwork.ir.operations import WORD
from tickwork.isa.cpu import Cpu
from tickwork.isa.declarations import InstructionSet, Kind, Operand
from tickwork.isa.values import Value
from tickwork.machines.ourmips.registers import OVERFLOW

INSTRUCTIONS = InstructionSet()
instruction = INSTRUCTIONS.declare

# The fields of an instruction word: three register numbers, and the immediate `N`.
A = Operand("a", Kind.REGISTER, shift=21, width=5)
B = Operand("b", Kind.REGISTER, shift=16, width=5)
C = Operand("c", Kind.REGISTER, shift=11, width=5)
N = Operand("n", Kind.NUMBER, shift=0, width=16, signed=True)
# The field holds the distance from this instruction to the label.
L = Operand("label", Kind.LABEL, shift=0, width=16, signed=True)
# The field holds the text's offset in the string table.
TEXT = Operand('"text"', Kind.TEXT, shift=10, width=16)

# The quirk that reproduces Philosonline's overflow bug in `bgt`.
PHILOS_BGT = "philos-bgt"
OPCODE_SHIFT = 26

overflow = Value(OVERFLOW)


def encode_opcode(bits: int, function: int = 0) -> int:
    """Return the encoding of an instruction with the opcode `bits` and the `function` code."""
    return bits << OPCODE_SHIFT | function


@instruction("ldd", encode_opcode(0b111000), (A, B, N), "b = the word at address a + n")
def load(cpu: Cpu, a: Value, b: Value, n: int) -> None:
    cpu[b] = cpu.load(a + n)


@instruction("sto", encode_opcode(0b111001), (A, B, N), "the word at address a + n = b")
def store(cpu: Cpu, a: Value, b: Value, n: int) -> None:
    cpu.store(a + n, b)


@instruction("add", encode_opcode(0b010101), (A, B, C), "c = a + b")
def add(cpu: Cpu, a: Value, b: Value | int, c: Value) -> None:
    cpu[c] = a + b
    cpu[overflow] = a.overflows_adding(b)


@instruction("addi", encode_opcode(0b011101), (A, B, N), "b = a + n")
def add_immediate(cpu: Cpu, a: Value, b: Value, n: int) -> None:
    add(cpu, a, n, b)


@instruction("sub", encode_opcode(0b010100), (A, B, C), "c = a - b")
def subtract(cpu: Cpu, a: Value, b: Value | int, c: Value) -> None:
    cpu[c] = a - b
    cpu[overflow] = a.overflows_subtracting(b)


@instruction("subi", encode_opcode(0b011100), (A, B, N), "b = a - n")
def subtract_immediate(cpu: Cpu, a: Value, b: Value, n: int) -> None:
    subtract(cpu, a, n, b)


@instruction("shl", encode_opcode(0b010000), (A, B, C), "c = a shifted left by b bits")
def shift_left(cpu: Cpu, a: Value, b: Value, c: Value) -> None:
    cpu[c] = a << b


@instruction("shli", encode_opcode(0b011000), (A, B, N), "b = a shifted left by n bits")
def shift_left_immediate(cpu: Cpu, a: Value, b: Value, n: int) -> None:
    cpu[b] = a << n


@instruction("shr", encode_opcode(0b010001), (A, B, C), "c = a shifted right by b bits, with zeros coming in")
def shift_right(cpu: Cpu, a: Value, b: Value, c: Value) -> None:
    cpu[c] = a >> b


@instruction(
    "shri", encode_opcode(0b011001), (A, B, N), "b = a shifted right by n bits, with zeros coming in"
)
def shift_right_immediate(cpu: Cpu, a: Value, b: Value, n: int) -> None:
    cpu[b] = a >> n


@instruction("rol", encode_opcode(0b010010), (A, B, C), "c = a rotated left by b bits")
def rotate_left(cpu: Cpu, a: Value, b: Value, c: Value) -> None:
    cpu[c] = a.rotate_left(b)


@instruction("roli", encode_opcode(0b011010), (A, B, N), "b = a rotated left by n bits")
def rotate_left_immediate(cpu: Cpu, a: Value, b: Value, n: int) -> None:
    cpu[b] = a.rotate_left(n)


@instruction("ror", encode_opcode(0b010011), (A, B, C), "c = a rotated right by b bits")
def rotate_right(cpu: Cpu, a: Value, b: Value, c: Value) -> None:
    cpu[c] = a.rotate_right(b)


@instruction("rori", encode_opcode(0b011011), (A, B, N), "b = a rotated right by n bits")
def rotate_right_immediate(cpu: Cpu, a: Value, b: Value, n: int) -> None:
    cpu[b] = a.rotate_right(n)


@instruction("or", encode_opcode(0b010111, 0), (A, B, C), "c = a OR b, bit by bit")
def bitwise_or(cpu: Cpu, a: Value, b: Value, c: Value) -> None:
    cpu[c] = a | b


@instruction("and", encode_opcode(0b010111, 1), (A, B, C), "c = a AND b, bit by bit")
def bitwise_and(cpu: Cpu, a: Value, b: Value, c: Value) -> None:
    cpu[c] = a & b


@instruction("xor", encode_opcode(0b010111, 2), (A, B, C), "c = a XOR b, bit by bit")
def bitwise_xor(cpu: Cpu, a: Value, b: Value, c: Value) -> None:
    cpu[c] = a ^ b


@instruction("xnor", encode_opcode(0b010111, 3), (A, B, C), "c = NOT (a XOR b), bit by bit")
def bitwise_xnor(cpu: Cpu, a: Value, b: Value, c: Value) -> None:
    cpu[c] = ~(a ^ b)


@instruction("jmp", encode_opcode(0b100000), (L,), "go to the label")
def jump(cpu: Cpu, label: int) -> None:
    cpu.jump(label)


@instruction("beq", encode_opcode(0b100010), (A, B, L), "go to the label if a = b")
def branch_if_equal(cpu: Cpu, a: Value, b: Value, label: int) -> None:
    cpu.branch(a == b, label)


@instruction("bneq", encode_opcode(0b100011), (A, B, L), "go to the label if a differs from b")
def branch_unless_equal(cpu: Cpu, a: Value, b: Value, label: int) -> None:
    cpu.branch(a != b, label)


@instruction("bgt", encode_opcode(0b100100), (A, B, L), "go to the label if a > b, as signed numbers")
def branch_if_greater(cpu: Cpu, a: Value, b: Value, label: int) -> None:
    is_buggy = PHILOS_BGT in cpu.quirks
    cpu.branch(a - b > 0 if is_buggy else a > b, label)
    cpu.warn_if(
        a.overflows_subtracting(b),
        ("a correct" if is_buggy else "Philosonline's") + " `bgt` would go the other way here",
        "Philosonline tests the difference, which overflows when the two are 2^31 or more apart",
    )


@instruction("bo", encode_opcode(0b100101), (L,), "go to the label if the instruction just before overflowed")
def branch_on_overflow(cpu: Cpu, label: int) -> None:
    cpu.branch(overflow, label)


@instruction("ldpc", encode_opcode(0b001000), (A,), "a = the index of this instruction")
def load_program_counter(cpu: Cpu, a: Value) -> None:
    cpu[a] = cpu.address


@instruction("stpc", encode_opcode(0b001001), (A,), "go to the instruction with index a")
def store_program_counter(cpu: Cpu, a: Value) -> None:
    cpu.jump(a)


@instruction("systerm", encode_opcode(0b000001, 0), (), "stop")
def terminate(cpu: Cpu) -> None:
    cpu.halt("systerm")


@instruction("sysout", encode_opcode(0b000001, 1), (TEXT,), "print the text and a line break")
def print_text(cpu: Cpu, text: str) -> None:
    cpu.print(text + "\n")


@instruction("sysout", encode_opcode(0b000001, 2), (A,), "print a as a signed decimal, and a line break")
def print_number(cpu: Cpu, a: Value) -> None:
    cpu.print("\n", number=a)


@instruction("sysin", encode_opcode(0b000001, 3), (A,), "a = the next integer of the input")
def read_number(cpu: Cpu, a: Value) -> None:
    cpu[a] = cpu.read(WORD)
