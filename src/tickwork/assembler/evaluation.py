"""Computes the values of expressions."""

import operator
from collections.abc import Callable, Iterator

from tickwork import limits
from tickwork.assembler.symbols import Expression, Operation, Reference, RelocationCall, SymbolEntry
from tickwork.syntax.cursor import ParseError
from tickwork.syntax.diagnostics import quote
from tickwork.syntax.lexer import Token

VALUE_BITS = 64


class UndefinedSymbolError(ParseError):
    """The name `token` is not defined, or not yet."""

    def __init__(self, token: Token) -> None:
        super().__init__(f"unknown name {quote(token.text)}", token)


def _compute_quotient(dividend: int, divisor: int) -> int:
    """Return the quotient, rounded toward zero."""
    quotient = abs(dividend) // abs(divisor)
    return quotient if (dividend < 0) == (divisor < 0) else -quotient


def _compute_remainder(dividend: int, divisor: int) -> int:
    return dividend - _compute_quotient(dividend, divisor) * divisor


def _create_comparison(compare: Callable[[int, int], bool]) -> Callable[[int, int], int]:
    """Return the operator for `compare`. As in the GNU assembler, it gives -1 for true."""
    return lambda left, right: -1 if compare(left, right) else 0


# The precedence and the function of each binary operator, as in C.
BINARY_OPERATORS: dict[str, tuple[int, Callable[[int, int], int]]] = {
    "||": (1, lambda left, right: int(left != 0 or right != 0)),
    "&&": (2, lambda left, right: int(left != 0 and right != 0)),
    "|": (3, operator.or_),
    "^": (4, operator.xor),
    "&": (5, operator.and_),
    "==": (6, _create_comparison(operator.eq)),
    "!=": (6, _create_comparison(operator.ne)),
    "<": (7, _create_comparison(operator.lt)),
    "<=": (7, _create_comparison(operator.le)),
    ">": (7, _create_comparison(operator.gt)),
    ">=": (7, _create_comparison(operator.ge)),
    "<<": (8, operator.lshift),
    ">>": (8, operator.rshift),
    "+": (9, operator.add),
    "-": (9, operator.sub),
    "*": (10, operator.mul),
    "/": (10, _compute_quotient),
    "%": (10, _compute_remainder),
}


def apply_operator(token: Token, function: Callable[[int, int], int], left: int, right: int) -> int:
    """Return `function` of `left` and `right`, or raise `ParseError` for the operator at `token`."""
    if token.text in ("<<", ">>") and not 0 <= right < VALUE_BITS:
        raise ParseError(f"a shift count is from 0 to {VALUE_BITS - 1}, but this one is {right}", token)
    try:
        result = function(left, right)
    except ZeroDivisionError:
        raise ParseError("this expression divides by zero", token) from None
    if result.bit_length() > VALUE_BITS:
        raise ParseError(f"the result of this operator has more than {VALUE_BITS} bits", token)
    return result


class Evaluator:
    """Evaluates the expressions of one program. `relocation_calls` has its relocations by address."""

    def __init__(self) -> None:
        self.relocation_calls: dict[int, RelocationCall] = {}

    def evaluate(self, expression: Expression, depth: int = 0) -> int:
        """Return the value of `expression`, which is nested `depth` levels deep, or raise `ParseError`."""
        if isinstance(expression, int):
            return expression
        if isinstance(expression, Reference) and (value := expression.entry.value) is not None:
            return value
        if depth > 2 * limits.MAX_EXPRESSION_DEPTH:
            hint = "is a constant defined in terms of itself?"
            raise ParseError("the definitions of the constants nest too deeply", expression.token, hint)
        if isinstance(expression, Reference):
            return self._evaluate_constant(expression.token, expression.entry, depth + 1)
        if isinstance(expression, Operation):
            token, function, left, right = expression
            left_value = self.evaluate(left, depth + 1)
            return apply_operator(token, function, left_value, self.evaluate(right, depth + 1))
        return expression.relocation.compute(self._evaluate_relocation_operand(expression, depth + 1))

    def _evaluate_constant(self, token: Token, entry: SymbolEntry, depth: int) -> int:
        if entry.expression is None:
            raise UndefinedSymbolError(token)
        entry.value = self.evaluate(entry.expression, depth)
        entry.section = find_section(entry.expression)
        return entry.value

    def _evaluate_relocation_operand(self, call: RelocationCall, depth: int) -> int:
        value = self.evaluate(call.operand, depth)
        if partner_name := call.relocation.partner:
            # In `label + 4`, the label names the partner, and the offset applies to the partner's target.
            label = next(filter(find_section, walk_references(call.operand)), None)
            partner_address = value if label is None else self.evaluate(label, depth)
            partner = self.relocation_calls.get(partner_address)
            if partner is None or partner.token.text[1:].lower() != partner_name:
                message = f"`{call.token.text}` needs the label of an instruction that has `%{partner_name}`"
                raise ParseError(message, call.token, "it is not the label of the data or the function")
            return self._evaluate_relocation_operand(partner, depth) + value - partner_address
        return value - call.address if call.relocation.is_pc_relative else value


def find_section(expression: Expression) -> str | None:
    """Return the section that `expression` is an address in, or None if it is a plain number.

    A symbol whose value is not known yet counts as an address in the section "".
    """
    if isinstance(expression, Reference):
        return "" if expression.entry.value is None else expression.entry.section
    if not isinstance(expression, Operation) or expression.token.text not in ("+", "-"):
        return None
    left = find_section(expression.left)
    right = find_section(expression.right)
    if right is None:
        return left
    return right if left is None and expression.token.text == "+" else None


def walk_references(expression: Expression) -> Iterator[Reference]:
    """Yield the uses of symbols in `expression`."""
    if isinstance(expression, Reference):
        yield expression
    elif isinstance(expression, Operation):
        yield from walk_references(expression.left)
        yield from walk_references(expression.right)
    elif isinstance(expression, RelocationCall):
        yield from walk_references(expression.operand)
