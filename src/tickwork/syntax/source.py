"""Source texts, and spans within them."""

import re
from bisect import bisect_right
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from tickwork import limits
from tickwork.support.files.reader import StrPath, create_file_size_error, read_bytes, require_text_encoding


class Source:
    """A named text whose lines all end in `\\n`."""

    # Whether the text is a disassembly that stands in for a missing source.
    is_generated = False

    def __init__(self, text: str, name: str = "<source>") -> None:
        if len(text) > limits.MAX_FILE_BYTES:
            raise create_file_size_error(name)
        self.text = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
        self.name = name

    @classmethod
    def read(cls, path: StrPath) -> Source:
        """Return the source in the file at `path`, or raise `UsageError`."""
        return cls.decode(read_bytes(path), path)

    @classmethod
    def decode(cls, data: bytes, path: StrPath) -> Source:
        """Return the source for `data`, the content of the file at `path`, whose encoding is detected."""
        return cls(data.decode(require_text_encoding(data, path)), str(path))

    @cached_property
    def line_starts(self) -> Sequence[int]:
        """The offset at which each line starts."""
        return [0, *(match.end() for match in re.finditer("\n", self.text))]

    @cached_property
    def lines(self) -> Sequence[str]:
        return self.text.split("\n")

    def get_text(self, start: int, end: int) -> str:
        """Return the text from the offset `start` to `end`, which lie on one line if it `is_generated`."""
        return self.text[start:end]


class Span(NamedTuple):
    """The range of offsets from `start` to `end` in `source`. Lines and columns count from 1."""

    source: Source
    start: int
    end: int

    @property
    def text(self) -> str:
        return self.source.get_text(self.start, self.end)

    @property
    def line(self) -> int:
        """The number of the line on which the span starts, counted from 1."""
        return bisect_right(self.source.line_starts, self.start)

    @property
    def column(self) -> int:
        """The column at which the span starts, counted in characters from 1."""
        return self.start - self.source.line_starts[self.line - 1] + 1

    @property
    def line_text(self) -> str:
        """The whole line on which the span starts."""
        return self.source.lines[self.line - 1]

    def __str__(self) -> str:
        return f"{self.source.name}:{self.line}:{self.column}"
