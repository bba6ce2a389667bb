"""`tickwork disasm` prints the disassembly of a program."""

from typing import Any

import click

import tickwork
from tickwork.cli import options, terminal


@options.declare_command("disasm examples/register/power.rm")
@click.argument("file", type=options.PATH)
@options.add_other_files_argument
@options.add_load_options
def disasm(file: str, other_files: tuple[str, ...], **load_options: Any) -> None:
    """Disassemble a program.

    The printed source assembles to the same code.
    """
    program = tickwork.load([file, *other_files], **load_options)
    terminal.print_diagnostics(program.diagnostics)
    terminal.write_text(program.disassemble())
