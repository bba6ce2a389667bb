"""The counts that the editor shows beside the lines of a profiled run."""

from collections.abc import Sequence
from typing import Literal, TypedDict

from tickwork.api.profile import Line
from tickwork.support.integers import format_approximate_count

_MAX_COUNT_DIGITS = 12

# The steps of a line, or the events that it causes in the model of that name.
type HeatMetric = Literal["steps", "dcache", "icache", "l2", "predictor", "pipeline"]

_CACHE_UNITS = "miss", "misses"
_UNITS = {"predictor": ("mispredicted", "mispredicted"), "pipeline": ("stall", "stalls")}


class LineProfile(TypedDict):
    """The `count` of a line, and its `fraction` of the highest count of any line."""

    count: str
    fraction: float


def create_line_profiles(lines: Sequence[Line], metric: HeatMetric) -> dict[int, LineProfile]:
    """Return the heat of `lines` by line number. If the model for `metric` is off, it shows the steps."""
    has_model = any(metric in line.models for line in lines)
    counts = {line.line: sum(line.models[metric].values()) if has_model else line.steps for line in lines}
    max_count = max(counts.values(), default=0)
    singular, plural = _UNITS.get(metric, _CACHE_UNITS)
    profiles: dict[int, LineProfile] = {}
    for line_number, count in counts.items():
        text = format_approximate_count(count, _MAX_COUNT_DIGITS)
        if has_model:
            text = f"{text} {singular if count == 1 else plural}" if count else ""
        profiles[line_number] = {"count": text, "fraction": count / (max_count or 1)}
    return profiles
