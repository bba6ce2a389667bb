"""Hints for the mnemonics of other stack machines, and for Elixir code around a pasted list."""

__lazy_modules__ = ["tickwork.syntax.operand_syntax"]

import re

from tickwork.syntax.diagnostics import Diagnostic, create_fix, index_hints_by_word
from tickwork.syntax.operand_syntax import OperandSyntax
from tickwork.syntax.source import Source, Span

OPERAND_SYNTAX = OperandSyntax(
    arithmetic_hint="write the result as one number, or push both values and use `add`, `sub` or `mul`",
    negation_hint="to negate the top of the stack, push -1 and use `mul`",
)

# Each key lists foreign mnemonics. The hint replaces a spelling suggestion, which would change the meaning.
_HINTS = {
    "pop": "`drop` discards the top, and `store n` moves it to a local",
    "print out write": "`int 0` prints the top, and `inspect` also leaves it there",
    "read in input": "`int 1` reads an integer",
    "jnz jne je jeq jg jgt jge jl jlt jle jmpz jmpnz": "`jz` is the only branch: let it jump over a `jmp`",
    "ne neq": "use `eq`, and invert its result with `push 0` and `eq`",
    "le leq lte": "use `gt`, and invert its result with `push 0` and `eq`",
    "ge geq gte": "use `lt`, and invert its result with `push 0` and `eq`",
    "not": "`push 0` and `eq` turn 0 into 1, and any other integer into 0",
    "neg": "to negate the top, write `push -1` and `mul`",
    "inc dec": "write `push 1` or `push -1`, and then `add`",
    "and or xor shl shr": "there are no logical or bit operations: use `add`, `mul`, `div` and `mod`",
    "cmp": "compare with `eq`, `lt` or `gt`, which push 1 or 0",
    "mov move": "`store n` pops the top into local n, and `load n` pushes it again",
    "over rot dup2": "keep values in locals with `store n` and `load n`; `dup` and `swap` reach only the top",
}
HINT_BY_MNEMONIC = index_hints_by_word(_HINTS)

# Code outside strings and comments, up to a bracket that an atom follows.
_CODE_BEFORE_LIST = r'(?m)^[ \t]*+([^\n;#"\[{]*+)[\[{](?:\s|#[^\n]*+)*+:\w'
# A pipe operator after a closing bracket.
_CODE_AFTER_LIST = r"(?m)^[^\n;#\"]*[\]}]\s*+(\|>[^\n#]*+)"


def find_code_around_list(source: Source, is_list_notation: bool) -> Diagnostic | None:
    """Return the error for Elixir code in `source`, such as `StackMachine.execute [...]`, if it has any.

    If `source` starts with a list (`is_list_notation`), the code can only be a pipe after it.
    """
    text = source.text
    # These substring tests skip the slower regular expression for most programs.
    required_text = "|>" if is_list_notation else ":"
    if required_text not in text or ("[" not in text and "{" not in text):
        return None
    match = re.search(_CODE_AFTER_LIST if is_list_notation else _CODE_BEFORE_LIST, text)
    if match is None:
        return None
    span = Span(source, *match.span(1))
    hint = "a program is only the list, from `[` to `]`: delete the code around it"
    # With a call's parentheses or more code above, deleting this text would not be enough.
    is_fixed_by_deletion = is_list_notation or not (
        span.text.rstrip().endswith("(") or text[: span.start].strip()
    )
    if span.text and is_fixed_by_deletion:
        hint = create_fix(hint, span.text, "")
        hint.menu_title = "Delete this code"
    return Diagnostic("error", "this is Elixir code that has the program's list in it", span, hint)
