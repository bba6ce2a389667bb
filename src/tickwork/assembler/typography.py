"""Accepts, with a warning, the characters that word processors and PDF viewers put into pasted code."""

import re
from collections.abc import Iterator

from tickwork.assembler.lexer import CHARACTER, CURLY_APOSTROPHES, OPERATOR
from tickwork.assembler.rules import SyntaxRules
from tickwork.syntax.diagnostics import Report, create_fix
from tickwork.syntax.lexer import STRING, Token, describe_character
from tickwork.syntax.source import Source, Span

_UNUSUAL_SPACE = re.compile(r"[^\x00-\x7f]")


def normalize_typography(
    tokens: Iterator[Token], source: Source, rules: SyntaxRules, report: Report
) -> Iterator[Token]:
    """Yield the `tokens` of `source` with ASCII quotes and minus signs.

    Each replacement, and the first unusual space, is added to `report`: as an error if `rules` are those of
    a strict dialect, and otherwise as a warning.
    """
    add_diagnostic = report.error if rules.title else report.warn
    rejection = f"{rules.title} rejects" if rules.title else "other assemblers reject"
    end = 0
    has_reported_space = False
    for token in tokens:
        if not has_reported_space and (space := _UNUSUAL_SPACE.search(source.text, end, token.start)):
            has_reported_space = True
            add_diagnostic(
                f"{rejection} the space {describe_character(space[0])}",
                Span(source, *space.span()),
                create_fix("replace each one in the file with an ordinary space", space[0], " "),
            )
        end = token.start + len(token.text)
        text = _get_ascii_spelling(token)
        if text != token.text:
            character = token.text[0] if token.text[0] != text[0] else token.text[-1]
            add_diagnostic(
                f"{rejection} {describe_character(character)}",
                token.span,
                create_fix(f"write `{text[0]}`; text copied from a PDF often has this", token.text, text),
            )
            token = token._replace(text=text)
        yield token


def _get_ascii_spelling(token: Token) -> str:
    text = token.text
    if token.kind == OPERATOR and not text.isascii():
        return "-"
    if token.kind == STRING:
        return f'"{text[1:-1]}"'
    if token.kind == CHARACTER and (text[0] in CURLY_APOSTROPHES or text[-1] in CURLY_APOSTROPHES):
        return f"'{text[1:-1]}'"
    return text
