"""The RPC service of the panes that need no run: Listing, Graph, Lexer, Reference and Gödel."""

from base64 import b64encode
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TypedDict

from tickwork import language
from tickwork.api.loader import lexer_graph
from tickwork.api.program import Program
from tickwork.errors import UsageError
from tickwork.language.results import Entry
from tickwork.syntax.diagnostics import MacroCall
from tickwork.web.page import files
from tickwork.web.page.files import FileLocation, ProgramDescriptor
from tickwork.web.page.rpc import register_method

# A browser needs several seconds to lay out more than this.
_MAX_DERIVATION_LINES = 500
_MAX_RESULT_CHARACTERS = 200_000
# Building a larger graph would delay the run for seconds, and it could not be laid out.
_MAX_GRAPHED_EXECUTABLE_INSTRUCTIONS = 3000


class MacroHeading(TypedDict):
    """The `text` of a macro call or a pseudo-instruction that is nested in `depth` other calls."""

    text: str
    depth: int


class ListingRow(TypedDict):
    """One instruction. It is nested in `depth` macro calls and pseudo-instructions, and starts `calls`."""

    index: int
    address: str
    fields: list[str]
    text: str
    labels: list[str]
    calls: list[MacroHeading]
    depth: int
    # None if the instruction comes from an executable without debug information.
    source: FileLocation | None


class Listing(TypedDict):
    """A page of a program's `count` instructions, and the `formats` in which the program can be exported."""

    rows: list[ListingRow]
    count: int
    formats: list[str]


class ExportedFile(TypedDict):
    """A file for the page to download."""

    name: str
    base64: str


class ControlFlowGraph(TypedDict):
    """A graph as DOT source. `nodes` maps each instruction index to the name of its node."""

    dot: str
    nodes: list[str | None]


class GoedelResult(TypedDict):
    """An encoded or decoded value, and the lines of its derivation."""

    result: str
    derivation: list[str]


@register_method
def get_reference(machine: str) -> list[Entry]:
    """Return the reference entries of `machine`."""
    return language.build_reference(machine)


@register_method
def get_listing(descriptor: ProgramDescriptor, first_index: int, row_count: int) -> Listing:
    """Return up to `row_count` instructions of `descriptor`, starting at `first_index`."""
    program = files.load_program(descriptor)
    indices = range(len(program))[first_index : first_index + row_count]
    return {
        "rows": [_create_row(program, index) for index in indices],
        "count": len(program),
        "formats": list(program.assembly.disassembler.format_names),
    }


@register_method
def list_code_symbols(descriptor: ProgramDescriptor) -> list[tuple[str, int]]:
    """Return the name and the instruction index of each code symbol of `descriptor`, sorted by name."""
    return sorted(dict(files.load_program(descriptor).assembly.disassembler.iterate_symbols()).items())


@register_method
def export_program(descriptor: ProgramDescriptor, format: str) -> list[ExportedFile]:
    """Return the files that saving the program `descriptor` in `format` writes."""
    program = files.load_program(descriptor)
    extension = program.capabilities.format_extensions.get(format, f".{format}.txt")
    with TemporaryDirectory() as output_directory:
        program.save(Path(output_directory, Path(descriptor["name"]).stem + extension), format)
        paths = sorted(Path(output_directory).iterdir())
        return [{"name": path.name, "base64": b64encode(path.read_bytes()).decode()} for path in paths]


@register_method
def get_control_flow_graph(descriptor: ProgramDescriptor, expands_macros: bool) -> ControlFlowGraph:
    """Return the graph of `descriptor`. Without `expands_macros`, a macro call is one node."""
    program = files.load_program(descriptor)
    if program.assembly.source.is_generated and len(program) > _MAX_GRAPHED_EXECUTABLE_INSTRUCTIONS:
        raise UsageError(f"this executable has {len(program):,} instructions, too many for a picture")
    graph = program.graph(expands_macros)
    node_names = {index: node.name for node in graph.nodes for index in node.indices}
    return {
        "dot": graph.get_dot_for_layout(),
        "nodes": [node_names.get(index) for index in range(len(program))],
    }


@register_method
def get_lexer_dot(machine: str) -> str:
    """Return the automaton of the lexer of `machine`, as DOT source."""
    return lexer_graph(machine).get_dot_for_layout()


@register_method
def encode_goedel_number(source: ProgramDescriptor | str, as_list: bool) -> GoedelResult:
    """Encode `source`, a program or the text of a value. With `as_list`, each instruction gets a code."""
    # This imports the register machine, which only the Gödel pane needs.
    from tickwork.api.coder import encode_program, encode_text

    derivation: list[str] = []
    if isinstance(source, str):
        result = encode_text(source, derivation.append)
    else:
        result = encode_program(files.load_program(source), as_list, derivation.append)
    return _create_goedel_result(result, derivation)


@register_method
def decode_goedel_number(code: str, kind: str) -> GoedelResult:
    """Decode `code` as a value of `kind`, which is one of the kinds of `tickwork decode --as`."""
    # This imports the register machine, which only the Gödel pane needs.
    from tickwork.api.coder import decode_text

    derivation: list[str] = []
    result = decode_text(code, kind, derivation.append)
    return _create_goedel_result(result, derivation)


def _create_goedel_result(result: str | None, derivation: list[str]) -> GoedelResult:
    if result is None:
        raise UsageError("that is not an instruction, a list or a pair")
    if len(result) > _MAX_RESULT_CHARACTERS:
        raise UsageError(f"the result has {len(result):,} characters, too many to show here")
    if len(derivation) > _MAX_DERIVATION_LINES:
        derivation = [*derivation[:_MAX_DERIVATION_LINES], "..."]
    return {"result": result, "derivation": derivation}


def _create_row(program: Program, index: int) -> ListingRow:
    assembly = program.assembly
    calls = _get_macro_calls(program, index)
    previous_calls = _get_macro_calls(program, index - 1) if index else []
    headings: list[MacroHeading] = [
        {"text": " ".join(call.span.text.split()), "depth": depth}
        for depth, call in enumerate(calls)
        if call not in previous_calls
    ]
    depth = len(calls)
    if pseudo_instruction := assembly.disassembler.find_pseudo_instruction(index):
        text, is_first = pseudo_instruction
        if is_first:
            headings.append({"text": text, "depth": depth})
        depth += 1
    span, _ = assembly.get_source_location(index)
    address, fields = assembly.disassembler.get_encoding(index)
    return {
        "index": index,
        "address": address,
        "fields": list(fields),
        "text": assembly.disassembler.format_instruction(index),
        "labels": list(assembly.disassembler.get_labels(index)),
        "calls": headings,
        "depth": depth,
        "source": None if span.source.is_generated else files.get_location(span, program),
    }


def _get_macro_calls(program: Program, index: int) -> list[MacroCall]:
    """Return the macro calls that the instruction at `index` was expanded from, the outermost first."""
    call = program.assembly.instructions[index].call
    return list(call.walk_chain())[::-1] if call else []
