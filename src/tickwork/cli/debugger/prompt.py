"""Reads commands and program input from a terminal, with history and completion."""

import re
import sys
from collections.abc import Iterator

from prompt_toolkit import PromptSession
from prompt_toolkit.completion import CompleteEvent, Completer, Completion
from prompt_toolkit.document import Document
from prompt_toolkit.output import create_output

from tickwork.cli.debugger.commands import COMMANDS
from tickwork.cli.debugger.info_commands import INFO_TOPICS
from tickwork.debugger import Debugger
from tickwork.syntax.render import mask_control_characters

_LOCATION_COMMANDS = "b", "break", "tb", "tbreak", "u", "until", "advance", "l", "list"


class Prompt:
    """Line editors for commands and for input. Reading raises `EOFError` at Ctrl-D."""

    def __init__(self, debugger: Debugger) -> None:
        output = create_output(sys.stderr)
        self._command_session = PromptSession[str](
            "(tickwork) ",
            completer=_NameCompleter(debugger),
            complete_while_typing=False,
            output=output,
            reserve_space_for_menu=4,
        )
        self._input_session = PromptSession[str]("input> ", output=output)

    def read_command(self) -> str:
        return self._command_session.prompt()

    def read_input(self) -> str:
        return self._input_session.prompt()


class _NameCompleter(Completer):
    """Completes command names, labels after commands like `break`, and otherwise the names of values."""

    def __init__(self, debugger: Debugger) -> None:
        self._debugger = debugger

    def get_completions(self, document: Document, complete_event: CompleteEvent) -> Iterator[Completion]:
        *previous_words, word = re.split(
            r"[^\w@.$-]|(?<!reverse)(?<!all)-", document.text_before_cursor.lstrip()
        )
        debugger = self._debugger
        if not previous_words or previous_words[0] in ("h", "help"):
            choices = {command.name: command.description for command in COMMANDS}
        elif previous_words in (["i"], ["info"]):
            choices = dict.fromkeys(INFO_TOPICS, "")
        elif previous_words[0] in _LOCATION_COMMANDS and "if" not in previous_words:
            choices = dict.fromkeys(debugger.get_labels(), "label")
        else:
            choices = {
                name: debugger.format_value(value, brief=True) for name, value in debugger.values().items()
            }
            choices |= dict.fromkeys(debugger.get_data_symbols(), "data")
        for name, description in choices.items():
            if name.lower().startswith((word.lower(), f"${word.lower()}")):
                yield Completion(name, -len(word), display_meta=mask_control_characters(description))
