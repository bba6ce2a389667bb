"""Explains a run that did not halt, by replaying it with the call checker.

A plain run keeps no call stack, so that it pays nothing for one. It only records its input and the host's
answers. The replay repeats no side effect, and has a time limit.
"""

import time
from collections.abc import Callable
from contextlib import suppress

from tickwork.api.execution import Execution
from tickwork.api.initial_state import Settings
from tickwork.api.instrumented_program import InstrumentedProgram
from tickwork.api.recording import Recording, RecordingEndedError
from tickwork.engine.tuning import Tuning
from tickwork.ir.nodes import Status, StopReason
from tickwork.risc.checks.causes import Cause, CauseFinder
from tickwork.runtime.stops import INFINITE_LOOP
from tickwork.syntax.diagnostics import Diagnostic

# The processor time for the replay of a fault, and for that of a run which was cut short.
_MAX_FAULT_REPLAY_SECONDS = 10.0
_MAX_LIMIT_REPLAY_SECONDS = 0.5
_INFINITE_LOOP_STEPS = 100_000


def explain_stop(
    execution: Execution,
    stop: StopReason,
    recording: Recording,
    settings: Settings,
    tuning: Tuning,
    watch: Callable[[int], bool] | None,
) -> list[Diagnostic]:
    """Return the diagnostics for the `stop` of `execution`: a warning at its cause, if any, and the stop.

    `recording`, `settings` and `tuning` are those of the run. `watch` may interrupt the replay of a fault.
    """
    diagnostic = execution.create_stop_diagnostic(stop)
    if checker := execution.instrumented_program.call_checker:
        return _attach_cause(execution, diagnostic, CauseFinder(checker, execution.state).find_cause(stop))
    program = InstrumentedProgram(execution.assembly, tuning, sanitize=False, profile=False)
    if execution.address is None or not program.add_call_checker():
        return [diagnostic]
    assert program.call_checker

    replay = recording.create_replay(program, execution, settings)
    finder = CauseFinder(program.call_checker, replay.state)
    is_fault = stop.status is Status.FAULT
    seconds = _MAX_FAULT_REPLAY_SECONDS if is_fault else _MAX_LIMIT_REPLAY_SECONDS
    if (timeout := settings.get("timeout")) is not None:
        seconds = min(seconds, max(timeout, _MAX_LIMIT_REPLAY_SECONDS))
    deadline = time.process_time() + seconds

    def should_stop() -> bool:
        if time.process_time() > deadline:
            return True
        if is_fault:
            return watch is not None and watch(execution.state.steps)
        return finder.return_mistake is not None

    with suppress(RecordingEndedError, MemoryError):
        _run_replay(replay, finder, should_stop)
    cause = Cause()
    if _has_same_position(replay, execution):
        diagnostic = diagnostic._replace(callers=replay.create_stop_diagnostic(stop).callers)
        if stop == INFINITE_LOOP:
            # The proof may precede the loop's first wrong return. The loop has no side effect.
            replay.state.max_steps = execution.state.steps + _INFINITE_LOOP_STEPS
            _run_replay(replay, finder, should_stop)
        cause = finder.find_cause(stop)
    elif finder.return_mistake:
        cause = finder.find_cause(stop)
    replay.host_state.close()
    return _attach_cause(execution, diagnostic, cause)


def _run_replay(replay: Execution, finder: CauseFinder, should_stop: Callable[[], bool]) -> None:
    """Run `replay` to its end or until `should_stop`, and pass each pause of its checker to `finder`."""
    unchecked_addresses = frozenset[int]()
    while not should_stop():
        stop = replay.run_slice()
        if stop and stop.status is Status.PAUSED:
            finder.record_pause(stop)
            unchecked_addresses |= {replay.state.address}
            replay.executor.switch_code(replay.instrumented_program.get_code_variant(unchecked_addresses))
        elif stop:
            return


def _has_same_position(replay: Execution, execution: Execution) -> bool:
    """Return whether `replay` has reached the position at which `execution` has stopped."""
    return (replay.state.steps, replay.state.address) == (execution.state.steps, execution.state.address)


def _attach_cause(execution: Execution, diagnostic: Diagnostic, cause: Cause) -> list[Diagnostic]:
    """Return the `diagnostic` of the stop of `execution` with `cause`, after any new warning for that."""
    warning = cause.warning
    if warning is None:
        return [diagnostic._replace(hint=cause.hint or diagnostic.hint)]
    if warning.span == diagnostic.span:
        return [diagnostic._replace(hint=f"{warning.message}; {warning.hint}")]
    location = f"at {warning.span}"
    if warning.span.source is diagnostic.span.source:
        location = f"on line {warning.span.line}"
    if any(earlier.span == warning.span for earlier in execution.diagnostics):
        return [diagnostic._replace(hint=f"the likely cause is {location}: {warning.message}")]
    return [warning, diagnostic._replace(hint=f"the likely cause is {location}; {warning.hint}")]
