"""The initial state of OurMIPS: every register but `zero` and `sp` holds a seeded random word."""

__lazy_modules__ = ["tickwork.machines.ourmips.memory_file"]

from collections.abc import Sequence
from typing import Any

from tickwork.errors import UsageError
from tickwork.ir.operations import convert_user_word
from tickwork.isa.loader import Loader, MemoryFileReader
from tickwork.machines.ourmips.memory_file import read_memory_file
from tickwork.machines.ourmips.registers import REGISTER_NAMES, REGISTERS, SP, STACK_TOP, ZERO, parse_register
from tickwork.syntax.diagnostics import quote


class OurMipsLoader(Loader):
    """Accepts every spelling of a register's name."""

    uses_seed = True
    uninitialized_registers = tuple(register for register in REGISTERS if register.slot not in (ZERO, SP))

    def create_values(self, random_words: Sequence[int]) -> list[object]:
        has_overflowed = False
        values: list[object] = [*random_words[: len(REGISTERS)], has_overflowed]
        values[ZERO] = 0
        values[SP] = STACK_TOP
        return values

    def set_register(self, values: list[Any], name: str, value: int) -> str:
        number = parse_register(name)
        if number is None:
            raise UsageError(
                f"{quote(name)} is not a register; they are r0 to r31, or {', '.join(REGISTER_NAMES)}"
            )
        if number == ZERO:
            raise UsageError(f"{quote(name)} always holds 0")
        values[number] = convert_user_word(value, f"the value of {name}")
        return REGISTERS[number].name

    @property
    def memory_file_reader(self) -> MemoryFileReader:
        return read_memory_file
