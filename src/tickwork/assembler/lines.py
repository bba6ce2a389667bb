"""Splits a source into lines of tokens, and locates the errors in them."""

__lazy_modules__ = ["tickwork.assembler.typography"]

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from tickwork.assembler.lexer import LEXER, PARAMETER, SEMICOLON
from tickwork.assembler.rules import SyntaxRules
from tickwork.assembler.typography import normalize_typography
from tickwork.support.allocation import new_named_tuple
from tickwork.syntax.cursor import ParseError
from tickwork.syntax.diagnostics import Diagnostic, MacroCall, Report, Severity, create_fix
from tickwork.syntax.lexer import COMMENT, INVALID, NAME, NEWLINE, Token
from tickwork.syntax.source import Source, Span
from tickwork.syntax.states import COLON, COMMA, NUMBER

_SPECIAL_KINDS = frozenset([NEWLINE, COMMENT, SEMICOLON, COLON, COMMA])
# A colon after one of these is ignored, and does not make it a label.
_SECTION_DIRECTIVES = frozenset([".text", ".data", ".ktext", ".kdata"])


class Line(NamedTuple):
    """The `labels` and the `tokens` of one statement, which is at `span` before any substitution.

    `call` is the innermost macro call that produced it. A line that has only labels has no tokens.
    """

    labels: Sequence[Token]
    tokens: list[Token]
    span: Span
    call: MacroCall | None


class LocalName(Token):
    """A label of a macro body. `call_number` distinguishes it from the same label of other calls."""

    call_number: int


def read_lines(source: Source, rules: SyntaxRules, report: Report) -> Iterator[Line]:
    """Yield the statements of `source`. Lexical errors, and those against `rules`, are added to `report`."""
    stream = LEXER.tokens(source, report)
    if not source.text.isascii():
        stream = normalize_typography(stream, source, rules, report)
    labels: list[Token] = []
    tokens: list[Token] = []
    for token in stream:
        kind = token.kind
        if kind not in _SPECIAL_KINDS:
            tokens.append(token)
        elif kind == COMMA:
            if tokens:
                tokens.append(token)
        elif kind == COLON:
            if len(tokens) == 1 and _is_label(tokens[0], rules):
                labels.append(tokens.pop())
            else:
                tokens.append(token)
        else:
            if kind != NEWLINE and token.text[0] != "#":
                _check_separator(token, rules, report)
            if kind != COMMENT and (labels or tokens):
                yield _create_line(labels, tokens)
                labels = []
                tokens = []
    if labels or tokens:
        yield _create_line(labels, tokens)


def _is_label(token: Token, rules: SyntaxRules) -> bool:
    if token.kind == NUMBER:
        return rules.has_numeric_labels and token.text.isdecimal()
    return token.kind in (NAME, PARAMETER) and token.text.lower() not in _SECTION_DIRECTIVES


def _create_line(labels: list[Token], tokens: list[Token]) -> Line:
    span = tokens[0].get_span_through(tokens[-1]) if tokens else labels[0].span
    return new_named_tuple(Line, (labels, tokens, span, None))


def _check_separator(token: Token, rules: SyntaxRules, report: Report) -> None:
    """Add an error to `report` unless `rules` allow `token`, a semicolon or a comment in the style of C."""
    if rules.has_semicolons if token.kind == SEMICOLON else rules.has_c_comments:
        return
    marker = token.text[:2]
    hint = "a comment starts with `#`"
    report.error(
        f"{rules.title} does not accept `{marker}`",
        token.span,
        hint if marker == "/*" else create_fix(hint, marker, "#"),
    )


def join_tokens(first: Token, last: Token) -> Token:
    """Return a token that covers `first` to `last`, or `first` if substitution has separated them."""
    text = first.get_span_through(last).text
    is_contiguous = first.source is last.source and text and "\n" not in text
    return first._replace(text=text) if is_contiguous else first


def report_error(report: Report, error: ParseError, line: Line, severity: Severity = "error") -> None:
    """Add `error`, which is about `line`, to `report`, unless the lexer has reported that line already."""
    if any(token.kind == INVALID for token in line.tokens):
        return
    span = error.token.span
    use = None
    if line.call and any(_contains_start(call.span, span) for call in line.call.walk_chain()):
        use = line.span
    elif not _contains_start(line.span, span) and error.token not in line.labels:
        # The token comes from an `.eqv`, whose definition is not what is wrong. A quick fix cannot apply.
        hint = None if error.hint is None else "".join(error.hint)
        report.add(Diagnostic(severity, error.message, line.span, hint, line.call))
        return
    report.add(Diagnostic(severity, error.message, span, error.hint, line.call, use))


def _contains_start(outer: Span, inner: Span) -> bool:
    return outer.source is inner.source and outer.start <= inner.start <= outer.end
