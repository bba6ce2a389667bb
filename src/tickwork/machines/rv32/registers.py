"""The registers of RV32, their names, and their roles in the standard calling convention."""

from itertools import count

from tickwork.ir.nodes import Var
from tickwork.ir.operations import INT, WORD, Type
from tickwork.isa.declarations import NameTable
from tickwork.risc.abi import Abi

_slots = count()


def _declare_registers(names: str, register_type: Type) -> tuple[Var, ...]:
    """Return a variable of `register_type` for each of the space-separated `names`, in the next slots."""
    return tuple(Var(name=name, type=register_type, slot=next(_slots)) for name in names.split())


def _list_spellings(registers: tuple[Var, ...], prefix: str) -> dict[str, int]:
    """Return the number of each of `registers` by its ABI name, and by `prefix` and that number."""
    abi_names = {register.name: number for number, register in enumerate(registers)}
    return abi_names | {f"{prefix}{number}": number for number in range(len(registers))}


X = _declare_registers(
    "zero ra sp gp tp t0 t1 t2 s0 s1 a0 a1 a2 a3 a4 a5 a6 a7 s2 s3 s4 s5 s6 s7 s8 s9 s10 s11 t3 t4 t5 t6",
    WORD,
)
# Each holds 64 bits. A single is NaN-boxed: its upper 32 bits are ones.
F = _declare_registers(
    "ft0 ft1 ft2 ft3 ft4 ft5 ft6 ft7 fs0 fs1 fa0 fa1 fa2 fa3 fa4 fa5 fa6 fa7 "
    "fs2 fs3 fs4 fs5 fs6 fs7 fs8 fs9 fs10 fs11 ft8 ft9 ft10 ft11",
    INT,
)
FFLAGS, FRM = _declare_registers("fflags frm", WORD)
TRAP_REGISTERS = _declare_registers("ustatus uie utvec uscratch uepc ucause utval uip", WORD)
USTATUS, UIE, UTVEC, USCRATCH, UEPC, UCAUSE, UTVAL, UIP = TRAP_REGISTERS

ZERO, RA, SP, GP = X[:4]
A = X[10:18]
FA = F[10:18]

INTEGER_NAMES = NameTable("integer register", _list_spellings(X, "x") | {"fp": 8})
FLOAT_NAMES = NameTable("floating-point register", _list_spellings(F, "f"))

ABI = Abi(
    groups={"general": X, "float": F, "control": (FFLAGS, FRM, *TRAP_REGISTERS)},
    aliases={
        spelling: registers[number].name
        for registers, table in ((X, INTEGER_NAMES), (F, FLOAT_NAMES))
        for spelling, number in table.numbers.items()
        if spelling != registers[number].name
    },
    zero=ZERO,
    return_address=RA,
    stack_pointer=SP,
    global_pointer=GP,
    frame_pointer=X[8],
    arguments=(*A, *FA),
    results=(*A[:2], *FA[:2]),
    callee_saved=(*X[8:10], *X[18:28], *F[8:10], *F[18:28]),
    temporaries=(*X[5:8], *X[28:], *F[:8], *F[28:]),
    float_registers=F,
    internal_groups=("control",),
)
