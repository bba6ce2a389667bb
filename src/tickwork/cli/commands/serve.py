"""`tickwork serve` starts the local web server of the workbench."""

__lazy_modules__ = ["tickwork.web.directory", "tickwork.web.server"]

import webbrowser
from contextlib import suppress
from pathlib import Path
from threading import Thread

import click

from tickwork.cli import options, terminal
from tickwork.cli.converters import UserPath
from tickwork.web.directory import ServedDirectory
from tickwork.web.server import create_server


@options.declare_command("serve examples/register")
@click.argument("path", required=False, type=UserPath(path_type=Path))
@click.option("--port", type=click.IntRange(0, 65535), help="Listen on this port. 0 selects a free port.")
@click.option("--no-browser", is_flag=True, help="Print the URL, and do not open a browser.")
def serve(path: Path | None, port: int | None, no_browser: bool) -> None:
    """Open the workbench in a browser.

    With a PATH, the workbench edits that file, or the files in that directory. Without a PATH, it stores
    files in the browser.
    """
    directory = ServedDirectory(path) if path else None
    with create_server(directory, port) as server, suppress(KeyboardInterrupt):
        for warning in server.plugins.warnings:
            terminal.print_message(terminal.replace_control_characters(warning))
        terminal.write_text(f"The workbench is at {server.url}\n")
        terminal.print_message("Ctrl-C stops it.")
        if not no_browser:
            # With some browsers, `webbrowser.open` blocks until the browser is closed.
            Thread(target=webbrowser.open, args=[server.url], daemon=True).start()
        server.serve_forever()
