"""`tickwork asm` prints or saves an assembled program in one of its formats."""

from typing import Any

import click

import tickwork
from tickwork.cli import options, terminal


@options.declare_command(
    "asm examples/ourmips/multiply.ourMIPS --format hex", "asm examples/nip/sum.nip -o sum.nipx"
)
@click.argument("file", type=options.PATH)
@options.add_other_files_argument
@options.add_load_options
@click.option(
    "--format",
    metavar="NAME",
    help="Select listing (the default) or ir. Some machines add labels, expanded, bits, hex, cells or image, "
    "or the memory images binary, ihex, logisim and readmemh.",
)
@click.option(
    "--segment", metavar="NAME", help="Select the segment of a memory image: text (the default) or data."
)
@click.option(
    "-o",
    "--output",
    metavar="OUT",
    type=options.PATH,
    help="Write to a file. With NAME.bytecode, the strings are written to NAME.strings.",
)
def asm(
    file: str,
    other_files: tuple[str, ...],
    format: str | None,
    segment: str | None,
    output: str | None,
    **load_options: Any,
) -> None:
    """Assemble a program.

    The result is a listing, machine code or an intermediate form, depending on --format.
    """
    program = tickwork.load([file, *other_files], **load_options)
    terminal.print_diagnostics(program.diagnostics)
    if output is None or output == "-":
        terminal.write_text(program.show(format, segment))
    else:
        program.save(output, format, segment)
