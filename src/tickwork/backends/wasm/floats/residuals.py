"""Computes each result rounded to nearest, and on demand its residual, by error-free transformations.

The residual is the exact result minus the rounded one. WebAssembly has neither exception flags nor rounding
modes, and both follow from the residual: it is 0 if the result is exact, and its sign is the side on which
the exact result lies.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import NamedTuple

from tickwork.backends.wasm.encoding import FunctionBody, Local, Op, f64_const, i32_const, i64_const
from tickwork.backends.wasm.floats.terms import (
    DOUBLE,
    SINGLE,
    NativeFormat,
    Term,
    encode_all,
    encode_any,
    select_term,
)

# Multiplying by this splits a double into two halves of 26 bits (Veltkamp).
_SPLIT_FACTOR = Term(f64_const(2**27 + 1), DOUBLE)
# The rounding error of a product of at least this magnitude does not underflow.
_MIN_SAFE_PRODUCT = Term(f64_const(2**-960), DOUBLE)
_ONE = Term(f64_const(1), DOUBLE)
# A double can be a single, or halfway between two singles, only if these low bits are 0.
_LOW_BITS_MASK = 2**28 - 1


class Residual(NamedTuple):
    """A double with the sign of the residual. It is not finite if an intermediate result has overflowed."""

    value: Term
    # A condition that excludes the underflow of intermediate results.
    is_reliable: bytes = i32_const(1)
    # Whether `value` is half a unit in the last place exactly at a tie. If not, there are no ties.
    detects_ties: bool = True


class ResidualEmitter:
    """Emits the arithmetic of one function. The terms that its methods take must be cheap to repeat."""

    def __init__(self, body: FunctionBody, has_fused_multiply_add: bool) -> None:
        """Emit into `body`. `has_fused_multiply_add` tells whether `relaxed_madd` is known to be fused."""
        self._body = body
        self._has_fused_multiply_add = has_fused_multiply_add
        self._scratch_locals: dict[tuple[bytes, int], Local] = {}
        self._used_counts = Counter[bytes]()

    def release_scratch_locals(self) -> None:
        """Make all scratch locals available again, which invalidates the terms that were saved."""
        self._used_counts.clear()

    def save_term(self, term: Term) -> Term:
        """Emit `term`, and return a term that reads its value from a scratch local."""
        return Term(self._save_in_local(term).get, term.format)

    def compute_nearest(
        self, name: str, result_format: NativeFormat, operands: Sequence[Term], deoptimize: Callable[[], None]
    ) -> Term:
        """Return the result of the operation `name` on `operands`, in `result_format`. A NaN may be any NaN.

        The emulation of a fused multiply-add calls `deoptimize` to emit an exit for extreme exponents.
        """
        if name == "convert":
            return operands[0].convert_to(result_format)
        if name != "fma":
            return operands[0].apply_instruction(name, *operands[1:])
        if self._has_fused_multiply_add:
            vectors = b"".join(operand.encode_instruction("splat") for operand in operands)
            opcodes = result_format.opcodes
            return Term(vectors + opcodes["relaxed_madd"] + opcodes["extract_first_lane"], result_format)
        if result_format is SINGLE:
            return self._compute_wide_result(name, operands).convert_to(SINGLE)
        return self._emulate_double_fma(operands, deoptimize)

    def compute_residual(self, name: str, operands: Sequence[Term], nearest: Term) -> Residual:
        """Return the residual of `nearest`, the result of the operation `name` on the finite `operands`."""
        a = operands[0]
        if name in ("add", "sub"):
            addend = operands[1] if name == "add" else operands[1].apply_instruction("neg")
            return Residual(self._compute_sum_error(a, addend, nearest).convert_to(DOUBLE))
        if nearest.format is SINGLE or name == "convert":
            return Residual(self._compute_wide_result(name, operands) - nearest.convert_to(DOUBLE))
        if name == "mul":
            error = self._compute_product_error(a, operands[1], nearest)
            return Residual(error, _is_product_safe(a, operands[1], nearest))
        if name == "fma":
            high, low, is_reliable = self._expand_double_fma(operands)
            return Residual(self._compute_sum_error(high, low, nearest), is_reliable)
        # A quotient times its divisor, or a root times itself, differs from `a` by the remainder.
        factor = operands[1] if name == "div" else nearest
        product = self.save_term(nearest * factor)
        remainder = a - product - self._compute_product_error(nearest, factor, product)
        is_reliable = encode_any(abs(a) > _MIN_SAFE_PRODUCT, a.is_zero())
        return Residual(
            remainder * _ONE.apply_instruction("copysign", factor), is_reliable, detects_ties=False
        )

    def _save_in_local(self, term: Term) -> Local:
        """Emit `term`, and return the scratch local that holds its value."""
        value_type = term.format.value_type
        key = value_type, self._used_counts[value_type]
        self._used_counts[value_type] += 1
        if key not in self._scratch_locals:
            self._scratch_locals[key] = self._body.add_local(value_type)
        self._body.emit_code(term.code, self._scratch_locals[key].set)
        return self._scratch_locals[key]

    def _compute_wide_result(self, name: str, operands: Sequence[Term]) -> Term:
        """Return a double that rounds like the exact result of `name` on the singles `operands`."""
        a, *others = (operand.convert_to(DOUBLE) for operand in operands)
        if name == "convert":
            return a
        if name == "fma":
            return self._add_with_sticky_bit(self.save_term(a * others[0]), others[1])
        return a.apply_instruction(name, *others)

    def _compute_sum_error(self, a: Term, b: Term, total: Term) -> Term:
        """Return the exact error of `total`, the rounded sum of `a` and `b` (Knuth's TwoSum)."""
        b_part = self.save_term(total - a)
        return self.save_term((a - (total - b_part)) + (b - b_part))

    def _compute_product_error(self, a: Term, b: Term, product: Term) -> Term:
        """Return the exact error of `product`, the rounded product of the doubles `a` and `b` (Dekker)."""
        a_high, a_low = self._split_double(a)
        b_high, b_low = self._split_double(b)
        return self.save_term(a_high * b_high - product + a_high * b_low + a_low * b_high + a_low * b_low)

    def _split_double(self, number: Term) -> tuple[Term, Term]:
        """Return two halves whose sum is `number`, and whose products with other halves are exact."""
        scaled = self.save_term(number * _SPLIT_FACTOR)
        high = self.save_term(scaled - (scaled - number))
        return high, self.save_term(number - high)

    def _add_with_sticky_bit(self, a: Term, b: Term) -> Term:
        """Return the sum of the doubles `a` and `b`, so that a second, coarser rounding is still correct.

        That needs some low bit to be set in an inexact sum. If none is, the sum is rounded to odd.
        """
        local = self._save_in_local(a + b)
        total = Term(local.get, DOUBLE)
        low_bits = total.encode_bits() + Op.I32_WRAP_I64 + i32_const(_LOW_BITS_MASK) + Op.I32_AND
        with self._body.emit_if(low_bits, Op.I32_EQZ, is_cold=True):
            error = self._compute_sum_error(a, b, total)
            with self._body.emit_if(abs(error) > DOUBLE.zero):
                self._body.emit_code(step_toward_residual(total, error).code, local.set)
        return total

    def _expand_double_fma(self, operands: Sequence[Term]) -> tuple[Term, Term, bytes]:
        """Return two doubles whose sum rounds like `a * b + c`, and the condition under which that holds.

        `operands` are a, b and c. The algorithm is that of Boldo and Melquiond.
        """
        a, b, c = operands
        product = self.save_term(a * b)
        product_error = self._compute_product_error(a, b, product)
        high = self.save_term(product + c)
        low = self._add_with_sticky_bit(self._compute_sum_error(product, c, high), product_error)
        return high, low, _is_product_safe(a, b, product)

    def _emulate_double_fma(self, operands: Sequence[Term], deoptimize: Callable[[], None]) -> Term:
        """Return the fused multiply-add of the doubles `operands`, or exit through `deoptimize`."""
        a, b, c = operands
        high, low, is_reliable = self._expand_double_fma(operands)
        # Subtracting the negation preserves a `high` of -0.0 if `low` is either zero.
        local = self._save_in_local(high - (DOUBLE.zero - low))
        result = Term(local.get, DOUBLE)
        with self._body.emit_if(encode_all(is_reliable, result.is_finite()), Op.I32_EQZ, is_cold=True):
            has_finite_factors = encode_all(a.is_finite(), b.is_finite())
            with self._body.emit_if(encode_all(has_finite_factors, c.is_finite())):
                deoptimize()
            self._body.emit_code(select_term(has_finite_factors, c, high).code, local.set)
        return result


def step_toward_residual(number: Term, residual: Term) -> Term:
    """Return the neighbor of the nonzero `number` on the side of the nonzero `residual`."""
    signs_differ = (number < number.format.zero) + (residual < DOUBLE.zero) + Op.I32_XOR
    return number.add_to_bits(i64_const(-1) + i64_const(1) + signs_differ + Op.SELECT)


def _is_product_safe(a: Term, b: Term, product: Term) -> bytes:
    """Return whether the error of `product`, of the doubles `a` and `b`, cannot underflow."""
    return encode_any(abs(product) > _MIN_SAFE_PRODUCT, a.is_zero(), b.is_zero())
