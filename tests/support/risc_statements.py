"""Assembles short MIPS32 and RV32 programs that are written on one line."""

import tickwork

EXIT = "li $v0, 10; syscall"
PRINT = "li $v0, 1; syscall"
PUSH = "addi $sp, $sp, -8; sw $ra, 4($sp)"
POP = "lw $ra, 4($sp); addi $sp, $sp, 8"
RV32_EXIT = "li a7, 10; ecall"


def assemble_statements(text, **options):
    """Assemble `text` with one statement on each line. Semicolons separate them, and `$` selects MIPS32."""
    return tickwork.assemble(text.replace("; ", "\n"), "mips32" if "$" in text else "rv32", **options)
