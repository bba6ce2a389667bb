"""Polynomials with rational coefficients. A symbol is a variable's slot, or `TRIP_COUNT`."""

from collections.abc import Callable, Iterable, Mapping
from fractions import Fraction
from functools import cache, cached_property, reduce
from math import comb, lcm

from tickwork.support.integers import multiply_integers

# The symbol for the number of completed iterations. It is negative, so that it is not a slot.
TRIP_COUNT = -1

Number = int | Fraction
# Sorted symbols, in which a symbol is repeated according to its exponent.
Monomial = tuple[int, ...]

_MAX_TERMS = 100
_MAX_DEGREE = 8


class UnsolvableLoopError(Exception):
    """The loop has no solution of the kind that was tried, so it is executed normally."""


class Polynomial:
    """An immutable polynomial. `terms` maps each monomial to its nonzero coefficient.

    A product with too many terms or too high a degree raises `UnsolvableLoopError`.
    """

    def __init__(self, terms: Iterable[tuple[Monomial, Number]] = ()) -> None:
        """Create the sum of `terms`, which are pairs of a monomial and a coefficient."""
        sums: dict[Monomial, Number] = {}
        for monomial, coefficient in terms:
            sums[monomial] = sums.get(monomial, 0) + coefficient
        self.terms = {
            monomial: _normalize_number(coefficient) for monomial, coefficient in sums.items() if coefficient
        }

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Polynomial) and self.terms == other.terms

    def __hash__(self) -> int:
        return hash(frozenset(self.terms.items()))

    def __add__(self, other: Polynomial | Number) -> Polynomial:
        return Polynomial([*self.terms.items(), *_to_polynomial(other).terms.items()])

    def __neg__(self) -> Polynomial:
        return Polynomial((monomial, -coefficient) for monomial, coefficient in self.terms.items())

    def __sub__(self, other: Polynomial | Number) -> Polynomial:
        return self + -other

    def __mul__(self, other: Polynomial | Number) -> Polynomial:
        product = Polynomial(
            (tuple(sorted(left + right)), a * b)
            for right, b in _to_polynomial(other).terms.items()
            for left, a in self.terms.items()
        )
        if len(product.terms) > _MAX_TERMS or max(map(len, product.terms), default=0) > _MAX_DEGREE:
            raise UnsolvableLoopError
        return product

    @cached_property
    def symbols(self) -> frozenset[int]:
        """The symbols that occur in the polynomial."""
        return frozenset(symbol for monomial in self.terms for symbol in monomial)

    @property
    def constant(self) -> Number:
        """The term that has no symbol."""
        return self.terms.get((), 0)

    @property
    def denominator(self) -> int:
        """The least common denominator of the coefficients."""
        return lcm(*(coefficient.denominator for coefficient in self.terms.values()))

    def compute_value(self, get_value: Callable[[int], int]) -> Number:
        """Return the value of the polynomial. `get_value` returns the value of a symbol."""
        terms = (
            coefficient * reduce(multiply_integers, map(get_value, monomial), 1)
            for monomial, coefficient in self.terms.items()
        )
        return _normalize_number(sum(terms))

    def estimate_bits(self, get_value: Callable[[int], int]) -> int:
        """Estimate the bit length of the largest term, without computing it."""
        term_bits = (
            coefficient.numerator.bit_length() + sum(get_value(slot).bit_length() for slot in monomial)
            for monomial, coefficient in self.terms.items()
        )
        return max(term_bits, default=0)

    def substitute_symbols(self, replacements: Mapping[int, Polynomial]) -> Polynomial:
        """Return the polynomial with `replacements` in place of their symbols."""
        if not any(slot in replacements for slot in self.symbols):
            return self
        terms: list[tuple[Monomial, Number]] = []
        for monomial, coefficient in self.terms.items():
            term = Polynomial([(tuple(slot for slot in monomial if slot not in replacements), coefficient)])
            for slot in monomial:
                if slot in replacements:
                    term *= replacements[slot]
            terms += term.terms.items()
        return Polynomial(terms)

    def get_coefficients(self, variable: int) -> list[Polynomial]:
        """Return the coefficient of each power of the symbol `variable`, from the power 0 upward."""
        return [
            Polynomial(
                (tuple(slot for slot in monomial if slot != variable), coefficient)
                for monomial, coefficient in self.terms.items()
                if monomial.count(variable) == power
            )
            for power in range(1 + max((monomial.count(variable) for monomial in self.terms), default=0))
        ]

    def sum_over_iterations(self) -> Polynomial:
        """Return the sum of the polynomial's values for 0 to `TRIP_COUNT - 1` completed iterations."""
        parts = (part * _get_power_sum(power) for power, part in enumerate(self.get_coefficients(TRIP_COUNT)))
        return sum(parts, Polynomial())


def create_constant(value: Number) -> Polynomial:
    """Return the polynomial of degree 0 that has `value`."""
    return Polynomial([((), value)])


def create_symbol(slot: int) -> Polynomial:
    """Return the polynomial that is just the symbol `slot`."""
    return Polynomial([((slot,), 1)])


def _to_polynomial(value: Polynomial | Number) -> Polynomial:
    return value if isinstance(value, Polynomial) else create_constant(value)


def _normalize_number(number: Number) -> Number:
    """Return `number` as an `int` if it is integral, because `Fraction` arithmetic is slow."""
    return number.numerator if number.denominator == 1 else number


@cache
def _get_power_sum(power: int) -> Polynomial:
    """Return the sum of k^`power` over all k < `TRIP_COUNT`, by Pascal's telescoping identity."""
    total = Polynomial([((TRIP_COUNT,) * (power + 1), 1)])
    for lower in range(power):
        total -= _get_power_sum(lower) * comb(power + 1, lower)
    return total * Fraction(1, power + 1)
