"""Snapshots of a run. Their density falls with the distance from the current point, which bounds memory."""

import math
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import accumulate, zip_longest
from sys import getsizeof
from typing import Any, NamedTuple

from tickwork import limits
from tickwork.api.execution import Execution
from tickwork.api.replay_log import ReplayLog
from tickwork.debugger.transcript import Transcript
from tickwork.runtime.arrays import ArraySnapshot
from tickwork.runtime.guest_memory import MemorySnapshot

_MAX_SNAPSHOTS = 300
# The approximate size of a short string in a list.
_TOKEN_BYTES = 64
# Added to the distance in the eviction cost, so that snapshots near the current point have similar costs.
_NEAR_DISTANCE_SECONDS = 0.05


class ExecutionPoint(NamedTuple):
    """A position in a run. Points compare in execution order."""

    steps: int
    # Orders the points that have the same `steps`. It is a float only so that it can be infinite.
    zero_cost_step_count: float

    @classmethod
    def after_steps(cls, steps: int) -> ExecutionPoint:
        """Return where a run with a limit of `steps` stops: after any zero-cost steps that follow."""
        return cls(steps, math.inf)


class Snapshot:
    """A copy of the complete state of a run at one execution point."""

    def __init__(
        self,
        point: ExecutionPoint,
        execution: Execution,
        replay_log: ReplayLog,
        transcripts: Sequence[Transcript],
        base: Snapshot | None,
    ) -> None:
        """Save the state of `execution` at `point`. Data that is unchanged since `base` is shared with it."""
        state = execution.state
        state.flush()
        self.point = point
        self._execution = execution
        self._replay_log = replay_log
        # The time that a replay from the preceding snapshot takes.
        self.replay_seconds = 0.0
        self._counters = state.address, state.previous_address, state.steps
        self._values = list(state.values)
        self._log_positions = dict(replay_log.positions)
        self._memory: MemorySnapshot = state.memory.create_snapshot(
            base._memory if base else MemorySnapshot()
        )
        base_arrays = base._arrays if base else []
        self._arrays: list[ArraySnapshot] = [
            array.create_snapshot(base_array) for array, base_array in zip_longest(state.arrays, base_arrays)
        ]
        self._streams = [
            (stream, dict(vars(stream)))
            for stream in (state.input, state.byte_input, state.output, state.log)
        ]
        self._transcripts = [(transcript, transcript.save_state()) for transcript in transcripts]
        self._restore_host_state, host_state_bytes = execution.host_state.create_snapshot()
        # The size in bytes of each object that the snapshot keeps alive, by object identity.
        self.object_sizes = {id(value): _estimate_size(value) for value in self._iterate_retained_objects()}
        self.object_sizes[id(self)] = host_state_bytes

    def _iterate_retained_objects(self) -> Iterator[object]:
        yield from (self._values, self._memory.mapping, *self._memory.chunks)
        yield from (value for value in self._values if isinstance(value, int) and value.bit_length() > 64)
        for chunks, boxed_values, _ in self._arrays:
            yield from (*chunks, boxed_values, *boxed_values.values())
        for _, input_attributes in self._streams[:2]:
            yield from input_attributes.values()
        for _, saved in self._transcripts:
            yield from (saved.text, saved.annotations)

    def restore_state(self) -> None:
        state = self._execution.state
        state.flush()
        state.address, state.previous_address, state.steps = self._counters
        state.values[:] = self._values
        self._replay_log.positions = dict(self._log_positions)
        state.memory.restore_snapshot(self._memory)
        for array, saved_array in zip(state.arrays, self._arrays, strict=True):
            array.restore_snapshot(saved_array)
        for stream, attributes in self._streams:
            vars(stream).update(attributes)
        for transcript, saved_transcript in self._transcripts:
            transcript.restore_state(saved_transcript)
        self._restore_host_state()


def _estimate_size(value: Any) -> int:
    """Return the approximate size of `value` in bytes, including the strings of a list of input tokens."""
    is_token_list = isinstance(value, list) and value and isinstance(value[0], str)
    return getsizeof(value) + (_TOKEN_BYTES * len(value) if is_token_list else 0)


class History:
    """The snapshots of a run, in execution order. The initial snapshot is never evicted."""

    def __init__(self, initial_snapshot: Snapshot) -> None:
        self._snapshots: list[Snapshot] = []
        # For each retained object, the number of snapshots that share it.
        self._reference_counts: Counter[int] = Counter()
        self.size_bytes = 0
        self.add_snapshot(initial_snapshot)

    def __len__(self) -> int:
        return len(self._snapshots)

    def find_latest(self, point: ExecutionPoint) -> Snapshot:
        """Return the last snapshot that is not after `point`, or else the initial one."""
        return self._snapshots[max(0, self._count_until(point) - 1)]

    def add_snapshot(self, snapshot: Snapshot) -> None:
        """Insert `snapshot`, which is of the current point, and evict others to stay within the limits."""
        snapshots = self._snapshots
        current_index = self._count_until(snapshot.point)
        if current_index < len(snapshots):
            successor = snapshots[current_index]
            successor.replay_seconds = max(0.0, successor.replay_seconds - snapshot.replay_seconds)
        snapshots.insert(current_index, snapshot)
        self.size_bytes += sum(
            size for identity, size in snapshot.object_sizes.items() if identity not in self._reference_counts
        )
        self._reference_counts.update(snapshot.object_sizes.keys())
        while len(snapshots) > 1 and (
            len(snapshots) > _MAX_SNAPSHOTS or self.size_bytes > limits.MAX_HISTORY_BYTES
        ):
            evicted_index = self._choose_eviction(current_index)
            self._remove_snapshot(evicted_index)
            if evicted_index <= current_index:
                current_index -= 1

    def discard_from(self, point: ExecutionPoint) -> None:
        """Remove the snapshots at `point` and after it, except the initial one."""
        while len(self._snapshots) > 1 and self._snapshots[-1].point >= point:
            self._remove_snapshot(len(self._snapshots) - 1)

    def _count_until(self, point: ExecutionPoint) -> int:
        """Return the number of snapshots at or before `point`."""
        return bisect_right(self._snapshots, point, key=lambda snapshot: snapshot.point)

    def _choose_eviction(self, current_index: int) -> int:
        """Return the index whose removal leaves the smallest gap for its distance from `current_index`."""
        times = list(accumulate(snapshot.replay_seconds for snapshot in self._snapshots))

        def compute_cost(index: int) -> float:
            if index in (current_index, len(times) - 1):
                return math.inf
            distance = abs(times[index] - times[current_index])
            return (times[index + 1] - times[index - 1]) / (distance + _NEAR_DISTANCE_SECONDS)

        return min(range(1, len(times)), key=compute_cost)

    def _remove_snapshot(self, index: int) -> None:
        removed = self._snapshots.pop(index)
        if index < len(self._snapshots):
            self._snapshots[index].replay_seconds += removed.replay_seconds
        for identity, size in removed.object_sizes.items():
            self._reference_counts[identity] -= 1
            if not self._reference_counts[identity]:
                del self._reference_counts[identity]
                self.size_bytes -= size
