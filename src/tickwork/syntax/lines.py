"""Splits a language with one statement per line into labels and statements."""

from collections.abc import Iterator

from tickwork.support.allocation import new_named_tuple
from tickwork.syntax.diagnostics import Report
from tickwork.syntax.lexer import Lexer, Token
from tickwork.syntax.scopes import Statement
from tickwork.syntax.source import Source
from tickwork.syntax.states import COLON, COMMA


def labelled_lines(
    lexer: Lexer, source: Source, report: Report
) -> Iterator[tuple[list[Token], Statement | None]]:
    """Yield the labels of each line of `source`, and its statement or None. Commas are dropped."""
    notes = report.notes
    for tokens in lexer.tokenize_lines(source, report, optional=COMMA):
        head_index = 0
        statement = None
        # The line starts with any number of pairs of a label and a colon.
        while head_index + 1 < len(tokens) and tokens[head_index + 1].kind == COLON:
            head_index += 2
        if head_index < len(tokens):
            statement = new_named_tuple(Statement, (tokens[head_index], tokens[head_index + 1 :]))
            if notes:
                notes.statements.append(statement)
        yield tokens[:head_index:2], statement
