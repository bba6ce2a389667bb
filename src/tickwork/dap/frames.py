"""The call stack as an editor shows it. A macro call has a frame of its own, like an inlined function."""

from collections.abc import Collection, Iterator
from pathlib import PurePath
from typing import NamedTuple

from tickwork.debugger import Debugger, Frame
from tickwork.errors import UsageError
from tickwork.syntax.source import Span

_MAX_CALLS = 1000


class StackEntry(NamedTuple):
    """One line of the call stack. It belongs to `frame`, which is `level` calls below the innermost one."""

    name: str
    span: Span
    frame: Frame
    level: int


class CallStack:
    """The frames of `debugger` at one stop. The identifier of an entry is its index plus 1.

    Before the first instruction of a macro, the run is shown at the macro's call. The exceptions are a fault,
    and a breakpoint in the macro's body, whose line is among `hit_lines`.
    """

    def __init__(self, debugger: Debugger, hit_lines: Collection[int] = (), is_fault: bool = False) -> None:
        self._debugger = debugger
        self._hit_lines = hit_lines
        self._is_fault = is_fault
        # The innermost entry is first.
        self.entries = self._create_entries()

    def refresh_entries(self) -> None:
        """Read the frames again, because the user may have assigned the program counter."""
        self.entries = self._create_entries()

    def _create_entries(self) -> list[StackEntry]:
        frames = self._debugger.frames(_MAX_CALLS)
        entries = [entry for level, frame in enumerate(frames) for entry in _expand_macros(frame, level)]
        if self._is_fault or not entries:
            return entries
        first_index = next(
            index
            for index, entry in enumerate(entries)
            if entry.span == frames[0].statement or entry.span.line in self._hit_lines
        )
        return entries[first_index:]

    def get_entry(self, identifier: int) -> StackEntry:
        """Return the entry with `identifier`, or raise `UsageError`."""
        if not 1 <= identifier <= len(self.entries):
            raise UsageError(f"no frame has the identifier {identifier}")
        return self.entries[identifier - 1]


def _expand_macros(frame: Frame, level: int) -> Iterator[StackEntry]:
    """Yield an entry for each macro call of `frame`, which is at `level`, and then one for its function."""
    span = frame.span
    for call in frame.macros:
        yield StackEntry(f"{call.name} (macro)", span, frame, level)
        span = call.span
    yield StackEntry(frame.function or PurePath(span.source.name).name, span, frame, level)
