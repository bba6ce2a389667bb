"""Formats a diagnostic as text: its location, the source line with carets, the macro calls and the hint."""

import re
from collections.abc import Callable, Iterator

from tickwork.syntax.diagnostics import Diagnostic
from tickwork.syntax.source import Span

# Takes a piece of text and its role (a severity, "help", "location" or "margin").
Colorizer = Callable[[str, str], str]

_MAX_EXCERPT_LENGTH = 100
_CONTROL_CHARACTERS = re.compile("[\x00-\x08\x0a-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def render_diagnostic(diagnostic: Diagnostic, colorize: Colorizer = lambda text, role: text) -> str:
    """Return `diagnostic` as lines of text. `colorize` may colour each part."""
    span = diagnostic.span
    severity = diagnostic.severity
    if severity == "note" and span.end == 0:
        # The note is about the whole file.
        return f"{colorize('note:', severity)} {mask_control_characters(diagnostic.message)}"
    location = colorize(mask_control_characters(f"{span}:"), "location")
    lines = [f"{location} {colorize(f'{severity}:', severity)} {mask_control_characters(diagnostic.message)}"]

    line_number = f"{span.line:>4}"
    blank_margin = " " * len(line_number)
    # A binary file has no line to show.
    if len(span.source.lines) > 1 or span.line_text:
        before, highlighted, after = _split_line(span)
        indent = get_display_width(before)
        carets = "^" * max(1, get_display_width(before + highlighted) - indent)
        lines.append(
            f"{colorize(f'{line_number} |', 'margin')} {_expand_tabs(before + highlighted + after)}".rstrip()
        )
        lines.append(f"{colorize(f'{blank_margin} |', 'margin')} {' ' * indent}{colorize(carets, severity)}")

    bullet = colorize(f"{blank_margin} =", "margin")
    lines += (f"{bullet} {mask_control_characters(note)}" for note in _list_context_notes(diagnostic))
    if diagnostic.hint:
        lines.append(f"{bullet} {colorize('help:', 'help')} {mask_control_characters(diagnostic.hint)}")
    return "\n".join(lines)


def _list_context_notes(diagnostic: Diagnostic) -> Iterator[str]:
    """Yield a line for the use, for each macro call and for each caller in `diagnostic`."""
    if use := diagnostic.use:
        yield f"passed to {use}: {use.text[:_MAX_EXCERPT_LENGTH]}"
    for call in diagnostic.calls:
        yield f"in macro `{call.name}`, called at {call.span}: {call.span.text[:_MAX_EXCERPT_LENGTH]}"
    for caller, times in diagnostic.callers:
        if caller is None:
            yield f"and {times:,} before those"
        else:
            repetitions = f" ({times:,} times)" if times > 1 else ""
            yield f"called from {caller}: {caller.text[:_MAX_EXCERPT_LENGTH]}{repetitions}"


def mask_control_characters(text: str) -> str:
    """Return `text` with its control characters replaced, so that it cannot send commands to a terminal."""
    return _CONTROL_CHARACTERS.sub("\ufffd", text)


def _split_line(span: Span) -> tuple[str, str, str]:
    """Return the parts of the line before, inside and after `span`, each truncated if it is long."""
    line = span.line_text
    start = span.column - 1
    end = min(start + span.end - span.start, start + _MAX_EXCERPT_LENGTH)
    before = (
        line[:start]
        if start <= _MAX_EXCERPT_LENGTH
        else "..." + line[start - _MAX_EXCERPT_LENGTH // 2 : start]
    )
    after = line[end : end + _MAX_EXCERPT_LENGTH]
    if len(line) > end + _MAX_EXCERPT_LENGTH:
        after += "..."
    return before, line[start:end], after


def _expand_tabs(text: str) -> str:
    return mask_control_characters(text).expandtabs(4)


def get_display_width(text: str) -> int:
    """Return the number of terminal columns that `text` takes."""
    if not (text.isascii() and text.isprintable()):
        text = _expand_tabs(text)
    if text.isascii():
        return len(text)
    # Only non-ASCII text needs this module, and the page's Python has no lazy imports.
    from wcwidth import wcswidth

    return int(wcswidth(text))
