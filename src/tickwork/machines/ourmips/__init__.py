"""OurMIPS, the MIPS-like teaching machine of Martin Luther University Halle-Wittenberg."""

__lazy_modules__ = [
    "tickwork.isa.editing",
    "tickwork.machines.ourmips",
    "tickwork.machines.ourmips.driver",
    "tickwork.machines.ourmips.editing",
]

from collections.abc import Sequence
from pathlib import Path

from tickwork.isa.assembly import Assembly
from tickwork.isa.dialects import ResolvedOptions
from tickwork.isa.editing import Editing
from tickwork.isa.machine import Machine
from tickwork.machines import BUILT_IN_CAPABILITIES
from tickwork.machines.ourmips import bytecode
from tickwork.machines.ourmips.assembler import assemble
from tickwork.machines.ourmips.assembly import OurMipsAssembly
from tickwork.machines.ourmips.dialects import LANGUAGE
from tickwork.machines.ourmips.driver import link_with_driver
from tickwork.machines.ourmips.editing import OurMipsEditing
from tickwork.machines.ourmips.instructions import INSTRUCTIONS
from tickwork.machines.ourmips.lexer import LEXER
from tickwork.machines.ourmips.lint import lint_assembly
from tickwork.syntax.diagnostics import Report
from tickwork.syntax.files import Files
from tickwork.syntax.source import Source


class OurMips(Machine):
    """The machine's entry point, which assembles source files and loads bytecode files."""

    name = "ourmips"
    capabilities = BUILT_IN_CAPABILITIES[name]
    lexer = LEXER
    instructions = INSTRUCTIONS
    language = LANGUAGE

    def assemble(self, source: Source, options: ResolvedOptions, report: Report) -> Assembly | None:
        return _lint_if_valid(assemble(source, options, report), report)

    def load(self, path: Path, files: Files, options: ResolvedOptions, report: Report) -> Assembly | None:
        if not bytecode.is_bytecode(path):
            return super().load(path, files, options, report)
        source = files.load_source(path)
        instructions = bytecode.read_bytecode(source, bytecode.get_strings_path(path), files, report)
        return _lint_if_valid(OurMipsAssembly(source, instructions, None, options.quirks), report)

    def link_driver(
        self, paths: Sequence[Path], files: Files, options: ResolvedOptions, report: Report
    ) -> Assembly | None:
        driver_path, submission_path = paths
        submission = assemble(files.load_source(submission_path), options, report)
        if report.error_count:
            return None
        return link_with_driver(files.load_source(driver_path), submission, options, report)

    def editing(self) -> type[Editing]:
        return OurMipsEditing

    def find_dependencies(self, path: Path, data: bytes) -> Sequence[Path]:
        return [bytecode.get_strings_path(path)] if bytecode.is_bytecode(path) else []


def _lint_if_valid(assembly: OurMipsAssembly, report: Report) -> Assembly | None:
    """Return `assembly` after adding its warnings to `report`, or None if `report` has errors."""
    if report.error_count:
        return None
    lint_assembly(assembly, report)
    return assembly


MACHINE = OurMips()
