"""A run's console: its input, and the transcript up to the current step."""

import re
from collections import deque
from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple, TypedDict

from tickwork.debugger import Debugger
from tickwork.debugger.transcript import Annotation, Transcript
from tickwork.runtime.streams import Input

_MAX_WARNINGS = 1000
# The ANSI sequences that clear the text display and move its cursor. The Display pane shows their effect.
_DISPLAY_COMMAND = re.compile(r"\x1b\[(?:2J|[0-9;]*H)")

type SegmentKind = Literal["output", "input", "log", "note"]


class ConsoleSegment(TypedDict):
    """A part of the transcript that has one style."""

    kind: SegmentKind
    text: str


class _Warning(NamedTuple):
    step: int
    annotation: Annotation


class Console:
    """Supplies a run's input, and interleaves its output with the input and the warnings."""

    def __init__(self, chunks: Iterable[str], retries_invalid_input: bool) -> None:
        """`chunks` is the prepared input, in which an empty string is the end of the input."""
        self._unread_chunks = deque(chunks)
        self.has_polled_keyboard = False
        self._warnings: deque[_Warning] = deque(maxlen=_MAX_WARNINGS)
        # The debugger puts the message about invalid input into the transcript, so the handler ignores it.
        self.input = Input(self._read_chunk, (lambda message: None) if retries_invalid_input else None)

    def supply_input(self, text: str) -> None:
        """Append `text` to the input. An empty string is the end of the input."""
        self._unread_chunks.append(text)

    def enable_keyboard(self) -> None:
        """Let a program poll its keyboard without blocking. Prepared input arrives there too."""

        def has_key_pressed() -> bool:
            self.has_polled_keyboard = True
            return bool(self._unread_chunks)

        self.input.has_key_pressed = has_key_pressed

    def collect_warnings(self, debugger: Debugger) -> None:
        """Attach the new warnings of `debugger` to its current step."""
        for warning in debugger.take_new_warnings():
            text = f"line {warning.span.line}: warning: {warning.message}"
            self._warnings.append(_Warning(debugger.steps, Annotation(debugger.output.length, "note", text)))

    def discard_warnings_after(self, step: int) -> None:
        """Forget the warnings after `step`, because an assignment has changed what follows it."""
        while self._warnings and self._warnings[-1].step > step:
            self._warnings.pop()

    def render_segments(self, debugger: Debugger, max_characters: int) -> list[ConsoleSegment]:
        """Return the transcript of `debugger`, with at most `max_characters` of each output stream."""
        segments: list[ConsoleSegment] = []
        last_character = "\n"
        for kind, text in self._iterate_segments(debugger, max_characters):
            text = _DISPLAY_COMMAND.sub("", text)
            if not text:
                continue
            # Input may follow a prompt on its line, but must not look like the rest of a number.
            continues_line = kind == "output" or (kind == "input" and not last_character.isdigit())
            if last_character != "\n" and not continues_line:
                text = f"\n{text}"
            if kind in ("input", "note") and not text.endswith("\n"):
                text += "\n"
            segments.append({"kind": kind, "text": text})
            last_character = text[-1]
        return segments

    def _iterate_segments(self, debugger: Debugger, max_characters: int) -> Iterator[tuple[SegmentKind, str]]:
        output_text = _get_tail(debugger.output, max_characters)
        log_text = _get_tail(debugger.log, max_characters)
        tail_offset = debugger.output.length - len(output_text)
        if omitted_count := tail_offset + debugger.log.length - len(log_text):
            yield "note", f"The first {omitted_count:,} characters are not shown."
        warnings = (warning.annotation for warning in self._warnings if warning.step <= debugger.steps)
        annotations = sorted(
            [*debugger.output.annotations, *warnings], key=lambda annotation: annotation.offset
        )
        index = 0
        for offset, kind, text in annotations:
            if offset >= tail_offset:
                yield "output", output_text[index : offset - tail_offset]
                yield kind, text
                index = offset - tail_offset
        yield "output", output_text[index:]
        yield "log", log_text

    def _read_chunk(self) -> str | None:
        return self._unread_chunks.popleft() if self._unread_chunks else None


def _get_tail(transcript: Transcript, max_characters: int) -> str:
    """Return the end of `transcript`, without a partial first line, which would look like another number."""
    tail = transcript.text[-max_characters:]
    if len(tail) == transcript.length:
        return tail
    return tail.partition("\n")[2] or tail
