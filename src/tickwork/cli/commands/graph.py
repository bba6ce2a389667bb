"""`tickwork graph` draws the control-flow graph of a program, or the automaton of a lexer."""

import signal
from typing import Any

import click

import tickwork
from tickwork import Program, Result, Status
from tickwork.cli import options, terminal
from tickwork.cli.console import Console, find_unused_register_warnings
from tickwork.cli.exit_codes import ExitCode
from tickwork.support.files.reader import record_read


@options.declare_command("graph examples/register/divide.rm --profile -o divide.svg", "graph --lexer nip")
@click.argument("file", type=options.PATH, required=False)
@options.add_other_files_argument
@options.add_load_options
@click.option(
    "--lexer",
    metavar="MACHINE",
    shell_complete=options.complete_machine_name,
    help="Draw the lexer of this machine instead of a program.",
)
@click.option("--expand", is_flag=True, help="Draw the expansion of each macro call.")
@click.option(
    "-o",
    "--output",
    metavar="OUT",
    type=options.PATH,
    help="Write to a file with the extension .svg or .dot.",
)
@click.option(
    "--profile", is_flag=True, help="Run the program with the options below, and color it by step counts."
)
@options.add_run_options
def graph(
    file: str | None,
    other_files: tuple[str, ...],
    lexer: str | None,
    expand: bool,
    output: str | None,
    **parameters: Any,
) -> ExitCode:
    """Draw the control-flow graph of a program.

    Without -o, the graph is printed in Graphviz's DOT language.
    """
    if parameters["input_file"]:
        # The output must not overwrite this file, even if no run reads it.
        record_read(parameters["input_file"])
    status = Status.HALTED
    if lexer is not None and file is None:
        diagram = tickwork.lexer_graph(lexer)
    elif file is not None and lexer is None:
        program = options.load_program([file, *other_files], parameters)
        if parameters["profile"]:
            result = _profile_program(program, parameters)
            diagram = program.graph(expand, result.profile)
            status = result.status
        else:
            terminal.print_diagnostics(program.diagnostics)
            diagram = program.graph(expand)
    else:
        raise click.UsageError("give either a FILE or --lexer MACHINE")
    if output is None or output == "-":
        terminal.write_text(diagram.dot())
    else:
        # Python cannot run a signal handler while Graphviz computes the layout.
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        diagram.save(output)
    return ExitCode[status.name]


def _profile_program(program: Program, run_options: dict[str, Any]) -> Result:
    """Run `program` with `run_options`, print its diagnostics, and return its result."""
    terminal.print_diagnostics(find_unused_register_warnings(program, run_options["set"]))
    console = Console(run_options)
    # The program's output goes to standard error, because standard output is reserved for the graph.
    result = program.run(
        console.input,
        output=console.print_log,
        log=console.print_log,
        watch=console.poll_interrupt,
        **run_options,
    )
    console.progress.erase_line()
    terminal.print_diagnostics(result.diagnostics)
    return result
