"""The arguments of the `launch` request, and their conversion to a program and its run settings.

The settings have the names and meanings that they have in `tickwork.load` and `Program.run`. The VS Code
extension derives its schema for launch.json from `LaunchArguments`.
"""

from collections.abc import Iterable, Iterator
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Annotated

from msgspec import Meta, Struct, field, structs

from tickwork import limits, machines
from tickwork.api.initial_state import Settings
from tickwork.api.loader import load
from tickwork.api.numbers import parse_number
from tickwork.api.program import Program
from tickwork.errors import UsageError
from tickwork.language.linking import list_linked_files
from tickwork.support.files.reader import read_bytes
from tickwork.syntax.diagnostics import quote, suggest_spelling
from tickwork.syntax.files import Files
from tickwork.syntax.source import Source

# JSON numbers lose precision beyond 2^53, so an integer may also be an expression such as "10^30".
type Integer = int | str
type Model = bool | str | dict[str, str | int | bool] | None

# Editors add these to a launch configuration, as well as names that start with an underscore.
_EDITOR_ARGUMENTS = "name", "type", "request"
_MODEL = Meta(description="Switches the model on: true, `key=value,...`, or an object.")


class LaunchArguments(Struct, kw_only=True):
    """The program to debug, and the settings of its run."""

    program: Annotated[str | list[str], Meta(description="The program's file, or a list of files to link.")]
    cwd: Annotated[str | None, Meta(description="The directory to which other paths are relative.")] = None
    stop_on_entry: Annotated[bool, Meta(description="Pause before the first instruction.")] = field(
        default=False, name="stopOnEntry"
    )
    stop_on_exit: Annotated[bool, Meta(description="Pause at the end, so that you can go back.")] = field(
        default=False, name="stopOnExit"
    )
    no_debug: Annotated[bool, Meta(description="Run without pausing.")] = field(default=False, name="noDebug")
    machine: Annotated[str | None, Meta(description="By default, the file selects the machine.")] = None
    dialect: Annotated[str | None, Meta(description="Accept only the syntax of this assembler.")] = None
    rules: Annotated[dict[str, str], Meta(description="Overrides for the dialect's rules.")] = {}
    quirks: Annotated[list[str], Meta(description="The bugs of other tools to reproduce.")] = []
    input: Annotated[
        str | list[int] | None, Meta(description="The whole input. By default, you type it in the console.")
    ] = None
    input_file: Annotated[str | None, Meta(description="A text file with the whole input.")] = None
    arguments: Annotated[list[str], Meta(description="The program's command-line arguments.")] = []
    set: Annotated[dict[str, Integer], Meta(description="The initial values of registers.")] = {}
    memory: Annotated[str | None, Meta(description="A memory file.")] = None
    env: Annotated[str | None, Meta(description="The environment to select in the memory file.")] = None
    words: Annotated[dict[str, Integer], Meta(description="Initial words of memory, by address.")] = {}
    seed: Annotated[Integer | None, Meta(description="The seed of random and uninitialized values.")] = None
    clock: Annotated[datetime | None, Meta(description="The start time of a virtual clock.")] = None
    allow_dir: Annotated[str | None, Meta(description="The directory whose files may be opened.")] = None
    max_steps: Annotated[Integer | None, Meta(description="Stop after this many steps.")] = None
    timeout: Annotated[float | None, Meta(description="Stop a command after this many seconds.")] = None
    max_memory: Annotated[int, Meta(description="The memory limit in bytes.")] = limits.DEFAULT_MEMORY_BYTES
    max_output: Annotated[int | None, Meta(description="The output limit in characters.")] = None
    engine: Annotated[str, Meta(description="The execution engine: auto, python or native.")] = "auto"
    sanitize: Annotated[
        bool | None, Meta(description="Stop at uses of uninitialized values. It is on while debugging.")
    ] = None
    check_calls: Annotated[bool, Meta(description="Stop at breaches of the calling convention.")] = False
    profile: Annotated[bool, Meta(description="Show the step count of each line at the end.")] = False
    dcache: Annotated[Model, _MODEL] = None
    icache: Annotated[Model, _MODEL] = None
    l2: Annotated[Model, _MODEL] = None
    predictor: Annotated[Model, _MODEL] = None
    pipeline: Annotated[Model, _MODEL] = None

    def load_program(self) -> Program:
        """Assemble the files of `program`. Raise `AssemblyError` or `UsageError` if that fails."""
        if isinstance(self.program, str):
            path = self._resolve_path(self.program)
            machine_name = self.machine or machines.detect_machine(path, partial(read_bytes, path))
            paths = [path, *list_linked_files(machines.get_machine(machine_name), path, Files())]
        else:
            paths = list(map(self._resolve_path, self.program))
        return load(
            paths,
            self.machine,
            dialect=self.dialect,
            rules=self.rules,
            quirks=self.quirks,
        )

    def read_input(self) -> str | list[int] | None:
        """Return the program's whole input, or None if the user types it."""
        if self.input_file is None:
            return self.input
        if self.input is not None:
            raise UsageError("give either `input` or `input_file`")
        return Source.read(self._resolve_path(self.input_file)).text

    def create_settings(self) -> Settings:
        """Return the keyword arguments for `Debugger`."""
        return {
            "set": {name: _parse_integer(value) for name, value in self.set.items()},
            "memory": None if self.memory is None else self._resolve_path(self.memory),
            "env": self.env,
            "words": {parse_number(address): _parse_integer(word) for address, word in self.words.items()},
            "seed": None if self.seed is None else _parse_integer(self.seed),
            "clock": self.clock,
            "max_steps": None if self.max_steps is None else _parse_integer(self.max_steps),
            "timeout": self.timeout,
            "max_memory": self.max_memory,
            "max_output": self.max_output,
            "allow_dir": self._resolve_path(self.allow_dir) if self.allow_dir else None,
            "arguments": self.arguments,
            "engine": self.engine,
            "sanitize": not self.no_debug if self.sanitize is None else self.sanitize,
            "check_calls": self.check_calls,
            "profile": self.profile,
            "dcache": self.dcache,
            "icache": self.icache,
            "l2": self.l2,
            "predictor": self.predictor,
            "pipeline": self.pipeline,
        }

    def _resolve_path(self, name: str) -> Path:
        return Path(self.cwd or "", name).absolute()


def describe_misspelled_arguments(names: Iterable[str]) -> Iterator[str]:
    """Yield a warning for each of `names` that resembles a launch argument. Editors add other names."""
    valid_names = [info.encode_name for info in structs.fields(LaunchArguments)]
    for name in names:
        if name in (*valid_names, *_EDITOR_ARGUMENTS) or name.startswith("_"):
            continue
        if hint := suggest_spelling(name, valid_names):
            yield f"warning: the launch argument {quote(name)} is ignored; {hint}"


def _parse_integer(value: Integer) -> int:
    return value if isinstance(value, int) else parse_number(value)
