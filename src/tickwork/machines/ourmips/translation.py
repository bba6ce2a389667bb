"""Translates one MIPS instruction into OurMIPS lines that compute the same result, for use in hints.

The operands are in MIPS order, with the destination first. Every line assembles in every dialect, so numbers
are written as decimals from -32768 to 32767. A translation may overwrite one more register, `at`, as a MIPS
assembler's does. An instruction for which no exact translation exists has none.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

from tickwork.machines.ourmips.instructions import N
from tickwork.machines.ourmips.registers import ZERO, parse_register

SCRATCH_REGISTER = "at"
_WORD_BITS = 32
# A word may be written as a signed or as an unsigned number.
WORD_VALUES = range(-(2**31), 2**32)


class Register(NamedTuple):
    """The register `number`, which the source spells as `text`."""

    text: str
    number: int


class Immediate(NamedTuple):
    """A constant operand, which may be wider than the 16-bit immediate field."""

    value: int
    # The alias that stands for `value`, if the program used one.
    alias: str | None = None


class Name(NamedTuple):
    """A label, or a macro parameter, whose kind and value depend on the call."""

    text: str
    is_parameter: bool = False


type Operand = Register | Immediate | Name


class Translation(NamedTuple):
    """OurMIPS source `lines`, and whether they overwrite the scratch register."""

    lines: list[str]
    uses_scratch: bool = False


class _UntranslatableError(Exception):
    """The operands do not fit the instruction, or no exact translation is known for them."""


def to_signed(value: int, width: int = _WORD_BITS) -> int:
    """Return the low `width` bits of `value` as a two's complement number."""
    sign_bit = 1 << (width - 1)
    return (value + sign_bit) % (2 * sign_bit) - sign_bit


def format_short_immediate(immediate: Immediate) -> str | None:
    """Return the text of the 16-bit immediate that sign-extends to the word `immediate`, or None."""
    value = to_signed(immediate.value)
    if immediate.value not in WORD_VALUES or value not in N.value_range:
        return None
    return immediate.alias if immediate.alias and value == immediate.value else str(value)


def build_constant_load(register: str, immediate: Immediate) -> list[str]:
    """Return the lines that set `register` to the 32-bit `immediate`, and change no other register."""
    if text := format_short_immediate(immediate):
        return [f"addi zero {register} {text}"]
    low = to_signed(immediate.value, N.width)
    # `addi` sign-extends the low half, so the high half compensates for that.
    high = to_signed((immediate.value - low) >> N.width, N.width)
    lines = [f"addi zero {register} {high}", f"shli {register} {register} {N.width}"]
    return [*lines, f"addi {register} {register} {low}"] if low else lines


class _Builder:
    """Collects the lines of one translation, and checks each operand as it is used."""

    def __init__(self, operands: Sequence[Operand]) -> None:
        self._operands = operands
        self.lines: list[str] = []
        self.uses_scratch = False

    def emit(self, mnemonic: str, *operands: Operand | str | int) -> None:
        """Append a line. Each `Operand` in `operands` must be able to stand for a register."""
        texts = [
            str(operand) if isinstance(operand, str | int) else _format_register(operand)
            for operand in operands
        ]
        self.lines.append(" ".join([mnemonic, *texts]))

    def reserve_scratch(self) -> str:
        """Return the scratch register, unless an operand is or may be that register."""
        for operand in self._operands:
            if isinstance(operand, Register) and operand.number == parse_register(SCRATCH_REGISTER):
                raise _UntranslatableError
            if isinstance(operand, Name) and operand.is_parameter:
                raise _UntranslatableError
        if self.uses_scratch:
            raise _UntranslatableError
        self.uses_scratch = True
        return SCRATCH_REGISTER

    def load_operand(self, operand: Operand, free_register: Register | None = None) -> str:
        """Return a register that holds `operand`. A constant goes to `free_register`, or else to scratch."""
        if isinstance(operand, Register):
            return operand.text
        if isinstance(operand, Name):
            raise _UntranslatableError
        if operand.value == 0:
            return "zero"
        register = free_register.text if free_register else self.reserve_scratch()
        self.lines += build_constant_load(register, operand)
        return register


def _format_register(operand: Operand) -> str:
    if isinstance(operand, Register) or (isinstance(operand, Name) and operand.is_parameter):
        return operand.text
    raise _UntranslatableError


def _format_label(operand: Operand) -> str:
    if not isinstance(operand, Name):
        raise _UntranslatableError
    return operand.text


def _require_immediate(operand: Operand, valid_values: range) -> int:
    """Return the constant `operand`, or raise `_UntranslatableError` if it is not in `valid_values`."""
    if not isinstance(operand, Immediate) or operand.value not in valid_values:
        raise _UntranslatableError
    return operand.value


def _find_free_register(destination: Operand, source: Operand) -> Register | None:
    """Return `destination` if it can hold a temporary value without overwriting `source`."""
    if isinstance(destination, Register) and isinstance(source, Register):
        return None if destination.number in (ZERO, source.number) else destination
    return None


def _translate_move(builder: _Builder, destination: Operand, source: Operand) -> None:
    if isinstance(source, Immediate):
        builder.lines += build_constant_load(_format_register(destination), source)
    else:
        builder.emit("add", "zero", source, destination)


def _translate_li(builder: _Builder, destination: Operand, value: Operand) -> None:
    _require_immediate(value, WORD_VALUES)
    _translate_move(builder, destination, value)


def _translate_lui(builder: _Builder, destination: Operand, value: Operand) -> None:
    _translate_move(
        builder, destination, Immediate(_require_immediate(value, range(1 << N.width)) << N.width)
    )


def _translate_unary(mnemonic: str, builder: _Builder, destination: Operand, source: Operand) -> None:
    builder.emit(mnemonic, "zero", source, destination)


def _translate_binary(mnemonic: str, builder: _Builder, destination: Operand, a: Operand, b: Operand) -> None:
    short_immediate = format_short_immediate(b) if isinstance(b, Immediate) else None
    if short_immediate and mnemonic in ("add", "sub"):
        builder.emit(f"{mnemonic}i", a, destination, short_immediate)
    else:
        builder.emit(mnemonic, a, builder.load_operand(b, _find_free_register(destination, a)), destination)


def _translate_negated(
    mnemonic: str, builder: _Builder, destination: Operand, a: Operand, b: Operand
) -> None:
    _translate_binary(mnemonic, builder, destination, a, b)
    builder.emit("xnor", "zero", destination, destination)


def _translate_shift(mnemonic: str, builder: _Builder, destination: Operand, a: Operand, b: Operand) -> None:
    if isinstance(b, Register):
        builder.emit(mnemonic, a, b, destination)
    else:
        builder.emit(f"{mnemonic}i", a, destination, _require_immediate(b, range(_WORD_BITS)))


def _translate_arithmetic_shift(builder: _Builder, destination: Operand, a: Operand, b: Operand) -> None:
    """Shift logically, then sign-extend with `(x ^ m) - m`, where `m` marks the shifted sign bit."""
    mask = builder.reserve_scratch()
    builder.emit("addi", "zero", mask, 1)
    if isinstance(b, Register):
        builder.emit("rori", mask, mask, 1)
        builder.emit("shr", mask, b, mask)
    else:
        builder.emit("shli", mask, mask, _WORD_BITS - 1 - _require_immediate(b, range(_WORD_BITS)))
    _translate_shift("shr", builder, destination, a, b)
    builder.emit("xor", destination, mask, destination)
    builder.emit("sub", destination, mask, destination)


def _translate_branch(
    mnemonics: Sequence[str], is_swapped: bool, builder: _Builder, a: Operand, b: Operand, label: Operand
) -> None:
    """Emit one branch for each of `mnemonics`, so that the jump is taken if any of them holds."""
    sources = [_format_register(a), builder.load_operand(b)]
    for mnemonic in mnemonics:
        builder.emit(mnemonic, *(reversed(sources) if is_swapped else sources), _format_label(label))


def _translate_zero_branch(
    mnemonics: Sequence[str], is_swapped: bool, builder: _Builder, a: Operand, label: Operand
) -> None:
    _translate_branch(mnemonics, is_swapped, builder, a, Immediate(0), label)


def _translate_call(builder: _Builder, target: Operand) -> None:
    builder.lines += ["ldpc ra", "addi ra ra 3", f"jmp {_format_label(target)}"]


def _translate_indirect_call(builder: _Builder, target: Operand) -> None:
    if not isinstance(target, Register) or target.number == parse_register("ra"):
        raise _UntranslatableError
    builder.lines += ["ldpc ra", "addi ra ra 3", f"stpc {target.text}"]


def _translate_access(
    mnemonic: str, builder: _Builder, value: Operand, offset: Operand, base: Operand
) -> None:
    short_offset = format_short_immediate(offset) if isinstance(offset, Immediate) else None
    if short_offset is None:
        raise _UntranslatableError
    builder.emit(mnemonic, base, value, short_offset)


# For each comparison: the OurMIPS branches that together make it, and whether their operands are swapped.
_COMPARISONS = {
    "beq": (["beq"], False),
    "bne": (["bneq"], False),
    "bgt": (["bgt"], False),
    "blt": (["bgt"], True),
    "bge": (["bgt", "beq"], False),
    "ble": (["bgt", "beq"], True),
}

# The mnemonics, their operand count and their translator. RISC-V and ARM spellings are included.
_TRANSLATORS: list[tuple[str, int, Callable[..., None]]] = [
    ("nop", 0, lambda builder: builder.emit("add", "zero", "zero", "zero")),
    ("li", 2, _translate_li),
    ("lui", 2, _translate_lui),
    ("move mov mv", 2, _translate_move),
    ("neg negu", 2, partial(_translate_unary, "sub")),
    ("not", 2, partial(_translate_unary, "xnor")),
    ("add addu addiu", 3, partial(_translate_binary, "add")),
    ("sub subu subiu", 3, partial(_translate_binary, "sub")),
    ("and andi", 3, partial(_translate_binary, "and")),
    ("or ori orr", 3, partial(_translate_binary, "or")),
    ("xor xori eor", 3, partial(_translate_binary, "xor")),
    ("xnor xnori", 3, partial(_translate_binary, "xnor")),
    ("nor", 3, partial(_translate_negated, "or")),
    ("nand", 3, partial(_translate_negated, "and")),
    ("shl sll sllv slli lsl", 3, partial(_translate_shift, "shl")),
    ("shr srl srlv srli lsr", 3, partial(_translate_shift, "shr")),
    ("rol rotl", 3, partial(_translate_shift, "rol")),
    ("ror rotr rotrv", 3, partial(_translate_shift, "ror")),
    ("sra srav srai asr", 3, _translate_arithmetic_shift),
    ("lw ldd", 3, partial(_translate_access, "ldd")),
    ("sw sto", 3, partial(_translate_access, "sto")),
    ("j b", 1, lambda builder, label: builder.emit("jmp", _format_label(label))),
    ("jr", 1, lambda builder, register: builder.emit("stpc", register)),
    ("ret", 0, lambda builder: builder.emit("stpc", "ra")),
    ("jal bal call", 1, _translate_call),
    ("jalr", 1, _translate_indirect_call),
    ("bneq", 3, partial(_translate_branch, *_COMPARISONS["bne"])),
    *((name, 3, partial(_translate_branch, *rule)) for name, rule in _COMPARISONS.items()),
    *((f"{name}z", 2, partial(_translate_zero_branch, *rule)) for name, rule in _COMPARISONS.items()),
]
_BY_MNEMONIC = {
    mnemonic: (operand_count, translator)
    for mnemonics, operand_count, translator in _TRANSLATORS
    for mnemonic in mnemonics.split()
}


def translate_instruction(mnemonic: str, operands: Sequence[Operand]) -> Translation | None:
    """Return the translation of the lower-case `mnemonic` with `operands`, or None if there is none.

    The operands of a load or store are the value register, the offset and the base register.
    """
    if mnemonic not in _BY_MNEMONIC:
        return None
    operand_count, translator = _BY_MNEMONIC[mnemonic]
    if len(operands) != operand_count:
        return None
    if any(isinstance(operand, Immediate) and operand.value not in WORD_VALUES for operand in operands):
        return None
    builder = _Builder(operands)
    try:
        translator(builder, *operands)
    except _UntranslatableError:
        return None
    return Translation(builder.lines, builder.uses_scratch)
