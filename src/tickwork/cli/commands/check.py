"""`tickwork check` assembles programs and prints their diagnostics, without running them."""

from contextlib import suppress
from typing import Any

import click

import tickwork
from tickwork.cli import options, terminal
from tickwork.cli.exit_codes import ExitCode


@options.declare_command("check examples/ourmips/hanoi.ourMIPS --dialect philos")
@options.add_paths_argument("files", "FILE...")
@options.add_load_options
@click.option("--json", "as_json", is_flag=True, help="Also print the diagnostics as a JSON list.")
def check(files: tuple[str, ...], as_json: bool, **load_options: Any) -> ExitCode:
    """Report the errors and warnings in programs.

    Each file is one program, unless linking all of them, as `run` does, leaves fewer errors.
    """
    diagnostics = []
    has_unreadable_file = False
    for file in files:
        try:
            file_diagnostics = tickwork.check(file, **load_options)
        except tickwork.UsageError as error:
            terminal.print_error(str(error))
            has_unreadable_file = True
        else:
            diagnostics += file_diagnostics
    if len(files) > 1 and _count_errors(diagnostics):
        # A machine that cannot link files raises `UsageError`.
        with suppress(tickwork.UsageError):
            diagnostics = min(diagnostics, tickwork.check(files, **load_options), key=_count_errors)
    terminal.print_diagnostics(diagnostics)
    if as_json:
        terminal.write_json([diagnostic.to_json() for diagnostic in diagnostics])
    if has_unreadable_file:
        return ExitCode.USAGE
    return ExitCode.INVALID if _count_errors(diagnostics) else ExitCode.OK


def _count_errors(diagnostics: list[tickwork.Diagnostic]) -> int:
    return sum(diagnostic.severity == "error" for diagnostic in diagnostics)
