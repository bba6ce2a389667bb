"""The read-eval loop: it executes commands, drives the run, and supplies the program's input."""

__lazy_modules__ = ["tickwork.cli.debugger.prompt"]

import re
import sys
from collections import deque
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

import click

from tickwork import Program, UsageError
from tickwork.cli import terminal
from tickwork.cli.console import Console, format_seed_suffix
from tickwork.cli.debugger.commands import parse_command
from tickwork.cli.debugger.prompt import Prompt
from tickwork.cli.debugger.view import View
from tickwork.cli.input_reader import InputReader
from tickwork.debugger import Debugger, ExecutionCommand, Reason, StopEvent
from tickwork.runtime.streams import Input
from tickwork.syntax.render import mask_control_characters

_CONTEXT_LINES = 2


class Shell:
    """A debugging session, whose commands come from a terminal or from a script on standard input."""

    def __init__(self, program: Program, run_options: dict[str, Any], trace: bool, is_silent: bool) -> None:
        """Start a debugger for `program` with `run_options`. With `trace`, every step is printed.

        If `is_silent`, nothing is written to standard output, which the caller needs for JSON.
        """
        console = Console(run_options)
        self._console = console
        self._is_silent = is_silent
        stdin_reader = InputReader()
        self._script = Input(stdin_reader.read_text)
        self._typed_lines: deque[str] = deque()
        typed_input = Input(
            lambda: self._typed_lines.popleft() if self._typed_lines else None, console.print_retry_prompt
        )
        self._is_at_line_start = True
        self.debugger = Debugger(
            program,
            console.input if console.has_input_option else typed_input,
            output=None if is_silent else self._write_output,
            log=console.print_log,
            trace=console.print_traced_step if trace else None,
            **run_options,
        )
        self.view = View(self.debugger)
        self._prompt = Prompt(self.debugger) if stdin_reader.is_terminal else None
        # The command that is blocked on input.
        self._blocked_command: ExecutionCommand | None = None
        # The command line that an empty line repeats.
        self._repeatable_line = ""

    def run_loop(self) -> None:
        """Execute commands until the user quits or standard input ends."""
        if self._prompt:
            program = self.debugger.program
            seed = format_seed_suffix(program, self.debugger.seed)
            terminal.print_message(
                mask_control_characters(f"Debugging {program.assembly.source.name}{seed}. Try `help`.")
            )
        self._report_stop(StopEvent(Reason.ARRIVED))
        with suppress(EOFError):
            while True:
                for line in self._read_line().splitlines() or [""]:
                    try:
                        self._execute_line(line.strip())
                    except UsageError as error:
                        terminal.print_error(str(error))

    def _read_line(self) -> str:
        """Return the next command line, or raise `EOFError` at the end of the commands."""
        if self._prompt:
            self._end_line()
            while True:
                with suppress(KeyboardInterrupt):
                    return self._prompt.read_command() or self._repeatable_line
        line = ""
        # A long line arrives in several chunks.
        while not line.endswith("\n") and (chunk := self._script.read_line(lambda: None)):
            if isinstance(chunk, str):
                line += chunk
            if self._console.is_interrupted:
                raise click.Abort
        if not line:
            raise EOFError
        return line

    def _execute_line(self, line: str) -> None:
        """Execute the command in `line`. A line that starts with a number is input for the program."""
        if re.match(r"[-+]?[0-9]", line):
            line = f"input {line}"
        if line and not line.startswith("#"):
            command, operands = parse_command(line)
            execution_command = command.handler(self, operands)
            is_repeatable = execution_command and command.name not in ("run", "restart")
            self._repeatable_line = line if is_repeatable else ""
            if execution_command:
                self._drive_command(execution_command)

    def _drive_command(self, command: ExecutionCommand) -> None:
        """Advance `command` until it stops, or until it needs input that a script has yet to supply."""
        console = self._console
        self._blocked_command = None
        console.install_interrupt_handler()
        console.progress.erase_line()
        while not command.stop_event:
            is_blocked = command.advance() and not command.stop_event
            if is_blocked and not console.has_input_option and not self._request_input(command):
                return
            if console.poll_interrupt(self.debugger.steps):
                command.interrupt()
        console.progress.erase_line()
        console.install_interrupt_handler()
        self._report_stop(command.stop_event)

    def _request_input(self, command: ExecutionCommand) -> bool:
        """Ask the user for a line of input, and return whether `command` can continue."""
        self._console.progress.erase_line()
        if self._prompt is None:
            self._blocked_command = command
            self._report_stop(
                StopEvent(Reason.WAITING, "the program waits for input; give it with `input TEXT` or --input")
            )
            return False
        self._end_line()
        try:
            self._typed_lines.append(self._prompt.read_input() + "\n")
        except EOFError:
            self._typed_lines.append("")
        except KeyboardInterrupt:
            command.interrupt()
        self._console.progress.erase_line()
        return True

    def supply_input(self, text: str) -> None:
        """Append `text` to the program's input, and resume the command that is blocked on it."""
        if self._console.has_input_option:
            raise UsageError("the program's input was given when the debugger was started")
        self._typed_lines.append(text)
        if self._blocked_command and not self._blocked_command.stop_event:
            self._drive_command(self._blocked_command)

    def restart_program(self, should_continue: bool) -> ExecutionCommand:
        """Start a new run, which continues if `should_continue`. Typed input is requested again."""
        self._end_line()
        if self._prompt:
            # A script may have supplied the input of the new run already.
            self._typed_lines.clear()
        return self.debugger.restart(self._console.has_input_option, should_continue)

    def print_lines(self, lines: Iterable[str]) -> None:
        """Print `lines` as the result of a command, starting on a new line."""
        self._end_line()
        for line in lines:
            click.echo(line, err=self._is_silent)

    def _write_output(self, text: str) -> None:
        self._console.write_output(text)
        self._is_at_line_start = text.endswith("\n")

    def _end_line(self) -> None:
        """Write a line feed if the program's output has left a line unterminated."""
        if not self._is_at_line_start:
            self._write_output("\n")

    def _report_stop(self, event: StopEvent) -> None:
        """Print new warnings, the reason for `event`, and the current position."""
        if sys.stdout.isatty():
            self._end_line()
        terminal.print_diagnostics(self.debugger.take_new_warnings())
        if event.diagnostic:
            terminal.print_diagnostics([event.diagnostic])
        elif event.message:
            prefix = "the program has ended: " if event.reason is Reason.HALTED else ""
            terminal.print_message(
                terminal.apply_color(mask_control_characters(prefix + event.message), "note")
            )
        context_lines = _CONTEXT_LINES if self._prompt else 0
        for line in self.view.format_position(None if event.diagnostic else context_lines):
            terminal.print_message(line)
        if self.debugger.displays:
            self.print_lines(self.view.format_displays(self.debugger.displays))
