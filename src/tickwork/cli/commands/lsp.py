"""`tickwork lsp` starts the language server."""

__lazy_modules__ = ["tickwork.lsp"]

import gc
from typing import Unpack

import click

from tickwork.cli import options
from tickwork.isa.dialects import AssemblerOptions
from tickwork.lsp import serve

_GC_THRESHOLD_ALLOCATIONS = 200_000


@options.declare_command("lsp --dialect yapjoma")
@options.add_load_options
# Some editors always pass this option.
@click.option("--stdio", is_flag=True, hidden=True, expose_value=False)
def lsp(machine: str | None, **assembler_options: Unpack[AssemblerOptions]) -> int:
    """Start the language server for an editor.

    It speaks the Language Server Protocol on standard input and standard output.
    """
    # This process runs for hours and discards an analysis at each keystroke, so it must collect more often.
    gc.set_threshold(_GC_THRESHOLD_ALLOCATIONS)
    return serve(machine, assembler_options)
