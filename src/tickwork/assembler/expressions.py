"""Parses constant expressions, and folds the parts whose values are known."""

import operator
import re
from collections.abc import Callable, Container, Mapping

from tickwork import limits
from tickwork.assembler.description import Relocation
from tickwork.assembler.evaluation import BINARY_OPERATORS, VALUE_BITS, apply_operator
from tickwork.assembler.lexer import CHARACTER, CLOSE, OPEN, OPERATOR, PARAMETER
from tickwork.assembler.lines import join_tokens
from tickwork.assembler.literals import create_number_error, parse_character, parse_integer
from tickwork.assembler.rules import SyntaxRules
from tickwork.assembler.symbols import (
    Expression,
    Operation,
    Reference,
    RelocationCall,
    SymbolEntry,
    SymbolTable,
)
from tickwork.syntax.cursor import ParseError
from tickwork.syntax.diagnostics import quote, suggest_spelling
from tickwork.syntax.lexer import NAME, STRING, Token
from tickwork.syntax.states import COMMA, NUMBER

# The expressions of a dialect without operators, with one letter for the kind of each token.
_SIMPLE_EXPRESSION = r"[+-]?n|l(\+[+-]?n)?|p\(l\)"
# The prefixes of the operators that refer to a global offset table or a small-data section.
_LINKER_OPERATORS = "%got", "%call16", "%gp_rel"
_KIND_LETTERS = {NUMBER: "n", CHARACTER: "n", NAME: "l", PARAMETER: "p"}


def starts_signed_item(token: Token) -> bool:
    """Return whether `token` is a sign that starts the next item of a list, as in `1 -2`."""
    text = token.source.text
    following = text[token.start + 1 : token.start + 2]
    return token.text in ("+", "-") and text[token.start - 1] in " \t," and not following.isspace()


class ExpressionParser:
    """Parses expressions over `symbols` in the syntax of `rules`, with the operators `relocations`.

    `registers` has the names that an expression cannot contain. `get_location` returns a label for the
    address of the current statement.
    """

    def __init__(
        self,
        symbols: SymbolTable,
        rules: SyntaxRules,
        relocations: Mapping[str, Relocation],
        registers: Container[str],
        get_location: Callable[[], SymbolEntry],
    ) -> None:
        self.symbols = symbols
        self._rules = rules
        self._relocations = relocations
        self._registers = registers
        self._get_location = get_location
        self._tokens: list[Token] = []
        self._index = 0
        self._operator_count = 0

    def parse(self, tokens: list[Token], start: int, is_list: bool = False) -> tuple[Expression, int]:
        """Return the expression at the index `start` of `tokens`, and the index after it.

        If `is_list` is set, a sign that is attached to the next number starts another expression.
        """
        self._tokens = tokens
        self._index = start
        self._operator_count = 0
        expression = self._parse_binary(0, is_list)
        if not self._rules.has_expressions:
            self._require_simple(tokens[start : self._index])
        return expression, self._index

    def _require_simple(self, tokens: list[Token]) -> None:
        letters = "".join(_KIND_LETTERS.get(token.kind, token.text) for token in tokens)
        if not re.fullmatch(_SIMPLE_EXPRESSION, letters):
            raise ParseError(
                f"{self._rules.title} does not compute expressions",
                join_tokens(tokens[0], tokens[-1]),
                "write a number, a label, or `label+number`",
            )

    def _parse_binary(self, min_precedence: int, is_list: bool) -> Expression:
        tokens = self._tokens
        left = self._parse_unary()
        while self._index < len(tokens):
            token = tokens[self._index]
            # The lexer takes the end of `7%3` for a macro parameter.
            divisor = token.text[1:] if token.kind == PARAMETER and token.text[0] == "%" else ""
            if divisor and not self._find_relocation(token):
                token = token._replace(kind=OPERATOR, text="%")
            if token.kind != OPERATOR or token.text not in BINARY_OPERATORS:
                break
            precedence, function = BINARY_OPERATORS[token.text]
            if precedence <= min_precedence or (is_list and self._ends_item(left, token)):
                break
            self._consume_operator(token)
            if divisor:
                operand = Token(
                    NUMBER if divisor[0].isdecimal() else NAME, divisor, token.start + 1, token.source
                )
                right = self._parse_number(operand) if operand.kind == NUMBER else self._parse_name(operand)
            else:
                right = self._parse_binary(precedence, is_list)
            left = _create_operation(token, function, left, right)
        return left

    def _ends_item(self, left: Expression, token: Token) -> bool:
        if not self._rules.has_expressions:
            return isinstance(left, int)
        return isinstance(left, int) and starts_signed_item(token)

    def _consume_operator(self, token: Token) -> None:
        self._index += 1
        self._operator_count += 1
        if self._operator_count > limits.MAX_EXPRESSION_DEPTH:
            message = f"an expression has at most {limits.MAX_EXPRESSION_DEPTH} operators and parentheses"
            raise ParseError(message, token)

    def _parse_unary(self) -> Expression:
        if self._index == len(self._tokens):
            last = self._tokens[-1]
            raise ParseError(f"expected a number or a label after {quote(last.text)}", last)
        token = self._tokens[self._index]
        kind = token.kind
        if kind == OPERATOR and token.text in ("+", "-", "~"):
            self._consume_operator(token)
            operand = self._parse_unary()
            if token.text == "~":
                return _create_operation(token, operator.xor, -1, operand)
            return _create_operation(token, BINARY_OPERATORS[token.text][1], 0, operand)
        if kind == OPEN:
            return self._parse_parenthesized(token)
        self._index += 1
        if kind == NUMBER:
            return self._parse_number(token)
        if kind == NAME:
            return self._parse_name(token)
        if kind == CHARACTER:
            return parse_character(token)
        if kind == PARAMETER:
            return self._parse_relocation(token)
        hint = "put a string in the data section, and use its label" if kind == STRING else None
        raise ParseError(f"expected a number or a label, but found {quote(token.text)}", token, hint)

    def _parse_parenthesized(self, opening: Token) -> Expression:
        self._consume_operator(opening)
        expression = self._parse_binary(0, is_list=False)
        if self._index == len(self._tokens) or self._tokens[self._index].kind != CLOSE:
            raise ParseError("this `(` is not closed", opening, "expected `)` after the expression")
        self._index += 1
        return expression

    def _parse_number(self, token: Token) -> Expression:
        text = token.text
        value = parse_integer(text, self._rules.has_octal_numbers)
        if value is None:
            if self._rules.has_numeric_labels and text[-1] in "bf" and text[:-1].isdecimal():
                return Reference(token, self.symbols.get_numeric_entry(token))
            raise create_number_error(token)
        if value.bit_length() > VALUE_BITS:
            raise ParseError(f"{quote(text)} has more than {VALUE_BITS} bits", token)
        return value

    def _parse_name(self, token: Token) -> Expression:
        if token.text == "." and self._rules.has_expressions:
            return Reference(token, self._get_location())
        if token.text[0] == "$" and token.text in self._registers:
            hint = "the assembler computes expressions, and cannot know what a register will hold"
            raise ParseError(f"expected a number or a label, but `{token.text}` is a register", token, hint)
        entry = self.symbols.get_entry(token)
        return entry.expression if isinstance(entry.expression, int) else Reference(token, entry)

    def _find_relocation(self, token: Token) -> Relocation | None:
        return self._relocations.get(token.text[1:].lower())

    def _parse_relocation(self, token: Token) -> Expression:
        relocation = self._find_relocation(token)
        has_operand = self._index < len(self._tokens) and self._tokens[self._index].kind == OPEN
        if relocation and has_operand:
            operand = self._parse_parenthesized(self._tokens[self._index])
            return RelocationCall(token, relocation, operand, self._get_location().value or 0)
        if relocation:
            raise ParseError(f"expected `(` after {quote(token.text)}", token)
        if has_operand and token.text.startswith(_LINKER_OPERATORS):
            hint = "compile with `-fno-pic`, and for MIPS32 also with `-mno-abicalls -G0`"
            raise ParseError(f"{quote(token.text)} needs a linker", token, hint)
        suggestion = suggest_spelling(token.text, [f"%{name}" for name in self._relocations])
        if has_operand and suggestion:
            raise ParseError(f"unknown operator {quote(token.text)}", token, suggestion)
        hint = "a macro's parameters are listed after its name, and exist only in its body"
        raise ParseError(f"unknown macro parameter {quote(token.text)}", token, hint)


def _create_operation(
    token: Token, function: Callable[[int, int], int], left: Expression, right: Expression
) -> Expression:
    if isinstance(left, int) and isinstance(right, int):
        return apply_operator(token, function, left, right)
    return Operation(token, function, left, right)


def skip_commas(tokens: list[Token], index: int) -> int:
    """Return the first index of `tokens` from `index` on that does not hold a comma."""
    while index < len(tokens) and tokens[index].kind == COMMA:
        index += 1
    return index
