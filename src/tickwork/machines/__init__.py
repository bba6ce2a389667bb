"""The registry of machines. No other module imports a machine's package.

The capabilities of the built-in machines are declared here, so that finding the machine for a file imports
only that machine.
"""

__lazy_modules__ = ["pkgutil", "tickwork.hints", "tickwork.machines.signatures"]

from collections.abc import Callable, Sequence
from contextlib import suppress
from importlib import import_module
from pathlib import PurePath
from pkgutil import resolve_name

from tickwork.errors import UsageError, parse_choice
from tickwork.hints import get_hints
from tickwork.isa.capabilities import InputKind, MachineCapabilities, MemoryModel
from tickwork.isa.machine import Machine
from tickwork.machines.signatures import choose_machine, is_plausible_program
from tickwork.support.files.reader import ELF_MAGIC

# A plug-in adds a machine with an entry point in this group. The entry point's name is the machine's name.
ENTRY_POINT_GROUP = "tickwork.machines"
EXECUTABLE_EXTENSION = ".elf"

_RISC_ARGUMENT_TYPES = "int", "float", "double", "string", "list", "buffer"

BUILT_IN_CAPABILITIES = {
    "ourmips": MachineCapabilities(
        title="OurMIPS",
        argument_types=("int", "string", "list", "buffer"),
        summary="A small MIPS, with 32 registers, memory and macros",
        file_extensions=(".ourMIPS", ".bytecode"),
        format_extensions={"bits": ".bytecode"},
        memory_model=MemoryModel.WORD_ADDRESSED,
        has_models=True,
        starter_program='sysout "Hello"\nsysterm\n',
        example_condition="t0 > 5",
    ),
    "register": MachineCapabilities(
        title="Register machine",
        summary="Minsky's machine: add one, or take one away and branch",
        file_extensions=(".rm",),
        input_kind=InputKind.NONE,
        has_goedel_numbers=True,
        has_erroneous_halt=True,
        answer_register="r0",
        prints_final_state=True,
        has_program_defined_registers=True,
        starter_program="init R1 3\n\nL0: R1- -> L1, L2\nL1: R0+ -> L0\nL2: HALT\n",
        example_condition="r1 > 5",
    ),
    "stack": MachineCapabilities(
        title="Stack machine",
        argument_types=("int", "string"),
        summary="Operands on a stack, with calls and locals",
        file_extensions=(".stack", ".asm"),
        result_fields=("stack",),
        prints_final_state=True,
        starter_program="[\n  :push, 6, :push, 7, :mul\n]\n",
        example_condition="top > 5",
    ),
    "nip": MachineCapabilities(
        title="NIP",
        argument_types=("int", "string", "list"),
        summary="Functions, slots, strings and dictionaries",
        file_extensions=(".nip", ".nipx"),
        format_extensions={"image": ".nipx"},
        binary_extensions=(".nipx",),
        input_kind=InputKind.TEXT,
        prints_only_text=True,
        has_clock=True,
        has_file_access=True,
        result_fields=("result",),
        missing_value_name="bottom",
        empty_program="function main\nend",
        starter_program='include standard\n\nfunction main\n    apply print_line, "Hello", arg\nend\n',
        example_condition="arg > 5",
    ),
    "mips32": MachineCapabilities(
        title="MIPS32",
        argument_types=_RISC_ARGUMENT_TYPES,
        summary="MIPS, for MARS and SPIM programs",
        file_extensions=(".mips",),
        memory_model=MemoryModel.BYTE_ADDRESSED,
        has_models=True,
        input_kind=InputKind.TEXT,
        has_clock=True,
        has_file_access=True,
        result_fields=("registers", "exit_code"),
        starter_program='.data\ntext: .asciiz "Hello\\n"\n\n.text\nla $a0, text\nli $v0, 4\nsyscall\n',
        example_condition="t0 > 5",
    ),
    "rv32": MachineCapabilities(
        title="RV32",
        argument_types=_RISC_ARGUMENT_TYPES,
        summary="RISC-V, for RARS, Venus and Ripes programs and compiled C",
        file_extensions=(".rv32", EXECUTABLE_EXTENSION),
        binary_extensions=(EXECUTABLE_EXTENSION,),
        memory_model=MemoryModel.BYTE_ADDRESSED,
        has_models=True,
        input_kind=InputKind.TEXT,
        has_clock=True,
        has_file_access=True,
        result_fields=("registers", "exit_code"),
        starter_program='.data\ntext: .string "Hello\\n"\n\n.text\nla a0, text\nli a7, 4\necall\n',
        example_condition="t0 > 5",
    ),
}

# The machines that a file with each extension may be for. The content decides, and the first wins a tie.
MACHINES_BY_SHARED_EXTENSION = {".asm": ("stack", "mips32", "rv32"), ".s": ("mips32", "rv32")}
# An executable is recognized by its first bytes, unless its extension belongs to one machine alone.
_MACHINES_BY_MAGIC_BYTES = {ELF_MAGIC: "rv32"}


def list_names() -> list[str]:
    """Return the names of all machines, the built-in ones first."""
    return [*BUILT_IN_CAPABILITIES, *_find_plugins()]


def get_machine(name: str) -> Machine:
    """Import and return the machine `name`, in any letter case. Raise `UsageError` if there is none."""
    name = name.lower()
    if name in BUILT_IN_CAPABILITIES:
        machine: Machine = import_module(f"{__name__}.{name}").MACHINE
    else:
        machine = resolve_name(_find_plugins()[parse_choice("machine", name, list_names())])
    return machine


def get_capabilities(name: str) -> MachineCapabilities:
    """Return the capabilities of the machine `name`, without importing a built-in machine."""
    return BUILT_IN_CAPABILITIES.get(name) or get_machine(name).capabilities


def get_extensions(name: str) -> tuple[str, ...]:
    """Return the file extensions of the machine `name`. A plug-in's name is always one of its extensions."""
    if name in BUILT_IN_CAPABILITIES:
        return BUILT_IN_CAPABILITIES[name].file_extensions
    extensions = [f".{name}"]
    # A broken plug-in is reported when it is used. It must not break commands that only list extensions.
    with suppress(Exception):
        extensions[:0] = get_machine(name).capabilities.file_extensions
    return tuple(dict.fromkeys(extensions))


def has_extension(name: str, extension: str) -> bool:
    """Return whether `extension`, in any letter case, belongs to the machine `name`."""
    return name in list_sharing_machines(extension) or extension.lower() in map(
        str.lower, get_extensions(name)
    )


def list_sharing_machines(extension: str) -> Sequence[str]:
    """Return the machines among which the content of a file with `extension` decides, if any."""
    return MACHINES_BY_SHARED_EXTENSION.get(extension.lower(), ())


def list_plausible_machines(text: str) -> list[str]:
    """Return the machines that the source `text` may be written for, judged without assembling it."""
    return [name for name in list_names() if is_plausible_program(name, text)]


def detect_machine(path: PurePath, read_content: Callable[[], bytes]) -> str:
    """Return the name of the machine for the file at `path`. Raise `UsageError` if there is none.

    `read_content` returns the file's bytes. It is called only if the extension does not decide.
    """
    extension = path.suffix.lower()
    if candidates := list_sharing_machines(extension):
        data = read_content()
        return _find_by_magic_bytes(data) or choose_machine(candidates, data)
    for name, capabilities in BUILT_IN_CAPABILITIES.items():
        if extension in map(str.lower, capabilities.file_extensions):
            return name
    read_error = None
    try:
        if executable_machine := _find_by_magic_bytes(read_content()):
            return executable_machine
    except UsageError as error:
        read_error = error
    if extension[1:] in _find_plugins():
        return extension[1:]
    extensions_by_machine = {name: get_extensions(name) for name in list_names()}
    for name, extensions in extensions_by_machine.items():
        if extension in map(str.lower, extensions):
            return name
    if read_error and extension in ("", EXECUTABLE_EXTENSION, ".out"):
        raise read_error
    choices = "; ".join(
        f"{' or '.join(extensions)} for {name}" for name, extensions in extensions_by_machine.items()
    )
    raise UsageError(
        f"cannot tell the machine from the name {path.name}: end it in {choices}; "
        f"or {get_hints().select_machine}"
    )


def _find_by_magic_bytes(data: bytes) -> str | None:
    """Return the name of the machine whose executables start like `data`, if there is one."""
    return next((name for magic, name in _MACHINES_BY_MAGIC_BYTES.items() if data.startswith(magic)), None)


def _find_plugins() -> dict[str, str]:
    """Return the `module:attribute` reference of each installed plug-in machine, by lower-case name."""
    # `importlib.metadata` is slow to import, and Pyodide ignores `__lazy_modules__`.
    from importlib.metadata import entry_points

    return {entry.name.lower(): entry.value for entry in entry_points(group=ENTRY_POINT_GROUP)}
