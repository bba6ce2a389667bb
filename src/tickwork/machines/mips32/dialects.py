"""The rules on which MARS and SPIM differ, and the settings that imitate each of them."""

from tickwork.isa.dialects import DialectRule, Language
from tickwork.risc.rules import DELAYED_BRANCHES_RULE, ENTRY_RULE, MEMORY_RULE

SYNTAX_RULE = DialectRule(
    "syntax", ("any", "mars", "spim", "gnu"), "Whose directives, expressions and instructions are accepted"
)
SYSTEM_CALLS_RULE = DialectRule(
    "system-calls",
    ("mars", "spim"),
    "Whose system calls exist, with their number formats and character input",
)
DOUBLE_ALIGNMENT_RULE = DialectRule(
    "double-alignment", ("4", "8"), "The number of bytes to which `ldc1` and `sdc1` must be aligned"
)
GNU_SETTINGS = {SYNTAX_RULE.name: "gnu", DELAYED_BRANCHES_RULE.name: "on"}

LANGUAGE = Language(
    rules=(
        MEMORY_RULE,
        DELAYED_BRANCHES_RULE,
        ENTRY_RULE,
        SYNTAX_RULE,
        SYSTEM_CALLS_RULE,
        DOUBLE_ALIGNMENT_RULE,
    ),
    dialects={
        "mars": {ENTRY_RULE.name: "first", SYNTAX_RULE.name: "mars", DOUBLE_ALIGNMENT_RULE.name: "8"},
        "spim": {ENTRY_RULE.name: "main", SYNTAX_RULE.name: "spim", SYSTEM_CALLS_RULE.name: "spim"},
        "gnu": GNU_SETTINGS,
    },
)
