"""Recovers the text that a student typed into a platform's editor from the HTML that the platform stores."""

from html.parser import HTMLParser

from tickwork.errors import UsageError
from tickwork.grading.submissions.model import SubmittedFile
from tickwork.grading.submissions.store import FileStore

_BLOCK_TAGS = {"p", "div", "pre", "li", "tr", "blockquote", "hr", "body", "h1", "h2", "h3", "h4", "h5", "h6"}
_INVISIBLE_TAGS = {"title", "script", "style"}
# Editors store repeated spaces as no-break spaces, and leave zero-width characters at the cursor.
_EDITOR_CHARACTERS = str.maketrans({"\xa0": " ", "\u200b": None, "\ufeff": None, "\r": None})


class _TextExtractor(HTMLParser):
    """Collects the visible text in `lines`. A block element or `<br>` ends a line."""

    def __init__(self, has_heading: bool) -> None:
        super().__init__()
        self.lines: list[str] = []
        self.preformatted_lines: list[str] = []
        self._fragments: list[str] = []
        self._is_heading_pending = has_heading
        self._invisible_tag: str | None = None
        self._is_preformatted = False
        self._is_after_pre_tag = False

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self._is_after_pre_tag = tag == "pre"
        if tag in _INVISIBLE_TAGS or (tag == "h1" and self._is_heading_pending):
            self._invisible_tag = tag
            self._is_heading_pending &= tag != "h1"
        elif tag == "br":
            self._fragments.append("")
            self.end_line()
        elif tag in _BLOCK_TAGS:
            self.end_line()
            self._is_preformatted |= tag == "pre"
        elif tag in ("td", "th") and self._fragments:
            self._fragments.append("\t")

    def handle_endtag(self, tag: str) -> None:
        if tag == self._invisible_tag:
            self._invisible_tag = None
        elif tag in _BLOCK_TAGS:
            self.end_line()
            self._is_preformatted &= tag != "pre"

    def handle_data(self, data: str) -> None:
        if self._invisible_tag:
            return
        if self._is_after_pre_tag:
            data = data.removeprefix("\r").removeprefix("\n")
        elif not self._is_preformatted and not self._fragments and data.startswith(("\r", "\n")):
            # A line break that follows a block tag or `<br>` only formats the HTML source.
            data = data.lstrip(" \t\r\n")
        self._is_after_pre_tag = False
        if data:
            self._fragments.append(data)

    def end_line(self) -> None:
        """Move the current line to `lines`, unless it has no fragments."""
        if self._fragments:
            self.lines.append("".join(self._fragments).rstrip(" \t\r\xa0").removesuffix("\n"))
            if self._is_preformatted:
                self.preformatted_lines.append(self.lines[-1])
            self._fragments = []


def _join_lines(lines: list[str]) -> str:
    return "\n".join(lines).translate(_EDITOR_CHARACTERS).rstrip() + "\n"


def attach_typed_html(file: SubmittedFile, html: str, has_heading: bool = False) -> SubmittedFile:
    """Return `file` with the text and the code blocks of `html`. `has_heading` drops the first `<h1>`."""
    extractor = _TextExtractor(has_heading)
    extractor.feed(html)
    extractor.close()
    extractor.end_line()
    return file._replace(
        typed_text=_join_lines(extractor.lines), code_block_text=_join_lines(extractor.preformatted_lines)
    )


def read_typed_page(file: SubmittedFile, store: FileStore, has_heading: bool = False) -> SubmittedFile:
    """Return `file`, which is an HTML page in UTF-8, with its `typed_text`."""
    try:
        html = store.read_file(file).decode("utf-8-sig", errors="replace")
    except UsageError as error:
        return file._replace(typed_text="", read_error=str(error))
    return attach_typed_html(file, html, has_heading)
