"""The operators and `Math` functions of `eval`, in exact rational arithmetic.

They follow JavaScript, except that values are integers and fractions of any size, not floating point.
"""

import math
import operator
from collections.abc import Callable
from fractions import Fraction
from typing import NamedTuple

from tickwork import limits
from tickwork.support.integers import (
    LARGE_BITS,
    IntegerTooLargeError,
    apply_to_rationals,
    check_bit_length,
    divide_with_remainder,
    exponentiate_within_limit,
    multiply_integers,
    multiply_within_limit,
    to_fast_integer,
)

type Number = int | Fraction

# The precision of an irrational root or logarithm. Rounding such a value to an integer is still exact.
_FRACTION_BITS = 64


class UndefinedResultError(ArithmeticError):
    """JavaScript's result would be NaN or Infinity. The message is a clause about the expression."""


class CostLimitError(IntegerTooLargeError):
    """An operation on fractions would take too long, as its cost is quadratic in the operand size."""

    def __str__(self) -> str:
        return "a fraction or a root is past the limit of about 300,000 digits"


def _get_bit_length(number: Number) -> int:
    """Return the bit length of the numerator or the denominator of `number`, whichever is larger."""
    return max(number.numerator.bit_length(), number.denominator.bit_length())


def _check_cost(bits: int, other_bits: int) -> None:
    """Raise `CostLimitError` if a quadratic algorithm on `bits` and `other_bits` is too expensive."""
    if bits * other_bits > limits.MAX_FRACTION_WORK:
        raise CostLimitError


def _check_reduction_cost(a: Number, b: Number) -> None:
    """Check the cost of the GCD that reduces a result of `a` and `b` to lowest terms."""
    _check_cost(max(_get_bit_length(a), _get_bit_length(b)), max(a.denominator, b.denominator).bit_length())


def _multiply(a: Number, b: Number) -> Number:
    if isinstance(a, int) and isinstance(b, int):
        return multiply_within_limit(a, b)
    check_bit_length(_get_bit_length(a) + _get_bit_length(b) - 1)
    _check_reduction_cost(a, b)
    return apply_to_rationals(operator.mul, a, b)


def _require_nonzero(number: Number) -> Number:
    if not number:
        raise UndefinedResultError("divides by 0")
    return number


def _divide(a: Number, b: Number) -> Number:
    _require_nonzero(b)
    if isinstance(a, int) and isinstance(b, int):
        quotient, remainder = divide_with_remainder(a, b)
        if not remainder:
            return quotient
    return _multiply(a, Fraction(b) ** -1)


def _compute_remainder(a: Number, b: Number) -> Number:
    """Return the remainder of `a` divided by `b`. It has the sign of `a`, as in JavaScript."""
    if a < 0:
        return -_compute_remainder(-a, b)
    modulus = max(_require_nonzero(b), -b)
    if isinstance(a, int) and isinstance(modulus, int):
        return divide_with_remainder(a, modulus)[1]
    _check_cost(_get_bit_length(a), _get_bit_length(modulus))
    return apply_to_rationals(operator.mod, a, modulus)


def _add(a: Number, b: Number) -> Number:
    if isinstance(a, int) and isinstance(b, int):
        return a + b
    _check_reduction_cost(a, b)
    return apply_to_rationals(operator.add, a, b)


def compute_power(base: Number, exponent: Number) -> Number:
    """Return `base` to the power `exponent`. A fractional `exponent` takes a root."""
    if exponent < 0:
        return _divide(1, compute_power(base, -exponent))
    if exponent.denominator > 1:
        if base < 0:
            raise UndefinedResultError("takes a root of a negative number")
        return _compute_root(compute_power(base, exponent.numerator), exponent.denominator)
    numerator = exponentiate_within_limit(base.numerator, int(exponent))
    denominator = exponentiate_within_limit(base.denominator, int(exponent))
    _check_cost(numerator.bit_length(), denominator.bit_length())
    return numerator if denominator == 1 else apply_to_rationals(operator.truediv, numerator, denominator)


def _compute_root(number: Number, degree: int) -> Number:
    """Return the root of `number` of the given `degree`.

    A rational root is exact. For an irrational one, the result lies strictly between the same two multiples
    of 2^-64 as the true value, so that both round to the same integer.
    """
    bits = _get_bit_length(number) + degree * (_FRACTION_BITS + number.denominator.bit_length())
    _check_cost(bits, bits)
    scale = number.denominator << _FRACTION_BITS
    scaled = to_fast_integer(
        multiply_integers(
            number.numerator,
            divide_with_remainder(exponentiate_within_limit(scale, degree), number.denominator)[0],
        )
    )
    root = _compute_integer_root(scaled, degree)
    numerator = 2 * root if root**degree == scaled else 2 * root + 1
    return apply_to_rationals(operator.truediv, int(numerator), 2 * scale)


def _compute_integer_root(number: int, degree: int) -> int:
    """Return the root of `number` of the given `degree`, rounded down.

    This is Newton's method, converging from above. The initial estimate is the root of the upper half of the
    bits, which is computed recursively.
    """
    if degree == 2 and number.bit_length() <= LARGE_BITS:
        return math.isqrt(number)
    shift = number.bit_length() // degree // 2
    if shift < 2:
        # `number` has fewer than `4 * degree` bits, so a linear search is short.
        return max(root for root in range(32) if root**degree <= number)
    root = to_fast_integer((_compute_integer_root(number >> (shift * degree), degree) + 1) << shift)
    while (next_root := ((degree - 1) * root + number // root ** (degree - 1)) // degree) < root:
        root = next_root
    return root


def _compute_log2(number: Number) -> Number:
    """Return the base-2 logarithm of `number`, which is exact for a power of 2."""
    if number <= 0:
        raise UndefinedResultError("takes the logarithm of a number that is not above 0")
    exponent = number.numerator.bit_length() - number.denominator.bit_length()
    if number < compute_power(2, exponent):
        exponent -= 1
    # The mantissa `numerator / denominator` is at least 1 and below 2.
    numerator = number.numerator << max(0, -exponent)
    denominator = number.denominator << max(0, exponent)
    if numerator == denominator:
        return exponent
    # The floating-point logarithm may round to 0, to 1 or across 1/2, which would change `floor`, `ceil` or
    # `round`. An exact comparison with the square root of 2 finds the interval to clamp it to.
    margin = Fraction(1, 1 << _FRACTION_BITS)
    half = Fraction(1, 2)
    is_above_half = multiply_integers(numerator, numerator) > 2 * multiply_integers(denominator, denominator)
    lower_bound = half if is_above_half else 0
    estimate = Fraction(math.log2(numerator / denominator))
    return exponent + min(max(estimate, lower_bound + margin), lower_bound + half - margin)


def _shift_left(a: int, shift_count: int) -> int:
    if shift_count < 0:
        raise UndefinedResultError("shifts by a negative distance")
    if a == 0:
        return 0
    check_bit_length(a.bit_length() + shift_count)
    return a << shift_count


def _shift_right(a: int, shift_count: int) -> int:
    if shift_count < 0:
        raise UndefinedResultError("shifts by a negative distance")
    return a >> min(shift_count, a.bit_length())


def _truncate_operands(function: Callable[[int, int], int]) -> Callable[[Number, Number], Number]:
    """Return an operator that truncates both operands to integers, and then applies `function`."""
    return lambda a, b: function(math.trunc(a), math.trunc(b))


BINARY_OPERATORS: dict[str, Callable[[Number, Number], Number]] = {
    "+": _add,
    "-": lambda a, b: _add(a, -b),
    "*": _multiply,
    "/": _divide,
    "%": _compute_remainder,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "==": operator.eq,
    "===": operator.eq,
    "!=": operator.ne,
    "!==": operator.ne,
    "&": _truncate_operands(operator.and_),
    "|": _truncate_operands(operator.or_),
    "^": _truncate_operands(operator.xor),
    "<<": _truncate_operands(_shift_left),
    ">>": _truncate_operands(_shift_right),
    ">>>": _truncate_operands(lambda a, shift_count: _shift_right(a % 2**32 if a < 0 else a, shift_count)),
}

UNARY_OPERATORS: dict[str, Callable[[Number], Number]] = {
    "+": lambda a: a,
    "-": lambda a: -a,
    "!": operator.not_,
    "~": lambda a: ~math.trunc(a),
}


class MathFunction(NamedTuple):
    """A function of JavaScript's `Math` object."""

    # None means a variadic function, which takes one or more arguments.
    argument_count: int | None
    compute: Callable[..., Number]


MATH_FUNCTIONS = {
    "round": MathFunction(1, lambda a: math.floor(a + Fraction(1, 2))),
    "floor": MathFunction(1, math.floor),
    "ceil": MathFunction(1, math.ceil),
    "trunc": MathFunction(1, math.trunc),
    "abs": MathFunction(1, abs),
    "min": MathFunction(None, lambda *numbers: min(numbers)),
    "max": MathFunction(None, lambda *numbers: max(numbers)),
    "pow": MathFunction(2, compute_power),
    "sqrt": MathFunction(1, lambda a: compute_power(a, Fraction(1, 2))),
    "log2": MathFunction(1, _compute_log2),
}
