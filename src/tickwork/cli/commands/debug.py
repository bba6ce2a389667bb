"""`tickwork debug` starts the terminal debugger, and reports on the run when the user quits."""

__lazy_modules__ = ["tickwork.cli.debugger.shell"]

import time
from collections.abc import Sequence
from typing import Any

import click

from tickwork.cli import options, terminal
from tickwork.cli.console import find_unused_register_warnings, print_run_summary
from tickwork.cli.debugger.shell import Shell
from tickwork.cli.dump import Dump, DumpTarget


@options.declare_command("debug examples/ourmips/largest.ourMIPS --input-text '2 5 9'")
@click.argument("file", type=options.PATH)
@options.add_other_files_argument
@options.add_load_options
@options.add_run_options
@options.add_model_options
@click.option(
    "--sanitize/--no-sanitize", default=True, help="Pause where the program uses an uninitialized value."
)
@options.add_check_calls_option
@options.add_dump_option("Show these words of memory when you quit. A register name works too.")
@options.add_report_options
def debug(
    file: str,
    other_files: tuple[str, ...],
    dump_targets: Sequence[DumpTarget],
    trace: bool,
    stats: bool,
    as_json: bool,
    **parameters: Any,
) -> None:
    """Step through a program, forward and backward.

    The debugger's command `help` lists its commands. If standard input is not a terminal, the debugger reads
    one command from each of its lines.
    """
    program = options.load_program([file, *other_files], parameters)
    unused_warnings = find_unused_register_warnings(program, parameters["set"])
    dump = Dump(program, dump_targets)
    start_time = time.monotonic()
    shell = Shell(program, parameters, trace, is_silent=as_json)
    try:
        terminal.print_diagnostics(unused_warnings)
        shell.run_loop()
        result = shell.debugger.result()
    finally:
        shell.debugger.close()
    if stats:
        print_run_summary(program, result, time.monotonic() - start_time)
    if as_json:
        result = result._replace(diagnostics=[*unused_warnings, *result.diagnostics])
        terminal.write_json(result.to_json() | dump.to_json(result))
        return
    if result.profile:
        terminal.print_message(str(result.profile).rstrip())
    if dump_targets:
        shell.print_lines(line.removesuffix("\n") for line in dump.format_lines(result))
