"""Hints for the mnemonics and the operand syntax of other assembly languages."""

__lazy_modules__ = ["tickwork.syntax.operand_syntax"]

from tickwork.syntax.diagnostics import index_hints_by_word
from tickwork.syntax.operand_syntax import OperandSyntax

OPERAND_SYNTAX = OperandSyntax(
    arithmetic_hint="write the result as one number, or compute it in a slot with `add`, `sub` or `mul`",
    negation_hint="to negate it, subtract it from 0, as in `sub 0, value, result`",
)

# Each key lists foreign mnemonics. The hint replaces a spelling suggestion, which would change the meaning.
_HINTS = {
    "mov move li load set copy": "`store v, d` copies the value v to the slot d",
    "jmp jump goto j b": "`cnt label` jumps to the label",
    "jz jnz je jne beq bne cne cneq cnz": (
        "`ceq a, label` jumps if a is 0, and `cgt` and `clt` if it is above or below 0"
    ),
    "call jal": "`apply f, argument, result` calls the function f",
    "and or xor not shl shr": "NIP has no logical or bit operations: use `add`, `mul`, `div` and `mod`",
    "inc dec neg addi subi": "`add a, b, d` and `sub a, b, d` take numbers as well as slots",
    "halt exit stop": "the program ends when `main` returns, as with `ret 0`",
    "push pop": "NIP has no stack of values: keep each one in a `slot`",
}
HINT_BY_MNEMONIC = index_hints_by_word(_HINTS)
