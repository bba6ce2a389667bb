"""What the page must know before Python has started: machines, dialects and file extensions.

The build inlines the catalogue in the page's scripts, and generates its TypeScript type from `Catalogue`.
"""

from collections.abc import Mapping
from pathlib import PurePath
from typing import TypedDict

from tickwork import limits, machines
from tickwork.isa.capabilities import InputKind, MachineCapabilities, MemoryModel
from tickwork.web.model_catalogue import ModelDescription, describe_models

# Memory files, grading specs, input files, and the string tables of bytecode files.
_DATA_EXTENSIONS = ".json", ".mem", ".toml", ".txt", ".strings"
# Files that only an include or the debug information of an executable names.
_AUXILIARY_EXTENSIONS = ".inc", ".data", ".c", ".h"


class DialectRule(TypedDict):
    """An assembler rule on which dialects differ. The first of its `settings` is the default."""

    name: str
    settings: list[str]
    manual: str


class Machine(TypedDict):
    """A machine's capabilities. `dialects` maps each dialect to the setting of each rule."""

    name: str
    title: str
    summary: str
    extensions: list[str]
    starterProgram: str
    exampleCondition: str
    hasRegisters: bool
    hasMemory: bool
    # Such a machine also has a display, a keyboard and command-line arguments.
    isByteAddressed: bool
    hasFileAccess: bool
    hasModels: bool
    hasGoedelNumbers: bool
    readsInput: bool
    rules: list[DialectRule]
    dialects: Mapping[str, Mapping[str, str]]
    quirks: list[str]


class Catalogue(TypedDict):
    """All `machines`, and the lower-case `extensions` of all files that can be served."""

    machines: list[Machine]
    models: list[ModelDescription]
    extensions: list[str]
    # For each extension whose files select their machine by content, the machine until that is known.
    sharedExtensions: dict[str, str]
    # The extensions of the source files that are no programs by themselves.
    auxiliaryExtensions: list[str]
    maxFileBytes: int
    maxProjectFiles: int
    maxProjectBytes: int


def get_text_extensions() -> tuple[str, ...]:
    """Return the extensions of the files that the workbench edits, in lower case."""
    source_extensions = (
        extension.lower() for name in machines.list_names() for extension in _get_source_extensions(name)
    )
    return tuple(
        dict.fromkeys(
            [
                *source_extensions,
                *machines.MACHINES_BY_SHARED_EXTENSION,
                *_DATA_EXTENSIONS,
                *_AUXILIARY_EXTENSIONS,
            ]
        )
    )


def create_catalogue() -> Catalogue:
    """Return the catalogue as JSON data."""
    return {
        "machines": [describe_machine(name) for name in machines.list_names()],
        "models": describe_models(),
        "extensions": list(get_text_extensions()),
        "sharedExtensions": {
            extension: machines.detect_machine(PurePath(f"empty{extension}"), bytes)
            for extension in (*machines.MACHINES_BY_SHARED_EXTENSION, machines.EXECUTABLE_EXTENSION)
        },
        "auxiliaryExtensions": list(_AUXILIARY_EXTENSIONS),
        "maxFileBytes": limits.MAX_FILE_BYTES,
        "maxProjectFiles": limits.MAX_PROJECT_FILES,
        "maxProjectBytes": limits.MAX_PROJECT_BYTES,
    }


def _get_source_extensions(machine_name: str) -> list[str]:
    """Return the extensions of the text files of the machine `machine_name`, without importing it."""
    binary_extensions = machines.BUILT_IN_CAPABILITIES.get(
        machine_name, MachineCapabilities()
    ).binary_extensions
    return [
        extension for extension in machines.get_extensions(machine_name) if extension not in binary_extensions
    ]


def describe_machine(name: str) -> Machine:
    """Return what the page knows of the machine `name`."""
    machine = machines.get_machine(name)
    capabilities = machine.capabilities
    language = machine.language
    return {
        "name": name,
        "title": capabilities.title,
        "summary": capabilities.summary,
        "extensions": _get_source_extensions(name),
        "starterProgram": capabilities.starter_program,
        "exampleCondition": capabilities.example_condition,
        "hasRegisters": capabilities.has_registers,
        "hasMemory": capabilities.has_memory,
        "isByteAddressed": capabilities.memory_model is MemoryModel.BYTE_ADDRESSED,
        "hasModels": capabilities.has_models,
        "hasFileAccess": capabilities.has_file_access,
        "hasGoedelNumbers": capabilities.has_goedel_numbers,
        "readsInput": capabilities.input_kind is not InputKind.NONE,
        "rules": [
            {"name": rule.name, "settings": list(rule.settings), "manual": rule.manual}
            for rule in language.rules
        ],
        "dialects": language.dialects,
        "quirks": list(language.quirks),
    }
