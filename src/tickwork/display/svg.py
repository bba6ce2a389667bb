"""The SVG elements and the colours that the pictures of the pipeline share."""

import re
from collections.abc import Iterable, Mapping, Sequence
from html import escape

type Point = tuple[float, float]
# The colour for each role.
type Palette = Mapping[str, str]

# A file has literal colours, which every SVG editor reads.
FILE_PALETTE: Palette = {
    "background": "#ffffff",
    "text": "#1b222b",
    "muted": "#59636f",
    "grid": "#dde1e5",
    "idle": "#aab3bd",
    "unit": "#f5f6f8",
    "cursor": "#09706b",
    "if": "#d8e8ff",
    "id": "#d5f2df",
    "ex": "#ebdffc",
    "mem": "#cdeff3",
    "wb": "#fbdfec",
    "stall": "#8a5300",
    "stall-fill": "#fff0c2",
    "flush": "#b9262b",
    "forward": "#1652b8",
}
# The page defines these custom properties for its light and its dark theme.
PAGE_PALETTE: Palette = {role: f"var(--model-{role})" for role in FILE_PALETTE}

MONOSPACE_FONTS = "'JetBrains Mono Variable', ui-monospace, Consolas, 'DejaVu Sans Mono', monospace"
# The advance of a monospaced character, as a fraction of the font size.
CHARACTER_ASPECT = 0.61
_ARROW_LENGTH = 7
_ARROW_HALF_WIDTH = 3.5
# XML cannot hold these characters, even as references.
_INVALID_CHARACTERS = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


def escape_text(text: str) -> str:
    """Return `text` as XML character data or as the value of an attribute."""
    return escape(_INVALID_CHARACTERS.sub("\ufffd", text))


def create_element(name: str, content: str = "", **attributes: str | float | None) -> str:
    """Return the element `name` with the markup `content`. A `_` in a name of `attributes` becomes `-`."""
    pairs = "".join(
        f' {key.replace("_", "-")}="{escape_text(value) if isinstance(value, str) else round(value, 2)}"'
        for key, value in attributes.items()
        if value is not None
    )
    return f"<{name}{pairs}>{content}</{name}>" if content else f"<{name}{pairs}/>"


def create_document(title: str, width: float, height: float, elements: Iterable[str]) -> str:
    """Return a picture of `width` by `height` pixels with `elements`. `title` is its accessible name."""
    return create_element(
        "svg",
        "".join(f"\n{element}" for element in elements) + "\n",
        xmlns="http://www.w3.org/2000/svg",
        role="img",
        aria_label=title,
        width=width,
        height=height,
        viewBox=f"0 0 {width:.0f} {height:.0f}",
        font_family=MONOSPACE_FONTS,
        font_size=12,
    )


def draw_text(
    point: Point, text: str, colour: str, anchor: str = "middle", **attributes: str | float | None
) -> str:
    """Return `text` in `colour`, with its `anchor` at `point` on the baseline, and with `attributes`."""
    x, y = point
    return create_element("text", escape_text(text), x=x, y=y, fill=colour, text_anchor=anchor, **attributes)


def draw_arrow(points: Sequence[Point], colour: str, width: float = 1.5, has_head: bool = True) -> str:
    """Return a line in `colour` and of `width` through `points`, with an arrowhead if `has_head`."""
    (previous_x, previous_y), (x, y) = points[-2:]
    length = ((x - previous_x) ** 2 + (y - previous_y) ** 2) ** 0.5
    unit_x = (x - previous_x) / length
    unit_y = (y - previous_y) / length
    head = ""
    if has_head:
        base_x = x - unit_x * _ARROW_LENGTH
        base_y = y - unit_y * _ARROW_LENGTH
        sides = -_ARROW_HALF_WIDTH, _ARROW_HALF_WIDTH
        corners = [(x, y), *((base_x + unit_y * side, base_y - unit_x * side) for side in sides)]
        head = create_element("polygon", points=format_points(corners), fill=colour)
        points = [*points[:-1], (base_x, base_y)]
    line = create_element(
        "polyline", points=format_points(points), fill="none", stroke=colour, stroke_width=width
    )
    return line + head


def format_points(points: Iterable[Point]) -> str:
    """Return `points` as the value of the attribute `points`."""
    return " ".join(f"{round(x, 1):g},{round(y, 1):g}" for x, y in points)
