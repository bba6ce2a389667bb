"""Compiles the expression of an `eval` to closures, by recursive descent. Python's `eval` is never used.

conditional = chain ["?" conditional ":" conditional]
chain       = unary {operator unary}
unary       = ("+" | "-" | "!" | "~") unary | primary ["**" unary]
primary     = number | register | "Math" "." name "(" [conditional {"," conditional}] ")"
            | "(" conditional ")"
"""

from collections.abc import Callable, Sequence
from fractions import Fraction
from hashlib import shake_128
from typing import NamedTuple

from tickwork.ir.nodes import Status, StopReason
from tickwork.machines.register.arithmetic import (
    BINARY_OPERATORS,
    MATH_FUNCTIONS,
    UNARY_OPERATORS,
    CostLimitError,
    Number,
    UndefinedResultError,
    compute_power,
)
from tickwork.machines.register.lexer import OPERATOR
from tickwork.machines.register.literals import NumberParser
from tickwork.machines.register.names import normalize_name
from tickwork.runtime.stops import INTEGER_TOO_LARGE
from tickwork.support.integers import (
    IntegerTooLargeError,
    check_bit_length,
    format_abbreviated,
    format_quantity,
)
from tickwork.syntax.cursor import Cursor, ParseError
from tickwork.syntax.diagnostics import quote, suggest_spelling
from tickwork.syntax.lexer import NAME, Token
from tickwork.syntax.states import NUMBER

# Receives the values of the register operands, followed by the random state if the expression uses it.
type Evaluator = Callable[[Sequence[int]], Number]

_OPERATORS_BY_PRECEDENCE = (
    "||",
    "&&",
    "|",
    "^",
    "&",
    "== != === !==",
    "< <= > >=",
    "<< >> >>>",
    "+ -",
    "* / %",
)
_PRECEDENCE = {
    operator: precedence
    for precedence, operators in enumerate(_OPERATORS_BY_PRECEDENCE)
    for operator in operators.split()
}
_RANDOM_BYTES = 16


class Expression(NamedTuple):
    """A compiled expression, with the tokens that it was parsed from."""

    evaluator: Evaluator
    # Each occurrence of a register, in the order of the evaluator's arguments.
    registers: list[Token]
    tokens: list[Token]
    is_random: bool

    def evaluate(self, *arguments: int) -> int | StopReason:
        """Return the value for `arguments`, or a stop reason if it is not a natural number or too large."""
        try:
            value = self.evaluator(arguments)
            check_bit_length(value.numerator.bit_length())
        except CostLimitError as error:
            return StopReason(Status.LIMIT, str(error))
        except IntegerTooLargeError:
            return INTEGER_TOO_LARGE
        except UndefinedResultError as error:
            return StopReason(Status.FAULT, f"the expression {error}")
        if value.denominator == 1 and value >= 0:
            return int(value)
        value_text = format_abbreviated(value.numerator)
        if value.denominator > 1:
            value_text += f"/{format_abbreviated(value.denominator)}"
        hint = (
            "`Math.max(0, ...)` keeps it from going below 0"
            if value < 0
            else "round it, as in `Math.floor(...)`"
        )
        return StopReason(
            Status.FAULT, f"the expression gives {value_text}, which is not a natural number", hint
        )

    def format_source(self, names: Sequence[str]) -> str:
        """Return the source text on one line, with `names` in place of its register operands."""
        renamed = dict(zip(self.registers, names, strict=True))
        pieces: list[str] = []
        end = self.tokens[0].start
        for token in self.tokens:
            if token.start > end:
                pieces.append(" ")
            pieces.append(renamed.get(token, token.text))
            end = token.span.end
        return "".join(pieces)


def parse_expression(cursor: Cursor, number_parser: NumberParser) -> Expression:
    """Consume an expression from `cursor`, and compile it. `number_parser` parses its literals."""
    start = cursor.position
    parser = _Parser(cursor, number_parser)
    evaluator = parser.parse_conditional()
    return Expression(
        evaluator, parser.registers, cursor.tokens[start : cursor.position], parser.random_call_count > 0
    )


class _Parser:
    """Has one method for each grammar rule, which consumes that rule and returns its evaluator."""

    def __init__(self, cursor: Cursor, number_parser: NumberParser) -> None:
        self._cursor = cursor
        self._number_parser = number_parser
        self.registers: list[Token] = []
        self.random_call_count = 0

    def parse_conditional(self) -> Evaluator:
        with self._cursor.limit_nesting():
            condition = self._cursor.parse_binary_operations(
                _PRECEDENCE, self._parse_unary, _compile_operator_chain
            )
            if not self._cursor.accept(OPERATOR, "?"):
                return condition
            if_true = self.parse_conditional()
            self._expect_operator(":")
            if_false = self.parse_conditional()
        return lambda values: if_true(values) if condition(values) else if_false(values)

    def _parse_unary(self) -> Evaluator:
        cursor = self._cursor
        if cursor.next.text in UNARY_OPERATORS:
            with cursor.limit_nesting():
                function = UNARY_OPERATORS[cursor.consume().text]
                operand = self._parse_unary()
            return lambda values: function(operand(values))
        base = self._parse_primary()
        if not cursor.accept(OPERATOR, "**"):
            return base
        with cursor.limit_nesting():
            exponent = self._parse_unary()
        return lambda values: compute_power(base(values), exponent(values))

    def _parse_primary(self) -> Evaluator:
        cursor = self._cursor
        if token := cursor.accept(NUMBER):
            number = BINARY_OPERATORS["/"](*self._number_parser.parse_decimal(token))
            return lambda values: number
        if cursor.accept(NAME, "Math"):
            return self._parse_call()
        if token := cursor.accept(NAME):
            return self._compile_register(token)
        cursor.expect(OPERATOR, "a number, a register or `(`", "(")
        inner = self.parse_conditional()
        self._expect_operator(")")
        return inner

    def _compile_register(self, token: Token) -> Evaluator:
        """Add the register `token` to the operands, and return the evaluator that reads it."""
        if self._cursor.next.text in ("(", "."):
            hint = (
                f"did you mean `Math.{token.text}`?"
                if token.text in (*MATH_FUNCTIONS, "random")
                else _FUNCTIONS_HINT
            )
            raise ParseError(f"an expression cannot use {quote(token.text)}", token, hint)
        if token.text != token.text.lower():
            hint = f"write {quote(normalize_name(token.text))}"
            raise ParseError("in an expression, a register's name is in lower case", token, hint)
        index = len(self.registers)
        self.registers.append(token)
        return lambda values: values[index]

    def _parse_call(self) -> Evaluator:
        """Parse a call of a `Math` function, from the dot on."""
        cursor = self._cursor
        self._expect_operator(".")
        name = cursor.expect(NAME, "a function's name")
        if name.text not in (*MATH_FUNCTIONS, "random"):
            hint = suggest_spelling(name.text, (*MATH_FUNCTIONS, "random")) or _FUNCTIONS_HINT
            raise ParseError(f"an expression cannot use {quote('Math.' + name.text)}", name, hint)
        self._expect_operator("(")
        arguments = [] if cursor.next.text == ")" else [self.parse_conditional()]
        while cursor.accept(OPERATOR, ","):
            arguments.append(self.parse_conditional())
        self._expect_operator(")")

        expected_count = MATH_FUNCTIONS[name.text].argument_count if name.text in MATH_FUNCTIONS else 0
        if len(arguments) != expected_count and (expected_count is not None or not arguments):
            expected_text = (
                "one argument or more"
                if expected_count is None
                else format_quantity(expected_count, "argument")
            )
            raise ParseError(f"`Math.{name.text}` takes {expected_text}, but has {len(arguments)}", name)
        if name.text not in MATH_FUNCTIONS:
            self.random_call_count += 1
            return _compile_random(self.random_call_count)
        compute = MATH_FUNCTIONS[name.text].compute
        return lambda values: compute(*[argument(values) for argument in arguments])

    def _expect_operator(self, text: str) -> None:
        self._cursor.expect(OPERATOR, quote(text), text)


_FUNCTIONS_HINT = f"its only functions are those of `Math`: {', '.join(MATH_FUNCTIONS)} and random"


def _compile_operator_chain(first: Evaluator, rest: list[tuple[str, Evaluator]]) -> Evaluator:
    """Return the evaluator that applies each operator and operand of `rest` to `first`, in order."""

    def evaluator(values: Sequence[int]) -> Number:
        value = first(values)
        for operator, operand in rest:
            if operator in BINARY_OPERATORS:
                value = BINARY_OPERATORS[operator](value, operand(values))
            elif bool(value) == (operator == "&&"):
                # `&&` evaluates its right operand after a true value, and `||` after a false one.
                value = operand(values)
        return value

    return evaluator


def _compile_random(call_index: int) -> Evaluator:
    """Return the evaluator of a `Math.random()` call, which hashes the random state and `call_index`."""

    def evaluator(values: Sequence[int]) -> Number:
        random_bytes = shake_128(f"{values[-1]} {call_index}".encode()).digest(_RANDOM_BYTES)
        return Fraction(int.from_bytes(random_bytes), 256**_RANDOM_BYTES)

    return evaluator
