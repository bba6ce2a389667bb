"""Records the input and the host's answers of a plain run, so that it can be replayed afterwards."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from copy import copy
from functools import partial
from typing import NoReturn

from tickwork import limits
from tickwork.api.execution import Execution
from tickwork.api.initial_state import Settings
from tickwork.api.instrumented_program import InstrumentedProgram
from tickwork.api.replay_log import INPUT, ReplayLog
from tickwork.engine.engines import Engine
from tickwork.errors import TickworkError
from tickwork.runtime.streams import Input, Output

# The recording ends at this size, so that a long run does not accumulate its input.
_MAX_RECORDED_BYTES = 32 * limits.MIB
_BYTES_PER_ENTRY = 32


class RecordingEndedError(TickworkError):
    """A replay needs an answer that was not recorded."""


def _reject_action() -> NoReturn:
    raise RecordingEndedError("the replay has passed the end of the recording")


class Recording:
    """The nondeterministic results of one run."""

    _initial_input: Input

    def __init__(self, is_enabled: bool) -> None:
        """Start an empty recording, which stays empty unless it `is_enabled`."""
        self._log = ReplayLog()
        self._remaining_bytes = _MAX_RECORDED_BYTES if is_enabled else 0

    @contextmanager
    def record_input(self, stream: Input) -> Iterator[None]:
        """Record all text that `stream` fetches during this context."""
        self._initial_input = copy(stream)
        reader = stream.reader
        stream.reader = partial(self.record_action, INPUT, reader)
        try:
            yield
        finally:
            stream.reader = reader

    def record_action[T](self, kind: str, action: Callable[[], T]) -> T:
        """Return the result of `action`, and record it as a `kind` unless the recording is full."""
        if self._remaining_bytes <= 0:
            return action()
        result = self._log.record_or_replay(kind, action)
        self._remaining_bytes -= _BYTES_PER_ENTRY + (len(result) if isinstance(result, str | bytes) else 0)
        return result

    def create_replay(
        self, program: InstrumentedProgram, original: Execution, settings: Settings
    ) -> Execution:
        """Return a silent run of `program` that repeats the steps of `original`, which had `settings`."""
        replay_settings = copy(settings)
        replay_settings["seed"] = original.seed
        replay_settings["max_steps"] = original.state.steps
        if settings.get("engine") == Engine.NATIVE:
            replay_settings["engine"] = Engine.AUTO
        output, log = (Output(lambda text: None, None) for _ in range(2))
        return Execution(program, [], replay_settings, self.start_replay(), output, log, self.replay_action)

    def start_replay(self) -> Input:
        """Rewind the recording, and return the input stream for the replay."""
        self._log.positions.clear()
        stream = copy(self._initial_input)
        stream.reader = partial(self.replay_action, INPUT, stream.reader)
        if stream.error_handler:
            stream.error_handler = lambda problem: None
        return stream

    def replay_action[T](self, kind: str, action: Callable[[], T]) -> T:
        """Return the next recorded result of `kind`, and never call `action`."""
        return self._log.record_or_replay(kind, _reject_action)
