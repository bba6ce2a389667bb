"""`tickwork vscode` writes the VS Code extension."""

__lazy_modules__ = ["tickwork.vscode.archive"]

from pathlib import Path

import click

from tickwork.cli import options, terminal
from tickwork.syntax.render import mask_control_characters
from tickwork.vscode.archive import write_extension


@options.declare_command("vscode")
@click.argument("file", type=options.OUTPUT_FILE, default="tickwork.vsix")
def vscode(file: str) -> None:
    """Write the VS Code extension as a .vsix file.

    FILE is tickwork.vsix by default. The extension runs this installation of Tickwork.
    """
    write_extension(Path(file))
    terminal.print_message(
        mask_control_characters(
            f'The extension is in {file}. Install it with "Extensions: Install from VSIX" in VS Code, '
            "or pass the file to `code --install-extension`."
        )
    )
