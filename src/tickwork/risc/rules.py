"""The dialect rules that this package interprets. A machine lists those that it offers in its `Language`."""

from tickwork.isa.dialects import DialectRule, ResolvedOptions

MEMORY_RULE = DialectRule(
    "memory",
    ("default", "data-at-zero", "text-at-zero", "fpgrars"),
    "The addresses of the segments. The two compact layouts keep every address below 0x8000. "
    "`fpgrars` has frame buffers at 0xff000000, and the keyboard at 0xff200000",
)
DELAYED_BRANCHES_RULE = DialectRule(
    "delayed-branches",
    ("off", "on"),
    "Whether the instruction after a branch or jump runs before control is transferred",
)
ENTRY_RULE = DialectRule(
    "entry",
    ("auto", "first", "main"),
    "Where execution starts. With `auto`, at `main` only if the first instruction cannot reach it. "
    "With `first`, the return address starts at 0, so `main` cannot return",
)


def get_setting(options: ResolvedOptions, rule: DialectRule) -> str:
    """Return the setting of `rule` in `options`, or its default if the machine does not offer the rule."""
    return options.rules.get(rule.name, rule.settings[0])
