"""The options of the cell magic `%%tickwork`. It shares their declarations with `tickwork run`."""

import argparse
from collections.abc import Sequence
from typing import Any

import click

from tickwork import machines
from tickwork.cli import options
from tickwork.errors import UsageError

# The output of an infinite loop would freeze the browser.
_MAX_OUTPUT_CHARACTERS = 1_000_000
_NAME = "%%tickwork"


@click.command(
    _NAME,
    cls=options.ModelCommand,
    add_help_option=False,
    help=f"""Assemble the cell for MACHINE, and run it.

    MACHINE is {", ".join(machines.BUILT_IN_CAPABILITIES)}, or one that a package adds.""",
)
@click.argument("machine", required=False, metavar="MACHINE")
@click.option("--input", metavar="LINE...", help="Read these lines. By default, the notebook asks for each.")
@options.add_dialect_options
@options.add_setting_options
@options.add_sanitize_option
@options.add_check_calls_option
@options.add_model_options
@options.add_diagram_option
@options.add_observation_options
@click.option("--graph", is_flag=True, help="Draw the program.")
@click.option("--no-run", is_flag=True, help="Only assemble the program.")
@click.option("--program", metavar="NAME", help="Store the program in this variable.")
@click.option("--result", metavar="NAME", help="Store the result in this variable.")
def _cell_command() -> None:
    """Declare the options. The magic itself runs the cell."""


def format_cell_help() -> str:
    """Return the help text of the magic."""
    return _cell_command.get_help(click.Context(_cell_command, info_name=_NAME))


def parse_cell_options(arguments: Sequence[str]) -> dict[str, Any]:
    """Return the value of each option in `arguments` by its name. Raise `UsageError` if one is invalid."""
    # An option of click cannot take a variable number of values.
    input_parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False, exit_on_error=False)
    input_parser.add_argument("--input", nargs="+")
    try:
        input_option, other_arguments = input_parser.parse_known_args(arguments)
        parameters = _cell_command.make_context(_NAME, other_arguments).params
        if parameters["machine"] is None:
            raise click.UsageError("the following argument is required: MACHINE")
    except (argparse.ArgumentError, click.ClickException) as error:
        message = error.format_message() if isinstance(error, click.ClickException) else str(error)
        raise UsageError(f"{message.removesuffix('.')}; `{_NAME}?` lists the options") from None
    if input_option.input is not None:
        if parameters["input_text"] is not None:
            raise UsageError("give either --input or --input-text")
        parameters["input_text"] = "\n".join(input_option.input) + "\n"
    del parameters["input"]
    if parameters["max_output"] is None:
        parameters["max_output"] = _MAX_OUTPUT_CHARACTERS
    return parameters
