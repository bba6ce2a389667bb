"""Decides which hits of a breakpoint stop a run: ignore counts, hit conditions and log points."""

import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence

from tickwork.debugger.replay import ReplayEngine
from tickwork.debugger.stop_conditions import Breakpoint, CountdownCondition, StopCondition, UserCondition
from tickwork.errors import UsageError
from tickwork.syntax.diagnostics import quote

# More hits than any run has. It fits in a native integer.
_MAX_HIT_COUNT = 2**62


def parse_hit_condition(text: str) -> range | None:
    """Return the hit numbers that `text` selects, such as `5`, `>= 5` or `% 5`. The first hit is 1."""
    if not text.strip():
        return None
    match = re.fullmatch(r"\s*(==?|[<>]=?|%|)\s*([0-9]{1,18})\s*(?:==\s*0\s*)?", text)
    if match is None or (match[1] == "%" and int(match[2]) == 0):
        raise UsageError(f"{quote(text)} is not a hit condition; write one such as `5`, `>= 5` or `% 5`")
    number = int(match[2])
    return {
        "<": range(1, number),
        "<=": range(1, number + 1),
        ">": range(number + 1, _MAX_HIT_COUNT),
        ">=": range(max(number, 1), _MAX_HIT_COUNT),
        "%": range(number, _MAX_HIT_COUNT, max(number, 1)),
    }.get(match[1], range(max(number, 1), number + 1))


def split_hit_numbers(hit_numbers: range, hit_count: int) -> tuple[range, range]:
    """Return the `hit_numbers` up to `hit_count`, and those after it."""
    index = len(range(hit_numbers.start, min(hit_count + 1, hit_numbers.stop), hit_numbers.step))
    return hit_numbers[:index], hit_numbers[index:]


class HitFilter:
    """Sees the hits of one forward search. This base class accepts every hit."""

    def get_skip_count(self, condition: StopCondition) -> int:
        """Return how many of the next hits of `condition` pass without any effect."""
        return 0

    def record_hits(self, condition: StopCondition, hit_count: int) -> None:
        """Note that `condition` has had `hit_count` more hits."""

    def accept_hit(self, condition: StopCondition) -> bool:
        """Record one hit of `condition`, and return whether it stops the search."""
        is_skipped = self.get_skip_count(condition) > 0
        self.record_hits(condition, 1)
        return not is_skipped


class HitCounter(HitFilter):
    """Counts the hits, and accepts only the one with the number `stop_number`."""

    def __init__(self, stop_number: int = _MAX_HIT_COUNT) -> None:
        self.hit_count = 0
        self._stop_number = stop_number

    def get_skip_count(self, condition: StopCondition) -> int:
        return self._stop_number - self.hit_count - 1

    def record_hits(self, condition: StopCondition, hit_count: int) -> None:
        self.hit_count += hit_count


class UserHitFilter(HitFilter):
    """Applies the user's settings. `hit_counts` has the earlier hits, and `log_hit` serves a log point."""

    def __init__(
        self, hit_counts: Mapping[StopCondition, int], log_hit: Callable[[Breakpoint], None]
    ) -> None:
        self._hit_counts = Counter(hit_counts)
        self._log_hit = log_hit

    def get_skip_count(self, condition: StopCondition) -> int:
        if not isinstance(condition, UserCondition):
            return 0
        if condition.hit_numbers is None:
            return min(condition.ignore_count, _MAX_HIT_COUNT)
        hit_count = self._hit_counts[condition]
        _, later_numbers = split_hit_numbers(condition.hit_numbers, hit_count + condition.ignore_count)
        return later_numbers[0] - hit_count - 1 if later_numbers else _MAX_HIT_COUNT

    def record_hits(self, condition: StopCondition, hit_count: int) -> None:
        self._hit_counts[condition] += hit_count
        if isinstance(condition, UserCondition):
            condition.ignore_count = max(0, condition.ignore_count - hit_count)

    def accept_hit(self, condition: StopCondition) -> bool:
        is_accepted = super().accept_hit(condition)
        if is_accepted and isinstance(condition, Breakpoint) and condition.log_message:
            self._log_hit(condition)
            return False
        return is_accepted


class Countdowns:
    """Lets compiled code skip the breakpoint hits that `hit_filter` does not need to see."""

    def __init__(self, engine: ReplayEngine, hit_filter: HitFilter) -> None:
        self._engine = engine
        self._hit_filter = hit_filter
        # Each running countdown, with its initial value.
        self._initial_counts: dict[CountdownCondition, int] = {}

    def start_countdowns(self, conditions: Sequence[StopCondition]) -> list[StopCondition]:
        """Return `conditions`, with a countdown in place of each breakpoint whose next hits are skipped."""
        self.collect_hits()
        free_variables = list(self._engine.countdown_variables)
        values = self._engine.state.values
        passes = list(conditions)
        for index, condition in enumerate(conditions):
            skip_count = self._hit_filter.get_skip_count(condition)
            if isinstance(condition, Breakpoint) and skip_count and free_variables:
                countdown = passes[index] = CountdownCondition(condition, free_variables.pop())
                self._initial_counts[countdown] = skip_count
                # The executor abandons a suspended slice if a variable holds another object.
                if values[countdown.variable.slot] != skip_count:
                    values[countdown.variable.slot] = skip_count
        return passes

    def collect_hits(self) -> None:
        """End the countdowns, and report the hits that they have skipped to the filter."""
        for countdown, initial_count in self._initial_counts.items():
            remaining_count = self._engine.state.values[countdown.variable.slot]
            self._hit_filter.record_hits(countdown.breakpoint, initial_count - remaining_count)
        self._initial_counts = {}
