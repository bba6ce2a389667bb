"""The debug console, which shows a program's output and supplies its input.

An editor that falls behind the output cannot even stop the program. So the text of a running program enters a
backlog, which is sent at a limited rate.
"""

import re
from collections import deque
from collections.abc import Iterable

from tickwork.dap.transport import Connection
from tickwork.runtime.streams import Input
from tickwork.syntax.diagnostics import Diagnostic
from tickwork.syntax.render import render_diagnostic

# A chunk has at most 100 rows of up to 200 characters each.
_CHUNK = re.compile(r"(?:[^\n]{1,200}\n?|\n){1,100}")
_SECONDS_PER_ROW = 0.0005
_ROW_CHARACTERS = 200
# When the user pauses the run, only this many chunks at the end of the backlog are sent.
_MAX_CHUNKS_AT_PAUSE = 10


class Console:
    """Sends text as `output` events to `connection`, and queues the lines that the user types."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._typed_lines: deque[str] = deque()
        self._is_at_line_start = True
        # The category and the text of each chunk that has not been sent.
        self._backlog: deque[tuple[str, str]] = deque()
        self.input = Input(self._read_line, lambda problem: self.print_message(f"{problem}; try again"))
        self.input.has_key_pressed = lambda: bool(self._typed_lines)

    def supply_input(self, text: str) -> None:
        """Append `text` to the program's input. An empty string is the end of the input."""
        self._typed_lines.append(text)

    def write_text(self, text: str, category: str = "stdout") -> None:
        """Add `text`, in the protocol's output `category`, to the backlog."""
        self._backlog.extend((category, chunk) for chunk in _CHUNK.findall(text))
        self._is_at_line_start = text.endswith("\n")

    def print_message(self, message: str, category: str = "console") -> None:
        """Show `message` in `category`, on lines of its own."""
        prefix = "" if self._is_at_line_start else "\n"
        self.write_text(f"{prefix}{message.rstrip('\n')}\n", category)

    def print_diagnostics(self, diagnostics: Iterable[Diagnostic]) -> None:
        """Show `diagnostics`, each with its source line."""
        for diagnostic in diagnostics:
            self.print_message(render_diagnostic(diagnostic), "stderr")

    @property
    def has_backlog(self) -> bool:
        return bool(self._backlog)

    def send_chunk(self) -> float:
        """Send the oldest chunk of the backlog, and return the seconds to wait before the next one."""
        category, text = self._backlog.popleft()
        self._connection.queue_event("output", {"category": category, "output": text})
        return (text.count("\n") + len(text) // _ROW_CHARACTERS) * _SECONDS_PER_ROW

    def flush_backlog(self) -> None:
        """Send the whole backlog at once."""
        while self._backlog:
            self.send_chunk()

    def truncate_backlog(self) -> None:
        """Replace all but the end of a long backlog with a note."""
        omitted_count = 0
        while len(self._backlog) > _MAX_CHUNKS_AT_PAUSE:
            omitted_count += len(self._backlog.popleft()[1])
        if omitted_count:
            self._backlog.appendleft(
                ("console", f"\n{omitted_count:,} characters of output are not shown.\n")
            )

    def _read_line(self) -> str | None:
        return self._typed_lines.popleft() if self._typed_lines else None
