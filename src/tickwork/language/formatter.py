"""Formats source text. Only the whitespace between tokens changes, and every line keeps its number.

Labels start at the margin, and instructions in one column. The trailing comments of a paragraph are aligned.
"""

import re
from collections.abc import Iterator
from itertools import groupby, pairwise

from tickwork.language.analysis import Analysis, EditRefusedError
from tickwork.support.allocation import suspend_gc
from tickwork.syntax.diagnostics import Diagnostic
from tickwork.syntax.lexer import COMMENT, SPACE, Token
from tickwork.syntax.render import get_display_width
from tickwork.syntax.scopes import Role, Scope

_INDENT_WIDTH = 4
_MIN_COMMENT_COLUMN = 32
# Wider labels or code do not affect the alignment of other lines.
_MAX_LABELS_WIDTH = 15
_MAX_CODE_WIDTH = 62
_WHITESPACE = re.compile(f"{SPACE.pattern}+")


class _Line:
    """The tokens and the layout of the source line `text`, which starts at the offset `start`."""

    def __init__(self, start: int, text: str) -> None:
        self.start = start
        self.text = text
        self.words: list[Token] = []
        self.comment: Token | None = None
        # The indentation of the whole line, in columns.
        self.margin = 0
        self.labels = ""
        self.code = ""
        # Whether the text after the labels is aligned to the instruction column.
        self.is_aligned = False


@suspend_gc()
def format_lines(analysis: Analysis) -> list[str]:
    """Return the formatted lines of `analysis`, without trailing blank ones.

    Raise `EditRefusedError` if the text has syntax errors, or if formatting would change its code.
    """
    if analysis.tokens and not analysis.notes.tokens:
        raise EditRefusedError("it is code, and not source")
    if any("\n" in token.text and token.kind != COMMENT for token in analysis.tokens):
        raise EditRefusedError("a token reaches over several lines")
    if errors := [error for error in analysis.errors if _prevents_formatting(analysis, error)]:
        raise EditRefusedError(f"line {errors[0].span.line}: {errors[0].message}", errors)
    lines = list(_Layout(analysis).render_lines())
    while lines and not lines[-1]:
        lines.pop()
    text = "".join(line + "\n" for line in lines)
    if text != analysis.source.text and _compute_fingerprint(
        analysis.analyze_edited({analysis.source: text})
    ) != _compute_fingerprint(analysis):
        raise EditRefusedError("its meaning depends on its layout")
    return lines


def _prevents_formatting(analysis: Analysis, error: Diagnostic) -> bool:
    """Return whether `error` blocks formatting. An unknown name or a missing `main` does not."""
    span = error.span
    if span.source is not analysis.source or span.end == 0:
        return analysis.was_aborted
    statement = analysis.find_statement_before(span.start)
    word = analysis.find_word_at(span.start)
    return not (
        statement
        and word in statement.operands
        and error.message.startswith("unknown")
        and word
        and analysis.classify_token(word) == "name"
    )


def _compute_fingerprint(analysis: Analysis) -> object:
    """Return a value that formatting must not change."""
    words = [word.text.rstrip() for word in analysis.words if not word.text.isspace()]
    return words, len(analysis.errors), analysis.editing.get_code_fingerprint()


class _Layout:
    """Computes the formatted lines of `analysis`."""

    def __init__(self, analysis: Analysis) -> None:
        self._analysis = analysis
        self._editing = analysis.editing
        self._lines = list(map(_Line, analysis.source.line_starts, analysis.source.lines, strict=False))
        labels = (definition for definition in self._editing.definitions if definition.role is Role.LABEL)
        self._label_offsets = {
            definition.token.start for definition in labels if definition.token.source is analysis.source
        }
        lines = iter(self._lines)
        end = -1
        for word in analysis.words:
            while word.start > end:
                line = next(lines)
                end = line.start + len(line.text)
            if word.kind == COMMENT:
                line.comment = word
            else:
                line.words.append(word)

    def render_lines(self) -> Iterator[str]:
        """Yield the text of each formatted line."""
        lines = self._lines
        for line in lines:
            self._lay_out_line(line)
        widths = (get_display_width(line.labels) for line in lines if line.labels and line.code)
        column = _round_up_to_tab_stop(
            1 + max((width for width in widths if width <= _MAX_LABELS_WIDTH), default=0)
        )
        for line in lines:
            target_column = column if line.is_aligned else 0
            min_gap = 1 if line.labels and line.code else 0
            gap = max(target_column - get_display_width(line.labels), min_gap)
            if line.labels or line.code:
                line.code = " " * line.margin + line.labels + " " * gap + line.code
            else:
                line.margin += gap
        for _, paragraph in groupby(lines, lambda line: not (line.code or line.comment)):
            yield from _align_comments(list(paragraph))

    def _lay_out_line(self, line: _Line) -> None:
        """Set the labels, the code and the margin of `line`."""
        if line.comment and line.words and line.words[-1].start > line.comment.start:
            # A block comment inside the code counts as dropped text, so the line is kept as it is.
            line.comment = None
        text = line.text[: line.comment.start - line.start] if line.comment else line.text
        if _has_dropped_text(text, "".join([word.text for word in line.words])):
            # The lexer discards some markup, such as LaTeX's. A line that has any is kept as it is.
            code = text.rstrip()
            # An unpaired backslash needs its space, with which it forms a LaTeX command.
            backslash_count = len(code) - len(code.rstrip("\\"))
            line.code = f"{code} " if backslash_count % 2 else code
        elif line.words:
            self._split_labels(line, line.words)
        elif line.comment and text:
            self._choose_indent(line, line.comment)

    def _split_labels(self, line: _Line, words: list[Token]) -> None:
        """Divide `words` into the leading labels and the code of `line`."""
        label_token_count = 0
        while (
            label_token_count + 1 < len(words)
            and words[label_token_count + 1].text == ":"
            and self._is_label(words[label_token_count])
        ):
            label_token_count += 2
        line.labels = self._join_words(words[:label_token_count])
        line.code = self._join_words(words[label_token_count:])
        self._choose_indent(line, words[0])
        line.is_aligned &= label_token_count < len(words)

    def _choose_indent(self, line: _Line, first: Token) -> None:
        """Set the indentation of `line`, whose first token is `first`."""
        scope = self._analysis.find_scope_at(first.start)
        statement = self._analysis.find_statement_before(first.start)
        margin = None if line.labels else self._editing.get_fixed_indent(first, scope)
        span = scope.span
        line.margin = _INDENT_WIDTH * _count_enclosing_macros(scope) if margin is None else margin
        # The keywords that open and close a body stay at the margin.
        if margin is None and not (span and (first.start == span.start or first.span.end == span.end)):
            line.is_aligned = True
            if statement and statement.head.start < first.start < statement.span.end:
                # The line continues a statement.
                line.margin += _INDENT_WIDTH

    def _is_label(self, word: Token) -> bool:
        # If the parser records no statements, every word before a colon counts as a label.
        return word.start in self._label_offsets or not self._analysis.notes.statements

    def _join_words(self, words: list[Token]) -> str:
        """Return the text of `words`, with spaces where the machine's layout rules require them."""
        pieces = [word.text for word in words[:1]]
        statement = None
        end = -1
        for before, after in pairwise(words):
            if before.start >= end:
                statement = self._analysis.find_statement_before(before.start)
                end = statement.span.end if statement else -1
            if self._editing.needs_space(before, after, statement if after.start < end else None):
                pieces.append(" ")
            pieces.append(after.text)
        return "".join(pieces)


def _align_comments(lines: list[_Line]) -> Iterator[str]:
    """Yield the paragraph `lines` with aligned comments. A comment directly below another continues it."""
    widths = (get_display_width(line.code) for line in lines if line.code and line.comment)
    comment_column = max(
        [
            _MIN_COMMENT_COLUMN,
            *(_round_up_to_tab_stop(width + 2) for width in widths if width <= _MAX_CODE_WIDTH),
        ]
    )
    # The columns of the last trailing comment, before and after formatting.
    old_column = new_column = -1
    for line in lines:
        if line.comment is None:
            old_column = -1
            yield line.code
            continue
        original_column = get_display_width(line.text[: line.comment.start - line.start])
        width = get_display_width(line.code)
        if line.code:
            old_column = original_column
            new_column = max(comment_column, width + 2)
        elif original_column != old_column:
            old_column = -1
            new_column = line.margin
        yield line.code + " " * (new_column - width) + line.comment.text.rstrip()


def _has_dropped_text(text: str, words: str) -> bool:
    """Return whether the line `text` has anything besides `words` and spaces."""
    return "".join(text.split()) != words and _WHITESPACE.sub("", text) != _WHITESPACE.sub("", words)


def _count_enclosing_macros(scope: Scope) -> int:
    """Return how many macros enclose the macro whose body is `scope`."""
    depth = 0
    while scope.outer and scope.outer.span:
        depth += 1
        scope = scope.outer
    return depth


def _round_up_to_tab_stop(width: int) -> int:
    return -(-width // _INDENT_WIDTH) * _INDENT_WIDTH
