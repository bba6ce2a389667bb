"""The commands that create, change and list breakpoints and watchpoints."""

import re

from tickwork.cli import terminal
from tickwork.cli.debugger.registry import CommandGroup, Session, get_current_frame, parse_count
from tickwork.errors import UsageError
from tickwork.support.integers import format_quantity

BREAKPOINT_COMMANDS = CommandGroup()
register_command = BREAKPOINT_COMMANDS.register_command


def _split_condition(operands: str) -> tuple[str, str]:
    """Return the parts of `operands` before and after `if`. The second is empty without a condition."""
    subject, *condition = map(str.strip, re.split(r"(?i)(?:^|\s)if\b", operands, maxsplit=1))
    if condition == [""]:
        raise UsageError("write a condition after `if`")
    return subject, "".join(condition)


def _add_breakpoint(session: Session, operands: str, is_temporary: bool) -> None:
    location, condition = _split_condition(operands)
    if not location:
        frame = get_current_frame(session)
        span = frame.statement
        location = f"{span.source.name}:{span.line}" if frame.pc is None else f"*{frame.pc:#x}"
    added = session.debugger.add_breakpoint(location, condition, is_temporary=is_temporary)
    terminal.print_message(session.view.format_breakpoint(added))


def _add_watchpoint(session: Session, operands: str, kind: str) -> None:
    expression, condition = _split_condition(operands)
    added = session.debugger.add_watchpoint(expression, kind, condition=condition)
    terminal.print_message(session.view.format_breakpoint(added))


def _select_numbers(session: Session, operands: str) -> list[int]:
    """Return the breakpoint numbers in `operands`, or all of them if it is empty."""
    return list(map(parse_count, operands.split())) or [
        point.number for point in session.debugger.breakpoints
    ]


@register_command(
    "break [LOCATION] [if EXPR]",
    "b br",
    "Sets a breakpoint; EXPR is its condition",
    "LOCATION is a line, `FILE:LINE`, a label, a function or `*ADDRESS`, and by default the current "
    "instruction. Examples: `break 12`, `break loop if t0 == 3`, `break sort.c:20`, `break *main + 8`.",
)
def add_breakpoint(session: Session, operands: str) -> None:
    _add_breakpoint(session, operands, is_temporary=False)


@register_command(
    "tbreak [LOCATION] [if EXPR]",
    "tb",
    "Sets a breakpoint that stops once",
    "It is deleted when it stops the program, in either direction. `help break` describes LOCATION.",
)
def add_temporary_breakpoint(session: Session, operands: str) -> None:
    _add_breakpoint(session, operands, is_temporary=True)


@register_command(
    "watch X [in FUNCTION] [if EXPR]",
    "",
    "Pauses when X changes",
    "The address of X is computed once, now. A data label stands for all of its bytes. "
    "Examples: `watch t0`, `watch [sp + 4]`, `watch byte[text + 3]`, `watch array if t0 > 5`.",
)
def add_watchpoint(session: Session, operands: str) -> None:
    _add_watchpoint(session, operands, "write")


@register_command(
    "rwatch X [if EXPR]",
    "rw",
    "Pauses when X is read",
    "X is a register or memory, as for `watch`. A read by a system call counts too.",
)
def add_read_watchpoint(session: Session, operands: str) -> None:
    _add_watchpoint(session, operands, "read")


@register_command(
    "awatch X [if EXPR]",
    "aw",
    "Pauses when X is read or written",
    "Unlike `watch`, it also pauses at a write that does not change the value.",
)
def add_access_watchpoint(session: Session, operands: str) -> None:
    _add_watchpoint(session, operands, "access")


@register_command(
    "ignore N COUNT",
    "",
    "Lets breakpoint N pass its next COUNT hits",
    "Hits count in both directions, and only if the condition holds. N may be a watchpoint too.",
)
def set_ignore_count(session: Session, operands: str) -> None:
    words = operands.split()
    if len(words) != 2:
        raise UsageError("write `ignore N COUNT`")
    number, ignore_count = map(parse_count, words)
    session.debugger.set_ignore_count(number, ignore_count)
    terminal.print_message(f"breakpoint {number} will ignore {format_quantity(ignore_count, 'hit')}")


@register_command("disable [N]", "", "Disables breakpoint or watchpoint N, or all", "`enable` undoes it.")
def disable_breakpoints(session: Session, operands: str) -> None:
    for number in _select_numbers(session, operands):
        session.debugger.set_breakpoint_enabled(number, False)


@register_command("enable [N]", "", "Enables breakpoint or watchpoint N, or all", "It undoes `disable`.")
def enable_breakpoints(session: Session, operands: str) -> None:
    for number in _select_numbers(session, operands):
        session.debugger.set_breakpoint_enabled(number, True)


@register_command("delete [N]", "d", "Deletes breakpoint or watchpoint N, or all", "Example: `delete 1 3`.")
def delete_breakpoints(session: Session, operands: str) -> None:
    for number in _select_numbers(session, operands):
        session.debugger.delete_breakpoint(number)


@register_command(
    "breakpoints", "", "Lists the breakpoints and watchpoints", "It is the same as `info breakpoints`."
)
def list_breakpoints(session: Session, operands: str) -> None:
    session.print_lines(
        [*map(session.view.format_breakpoint, session.debugger.breakpoints)]
        or ["there are no breakpoints or watchpoints"]
    )
