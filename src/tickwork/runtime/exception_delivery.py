"""Interprets a step of a program that may handle exceptions and interrupts."""

from tickwork.ir.nodes import Code, Step, StopReason
from tickwork.runtime.exceptions import ExceptionDispatcher
from tickwork.runtime.interpreter import interpret_within_limits
from tickwork.runtime.state import State


def interpret_with_exceptions(
    code: Code, step: Step, state: State, dispatcher: ExceptionDispatcher
) -> StopReason | None:
    """Execute `step` of `code` on `state`, or the entry step that `dispatcher` selects in its place.

    `state.previous_address` tells afterwards which of them has run. If the entry step is paused or fails,
    the run stays at `step`.
    """
    values = state.values
    if step.cost:
        if stop := dispatcher.poll_if_due(state.steps, values):
            return stop
        pending_lines = dispatcher.get_pending_lines(values)
        for line_mask in _list_line_masks(pending_lines) if pending_lines else ():
            entry_address = dispatcher.dispatch_interrupt(step.address, line_mask, values)
            if entry_address is not None:
                stop = interpret_within_limits(code.get_step(entry_address), state)
                if stop is None:
                    dispatcher.acknowledge_request(line_mask, values)
                return stop

    stop = interpret_within_limits(step, state)
    if stop is None or stop.cause is None:
        return stop
    entry_address = dispatcher.dispatch_fault(step.address, stop, values)
    if entry_address is None:
        return stop
    entry_stop = interpret_within_limits(code.get_step(entry_address), state)
    # If the handler cannot be entered, the original fault is the one to report.
    return stop if entry_stop and entry_stop.cause else entry_stop


def _list_line_masks(lines: int) -> list[int]:
    """Return a mask for each bit that is set in `lines`, the lowest first."""
    return [1 << bit for bit in range(lines.bit_length()) if lines >> bit & 1]
