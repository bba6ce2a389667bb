"""Declares the integer instructions of MIPS32: the mnemonic, encoding, operands, manual text and semantics.

Each function receives the `RiscCpu` and then its operands, and runs once on symbolic values to produce IR.
A label arrives as a byte address. Where the architecture leaves a result undefined, it is that of MARS.
"""

from tickwork.ir.nodes import FaultCause
from tickwork.isa.declarations import InstructionSet
from tickwork.isa.values import Value
from tickwork.machines.mips32 import registers
from tickwork.machines.mips32.encoding import (
    BASE,
    BRANCH_TARGET,
    JUMP_TARGET,
    OFFSET,
    RD,
    RS,
    RT,
    S16,
    U5,
    U16,
    encode_opcode,
    encode_regimm,
    encode_special,
    encode_special2,
)
from tickwork.risc.cpu import RiscCpu

INTEGER_INSTRUCTIONS = InstructionSet()
instruction = INTEGER_INSTRUCTIONS.declare

hi = Value(registers.HI)
lo = Value(registers.LO)
ra = Value(registers.ABI.return_address)

_MEMORY_OPERANDS = RT, OFFSET, BASE


# Addition and subtraction


@instruction("add", encode_special(0x20), (RD, RS, RT), "rd = rs + rt; faults on overflow")
@instruction("addi", encode_opcode(0x08), (RT, RS, S16), "rt = rs + s16; faults on overflow")
def add(cpu: RiscCpu, result: Value, a: Value, b: Value | int) -> None:
    cpu.require(
        ~a.overflows_adding(b),
        "arithmetic overflow: the sum does not fit a signed 32-bit number",
        "`addu` and `addiu` wrap around instead",
        cause=FaultCause.OVERFLOW,
    )
    cpu[result] = a + b


@instruction("addu", encode_special(0x21), (RD, RS, RT), "rd = rs + rt")
@instruction("addiu", encode_opcode(0x09), (RT, RS, S16), "rt = rs + s16")
def add_wrapping(cpu: RiscCpu, result: Value, a: Value, b: Value | int) -> None:
    cpu[result] = a + b


@instruction("sub", encode_special(0x22), (RD, RS, RT), "rd = rs - rt; faults on overflow")
def subtract(cpu: RiscCpu, rd: Value, rs: Value, rt: Value) -> None:
    cpu.require(
        ~rs.overflows_subtracting(rt),
        "arithmetic overflow: the difference does not fit a signed 32-bit number",
        "`subu` wraps around instead",
        cause=FaultCause.OVERFLOW,
    )
    cpu[rd] = rs - rt


@instruction("subu", encode_special(0x23), (RD, RS, RT), "rd = rs - rt")
def subtract_wrapping(cpu: RiscCpu, rd: Value, rs: Value, rt: Value) -> None:
    cpu[rd] = rs - rt


# Multiplication and division


@instruction("mul", encode_special2(0x02), (RD, RS, RT), "rd = rs * rt; also sets HI and LO like `mult`")
def multiply_into_register(cpu: RiscCpu, rd: Value, rs: Value, rt: Value) -> None:
    multiply(cpu, rs, rt)
    cpu[rd] = rs * rt


@instruction("mult", encode_special(0x18), (RS, RT), "HI:LO = rs * rt")
def multiply(cpu: RiscCpu, rs: Value, rt: Value, is_signed: bool = True) -> None:
    cpu[hi] = rs.multiply_high(rt, is_signed)
    cpu[lo] = rs * rt


@instruction("multu", encode_special(0x19), (RS, RT), "HI:LO = rs * rt, as unsigned numbers")
def multiply_unsigned(cpu: RiscCpu, rs: Value, rt: Value) -> None:
    multiply(cpu, rs, rt, is_signed=False)


@instruction("madd", encode_special2(0x00), (RS, RT), "HI:LO += rs * rt")
def multiply_add(cpu: RiscCpu, rs: Value, rt: Value, is_signed: bool = True) -> None:
    low_sum = lo + rs * rt
    cpu[hi] = hi + rs.multiply_high(rt, is_signed) + low_sum.is_less_unsigned(lo).as_word()
    cpu[lo] = low_sum


@instruction("maddu", encode_special2(0x01), (RS, RT), "HI:LO += rs * rt, as unsigned numbers")
def multiply_add_unsigned(cpu: RiscCpu, rs: Value, rt: Value) -> None:
    multiply_add(cpu, rs, rt, is_signed=False)


@instruction("msub", encode_special2(0x04), (RS, RT), "HI:LO -= rs * rt")
def multiply_subtract(cpu: RiscCpu, rs: Value, rt: Value, is_signed: bool = True) -> None:
    low_product = rs * rt
    cpu[hi] = hi - rs.multiply_high(rt, is_signed) - lo.is_less_unsigned(low_product).as_word()
    cpu[lo] = lo - low_product


@instruction("msubu", encode_special2(0x05), (RS, RT), "HI:LO -= rs * rt, as unsigned numbers")
def multiply_subtract_unsigned(cpu: RiscCpu, rs: Value, rt: Value) -> None:
    multiply_subtract(cpu, rs, rt, is_signed=False)


@instruction("div", encode_special(0x1A), (RS, RT), "LO = rs / rt and HI = rs % rt; no effect if rt is 0")
def divide(cpu: RiscCpu, rs: Value, rt: Value, is_signed: bool = True) -> None:
    cpu[hi] = (rt == 0).select(hi, rs.remainder(rt, is_signed))
    cpu[lo] = (rt == 0).select(lo, rs.divide(rt, is_signed))


@instruction("divu", encode_special(0x1B), (RS, RT), "the same as `div`, for unsigned numbers")
def divide_unsigned(cpu: RiscCpu, rs: Value, rt: Value) -> None:
    divide(cpu, rs, rt, is_signed=False)


@instruction("mfhi", encode_special(0x10), (RD,), "rd = HI")
def move_from_hi(cpu: RiscCpu, rd: Value) -> None:
    cpu[rd] = hi


@instruction("mflo", encode_special(0x12), (RD,), "rd = LO")
def move_from_lo(cpu: RiscCpu, rd: Value) -> None:
    cpu[rd] = lo


@instruction("mthi", encode_special(0x11), (RS,), "HI = rs")
def move_to_hi(cpu: RiscCpu, rs: Value) -> None:
    cpu[hi] = rs


@instruction("mtlo", encode_special(0x13), (RS,), "LO = rs")
def move_to_lo(cpu: RiscCpu, rs: Value) -> None:
    cpu[lo] = rs


# Bit operations


@instruction("and", encode_special(0x24), (RD, RS, RT), "rd = rs AND rt")
@instruction("andi", encode_opcode(0x0C), (RT, RS, U16), "rt = rs AND u16")
def bitwise_and(cpu: RiscCpu, result: Value, a: Value, b: Value | int) -> None:
    cpu[result] = a & b


@instruction("or", encode_special(0x25), (RD, RS, RT), "rd = rs OR rt")
@instruction("ori", encode_opcode(0x0D), (RT, RS, U16), "rt = rs OR u16")
def bitwise_or(cpu: RiscCpu, result: Value, a: Value, b: Value | int) -> None:
    cpu[result] = a | b


@instruction("xor", encode_special(0x26), (RD, RS, RT), "rd = rs XOR rt")
@instruction("xori", encode_opcode(0x0E), (RT, RS, U16), "rt = rs XOR u16")
def bitwise_xor(cpu: RiscCpu, result: Value, a: Value, b: Value | int) -> None:
    cpu[result] = a ^ b


@instruction("nor", encode_special(0x27), (RD, RS, RT), "rd = NOT (rs OR rt)")
def bitwise_nor(cpu: RiscCpu, rd: Value, rs: Value, rt: Value) -> None:
    cpu[rd] = ~(rs | rt)


@instruction("lui", encode_opcode(0x0F), (RT, U16), "rt = u16 shifted left by 16 bits")
def load_upper_immediate(cpu: RiscCpu, rt: Value, u16: int) -> None:
    cpu[rt] = u16 << 16


@instruction("sll", encode_special(0x00), (RD, RT, U5), "rd = rt shifted left by u5 bits")
@instruction("sllv", encode_special(0x04), (RD, RT, RS), "rd = rt shifted left by rs modulo 32 bits")
def shift_left(cpu: RiscCpu, rd: Value, rt: Value, bit_count: Value | int) -> None:
    cpu[rd] = rt << bit_count


@instruction("srl", encode_special(0x02), (RD, RT, U5), "rd = rt shifted right by u5 bits, inserting zeros")
@instruction("srlv", encode_special(0x06), (RD, RT, RS), "the same as `srl`, by rs modulo 32 bits")
def shift_right_logical(cpu: RiscCpu, rd: Value, rt: Value, bit_count: Value | int) -> None:
    cpu[rd] = rt >> bit_count


@instruction("sra", encode_special(0x03), (RD, RT, U5), "rd = rt shifted right by u5 bits, keeping the sign")
@instruction("srav", encode_special(0x07), (RD, RT, RS), "the same as `sra`, by rs modulo 32 bits")
def shift_right_arithmetic(cpu: RiscCpu, rd: Value, rt: Value, bit_count: Value | int) -> None:
    cpu[rd] = rt.shift_right_arithmetic(bit_count)


@instruction("clz", encode_special2(0x20), (RD, RS), "rd = the number of leading zero bits of rs")
def count_leading_zeros(cpu: RiscCpu, rd: Value, rs: Value) -> None:
    cpu[rd] = rs.count_leading_zeros()


@instruction("clo", encode_special2(0x21), (RD, RS), "rd = the number of leading one bits of rs")
def count_leading_ones(cpu: RiscCpu, rd: Value, rs: Value) -> None:
    cpu[rd] = (~rs).count_leading_zeros()


@instruction("nop", encode_special(0x00), (), "do nothing")
def do_nothing(cpu: RiscCpu) -> None:
    pass


# Comparisons and conditional moves


@instruction("slt", encode_special(0x2A), (RD, RS, RT), "rd = 1 if rs < rt, else 0")
@instruction("slti", encode_opcode(0x0A), (RT, RS, S16), "rt = 1 if rs < s16, else 0")
def set_if_less(cpu: RiscCpu, result: Value, a: Value, b: Value | int) -> None:
    cpu[result] = (a < b).as_word()


@instruction("sltu", encode_special(0x2B), (RD, RS, RT), "rd = 1 if rs < rt, as unsigned numbers, else 0")
@instruction("sltiu", encode_opcode(0x0B), (RT, RS, S16), "rt = 1 if rs < s16, as unsigned numbers, else 0")
def set_if_less_unsigned(cpu: RiscCpu, result: Value, a: Value, b: Value | int) -> None:
    cpu[result] = a.is_less_unsigned(b).as_word()


@instruction("movz", encode_special(0x0A), (RD, RS, RT), "rd = rs if rt is 0")
def move_if_zero(cpu: RiscCpu, rd: Value, rs: Value, rt: Value) -> None:
    cpu[rd] = (rt == 0).select(rs, rd)


@instruction("movn", encode_special(0x0B), (RD, RS, RT), "rd = rs if rt is not 0")
def move_unless_zero(cpu: RiscCpu, rd: Value, rs: Value, rt: Value) -> None:
    cpu[rd] = (rt != 0).select(rs, rd)


# Loads and stores


@instruction("lb", encode_opcode(0x20), _MEMORY_OPERANDS, "rt = the byte at base + offset, sign-extended")
def load_byte(cpu: RiscCpu, rt: Value, offset: int, base: Value) -> None:
    cpu[rt] = cpu.load(base + offset, width=1)


@instruction("lbu", encode_opcode(0x24), _MEMORY_OPERANDS, "rt = the byte at base + offset, zero-extended")
def load_byte_unsigned(cpu: RiscCpu, rt: Value, offset: int, base: Value) -> None:
    cpu[rt] = cpu.load(base + offset, width=1, is_signed=False)


@instruction("lh", encode_opcode(0x21), _MEMORY_OPERANDS, "rt = the halfword at base + offset, sign-extended")
def load_halfword(cpu: RiscCpu, rt: Value, offset: int, base: Value) -> None:
    cpu[rt] = cpu.load(base + offset, width=2)


@instruction(
    "lhu", encode_opcode(0x25), _MEMORY_OPERANDS, "rt = the halfword at base + offset, zero-extended"
)
def load_halfword_unsigned(cpu: RiscCpu, rt: Value, offset: int, base: Value) -> None:
    cpu[rt] = cpu.load(base + offset, width=2, is_signed=False)


@instruction("ll", encode_opcode(0x30), _MEMORY_OPERANDS, "rt = the word at base + offset, for a later `sc`")
@instruction("lw", encode_opcode(0x23), _MEMORY_OPERANDS, "rt = the word at base + offset")
def load_word(cpu: RiscCpu, rt: Value, offset: int, base: Value) -> None:
    cpu[rt] = cpu.load(base + offset)


@instruction("sb", encode_opcode(0x28), _MEMORY_OPERANDS, "the byte at base + offset = rt")
def store_byte(cpu: RiscCpu, rt: Value, offset: int, base: Value) -> None:
    cpu.store(base + offset, rt, width=1)


@instruction("sh", encode_opcode(0x29), _MEMORY_OPERANDS, "the halfword at base + offset = rt")
def store_halfword(cpu: RiscCpu, rt: Value, offset: int, base: Value) -> None:
    cpu.store(base + offset, rt, width=2)


@instruction("sw", encode_opcode(0x2B), _MEMORY_OPERANDS, "the word at base + offset = rt")
def store_word(cpu: RiscCpu, rt: Value, offset: int, base: Value) -> None:
    cpu.store(base + offset, rt)


@instruction("sc", encode_opcode(0x38), _MEMORY_OPERANDS, "the word at base + offset = rt; then rt = 1")
def store_conditional(cpu: RiscCpu, rt: Value, offset: int, base: Value) -> None:
    cpu.store(base + offset, rt)
    cpu[rt] = 1


# The next four access the part of an unaligned word that lies in one aligned word. A shift count is taken
# modulo 32, so `address << 3` counts the bits below the addressed byte, and `~address << 3` those above it.


@instruction("lwl", encode_opcode(0x22), _MEMORY_OPERANDS, "load rt's high bytes, which end at base + offset")
def load_word_left(cpu: RiscCpu, rt: Value, offset: int, base: Value) -> None:
    address = base + offset
    cpu[rt] = _merge_from_left(cpu.load(address & ~3), rt, ~address << 3)


@instruction(
    "lwr", encode_opcode(0x26), _MEMORY_OPERANDS, "load rt's low bytes, which start at base + offset"
)
def load_word_right(cpu: RiscCpu, rt: Value, offset: int, base: Value) -> None:
    address = base + offset
    cpu[rt] = _merge_from_right(cpu.load(address & ~3), rt, address << 3)


@instruction("swl", encode_opcode(0x2A), _MEMORY_OPERANDS, "store rt's high bytes, to end at base + offset")
def store_word_left(cpu: RiscCpu, rt: Value, offset: int, base: Value) -> None:
    address = base + offset
    cpu.store(address & ~3, _merge_from_right(rt, cpu.load(address & ~3), ~address << 3))


@instruction("swr", encode_opcode(0x2E), _MEMORY_OPERANDS, "store rt's low bytes, to start at base + offset")
def store_word_right(cpu: RiscCpu, rt: Value, offset: int, base: Value) -> None:
    address = base + offset
    cpu.store(address & ~3, _merge_from_left(rt, cpu.load(address & ~3), address << 3))


def _merge_from_left(source: Value, previous: Value, bit_count: Value) -> Value:
    """Return `source` shifted left by `bit_count`, with the bits of `previous` in the vacated positions."""
    return source << bit_count | previous & ~(-1 << bit_count)


def _merge_from_right(source: Value, previous: Value, bit_count: Value) -> Value:
    """Return `source` shifted right by `bit_count`, with the bits of `previous` in the vacated positions."""
    return source >> bit_count | previous & ~(-1 >> bit_count)


# Branches and jumps


@instruction("beq", encode_opcode(0x04), (RS, RT, BRANCH_TARGET), "go to the label if rs = rt")
def branch_if_equal(cpu: RiscCpu, rs: Value, rt: Value, label: int) -> None:
    cpu.branch_to(rs == rt, label)


@instruction("bne", encode_opcode(0x05), (RS, RT, BRANCH_TARGET), "go to the label if rs != rt")
def branch_unless_equal(cpu: RiscCpu, rs: Value, rt: Value, label: int) -> None:
    cpu.branch_to(rs != rt, label)


@instruction("blez", encode_opcode(0x06), (RS, BRANCH_TARGET), "go to the label if rs <= 0")
def branch_unless_positive(cpu: RiscCpu, rs: Value, label: int) -> None:
    cpu.branch_to(rs <= 0, label)


@instruction("bgtz", encode_opcode(0x07), (RS, BRANCH_TARGET), "go to the label if rs > 0")
def branch_if_positive(cpu: RiscCpu, rs: Value, label: int) -> None:
    cpu.branch_to(rs > 0, label)


@instruction("bltz", encode_regimm(0x00), (RS, BRANCH_TARGET), "go to the label if rs < 0")
def branch_if_negative(cpu: RiscCpu, rs: Value, label: int) -> None:
    cpu.branch_to(rs < 0, label)


@instruction("bgez", encode_regimm(0x01), (RS, BRANCH_TARGET), "go to the label if rs >= 0")
def branch_unless_negative(cpu: RiscCpu, rs: Value, label: int) -> None:
    cpu.branch_to(rs >= 0, label)


@instruction("bltzal", encode_regimm(0x10), (RS, BRANCH_TARGET), "call the function at the label if rs < 0")
def call_if_negative(cpu: RiscCpu, rs: Value, label: int) -> None:
    _call_if(cpu, rs < 0, label)


@instruction("bgezal", encode_regimm(0x11), (RS, BRANCH_TARGET), "call the function at the label if rs >= 0")
def call_unless_negative(cpu: RiscCpu, rs: Value, label: int) -> None:
    _call_if(cpu, rs >= 0, label)


def _call_if(cpu: RiscCpu, condition: Value, label: int) -> None:
    """Call `label` if `condition` holds. As in MARS, `$ra` is written only in that case."""
    cpu[ra] = condition.select(cpu.return_pc, ra)
    cpu.call_function(label, condition)


@instruction("j", encode_opcode(0x02), (JUMP_TARGET,), "go to the label")
def jump(cpu: RiscCpu, label: int) -> None:
    cpu.jump_to(label)


@instruction("jr", encode_special(0x08), (RS,), "go to the address in rs; `jr $ra` returns from a function")
def jump_to_register(cpu: RiscCpu, rs: Value) -> None:
    if rs.expression == ra.expression:
        cpu.return_from_function(rs)
    else:
        cpu.jump_to(rs)


@instruction("jalr", encode_special(0x09), (RD, RS), "rd = the return address; call the function at rs")
def call_with_link_register(cpu: RiscCpu, rd: Value, target: Value | int) -> None:
    cpu[rd] = cpu.return_pc
    cpu.call_function(target)


@instruction("jal", encode_opcode(0x03), (JUMP_TARGET,), "$ra = the return address; call the label")
@instruction("jalr", encode_special(0x09) | 31 << RD.shift, (RS,), "$ra = the return address; call rs")
def call(cpu: RiscCpu, target: Value | int) -> None:
    call_with_link_register(cpu, ra, target)


@instruction("syscall", encode_special(0x0C), (), "perform the system call whose number is in $v0")
def call_system(cpu: RiscCpu) -> None:
    cpu.system_call()
