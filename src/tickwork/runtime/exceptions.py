"""The interface through which the engine delivers guest exceptions and interrupts.

Compiled code exits before any step that would fail, so only the interpreter sees a fault. It then executes an
entry step in place of the failed one. That step writes the machine's exception registers and jumps to the
handler. An interrupt replaces the next step in the same way.

Devices are polled at fixed step counts, at which compiled code stops as it does at a step limit. So an
interrupt arrives at the same step on every tier and in every replay.
"""

from abc import ABC, abstractmethod
from typing import Any, NamedTuple

from tickwork.ir.nodes import StopReason, Var
from tickwork.ir.operations import to_word


class PollVariables(NamedTuple):
    """The `WORD` variables that schedule `ExceptionDispatcher.poll_devices`. Only host code writes them."""

    # Devices are polled at each step count that is a multiple of this value, unless it is 0.
    interval: Var
    # The step count of the last poll, so that a step that is retried does not poll again.
    last_step_count: Var


class ExceptionDispatcher(ABC):
    """Selects the entry step for an exception. A parameter `values` has each variable's value, by slot."""

    # A bit mask of the pending interrupt requests. Only devices and `poll_devices` may set a bit.
    request_variable: Var | None = None
    poll_variables: PollVariables | None = None

    @abstractmethod
    def dispatch_fault(self, address: int, fault: StopReason, values: list[Any]) -> int | None:
        """Return the address of the step that replaces the one at `address`, or None to end the run.

        `fault` has a cause. The method may store arguments for the entry step in `values`.
        """

    def dispatch_interrupt(self, address: int, line_mask: int, values: list[Any]) -> int | None:
        """Like `dispatch_fault`, for the request with the single bit `line_mask`. None means it is masked."""
        return None

    def poll_devices(self, values: list[Any]) -> StopReason | None:
        """Update the devices and requests in `values`, or return a stop. Record any input for replay."""
        return None

    def poll_if_due(self, step_count: int, values: list[Any]) -> StopReason | None:
        """Call `poll_devices` if it is due after `step_count` steps, and return its stop, if any."""
        if self.poll_variables is None or self._count_steps_to_poll(step_count, values) != 0:
            return None
        stop = self.poll_devices(values)
        if stop is None:
            values[self.poll_variables.last_step_count.slot] = to_word(step_count)
        return stop

    def get_pending_lines(self, values: list[Any]) -> int:
        """Return the bit mask of the pending interrupt requests."""
        return 0 if self.request_variable is None else int(values[self.request_variable.slot])

    def acknowledge_request(self, line_mask: int, values: list[Any]) -> None:
        """Clear the request `line_mask`, whose entry step has been executed."""
        assert self.request_variable
        values[self.request_variable.slot] &= ~line_mask

    def count_compilable_steps(self, step_count: int, values: list[Any]) -> int | None:
        """Return how many steps after `step_count` may run outside the interpreter, or None for all."""
        return 0 if self.get_pending_lines(values) else self._count_steps_to_poll(step_count, values)

    def _count_steps_to_poll(self, step_count: int, values: list[Any]) -> int | None:
        """Return the number of steps from `step_count` to the next poll, or None if there is none."""
        if self.poll_variables is None:
            return None
        interval: int = values[self.poll_variables.interval.slot]
        if not interval:
            return None
        if values[self.poll_variables.last_step_count.slot] == to_word(step_count):
            return interval - step_count % interval
        return -step_count % interval
