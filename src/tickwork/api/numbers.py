"""Parses numeric options, such as `2^46*20483`, the Goedel number of `[7, 5]` or `<<1, 2>>`, or `@FILE`.

sum     = unary {("+" | "-" | "*" | "/") unary}
unary   = ("+" | "-") unary | primary [("^" | "**") unary]
primary = digits | "(" sum ")" | "[" [sum {"," sum}] "]" | "<" pair ">" | pair
pair    = "<" sum "," sum ">"
"""

import re
from collections.abc import Callable
from pathlib import Path

from tickwork import machines
from tickwork.api.coding import DEFAULT_MACHINE, get_numbering
from tickwork.api.loader import load
from tickwork.errors import UsageError
from tickwork.isa.goedel import CalculationLog
from tickwork.support.integers import (
    IntegerTooLargeError,
    divide_exactly,
    exponentiate_within_limit,
    multiply_within_limit,
    parse_decimal_digits,
)
from tickwork.syntax.cursor import END, Cursor, ParseError
from tickwork.syntax.diagnostics import NullReport, quote
from tickwork.syntax.lexer import LINE_END, NAME, SPACE, START, WORD, Lexer, State, create_symbol_states
from tickwork.syntax.numbers import DASHES, parse_integer
from tickwork.syntax.source import Source

_SYMBOL = "symbol"
_LEXER = Lexer(
    {
        START: State(((WORD, "word"), (SPACE, "space"), (LINE_END, "space"))),
        "word": State(((WORD, "word"),), emits=NAME),
        "space": State(),
    }
).extended(create_symbol_states(START, "+ - * ** / ^ ( ) [ ] < > ,".split(), _SYMBOL))  # noqa: SIM905
# Typographic dashes, multiplication signs and angle brackets, which are pasted from lecture notes.
_ASCII_EQUIVALENTS = str.maketrans(
    dict.fromkeys(DASHES, "-")
    | {"\u00d7": "*", "\u00b7": "*", "\u27e8": "<", "\u27e9": ">", "\u27ea": "<<", "\u27eb": ">>"}
)
_PRECEDENCES = {"+": 0, "-": 0, "*": 1, "/": 1}
_DECIMAL_PATTERN = re.compile("([0-9]+)(?:e([0-9]{1,20}))?", re.IGNORECASE)


def parse_number(text: str, log: CalculationLog = None) -> int:
    """Return the value of the expression `text`, and write the calculation of any Goedel number to `log`.

    `@FILE` stands for the expression in that file or, if the file is a program, for its Goedel number.
    """
    if text.startswith("@") and _is_program_file(text):
        return get_numbering().encode_program(load(text[1:]).assembly, log)
    return _parse_text(text, log, _Parser.parse_sum)


def parse_list(text: str) -> list[int] | None:
    """Return the items of `text`, or None if it is not a list. The code of the list is not computed."""
    if _is_program_file(text) or not _read_expression(text).lstrip().startswith("["):
        return None
    return _parse_text(text, None, _Parser.parse_items)


def _is_program_file(name: str) -> bool:
    return Path(name).suffix.lower() in map(str.lower, machines.get_extensions(DEFAULT_MACHINE))


def _read_expression(text: str) -> str:
    """Return `text`, or the content of the file that it refers to, with ASCII operators."""
    if text.startswith("@"):
        # A long number may be wrapped over several lines.
        text = re.sub(r"(?<=[0-9])[ \\]*\n\s*(?=[0-9])", "", Source.read(text[1:]).text)
    return text.translate(_ASCII_EQUIVALENTS)


def _parse_text[T](text: str, log: CalculationLog, rule: Callable[[_Parser], T]) -> T:
    """Parse the whole of `text` with the grammar rule `rule`. Raise `UsageError` if that fails."""
    source = Source(_read_expression(text))
    # The lexer's errors are dropped, because the parser reports the first invalid character.
    cursor = Cursor(source, _LEXER.tokens(source, NullReport()))
    try:
        value = rule(_Parser(cursor, log))
        cursor.expect(END, "an operator")
    except ParseError as error:
        raise UsageError(f"{quote(text)} is not a number such as 42, 0x2A or 2^46*20483: {error}") from None
    except IntegerTooLargeError as error:
        raise UsageError(f"cannot compute {quote(text)}: {error}") from None
    return value


class _Parser:
    """A recursive-descent parser that evaluates as it parses."""

    def __init__(self, cursor: Cursor, log: CalculationLog) -> None:
        self._cursor = cursor
        self._log = log

    def parse_sum(self) -> int:
        return self._cursor.parse_binary_operations(_PRECEDENCES, self._parse_unary, self._apply_operators)

    def parse_items(self) -> list[int]:
        self._expect_symbol("[")
        items = []
        while not self._cursor.accept(_SYMBOL, "]"):
            items.append(self._require_natural(self.parse_sum()))
            if self._cursor.next.text != "]":
                self._cursor.expect(_SYMBOL, "`,` or `]`", ",")
        return items

    def _apply_operators(self, value: int, operations: list[tuple[str, int]]) -> int:
        """Apply each operator and operand in `operations` to `value`, from left to right."""
        for operator, operand in operations:
            if operator == "*":
                value = multiply_within_limit(value, operand)
            elif operator != "/":
                value += operand if operator == "+" else -operand
            elif operand and (quotient := divide_exactly(value, operand)) is not None:
                value = quotient
            else:
                raise ParseError("the division does not come out even", self._cursor.last)
        return value

    def _parse_unary(self) -> int:
        cursor = self._cursor
        with cursor.limit_nesting():
            if cursor.next.text in ("+", "-"):
                return -self._parse_unary() if cursor.consume().text == "-" else self._parse_unary()
            base = self._parse_primary()
            if cursor.accept(_SYMBOL, "^") or cursor.accept(_SYMBOL, "**"):
                return exponentiate_within_limit(base, self._require_natural(self._parse_unary()))
            return base

    def _parse_primary(self) -> int:
        cursor = self._cursor
        if cursor.next.text == "[":
            return get_numbering().encode_list(self.parse_items(), self._log)
        if cursor.next.text == "<":
            return self._parse_pair()
        if cursor.accept(_SYMBOL, "("):
            value = self.parse_sum()
            self._expect_symbol(")")
            return value
        text = cursor.next.text.replace("_", "")
        if match := _DECIMAL_PATTERN.fullmatch(text):
            cursor.consume()
            return multiply_within_limit(
                parse_decimal_digits(match[1]), exponentiate_within_limit(10, int(match[2] or 0))
            )
        if (literal := parse_integer(text)) is None:
            raise cursor.create_expected_error("a number")
        cursor.consume()
        return literal

    def _parse_pair(self) -> int:
        bracket_count = 2 if self._is_at_double_pair() else 1
        for _ in range(bracket_count):
            self._expect_symbol("<")
        x = self._require_natural(self.parse_sum())
        self._expect_symbol(",")
        y = self._require_natural(self.parse_sum())
        for _ in range(bracket_count):
            self._expect_symbol(">")
        return get_numbering().encode_pair(x, y, bracket_count == 1, self._log)

    def _is_at_double_pair(self) -> bool:
        """Return whether the next two brackets close together, as in `<<1, 2>>` but not `<<1, 2>, 3>`."""
        if self._cursor.peek(1).text != "<":
            return False
        depth = 1
        offset = 2
        while depth and (token := self._cursor.peek(offset)).kind != END:
            depth += {"<": 1, ">": -1}.get(token.text, 0)
            offset += 1
        return self._cursor.peek(offset).text == ">"

    def _require_natural(self, value: int) -> int:
        if value < 0:
            raise ParseError(
                "a negative number cannot be an exponent, or in a pair or list", self._cursor.last
            )
        return value

    def _expect_symbol(self, text: str) -> None:
        self._cursor.expect(_SYMBOL, quote(text), text)
