"""Errors for text that is not a statement, with hints for the notations of other counter machines."""

__lazy_modules__ = ["tickwork.syntax.operand_syntax"]

import re
from collections.abc import Iterable

from tickwork.machines.register.lexer import ARROW, COMMAND, MINUS, PLUS
from tickwork.syntax.cursor import ParseError
from tickwork.syntax.diagnostics import Fix, index_hints_by_word, quote, suggest_spelling
from tickwork.syntax.lexer import INVALID, NAME, Token
from tickwork.syntax.numbers import DASHES
from tickwork.syntax.operand_syntax import OperandSyntax, explain_invalid_name
from tickwork.syntax.source import Span

# Signs are this language's instructions, so the parser explains expressions and hyphenated names itself.
OPERAND_SYNTAX = OperandSyntax(forbidden_in_names="", has_character_codes=False)

_HINTS = {
    "inc add": "`r1+` adds 1 to r1",
    "dec sub deb": "`r1-` subtracts 1 from r1",
    "if jz jnz jzdec": "only a decrement tests: `r1- -> a, b` goes to a if r1 is above 0, and else to b",
    "jmp jump go": "`goto label` jumps",
    "stop end exit": "`halt` stops the program",
    "clr clear": "`zero(r1)` sets r1 to 0",
}
_HINTS_BY_WORD = index_hints_by_word(_HINTS)
_HYPHENATED_NAME = rf"\w+(?:[{re.escape(DASHES)}]\w+)+"


def explain_unexpected_token(token: Token, next_token: Token) -> ParseError:
    """Return the error for a statement that starts with `token`, which is not a name."""
    hint = None
    if token.kind == COMMAND:
        hint = "this LaTeX command is not known; an arrow is `->` or `\\to`"
    elif token.kind in (PLUS, MINUS):
        register = next_token.text if next_token.kind == NAME and next_token.start == token.span.end else "r1"
        hint = f"one sign follows the register, as in {quote(register + token.text)}"
    return ParseError(f"expected a statement or a label, not {quote(token.text)}", token, hint)


def explain_unknown_word(word: Token, next_token: Token, keywords: Iterable[str]) -> ParseError:
    """Return the error for a statement that starts with the name `word`, which is none of `keywords`."""
    if next_token.kind == INVALID:
        # The lexer has reported that token, so this error is never shown.
        return ParseError("", next_token)
    hint = _HINTS_BY_WORD.get(word.text.lower()) or suggest_spelling(word.text, keywords)
    follows_semicolon = word.span.line_text[: word.span.column - 1].rstrip().endswith(";")
    if follows_semicolon and not isinstance(hint, Fix):
        hint = "a comment starts with `//` or `#`, not with `;`"
    if hint is None or next_token.kind == ARROW:
        name = word.text[:20]
        hint = f"`{name}+` adds 1 to a register, `{name}-` subtracts 1, and `{name}:` is a label"
    return ParseError(f"{quote(word.text)} is not a statement", word, hint)


def find_hyphenated_name(first_word: Token) -> Span | None:
    """Return the span of a name such as `next-item` that starts with `first_word`."""
    match = re.compile(_HYPHENATED_NAME).match(first_word.source.text, first_word.start)
    return Span(first_word.source, *match.span()) if match else None


def explain_infix_sign(left: Token, right: Token) -> ParseError:
    """Return the error for a sign between the names or numbers `left` and `right`, as in `n+1`."""
    text = left.get_span_through(right).text
    if not right.text.isdigit() and (span := find_hyphenated_name(left)):
        diagnostic = explain_invalid_name(span)
        return ParseError(diagnostic.message, left._replace(text=span.text), diagnostic.hint)
    message = f"{quote(text)} is an expression, and only `eval` computes those"
    hint = "`r1+` adds 1, and `r1-` subtracts 1; a target follows an arrow, as in `r1+ -> 2`"
    return ParseError(message, left._replace(text=text), hint)
