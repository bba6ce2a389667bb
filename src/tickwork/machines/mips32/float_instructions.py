"""Declares the instructions of coprocessor 1, the floating-point unit.

Most exist in two precisions, so a function also receives the `Precision` that reads and writes its registers.
A double occupies an even register, which has its low word, and the next one.
"""

__lazy_modules__ = ["tickwork.isa.floats", "tickwork.ir.softfloat"]

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from tickwork.ir.nodes import Const, FaultCause, Var
from tickwork.ir.operations import WORD
from tickwork.ir.softfloat import RoundingMode
from tickwork.isa.declarations import InstructionSet, Operand, Semantics
from tickwork.isa.floats import DOUBLE, SINGLE, FloatFormat
from tickwork.isa.values import Value
from tickwork.machines.mips32.cpu import Mips32Cpu
from tickwork.machines.mips32.encoding import (
    BASE,
    BRANCH_TARGET,
    FD,
    FS,
    FT,
    OFFSET,
    RD,
    RS,
    RT,
    TESTED_FLAG,
    WRITTEN_FLAG,
    encode_coprocessor,
    encode_opcode,
    encode_special,
)
from tickwork.machines.mips32.registers import CONDITION_FLAGS, FLOAT_REGISTERS
from tickwork.risc.cpu import RiscCpu

FLOAT_INSTRUCTIONS = InstructionSet()

_MAX_WORD = 2**31 - 1
_WORD_SELECTOR = 0x14
# An instruction that tests a flag has this bit if it acts when the flag is set.
_IF_SET = 1 << 16


class Precision(NamedTuple):
    """A format of the registers. `suffix` ends a mnemonic, and `selector` is its code in the field `rs`."""

    suffix: str
    selector: int
    is_double: bool

    @property
    def format(self) -> FloatFormat:
        """The arithmetic in this precision."""
        return DOUBLE if self.is_double else SINGLE

    def read(self, cpu: RiscCpu, register: Value) -> Value:
        """Return the bits of the number in `register`."""
        return register.pack_with_high(_get_high_register(cpu, register)) if self.is_double else register

    def write(self, cpu: RiscCpu, register: Value, bits: Value) -> None:
        """Write the number with `bits` to `register`."""
        cpu[register] = bits.as_word()
        if self.is_double:
            cpu[_get_high_register(cpu, register)] = bits.get_high_word()


SINGLE_PRECISION = Precision("s", 0x10, is_double=False)
DOUBLE_PRECISION = Precision("d", 0x11, is_double=True)


def _get_high_register(cpu: RiscCpu, register: Value) -> Value:
    """Return the register that pairs with `register`. As in MARS, an odd one faults when the step runs."""
    assert isinstance(register.expression, Var)
    number = FLOAT_REGISTERS.index(register.expression)
    if number % 2:
        cpu.raise_exception(
            FaultCause.ILLEGAL_INSTRUCTION,
            f"a double needs an even register, but $f{number} is odd",
            f"a double occupies a pair, such as $f{number - 1} and $f{number}, and is named by the first",
        )
    return Value(FLOAT_REGISTERS[number ^ 1])


def _test_flag(flag: int) -> Value:
    """Return whether the condition flag with the number `flag` is set."""
    return Value(CONDITION_FLAGS[flag]) != 0


def instruction(
    mnemonic: str, bits: int, operands: tuple[Operand, ...], manual: str
) -> Callable[[Semantics], Semantics]:
    """Like `InstructionSet.declare`. If `operands` has a flag, a second form omits it and uses flag 0."""

    def add_declarations(semantics: Semantics) -> Semantics:
        for index, operand in enumerate(operands):
            if operand in (TESTED_FLAG, WRITTEN_FLAG):
                other_operands = operands[:index] + operands[index + 1 :]
                declare = FLOAT_INSTRUCTIONS.declare(
                    mnemonic, bits, other_operands, manual.replace("the flag", "flag 0")
                )
                declare(partial(_supply_flag_zero, semantics, index))
        return FLOAT_INSTRUCTIONS.declare(mnemonic, bits, operands, manual)(semantics)

    return add_declarations


def _supply_flag_zero(semantics: Semantics, index: int, cpu: RiscCpu, *arguments: Value | int) -> None:
    """Call `semantics` with `cpu` and `arguments`, and with 0 inserted as the operand `index`."""
    semantics(cpu, *arguments[:index], 0, *arguments[index:])


def in_both_precisions(
    stem: str, function: int, operands: tuple[Operand, ...], manual: str
) -> Callable[[Semantics], Semantics]:
    """Like `instruction`, for `stem.s` and `stem.d` with the `function` code."""

    def add_declarations(semantics: Semantics) -> Semantics:
        for precision in SINGLE_PRECISION, DOUBLE_PRECISION:
            bits = encode_coprocessor(1, precision.selector, function)
            instruction(f"{stem}.{precision.suffix}", bits, operands, manual)(partial(semantics, precision))
        return semantics

    return add_declarations


# Arithmetic


@in_both_precisions("add", 0x00, (FD, FS, FT), "fd = fs + ft")
def add(precision: Precision, cpu: RiscCpu, fd: Value, fs: Value, ft: Value) -> None:
    result = precision.format.add(precision.read(cpu, fs), precision.read(cpu, ft))
    precision.write(cpu, fd, result.value)


@in_both_precisions("sub", 0x01, (FD, FS, FT), "fd = fs - ft")
def subtract(precision: Precision, cpu: RiscCpu, fd: Value, fs: Value, ft: Value) -> None:
    result = precision.format.subtract(precision.read(cpu, fs), precision.read(cpu, ft))
    precision.write(cpu, fd, result.value)


@in_both_precisions("mul", 0x02, (FD, FS, FT), "fd = fs * ft")
def multiply(precision: Precision, cpu: RiscCpu, fd: Value, fs: Value, ft: Value) -> None:
    result = precision.format.multiply(precision.read(cpu, fs), precision.read(cpu, ft))
    precision.write(cpu, fd, result.value)


@in_both_precisions("div", 0x03, (FD, FS, FT), "fd = fs / ft")
def divide(precision: Precision, cpu: RiscCpu, fd: Value, fs: Value, ft: Value) -> None:
    result = precision.format.divide(precision.read(cpu, fs), precision.read(cpu, ft))
    precision.write(cpu, fd, result.value)


@in_both_precisions("sqrt", 0x04, (FD, FS), "fd = the square root of fs")
def compute_square_root(precision: Precision, cpu: RiscCpu, fd: Value, fs: Value) -> None:
    precision.write(cpu, fd, precision.format.square_root(precision.read(cpu, fs)).value)


@in_both_precisions("abs", 0x05, (FD, FS), "fd = abs(fs)")
def clear_sign(precision: Precision, cpu: RiscCpu, fd: Value, fs: Value) -> None:
    precision.write(cpu, fd, precision.format.clear_sign(precision.read(cpu, fs)))


@in_both_precisions("neg", 0x07, (FD, FS), "fd = -fs")
def negate(precision: Precision, cpu: RiscCpu, fd: Value, fs: Value) -> None:
    precision.write(cpu, fd, precision.format.negate(precision.read(cpu, fs)))


# Conversions


@in_both_precisions("round.w", 0x0C, (FD, FS), "fd = the word nearest to fs; a tie gives the even one")
def round_to_nearest(precision: Precision, cpu: RiscCpu, fd: Value, fs: Value) -> None:
    cpu[fd] = _round_to_word(precision, precision.read(cpu, fs), RoundingMode.NEAREST_EVEN)


@in_both_precisions("trunc.w", 0x0D, (FD, FS), "fd = fs rounded toward zero, as a word")
def round_toward_zero(precision: Precision, cpu: RiscCpu, fd: Value, fs: Value) -> None:
    cpu[fd] = _round_to_word(precision, precision.read(cpu, fs), RoundingMode.TOWARD_ZERO)


@in_both_precisions("ceil.w", 0x0E, (FD, FS), "fd = fs rounded up, as a word")
def round_up(precision: Precision, cpu: RiscCpu, fd: Value, fs: Value) -> None:
    cpu[fd] = _round_to_word(precision, precision.read(cpu, fs), RoundingMode.UP)


@in_both_precisions("floor.w", 0x0F, (FD, FS), "fd = fs rounded down, as a word")
def round_down(precision: Precision, cpu: RiscCpu, fd: Value, fs: Value) -> None:
    cpu[fd] = _round_to_word(precision, precision.read(cpu, fs), RoundingMode.DOWN)


def _round_to_word(precision: Precision, number: Value, mode: RoundingMode) -> Value:
    """Return `number` rounded by `mode`. A NaN, and any number out of range, gives the largest word."""
    minimum = precision.format.from_word(Value(Const(-_MAX_WORD - 1, WORD))).value
    is_too_low = precision.format.is_less(number, minimum).value
    return is_too_low.select(_MAX_WORD, precision.format.to_word(number, mode).value)


@in_both_precisions("cvt.w", 0x24, (FD, FS), "fd = fs rounded toward zero, as a word; saturates; NaN gives 0")
def convert_to_word(precision: Precision, cpu: RiscCpu, fd: Value, fs: Value) -> None:
    number = precision.read(cpu, fs)
    word = precision.format.to_word(number, RoundingMode.TOWARD_ZERO).value
    cpu[fd] = precision.format.is_nan(number).select(0, word)


@instruction(
    "cvt.s.w", encode_coprocessor(1, _WORD_SELECTOR, 0x20), (FD, FS), "fd = the word fs, as a single"
)
def convert_word_to_single(cpu: RiscCpu, fd: Value, fs: Value) -> None:
    cpu[fd] = SINGLE.from_word(fs).value


@instruction(
    "cvt.d.w", encode_coprocessor(1, _WORD_SELECTOR, 0x21), (FD, FS), "fd = the word fs, as a double"
)
def convert_word_to_double(cpu: RiscCpu, fd: Value, fs: Value) -> None:
    DOUBLE_PRECISION.write(cpu, fd, DOUBLE.from_word(fs).value)


@instruction(
    "cvt.s.d",
    encode_coprocessor(1, DOUBLE_PRECISION.selector, 0x20),
    (FD, FS),
    "fd = the double fs, as a single",
)
def convert_double_to_single(cpu: RiscCpu, fd: Value, fs: Value) -> None:
    cpu[fd] = SINGLE.from_other_format(DOUBLE_PRECISION.read(cpu, fs)).value


@instruction(
    "cvt.d.s",
    encode_coprocessor(1, SINGLE_PRECISION.selector, 0x21),
    (FD, FS),
    "fd = the single fs, as a double",
)
def convert_single_to_double(cpu: RiscCpu, fd: Value, fs: Value) -> None:
    DOUBLE_PRECISION.write(cpu, fd, DOUBLE.from_other_format(fs).value)


# Comparisons, which are false for a NaN, and the branches on their results


@in_both_precisions("c.eq", 0x32, (WRITTEN_FLAG, FS, FT), "the flag = whether fs = ft")
def compare_equal(precision: Precision, cpu: RiscCpu, flag: int, fs: Value, ft: Value) -> None:
    result = precision.format.is_equal(precision.read(cpu, fs), precision.read(cpu, ft))
    cpu[Value(CONDITION_FLAGS[flag])] = result.value.as_word()


@in_both_precisions("c.lt", 0x3C, (WRITTEN_FLAG, FS, FT), "the flag = whether fs < ft")
def compare_less(precision: Precision, cpu: RiscCpu, flag: int, fs: Value, ft: Value) -> None:
    result = precision.format.is_less(precision.read(cpu, fs), precision.read(cpu, ft))
    cpu[Value(CONDITION_FLAGS[flag])] = result.value.as_word()


@in_both_precisions("c.le", 0x3E, (WRITTEN_FLAG, FS, FT), "the flag = whether fs <= ft")
def compare_less_or_equal(precision: Precision, cpu: RiscCpu, flag: int, fs: Value, ft: Value) -> None:
    result = precision.format.is_less_or_equal(precision.read(cpu, fs), precision.read(cpu, ft))
    cpu[Value(CONDITION_FLAGS[flag])] = result.value.as_word()


@instruction(
    "bc1f", encode_coprocessor(1, 0x08), (TESTED_FLAG, BRANCH_TARGET), "go to the label if the flag is clear"
)
def branch_if_clear(cpu: RiscCpu, flag: int, label: int) -> None:
    cpu.branch_to(~_test_flag(flag), label)


@instruction(
    "bc1t",
    encode_coprocessor(1, 0x08) | _IF_SET,
    (TESTED_FLAG, BRANCH_TARGET),
    "go to the label if the flag is set",
)
def branch_if_set(cpu: RiscCpu, flag: int, label: int) -> None:
    cpu.branch_to(_test_flag(flag), label)


# Moves


@in_both_precisions("mov", 0x06, (FD, FS), "fd = fs")
def move(precision: Precision, cpu: RiscCpu, fd: Value, fs: Value) -> None:
    precision.write(cpu, fd, precision.read(cpu, fs))


@in_both_precisions("movf", 0x11, (FD, FS, TESTED_FLAG), "fd = fs if the flag is clear")
def move_if_clear(precision: Precision, cpu: RiscCpu, fd: Value, fs: Value, flag: int) -> None:
    _move_if(precision, cpu, fd, fs, ~_test_flag(flag))


@in_both_precisions("movt", 0x11 | _IF_SET, (FD, FS, TESTED_FLAG), "fd = fs if the flag is set")
def move_if_set(precision: Precision, cpu: RiscCpu, fd: Value, fs: Value, flag: int) -> None:
    _move_if(precision, cpu, fd, fs, _test_flag(flag))


@in_both_precisions("movz", 0x12, (FD, FS, RT), "fd = fs if rt is 0")
def move_if_zero(precision: Precision, cpu: RiscCpu, fd: Value, fs: Value, rt: Value) -> None:
    _move_if(precision, cpu, fd, fs, rt == 0)


@in_both_precisions("movn", 0x13, (FD, FS, RT), "fd = fs if rt is not 0")
def move_unless_zero(precision: Precision, cpu: RiscCpu, fd: Value, fs: Value, rt: Value) -> None:
    _move_if(precision, cpu, fd, fs, rt != 0)


def _move_if(precision: Precision, cpu: RiscCpu, fd: Value, fs: Value, condition: Value) -> None:
    """Copy the number in `fs` to `fd` if `condition` holds."""
    precision.write(cpu, fd, condition.select(precision.read(cpu, fs), precision.read(cpu, fd)))


@instruction("movf", encode_special(0x01), (RD, RS, TESTED_FLAG), "rd = rs if the flag is clear")
def move_word_if_clear(cpu: RiscCpu, rd: Value, rs: Value, flag: int) -> None:
    cpu[rd] = _test_flag(flag).select(rd, rs)


@instruction("movt", encode_special(0x01) | _IF_SET, (RD, RS, TESTED_FLAG), "rd = rs if the flag is set")
def move_word_if_set(cpu: RiscCpu, rd: Value, rs: Value, flag: int) -> None:
    cpu[rd] = _test_flag(flag).select(rs, rd)


@instruction("mfc1", encode_coprocessor(1, 0x00), (RT, FS), "rt = the bits of fs")
def move_from_coprocessor(cpu: RiscCpu, rt: Value, fs: Value) -> None:
    cpu[rt] = fs


@instruction("mtc1", encode_coprocessor(1, 0x04), (RT, FS), "the bits of fs = rt")
def move_to_coprocessor(cpu: RiscCpu, rt: Value, fs: Value) -> None:
    cpu[fs] = rt


# Loads and stores


@instruction("lwc1", encode_opcode(0x31), (FT, OFFSET, BASE), "ft = the single at base + offset")
def load_single(cpu: RiscCpu, ft: Value, offset: int, base: Value) -> None:
    cpu[ft] = cpu.load(base + offset)


@instruction("swc1", encode_opcode(0x39), (FT, OFFSET, BASE), "the single at base + offset = ft")
def store_single(cpu: RiscCpu, ft: Value, offset: int, base: Value) -> None:
    cpu.store(base + offset, ft)


@instruction("ldc1", encode_opcode(0x35), (FT, OFFSET, BASE), "ft = the double at base + offset")
def load_double(cpu: Mips32Cpu, ft: Value, offset: int, base: Value) -> None:
    DOUBLE_PRECISION.write(cpu, ft, cpu.load(base + offset, width=8, alignment=cpu.double_alignment))


@instruction("sdc1", encode_opcode(0x3D), (FT, OFFSET, BASE), "the double at base + offset = ft")
def store_double(cpu: Mips32Cpu, ft: Value, offset: int, base: Value) -> None:
    cpu.store(base + offset, DOUBLE_PRECISION.read(cpu, ft), width=8, alignment=cpu.double_alignment)
