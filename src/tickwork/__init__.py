"""Tickwork assembles and runs programs for small machines.

>>> import tickwork
>>> program = tickwork.assemble("sysin t0\\nadd t0 t0 t0\\nsysout t0\\nsysterm", machine="ourmips")
>>> program.run(input="21").output
'42\\n'
"""

import sys
from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tickwork.api.coding import decode, encode, instruction_codes
    from tickwork.api.loader import AssemblyError, assemble, check, lexer_graph, load, tokens
    from tickwork.api.pipeline_diagram import PipelineDiagram
    from tickwork.api.program import Program
    from tickwork.api.result import Result
    from tickwork.api.sweep import Sweep, sweep
    from tickwork.api.tracer import TracedStep
    from tickwork.debugger import Debugger
    from tickwork.errors import TickworkError, UsageError
    from tickwork.grading import grade
    from tickwork.ir.nodes import Status
    from tickwork.isa.host import Channel
    from tickwork.syntax.diagnostics import Diagnostic
    from tickwork.syscalls.bitmap import Bitmap

# The public names by module. `__getattr__` imports a module on first use, to keep start-up fast. Lazy imports
# cannot replace it: Pyodide's Python 3.14 would import them all, even for `from tickwork import limits`.
_EXPORTS_BY_MODULE = {
    "tickwork.api.coding": ("decode", "encode", "instruction_codes"),
    "tickwork.api.loader": ("AssemblyError", "assemble", "check", "lexer_graph", "load", "tokens"),
    "tickwork.api.pipeline_diagram": ("PipelineDiagram",),
    "tickwork.api.program": ("Program",),
    "tickwork.api.result": ("Result",),
    "tickwork.api.sweep": ("Sweep", "sweep"),
    "tickwork.api.tracer": ("TracedStep",),
    "tickwork.debugger": ("Debugger",),
    "tickwork.errors": ("TickworkError", "UsageError"),
    "tickwork.grading": ("grade",),
    "tickwork.ir.nodes": ("Status",),
    "tickwork.isa.host": ("Channel",),
    "tickwork.syntax.diagnostics": ("Diagnostic",),
    "tickwork.syscalls.bitmap": ("Bitmap",),
}

__all__ = [
    "AssemblyError",
    "Bitmap",
    "Channel",
    "Debugger",
    "Diagnostic",
    "PipelineDiagram",
    "Program",
    "Result",
    "Status",
    "Sweep",
    "TickworkError",
    "TracedStep",
    "UsageError",
    "assemble",
    "check",
    "decode",
    "encode",
    "grade",
    "instruction_codes",
    "lexer_graph",
    "load",
    "sweep",
    "tokens",
]


if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        """Import, cache and return the public object called `name`."""
        for module_name, names in _EXPORTS_BY_MODULE.items():
            if name in names:
                value = getattr(import_module(module_name), name)
                globals()[name] = value
                return value
        raise AttributeError(f"module 'tickwork' has no attribute '{name}'")


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})


def load_ipython_extension(shell: object) -> None:
    """Register the cell magic `%%tickwork` in `shell`. IPython calls this for `%load_ext tickwork`."""
    # Only a notebook needs this module, and Pyodide has no lazy imports.
    from tickwork.notebook.magic import register_magic

    register_magic(shell)


# In a notebook, importing the package is enough to register the magic.
if hasattr(sys.modules.get("IPython"), "get_ipython") and (_shell := sys.modules["IPython"].get_ipython()):
    load_ipython_extension(_shell)
