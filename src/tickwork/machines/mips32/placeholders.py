"""The names that the patterns and templates of the pseudo-instructions use."""

from tickwork.assembler.description import Relocation
from tickwork.isa.declarations import Kind, Operand
from tickwork.machines.mips32.registers import FLOAT_NAMES, GENERAL_NAMES

PLACEHOLDERS = {
    operand.name: operand
    for operand in (
        *(Operand(name, Kind.REGISTER, names=GENERAL_NAMES) for name in ("rd", "rs", "rt", "base")),
        Operand("ft", Kind.REGISTER, names=FLOAT_NAMES),
        Operand("u5", Kind.NUMBER, width=5),
        Operand("s16", Kind.NUMBER, width=16, signed=True),
        Operand("u16", Kind.NUMBER, width=16),
        Operand("i32", Kind.NUMBER, width=32, signed=True),
        Operand("label", Kind.LABEL),
        Operand("address", Kind.ADDRESS),
        Operand("single", Kind.SINGLE),
        Operand("double", Kind.DOUBLE),
    )
}

RELOCATIONS = {
    # `%lo` is sign-extended when it is used, so `%hi` is rounded to compensate.
    "hi": Relocation(lambda value: (value + 0x8000) >> 16 & 0xFFFF),
    "lo": Relocation(lambda value: ((value & 0xFFFF) ^ 0x8000) - 0x8000),
}


def load_word(expression: str, register: str = "$at") -> str:
    """Return the template that loads the 32-bit value of `expression` into `register`, through `$at`."""
    return f"lui $at, {expression} >> 16; ori {register}, $at, {expression}"
