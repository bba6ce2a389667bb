"""Formats the API reference from the signatures, docstrings and field comments of the documented API.

Griffe reads the source statically, so annotations appear as they are written. A member that is listed here
but is missing from the source raises `KeyError`.
"""

import textwrap
from functools import cache
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

import griffe

from tickwork.api.initial_state import Settings
from tickwork.api.profile import Profile
from tickwork.api.result import MemoryView
from tickwork.debugger.commands import ExecutionCommand, StopEvent
from tickwork.graphs.graph import Graph
from tickwork.isa.declarations import Declaration
from tickwork.syntax.diagnostics import Report
from tickwork.syntax.lexer import Token
from tickwork.syntax.scopes import Scope
from tickwork.syntax.source import Span

SOURCE_DIRECTORY = Path(__file__).parent.parent / "src"
MAX_COLUMNS = 100
ALL_MEMBERS = "*"


class Entry(NamedTuple):
    """A documented object, and the space-separated names of its documented members.

    `target` is a public import path below `tickwork`, or a class that has no public import path.
    """

    target: str | type
    member_names: str = ""


SECTIONS = {
    "programs": [
        *map(Entry, ["load", "assemble", "check", "tokens", "lexer_graph"]),
        Entry("Program", "diagnostics run show save disassemble graph"),
        Entry(Settings, ALL_MEMBERS),
        Entry(Graph, "dot svg save"),
        Entry(Token, "kind text span"),
        Entry("Bitmap", "base width height cell_width cell_height"),
        Entry("Channel", "read write control close"),
    ],
    "results": [
        Entry(
            "Result",
            "status steps output seed reason diagnostics registers stack result memory log native_steps "
            "garbage profile models diagram exit_code render_bitmap to_json",
        ),
        Entry("Status", "HALTED FAULT LIMIT INTERRUPTED"),
        Entry(MemoryView, "is_garbage"),
        Entry(Profile, "lines loops functions unreached"),
        Entry("PipelineDiagram", "cycles notes to_svg save"),
        Entry("sweep"),
        Entry("Sweep", "rows to_json to_csv to_svg save"),
        Entry("TracedStep", ALL_MEMBERS),
    ],
    "errors": [
        Entry("Diagnostic", "severity message span hint"),
        Entry(Span, "text line column"),
        Entry("TickworkError"),
        Entry("AssemblyError", "diagnostics"),
        Entry("UsageError"),
    ],
    "goedel numbers": [*map(Entry, ["encode", "decode", "instruction_codes"])],
    "debugger": [
        Entry(
            "Debugger",
            "__init__ set_models create_pipeline_diagram "
            "depth memory add_breakpoint resume reverse step next finish back goto why evaluate set "
            "values stack frames result close",
        ),
        Entry(ExecutionCommand, "wait advance"),
        Entry(StopEvent, "reason message"),
    ],
    "grading": [
        *map(Entry, ["grading.grade", "grading.load_spec", "grading.read_spec", "grading.export"]),
        Entry("grading.Spec", "cases"),
        Entry("grading.Attempt", "__init__ grade"),
        Entry(
            "grading.Report",
            "tally passed is_partial remarks to_json save_csv save_xlsx save_junit save_html save_feedback",
        ),
        Entry("grading.GradedSubmission", "student points possible status cases"),
        Entry("grading.CaseOutcome", "name status passed points message"),
    ],
    "language service": [
        Entry(
            "language.Document",
            "__init__ diagnostics completions hover signature definition references renamable rename symbols "
            "tokens formatted format",
        ),
    ],
    "extension interface": [
        Entry("isa.machine.Machine", "name instructions lexer capabilities assemble editing"),
        Entry("isa.capabilities.MachineCapabilities"),
        Entry(
            "isa.assembly.Assembly",
            "__init__ variables instructions loader final_state disassembler debug_info control_flow lift",
        ),
        Entry("isa.declarations.InstructionSet", "__init__ by_mnemonic declare"),
        Entry(Declaration, "meaning"),
        Entry("isa.declarations.Instruction", "declaration arguments span"),
        Entry("isa.declarations.Operand", "name kind"),
        Entry("isa.declarations.Kind", ALL_MEMBERS),
        Entry(
            "isa.cpu.Cpu",
            "__init__ __setitem__ load store branch jump call return_to require print halt finish",
        ),
        Entry(
            "isa.values.Value",
            "__init__ select as_integer as_word divide remainder multiply_high shift_right_arithmetic "
            "is_less_unsigned sign_extend count_leading_zeros pack_with_high get_high_word",
        ),
        Entry("ir.nodes.FaultCause", ALL_MEMBERS),
        Entry("ir.address_space.Segment", ALL_MEMBERS),
        Entry("runtime.exceptions.ExceptionDispatcher", "dispatch_fault"),
        Entry("risc.machine.RiscMachine", "describe"),
        Entry(
            "risc.assembly.RiscAssembly",
            "get_register create_convention create_exception_unit create_layout create_initial_registers",
        ),
        Entry(
            "risc.cpu.RiscCpu",
            "return_pc branch_to jump_to call_function return_from_function system_call raise_exception",
        ),
        Entry("risc.exceptions.ExceptionUnit", "get_exception_code get_interrupt_code emit_entry"),
        Entry("risc.abi.Abi", ALL_MEMBERS),
        Entry("assembler.description.MachineDescription", ALL_MEMBERS),
        Entry("assembler.description.PseudoInstruction"),
        Entry("ir.nodes.Var", ALL_MEMBERS),
        Entry("isa.stacks.effects.StackInstructions", "declare"),
        Entry("machines.stack.StackMachine"),
        Entry("isa.editing.Editing"),
        Entry("syntax.lexer.Lexer", "__init__ tokens"),
        Entry("syntax.lexer.State", ALL_MEMBERS),
        Entry(Report, "notes error suggest"),
        Entry(Scope),
    ],
}


@cache
def load_package():
    """Return Griffe's model of the package `tickwork`."""
    return griffe.load("tickwork", search_paths=[SOURCE_DIRECTORY], allow_inspection=False)


def format_section(section_name):
    """Return the Markdown for the entries of `SECTIONS[section_name]`."""
    paragraphs = [paragraph for entry in SECTIONS[section_name] for paragraph in format_entry(entry)]
    return "\n" + "\n\n".join(filter(None, paragraphs)) + "\n\n"


def format_entry(entry):
    """Yield the paragraphs that describe `entry`: its heading, its description and its members."""
    if isinstance(entry.target, str):
        title = f"tickwork.{entry.target}"
        definition = load_package()[entry.target]
    else:
        title = entry.target.__name__
        definition = load_package()[f"{entry.target.__module__.removeprefix('tickwork.')}.{title}"]
    yield f"### `{title}`"
    if definition.is_function:
        yield format_signature(definition)
    yield get_description(definition)

    if entry.member_names == ALL_MEMBERS:
        members = [member for name, member in definition.members.items() if not name.startswith("_")]
    else:
        members = [definition.all_members[name] for name in entry.member_names.split()]
    yield from format_attributes([member for member in members if member.is_attribute])
    for member in members:
        if member.is_function:
            yield format_signature(member)
            yield get_description(member)


def format_attributes(attributes):
    """Yield one paragraph for the `attributes` without their own description, and a list for the others."""
    declarations = []
    list_items = []
    for attribute in attributes:
        declaration = f"{attribute.name}: {attribute.annotation}" if attribute.annotation else attribute.name
        if description := " ".join(get_description(attribute).split()):
            list_items.append(f"- `{declaration}`: {description}")
        else:
            declarations.append(f"`{declaration}`")
    if attributes:
        yield textwrap.fill(f"Attributes: {', '.join(declarations)}", MAX_COLUMNS)
        yield "\n".join(list_items)


def format_signature(function):
    """Return a code block with the signature of `function`. A long signature has one parameter per line."""
    parameters = list(format_parameters(function))
    if function.name == "__init__":
        name = function.parent.name
        return_annotation = ""
    else:
        name = f"{function.parent.name}.{function.name}" if function.parent.is_class else function.name
        return_annotation = f" -> {function.returns}"
    signature = f"{name}({', '.join(parameters)}){return_annotation}"
    if len(signature) > MAX_COLUMNS:
        parameter_lines = "".join(f"    {parameter},\n" for parameter in parameters)
        signature = f"{name}(\n{parameter_lines}){return_annotation}"
    return f"```text\n{signature}\n```"


def format_parameters(function):
    """Yield the source text of each parameter of `function` except `self`, and any bare `*`."""
    has_star = False
    for parameter in function.parameters:
        if parameter.name == "self":
            continue
        text = f"{parameter.name}: {parameter.annotation}"
        match parameter.kind:
            case griffe.ParameterKind.var_keyword:
                yield f"**{text}"
            case griffe.ParameterKind.var_positional:
                has_star = True
                yield f"*{text}"
            case kind:
                if kind is griffe.ParameterKind.keyword_only and not has_star:
                    has_star = True
                    yield "*"
                yield text if parameter.required else f"{text} = {parameter.default}"


def get_description(definition):
    """Return the docstring of `definition`, or else the comment directly above it, which may be empty."""
    if definition.docstring:
        return definition.docstring.value
    preceding_lines = definition.lines_collection[definition.filepath][: definition.lineno - 1]
    comment_lines = list(takewhile(lambda line: line.lstrip().startswith("#"), reversed(preceding_lines)))
    return " ".join(line.lstrip().removeprefix("#").strip() for line in reversed(comment_lines))
