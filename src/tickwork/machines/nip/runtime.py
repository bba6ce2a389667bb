"""The run-time library of NIP: the operations on strings, dictionaries, frames and channels.

IR steps call these functions as host calls, with operands of any NIP type. A function returns None for
bottom, or a `StopReason` to abort its step without any effect. `self._charge_bytes(...) or result`
therefore yields `result` only if the memory limit allows it.

A fast path is a pair of Python source templates, a condition and a statement, that the Python back end
inlines in place of the call. `{n}` stands for argument n, so in a method `{0}` is the runtime itself.
"""

from collections.abc import Callable
from typing import Any

from tickwork import limits
from tickwork.ir.nodes import Status, StopReason, Var
from tickwork.ir.operations import OBJECT
from tickwork.isa.cpu import add_fast_paths
from tickwork.isa.frames import CallFrames
from tickwork.isa.host import Channel, Host
from tickwork.machines.nip.channels import Facilities
from tickwork.machines.nip.heap import (
    DICTIONARY_ENTRY_BYTES,
    MIN_CHARGED_BYTES,
    OBJECT_OVERHEAD_BYTES,
    Heap,
    measure_large_integer,
    measure_shallow_size,
    walk_reachable,
)
from tickwork.machines.nip.values import Frame, Function, get_type
from tickwork.runtime.arrays import ArrayStorage
from tickwork.runtime.stops import INTEGER_TOO_LARGE
from tickwork.support.integers import IntegerTooLargeError, check_bit_length

# The IR variable that holds the run's `NipRuntime`.
RUNTIME_VARIABLE = Var("runtime", 0, OBJECT)

_STRING_TYPES = bytearray, bytes
_SHORT_JOIN_FAST_PATH = (
    f"{{1.is_bytearray}} and {{2.is_byte_string}} and len({{1}}) + len({{2}}) < {MIN_CHARGED_BYTES}",
    "{result} = {1} + {2}",
)
_EMPTY_DICTIONARY_BYTES = 2 * OBJECT_OVERHEAD_BYTES
# The operands of `put_entry` have valid types, and the value is not an integer that may have to be charged.
_SIMPLE_PUT_CONDITION = "{2.is_dict} and {3.is_int} and (not {4.is_int} or {4.is_compact})"


class NipRuntime(Heap):
    """The heap and the open channels of one run.

    An operation without a destination cannot yield bottom on an error. It takes its `instruction_index`, to
    issue a warning instead.
    """

    def __init__(
        self, host: Host, values: list[Any], frames: CallFrames, warn: Callable[[int, str], None]
    ) -> None:
        """Store this runtime in the run's variables `values`. `frames` describes the call stack.

        `host` provides input, output and the clock. `warn` receives an instruction index and a message.
        """
        super().__init__(host.max_memory, values, frames)
        self._warn = warn
        self._read_clock = host.clock
        self._facilities = Facilities(host)
        self._open_channels: set[Channel] = set()
        values[RUNTIME_VARIABLE.slot] = self

    def create_snapshot(self) -> tuple[Callable[[], None], int]:
        """Take a snapshot, and return the function that restores it and its size in bytes.

        Objects are restored in place, so that every reference to them remains valid.
        """
        call_stack: ArrayStorage = self._values[self._frames.array.slot]
        live_objects = list(walk_reachable([*self._values, *call_stack.boxed_values.values()]))
        containers: list[Any] = [value for value in live_objects if isinstance(value, dict | bytearray)]
        containers += vars(self), self._open_channels
        containers += map(vars, self._open_channels)
        containers += self._facilities.mutable_state
        copies = [container.copy() for container in containers]

        def restore_snapshot() -> None:
            for container, contents in zip(containers, copies, strict=True):
                container.clear()
                if isinstance(container, bytearray):
                    container.extend(contents)
                else:
                    container.update(contents)

        # The snapshot keeps the originals alive as well as their copies.
        return restore_snapshot, 2 * sum(map(measure_shallow_size, live_objects))

    def create_string(self, length: Any) -> object:
        """Return a new string of `length` zero bytes."""
        if type(length) is not int or length < 0:
            return None
        return self._charge_string(length) or bytearray(length)

    @add_fast_paths(_SHORT_JOIN_FAST_PATH)
    def join_strings(self, prefix: Any, suffix: Any) -> object:
        """Return a new string that consists of `prefix` and then `suffix`."""
        if type(prefix) not in _STRING_TYPES or type(suffix) not in _STRING_TYPES:
            return None
        if stop := self._charge_string(len(prefix) + len(suffix)):
            return stop
        return prefix + suffix if type(prefix) is bytearray else bytearray(prefix + suffix)

    @add_fast_paths(_SHORT_JOIN_FAST_PATH)
    def append_string(self, prefix: Any, suffix: Any, in_place: bool) -> object:
        """Join two strings where the result replaces the only reference to `prefix`.

        Only `suffix` is charged. If `in_place` is true, `prefix` itself is extended.
        """
        if type(prefix) is not bytearray or type(suffix) not in _STRING_TYPES:
            return self.join_strings(prefix, suffix)
        if len(prefix) + len(suffix) >= MIN_CHARGED_BYTES and (stop := self._charge_bytes(len(suffix))):
            return stop
        result = prefix if in_place else prefix.copy()
        result += suffix
        return result

    @add_fast_paths(
        (
            "{1.is_bytearray} and {2.is_int} and {2.is_nonnegative}"
            f" and {{2}} <= len({{1}}) < {MIN_CHARGED_BYTES}",
            "{result} = {1}[:{2}], {1}[{2}:]",
        )
    )
    def split_string(self, string: Any, offset: Any) -> object:
        """Return a pair of new strings: the bytes of `string` before `offset`, and the rest."""
        if type(string) not in _STRING_TYPES or type(offset) is not int or not 0 <= offset <= len(string):
            return None, None
        buffer = string if type(string) is bytearray else bytearray(string)
        return self._charge_string(len(string)) or (buffer[:offset], buffer[offset:])

    @add_fast_paths(
        (
            f"{{0}}._may_have_cycles and {{0}}.budget_bytes >= {_EMPTY_DICTIONARY_BYTES}",
            f"{{0}}.budget_bytes -= {_EMPTY_DICTIONARY_BYTES}; {{result}} = {{{{}}}}",
        )
    )
    def create_dictionary(self) -> object:
        self._may_have_cycles = True
        return self._charge_bytes(_EMPTY_DICTIONARY_BYTES) or {}

    @add_fast_paths(
        (_SIMPLE_PUT_CONDITION + " and {3} in {2}", "{2}[{3}] = {4}"),
        (
            f"{_SIMPLE_PUT_CONDITION} and {{3.is_nonnegative}} and {{3.is_compact}}"
            f" and {{0}}.budget_bytes >= {DICTIONARY_ENTRY_BYTES}",
            f"{{0}}.budget_bytes -= {DICTIONARY_ENTRY_BYTES}; {{2}}[{{3}}] = {{4}}",
        ),
    )
    def put_entry(self, instruction_index: int, dictionary: Any, key: Any, value: Any) -> object:
        """Store `value` in `dictionary` under `key`."""
        if type(dictionary) is not dict or type(key) is not int or key < 0:
            self._warn_invalid_operands(
                instruction_index, "a dictionary and a key of 0 or more", dictionary, key
            )
            return None
        value_bytes = measure_large_integer(value)
        if value_bytes or key not in dictionary:
            entry_bytes = DICTIONARY_ENTRY_BYTES + measure_large_integer(key) + value_bytes
            if stop := self._charge_bytes(entry_bytes):
                return stop
        dictionary[key] = value
        return None

    def create_closure(self, callee: Any, slot_number: Any, value: object) -> object:
        """Return a new frame that extends the function or frame `callee` with `value` in `slot_number`."""
        function, slots = (callee.function, callee.slots) if type(callee) is Frame else (callee, {})
        if type(function) is not Function or type(slot_number) is not int:
            return None
        if not 0 <= slot_number < function.slot_count:
            return None
        # As in `measure_shallow_size`, the charge is 2 objects for the container and 1 for each entry.
        byte_count = OBJECT_OVERHEAD_BYTES * (3 + len(slots)) + measure_large_integer(value)
        return self._charge_bytes(byte_count) or Frame(function, slots | {slot_number: value})

    def read_time(self) -> object:
        """Return a dictionary with the year, month, day, hour, minute and second under keys 1 to 6."""
        self._may_have_cycles = True
        # The charge is 2 objects for the dictionary and 1 for each of its 6 entries.
        return self._charge_bytes(8 * OBJECT_OVERHEAD_BYTES) or dict(enumerate(self._read_clock(), 1))

    def open_channel(self, facility: Any, name: Any) -> object:
        """Return a new channel to the resource `name` of `facility`."""
        if type(facility) not in _STRING_TYPES or type(name) not in _STRING_TYPES:
            return None
        if len(self._open_channels) >= limits.MAX_CHANNELS:
            return StopReason(
                Status.LIMIT,
                f"more than {limits.MAX_CHANNELS:,} channels are open",
                "`finish` those that are done",
            )
        try:
            channel = self._facilities.open_channel(facility.decode(errors="replace"), bytes(name))
        except OSError:
            return None
        if channel is not None:
            self._open_channels.add(channel)
        return channel

    def _is_open_channel(self, value: object) -> bool:
        # The type is tested first, because dictionaries and mutable strings are not hashable.
        return isinstance(value, Channel) and value in self._open_channels

    def close_channel(self, instruction_index: int, channel: Any) -> object:
        if not self._is_open_channel(channel):
            self._warn_invalid_operands(instruction_index, "an open channel", channel)
            return None
        self._open_channels.remove(channel)
        return self._call_or_warn(instruction_index, "closing", channel.close)

    def read_channel(self, channel: Any, buffer: Any) -> object:
        """Read from `channel` into the start of the mutable string `buffer`, and return the byte count."""
        if not self._is_open_channel(channel) or type(buffer) is not bytearray:
            return None
        try:
            data = channel.read(len(buffer))
        except OSError:
            return None
        if isinstance(data, StopReason):
            return data
        byte_count = min(len(data), len(buffer))
        buffer[:byte_count] = data[:byte_count]
        return byte_count

    def write_channel(self, instruction_index: int, channel: Any, string: Any) -> object:
        """Write all of `string` to `channel`."""
        if not self._is_open_channel(channel) or type(string) not in _STRING_TYPES:
            self._warn_invalid_operands(instruction_index, "an open channel and a string", channel, string)
            return None
        return self._call_or_warn(instruction_index, "the write", channel.write, bytes(string))

    def control_channel(self, channel: Any, request: Any) -> object:
        """Pass the dictionary `request` to the control function of `channel`, and return its response."""
        if not self._is_open_channel(channel) or type(request) is not dict:
            return None
        try:
            response = channel.control(request)
        except OSError:
            return None
        if isinstance(response, _STRING_TYPES):
            return bytearray(response)
        return int(response) if isinstance(response, int) else None

    def close(self) -> None:
        """Close the channels that the program left open."""
        for channel in self._open_channels:
            self._call_or_warn(0, "closing a channel at the end", channel.close)
        self._open_channels.clear()
        # Break the reference cycle between the runtime and the variables, so that the heap is freed at once.
        self._values[RUNTIME_VARIABLE.slot] = None

    def _call_or_warn(
        self, instruction_index: int, description: str, function: Callable[..., object], *arguments: object
    ) -> object:
        """Return `function(*arguments)`. On `OSError`, warn that `description` failed and return None."""
        try:
            return function(*arguments)
        except OSError as error:
            self._warn(instruction_index, f"{description} failed: {error.strerror or error}")
            return None

    def _warn_invalid_operands(self, instruction_index: int, expected: str, *operands: object) -> None:
        """Warn that an instruction had no effect, because its `operands` are not as `expected` says."""
        actual = " and ".join(get_type(value).name.lower() for value in operands)
        self._warn(instruction_index, f"this did nothing: it needs {expected}, and got {actual}")


@add_fast_paths(
    ("{0.is_byte_string} and {1.is_byte_string}", "{result} = w if (w := {0}.find({1})) >= 0 else None")
)
def find_substring(string: Any, substring: Any) -> int | None:
    """Return the offset of the first occurrence of `substring` in `string`."""
    if type(string) not in _STRING_TYPES or type(substring) not in _STRING_TYPES:
        return None
    offset: int = string.find(substring)
    return None if offset < 0 else offset


@add_fast_paths(
    ("{0.is_byte_string} and {1.is_int} and {1.is_nonnegative} and {1} < len({0})", "{result} = {0}[{1}]")
)
def fetch_byte(string: Any, offset: Any) -> object:
    """Return the byte of `string` at `offset`."""
    return fetch_integer(string, offset, 1)


def fetch_integer(string: Any, offset: Any, byte_count: Any) -> object:
    """Return the `byte_count` bytes of `string` at `offset`, as an unsigned little-endian integer."""
    if type(string) not in _STRING_TYPES or type(offset) is not int or type(byte_count) is not int:
        return None
    if not 0 <= offset <= offset + byte_count <= len(string):
        return None
    try:
        check_bit_length(8 * byte_count)
    except IntegerTooLargeError:
        return INTEGER_TOO_LARGE
    return int.from_bytes(string[offset : offset + byte_count], "little")
