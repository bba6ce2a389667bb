"""Records a run's nondeterministic inputs, so that a replay repeats no read and no side effect."""

from bisect import bisect_right
from collections.abc import Callable
from typing import Any

from tickwork.ir.nodes import StopReason

# The kind of the entries that hold the program's standard input.
INPUT = "input"


class _RunLengthList:
    """A list that stores consecutive equal entries once, since a loop may poll the clock indefinitely."""

    def __init__(self) -> None:
        self._entries: list[Any] = []
        # For each stored entry, the index just past its last repetition.
        self._end_indices: list[int] = []

    def __len__(self) -> int:
        return self._end_indices[-1] if self._end_indices else 0

    def __getitem__(self, index: int) -> Any:
        return self._entries[bisect_right(self._end_indices, index)]

    def append_entry(self, entry: object) -> None:
        if self._entries and self._entries[-1] == entry:
            self._end_indices[-1] += 1
        else:
            self._entries.append(entry)
            self._end_indices.append(len(self) + 1)

    def truncate_to(self, length: int) -> None:
        if length < len(self):
            last_index = bisect_right(self._end_indices, length)
            del self._entries[last_index + 1 :]
            self._end_indices[last_index:] = [length]


class _RecordedError(tuple[object, ...]):
    """The arguments of an `OSError` that a recorded action raised."""


class ReplayLog:
    """Holds one sequence of recorded results for each kind of nondeterministic action."""

    def __init__(self) -> None:
        self._entries: dict[str, _RunLengthList] = {}
        # For each kind, the number of entries that the run has consumed at its current point.
        self.positions: dict[str, int] = {}

    def record_or_replay[T](self, kind: str, action: Callable[[], T]) -> T:
        """Return the next recorded result of `kind`, or else call `action` and record its result."""
        entries = self._entries.setdefault(kind, _RunLengthList())
        position = self.positions.get(kind, 0)
        entry: Any
        if position < len(entries):
            entry = entries[position]
        else:
            try:
                entry = action()
            except OSError as error:
                entry = _RecordedError(error.args)
            # An action that would block has no result yet, and is retried later.
            if isinstance(entry, StopReason) or (kind == INPUT and entry is None):
                return entry  # type: ignore[return-value]
            entries.append_entry(entry)
        self.positions[kind] = position + 1
        if isinstance(entry, _RecordedError):
            raise OSError(*entry)
        return entry  # type: ignore[no-any-return]

    def discard_input(self) -> None:
        """Discard the recorded input, so that a run from the initial point reads new input."""
        self._entries.pop(INPUT, None)

    def truncate_log(self) -> None:
        """Discard the entries after the current point, except input, which cannot be read a second time."""
        for kind, entries in self._entries.items():
            if kind != INPUT:
                entries.truncate_to(self.positions.get(kind, 0))
