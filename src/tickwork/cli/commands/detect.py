"""`tickwork detect` tells an editor whether a file is a program for one of the machines."""

from pathlib import Path

import click

from tickwork.cli import options, terminal
from tickwork.machine_detection import recognize_machine

_EXIT_CODE_UNRECOGNIZED = 1


@options.declare_command("detect examples/stack/factorial.asm")
@click.argument("file", type=options.PATH)
def detect(file: str) -> int:
    """Print the name of the machine that FILE is written for.

    The exit code is 1 for a .asm or .s file that is written for another processor, such as x86.
    """
    name = recognize_machine(Path(file))
    if name is None:
        terminal.print_error(f"{file} is not recognizable as a program for any of the machines")
        return _EXIT_CODE_UNRECOGNIZED
    terminal.write_text(f"{name}\n")
    return 0
