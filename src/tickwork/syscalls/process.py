"""The host's side of a run, and the decorator for the functions that services call on it."""

from collections.abc import Callable
from functools import wraps
from typing import Concatenate

from tickwork.errors import TickworkError
from tickwork.ir.nodes import FaultCause, Status, StopReason
from tickwork.ir.operations import WORD_MASK
from tickwork.isa.host import Host, HostState
from tickwork.runtime.byte_memory import ByteMemory
from tickwork.runtime.streams import Output, decode_output
from tickwork.syscalls.descriptors import STANDARD_DESCRIPTORS, Descriptor
from tickwork.syscalls.devices import Terminal

HEAP_SEGMENT = "heap"

# The approximate size of an entry in a dictionary of a snapshot.
_ENTRY_BYTES = 100


class ServiceError(TickworkError):
    """Aborts a host function, which must have changed nothing, with the reason `stop`."""

    def __init__(self, stop: StopReason) -> None:
        super().__init__(stop.reason)
        self.stop = stop


def check_result[T](result: T | StopReason) -> T:
    """Return `result`, or raise `ServiceError` if it is a stop reason."""
    if isinstance(result, StopReason):
        raise ServiceError(result)
    return result


def create_fault(reason: str, hint: str | None = None) -> ServiceError:
    """Return the exception that makes a system call fault with `reason` and `hint`."""
    return ServiceError(StopReason(Status.FAULT, reason, hint, cause=FaultCause.SYSTEM_CALL))


class Process(HostState):
    """The state of the services on `host` that is not in variables. Addresses may be signed words."""

    def __init__(
        self, host: Host, memory: ByteMemory, terminal: Terminal, encoding: str, heap: range
    ) -> None:
        """`encoding` is that of the program's text, and `heap` has the addresses that it may allocate."""
        self.host = host
        self.memory = memory
        self.terminal = terminal
        self.encoding = encoding
        self.heap = heap
        self.input = host.state.byte_input
        self.descriptors: dict[int, Descriptor] = dict(STANDARD_DESCRIPTORS)
        # The state of each seeded generator by its stream number. All other streams share the key None.
        self.generators: dict[int | None, int] = {}
        # The milliseconds by which a virtual clock has advanced.
        self.virtual_milliseconds = 0
        # The monotonic time at which the current sleep ends.
        self.sleep_deadline: float | None = None
        # Whether a console dialog has shown its message, and is blocked on the answer.
        self.is_prompt_shown = False

    def read_string(self, address: int) -> bytes:
        """Return the bytes from `address` up to a zero byte."""
        return check_result(self.memory.read_c_string(address))

    def read_text(self, address: int) -> str:
        """Return the decoded string at `address`."""
        text, _ = decode_output(self.read_string(address), self.encoding, is_final=True)
        return text

    def read_bytes(self, address: int, byte_count: int) -> bytes:
        """Return the `byte_count` bytes at `address`. The count is unsigned."""
        return check_result(self.memory.read_bytes(address, byte_count & WORD_MASK))

    def write_bytes(self, address: int, data: bytes) -> None:
        """Store all of `data` at `address`, or nothing."""
        check_result(self.memory.write_bytes(address, data))

    def print_bytes(self, data: bytes, stream: Output | None = None) -> None:
        """Write all of `data` to `stream`, or nothing. The default stream is the output."""
        stream = stream or self.host.state.output
        if not stream.write_bytes(data):
            raise ServiceError(stream.limit_stop)

    def get_terminal(self) -> Terminal:
        return self.terminal

    def create_snapshot(self) -> tuple[Callable[[], None], int]:
        descriptors = dict(self.descriptors)
        generators = dict(self.generators)
        virtual_milliseconds = self.virtual_milliseconds
        is_prompt_shown = self.is_prompt_shown
        terminal_attributes = dict(vars(self.terminal))

        def restore_snapshot() -> None:
            self.descriptors = dict(descriptors)
            self.generators = dict(generators)
            self.virtual_milliseconds = virtual_milliseconds
            self.is_prompt_shown = is_prompt_shown
            self.sleep_deadline = None
            vars(self.terminal).update(terminal_attributes)

        return restore_snapshot, _ENTRY_BYTES * (len(descriptors) + len(generators))

    def close(self) -> None:
        for descriptor in self.descriptors.values():
            if descriptor.file:
                descriptor.file.close_descriptor()


def host_function[**P](
    function: Callable[Concatenate[Process, P], tuple[int, ...] | None],
) -> Callable[Concatenate[Process, P], tuple[int, ...] | StopReason | None]:
    """Adapt `function` for `Call.call_host`, so that it may raise `ServiceError`."""

    @wraps(function)
    def call_function(
        process: Process, /, *args: P.args, **kwargs: P.kwargs
    ) -> tuple[int, ...] | StopReason | None:
        try:
            return function(process, *args, **kwargs)
        except ServiceError as error:
            return error.stop

    return call_function
