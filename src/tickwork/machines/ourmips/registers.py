"""The register file, and every accepted spelling of a register's name."""

from tickwork.ir.nodes import Const, Var
from tickwork.ir.operations import BOOL, WORD
from tickwork.isa.values import Value

REGISTER_NAMES = (
    *("zero", "at", "v0", "v1", "a0", "a1", "a2", "a3"),
    *("t0", "t1", "t2", "t3", "t4", "t5", "t6", "t7"),
    *("s0", "s1", "s2", "s3", "s4", "s5", "s6", "s7"),
    *("t8", "t9", "k0", "k1", "gp", "sp", "s8", "ra"),
)
ZERO = REGISTER_NAMES.index("zero")
SP = REGISTER_NAMES.index("sp")
STACK_TOP = 0x7FFFFFFF

REGISTERS = tuple(Var(f"r{number}", number, WORD) for number in range(len(REGISTER_NAMES)))
OVERFLOW = Var("overflow", len(REGISTER_NAMES), BOOL, transient=True)
# The operand that a semantics function receives for each register. `zero` is a constant.
REGISTER_VALUES = (Value(Const(0, WORD)), *map(Value, REGISTERS[1:]))

_SPELLINGS = {
    sigil + spelling: number
    for number, name in [*enumerate(REGISTER_NAMES), (REGISTER_NAMES.index("s8"), "fp")]
    for spelling in (name, f"r{number}", f"r[{number}]")
    for sigil in ("", "$")
} | {f"${number}": number for number in range(len(REGISTER_NAMES))}


def parse_register(spelling: str) -> int | None:
    """Return the number of the register that `spelling` names, or None if it names none."""
    return _SPELLINGS.get(spelling.lower())
