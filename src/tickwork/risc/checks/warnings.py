"""Warns of mistakes that are evident from a program's source, and that need not cause a fault.

Each check first scans the text of the statements for suspects, which is fast. It then lifts
the instructions around a suspect, and warns only if they confirm it.
"""

from tickwork.risc.assembly import RiscAssembly
from tickwork.risc.checks.code import CodeInspector
from tickwork.risc.checks.data_warnings import DataChecker
from tickwork.risc.checks.function_warnings import FunctionChecker, may_have_functions
from tickwork.syntax.diagnostics import Diagnostic


def list_warnings(assembly: RiscAssembly) -> list[Diagnostic]:
    """Return the warnings for `assembly`, which was assembled from source."""
    code = CodeInspector(assembly.program)
    warnings = list(DataChecker(code).iterate_warnings())
    if may_have_functions(assembly.image.statements) and not code.is_compiled:
        warnings += map(code.create_warning, FunctionChecker(assembly, code).iterate_findings())
    return warnings
