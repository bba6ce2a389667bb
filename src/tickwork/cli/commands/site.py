"""`tickwork site` writes the files of the workbench to a directory."""

from pathlib import Path

import click

from tickwork.cli import options, terminal
from tickwork.cli.converters import UserPath
from tickwork.syntax.render import mask_control_characters
from tickwork.web.plugins import PLUGIN_MODULE_NAME, create_plugin_module
from tickwork.web.site import write_site


@options.declare_command("site public")
@click.argument("directory", metavar="DIR", type=UserPath(path_type=Path))
def site(directory: Path) -> None:
    """Write the workbench as a static web site."""
    plugins = create_plugin_module()
    for warning in plugins.warnings:
        terminal.print_message(mask_control_characters(warning))
    for name in write_site(directory, {PLUGIN_MODULE_NAME: plugins.content}):
        terminal.print_message(
            mask_control_characters(
                f"Kept your own {directory / name}. To get Tickwork's, move it and try again."
            )
        )
    terminal.print_message(
        mask_control_characters(
            f"The site is in {directory}. Its page is index.html, and tickwork.js is for embedding."
        )
    )
