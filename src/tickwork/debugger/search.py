"""Finds the next point at which a stop condition triggers, or the last one before the current point."""

from collections.abc import Callable, Iterator, Sequence

from tickwork.debugger.accesses import AccessObserver, Hit
from tickwork.debugger.history import ExecutionPoint
from tickwork.debugger.hit_counts import Countdowns, HitFilter
from tickwork.debugger.inspector import Inspector
from tickwork.debugger.replay import ReplayEngine, Slices
from tickwork.debugger.stop_conditions import AccessCondition, StopCondition, Watchpoint
from tickwork.instruments.instrumentation import STOP_CONDITION_MET
from tickwork.ir.nodes import StopReason

# A backward search replays windows, which are intervals of the run, starting with the most recent one.
_INITIAL_WINDOW_STEPS = 64
# A window with more hits than this is bisected instead of scanned.
_MAX_SCANNED_HITS = 4


class HitFinder:
    """Searches a run forward or backward for the hits of stop conditions."""

    def __init__(self, engine: ReplayEngine, inspector: Inspector) -> None:
        self._engine = engine
        self._inspector = inspector
        self._access_observer = AccessObserver(engine, inspector)

    def find_next_hit(
        self,
        get_conditions: Callable[[], Sequence[StopCondition]],
        end: ExecutionPoint | None,
        ignored_point: ExecutionPoint | None,
        hit_filter: HitFilter | None = None,
        is_interactive: bool = False,
    ) -> Slices[Hit | StopReason | None]:
        """Run toward `end`, and stop before the step of the first hit, or after it for an access.

        At `ignored_point`, only accesses count. A hit that `hit_filter` rejects does not stop the run.
        """
        engine = self._engine
        hit_filter = hit_filter or HitFilter()
        countdowns = Countdowns(engine, hit_filter)

        def get_passes() -> Sequence[StopCondition]:
            # A countdown would count the hit at `ignored_point`.
            is_ignored = engine.current_point == ignored_point
            return get_conditions() if is_ignored else countdowns.start_countdowns(get_conditions())

        while True:
            try:
                stop = yield from engine.run_until(end, get_passes, is_interactive)
            finally:
                countdowns.collect_hits()
            if stop != STOP_CONDITION_MET:
                return stop
            conditions = get_conditions()
            if engine.current_point != ignored_point and (
                hit := self.find_arrival_hit(conditions, hit_filter)
            ):
                return hit
            assert engine.next_step
            hits, stop = yield from self._access_observer.execute_step(
                self._inspector.select_variant(engine.next_step),
                [condition for condition in conditions if isinstance(condition, AccessCondition)],
                is_interactive,
            )
            # The end of the run takes precedence over a watchpoint.
            hits = [hit for hit in hits if not (stop and isinstance(hit.condition, Watchpoint))]
            if accepted_hits := [hit for hit in hits if hit_filter.accept_hit(hit.condition)]:
                return accepted_hits[0]
            if stop:
                return stop

    def find_arrival_hit(self, conditions: Sequence[StopCondition], hit_filter: HitFilter) -> Hit | None:
        """Pass each of `conditions` that holds before the next step to `hit_filter`. Return its first hit."""
        step = self._engine.next_step
        hits = [
            Hit(condition, self._engine.current_point, step)
            for condition in conditions
            if step
            and not condition.is_on_access
            and condition.is_triggered(step, self._inspector)
            and hit_filter.accept_hit(condition)
        ]
        return hits[0] if hits else None

    def find_last_hit(self, conditions: Sequence[StopCondition], start: ExecutionPoint) -> Slices[Hit | None]:
        """Return the last hit between `start` and the current point. The engine may end up at any point."""
        if not conditions:
            return None
        for window in iterate_windows(start, self._engine.current_point):
            worklist = [window]
            while worklist:
                window_start, window_end = worklist.pop()
                hit, is_complete = yield from self._scan_window(conditions, window_start, window_end)
                if hit and is_complete:
                    return hit
                if hit:
                    middle = ExecutionPoint.after_steps((hit.point.steps + window_end.steps) // 2)
                    worklist += (hit.point, middle), (middle, window_end)
        return None

    def _scan_window(
        self, conditions: Sequence[StopCondition], start: ExecutionPoint, end: ExecutionPoint
    ) -> Slices[tuple[Hit | None, bool]]:
        """Return the last hit that a scan from `start` found, and whether the scan reached `end`."""
        yield from self._engine.seek_to(start)
        last_hit: Hit | None = None
        hit_count = 0
        while True:
            hit = yield from self.find_next_hit(lambda: conditions, end, last_hit.point if last_hit else None)
            if not isinstance(hit, Hit):
                return last_hit, True
            last_hit = hit
            hit_count += 1
            if hit_count > _MAX_SCANNED_HITS and end.steps - hit.point.steps > _INITIAL_WINDOW_STEPS:
                return last_hit, False


def iterate_windows(
    start: ExecutionPoint, end: ExecutionPoint
) -> Iterator[tuple[ExecutionPoint, ExecutionPoint]]:
    """Yield adjacent windows from `end` back to `start`.

    This is an exponential search, so it takes time proportional to the distance of the hit. Past 2^34 steps,
    the width is squared and scaled by 2^-32, because only an accelerated loop gets that far.
    """
    width = _INITIAL_WINDOW_STEPS
    while end > start:
        window_start = max(start, ExecutionPoint.after_steps(end.steps - width))
        yield window_start, end
        end = window_start
        width = max(4 * width, width * width >> 32)
