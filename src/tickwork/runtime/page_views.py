"""Typed views of the pages of byte-addressed memory, which generated Python code indexes without a call."""

from struct import calcsize

from tickwork.ir.operations import WORD_MASK
from tickwork.runtime.windows import Plane, Window

VIEW_BYTES = 2**12
# The `memoryview` format of an element, by its width.
SIGNED_FORMATS = {1: "b", 2: "h", 4: "i", 8: "q"}
# A word is signed even if its load is not.
UNSIGNED_FORMATS = SIGNED_FORMATS | {1: "B", 2: "H"}


class _PartialView:
    """The view of a page whose first `skipped_count` elements lie before the window."""

    def __init__(self, elements: memoryview, skipped_count: int) -> None:
        self._elements = elements
        self._skipped_count = skipped_count

    def __getitem__(self, index: int) -> int:
        if index < self._skipped_count:
            raise IndexError
        return self._elements[index - self._skipped_count]

    def __setitem__(self, index: int, value: int) -> None:
        if index < self._skipped_count:
            raise IndexError
        self._elements[index - self._skipped_count] = value


# For each format: the view of each page, by its signed address. An element outside the window is missing.
type PageViews = dict[str, dict[int, memoryview | _PartialView]]


def create_page_views() -> PageViews:
    """Return an empty cache of views."""
    return {format_code: {} for format_code in (*SIGNED_FORMATS.values(), *UNSIGNED_FORMATS.values())}


def add_page_view(views: PageViews, format_code: str, window: Window, plane: Plane, address: int) -> None:
    """Add the page of the signed `address` in `plane` of `window` to `views`, with `format_code`."""
    page_address = address & -VIEW_BYTES
    if page_address in views[format_code]:
        return
    width = calcsize(format_code)
    page_offset = (page_address & WORD_MASK) - window.low
    skipped_count = max(0, -(page_offset // width))
    element_count = min(VIEW_BYTES, window.high - window.low - page_offset) // width
    start = page_offset + skipped_count * width
    end = max(start, page_offset + element_count * width)
    elements = window.planes[plane][start:end].cast(format_code)  # type: ignore[call-overload]
    views[format_code][page_address] = _PartialView(elements, skipped_count) if skipped_count else elements
