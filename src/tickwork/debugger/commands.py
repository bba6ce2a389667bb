"""A resumable execution command, and the event that reports why it stopped."""

import time
from collections.abc import Callable
from enum import StrEnum
from typing import NamedTuple, cast

from tickwork.api.execution import HOST_OUT_OF_MEMORY
from tickwork.debugger.replay import Slices
from tickwork.syntax.diagnostics import Diagnostic


class Reason(StrEnum):
    """Why an execution command stopped. The values are part of the public interface."""

    # The command has reached its target.
    ARRIVED = "arrived"
    START = "start"
    BREAKPOINT = "breakpoint"
    WATCHPOINT = "watchpoint"
    # The sanitizer has found a use of an uninitialized value.
    GARBAGE = "garbage"
    INTERRUPTED = "interrupted"
    # The command is blocked, and continues when there is input.
    WAITING = "waiting"
    HALTED = "halted"
    FAULT = "fault"
    LIMIT = "limit"


class StopEvent(NamedTuple):
    """Why a command stopped. `reason` equals a string such as `"arrived"`, and `message` is for the user."""

    reason: Reason
    message: str = ""
    # For a fault, a limit or a sanitizer report: the message with its source location and a hint.
    diagnostic: Diagnostic | None = None
    # The breakpoints and watchpoints that `message` reports.
    breakpoint_numbers: tuple[int, ...] = ()


class ExecutionCommand:
    """A command that runs only while it is driven: to its end by `wait`, or for one slice by `advance`."""

    def __init__(
        self, slices: Slices[StopEvent], on_abort: Callable[[Reason, str], StopEvent], timeout: float | None
    ) -> None:
        """`on_abort` creates the stop event if `slices` is interrupted or runs for `timeout` seconds."""
        self._slices = slices
        self._on_abort = on_abort
        self._timeout = timeout
        self._start_time = time.monotonic()
        # None until the command has finished.
        self.stop_event: StopEvent | None = None

    def advance(self) -> StopEvent | None:
        """Run for a few milliseconds. Return an event if the command has finished or is blocked on input."""
        if self.stop_event:
            return self.stop_event
        try:
            blocking_reason = next(self._slices)
        except StopIteration as completion:
            self.stop_event = cast(StopEvent, completion.value)
            return self.stop_event
        except MemoryError:
            return self._abort_command(Reason.LIMIT, HOST_OUT_OF_MEMORY.reason)
        if self._timeout is not None and time.monotonic() - self._start_time >= self._timeout:
            return self._abort_command(Reason.LIMIT, f"stopped at the time limit of {self._timeout:g} s")
        return blocking_reason and StopEvent(Reason.WAITING, blocking_reason.reason)

    def wait(self, should_interrupt: Callable[[], bool] | None = None) -> StopEvent:
        """Run to completion, or until `should_interrupt`, which is called between slices, returns true."""
        while not self.stop_event:
            self.advance()
            if should_interrupt and should_interrupt():
                self.interrupt()
        return self.stop_event

    def interrupt(self) -> StopEvent:
        """Stop the command at the next instruction boundary, unless it has already finished."""
        return self.stop_event or self._abort_command(Reason.INTERRUPTED, "interrupted")

    def prepend_slices(self, prefix: Slices[None]) -> None:
        """Run `prefix` before the rest of the command. A finished command then repeats its stop event."""
        remainder = self._slices
        stop_event = self.stop_event

        def run_both() -> Slices[StopEvent]:
            yield from prefix
            return stop_event or (yield from remainder)

        self._slices = run_both()
        self._start_time = time.monotonic()
        self.stop_event = None

    def _abort_command(self, reason: Reason, message: str) -> StopEvent:
        self._slices.close()
        self.stop_event = self._on_abort(reason, message)
        return self.stop_event
