"""Converts between offsets in a source and an editor's lines and columns, which count code units."""

from bisect import bisect_right
from itertools import accumulate

from tickwork.language.results import Range
from tickwork.syntax.source import Source, Span

# For each position encoding: its codec, and the size of a code unit in bytes.
ENCODINGS = {"utf-8": ("utf-8", 1), "utf-16": ("utf-16-le", 2), "utf-32": ("utf-32-le", 4)}
BOM = "\ufeff"


class PositionEncoder:
    """Encodes positions in `source`, and in the files that it includes, in the position `encoding`."""

    def __init__(self, source: Source, encoding: str, has_bom: bool) -> None:
        self._source = source
        self._codec, self._unit_size = ENCODINGS[encoding]
        # The source has dropped its byte-order mark, but the editor counts it.
        self._bom_length = self.count_units(BOM) if has_bom else 0
        self._column_cache: dict[tuple[Source, int], list[int]] = {}

    def count_units(self, text: str) -> int:
        """Return the length of `text` in code units."""
        return (
            len(text) if text.isascii() else len(text.encode(self._codec, "surrogatepass")) // self._unit_size
        )

    def decode_position(self, line: int, column: int) -> int:
        """Return the offset of the zero-based `line` and `column`, clamped to the source."""
        source = self._source
        if not 0 <= line < len(source.lines):
            return 0 if line < 0 else len(source.text)
        if line == 0:
            column -= self._bom_length
        return source.line_starts[line] + bisect_right(self._get_columns(source, line), max(0, column)) - 1

    def encode_offset(self, source: Source, offset: int) -> tuple[int, int]:
        """Return the zero-based line and column of `offset` in `source`."""
        line = bisect_right(source.line_starts, offset) - 1
        column = offset - source.line_starts[line]
        if not source.lines[line].isascii():
            column = self._get_columns(source, line)[column]
        if line == 0 and source is self._source:
            column += self._bom_length
        return line, column

    def encode_span(self, span: Span) -> Range:
        """Return the range that covers `span`."""
        return [*self.encode_offset(span.source, span.start), *self.encode_offset(span.source, span.end)]

    def _get_columns(self, source: Source, line: int) -> list[int]:
        """Return the column of each character boundary on `line`."""
        if (source, line) not in self._column_cache:
            self._column_cache[source, line] = [0, *accumulate(map(self.count_units, source.lines[line]))]
        return self._column_cache[source, line]


def slice_code_units(text: str, start: int, end: int, encoding: str) -> str:
    """Return the part of `text` between the offsets `start` and `end`, in code units of `encoding`."""
    codec, unit_size = ENCODINGS[encoding]
    return text.encode(codec, "surrogatepass")[start * unit_size : end * unit_size].decode(
        codec, "surrogatepass"
    )
