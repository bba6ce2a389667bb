"""Declares every statement of the register machine: its operands, manual text and semantics."""

from collections.abc import Callable

from tickwork.isa.cpu import Cpu
from tickwork.isa.declarations import InstructionSet, Kind, Operand
from tickwork.isa.values import Value

INSTRUCTIONS = InstructionSet()
# The source syntax of each mnemonic, as a format string whose fields are the operand names.
SYNTAX_TEMPLATES = {
    "+": "{r}+ -> {t}",
    "-": "{r}- -> {t}, {u}",
    "init": "init {r} {n} -> {t}",
    "halt": "halt {why}",
    "goto": "goto {t}",
    "eval": "eval {what} {r} ::= {e}; -> {t}",
}

R = Operand("r", Kind.REGISTER)
T = Operand("t", Kind.LABEL)
U = Operand("u", Kind.LABEL)
N = Operand("n", Kind.NUMBER)
# The reason of a `halt`, and the description of an `eval`.
REASON = Operand("why", Kind.TEXT)
DESCRIPTION = Operand("what", Kind.TEXT)
E = Operand("e", Kind.EXPRESSION)


@INSTRUCTIONS.declare("+", 0, (R, T), "add 1 to r, and go to t")
def increment(cpu: Cpu, r: Value, t: int) -> None:
    cpu[r] = r + 1
    cpu.jump(t)


@INSTRUCTIONS.declare("-", 0, (R, T, U), "if r is above 0, subtract 1 and go to t; otherwise go to u")
def decrement(cpu: Cpu, r: Value, t: int, u: int) -> None:
    cpu.only_if(r > 0, otherwise=u)
    cpu[r] = r - 1
    cpu.jump(t)


@INSTRUCTIONS.declare("init", 0, (R, N, T), "set r to n, and go to t. It is not a step")
def initialize(cpu: Cpu, r: Value, n: Value, t: int) -> None:
    cpu.cost = 0
    cpu[r] = n
    cpu.jump(t)


@INSTRUCTIONS.declare(
    "halt", 0, (REASON,), "stop, with `Halt` as the reason unless one is given. It is not a step"
)
def halt(cpu: Cpu, why: str) -> None:
    cpu.cost = 0
    cpu.halt(why)


@INSTRUCTIONS.declare("goto", 0, (T,), "go to t")
def jump(cpu: Cpu, t: int) -> None:
    cpu.jump(t)


@INSTRUCTIONS.declare(
    "eval", 0, (DESCRIPTION, R, E, T), "set r to the value of the expression e, and go to t"
)
def evaluate(cpu: Cpu, what: str, r: Value, e: Callable[[Cpu], Value], t: int) -> None:
    cpu[r] = e(cpu)
    cpu.jump(t)
