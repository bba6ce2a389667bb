"""Chooses the memory contents that the page shows as frames of the bitmap display."""

import math
import time
from collections.abc import Callable

# The display counts as visible for this long after the page has requested a frame.
_IDLE_SECONDS = 0.5
# A program that has not slept for this long is shown while it draws.
_MAX_FRAME_AGE_SECONDS = 0.1


class FrameSampler:
    """Avoids flicker: a program that sleeps between its frames is shown as it was at its last sleep."""

    def __init__(self) -> None:
        self._read_cells: Callable[[], bytes] = bytes
        self._request_time = -math.inf
        self._complete_cells = b""
        self._completion_time = -math.inf
        self._shown_cells = b""

    @property
    def is_visible(self) -> bool:
        """Whether the page is requesting frames."""
        return time.monotonic() < self._request_time + _IDLE_SECONDS

    def capture_frame(self) -> None:
        """Keep the current picture, because the program has started to sleep."""
        if self.is_visible:
            self._complete_cells = self._read_cells()
            self._completion_time = time.monotonic()

    def take_frame(self, read_cells: Callable[[], bytes], is_running: bool, is_first: bool) -> bytes:
        """Return the cells to show, or no bytes if they are those of the last call.

        `read_cells` returns the current ones, which a run that `is_running` may be drawing. With `is_first`,
        the page has no picture yet, or has changed the bitmap's settings.
        """
        self._read_cells = read_cells
        self._request_time = time.monotonic()
        if is_first or not is_running:
            self._completion_time = -math.inf
        is_recent = self._request_time < self._completion_time + _MAX_FRAME_AGE_SECONDS
        cells = self._complete_cells if is_recent else read_cells()
        if not is_first and cells == self._shown_cells:
            return b""
        self._shown_cells = cells
        return cells
