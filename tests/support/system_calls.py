"""Builds and runs small MIPS32 programs that make system calls."""

import tickwork

# `show` prints a register and a space.
_MACROS = """
.macro call(%number)
li $v0, %number
syscall
.end_macro
.macro show(%register)
move $a0, %register
call(1)
li $a0, ' '
call(11)
.end_macro
"""


def assemble_calls(text, **options):
    """Assemble `text` with `options`. Its lines may be separated by `; `, and may use `call` and `show`."""
    return tickwork.assemble(_MACROS + text.replace("; ", "\n"), "mips32", **options)


def run_calls(text, input="", **settings):
    """Run `text`, as `assemble_calls` reads it, with `input` and `settings`."""
    return assemble_calls(text).run(input, **{"max_steps": 10**7, "seed": 1, **settings})
