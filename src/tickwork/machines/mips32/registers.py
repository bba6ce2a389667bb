"""The registers of MIPS32, their spellings, and their roles in the o32 calling convention."""

from itertools import count

from tickwork.ir.nodes import Var
from tickwork.ir.operations import WORD
from tickwork.isa.declarations import NameTable
from tickwork.risc.abi import Abi

_slots = count()


def _declare_registers(*names: str) -> tuple[Var, ...]:
    """Return a word variable for each of `names`, in the next free slots."""
    return tuple(Var(name, next(_slots), WORD) for name in names)


def _number_names(prefix: str, name_count: int) -> list[str]:
    """Return `name_count` names that consist of `prefix` and a number from 0."""
    return [f"{prefix}{number}" for number in range(name_count)]


GENERAL_REGISTERS = _declare_registers(
    *("zero", "at", "v0", "v1"),
    *_number_names("a", 4),
    *_number_names("t", 8),
    *_number_names("s", 8),
    *("t8", "t9", "k0", "k1", "gp", "sp", "fp", "ra"),
)
HI, LO = _declare_registers("hi", "lo")
FLOAT_REGISTERS = _declare_registers(*_number_names("f", 32))
# Each flag is 0 or 1.
CONDITION_FLAGS = _declare_registers(*_number_names("fcc", 8))
BAD_ADDRESS, STATUS, CAUSE, EPC = _declare_registers("vaddr", "status", "cause", "epc")
CONTROL_REGISTERS = {8: BAD_ADDRESS, 12: STATUS, 13: CAUSE, 14: EPC}

_ALIASES = {
    **{str(number): register.name for number, register in enumerate(GENERAL_REGISTERS)},
    **{f"0{number}": register.name for number, register in enumerate(GENERAL_REGISTERS[:10])},
    "s8": "fp",
}
_NUMBERS_BY_NAME = {register.name: number for number, register in enumerate(GENERAL_REGISTERS)}

GENERAL_NAMES = NameTable(
    "general register",
    {f"${name}": _NUMBERS_BY_NAME[_ALIASES.get(name, name)] for name in [*_NUMBERS_BY_NAME, *_ALIASES]},
)
FLOAT_NAMES = NameTable("floating-point register", {f"$f{number}": number for number in range(32)})
# Programs write these by number, but MARS also takes the name of the general register with that number.
CONTROL_NAMES = NameTable(
    "coprocessor 0 register", {f"${number}": number for number in range(32)} | dict(GENERAL_NAMES.numbers)
)

ABI = Abi(
    groups={
        "General": (*GENERAL_REGISTERS, HI, LO),
        "Floating point": FLOAT_REGISTERS,
        "Condition flags": CONDITION_FLAGS,
        "Coprocessor 0": tuple(CONTROL_REGISTERS.values()),
    },
    float_registers=FLOAT_REGISTERS,
    internal_groups=("Condition flags", "Coprocessor 0"),
    aliases=_ALIASES,
    name_prefix="$",
    float_arguments=(FLOAT_REGISTERS[12], FLOAT_REGISTERS[14]),
    argument_home_bytes=16,
    zero=GENERAL_REGISTERS[0],
    global_pointer=GENERAL_REGISTERS[28],
    stack_pointer=GENERAL_REGISTERS[29],
    frame_pointer=GENERAL_REGISTERS[30],
    return_address=GENERAL_REGISTERS[31],
    arguments=(*GENERAL_REGISTERS[4:8], *FLOAT_REGISTERS[12:16]),
    results=(*GENERAL_REGISTERS[2:4], *FLOAT_REGISTERS[0:4]),
    callee_saved=(*GENERAL_REGISTERS[16:24], *GENERAL_REGISTERS[28:31], *FLOAT_REGISTERS[20:32]),
    temporaries=(
        *GENERAL_REGISTERS[8:16],
        *GENERAL_REGISTERS[24:26],
        *FLOAT_REGISTERS[4:12],
        *FLOAT_REGISTERS[16:20],
    ),
)
