"""The declaration of a debugger command, and the helpers with which handlers read their operands."""

import re
from collections.abc import Callable, Iterable
from typing import NamedTuple, Protocol

from tickwork.api.numbers import parse_number
from tickwork.cli.debugger.view import View
from tickwork.debugger import Debugger, ExecutionCommand, Frame
from tickwork.errors import UsageError


class Session(Protocol):
    """The part of `Shell` that command handlers use."""

    debugger: Debugger
    view: View

    def print_lines(self, lines: Iterable[str]) -> None: ...

    def supply_input(self, text: str) -> None: ...

    def restart_program(self, should_continue: bool) -> ExecutionCommand: ...


# Takes the text of the operands. A handler that runs the program returns a command for the shell to drive.
type Handler = Callable[[Session, str], ExecutionCommand | None]


class Command(NamedTuple):
    """A debugger command. `usage` is its name, followed by its operands, with optional ones in brackets."""

    usage: str
    aliases: tuple[str, ...]
    description: str
    # The paragraph that `help COMMAND` adds to `description`.
    details: str
    handler: Handler

    @property
    def name(self) -> str:
        return re.split(r"[ \[]", self.usage)[0]

    @property
    def operands(self) -> str:
        return self.usage.partition(" ")[2]


class CommandGroup(list[Command]):
    """Related commands, in the order of the help."""

    def register_command(
        self, usage: str, aliases: str, description: str, details: str
    ) -> Callable[[Handler], Handler]:
        """Return a decorator that adds a handler to the group. `aliases` are separated by spaces."""

        def add_handler(handler: Handler) -> Handler:
            self.append(Command(usage, tuple(aliases.split()), description, details, handler))
            return handler

        return add_handler


def parse_count(text: str, default: int = 1) -> int:
    """Return the number in `text`, which may have the thousands separators that the debugger prints."""
    return parse_number(re.sub(r",(?=[0-9]{3}\b)", "", text)) if text else default


def get_current_frame(session: Session) -> Frame:
    """Return the innermost frame of `session`, or raise `UsageError` if the program has ended."""
    if not (frames := session.debugger.frames(1)):
        raise UsageError("the program has ended; `back` and `goto` lead into it again")
    return frames[0]
