"""Connects a run to its input, its output and Ctrl-C, and prints its warnings and its final summary."""

__lazy_modules__ = ["tickwork.ir.printer", "tickwork.syntax.render"]

import signal
import sys
from collections.abc import Mapping
from contextlib import AbstractContextManager
from typing import Any

import click

from tickwork import Program, Result, Status, TracedStep
from tickwork.cli import terminal
from tickwork.cli.input_reader import InputReader
from tickwork.ir.printer import format_value
from tickwork.runtime.streams import Input
from tickwork.support.integers import format_quantity
from tickwork.syntax.diagnostics import Diagnostic, quote
from tickwork.syntax.render import mask_control_characters
from tickwork.syntax.source import Span


class Console:
    """Connects a run to the standard streams and to Ctrl-C. Its methods are callbacks for `Program.run`."""

    def __init__(self, run_options: dict[str, Any]) -> None:
        """Remove `input_file` and `input_text` from `run_options`, open that input, and handle Ctrl-C."""
        self.progress = terminal.ProgressLine()
        input_path = run_options.pop("input_file")
        input_text = run_options.pop("input_text")
        if input_path is not None and input_text is not None:
            raise click.UsageError("give either --input or --input-text")
        # Whether an option supplies the input, so that the program does not read standard input.
        self.has_input_option = input_path is not None or input_text is not None
        self._reader = InputReader(input_path)
        self.input: str | Input
        if input_text is None:
            # At a terminal, invalid input is requested again. From a file or a pipe, it is a fault.
            self.input = Input(
                self._read_input, self.print_retry_prompt if self._reader.is_terminal else None
            )
            if self._reader.can_poll:
                self.input.has_key_pressed = self._has_key_pressed
        else:
            self.input = input_text
        self.install_interrupt_handler()

    def allow_single_keys(self) -> AbstractContextManager[None]:
        """Return a context in which a program that polls the keyboard gets each key without Enter."""
        return self._reader.allow_single_keys()

    def install_interrupt_handler(self) -> None:
        """Clear `is_interrupted`, and make the next Ctrl-C set it."""
        self.is_interrupted = False
        signal.signal(signal.SIGINT, self._handle_interrupt)

    def write_output(self, text: str) -> None:
        """Write the program's output `text` to standard output."""
        self.progress.erase_line()
        terminal.write_text(text)
        if text:
            self.progress.is_line_occupied = not text.endswith("\n") and sys.stdout.isatty()

    def print_traced_step(self, step: TracedStep) -> None:
        """Print a line about `step` to standard error."""
        self.progress.erase_line()
        sys.stderr.write(mask_control_characters(str(step)) + "\n")

    def print_log(self, text: str) -> None:
        """Print `text` to standard error, with its control characters replaced."""
        self.progress.erase_line()
        terminal.write_text(terminal.replace_control_characters(text), sys.stderr)

    def poll_interrupt(self, step_count: int) -> bool:
        """Show `step_count` as the progress of the run, and return whether Ctrl-C was pressed."""
        self.progress.show_step_count(step_count)
        return self.is_interrupted

    def print_retry_prompt(self, message: str) -> None:
        """Tell the user to retype an input, which is invalid for the reason in `message`."""
        terminal.print_message(mask_control_characters(f"{message}; try again"))

    def _has_key_pressed(self) -> bool:
        self.progress.erase_line()
        return self._reader.has_text()

    def _read_input(self) -> str | None:
        self.progress.erase_line()
        return self._reader.read_text()

    def _handle_interrupt(self, *_: object) -> None:
        """Make the run stop between two steps. A second Ctrl-C raises `KeyboardInterrupt` immediately."""
        self.is_interrupted = True
        signal.signal(signal.SIGINT, signal.default_int_handler)


def find_unused_register_warnings(program: Program, registers: Mapping[str, int]) -> list[Diagnostic]:
    """Return a warning for each of the `registers` of `--set` that no instruction of `program` uses."""
    loader = program.assembly.loader
    warnings = []
    for name, value in registers.items():
        register = loader.set_register(loader.create_unseeded_values(), name, value)
        if not loader.uses_register(register):
            message = f"{quote(name)} is given a value, but the program never uses that register"
            hint = "check the name in `--set` against the registers in the program"
            warnings.append(Diagnostic("warning", message, Span(program.assembly.source, 0, 0), hint))
    return warnings


def format_seed_suffix(program: Program, seed: int) -> str:
    """Return the end of a message that names `seed`, or "" if the seed does not affect `program`."""
    return f", with --seed {seed}" if program.assembly.loader.uses_seed else ""


def print_run_summary(program: Program, result: Result, elapsed_seconds: float | None) -> None:
    """Print the step count and the seed of `result`, which is a run of `program`.

    With `elapsed_seconds`, print the rest of `--stats` too: native steps, time and the returned value.
    """
    timing = ""
    if elapsed_seconds is not None:
        timing = f" ({result.native_steps:,} native) in {elapsed_seconds:.3f} s"
    terminal.print_message(
        f"{format_quantity(result.steps, 'step')}{timing}{format_seed_suffix(program, result.seed)}"
    )
    if elapsed_seconds is not None and "result" in result.state and result.status is Status.HALTED:
        text = (
            program.capabilities.missing_value_name if result.result is None else format_value(result.result)
        )
        terminal.print_message(mask_control_characters(f"result: {text}"))
