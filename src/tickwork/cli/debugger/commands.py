"""Lists the debugger's commands. The help, the completion and the manual's table are derived from them."""

import re
import shutil
import textwrap

from tickwork.cli.debugger.breakpoint_commands import BREAKPOINT_COMMANDS
from tickwork.cli.debugger.execution_commands import EXECUTION_COMMANDS
from tickwork.cli.debugger.info_commands import INFO_COMMANDS
from tickwork.cli.debugger.inspection_commands import INSPECTION_COMMANDS
from tickwork.cli.debugger.pipeline_commands import PIPELINE_COMMANDS
from tickwork.cli.debugger.registry import Command, CommandGroup, Session
from tickwork.errors import UsageError
from tickwork.syntax.diagnostics import quote, suggest_spelling

_MAX_HELP_COLUMNS = 100

_SESSION_COMMANDS = CommandGroup()
register_command = _SESSION_COMMANDS.register_command


@register_command(
    "input [TEXT]",
    "",
    "Sends a line of input; optional for numbers",
    "The program reads the line when it next needs input. A line that starts with a number is input too.",
)
def supply_input(session: Session, operands: str) -> None:
    session.supply_input(operands + "\n")


@register_command("help [COMMAND]", "h ?", "Lists these commands, or explains one", "Example: `help watch`.")
def show_help(session: Session, operands: str) -> None:
    if operands:
        command = find_command(operands.split()[0])
        aliases = f" (also {', '.join(command.aliases)})" if command.aliases else ""
        width = min(shutil.get_terminal_size().columns, _MAX_HELP_COLUMNS)
        paragraph = f"{command.description}. {command.details}"
        lines = textwrap.wrap(paragraph, width, initial_indent="  ", subsequent_indent="  ")
        session.print_lines([command.usage + aliases, *lines])
        return
    session.print_lines(
        f"{', '.join([command.usage, *command.aliases[:1]]):<32} {command.description}"
        for command in COMMANDS
    )
    session.print_lines(
        [
            "X is like t0, r1, [sp + 1], local 0, a data label or a slot's name.",
            "Enter repeats the last command that ran the program.",
        ]
    )


@register_command("quit", "q exit", "Exits the debugger", "Ctrl-D does the same.")
def quit_debugger(session: Session, operands: str) -> None:
    raise EOFError


COMMANDS: list[Command] = [
    *EXECUTION_COMMANDS,
    *BREAKPOINT_COMMANDS,
    *INSPECTION_COMMANDS,
    *INFO_COMMANDS,
    *PIPELINE_COMMANDS,
    *_SESSION_COMMANDS,
]


def find_command(word: str) -> Command:
    """Return the command whose name, alias or unique prefix is `word`, or raise `UsageError`."""
    word = word.lower()
    matches = [command for command in COMMANDS if word in (command.name, *command.aliases)]
    matches = matches or [command for command in COMMANDS if command.name.startswith(word)]
    # A name that is a prefix of all the others, like `step`, takes precedence.
    if matches and all(command.name.startswith(matches[0].name) for command in matches):
        return matches[0]
    if matches:
        raise UsageError(f"{quote(word)} could be {' or '.join(f'`{command.name}`' for command in matches)}")
    hint = suggest_spelling(word, (command.name for command in COMMANDS)) or "`help` lists them"
    raise UsageError(f"{quote(word)} is no command; {hint}")


def parse_command(line: str) -> tuple[Command, str]:
    """Return the command that `line` names, possibly by a unique prefix, and the text of its operands."""
    match = re.fullmatch(r"([\w?-]*)\s*(.*)", line.strip(), re.DOTALL)
    assert match
    if not match[1]:
        raise UsageError(f"{quote(line.strip())} is no command; `help` lists them")
    command = find_command(match[1])
    operands = match[2]
    lacks_operands = not operands and command.operands and not command.operands.startswith("[")
    accepts_operands = " " in command.usage or "/" in command.usage
    if lacks_operands or (operands and not accepts_operands):
        raise UsageError(f"write `{command.usage}`")
    return command, operands
