"""A token cursor with lookahead, for parsers whose statements are not tied to lines."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager

from tickwork import limits
from tickwork.support.integers import SIZE_LIMIT_DESCRIPTION, IntegerTooLargeError
from tickwork.syntax.diagnostics import Report, quote
from tickwork.syntax.lexer import COMMENT, INVALID, NEWLINE, Token
from tickwork.syntax.numbers import parse_integer
from tickwork.syntax.source import Source

# The kind of the token that marks the end of the input.
END = "end of text"
# The kinds of the tokens that a cursor skips.
SKIPPED_KINDS = COMMENT, NEWLINE


class ParseError(Exception):
    """A parse error that abandons a statement. The parser reports it, and continues with the next one."""

    def __init__(self, message: str, token: Token, hint: str | None = None) -> None:
        """Describe the error at `token` with `message`, and optionally a `hint` on how to fix it."""
        super().__init__(message)
        self.message = message
        self.token = token
        self.hint = hint

    def report_to(self, report: Report) -> None:
        """Add this error to `report`, unless the lexer has reported its token already."""
        if self.token.kind != INVALID:
            report.error(self.message, self.token.span, self.hint)


class Cursor:
    """Iterates over `tokens`. `next` is the first unconsumed token, and `last` the last consumed one."""

    def __init__(self, source: Source, tokens: Iterable[Token]) -> None:
        self._source = source
        # The tokens that have been read so far, including any lookahead.
        self.tokens: list[Token] = []
        self.position = 0
        self._depth = 0
        self.restart(tokens)
        self.last = self.next

    def restart(self, tokens: Iterable[Token]) -> None:
        """Replace all unconsumed tokens with `tokens`."""
        del self.tokens[self.position :]
        self._unread = iter(tokens)
        self.next = self.peek()

    def read_all(self) -> None:
        """Buffer all tokens at once, which is faster for a parser that will not call `restart`."""
        self.tokens += [token for token in self._unread if token.kind not in SKIPPED_KINDS]

    def peek(self, distance: int = 0) -> Token:
        """Return the token `distance` tokens after `next`, without consuming any."""
        tokens = self.tokens
        position = self.position + distance
        if position < len(tokens):
            return tokens[position]
        for token in self._unread:
            if token.kind not in SKIPPED_KINDS:
                tokens.append(token)
                if position < len(tokens):
                    return token
        return Token(END, "", tokens[-1].span.end if tokens else 0, self._source)

    def consume(self) -> Token:
        """Consume and return the next token."""
        token = self.next
        if token.kind != END:
            self.last = token
            self.position += 1
            self.next = self.tokens[self.position] if self.position < len(self.tokens) else self.peek()
        return token

    def accept(self, kind: str, text: str | None = None) -> Token | None:
        """Consume and return the next token if it has `kind`, and `text` if that is given."""
        token = self.next
        return self.consume() if token.kind == kind and text in (None, token.text) else None

    def expect(self, kind: str, expected: str, text: str | None = None, hint: str | None = None) -> Token:
        """Consume a token as `accept` does, or raise an error that says that `expected` is missing."""
        if token := self.accept(kind, text):
            return token
        raise self.create_expected_error(expected, hint)

    def create_expected_error(self, expected: str, hint: str | None = None) -> ParseError:
        """Return the error that `expected` is missing, located on the incomplete line and not on the next."""
        token = self.next
        if self.position and not self.is_on_same_line():
            return ParseError(f"expected {expected} after {quote(self.last.text)}", self.last, hint)
        actual = f", not {quote(token.text)}" if token.text else ""
        return ParseError(f"expected {expected}{actual}", token, hint)

    def is_on_same_line(self) -> bool:
        """Return whether `next` is on the same line as `last`."""
        following = self.next
        return (
            following.kind != END and following.source.text.find("\n", self.last.start, following.start) < 0
        )

    @contextmanager
    def limit_nesting(self) -> Iterator[None]:
        """Count one level of recursion, and raise an error past the nesting limit."""
        if self._depth == limits.MAX_EXPRESSION_DEPTH:
            raise ParseError(f"this nests deeper than the limit of {limits.MAX_EXPRESSION_DEPTH}", self.next)
        self._depth += 1
        try:
            yield
        finally:
            self._depth -= 1

    def parse_binary_operations[T](
        self,
        precedences: Mapping[str, int],
        parse_operand: Callable[[], T],
        combine: Callable[[T, list[tuple[str, T]]], T],
        min_precedence: int = 0,
    ) -> T:
        """Parse the operators whose value in `precedences` is at least `min_precedence`.

        The algorithm is precedence climbing. `combine` receives an operand and the operations to apply from
        left to right, so a long sum is flat.
        """
        first = parse_operand()
        rest = []
        while (precedence := precedences.get(self.next.text, -1)) >= min_precedence:
            with self.limit_nesting():
                rest.append(
                    (
                        self.consume().text,
                        self.parse_binary_operations(precedences, parse_operand, combine, precedence + 1),
                    )
                )
        return combine(first, rest) if rest else first


def parse_integer_token(token: Token) -> int | None:
    """Return the value of the integer `token`, of any size and with optional `_` separators, or None."""
    # This is the fast path for a short decimal, which cannot exceed the size limit.
    if len(token.text) < 20 and token.text.isascii() and token.text.isdigit():
        return int(token.text)
    text = re.sub(r"(?<=[0-9a-fA-F])_(?=[0-9a-fA-F])", "", token.text) if "_" in token.text else token.text
    try:
        return parse_integer(text, any_size=True)
    except IntegerTooLargeError:
        raise ParseError(f"this number is {SIZE_LIMIT_DESCRIPTION}", token) from None
