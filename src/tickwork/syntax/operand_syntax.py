"""Replaces misleading errors that are caused by another assembler's operand syntax.

In `next-item:`, `-size`, `N+1` and `#5` a lexer sees unrelated tokens or a comment, so the error that follows
is about something else, such as the operand count. This pass runs after an assembler has failed. It searches
the lines that have errors for these forms, and reports the form in place of the errors it caused.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from tickwork.syntax.diagnostics import Diagnostic, Report, create_fix, quote
from tickwork.syntax.numbers import DASHES
from tickwork.syntax.source import Span

# Longer lines are not written by hand, and are not searched.
_MAX_LINE_LENGTH = 1000

_DASHES = re.escape(DASHES)
# These are compiled on first use, which keeps them out of the start-up time.
_STRING = r'["\u201c\u201e](?:\\.|[^"\u201c\u201d\\])*["\u201c\u201d]?'
_SINGLE_QUOTED = r"['\u2018\u2019]([^'\u2018\u2019]*)['\u2018\u2019]"
_COMMENT_OR_QUOTE = r"[#;'\u2018]|/[/*]"
_HASH_IMMEDIATE = rf"#([+{_DASHES}]?[0-9]\w*)"
_OPERATOR = rf"(?:[{_DASHES}+*/%]|<<|>>)"
_EXPRESSION = rf"(?<![\w$@])[$@]?\w+(?:(?:{_OPERATOR}| +{_OPERATOR} +|{_OPERATOR} +)[$@]?\w+)+"
_NEGATED_NAME = rf"(?<![\w{_DASHES}])[{_DASHES}](\$?[^\W\d]\w*)"
_DEFINING_PREFIX = r"(?:\b(?:alias|macro|function|slot)[ \t]+|:label, *:)"
# An error about a missing or surplus operand need not point at the text that caused it.
_COUNT_ERROR = r"operand|argument|expected (?:a|one) |is written"


class OperandSyntax(NamedTuple):
    """The parts of the hints that depend on the machine."""

    # How to compute a value, and how to negate one, when the program runs. None disables the search.
    arithmetic_hint: str | None = None
    negation_hint: str | None = None
    # The characters that other languages allow inside a name, and this one does not.
    forbidden_in_names: str = DASHES
    # Whether the hint for a character literal such as `'a'` offers its code point.
    has_character_codes: bool = True


def explain_operand_errors(report: Report, syntax: OperandSyntax) -> None:
    """Replace the errors in `report` that foreign operand syntax has caused with errors that name it."""
    if not report.error_count:
        return
    errors_by_line: dict[Span, list[Diagnostic]] = {}
    for diagnostic in report.diagnostics:
        span = diagnostic.span
        if diagnostic.severity == "error" and span.end and len(span.line_text) <= _MAX_LINE_LENGTH:
            start = span.start - span.column + 1
            line = Span(span.source, start, start + len(span.line_text))
            errors_by_line.setdefault(line, []).append(diagnostic)
    for line, errors in errors_by_line.items():
        for explanation in _find_foreign_syntax(line, syntax):
            span = explanation.span
            caused = [error for error in errors if _is_caused_by(error, span)]
            if caused:
                report.replace_errors(caused, explanation)
                errors = [error for error in errors if error not in caused]


def _is_caused_by(error: Diagnostic, span: Span) -> bool:
    # A lexer reports the character after the one that it cannot continue from.
    if error.span.start <= span.end and span.start < error.span.end:
        return True
    return error.span.end <= span.start and re.search(_COUNT_ERROR, error.message) is not None


def _find_foreign_syntax(line: Span, syntax: OperandSyntax) -> Iterator[Diagnostic]:
    """Yield an error for each foreign form on `line`, outside its strings and comments."""
    text = re.sub(_STRING, lambda match: '"' * len(match[0]), line.text)
    boundary = re.search(_COMMENT_OR_QUOTE, text)
    code = text[: boundary.start()] if boundary else text

    def get_span(match: re.Match[str]) -> Span:
        return Span(line.source, line.start + match.start(), line.start + match.end())

    if syntax.forbidden_in_names:
        separator = f"[{re.escape(syntax.forbidden_in_names)}]"
        for match in re.finditer(rf"(?<!\w)[^\W\d]\w*(?:{separator}\w+)+", code):
            if _is_defined_as_name(match[0], line.source.text):
                yield explain_invalid_name(get_span(match))
    if syntax.arithmetic_hint:
        for match in re.finditer(_EXPRESSION, code):
            message = f"{quote(match[0])} is an expression, but an operand is a single number or name"
            span = get_span(match)
            yield Diagnostic("error", message, span, _advise_on_expression(span, syntax.arithmetic_hint))
    if syntax.negation_hint:
        for match in re.finditer(_NEGATED_NAME, code):
            message = f"only a number can have a sign, and {quote(match[1])} is a name"
            yield Diagnostic("error", message, get_span(match), syntax.negation_hint)
    if not code.strip():
        return
    if immediate := re.compile(_HASH_IMMEDIATE).match(text, len(code)):
        hint = create_fix(f"write {quote(immediate[1])}", immediate[0], immediate[1])
        yield Diagnostic("error", "a number is written without `#`", get_span(immediate), hint)
    if quoted := re.compile(_SINGLE_QUOTED).match(text, len(code)):
        advice = 'a string is written in double quotes, `"`'
        if syntax.has_character_codes and len(quoted[1]) == 1:
            advice += f"; for the code of this character, write `{ord(quoted[1])}`"
        yield Diagnostic("error", f"unexpected character `{quoted[0][0]}`", get_span(quoted), advice)


def _advise_on_expression(span: Span, arithmetic_hint: str) -> str:
    first_operand = re.findall(r"\w+", span.text)[0]
    if re.search(rf"(?m)^[ \t]*{first_operand}:", span.source.text):
        return "put another label before the instruction that you mean, and name that"
    if re.search(rf" [{_DASHES}] +[0-9]", span.text):
        return f"{arithmetic_hint}; a negative number has no space after its sign"
    return arithmetic_hint


def _is_defined_as_name(word: str, text: str) -> bool:
    """Return whether `text` defines `word`, which distinguishes `next-item` from the subtraction `n-i`."""
    escaped = re.escape(word)
    return re.search(rf"{escaped}[ \t]*:|{_DEFINING_PREFIX}{escaped}", text, re.IGNORECASE) is not None


def explain_invalid_name(span: Span) -> Diagnostic:
    """Return the error for the name at `span`, which contains a hyphen or a dot."""
    separator = re.findall(r"\W", span.text)[0]
    valid_name = re.sub(r"\W", "_", span.text)
    hint = create_fix(f"write {quote(valid_name)}", span.text, valid_name)
    return Diagnostic("error", f"a name cannot contain `{separator}`", span, hint)
