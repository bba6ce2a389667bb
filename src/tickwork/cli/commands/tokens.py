"""`tickwork tokens` prints the output of the lexer."""

from typing import Any

import click

import tickwork
from tickwork.cli import options, terminal


@options.declare_command("tokens examples/stack/factorial.asm")
@click.argument("file", type=options.PATH)
@options.add_load_options
@click.option("--json", "as_json", is_flag=True, help="Print a list of token texts for each line.")
def tokens(file: str, as_json: bool, **load_options: Any) -> None:
    """Show the tokens of a program."""
    lines = tickwork.tokens(file, **load_options)
    if as_json:
        terminal.write_json([[token.text for token in line] for line in lines])
        return
    rows = []
    for line in lines:
        for token in line:
            position = f"{token.span.line}:{token.span.column}"
            rows.append(f"{position:<8} {token.kind:<8} {token.text}\n")
    terminal.write_text("".join(rows))
