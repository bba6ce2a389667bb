"""The `tickwork` command.

| Module | Responsibility |
|---|---|
| `group` | Dispatches to one of the `commands`, and maps exceptions to `exit_codes` |
| `options`, `converters` | Declare the shared options, and parse their values |
| `console` | Connects a run to standard input (`input_reader`), the `terminal` and Ctrl-C |
| `dump` | Implements `--dump` |
| `debugger`, `scores` | The terminal interfaces of the debugger and of the grader |
"""

__lazy_modules__ = ["tickwork.cli.group"]

import gc
import sys

from tickwork.cli.group import dispatch_command

_GC_THRESHOLD_ALLOCATIONS = 1_000_000


def main() -> None:
    """Run the command that `sys.argv` names, and exit with its exit code."""
    # Importing and assembling allocate many objects and free few, so frequent collections waste time. The
    # import of `group` is lazy so that it happens after this call.
    gc.set_threshold(_GC_THRESHOLD_ALLOCATIONS)
    exit_code = dispatch_command()
    # This keeps the interpreter's final collection from scanning every live object.
    gc.freeze()
    sys.exit(exit_code)
