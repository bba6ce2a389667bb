"""The command `info`, and its topics."""

from collections.abc import Callable, Iterable

from tickwork.cli.debugger.breakpoint_commands import list_breakpoints
from tickwork.cli.debugger.inspection_commands import add_display, print_registers
from tickwork.cli.debugger.registry import CommandGroup, Session, get_current_frame
from tickwork.errors import UsageError
from tickwork.syntax.diagnostics import quote

_MAX_STACK_FRAMES = 20

INFO_COMMANDS = CommandGroup()


def _print_register_groups(session: Session, prefixes: Iterable[str]) -> bool:
    """Print the register groups whose titles start with one of `prefixes`. Return whether there are any."""
    groups = [
        group
        for group in session.debugger.list_register_groups()
        if group.title.lower().startswith(tuple(prefixes))
    ]
    session.print_lines(session.view.format_register_groups(groups))
    return bool(groups)


def _print_selected_registers(session: Session, operands: str) -> None:
    """Print the groups or the single registers that `operands` names, or else the usual ones."""
    if not operands:
        print_registers(session, "")
    for name in operands.split():
        # A shorter name, such as `f` or `c0`, may be that of a register.
        if not (len(name) > 3 and _print_register_groups(session, [name.lower()])):
            session.print_lines(session.view.format_named_value(name))


def _print_float_registers(session: Session, operands: str) -> None:
    if not _print_register_groups(session, ["float", "double"]):
        raise UsageError("this machine has no floating-point registers")


def _print_stack_frames(session: Session, frame_count: int) -> None:
    get_current_frame(session)
    session.print_lines(session.view.format_stack_frames(frame_count))


def _print_models(session: Session, operands: str) -> None:
    summary = session.debugger.format_model_summary()
    if summary is None:
        raise UsageError("no model is on; start the debugger with an option such as --dcache or --pipeline")
    session.print_lines(summary.splitlines())


_TOPICS: dict[str, Callable[[Session, str], object]] = {
    "registers": _print_selected_registers,
    "locals": _print_selected_registers,
    "all-registers": lambda session, operands: _print_register_groups(session, [""]),
    "frame": lambda session, operands: _print_stack_frames(session, 1),
    "float": _print_float_registers,
    "stack": lambda session, operands: _print_stack_frames(session, _MAX_STACK_FRAMES),
    "breakpoints": list_breakpoints,
    "watchpoints": list_breakpoints,
    "display": lambda session, operands: add_display(session, ""),
    "models": _print_models,
}
INFO_TOPICS = tuple(_TOPICS)


@INFO_COMMANDS.register_command(
    "info TOPIC",
    "i",
    "Shows registers, frames, breakpoints or models",
    f"The topics are {', '.join(_TOPICS)}. `info registers` may be followed by registers or by the title of "
    "a group. `info frame` shows this call's stack memory with its saved registers, and `info stack` that "
    "of every call. `info models` shows the counts of the caches, the branch predictor and the pipeline.",
)
def show_info(session: Session, operands: str) -> None:
    word, _, remainder = operands.partition(" ")
    topic = next((topic for topic in _TOPICS if topic.startswith(word.lower())), None)
    if topic is None:
        raise UsageError(f"{quote(word)} is not a topic; the topics are {', '.join(_TOPICS)}")
    _TOPICS[topic](session, remainder.strip())
