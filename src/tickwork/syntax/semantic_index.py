"""The tokens, statements and definitions that an assembler records for an editor.

An assembly outside an editor has no `SemanticIndex`, and records nothing.
"""

from tickwork.syntax.lexer import Token
from tickwork.syntax.scopes import Case, Definition, Scope, Statement
from tickwork.syntax.source import Source, Span


class SemanticIndex:
    """The semantic index of the document `source`."""

    def __init__(self, source: Source) -> None:
        self.source = source
        # The tokens of `source`, up to the point where the parser stopped.
        self.tokens: list[Token] = []
        # These two include invalid and incomplete items, and those of included sources.
        self.statements: list[Statement] = []
        self.definitions: list[Definition] = []
        # For each included source, the span in `source` that includes it.
        self.include_spans: dict[Source, Span] = {}
        # The file's scope, and the rules for looking names up in it.
        self.top = Scope()
        self.case = Case.CLOSEST
        self.sigil = ""
        # The `expansion.Expansion` of a language with macros. Naming that type would be an import cycle.
        self.expansion: object = None
        # Any other data that an assembler passes to its own machine's `Editing`.
        self.machine_data: object = None

    def discard_tokens_from(self, position: int) -> None:
        """Drop the tokens that start at or after the offset `position`, which is about to be lexed again."""
        while self.tokens and self.tokens[-1].start >= position:
            self.tokens.pop()
