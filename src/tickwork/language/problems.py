"""Converts diagnostics for an editor: each gets a range in the document, and its quick fix."""

import re
from collections.abc import Iterator

from tickwork.language.analysis import Analysis
from tickwork.language.positions import PositionEncoder
from tickwork.language.results import Problem, QuickFix, Related
from tickwork.syntax.diagnostics import Diagnostic, Fix, find_user_location, quote
from tickwork.syntax.source import Span


def convert_diagnostic(analysis: Analysis, encoder: PositionEncoder, diagnostic: Diagnostic) -> Problem:
    """Convert `diagnostic`. One in an included file is shown at the line that includes that file."""
    span = find_user_location(diagnostic.span, diagnostic.call)[0]
    message = diagnostic.message
    related = [(call.span, f"in macro `{call.name}`, called here") for call in diagnostic.calls]
    if diagnostic.use:
        related.insert(0, (diagnostic.use, "passed to this statement"))
    if span.source is not analysis.source:
        related.append((span, message))
        span, message = (
            analysis.notes.include_spans.get(span.source, Span(analysis.source, 0, 0)),
            f"{span}: {message}",
        )
    return {
        "range": encoder.encode_span(span),
        "severity": diagnostic.severity,
        "message": message,
        "hint": None if diagnostic.hint is None else str(diagnostic.hint),
        "related": [
            Related(
                file=analysis.get_file_path(related_span),
                range=encoder.encode_span(related_span),
                message=text,
            )
            for related_span, text in related
        ],
        "fixes": list(_list_quick_fixes(analysis, encoder, diagnostic)),
    }


def _list_quick_fixes(
    analysis: Analysis, encoder: PositionEncoder, diagnostic: Diagnostic
) -> Iterator[QuickFix]:
    """Yield the quick fix in the hint of `diagnostic`, if it has one that edits the document."""
    hint = diagnostic.hint
    if isinstance(hint, Fix) and (span := hint.span or diagnostic.span).source is analysis.source:
        if match := re.search(re.escape(hint.old_text), span.text, re.IGNORECASE):
            span = Span(span.source, span.start + match.start(), span.start + match.end())
        yield {
            "title": hint.menu_title or f"Write {quote(hint.new_text)}",
            "file": None,
            "range": encoder.encode_span(span),
            "text": hint.new_text,
        }
