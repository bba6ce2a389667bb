"""The state of services and devices that native code accesses, and that is therefore kept in IR variables."""

from typing import NamedTuple

from tickwork.ir.nodes import Var
from tickwork.ir.operations import OBJECT, WORD


class SystemVariables(NamedTuple):
    """The hidden variables. All are words, except `process`."""

    # The run's `Process`.
    process: Var
    exit_code: Var
    # The ends of the allocated and of the mapped part of the heap.
    heap_break: Var
    heap_limit: Var
    # The 48-bit state of the random number generator that was used last, and the number of its stream.
    random_low: Var
    random_high: Var
    random_stream: Var
    # The bits of a stream number that select a generator: none until a stream is seeded, and then all.
    random_stream_mask: Var
    # Bit 0 is the keyboard's request, and bit 1 the display's. Whoever delivers one clears its bit.
    interrupt_requests: Var
    # The number of steps between two calls of `SystemCalls.poll_devices`, or 0 if none is needed.
    poll_interval: Var


def declare_variables(first_slot: int) -> SystemVariables:
    """Return the hidden variables, in consecutive slots from `first_slot`."""
    return SystemVariables._make(
        Var(name, slot, OBJECT if name == "process" else WORD)
        for slot, name in enumerate(SystemVariables._fields, first_slot)
    )
