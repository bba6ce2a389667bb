"""Declares the instructions of RV32I and of the M extension: encoding, operands, manual text and semantics.

Each function receives the `Rv32Cpu` and then its operands, and runs once on symbolic values to produce IR.
Where a register form and an immediate form compute the same, one function has both declarations.
"""

from tickwork.ir.nodes import Var
from tickwork.isa.values import Value
from tickwork.machines.rv32.cpu import Rv32Cpu
from tickwork.machines.rv32.encoding import (
    AUIPC,
    BASE,
    BRANCH,
    BRANCH_TARGET,
    EBREAK,
    IMMEDIATE,
    INSTRUCTIONS,
    JAL,
    JALR,
    JUMP_TARGET,
    LOAD,
    LOAD_OFFSET,
    LUI,
    MISC_MEM,
    OP,
    OP_IMM,
    PREDECESSORS,
    RD,
    RS1,
    RS2,
    SHIFT_AMOUNT,
    STORE,
    STORE_OFFSET,
    SUCCESSORS,
    SYSTEM,
    UPPER_IMMEDIATE,
    encode,
)
from tickwork.machines.rv32.registers import RA

instruction = INSTRUCTIONS.declare

R_TYPE = RD, RS1, RS2
I_TYPE = RD, RS1, IMMEDIATE
SHIFT_TYPE = RD, RS1, SHIFT_AMOUNT
LOAD_TYPE = RD, LOAD_OFFSET, BASE
S_TYPE = RS2, STORE_OFFSET, BASE
B_TYPE = RS1, RS2, BRANCH_TARGET

# The values of funct7 that select subtraction or an arithmetic shift, and the M extension.
ALTERNATE = 0b0100000
MULDIV = 0b0000001
UPPER_SHIFT = 12


@instruction("add", encode(OP, 0b000), R_TYPE, "rd = rs1 + rs2")
@instruction("addi", encode(OP_IMM, 0b000), I_TYPE, "rd = rs1 + imm")
def add(cpu: Rv32Cpu, rd: Value, rs1: Value, operand: Value | int) -> None:
    cpu[rd] = rs1 + operand


@instruction("sub", encode(OP, 0b000, ALTERNATE), R_TYPE, "rd = rs1 - rs2")
def subtract(cpu: Rv32Cpu, rd: Value, rs1: Value, rs2: Value) -> None:
    cpu[rd] = rs1 - rs2


@instruction("and", encode(OP, 0b111), R_TYPE, "rd = rs1 AND rs2, bit by bit")
@instruction("andi", encode(OP_IMM, 0b111), I_TYPE, "rd = rs1 AND imm, bit by bit")
def bitwise_and(cpu: Rv32Cpu, rd: Value, rs1: Value, operand: Value | int) -> None:
    cpu[rd] = rs1 & operand


@instruction("or", encode(OP, 0b110), R_TYPE, "rd = rs1 OR rs2, bit by bit")
@instruction("ori", encode(OP_IMM, 0b110), I_TYPE, "rd = rs1 OR imm, bit by bit")
def bitwise_or(cpu: Rv32Cpu, rd: Value, rs1: Value, operand: Value | int) -> None:
    cpu[rd] = rs1 | operand


@instruction("xor", encode(OP, 0b100), R_TYPE, "rd = rs1 XOR rs2, bit by bit")
@instruction("xori", encode(OP_IMM, 0b100), I_TYPE, "rd = rs1 XOR imm, bit by bit")
def bitwise_xor(cpu: Rv32Cpu, rd: Value, rs1: Value, operand: Value | int) -> None:
    cpu[rd] = rs1 ^ operand


@instruction("sll", encode(OP, 0b001), R_TYPE, "rd = rs1 shifted left by rs2 bits")
@instruction("slli", encode(OP_IMM, 0b001), SHIFT_TYPE, "rd = rs1 shifted left by shamt bits")
def shift_left(cpu: Rv32Cpu, rd: Value, rs1: Value, operand: Value | int) -> None:
    cpu[rd] = rs1 << operand


@instruction("srl", encode(OP, 0b101), R_TYPE, "rd = rs1 shifted right by rs2, with zeros")
@instruction("srli", encode(OP_IMM, 0b101), SHIFT_TYPE, "rd = rs1 shifted right by shamt, with zeros")
def shift_right(cpu: Rv32Cpu, rd: Value, rs1: Value, operand: Value | int) -> None:
    cpu[rd] = rs1 >> operand


@instruction("sra", encode(OP, 0b101, ALTERNATE), R_TYPE, "rd = rs1 shifted right by rs2, signed")
@instruction("srai", encode(OP_IMM, 0b101, ALTERNATE), SHIFT_TYPE, "rd = rs1 shifted right by shamt, signed")
def shift_right_arithmetic(cpu: Rv32Cpu, rd: Value, rs1: Value, operand: Value | int) -> None:
    cpu[rd] = rs1.shift_right_arithmetic(operand)


@instruction("slt", encode(OP, 0b010), R_TYPE, "rd = 1 if rs1 < rs2 as signed numbers, else 0")
@instruction("slti", encode(OP_IMM, 0b010), I_TYPE, "rd = 1 if rs1 < imm as signed numbers, else 0")
def set_if_less(cpu: Rv32Cpu, rd: Value, rs1: Value, operand: Value | int) -> None:
    cpu[rd] = (rs1 < operand).as_word()


@instruction("sltu", encode(OP, 0b011), R_TYPE, "rd = 1 if rs1 < rs2 as unsigned numbers, else 0")
@instruction("sltiu", encode(OP_IMM, 0b011), I_TYPE, "rd = 1 if rs1 < imm as unsigned numbers, else 0")
def set_if_less_unsigned(cpu: Rv32Cpu, rd: Value, rs1: Value, operand: Value | int) -> None:
    cpu[rd] = rs1.is_less_unsigned(operand).as_word()


@instruction("lui", encode(LUI), (RD, UPPER_IMMEDIATE), "rd = imm20 shifted left by 12 bits")
def load_upper_immediate(cpu: Rv32Cpu, rd: Value, immediate: int) -> None:
    cpu[rd] = immediate << UPPER_SHIFT


@instruction("auipc", encode(AUIPC), (RD, UPPER_IMMEDIATE), "rd = pc + (imm20 shifted left by 12 bits)")
def add_upper_immediate_to_pc(cpu: Rv32Cpu, rd: Value, immediate: int) -> None:
    cpu[rd] = cpu.pc + (immediate << UPPER_SHIFT)


@instruction("lb", encode(LOAD, 0b000), LOAD_TYPE, "rd = the byte at rs1 + offset, sign-extended")
def load_byte(cpu: Rv32Cpu, rd: Value, offset: int, base: Value) -> None:
    cpu[rd] = cpu.load_data(base + offset, width=1)


@instruction("lbu", encode(LOAD, 0b100), LOAD_TYPE, "rd = the byte at rs1 + offset, zero-extended")
def load_byte_unsigned(cpu: Rv32Cpu, rd: Value, offset: int, base: Value) -> None:
    cpu[rd] = cpu.load_data(base + offset, width=1, is_signed=False)


@instruction("lh", encode(LOAD, 0b001), LOAD_TYPE, "rd = the halfword at rs1 + offset, sign-extended")
def load_halfword(cpu: Rv32Cpu, rd: Value, offset: int, base: Value) -> None:
    cpu[rd] = cpu.load_data(base + offset, width=2)


@instruction("lhu", encode(LOAD, 0b101), LOAD_TYPE, "rd = the halfword at rs1 + offset, zero-extended")
def load_halfword_unsigned(cpu: Rv32Cpu, rd: Value, offset: int, base: Value) -> None:
    cpu[rd] = cpu.load_data(base + offset, width=2, is_signed=False)


@instruction("lw", encode(LOAD, 0b010), LOAD_TYPE, "rd = the word at rs1 + offset")
def load_word(cpu: Rv32Cpu, rd: Value, offset: int, base: Value) -> None:
    cpu[rd] = cpu.load_data(base + offset, width=4)


@instruction("sb", encode(STORE, 0b000), S_TYPE, "the byte at rs1 + offset = the low 8 bits of rs2")
def store_byte(cpu: Rv32Cpu, rs2: Value, offset: int, base: Value) -> None:
    cpu.store_data(base + offset, rs2, width=1)


@instruction("sh", encode(STORE, 0b001), S_TYPE, "the halfword at rs1 + offset = the low 16 bits of rs2")
def store_halfword(cpu: Rv32Cpu, rs2: Value, offset: int, base: Value) -> None:
    cpu.store_data(base + offset, rs2, width=2)


@instruction("sw", encode(STORE, 0b010), S_TYPE, "the word at rs1 + offset = rs2")
def store_word(cpu: Rv32Cpu, rs2: Value, offset: int, base: Value) -> None:
    cpu.store_data(base + offset, rs2, width=4)


@instruction("beq", encode(BRANCH, 0b000), B_TYPE, "go to the label if rs1 = rs2")
def branch_if_equal(cpu: Rv32Cpu, rs1: Value, rs2: Value, label: int) -> None:
    cpu.branch_to(rs1 == rs2, label)


@instruction("bne", encode(BRANCH, 0b001), B_TYPE, "go to the label if rs1 differs from rs2")
def branch_unless_equal(cpu: Rv32Cpu, rs1: Value, rs2: Value, label: int) -> None:
    cpu.branch_to(rs1 != rs2, label)


@instruction("blt", encode(BRANCH, 0b100), B_TYPE, "go to the label if rs1 < rs2, as signed numbers")
def branch_if_less(cpu: Rv32Cpu, rs1: Value, rs2: Value, label: int) -> None:
    cpu.branch_to(rs1 < rs2, label)


@instruction("bge", encode(BRANCH, 0b101), B_TYPE, "go to the label if rs1 >= rs2, as signed numbers")
def branch_if_greater_or_equal(cpu: Rv32Cpu, rs1: Value, rs2: Value, label: int) -> None:
    cpu.branch_to(rs1 >= rs2, label)


@instruction("bltu", encode(BRANCH, 0b110), B_TYPE, "go to the label if rs1 < rs2, as unsigned numbers")
def branch_if_less_unsigned(cpu: Rv32Cpu, rs1: Value, rs2: Value, label: int) -> None:
    cpu.branch_to(rs1.is_less_unsigned(rs2), label)


@instruction("bgeu", encode(BRANCH, 0b111), B_TYPE, "go to the label if rs1 >= rs2, as unsigned numbers")
def branch_if_greater_or_equal_unsigned(cpu: Rv32Cpu, rs1: Value, rs2: Value, label: int) -> None:
    cpu.branch_to(rs1.is_greater_or_equal_unsigned(rs2), label)


@instruction("jal", encode(JAL), (RD, JUMP_TARGET), "rd = pc + 4, and go to the label")
def jump_and_link(cpu: Rv32Cpu, rd: Value, target: Value | int) -> None:
    cpu[rd] = cpu.return_pc
    if rd.expression == RA:
        cpu.call_function(target)
    else:
        cpu.jump_to(target)


@instruction("jalr", encode(JALR), LOAD_TYPE, "rd = pc + 4, and go to rs1 + offset with bit 0 cleared")
def jump_and_link_register(cpu: Rv32Cpu, rd: Value, offset: int, base: Value) -> None:
    target = (base + offset) & ~1
    if base.expression == RA and not isinstance(rd.expression, Var):
        cpu.return_from_function(target)
    else:
        jump_and_link(cpu, rd, target)


@instruction("ecall", encode(SYSTEM), (), "perform a system call")
def call_environment(cpu: Rv32Cpu) -> None:
    cpu.system_call()


@instruction("ebreak", EBREAK, (), "pause the debugger; do nothing elsewhere")
def break_to_debugger(cpu: Rv32Cpu) -> None:
    if cpu.pc in cpu.features.semihosting_pcs:
        cpu.system_call()


@instruction("fence", encode(MISC_MEM), (PREDECESSORS, SUCCESSORS), "order memory accesses; no effect here")
@instruction("fence.tso", 0x8330000F, (), "order memory accesses by total store ordering; no effect here")
@instruction("fence.i", encode(MISC_MEM, 0b001), (), "order stores and instruction fetches; no effect here")
def order_accesses(cpu: Rv32Cpu, *access_sets: int) -> None:
    pass


@instruction("mul", encode(OP, 0b000, MULDIV), R_TYPE, "rd = the low 32 bits of rs1 * rs2")
def multiply(cpu: Rv32Cpu, rd: Value, rs1: Value, rs2: Value) -> None:
    cpu[rd] = rs1 * rs2


@instruction("mulh", encode(OP, 0b001, MULDIV), R_TYPE, "rd = the high 32 bits of rs1 * rs2, signed")
def multiply_high(cpu: Rv32Cpu, rd: Value, rs1: Value, rs2: Value) -> None:
    cpu[rd] = rs1.multiply_high(rs2)


@instruction("mulhsu", encode(OP, 0b010, MULDIV), R_TYPE, "like mulh, but only rs1 is signed")
def multiply_high_mixed(cpu: Rv32Cpu, rd: Value, rs1: Value, rs2: Value) -> None:
    cpu[rd] = rs1.multiply_high(rs2, is_other_signed=False)


@instruction("mulhu", encode(OP, 0b011, MULDIV), R_TYPE, "like mulh, but both are unsigned")
def multiply_high_unsigned(cpu: Rv32Cpu, rd: Value, rs1: Value, rs2: Value) -> None:
    cpu[rd] = rs1.multiply_high(rs2, is_signed=False)


@instruction("div", encode(OP, 0b100, MULDIV), R_TYPE, "rd = rs1 / rs2, truncated; -1 if rs2 = 0")
def divide(cpu: Rv32Cpu, rd: Value, rs1: Value, rs2: Value) -> None:
    cpu[rd] = rs1.divide(rs2)


@instruction("divu", encode(OP, 0b101, MULDIV), R_TYPE, "like div, but both are unsigned")
def divide_unsigned(cpu: Rv32Cpu, rd: Value, rs1: Value, rs2: Value) -> None:
    cpu[rd] = rs1.divide(rs2, is_signed=False)


@instruction("rem", encode(OP, 0b110, MULDIV), R_TYPE, "rd = the remainder of div; rs1 if rs2 = 0")
def compute_remainder(cpu: Rv32Cpu, rd: Value, rs1: Value, rs2: Value) -> None:
    cpu[rd] = rs1.remainder(rs2)


@instruction("remu", encode(OP, 0b111, MULDIV), R_TYPE, "rd = the remainder of divu; rs1 if rs2 = 0")
def compute_remainder_unsigned(cpu: Rv32Cpu, rd: Value, rs1: Value, rs2: Value) -> None:
    cpu[rd] = rs1.remainder(rs2, is_signed=False)
