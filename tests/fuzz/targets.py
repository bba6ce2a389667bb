"""The fuzz targets. A `TickworkError` is a valid rejection of the input, and any other exception is a bug."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from support.assembler import assemble_files
from support.downloads import create_zip
from support.nip import IMAGE_HEADER_BYTES, add_image_header
from support.project import EXAMPLES_DIRECTORY, PROJECT_ROOT
from support.rv32 import FREESTANDING_OPTIONS, compile_source

import tickwork
from tickwork import grading, machines
from tickwork.api.coder import decode_text, encode_text
from tickwork.api.coding import KINDS
from tickwork.cli.debugger.commands import parse_command
from tickwork.cli.debugger.view import View
from tickwork.language import Document, EditRefusedError
from tickwork.syntax.render import render_diagnostic

EXAMPLE_PATHS = sorted(path for path in EXAMPLES_DIRECTORY.glob("*/*.*") if path.suffix != ".json")
EXAMPLE_PROGRAMS = {path.name: tickwork.load(path) for path in EXAMPLE_PATHS}
SOLUTION_FILES = {
    path.name: path.read_bytes() for path in [*EXAMPLE_PATHS, PROJECT_ROOT / "exercise/solution.ourMIPS"]
}
RUN_OPTIONS = {"max_steps": 200, "max_memory": 2**20, "seed": 1, "engine": "python"}
MAX_SEED_BYTES = 2500
ASSEMBLER_DIALECTS = {
    f"{machine} {dialect}": (machine, dialect)
    for machine in ("mips32", "rv32")
    for dialect in ("default", *machines.get_machine(machine).language.dialects)
}
EXECUTABLE_SOURCE = ".globl _start\n_start: lw a0, pointer\nlw a0, (a0)\n.data\npointer: .word 0\n"


class Target(NamedTuple):
    check_input: Callable[[bytes], None]
    # The initial corpus.
    seeds: list[bytes]


def check_program(name, data):
    """Load `data` as the file `name`, and exercise its listings, graph, execution and disassembly."""
    try:
        program = tickwork.load(name, files={name: data})
    except tickwork.AssemblyError as error:
        # Rendering the diagnostics must not raise.
        str(error)
        return
    for format_name in ("ir", *program.assembly.disassembler.format_names):
        with suppress(tickwork.UsageError):
            program.show(format_name)
    program.graph(expand=len(data) % 2).dot()
    result = program.run("3 4", sanitize=len(data) % 3 == 0, profile=True, **RUN_OPTIONS)
    for diagnostic in result.diagnostics:
        render_diagnostic(diagnostic)
    str(result.profile)
    result.to_json()

    traced = program.run("3 4", trace=str, **RUN_OPTIONS)
    untraced = program.run("3 4", **RUN_OPTIONS)
    assert traced.to_json() == untraced.to_json(), "a traced run differs from an untraced run"
    try:
        reassembled = tickwork.assemble(program.disassemble(), program.machine)
    except tickwork.AssemblyError as error:
        raise AssertionError("the disassembly does not assemble") from error
    assert reassembled.run("3 4", **RUN_OPTIONS).output == untraced.output, (
        "the disassembly has different output"
    )


def check_executable(data):
    """Load `data` as an ELF file, and exercise its execution, its diagnostics and its line information."""
    program = tickwork.load("p.elf", files={"p.elf": data, "p.s": EXECUTABLE_SOURCE.encode()})
    result = program.run("3 4", trace=str, **RUN_OPTIONS)
    for diagnostic in result.diagnostics:
        render_diagnostic(diagnostic)
    program.show("listing")


def compile_seed_executables():
    """Return small executables with and without debug information and symbols."""
    with TemporaryDirectory() as directory:
        path = Path(directory, "p.s")
        return [
            compile_source(path, EXECUTABLE_SOURCE, option, *FREESTANDING_OPTIONS).read_bytes()
            for option in ("-s", "-gdwarf-4", "-gdwarf-5")
        ]


def check_source(name, data):
    """Run every language service query on `data` as the source file `name`, and then `check_program`."""
    machine = machines.detect_machine(Path(name), bytes)
    document = Document(data.decode(errors="replace"), machine)
    document.diagnostics()
    document.symbols()
    tokens = document.tokens()
    line, column, *_ = tokens[len(data) % len(tokens)] if tokens else (0, 0)
    for method in ("completions", "hover", "signature", "definition", "references"):
        getattr(document, method)(line, column + len(data) % 3)
    with suppress(EditRefusedError):
        document.rename(line, column, "other")
    with suppress(EditRefusedError):
        formatted = document.formatted()
        assert Document(formatted, machine).formatted() == formatted, "formatting is not idempotent"
    check_program(name, data)


def check_assembler_files(data):
    """Assemble `data`, whose first line has a machine and a dialect, and whose form feeds separate files.

    The first two files are linked, and they can include the others as `2.s`, `3.s` and so on.
    """
    header, _, text = data.decode(errors="replace").partition("\n")
    machine, dialect = ASSEMBLER_DIALECTS.get(header, ("mips32", None))
    texts = {f"{index}.s": part for index, part in enumerate(text.split("\f"))}
    image, diagnostics = assemble_files(dict(list(texts.items())[:2]), machine, dialect, includes=texts)
    for diagnostic in diagnostics:
        render_diagnostic(diagnostic)
    assert (image is None) == any(diagnostic.severity == "error" for diagnostic in diagnostics)
    for earlier, later in pairwise(image.sections if image else ()):
        assert earlier.end <= later.address, "two sections overlap"


def check_image_payload(data):
    """Load `data` after a valid NIP image header, so that the checksum does not reject it."""
    check_program("p.nipx", add_image_header(data))


def check_memory_file(data):
    spec_text = 'memory = "m"\n[[case]]\noutput = ""'
    if b"mixed" in data:
        spec_text += '\nenv = "mixed"'
    grading.read_spec(spec_text, files={"m": data}, machine="ourmips")


def check_spec(data):
    spec = grading.read_spec(data.decode(errors="replace"), files=SOLUTION_FILES)
    for name in ("solution.ourMIPS", "add.rm", "factorial.asm", "sum.nip"):
        grading.Attempt(spec, name, SOLUTION_FILES, "python").grade(spec.cases[0]._replace(max_steps=200))


def check_archive(data):
    with TemporaryDirectory() as directory:
        Path(directory, "class.zip").write_bytes(data)
        for name in ("an/p.rm", "bo.zip/p.rm"):
            with suppress(tickwork.UsageError):
                tickwork.check(Path(directory, "class.zip", name))


def check_number_expression(data):
    # A leading `@` would read a file.
    text = data.decode(errors="replace").lstrip("@ \t\r\n")
    with suppress(tickwork.UsageError):
        encode_text(text, str)
    decode_text(text, KINDS[len(data) % len(KINDS)], str)


class SilentSession:
    """A debugging session for the command handlers, which discards their output and supplied input."""

    def __init__(self, program):
        self.debugger = tickwork.Debugger(program, "3 1 2 5", **RUN_OPTIONS | {"max_steps": 60})
        self.view = View(self.debugger)
        self.print_lines = list
        self.supply_input = str
        self.restart_program = lambda should_continue: self.debugger.restart(True, should_continue)


def check_debugger_script(data):
    """Run the lines of `data` as debugger commands. The first line names the example program."""
    name, *lines = data.decode(errors="replace").split("\n")
    session = SilentSession(EXAMPLE_PROGRAMS.get(name, EXAMPLE_PROGRAMS["add.rm"]))
    for line in lines[:12]:
        with suppress(tickwork.UsageError, EOFError):
            command, arguments = parse_command(line)
            if execution_command := command.handler(session, arguments):
                execution_command.wait()
                list(session.view.format_position(2))


def create_source_target(extension):
    """Return the target for sources with `extension`, seeded with the small example and test programs."""
    paths = [*sorted(PROJECT_ROOT.glob("tests/machines/*/programs/*")), *EXAMPLE_PATHS]
    sources = [path.read_bytes() for path in paths if path.suffix == f".{extension}"]
    return Target(
        partial(check_source, f"p.{extension}"),
        [source for source in sources if len(source) < MAX_SEED_BYTES],
    )


def list_example_programs(machine):
    return [program for program in EXAMPLE_PROGRAMS.values() if program.machine == machine]


SPEC_SEEDS = [
    (PROJECT_ROOT / "exercise/spec.toml").read_text(),
    'reference = "add.rm"\n[[case]]\ngenerate = 2\nset = { r1 = "1..2^3" }\ncheck = ["r0"]',
    '[[case]]\ninput = [1]\nmemory = { 1 = [2] }\nwords = { 0x1 = [2] }\nregisters = { t0 = "1" }\nseed = 3',
    'max_output = 9\n[[case]]\ninput = "4"\nstack = [1, "a", { number = "9" }]\nresult = 0\nreason = "ok"',
]
ASSEMBLER_SEEDS = [
    '.include "2.s"\nm(N)\njal f\f.globl f\nf: nop\f'
    ".eqv N 4\n.macro m(%a)\nx: .data\n.word %a:2\n.text\n.end_macro",
    '.data 0x10010001\na: .half 1 -2\n.align 3\n.asciiz "\u00e9\\n"\n'
    ".space 5000\n.double 1e3\nN = (. - a) << 2",
    ".extern e 4\n.comm c, 8, 4\n.section .rodata\n.byte 'a'\n"
    ".pushsection .text\n1: j 1b; j 1f\n1:\n.popsection",
]
DEBUGGER_SCRIPT_SEEDS = [
    "largest.ourMIPS\ns 5\np [sp+1] == -t0 and not r1 > 2^3\nx/x sp, 2\nset t0 = 4\nwhy t0\nb 9 if t0\nc\nrc",
    "multiply.rm\nset r1 = 3\nset r2 2\nwatch r0 % 2\nc\nnext\nfinish\nwhere\nlist 3\ngoto 4\ndelete 1\nregs",
    "factorial.asm\ns 9\np local 0 + top\nwatch stack[0]\nb main\nback 2\nset top = 1\nbreakpoints\np stack",
    'sum.nip\ns 4\np arg[1] != "x" or bottom\nb 5 if arg >= 1\nc\nset arg = "a"\nwhy arg\nwhere 3\np/b 5',
]
TARGETS = {
    **{
        extension: create_source_target(extension)
        for extension in ("ourMIPS", "rm", "asm", "stack", "nip", "mips", "rv32")
    },
    "elf": Target(check_executable, compile_seed_executables()),
    "assembler": Target(
        check_assembler_files,
        [f"{header}\n{seed}".encode() for header in ASSEMBLER_DIALECTS for seed in ASSEMBLER_SEEDS],
    ),
    "nipx": Target(
        check_image_payload,
        [
            program.assembly.disassembler.create_image()[IMAGE_HEADER_BYTES:]
            for program in list_example_programs("nip")
        ],
    ),
    "bytecode": Target(
        partial(check_program, "p.bytecode"),
        [program.show("bits").encode() for program in list_example_programs("ourmips")],
    ),
    "memory": Target(
        check_memory_file, [(EXAMPLES_DIRECTORY / "ourmips/sort.json").read_bytes(), b"0x10 : 5\n17 : -3\n"]
    ),
    "spec": Target(check_spec, [text.encode() for text in SPEC_SEEDS]),
    "zip": Target(check_archive, [create_zip({"an/p.rm": "halt", "bo.zip": create_zip({"p.rm": "r0+"})})]),
    "number": Target(
        check_number_expression, [b"2^4*(3+[1,<<2,3>>])-0x1F", b"R1- -> L1, L2", b"[152, 1, 0]"]
    ),
    "commands": Target(check_debugger_script, [text.encode() for text in DEBUGGER_SCRIPT_SEEDS]),
}
