"""The rules on which RARS, Venus and Ripes differ, and their settings in each dialect."""

from tickwork.isa.dialects import DialectRule, Language
from tickwork.risc.rules import ENTRY_RULE, MEMORY_RULE

SYNTAX_RULE = DialectRule(
    "syntax",
    ("any", "rars", "venus"),
    "Whose directives and pseudo-instructions are accepted. `any` includes those of GNU as",
)
SYSTEM_CALLS_RULE = DialectRule(
    "system-calls",
    ("auto", "rars", "venus", "ripes", "linux"),
    "The numbers and registers of system calls. `auto` is Linux's for an ELF file, Venus's for a program "
    "that never writes `a7`, and otherwise RARS's",
)
MISALIGNED_ACCESS_RULE = DialectRule(
    "misaligned-access",
    ("auto", "fault", "allow"),
    "What a misaligned load or store does. With `auto` it faults, except in an ELF file",
)

LANGUAGE = Language(
    rules=(SYNTAX_RULE, SYSTEM_CALLS_RULE, MISALIGNED_ACCESS_RULE, ENTRY_RULE, MEMORY_RULE),
    dialects={
        "rars": {"syntax": "rars", "system-calls": "rars", "misaligned-access": "fault", "entry": "first"},
        "venus": {"syntax": "venus", "system-calls": "venus", "misaligned-access": "allow"},
        "ripes": {"system-calls": "ripes", "misaligned-access": "allow"},
        "fpgrars": {
            "system-calls": "rars",
            "misaligned-access": "allow",
            "entry": "first",
            "memory": "fpgrars",
        },
    },
)
