"""Declares the instructions of the F and D extensions.

Most exist in both precisions. Their semantics function receives the `Precision` before the usual arguments.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from tickwork.isa.declarations import Operand, Semantics
from tickwork.isa.floats import DOUBLE, SINGLE, FloatFormat, box_single, unbox_single
from tickwork.isa.values import Value
from tickwork.machines.rv32.cpu import Rv32Cpu
from tickwork.machines.rv32.encoding import (
    BASE,
    FRD,
    FRS1,
    FRS2,
    FRS3,
    INSTRUCTIONS,
    LOAD_FP,
    LOAD_OFFSET,
    MADD,
    MODE,
    MSUB,
    NMADD,
    NMSUB,
    OP_FP,
    RD,
    RS1,
    STORE_FP,
    STORE_OFFSET,
    encode,
)

instruction = INSTRUCTIONS.declare


class Precision(NamedTuple):
    """A number `format`, with the `suffix` of its mnemonics and its `code` in bits 25 and 26."""

    format: FloatFormat
    suffix: str
    code: int

    def unbox(self, register: Value) -> Value:
        """Return the number of this precision in `register`."""
        return unbox_single(register) if self.format is SINGLE else register

    def box(self, number: Value) -> Value:
        """Return the register content that holds `number`."""
        return box_single(number) if self.format is SINGLE else number


PRECISIONS = Precision(SINGLE, "s", 0b00), Precision(DOUBLE, "d", 0b01)

ROUNDED_BINARY = FRD, FRS1, FRS2, MODE
ROUNDED_UNARY = FRD, FRS1, MODE
FUSED = FRD, FRS1, FRS2, FRS3, MODE
BINARY = FRD, FRS1, FRS2
COMPARISON = RD, FRS1, FRS2


def declare_precisions(
    mnemonic: str, bits: int, operands: tuple[Operand, ...], manual: str
) -> Callable[[Semantics], Semantics]:
    """Return a decorator like `instruction` for both precisions, whose suffix replaces `{}` in `mnemonic`."""

    def add_declarations(meaning: Semantics) -> Semantics:
        for precision in PRECISIONS:
            declare = instruction(
                mnemonic.format(precision.suffix), bits | precision.code << 25, operands, manual
            )
            declare(partial(meaning, precision))
        return meaning

    return add_declarations


def encode_operation(funct5: int, funct3: int = 0, rs2: int = 0) -> int:
    """Return the fixed bits of the single-precision operation `funct5`, with the other constant fields."""
    return encode(OP_FP, funct3, funct5 << 2, rs2)


@instruction("flw", encode(LOAD_FP, 0b010), (FRD, LOAD_OFFSET, BASE), "frd = the single at rs1 + offset")
def load_single(cpu: Rv32Cpu, frd: Value, offset: int, base: Value) -> None:
    cpu[frd] = box_single(cpu.load_data(base + offset, width=4))


@instruction("fld", encode(LOAD_FP, 0b011), (FRD, LOAD_OFFSET, BASE), "frd = the double at rs1 + offset")
def load_double(cpu: Rv32Cpu, frd: Value, offset: int, base: Value) -> None:
    cpu[frd] = cpu.load_data(base + offset, width=8)


@instruction("fsw", encode(STORE_FP, 0b010), (FRS2, STORE_OFFSET, BASE), "the single at rs1 + offset = frs2")
def store_single(cpu: Rv32Cpu, frs2: Value, offset: int, base: Value) -> None:
    cpu.store_data(base + offset, frs2.as_word(), width=4)


@instruction("fsd", encode(STORE_FP, 0b011), (FRS2, STORE_OFFSET, BASE), "the double at rs1 + offset = frs2")
def store_double(cpu: Rv32Cpu, frs2: Value, offset: int, base: Value) -> None:
    cpu.store_data(base + offset, frs2, width=8)


@instruction("fmv.x.w", encode_operation(0b11100), (RD, FRS1), "rd = the bits of the single in frs1")
def move_to_integer(cpu: Rv32Cpu, rd: Value, frs1: Value) -> None:
    cpu[rd] = frs1.as_word()


@instruction("fmv.w.x", encode_operation(0b11110), (FRD, RS1), "frd = the single whose bits are in rs1")
def move_from_integer(cpu: Rv32Cpu, frd: Value, rs1: Value) -> None:
    cpu[frd] = box_single(rs1)


@instruction("fcvt.s.d", encode_operation(0b01000, rs2=1), ROUNDED_UNARY, "frd = the double frs1 as a single")
def convert_to_single(cpu: Rv32Cpu, frd: Value, frs1: Value, mode: int) -> None:
    cpu[frd] = box_single(cpu.accrue_flags(SINGLE.from_other_format(frs1, cpu.resolve_mode(mode))))


@instruction("fcvt.d.s", encode(OP_FP, funct7=0b0100001), ROUNDED_UNARY, "frd = the single frs1 as a double")
def convert_to_double(cpu: Rv32Cpu, frd: Value, frs1: Value, mode: int) -> None:
    cpu[frd] = cpu.accrue_flags(DOUBLE.from_other_format(unbox_single(frs1), cpu.resolve_mode(mode)))


@declare_precisions("fadd.{}", encode_operation(0b00000), ROUNDED_BINARY, "frd = frs1 + frs2")
def add(precision: Precision, cpu: Rv32Cpu, frd: Value, frs1: Value, frs2: Value, mode: int) -> None:
    result = precision.format.add(precision.unbox(frs1), precision.unbox(frs2), cpu.resolve_mode(mode))
    cpu[frd] = precision.box(cpu.accrue_flags(result))


@declare_precisions("fsub.{}", encode_operation(0b00001), ROUNDED_BINARY, "frd = frs1 - frs2")
def subtract(precision: Precision, cpu: Rv32Cpu, frd: Value, frs1: Value, frs2: Value, mode: int) -> None:
    result = precision.format.subtract(precision.unbox(frs1), precision.unbox(frs2), cpu.resolve_mode(mode))
    cpu[frd] = precision.box(cpu.accrue_flags(result))


@declare_precisions("fmul.{}", encode_operation(0b00010), ROUNDED_BINARY, "frd = frs1 * frs2")
def multiply(precision: Precision, cpu: Rv32Cpu, frd: Value, frs1: Value, frs2: Value, mode: int) -> None:
    result = precision.format.multiply(precision.unbox(frs1), precision.unbox(frs2), cpu.resolve_mode(mode))
    cpu[frd] = precision.box(cpu.accrue_flags(result))


@declare_precisions("fdiv.{}", encode_operation(0b00011), ROUNDED_BINARY, "frd = frs1 / frs2")
def divide(precision: Precision, cpu: Rv32Cpu, frd: Value, frs1: Value, frs2: Value, mode: int) -> None:
    result = precision.format.divide(precision.unbox(frs1), precision.unbox(frs2), cpu.resolve_mode(mode))
    cpu[frd] = precision.box(cpu.accrue_flags(result))


@declare_precisions("fsqrt.{}", encode_operation(0b01011), ROUNDED_UNARY, "frd = the square root of frs1")
def compute_square_root(precision: Precision, cpu: Rv32Cpu, frd: Value, frs1: Value, mode: int) -> None:
    result = precision.format.square_root(precision.unbox(frs1), cpu.resolve_mode(mode))
    cpu[frd] = precision.box(cpu.accrue_flags(result))


def emit_fused(
    precision: Precision,
    cpu: Rv32Cpu,
    frd: Value,
    frs1: Value,
    frs2: Value,
    frs3: Value,
    mode: int,
    *,
    negates_product: bool,
    negates_addend: bool,
) -> None:
    """Write `frs1 * frs2 + frs3` to `frd`, with the signs that the last two parameters select."""
    factor = precision.unbox(frs1)
    addend = precision.unbox(frs3)
    result = precision.format.fused_multiply_add(
        precision.format.negate(factor) if negates_product else factor,
        precision.unbox(frs2),
        precision.format.negate(addend) if negates_addend else addend,
        cpu.resolve_mode(mode),
    )
    cpu[frd] = precision.box(cpu.accrue_flags(result))


declare_precisions("fmadd.{}", encode(MADD), FUSED, "frd = frs1 * frs2 + frs3, rounded once")(
    partial(emit_fused, negates_product=False, negates_addend=False)
)
declare_precisions("fmsub.{}", encode(MSUB), FUSED, "frd = frs1 * frs2 - frs3, rounded once")(
    partial(emit_fused, negates_product=False, negates_addend=True)
)
declare_precisions("fnmsub.{}", encode(NMSUB), FUSED, "frd = -(frs1 * frs2) + frs3, rounded once")(
    partial(emit_fused, negates_product=True, negates_addend=False)
)
declare_precisions("fnmadd.{}", encode(NMADD), FUSED, "frd = -(frs1 * frs2) - frs3, rounded once")(
    partial(emit_fused, negates_product=True, negates_addend=True)
)


@declare_precisions("fmin.{}", encode_operation(0b00101, 0b000), BINARY, "frd = the lesser of frs1 and frs2")
def select_minimum(precision: Precision, cpu: Rv32Cpu, frd: Value, frs1: Value, frs2: Value) -> None:
    result = precision.format.minimum(precision.unbox(frs1), precision.unbox(frs2))
    cpu[frd] = precision.box(cpu.accrue_flags(result))


@declare_precisions("fmax.{}", encode_operation(0b00101, 0b001), BINARY, "frd = the greater of frs1 and frs2")
def select_maximum(precision: Precision, cpu: Rv32Cpu, frd: Value, frs1: Value, frs2: Value) -> None:
    result = precision.format.maximum(precision.unbox(frs1), precision.unbox(frs2))
    cpu[frd] = precision.box(cpu.accrue_flags(result))


@declare_precisions("fsgnj.{}", encode_operation(0b00100, 0b000), BINARY, "frd = frs1, with the sign of frs2")
def copy_sign(precision: Precision, cpu: Rv32Cpu, frd: Value, frs1: Value, frs2: Value) -> None:
    cpu[frd] = precision.box(precision.format.copy_sign(precision.unbox(frs1), precision.unbox(frs2)))


@declare_precisions(
    "fsgnjn.{}", encode_operation(0b00100, 0b001), BINARY, "frd = frs1, with the opposite sign of frs2"
)
def copy_negated_sign(precision: Precision, cpu: Rv32Cpu, frd: Value, frs1: Value, frs2: Value) -> None:
    cpu[frd] = precision.box(precision.format.copy_negated_sign(precision.unbox(frs1), precision.unbox(frs2)))


@declare_precisions(
    "fsgnjx.{}", encode_operation(0b00100, 0b010), BINARY, "frd = frs1, negated if frs2 has the sign bit"
)
def xor_sign(precision: Precision, cpu: Rv32Cpu, frd: Value, frs1: Value, frs2: Value) -> None:
    cpu[frd] = precision.box(precision.format.xor_sign(precision.unbox(frs1), precision.unbox(frs2)))


@declare_precisions("feq.{}", encode_operation(0b10100, 0b010), COMPARISON, "rd = 1 if frs1 = frs2, else 0")
def set_if_equal(precision: Precision, cpu: Rv32Cpu, rd: Value, frs1: Value, frs2: Value) -> None:
    result = precision.format.is_equal(precision.unbox(frs1), precision.unbox(frs2))
    cpu[rd] = cpu.accrue_flags(result).as_word()


@declare_precisions("flt.{}", encode_operation(0b10100, 0b001), COMPARISON, "rd = 1 if frs1 < frs2, else 0")
def set_if_less(precision: Precision, cpu: Rv32Cpu, rd: Value, frs1: Value, frs2: Value) -> None:
    result = precision.format.is_less(precision.unbox(frs1), precision.unbox(frs2))
    cpu[rd] = cpu.accrue_flags(result).as_word()


@declare_precisions("fle.{}", encode_operation(0b10100, 0b000), COMPARISON, "rd = 1 if frs1 <= frs2, else 0")
def set_if_less_or_equal(precision: Precision, cpu: Rv32Cpu, rd: Value, frs1: Value, frs2: Value) -> None:
    result = precision.format.is_less_or_equal(precision.unbox(frs1), precision.unbox(frs2))
    cpu[rd] = cpu.accrue_flags(result).as_word()


@declare_precisions(
    "fclass.{}", encode_operation(0b11100, 0b001), (RD, FRS1), "rd = one bit for the class of frs1"
)
def classify(precision: Precision, cpu: Rv32Cpu, rd: Value, frs1: Value) -> None:
    cpu[rd] = precision.format.classify(precision.unbox(frs1))


@declare_precisions(
    "fcvt.w.{}", encode_operation(0b11000), (RD, FRS1, MODE), "rd = frs1 rounded to a signed integer"
)
def convert_to_signed(precision: Precision, cpu: Rv32Cpu, rd: Value, frs1: Value, mode: int) -> None:
    result = precision.format.to_word(precision.unbox(frs1), cpu.resolve_mode(mode))
    cpu[rd] = cpu.accrue_flags(result)


@declare_precisions("fcvt.{}.w", encode_operation(0b11010), (FRD, RS1, MODE), "frd = the signed integer rs1")
def convert_from_signed(precision: Precision, cpu: Rv32Cpu, frd: Value, rs1: Value, mode: int) -> None:
    result = precision.format.from_word(rs1, cpu.resolve_mode(mode))
    cpu[frd] = precision.box(cpu.accrue_flags(result))


@declare_precisions(
    "fcvt.wu.{}",
    encode_operation(0b11000, rs2=1),
    (RD, FRS1, MODE),
    "rd = frs1 rounded to an unsigned integer",
)
def convert_to_unsigned(precision: Precision, cpu: Rv32Cpu, rd: Value, frs1: Value, mode: int) -> None:
    result = precision.format.to_word(precision.unbox(frs1), cpu.resolve_mode(mode), is_signed=False)
    cpu[rd] = cpu.accrue_flags(result)


@declare_precisions(
    "fcvt.{}.wu", encode_operation(0b11010, rs2=1), (FRD, RS1, MODE), "frd = the unsigned integer rs1"
)
def convert_from_unsigned(precision: Precision, cpu: Rv32Cpu, frd: Value, rs1: Value, mode: int) -> None:
    result = precision.format.from_word(rs1, cpu.resolve_mode(mode), is_signed=False)
    cpu[frd] = precision.box(cpu.accrue_flags(result))
