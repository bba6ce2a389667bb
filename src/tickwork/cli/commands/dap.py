"""`tickwork dap` starts the debug adapter."""

__lazy_modules__ = ["tickwork.dap.server"]

from tickwork.cli import options
from tickwork.dap.server import serve_standard_streams


@options.declare_command("dap")
def dap() -> None:
    """Start the debug adapter for an editor.

    It speaks the Debug Adapter Protocol on standard input and standard output.
    """
    serve_standard_streams()
