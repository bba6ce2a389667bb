"""`tickwork decode` converts a Goedel number to the program or the value that it encodes."""

__lazy_modules__ = ["tickwork.api.coder"]

import click

from tickwork.api.coder import decode_text
from tickwork.api.coding import KINDS
from tickwork.cli import options, terminal


@options.declare_command("decode '2^46*20483'", "decode 152 --as pair")
@click.argument("code", metavar="NUMBER")
@click.option(
    "--as",
    "kind",
    type=click.Choice(KINDS, case_sensitive=False),
    default="program",
    help="Select what NUMBER encodes. pair is <<x, y>>, and pair0 is <x, y>.",
)
@options.add_working_option
def decode(code: str, kind: str, working: bool) -> None:
    """Decode a Goedel number to a register machine.

    NUMBER may be an expression such as '2^46*20483', a list of instruction codes, or @FILE.
    """
    terminal.write_text(decode_text(code, kind, terminal.write_comment if working else None) + "\n")
