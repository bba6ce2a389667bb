"""The base class of machines that use the shared assembler."""

__lazy_modules__ = [
    "tickwork.assembler.dependencies",
    "tickwork.assembler.program",
    "tickwork.isa.editing",
    "tickwork.isa.linkage",
    "tickwork.risc.checks.warnings",
    "tickwork.risc.editing",
]

from abc import abstractmethod
from collections.abc import Mapping, Sequence, Set
from pathlib import Path

from tickwork.assembler.dependencies import (
    find_exported_names,
    find_included_paths,
    find_linkage,
    find_undefined_names,
    has_only_definitions,
)
from tickwork.assembler.description import MachineDescription
from tickwork.assembler.lexer import LEXER
from tickwork.assembler.program import assemble_program
from tickwork.errors import UsageError
from tickwork.isa.assembly import Assembly
from tickwork.isa.dialects import ResolvedOptions
from tickwork.isa.editing import Editing
from tickwork.isa.linkage import Linkage
from tickwork.isa.machine import Machine
from tickwork.isa.uses import PSEUDO_INSTRUCTIONS
from tickwork.risc.assembly import RiscAssembly
from tickwork.risc.checks.warnings import list_warnings
from tickwork.risc.editing import create_editing_class
from tickwork.risc.elf import ElfTarget
from tickwork.support.files.reader import ELF_MAGIC
from tickwork.syntax.diagnostics import Report
from tickwork.syntax.files import Files, InMemoryFiles
from tickwork.syntax.source import Source


class RiscMachine(Machine):
    """A subclass must define `name`, `instructions`, `assembly_class` and `describe`."""

    lexer = LEXER
    use_groups = (PSEUDO_INSTRUCTIONS,)
    assembly_class: type[RiscAssembly]
    # The ELF executables that the machine runs, if any.
    elf_target: ElfTarget | None = None

    @abstractmethod
    def describe(self, options: ResolvedOptions) -> MachineDescription:
        """Return the assembly language under `options`. `layouts.get_layout` has the section addresses."""

    def adapt_options(self, sources: Sequence[Source], options: ResolvedOptions) -> ResolvedOptions:
        """Return `options` with the settings that `sources` evidently need."""
        return options

    def assemble(self, source: Source, options: ResolvedOptions, report: Report) -> Assembly | None:
        return self._assemble_sources([source], InMemoryFiles({}), options, report)

    def load(self, path: Path, files: Files, options: ResolvedOptions, report: Report) -> Assembly | None:
        return self.link([path], files, options, report)

    def link(
        self, paths: Sequence[Path], files: Files, options: ResolvedOptions, report: Report
    ) -> Assembly | None:
        # A file is assembled once, so that `tickwork run main.s *.s` works.
        distinct_paths: dict[Path, Path] = {}
        for path in paths:
            distinct_paths.setdefault(files.resolve(path), path)
        contents = {path: files.read(path) for path in distinct_paths.values()}
        for path, data in contents.items():
            if self.elf_target and data.startswith(ELF_MAGIC):
                if len(contents) > 1:
                    raise UsageError(f"{path} is an ELF file, which cannot be combined with other files")
                # pyelftools is slow to import, and Pyodide ignores `__lazy_modules__`.
                from tickwork.risc.elf.reader import load_executable

                image = load_executable(
                    path, data, self.elf_target, self.assembly_class.instruction_set, files, report
                )
                return None if image is None else self.assembly_class(image, options)
        sources = [files.load_source(path, data) for path, data in contents.items()]
        return self._assemble_sources(sources, files, options, report)

    def link_driver(
        self, paths: Sequence[Path], files: Files, options: ResolvedOptions, report: Report
    ) -> Assembly | None:
        if any(files.read(path).startswith(ELF_MAGIC) for path in paths):
            raise UsageError("an ELF file cannot be linked with a driver")
        sources = list(map(files.load_source, paths))
        image = assemble_program(sources, self.describe(options), files, report, has_driver=True)
        return None if image is None else self.assembly_class(image, options)

    def find_dependencies(self, path: Path, data: bytes) -> Sequence[Path]:
        return find_included_paths(path, data)

    def find_exported_names(self, path: Path, data: bytes) -> Set[str]:
        return find_exported_names(path, data)

    def find_undefined_names(self, contents: Mapping[Path, bytes]) -> Set[str]:
        return find_undefined_names(contents)

    def is_include_file(self, path: Path, data: bytes) -> bool:
        return has_only_definitions(path, data)

    def find_linkage(self, path: Path, data: bytes) -> Linkage | None:
        return None if data.startswith(ELF_MAGIC) else find_linkage(path, data)

    def editing(self) -> type[Editing]:
        return create_editing_class(self.assembly_class)

    def _assemble_sources(
        self, sources: Sequence[Source], files: Files, options: ResolvedOptions, report: Report
    ) -> Assembly | None:
        """Assemble `sources` into one program. Included files are read through `files`."""
        options = self.adapt_options(sources, options)
        image = assemble_program(sources, self.describe(options), files, report)
        if image is None:
            return None
        assembly = self.assembly_class(image, options)
        for warning in list_warnings(assembly):
            report.add(warning)
        return assembly
