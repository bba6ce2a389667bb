"""Records the keys that are pressed during a run, so that a replay delivers each at the same point."""

from bisect import bisect_left, bisect_right

from tickwork.debugger.history import ExecutionPoint
from tickwork.isa.host import TerminalDevice


class KeyLog:
    """The key presses of a run, in execution order."""

    def __init__(self) -> None:
        self._points: list[ExecutionPoint] = []
        self._key_codes: list[int] = []

    def append_key(self, point: ExecutionPoint, key_code: int) -> None:
        """Record `key_code` at `point`, which must not precede that of the last key."""
        self._points.append(point)
        self._key_codes.append(key_code)

    def find_next_point(self, point: ExecutionPoint) -> ExecutionPoint | None:
        """Return the point of the first key after `point`, if there is one."""
        index = bisect_right(self._points, point)
        return self._points[index] if index < len(self._points) else None

    def deliver_keys(self, point: ExecutionPoint, terminal: TerminalDevice) -> None:
        """Press the keys at `point` on `terminal`, except those that a restored snapshot already holds."""
        first_index = max(bisect_left(self._points, point), terminal.pressed_key_count)
        for key_code in self._key_codes[first_index : bisect_right(self._points, point)]:
            terminal.press_key(key_code)

    def discard_after(self, point: ExecutionPoint) -> None:
        """Forget the keys after `point`."""
        index = bisect_right(self._points, point)
        del self._points[index:]
        del self._key_codes[index:]
