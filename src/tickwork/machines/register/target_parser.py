"""Parses the targets that follow a statement, with or without an arrow.

targets = ("->" | "goto") [target] {separator [target]} | target {separator [target]}
target  = name | ("+" | "-") digits

A separator is a comma, `else`, `else goto` or just a space. Several statements may share a line, so a target
that no arrow or comma precedes must be on its statement's line, and must not itself start a statement.
"""

__lazy_modules__ = ["tickwork.machines.register.hints"]

from tickwork.machines.register.hints import explain_infix_sign
from tickwork.machines.register.lexer import ARROW, MINUS, OPEN, PLUS
from tickwork.machines.register.names import is_digits
from tickwork.machines.register.syntax_tree import OFFSET
from tickwork.syntax.cursor import Cursor
from tickwork.syntax.lexer import NAME, Token
from tickwork.syntax.states import COLON, COMMA

GOTO = "goto"
SIGNS = PLUS, MINUS
# A name that one of these follows starts a statement or a label.
AFTER_LEADING_NAME = COLON, PLUS, MINUS, OPEN

# After a statement on the same line, these words start the next one.
_LEADING_KEYWORDS = "init", "halt", "eval", "trace", "macro", "endmacro", "scratch"
_TARGET_HINT = "it is a label, an index, or an offset such as `+2`"


class TargetParser:
    """Reads targets from `cursor`. In its results, None stands for a target that is left out."""

    def __init__(self, cursor: Cursor) -> None:
        self._cursor = cursor
        # Whether any target followed its sign without an arrow, as in `1- 2 3`.
        self.has_seen_bare_targets = False

    def parse_after_arrow(self) -> list[Token | None]:
        """Return the targets after `->` or `-->`, or none if no arrow follows."""
        cursor = self._cursor
        if cursor.next.kind == MINUS and cursor.peek(1).kind == ARROW:
            cursor.consume()
        return self.parse_list() if cursor.accept(ARROW) else []

    def parse_after_sign(self, is_decrement: bool) -> list[Token | None]:
        """Return the targets of an increment or a decrement, which need no arrow."""
        if targets := self.parse_after_arrow():
            return targets
        if self._accept_word(GOTO):
            return self.parse_list(allows_final_keyword=is_decrement)
        if not self._is_at_bare_target(allows_keyword=is_decrement and self._is_at_two_targets()):
            return []
        self.has_seen_bare_targets = True
        return self.parse_list(allows_final_keyword=is_decrement)

    def parse_list(self, allows_final_keyword: bool = False) -> list[Token | None]:
        """Return one or more targets. With `allows_final_keyword`, the second may be the label `halt`."""
        cursor = self._cursor
        targets = [self._parse_target()]
        if targets == [None] and cursor.next.kind != COMMA:
            left, sign, right = (cursor.peek(lookahead) for lookahead in range(3))
            if left.kind == right.kind == NAME and sign.kind in SIGNS and right.start == sign.span.end:
                raise explain_infix_sign(left, right)
            raise cursor.create_expected_error("a target", _TARGET_HINT)
        while True:
            if cursor.accept(COMMA):
                targets.append(self._parse_target() if cursor.is_on_same_line() else None)
            elif self._accept_word("else"):
                self._accept_word(GOTO)
                targets.append(self._parse_target())
            elif self._is_at_bare_target(allows_keyword=allows_final_keyword and len(targets) == 1):
                targets.append(self._parse_target())
            else:
                return targets

    def is_at_offset(self) -> bool:
        """Return whether the next tokens are an offset such as `+2`."""
        return self._is_offset(0)

    def _parse_target(self) -> Token | None:
        """Consume and return a name or an offset, or return None if the next token starts no target."""
        cursor = self._cursor
        first = cursor.next
        if first.kind == NAME:
            return None if self._starts_statement(0) else cursor.consume()
        if first.kind not in SIGNS:
            return None
        cursor.consume()
        if not is_digits(cursor.next.text):
            hint = "a label takes no sign; an offset is a sign and a number, such as `-2`"
            raise cursor.create_expected_error("a number of statements", hint)
        return first._replace(kind=OFFSET, text=first.get_span_through(cursor.consume()).text)

    def _accept_word(self, word: str) -> bool:
        """Consume the next token if it is the keyword `word` in this statement, and return whether it is."""
        is_match = self._cursor.next.text.lower() == word and self._is_at_bare_target(allows_keyword=False)
        if is_match:
            self._cursor.consume()
        return is_match

    def _is_at_bare_target(self, allows_keyword: bool) -> bool:
        """Return whether the next token starts a target that no arrow or comma precedes.

        With `allows_keyword`, a word that usually starts a statement counts as a label.
        """
        cursor = self._cursor
        token = cursor.next
        if token.kind == NAME:
            if self._starts_statement(0) or (token.text.lower() in _LEADING_KEYWORDS and not allows_keyword):
                return False
        elif not self._is_offset(0):
            return False
        return is_same_statement(cursor.last, token)

    def _is_at_two_targets(self) -> bool:
        """Return whether the next word is `halt` as a first target, as in `r1- halt done`."""
        first = self._cursor.next
        second = self._cursor.peek(1)
        if first.text.lower() != "halt" or not is_same_statement(first, second):
            return False
        if second.kind == NAME:
            return not self._starts_statement(1) and second.text.lower() not in _LEADING_KEYWORDS
        return second.kind == COMMA

    def _starts_statement(self, lookahead: int) -> bool:
        """Return whether the name that is `lookahead` tokens ahead starts a statement or a label."""
        return self._cursor.peek(lookahead + 1).kind in AFTER_LEADING_NAME and not self._is_offset(
            lookahead + 1
        )

    def _is_offset(self, lookahead: int) -> bool:
        """Return whether an offset is `lookahead` tokens ahead: a space, then a sign with attached digits."""
        cursor = self._cursor
        sign = cursor.peek(lookahead)
        if sign.kind not in SIGNS or not sign.source.text[sign.start - 1].isspace():
            return False
        digits = cursor.peek(lookahead + 1)
        if digits.start != sign.span.end or not is_digits(digits.text):
            return False
        # The digits may also be a register or a label, or an index that a PDF viewer put after the sign.
        following = cursor.peek(lookahead + 2)
        if following.kind in SIGNS:
            return following.start != digits.span.end and is_digits(cursor.peek(lookahead + 3).text)
        return following.kind not in (COLON, OPEN, ARROW)


def is_same_statement(before: Token, after: Token) -> bool:
    """Return whether no line end, `;` or LaTeX line break separates the tokens `before` and `after`."""
    gap = before.source.text[before.start + len(before.text) : after.start]
    return not ("\n" in gap or ";" in gap.replace("\\;", "") or "\\\\" in gap)
