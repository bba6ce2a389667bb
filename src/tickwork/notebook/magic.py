"""Implements the cell magic `%%tickwork MACHINE`, which assembles its cell and runs it."""

import shlex
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import IPython.display
from IPython.core.error import UsageError as MagicError

from tickwork.api.loader import AssemblyError, assemble
from tickwork.cli.cell_options import format_cell_help, parse_cell_options
from tickwork.cli.options import pop_load_options, resolve_words
from tickwork.errors import UsageError
from tickwork.runtime.streams import Input

display: Callable[[object], object] = IPython.display.display


def register_magic(shell: Any) -> None:
    """Add `%%tickwork` to the IPython `shell`."""

    def run_magic(line: str, cell: str) -> None:
        try:
            _run_cell(parse_cell_options(_split_arguments(line)), cell, shell.user_ns)
        except UsageError as error:
            raise MagicError(str(error)) from None
        except AssemblyError as error:
            # IPython shows these lines in place of a traceback.
            error._render_traceback_ = str(error).splitlines  # type: ignore[attr-defined]
            raise

    run_magic.__doc__ = format_cell_help()
    shell.register_magic_function(run_magic, "cell", "tickwork")


def _split_arguments(line: str) -> list[str]:
    lexer = shlex.shlex(line, posix=True)
    lexer.whitespace_split = True
    # A backslash may be part of a Windows path.
    lexer.escape = ""
    try:
        return list(lexer)
    except ValueError:
        raise UsageError("a closing quote is missing") from None


def _run_cell(parameters: dict[str, Any], cell: str, variables: dict[str, object]) -> None:
    """Assemble and run `cell` with the options `parameters`. `variables` is the user's namespace."""
    # The magic is on the first line of the cell, so line numbers in the source start at 2.
    program = assemble("\n" + cell, name="<cell>", **pop_load_options(parameters))
    if program_name := parameters.pop("program"):
        variables[program_name] = program
    if shows_graph := parameters.pop("graph"):
        display(program.graph())
    if parameters.pop("no_run"):
        if not shows_graph:
            display(program)
        return
    console = _Console(parameters["max_output"])
    result_name = parameters.pop("result")
    input_text = parameters.pop("input_text")
    parameters["words"] = resolve_words(program, parameters["words"])
    parameters["trace"] = console.write_trace if parameters["trace"] else None
    with console.catch_interrupts():
        result = program.run(
            Input(console.read_line, console.report_problem) if input_text is None else input_text,
            output=console.write_output,
            watch=lambda steps: console.is_interrupted,
            **parameters,
        )
    display(result)
    if result.profile:
        sys.stdout.write(str(result.profile))
    if result_name:
        variables[result_name] = result._replace(output="".join(console.output_chunks))


class _Console:
    """Connects a run to the standard streams and the stop button of the notebook."""

    def __init__(self, max_trace_characters: int) -> None:
        self.output_chunks: list[str] = []
        self.is_interrupted = False
        self._is_reading = False
        self._remaining_trace_characters = max_trace_characters

    def write_output(self, text: str) -> None:
        self.output_chunks.append(text)
        sys.stdout.write(text)

    def write_trace(self, step: object) -> None:
        if self._remaining_trace_characters > 0:
            self._remaining_trace_characters -= sys.stdout.write(f"{step}\n")
            if self._remaining_trace_characters <= 0:
                self.report_problem("the trace ends here; see --max-output")

    def report_problem(self, problem: str) -> None:
        sys.stderr.write(f"{problem}\n")

    def read_line(self) -> str | None:
        """Return the next line, "" at the end of the input, or None after an interrupt."""
        self._is_reading = True
        try:
            return input() + "\n"
        except KeyboardInterrupt:
            return None
        except EOFError, NotImplementedError:  # The latter means that the kernel has no standard input.
            return ""
        finally:
            self._is_reading = False

    @contextmanager
    def catch_interrupts(self) -> Iterator[None]:
        """Make the stop button end the run with a result, instead of raising `KeyboardInterrupt`."""

        def handle_interrupt(*_: object) -> None:
            should_raise = self._is_reading or self.is_interrupted
            self.is_interrupted = True
            if should_raise:
                raise KeyboardInterrupt

        if threading.current_thread() is not threading.main_thread():
            yield
            return
        previous_handler = signal.signal(signal.SIGINT, handle_interrupt)
        try:
            yield
        finally:
            signal.signal(signal.SIGINT, previous_handler)
