"""The interface of a machine, through which every tool assembles programs without knowing which machine."""

__lazy_modules__ = ["tickwork.isa.editing", "tickwork.isa.goedel", "tickwork.isa.linkage"]

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence, Set
from pathlib import Path

from tickwork.errors import UsageError
from tickwork.isa.assembly import Assembly
from tickwork.isa.capabilities import MachineCapabilities
from tickwork.isa.declarations import Declaration
from tickwork.isa.dialects import Language, ResolvedOptions
from tickwork.isa.editing import Editing
from tickwork.isa.goedel import GoedelNumbering
from tickwork.isa.linkage import Linkage
from tickwork.syntax.diagnostics import Report
from tickwork.syntax.files import Files
from tickwork.syntax.lexer import Lexer
from tickwork.syntax.source import Source


class Machine(ABC):
    """A machine's language and assembler. A subclass must define `name`, `lexer` and `assemble`."""

    name: str
    lexer: Lexer
    capabilities = MachineCapabilities()
    # The dialects, rules and quirks that the assembler accepts.
    language = Language()
    # The instructions that an editor completes and documents.
    instructions: Iterable[Declaration] | Mapping[str, Declaration] = ()
    # The keywords that stand for instructions, which an exercise can forbid like instructions.
    pseudo_instructions: Sequence[str] = ()
    # The values of `Use.group`, with each of which an exercise can forbid a whole kind of names.
    use_groups: Sequence[str] = ()

    def __init_subclass__(cls) -> None:
        """Derive the default title and file extension from `name`, so that neither is inherited."""
        super().__init_subclass__()
        if "name" not in vars(cls):
            return
        declared = vars(cls).get("capabilities", MachineCapabilities())
        cls.capabilities = cls.capabilities._replace(
            title=declared.title or cls.name,
            summary=declared.summary,
            file_extensions=declared.file_extensions or (f".{cls.name}",),
        )

    @abstractmethod
    def assemble(self, source: Source, options: ResolvedOptions, report: Report) -> Assembly | None:
        """Assemble `source` with `options`. The result is used only if `report` has no error afterwards."""

    def load(self, path: Path, files: Files, options: ResolvedOptions, report: Report) -> Assembly | None:
        """Assemble the file at `path` like `assemble`. Every file must be read through `files`."""
        return self.assemble(files.load_source(path), options, report)

    def link(
        self, paths: Sequence[Path], files: Files, options: ResolvedOptions, report: Report
    ) -> Assembly | None:
        """Assemble the files at `paths`, in that order, into one program. Otherwise it is like `load`."""
        raise UsageError(f"a program for {self.name} is one file, but {len(paths)} were given")

    def load_functions(
        self, paths: Sequence[Path], files: Files, options: ResolvedOptions, report: Report
    ) -> Assembly | None:
        """Assemble the files at `paths` like `link`, but accept functions without a main program."""
        if len(paths) > 1:
            return self.link(paths, files, options, report)
        return self.load(paths[0], files, options, report)

    def link_driver(
        self, paths: Sequence[Path], files: Files, options: ResolvedOptions, report: Report
    ) -> Assembly | None:
        """Assemble `paths` like `link`. The first is a driver: it runs, and sees the labels of the others."""
        raise UsageError(f"the machine {self.name} links no driver; use `call`")

    def find_dependencies(self, path: Path, data: bytes) -> Sequence[Path]:
        """Return the files that the file at `path`, with the content `data`, needs. Do not assemble it."""
        return ()

    def find_exported_names(self, path: Path, data: bytes) -> Set[str]:
        """Return the names that the file at `path`, with the content `data`, offers to linked files."""
        return frozenset()

    def find_undefined_names(self, contents: Mapping[Path, bytes]) -> Set[str]:
        """Return the names that the files with `contents`, by path, use and do not define."""
        return frozenset()

    def is_include_file(self, path: Path, data: bytes) -> bool:
        """Return whether the file at `path`, with the content `data`, can only be included by a program."""
        return False

    def find_linkage(self, path: Path, data: bytes) -> Linkage | None:
        """Return the linkage of the file at `path`, with the content `data`, if the machine links files."""
        return None

    def editing(self) -> type[Editing]:
        """Return the class that gives editors the machine's keywords, built-in names and layout."""
        return Editing

    def expand_mnemonic(self, spelling: str) -> Sequence[str]:
        """Return the names in `Disassembler.find_uses` that the lower-case `spelling` can stand for."""
        return [spelling]

    def select_lexer(self, source: Source) -> Lexer:
        """Return the lexer for the notation that `source` is written in."""
        return self.lexer

    @property
    def list_converter(self) -> Callable[[Sequence[object]], str] | None:
        """The function that converts a program from a Python list to source, if the machine has one."""
        return None

    @property
    def goedel_numbering(self) -> GoedelNumbering | None:
        """The machine's Goedel numbering, if `capabilities.has_goedel_numbers` is set."""
        return None
