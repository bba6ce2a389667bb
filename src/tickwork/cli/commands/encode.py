"""`tickwork encode` computes the Goedel number of a program, a list, a pair or an instruction."""

__lazy_modules__ = ["tickwork.api.coder"]

import os
from typing import Any

import click

import tickwork
from tickwork.api.coder import encode_program, encode_text
from tickwork.cli import options, terminal


@options.declare_command("encode examples/register/add.rm --list", "encode '<<3, 9>>' --working")
@click.argument("operand", metavar="WHAT", type=options.PATH)
@options.add_load_options
@click.option("--list", "as_list", is_flag=True, help="Print the list of the instructions' codes.")
@options.add_working_option
def encode(operand: str, as_list: bool, working: bool, **load_options: Any) -> None:
    """Print a register machine's Goedel number.

    WHAT is the machine's source file. It may also be a list such as '[7, 5]', a pair such as '<<1, 2>>' or
    '<1, 2>', or an instruction such as 'R1- -> L1, L2'.
    """
    write_calculation_step = terminal.write_comment if working else None
    # `Path.exists` raises if the text is too long for a file name.
    is_file = os.path.exists(operand)  # noqa: PTH110
    text = None if is_file else encode_text(operand, write_calculation_step)
    if text is None:
        program = tickwork.load(operand, **load_options)
        terminal.print_diagnostics(program.diagnostics)
        text = encode_program(program, as_list, write_calculation_step)
    terminal.write_text(text + "\n")
