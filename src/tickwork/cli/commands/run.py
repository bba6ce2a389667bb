"""`tickwork run` runs a program to its end, and reports the result."""

__lazy_modules__ = [
    "tickwork.api.outputs",
    "tickwork.api.pipeline_diagram",
    "tickwork.cli.diagram",
    "tickwork.models.summary",
    "tickwork.cli.dump",
    "tickwork.cli.screenshot",
]

import sys
import time
from collections.abc import Sequence
from typing import Any

import click

import tickwork
from tickwork import Status
from tickwork.api.outputs import create_output_guard
from tickwork.api.pipeline_diagram import check_diagram_path
from tickwork.api.result import run_to_json
from tickwork.cli import options, terminal
from tickwork.cli.console import Console, find_unused_register_warnings, print_run_summary
from tickwork.cli.diagram import format_diagram_lines
from tickwork.cli.dump import Dump, DumpTarget
from tickwork.cli.exit_codes import ExitCode
from tickwork.cli.screenshot import Screenshot
from tickwork.models.summary import format_summary
from tickwork.support.integers import format_quantity


@options.declare_command(
    "run examples/ourmips/multiply.ourMIPS --input-text '6 7'",
    "run examples/register/multiply.rm --set r1=10^30 --json",
)
@click.argument("file", type=options.PATH)
@options.add_other_files_argument
@options.add_load_options
@options.add_run_options
@options.add_sanitize_option
@options.add_check_calls_option
@options.add_dump_option("Show these words of memory at the end. A register name works too.")
@click.option(
    "--screenshot",
    "screenshot_path",
    metavar="FILE",
    type=options.PATH,
    help="Save the final bitmap display as a PNG file.",
)
@click.option(
    "--bitmap",
    "bitmap_text",
    metavar="NAME=N,...",
    help="Set the screenshot's base, width, height and cell. By default, the program's comments do.",
)
@click.option("--jit-log", is_flag=True, help="Report what the JIT compiles, and why native code exits.")
@options.add_model_options
@options.add_diagram_option
@click.option(
    "--diagram-svg",
    "diagram_path",
    metavar="FILE",
    type=options.PATH,
    help="Save that diagram as SVG instead.",
)
@options.add_report_options
def run(
    file: str,
    other_files: tuple[str, ...],
    dump_targets: Sequence[DumpTarget],
    screenshot_path: str | None,
    bitmap_text: str | None,
    diagram_path: str | None,
    jit_log: bool,
    trace: bool,
    stats: bool,
    as_json: bool,
    **parameters: Any,
) -> int:
    """Run a program.

    The program reads from standard input, and writes to standard output. On a machine that links
    files, each OTHER file is assembled after FILE, into the same program.
    """
    try:
        program = options.load_program([file, *other_files], parameters)
    except tickwork.AssemblyError as error:
        if as_json:
            reason = "the program does not assemble"
            terminal.write_json(run_to_json("invalid", 0, "", parameters["seed"], reason, error.diagnostics))
        raise
    warnings = program.get_warnings(parameters["set"])
    unused_warnings = find_unused_register_warnings(program, parameters["set"])
    dump = Dump(program, dump_targets) if dump_targets else None
    screenshot = None
    if screenshot_path is not None or bitmap_text is not None:
        screenshot = Screenshot(program, bitmap_text, screenshot_path)
    if diagram_path is not None:
        check_diagram_path(diagram_path, create_output_guard(program.input_paths))
        parameters["diagram"] = parameters["diagram"] or "1"
    terminal.print_diagnostics([*warnings, *unused_warnings])

    console = Console(parameters)
    start_time = time.monotonic()
    with console.allow_single_keys():
        result = program.run(
            console.input,
            output=None if as_json else console.write_output,
            log=console.print_log,
            trace=console.print_traced_step if trace else None,
            watch=console.poll_interrupt,
            jit_log=console.print_log if jit_log else None,
            **parameters,
        )
    console.progress.erase_line()
    terminal.print_diagnostics(result.diagnostics[len(warnings) :])
    seconds = time.monotonic() - start_time
    # A run that was stopped may have left millions of values, so its final state is abbreviated.
    is_brief = sys.stdout.isatty() or result.status is not Status.HALTED
    # It is None for a machine whose programs print their own results.
    final_state_text = None if as_json else program.assembly.final_state.format_answer(result.state, is_brief)
    if result.profile and not as_json:
        terminal.print_message(str(result.profile).rstrip())
    if result.diagram and diagram_path is None:
        terminal.print_message("\n".join(format_diagram_lines(result.diagram)))
    if result.model_settings and not as_json:
        terminal.print_message(format_summary(result.model_settings, result.models).rstrip())
    # Reproducing a stopped run takes its step count and seed. The final state's heading lacks the seed.
    needs_summary = result.status is not Status.HALTED and (
        final_state_text is None or program.assembly.loader.uses_seed
    )
    if stats or needs_summary:
        print_run_summary(program, result, seconds if stats else None)
    if as_json:
        result = result._replace(diagnostics=[*unused_warnings, *result.diagnostics])
        terminal.write_json(result.to_json() | (dump.to_json(result) if dump else {}))
    elif final_state_text is not None:
        heading = result.reason if result.status is Status.HALTED else f"Stopped ({result.status})"
        terminal.write_text(
            terminal.replace_control_characters(
                f"{heading}, after {format_quantity(result.steps, 'step')}\n{final_state_text}"
            )
        )
    if dump and not as_json:
        terminal.write_text("".join(dump.format_lines(result)))
    if result.diagram and diagram_path is not None:
        result.diagram.save(diagram_path)
    if screenshot:
        screenshot.save_picture(result)
    # Operating systems keep only the low byte of a program's own exit code.
    return result.exit_code & 0xFF if result.status is Status.HALTED else ExitCode[result.status.name]
