"""The text of an output stream up to the current execution point."""

from collections.abc import Callable
from typing import Literal, NamedTuple

MAX_TRANSCRIPT_CHARACTERS = 50_000
_MAX_ANNOTATIONS = 1000
_MAX_ANNOTATION_CHARACTERS = 2000


class Annotation(NamedTuple):
    """Text that a console shows between two characters of the output: input, or a message."""

    # The number of output characters that precede it.
    offset: int
    kind: Literal["input", "note"]
    text: str


class TranscriptState(NamedTuple):
    length: int
    text: str
    annotations: tuple[Annotation, ...]


class Transcript:
    """The tail of an output stream. Snapshots include it, so it always ends at the current point."""

    def __init__(self, sink: Callable[[str], object] | None) -> None:
        """`sink` receives each character once, however often a replay produces it."""
        self._sink = sink
        self._forwarded_length = 0
        # `length` counts the whole stream, of which `text` is the tail.
        self.length = 0
        self.text = ""
        self.annotations: tuple[Annotation, ...] = ()

    def append_text(self, text: str) -> None:
        new_text = text[max(0, self._forwarded_length - self.length) :]
        self.length += len(text)
        self.text = (self.text + text[-MAX_TRANSCRIPT_CHARACTERS:])[-MAX_TRANSCRIPT_CHARACTERS:]
        self._forwarded_length = max(self._forwarded_length, self.length)
        if new_text and self._sink:
            self._sink(new_text)

    def add_annotation(self, kind: Literal["input", "note"], text: str) -> None:
        """Attach `text` to the current end of the stream."""
        if len(text) > _MAX_ANNOTATION_CHARACTERS:
            text = f"{text[:_MAX_ANNOTATION_CHARACTERS]}..."
        self.annotations = (*self.annotations[1 - _MAX_ANNOTATIONS :], Annotation(self.length, kind, text))

    def save_state(self) -> TranscriptState:
        return TranscriptState(self.length, self.text, self.annotations)

    def restore_state(self, state: TranscriptState) -> None:
        self.length, self.text, self.annotations = state

    def discard_future(self) -> None:
        """Treat all output after the current point as new, so that it reaches the sink."""
        self._forwarded_length = self.length
