"""Validates the settings of a run, and creates its initial registers, memory and input stream."""

__lazy_modules__ = ["tickwork.ir.address_space", "tickwork.runtime.byte_memory", "tickwork.syntax.render"]

import os
from collections.abc import Iterable, Mapping, Sequence, Sized
from contextlib import suppress
from functools import partial
from io import IOBase
from itertools import chain, islice
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, TextIO, TypedDict

from tickwork import limits
from tickwork.api.instrumented_program import InstrumentedProgram
from tickwork.errors import UsageError
from tickwork.ir.address_space import AddressSpace
from tickwork.ir.nodes import Status, StopReason
from tickwork.ir.operations import convert_user_word
from tickwork.isa.assembly import Assembly
from tickwork.isa.host import Facility, UserInterface
from tickwork.isa.loader import MemoryFileReader
from tickwork.models.names import ModelOption
from tickwork.runtime.arrays import MemoryQuota
from tickwork.runtime.byte_memory import ByteMemory
from tickwork.runtime.guest_memory import GuestMemory
from tickwork.runtime.memory import Memory, UninitializedPattern
from tickwork.runtime.state import State
from tickwork.runtime.streams import Input, Output
from tickwork.support.files.reader import StrPath
from tickwork.support.integers import SIZE_LIMIT_DESCRIPTION, format_decimal
from tickwork.syntax.diagnostics import Report, TooManyErrors
from tickwork.syntax.render import render_diagnostic
from tickwork.syntax.source import Source

# A lazy import would not be deferred, because `TypedDict` evaluates its annotations.
if TYPE_CHECKING:
    from datetime import datetime

    from tickwork.isa.functions import Call

InputSource = str | Iterable[int] | TextIO | Input
# Words by address, or the path of a memory file.
MemorySource = Mapping[int, int] | StrPath | None

_MAX_READ_CHARACTERS = 2**16
_MAX_NUMBERS_PER_READ = 2**13


class Settings(TypedDict, total=False):
    """The keyword arguments that `Program.run` and `Debugger` share. `Program.run` describes them."""

    set: Mapping[str, int] | None
    memory: MemorySource
    env: str | None
    words: Mapping[int, int] | None
    seed: int | None
    clock: datetime | None
    max_steps: int | None
    timeout: float | None
    max_memory: int
    max_output: int | None
    allow_dir: StrPath | None
    facilities: Mapping[str, Facility] | None
    arguments: Sequence[str] | None
    user_interface: UserInterface | None
    # For a program that starts at a function. The grader sets it.
    call: Call | None
    engine: str
    sanitize: bool
    check_calls: bool
    profile: bool
    dcache: ModelOption
    icache: ModelOption
    l2: ModelOption
    predictor: ModelOption
    pipeline: ModelOption


def check_settings(settings: Mapping[str, Any]) -> None:
    """Raise `TypeError` for an unknown name in `settings`, and `UsageError` for a limit out of range."""
    for name, value in settings.items():
        if name not in Settings.__optional_keys__:
            raise TypeError(f"a run has no setting `{name}`")
        if name in ("max_steps", "timeout", "max_output") and value is not None and not value >= 0:
            raise UsageError(f"{name} must be 0 or more")
        if (
            name == "arguments"
            and value
            and (isinstance(value, str) or not all(isinstance(item, str) for item in value))
        ):
            raise UsageError("arguments must be a list of strings")
        if name == "max_memory" and not 0 <= value <= limits.MAX_MEMORY_BYTES:
            raise UsageError(
                f"the memory limit must be from 0 to {limits.MAX_MEMORY_BYTES // limits.MIB} MiB"
            )


def create_initial_state(
    program: InstrumentedProgram,
    seed: int,
    settings: Settings,
    input: InputSource,
    output: Output,
    log: Output,
) -> tuple[State, set[str]]:
    """Return the state in which `program` starts, and the names of the registers that `settings` set.

    `seed` determines all uninitialized values. `input`, `output` and `log` become the state's streams.
    """
    assembly = program.assembly
    if settings.get("arguments") and assembly.address_space is None:
        raise UsageError("the programs of this machine take no command-line arguments")
    max_memory = settings.get("max_memory", limits.DEFAULT_MEMORY_BYTES)
    has_shadow_memory = program.sanitizer is not None
    pattern = UninitializedPattern(seed, len(assembly.variables), has_shadow_memory)
    memory = _create_memory(program, pattern, max_memory)
    state = State(assembly.loader.create_values(pattern.registers), memory, open_input(input), output, log)
    state.address = assembly.entry_address
    state.max_steps = settings.get("max_steps")
    quota = MemoryQuota(max_memory)
    for storage in state.arrays:
        storage.quota = quota
    initialized_registers = set_registers(assembly, state.values, settings.get("set") or {})
    if settings.get("arguments"):
        initialized_registers |= {register.name for register in assembly.loader.argument_registers}
    program.initialize_instruments(state.values, initialized_registers, seed)
    words = _load_initial_words(assembly, settings.get("memory"), settings.get("env"))
    overriding_words = settings.get("words") or {}
    for address, value in chain(words.items(), overriding_words.items()):
        signed_address = convert_user_word(address, "an address")
        _check_initial_write(
            memory.initialize_word(signed_address, convert_user_word(value, "a word of memory"))
        )
    return state, initialized_registers


def _create_memory(
    program: InstrumentedProgram, pattern: UninitializedPattern, max_bytes: int
) -> GuestMemory:
    """Return the loaded memory of `program`, up to `max_bytes`. Word-addressed memory holds `pattern`."""
    assembly = program.assembly
    address_space = assembly.address_space
    if address_space is None:
        return Memory(pattern, max_bytes)
    if program.sanitizer and not program.checks_uninitialized_values:
        address_space = AddressSpace(
            segment._replace(is_initialized=True) for segment in address_space.segments
        )
    memory = ByteMemory(address_space, max_bytes, program.sanitizer is not None)
    for address, content in assembly.loader.get_initial_memory():
        _check_initial_write(memory.poke_bytes(address, content))
    return memory


def _check_initial_write(stop: StopReason | None) -> None:
    """Raise `UsageError` if a write to the initial memory has failed with `stop`."""
    if stop and stop.status is Status.LIMIT:
        raise UsageError("the starting memory is larger than the memory limit")
    if stop:
        raise UsageError(stop.reason)


def set_registers(assembly: Assembly, values: list[Any], registers: Mapping[str, int]) -> set[str]:
    """Write `registers` into the variable `values` of `assembly`, and return their canonical names."""
    for name, value in registers.items():
        if not isinstance(value, int):
            raise UsageError(f"the value of {name} must be an integer")
        if value.bit_length() > limits.MAX_INTEGER_BITS:
            raise UsageError(f"the value of {name} is {SIZE_LIMIT_DESCRIPTION}")
    return {assembly.loader.set_register(values, name, int(value)) for name, value in registers.items()}


def resolve_allowed_directory(directory: StrPath | None) -> Path | None:
    """Return the absolute path of the optional `directory`, in which a program may open files."""
    if directory is None:
        return None
    # `Path` would turn an empty string into the current directory.
    if not (os.fspath(directory) and Path(directory).is_dir()):
        raise UsageError(f"--allow-dir needs a directory, and `{directory}` is not one")
    return Path(directory).resolve()


def _load_initial_words(assembly: Assembly, memory: MemorySource, env: str | None) -> Mapping[int, int]:
    """Return the words by address that the settings `memory` and `env` specify for `assembly`."""
    if isinstance(memory, str | PathLike):
        return parse_memory_file(Source.read(memory), assembly, env)
    if env is not None:
        raise UsageError("--env selects an environment of a memory file, but there is no --memory")
    return memory or {}


def get_memory_file_reader(assembly: Assembly) -> MemoryFileReader:
    """Return the memory file parser of `assembly`. Raise `UsageError` if its machine has none."""
    if assembly.loader.memory_file_reader is None:
        raise UsageError("this machine has no memory files")
    return assembly.loader.memory_file_reader


def parse_memory_file(source: Source, assembly: Assembly, env: str | None) -> Mapping[int, int]:
    """Return the words of the environment `env` in the memory file `source`, for the machine of `assembly`.

    Raise `UsageError` with the diagnostics if the file is invalid.
    """
    read_memory_file = get_memory_file_reader(assembly)
    report = Report()
    with suppress(TooManyErrors):
        words = read_memory_file(source, env, report)
        if not report.error_count:
            return words
    problems = "\n".join(map(render_diagnostic, report.diagnostics))
    raise UsageError(f"cannot use the memory file {source.name}\n{problems}")


def open_input(source: InputSource) -> Input:
    """Return an input stream that reads from `source`.

    A source whose content is already complete is read in bulk. A pipe or an iterator is read one line or one
    number at a time, because its next item may depend on the program's output.
    """
    if isinstance(source, Input):
        return source
    if isinstance(source, bytes | bytearray):
        raise UsageError("the input must be text or integers, not bytes")
    if isinstance(source, IOBase):
        is_regular_file = source.seekable() and not source.isatty()
        return Input(partial(source.read if is_regular_file else source.readline, _MAX_READ_CHARACTERS))
    if isinstance(source, str):
        chunks = iter([source])
        return Input(lambda: next(chunks, ""))
    numbers = iter(source)
    batch_size = _MAX_NUMBERS_PER_READ if isinstance(source, Sized) else 1
    return Input(lambda: "".join(map(_format_input_line, islice(numbers, batch_size))))


def _format_input_line(number: object) -> str:
    return f"{format_decimal(number) if type(number) is int else number}\n"
