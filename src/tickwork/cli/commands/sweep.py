"""`tickwork sweep` runs a program for each value of one setting of a model."""

from typing import Any

import click

import tickwork
from tickwork import Status
from tickwork.api.sweep import get_sweep_extension
from tickwork.cli import options, terminal
from tickwork.cli.console import Console
from tickwork.cli.exit_codes import ExitCode


@options.declare_command(
    "sweep examples/mips32/matrix.mips --vary dcache.block=4..256 -o misses.svg",
    "sweep examples/mips32/matrix.mips --vary predictor.kind=taken,1bit,2bit --pipeline",
)
@click.argument("file", type=options.PATH)
@options.add_other_files_argument
@click.option(
    "--vary",
    metavar="MODEL.KEY=VALUES",
    required=True,
    help="The setting to vary, with a list of values or a range. A range of sizes doubles at each step.",
)
@click.option(
    "-o",
    "--output",
    "output_paths",
    metavar="OUT",
    type=options.PATH,
    multiple=True,
    help="Write the plot to a .svg file, or the table to a .csv file.",
)
@click.option("--json", "as_json", is_flag=True, help="Print the results as one JSON object.")
@options.add_model_options
@options.add_load_options
@options.add_run_options
def sweep(
    file: str,
    other_files: tuple[str, ...],
    vary: str,
    output_paths: tuple[str, ...],
    as_json: bool,
    **parameters: Any,
) -> ExitCode:
    """Compare the values of one setting of a cache, predictor or pipeline model.

    The program runs once for each value, with the same input and seed. Its output is discarded.
    """
    for path in output_paths:
        get_sweep_extension(path)
    program = options.load_program([file, *other_files], parameters)
    setting, _, values = vary.partition("=")
    console = Console(parameters)
    table = tickwork.sweep(
        program, setting, values, console.input, watch=console.poll_interrupt, **parameters
    )
    console.progress.erase_line()
    results = list(table.results.values())
    reported = next((result for result in results if result.status is not Status.HALTED), results[0])
    terminal.print_diagnostics(reported.diagnostics)
    if as_json:
        terminal.write_json(table.to_json())
    else:
        terminal.write_text(str(table))
    for path in output_paths:
        table.save(path)
    return ExitCode[reported.status.name]
