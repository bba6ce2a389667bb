"""Draws a line plot as SVG, with evenly spaced categories on the horizontal axis."""

from collections.abc import Iterator, Mapping
from html import escape
from math import ceil, floor, log10

_WIDTH = 640
_HEIGHT = 360
_LEFT = 72
_RIGHT = _WIDTH - 24
_TOP = 24
_BOTTOM = _HEIGHT - 56
_MAX_TICK_COUNT = 6
# With more points, the values are left out and only some categories are labelled.
_MAX_LABELLED_POINTS = 12
_TEXT_COLOUR = "#1f2328"
_GRID_COLOUR = "#d0d7de"
_LINE_COLOUR = "#0969da"


def draw_line_plot(points: Mapping[str, float], x_title: str, y_title: str) -> str:
    """Return a plot of `points`, which maps each category to a value of 0 or more, with the axis titles."""
    tick_interval = _choose_tick_interval(max(points.values()))
    tick_count = max(1, ceil(max(points.values()) / tick_interval))

    def get_y(value: float) -> float:
        return _BOTTOM - (_BOTTOM - _TOP) * value / (tick_count * tick_interval)

    def draw_elements() -> Iterator[str]:
        yield f"<title>{escape(y_title)} against {escape(x_title)}</title>"
        yield f'<rect width="{_WIDTH}" height="{_HEIGHT}" fill="white"/>'
        for tick in range(tick_count + 1):
            y = get_y(tick * tick_interval)
            yield f'<path d="M{_LEFT} {y:.1f}H{_RIGHT}" stroke="{_GRID_COLOUR}"/>'
            yield _draw_text(_LEFT - 8, y + 4, f"{tick * tick_interval:,.6g}", "end")
        spacing = (_RIGHT - _LEFT) / len(points)
        positions = [
            (_LEFT + spacing * (index + 0.5), get_y(value)) for index, value in enumerate(points.values())
        ]
        path = " ".join(f"{x:.1f},{y:.1f}" for x, y in positions)
        yield f'<polyline points="{path}" fill="none" stroke="{_LINE_COLOUR}" stroke-width="2"/>'
        label_interval = ceil(len(points) / _MAX_LABELLED_POINTS)
        for index, ((x, y), (category, value)) in enumerate(zip(positions, points.items(), strict=True)):
            yield f'<circle cx="{x:.1f}" cy="{y:.1f}" r="4" fill="{_LINE_COLOUR}"/>'
            if index % label_interval == 0:
                yield _draw_text(x, _BOTTOM + 20, category)
            if label_interval == 1:
                yield _draw_text(x + 6, y - 8, f"{value:,.2f}", "start")
        yield _draw_text((_LEFT + _RIGHT) / 2, _HEIGHT - 12, x_title)
        yield f'<g transform="rotate(-90)">{_draw_text(-(_TOP + _BOTTOM) / 2, 20, y_title)}</g>'

    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" role="img" width="{_WIDTH}" height="{_HEIGHT}" '
        f'viewBox="0 0 {_WIDTH} {_HEIGHT}" font-family="sans-serif" font-size="13" fill="{_TEXT_COLOUR}">\n'
        + "\n".join(draw_elements())
        + "\n</svg>\n"
    )


def _choose_tick_interval(max_value: float) -> float:
    """Return 1, 2 or 5 times a power of ten, such that a few multiples of it reach `max_value`."""
    if max_value <= 0:
        return 1
    power = 10.0 ** floor(log10(max_value / _MAX_TICK_COUNT))
    return next(factor * power for factor in (1, 2, 5, 10) if factor * power * _MAX_TICK_COUNT >= max_value)


def _draw_text(x: float, y: float, text: str, anchor: str = "middle") -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}">{escape(text)}</text>'
