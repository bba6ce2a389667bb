"""Converts between Tickwork's source locations and those of the protocol."""

from os.path import abspath
from pathlib import Path
from urllib.request import url2pathname

from tickwork import machines
from tickwork.dap.transport import JsonObject
from tickwork.errors import UsageError
from tickwork.syntax.source import Source, Span

_BINARY_EXTENSIONS = {
    extension
    for capabilities in machines.BUILT_IN_CAPABILITIES.values()
    for extension in capabilities.binary_extensions
}


class SourceTable:
    """Describes sources in the client's conventions. A source that is not a file gets a reference number."""

    def __init__(self) -> None:
        self.first_line = 1
        self.first_column = 1
        self.uses_uris = False
        self._references: dict[Source, int] = {}

    def describe_source(self, source: Source) -> JsonObject:
        """Return the protocol's `Source` for `source`."""
        path = Path(abspath(source.name))  # noqa: PTH100  It keeps the client's spelling of links.
        if not source.is_generated and path.suffix.lower() not in _BINARY_EXTENSIONS and path.is_file():
            return {"name": path.name, "path": path.as_uri() if self.uses_uris else str(path)}
        reference = self._references.setdefault(source, len(self._references) + 1)
        return {"name": f"{path.name} (listing)", "sourceReference": reference}

    def describe_span(self, span: Span) -> JsonObject:
        """Return the fields `source`, `line` and `column` for the start of `span`."""
        prefix = span.line_text[: span.column - 1]
        utf16_length = len(prefix.encode("utf-16-le", "replace")) // 2
        return {
            "source": self.describe_source(span.source),
            "line": self.encode_line(span.line),
            "column": utf16_length + self.first_column,
        }

    def get_source(self, reference: int) -> Source:
        """Return the source with the number `reference`, or raise `UsageError`."""
        if not 1 <= reference <= len(self._references):
            raise UsageError(f"no source has the reference {reference}")
        return list(self._references)[reference - 1]

    def decode_path(self, path: str) -> str:
        """Return the file name for the client's `path`."""
        return url2pathname(path, require_scheme=True) if path.startswith("file:") else path

    def encode_line(self, line: int) -> int:
        """Return the client's number for the one-based `line`."""
        return line - 1 + self.first_line

    def decode_line(self, line: int) -> int:
        """Return the one-based number of the client's `line`."""
        return line + 1 - self.first_line
