"""The searches that depend on how often a breakpoint or watchpoint has been hit."""

from collections.abc import Sequence

from tickwork.debugger.accesses import Hit
from tickwork.debugger.history import ExecutionPoint
from tickwork.debugger.hit_counts import HitCounter, split_hit_numbers
from tickwork.debugger.replay import ReplayEngine, Slices
from tickwork.debugger.search import HitFinder, iterate_windows
from tickwork.debugger.stop_conditions import StopCondition, UserCondition


class CountedHitFinder:
    """Counts hits by replay, so a hit has the same number however the run has reached it."""

    def __init__(self, engine: ReplayEngine, hit_finder: HitFinder) -> None:
        self._engine = engine
        self._hit_finder = hit_finder
        # For each condition, the last point at which its hits were counted, and their number.
        self._known_counts: dict[StopCondition, tuple[ExecutionPoint, int]] = {}

    def discard_counts(self) -> None:
        """Forget all counts, because the run has changed."""
        self._known_counts.clear()

    def count_earlier_hits(self, condition: StopCondition, end: ExecutionPoint) -> Slices[int]:
        """Return the number of hits of `condition` before `end`. The engine may end up at any point."""
        point, hit_count = self._known_counts.get(condition, (self._engine.initial_point, 0))
        if point <= end:
            hit_count += yield from self._count_hits(condition, point, end)
        else:
            hit_count -= yield from self._count_hits(condition, end, point)
        self._known_counts[condition] = end, hit_count
        return hit_count

    def find_last_stop(self, conditions: Sequence[StopCondition]) -> Slices[Hit | None]:
        """Return the last hit of `conditions` that stops a run backward, and reduce their ignore counts."""
        engine = self._engine
        end = engine.current_point
        counted = [
            condition
            for condition in conditions
            if isinstance(condition, UserCondition)
            and (condition.ignore_count or condition.hit_numbers is not None)
        ]
        uncounted = [condition for condition in conditions if condition not in counted]
        last_hit = yield from self._hit_finder.find_last_hit(uncounted, engine.initial_point)
        for condition in counted:
            start = last_hit.point if last_hit else engine.initial_point
            last_hit = (yield from self._find_last_counted_stop(condition, start, end)) or last_hit
        start = last_hit.point if last_hit else engine.initial_point
        passed_counts = {}
        for condition in counted:
            if condition.ignore_count:
                passed_counts[condition] = yield from self._count_hits(condition, start, end)
        for condition, passed_count in passed_counts.items():
            condition.ignore_count = max(0, condition.ignore_count - passed_count)
        return last_hit

    def _find_last_counted_stop(
        self, condition: UserCondition, start: ExecutionPoint, end: ExecutionPoint
    ) -> Slices[Hit | None]:
        """Return the last hit of `condition` from `start` to `end` that its counts do not skip."""
        skip_count = condition.ignore_count
        if condition.hit_numbers is not None:
            hit_count = yield from self.count_earlier_hits(condition, end)
            earlier_numbers, _ = split_hit_numbers(condition.hit_numbers, hit_count - skip_count)
            if not earlier_numbers:
                return None
            skip_count = hit_count - earlier_numbers[-1]
        for window in iterate_windows(start, end):
            window_count = yield from self._count_hits(condition, *window)
            if window_count > skip_count:
                return (
                    yield from self._run_counter(condition, *window, HitCounter(window_count - skip_count))
                )
            skip_count -= window_count
        return None

    def _count_hits(
        self, condition: StopCondition, start: ExecutionPoint, end: ExecutionPoint
    ) -> Slices[int]:
        counter = HitCounter()
        if start < end:
            yield from self._run_counter(condition, start, end, counter)
        return counter.hit_count

    def _run_counter(
        self, condition: StopCondition, start: ExecutionPoint, end: ExecutionPoint, counter: HitCounter
    ) -> Slices[Hit | None]:
        """Replay from `start` to `end`, and return the hit of `condition` that `counter` accepts, if any."""
        yield from self._engine.seek_to(start)
        result = yield from self._hit_finder.find_next_hit(lambda: [condition], end, None, counter)
        return result if isinstance(result, Hit) else None
