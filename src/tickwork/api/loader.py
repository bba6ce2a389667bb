"""The public functions that assemble, check and tokenize a file or a text."""

__lazy_modules__ = [
    "tickwork.api.outputs",
    "tickwork.graphs",
    "tickwork.graphs.graph",
    "tickwork.machine_detection",
    "tickwork.syntax.render",
]

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from os import PathLike
from pathlib import Path
from typing import Unpack

from tickwork import machines
from tickwork.api.outputs import create_output_guard
from tickwork.api.program import Program
from tickwork.errors import TickworkError, UsageError
from tickwork.graphs import lexers
from tickwork.graphs.graph import Graph
from tickwork.isa.assembly import Assembly
from tickwork.isa.dialects import AssemblerOptions, ResolvedOptions
from tickwork.isa.machine import Machine
from tickwork.machine_detection import describe_detection, diagnose_wrong_extension
from tickwork.support.allocation import suspend_gc
from tickwork.support.files.reader import StrPath, record_reads
from tickwork.syntax.diagnostics import Diagnostic, Report, TooManyErrors
from tickwork.syntax.files import Files, InMemoryFiles
from tickwork.syntax.lexer import COMMENT, NEWLINE, Token
from tickwork.syntax.render import render_diagnostic
from tickwork.syntax.source import Source


class AssemblyError(TickworkError):
    """The program does not assemble. `diagnostics` has every error and warning."""

    def __init__(self, diagnostics: list[Diagnostic]) -> None:
        super().__init__(diagnostics)
        self.diagnostics = diagnostics

    def __str__(self) -> str:
        return "\n".join(map(render_diagnostic, self.diagnostics))


def load(
    path: StrPath | Sequence[StrPath],
    machine: str | None = None,
    *,
    files: Mapping[str, bytes] | None = None,
    **assembler_options: Unpack[AssemblerOptions],
) -> Program:
    """Assemble the file at `path`, and return the program.

    `path` may be a list of files, which are assembled in that order, if the machine can link several.
    `machine` is the name of a machine. By default, the first file's extension or content selects it.
    `assembler_options` are `dialect`, `rules` and `quirks`. If `files` maps paths to contents, the program
    and its included files are read from that mapping, and never from the disk.

    Raise `AssemblyError` if the program has errors, and `UsageError` for an invalid option or an unreadable
    file.
    """
    paths = [Path(path)] if isinstance(path, str | PathLike) else [Path(file) for file in path]
    if not paths:
        raise UsageError("the list of files to load is empty")
    file_provider = Files() if files is None else InMemoryFiles(files)
    selected_machine, options = _select_machine(paths[0], file_provider, machine, assembler_options)

    def load_files(report: Report) -> Assembly | None:
        if len(paths) > 1:
            return selected_machine.link(paths, file_provider, options, report)
        return selected_machine.load(paths[0], file_provider, options, report)

    with record_reads() as input_paths:
        try:
            assembled = _run_stage(load_files)
        except AssemblyError as error:
            diagnostics = error.diagnostics
            if explanation := diagnose_wrong_extension(
                selected_machine, str(paths[0]), diagnostics, machine is None
            ):
                # The other errors are about the wrong language. One is kept, in case the detection is wrong.
                first_error = next(
                    diagnostic for diagnostic in diagnostics if diagnostic.span == explanation.span
                )
                raise AssemblyError([explanation, first_error]) from None
            if machine is None and (note := describe_detection(selected_machine, paths[0], diagnostics)):
                raise AssemblyError([*diagnostics, note]) from None
            raise
    program = Program(selected_machine.name, *assembled)
    program.input_paths = input_paths
    return program


def load_part(
    paths: Sequence[str],
    machine: str | None,
    files: Mapping[str, bytes] | None,
    assembler_options: AssemblerOptions,
    has_driver: bool,
) -> Program:
    """Assemble `paths`, which need no main program. If it `has_driver`, that is the first of them.

    The other parameters and the exceptions are as for `load`.
    """
    file_provider = Files() if files is None else InMemoryFiles(files)
    selected_machine, options = _select_machine(paths[0], file_provider, machine, assembler_options)
    load_files = selected_machine.link_driver if has_driver else selected_machine.load_functions
    assembled = _run_stage(lambda report: load_files(list(map(Path, paths)), file_provider, options, report))
    return Program(selected_machine.name, *assembled)


def assemble(
    text: str | Sequence[object],
    machine: str,
    *,
    name: str = "<source>",
    **assembler_options: Unpack[AssemblerOptions],
) -> Program:
    """Assemble `text` for the machine named `machine`, and return the program.

    For the stack machine, `text` may also be a list of cells. `name` is the file name in diagnostics.
    `assembler_options` and the exceptions are as for `load`.
    """
    selected_machine, options = _select_machine(name, InMemoryFiles({}), machine, assembler_options)
    if not isinstance(text, str):
        if selected_machine.list_converter is None:
            raise UsageError(f"a program for {selected_machine.name} is a text, not a list")
        text = selected_machine.list_converter(text)
    source = Source(text, name)
    return Program(
        selected_machine.name, *_run_stage(lambda report: selected_machine.assemble(source, options, report))
    )


def check(
    path: StrPath | Sequence[StrPath],
    machine: str | None = None,
    **assembler_options: Unpack[AssemblerOptions],
) -> list[Diagnostic]:
    """Return the errors and warnings of the file at `path`, even if it does not assemble.

    All parameters are as for `load`.
    """
    try:
        return load(path, machine, **assembler_options).diagnostics
    except AssemblyError as error:
        return error.diagnostics


def tokens(
    path: StrPath, machine: str | None = None, **assembler_options: Unpack[AssemblerOptions]
) -> list[list[Token]]:
    """Return a list of tokens for each line of the file at `path`, without comments and line breaks.

    `machine` and `assembler_options` are as for `load`. Raise `AssemblyError` for a lexical error.
    """
    selected_machine, _ = _select_machine(path, Files(), machine, assembler_options)
    source = Source.read(path)
    # A final line break starts no further line.
    line_count = len(source.lines) if source.lines[-1] else len(source.lines) - 1
    lines: list[list[Token]] = [[] for _ in range(line_count)]
    all_tokens, _ = _run_stage(
        lambda report: list(selected_machine.select_lexer(source).tokens(source, report))
    )
    for token in all_tokens:
        if token.kind not in (COMMENT, NEWLINE):
            lines[token.span.line - 1].append(token)
    return lines


def lexer_graph(machine: str) -> Graph:
    """Return the state diagram of the lexer of the machine named `machine`."""
    return lexers.build_lexer_graph(machines.get_machine(machine).lexer)._replace(
        output_guard=create_output_guard([])
    )


def _select_machine(
    path: StrPath, files: Files, name: str | None, assembler_options: AssemblerOptions
) -> tuple[Machine, ResolvedOptions]:
    """Return the machine `name`, or else the one for `path` in `files`, and its validated options."""
    if name is None:
        name = machines.detect_machine(Path(path), lambda: files.read(Path(path)))
    machine = machines.get_machine(name)
    return machine, machine.language.resolve_options(**assembler_options)


def _run_stage[T](stage: Callable[[Report], T | None]) -> tuple[T, list[Diagnostic]]:
    """Call `stage` with a new report, and return its result and warnings, or raise `AssemblyError`."""
    report = Report()
    with suppress(TooManyErrors), suspend_gc():
        result = stage(report)
        if result is not None and not report.error_count:
            return result, report.diagnostics
    raise AssemblyError(report.diagnostics)
