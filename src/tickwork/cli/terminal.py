"""Writes to standard output and standard error.

Results go to standard output, with the `write_` functions. Messages about them go to standard error, with the
`print_` functions.
"""

__lazy_modules__ = ["colorama", "json", "tickwork.syntax.render"]

import json
import os
import sys
import time
from collections.abc import Iterable
from io import TextIOWrapper
from typing import TextIO

import click

from tickwork import Diagnostic
from tickwork.support.integers import format_approximate_count
from tickwork.syntax.render import mask_control_characters, render_diagnostic

if sys.platform == "win32":
    import colorama

_COLORS_BY_ROLE = {"error": "red", "warning": "yellow", "note": "cyan", "help": "green", "margin": "blue"}
_PROGRESS_DELAY_SECONDS = 1.0
_PROGRESS_INTERVAL_SECONDS = 0.2
_MAX_PROGRESS_DIGITS = 24


class OutputError(Exception):
    """A write to standard output or standard error has failed with `cause`.

    It is not an `OSError`, which a NIP program would handle as a failure of its channel, and then continue.
    """

    def __init__(self, cause: OSError) -> None:
        self.cause = cause


def configure_streams() -> None:
    """Configure the standard streams to write UTF-8 with line feeds on every operating system."""
    for name in ("stdout", "stderr"):
        stream = getattr(sys, name)
        if isinstance(stream, TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace", newline="\n")
        elif stream is None:  # The parent process has closed the descriptor.
            setattr(sys, name, open(os.devnull, "w", encoding="utf-8"))  # noqa: PTH123, SIM115
    sys.stdin = sys.stdin or open(os.devnull, encoding="utf-8")  # noqa: PTH123, SIM115
    if sys.platform == "win32" and sys.stderr.isatty():
        # An older console would otherwise show ANSI escape sequences as text.
        colorama.just_fix_windows_console()


def write_text(text: str, stream: TextIO | None = None) -> None:
    """Write `text` to `stream`, or to standard output, and flush it. Raise `OutputError` on failure."""
    stream = stream or sys.stdout
    try:
        stream.write(text)
        stream.flush()
    except OSError as error:
        raise OutputError(error) from error


def write_json(value: object) -> None:
    """Write `value` to standard output as one line of JSON."""
    write_text(json.dumps(value, ensure_ascii=False) + "\n")


def write_comment(line: str) -> None:
    """Write `line` to standard output as a comment of assembly language."""
    write_text(f"// {line}\n")


def print_message(text: str) -> None:
    """Print the line `text` to standard error. Colors are removed unless that is a terminal."""
    click.echo(text, file=sys.stderr)


def print_error(message: str) -> None:
    """Print `message` to standard error, after the prefix `error:`."""
    print_message(f"{apply_color('error:', 'error')} {replace_control_characters(message)}")


def print_diagnostics(diagnostics: Iterable[Diagnostic]) -> None:
    """Print `diagnostics` to standard error, each with its source line."""
    for diagnostic in diagnostics:
        print_message(render_diagnostic(diagnostic, apply_color))


def replace_control_characters(text: str) -> str:
    """Apply `mask_control_characters` to each line of `text`, so that its line feeds are preserved."""
    return "\n".join(map(mask_control_characters, text.split("\n")))


def apply_color(text: str, role: str) -> str:
    """Return `text` in bold and in the color of `role`, if it has one, unless `NO_COLOR` is set."""
    if os.environ.get("NO_COLOR"):
        return text
    return click.style(text, fg=_COLORS_BY_ROLE.get(role), bold=True)


class ProgressLine:
    """A status line with the step count, which appears on a terminal when a run is silent for a while."""

    def __init__(self) -> None:
        self._is_enabled = sys.stderr.isatty()
        self._visible_text = ""
        # Whether the program's output has left the cursor inside a line, which must not be overwritten.
        self.is_line_occupied = False
        self._next_update_time = time.monotonic() + _PROGRESS_DELAY_SECONDS

    def show_step_count(self, step_count: int) -> None:
        """Show `step_count`, if an update is due."""
        if not self._is_enabled or self.is_line_occupied:
            return
        now = time.monotonic()
        if now >= self._next_update_time:
            self._next_update_time = now + _PROGRESS_INTERVAL_SECONDS
            text = f"{format_approximate_count(step_count, _MAX_PROGRESS_DIGITS)} steps; Ctrl-C stops"
            self._visible_text = text.ljust(len(self._visible_text))
            write_text(f"\r{self._visible_text}", sys.stderr)

    def erase_line(self) -> None:
        """Erase the line, and restart the delay before it appears."""
        self._next_update_time = time.monotonic() + _PROGRESS_DELAY_SECONDS
        if self._visible_text:
            # The terminal may have echoed a Ctrl-C after the text.
            width = len(self._visible_text) + len("^C")
            write_text(f"\r{' ' * width}\r", sys.stderr)
            self._visible_text = ""
