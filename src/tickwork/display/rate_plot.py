"""Draws the rate of an event over the steps of a run, such as the hit rate of a cache."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from tickwork.display.svg import Palette, Point, create_document, create_element, draw_text, format_points

_WIDTH = 264
_HEIGHT = 130
_LEFT = 36
_RIGHT = _WIDTH - 4
_TOP = 22
_BOTTOM = _HEIGHT - 18


class RateSample(NamedTuple):
    """After `step_count` steps, `success_count` of `total_count` events were successes."""

    step_count: int
    success_count: int
    total_count: int


def draw_rate_plot(samples: Sequence[RateSample], title: str, palette: Palette) -> str:
    """Return a plot called `title`: a bar for the rate between two `samples`, and a line for the total."""
    last_step = samples[-1].step_count

    def get_point(step_count: int, rate: float) -> Point:
        return _LEFT + (_RIGHT - _LEFT) * step_count / max(1, last_step), _BOTTOM - (_BOTTOM - _TOP) * rate

    def draw_label(point: Point, text: str, anchor: str, role: str = "muted") -> str:
        return draw_text(point, text, palette[role], anchor, font_size=10)

    elements = []
    for earlier, later in pairwise(samples):
        if total_count := later.total_count - earlier.total_count:
            rate = (later.success_count - earlier.success_count) / total_count
            left, top = get_point(earlier.step_count, rate)
            width = get_point(later.step_count, rate)[0] - left
            # An interval with a rate of 0 stays visible, unlike one without events.
            height = max(2, _BOTTOM - top)
            elements.append(
                create_element(
                    "rect", x=left, y=_BOTTOM - height, width=width, height=height, fill=palette["if"]
                )
            )
    for rate in 0, 0.5, 1:
        x, y = get_point(0, rate)
        elements.append(create_element("path", d=f"M{x} {y}H{_RIGHT}", stroke=palette["grid"]))
        elements.append(draw_label((x - 5, y + 3), f"{rate:.0%}", "end"))
    points = [get_point(step, successes / total) for step, successes, total in samples if total]
    line = format_points([*points[:1], *points])
    elements += [
        create_element(
            "polyline",
            points=line,
            fill="none",
            stroke=palette["forward"],
            stroke_width=2,
            stroke_linecap="round",
        ),
        draw_label((_LEFT, 12), f"{title} so far", "start", "forward"),
        create_element("rect", x=_RIGHT - 88, y=4, width=10, height=10, fill=palette["if"]),
        draw_label((_RIGHT, 12), "per interval", "end"),
        draw_label((_LEFT, _HEIGHT - 4), "0", "start"),
        draw_label((_RIGHT, _HEIGHT - 4), f"step {last_step:,}", "end"),
    ]
    return create_document(f"{title} over {last_step:,} steps", _WIDTH, _HEIGHT, elements)
