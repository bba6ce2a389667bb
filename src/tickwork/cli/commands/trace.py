"""`tickwork trace` prints a register machine's run as a table of configurations."""

__lazy_modules__ = ["tickwork.debugger", "tickwork.debugger.configuration_table"]

from contextlib import closing
from typing import Any

import click

import tickwork
from tickwork.cli import converters, options, terminal
from tickwork.cli.console import find_unused_register_warnings
from tickwork.cli.exit_codes import ExitCode
from tickwork.debugger import Debugger, Reason
from tickwork.debugger.configuration_table import create_configuration_table

_DEFAULT_MAX_STEPS = 100
_MAX_TABLE_STEPS = 100_000


@options.declare_command(
    "trace examples/register/add.rm --set r1=2 --set r2=1",
    "trace examples/register/multiply.rm --max-steps 20 --format latex",
)
@click.argument("file", type=options.PATH)
@options.add_load_options
@click.option(
    "--set",
    "registers",
    metavar="NAME=VALUE",
    multiple=True,
    callback=converters.parse_register_values,
    help="Set the initial value of a register.",
)
@click.option(
    "--max-steps",
    metavar="N",
    type=click.IntRange(0, _MAX_TABLE_STEPS),
    default=_DEFAULT_MAX_STEPS,
    show_default=True,
    help="End the table after this many steps.",
)
@click.option(
    "--format",
    "table_format",
    type=click.Choice(["markdown", "latex"], case_sensitive=False),
    default="markdown",
    show_default=True,
    help="Select the notation of the table.",
)
def trace(file: str, registers: dict[str, int], max_steps: int, table_format: str, **parameters: Any) -> int:
    """Print a register machine's run as a table of configurations.

    Each row has the next instruction, and the values of the registers before it.
    """
    program = tickwork.load(file, **options.pop_load_options(parameters))
    with closing(Debugger(program, set=registers, max_steps=max_steps, sanitize=False)) as debugger:
        table = create_configuration_table(debugger)
    terminal.print_diagnostics(
        [*program.get_warnings(registers), *find_unused_register_warnings(program, registers)]
    )
    text = table.format_latex() if table_format == "latex" else table.format_markdown()
    terminal.write_text(terminal.replace_control_characters(text))
    event = table.stop_event
    if event.reason is Reason.FAULT and event.diagnostic:
        terminal.print_diagnostics([event.diagnostic])
        return ExitCode.FAULT
    if event.reason is Reason.LIMIT:
        terminal.print_message(f"The table ends before the run does: {event.message}.")
    return ExitCode.OK
