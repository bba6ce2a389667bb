"""Emits the floating-point operations that round, and their exception flags.

Rounding to nearest is the machine's instruction and a cold test for NaN. Another rounding mode corrects that
result by its residual. The flags need the residual only until the inexact flag has accrued. Where the
residual is needed at an overflow, an underflow or a division by zero, the code deoptimizes.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from tickwork.backends.wasm.encoding import FunctionBody, Local, Op, i32_const, i64_const
from tickwork.backends.wasm.floats.expressions import encode_flag
from tickwork.backends.wasm.floats.residuals import Residual, ResidualEmitter, step_toward_residual
from tickwork.backends.wasm.floats.terms import DOUBLE, Term, encode_all, encode_any, parse_signature
from tickwork.ir.nodes import Apply, Const
from tickwork.ir.operations import WORD
from tickwork.ir.softfloat import DIVISION_BY_ZERO, INEXACT, INVALID, OVERFLOW, UNDERFLOW, RoundingMode


class _Computation(NamedTuple):
    """An operation whose result has been rounded to nearest. `deoptimize` emits the exit of its step."""

    name: str
    operands: Sequence[Term]
    nearest: Term
    deoptimize: Callable[[], None]

    def has_finite_operands(self) -> bytes:
        return encode_all(*(operand.is_finite() for operand in self.operands))

    def is_above_underflow(self) -> bytes:
        """Return whether the result is too large to be tiny in any rounding mode."""
        number_format = self.nearest.format
        return abs(self.nearest) > number_format.create_constant(number_format.binary.min_normal)

    def is_below_overflow(self) -> bytes:
        """Return whether the result is too small to overflow in any rounding mode."""
        number_format = self.nearest.format
        return abs(self.nearest) < number_format.create_constant(number_format.binary.infinity - 1)


class RoundingEmitter:
    """Emits the rounding operations of one function."""

    def __init__(self, body: FunctionBody, has_fused_multiply_add: bool) -> None:
        """Emit into `body`. `has_fused_multiply_add` tells whether `relaxed_madd` is known to be fused."""
        self._body = body
        self._residuals = ResidualEmitter(body, has_fused_multiply_add)

    def emit_operation(
        self, expression: Apply, codes: Sequence[bytes], result: Local, deoptimize: Callable[[], None]
    ) -> None:
        """Compute `expression`, whose operands have `codes`, or exit through `deoptimize`.

        The local `result` is an `i32` for flags, and otherwise has the floating-point type of the operation.
        """
        self._residuals.release_scratch_locals()
        signature = parse_signature(expression.operation.name)
        name = signature.name
        operands, words = signature.split_operands(expression, codes)
        is_from_word = not operands
        if is_from_word:
            # A double holds every word exactly, so the rest is a conversion between formats.
            operands = [Term(words.pop(0) + DOUBLE.opcodes[name], DOUBLE)]
            name = "convert"
        operands = list(map(self._residuals.save_term, operands))
        nearest = self._residuals.compute_nearest(name, signature.format, operands, deoptimize)
        computation = _Computation(name, operands, self._residuals.save_term(nearest), deoptimize)
        is_exact = name == "convert" and signature.format is DOUBLE
        if signature.is_flags:
            self._body.emit_code(words[1], result.set)
            if not (is_exact and is_from_word):
                self._emit_flags(computation, result)
            return
        self._body.emit_code(computation.nearest.code, result.set)
        mode = expression.operands[-1]
        if not is_exact and mode != Const(RoundingMode.NEAREST_EVEN, WORD):
            with self._body.emit_if(words[0], is_cold=not isinstance(mode, Const)):
                self._emit_directed_rounding(computation, words[0], result)
        if not is_from_word:
            with self._body.emit_if(computation.nearest.is_nan(), is_cold=True):
                self._body.emit_code(signature.format.canonical_nan.code, result.set)

    def _emit_checked_residual(self, computation: _Computation) -> Residual:
        """Return the residual of `computation`, and deoptimize at an overflow or a possible underflow."""
        residual = self._residuals.compute_residual(
            computation.name, computation.operands, computation.nearest
        )
        value = self._residuals.save_term(residual.value)
        is_ordinary = encode_all(
            residual.is_reliable,
            value.is_finite(),
            computation.is_below_overflow(),
            encode_any(computation.is_above_underflow(), value.is_zero()),
        )
        with self._body.emit_if(is_ordinary, Op.I32_EQZ, is_cold=True):
            computation.deoptimize()
        return residual._replace(value=value)

    def _emit_directed_rounding(self, computation: _Computation, mode: bytes, result: Local) -> None:
        """Replace the nearest value in `result` with its neighbor, if the rounding `mode` requires it."""

        def has_mode(candidate: RoundingMode) -> bytes:
            return mode + i32_const(candidate) + Op.I32_EQ

        nearest = computation.nearest
        # An infinite operand gives an exact result or a NaN.
        with self._body.emit_if(computation.has_finite_operands(), nearest.is_nan(), Op.I32_EQZ, Op.I32_AND):
            residual = self._emit_checked_residual(computation)
            error = residual.value
            neighbor = self._residuals.save_term(step_toward_residual(nearest, error))
            conditions = [
                encode_all(
                    has_mode(RoundingMode.TOWARD_ZERO), abs(neighbor) < abs(nearest), abs(error) > DOUBLE.zero
                ),
                encode_all(has_mode(RoundingMode.DOWN), error < DOUBLE.zero),
                encode_all(has_mode(RoundingMode.UP), error > DOUBLE.zero),
            ]
            if residual.detects_ties:
                outward_distance = (nearest.add_to_bits(i64_const(1)) - nearest).convert_to(DOUBLE)
                conditions.append(
                    encode_all(has_mode(RoundingMode.NEAREST_AWAY), outward_distance.is_equal(error + error))
                )
            with self._body.emit_if(encode_any(*conditions)):
                self._body.emit_code(neighbor.code, result.set)
            if computation.name in ("add", "sub", "fma"):
                with self._body.emit_if(
                    encode_all(has_mode(RoundingMode.DOWN), nearest.is_zero()), is_cold=True
                ):
                    self._body.emit_code(_compute_zero_rounded_down(computation).code, result.set)

    def _emit_flags(self, computation: _Computation, flags: Local) -> None:
        """Add the exception flags of `computation` to those in the local `flags`."""

        def has_accrued(mask: int) -> bytes:
            return flags.get + i32_const(mask) + Op.I32_AND + i32_const(mask) + Op.I32_EQ

        def add_flag(flag: int, condition: bytes) -> None:
            body.emit_code(flags.get, encode_flag(flag, condition), Op.I32_OR, flags.set)

        body = self._body
        nearest = computation.nearest
        with (
            body.emit_if(_can_raise_new_flag(nearest, flags.get), is_cold=True),
            body.emit_if(nearest.is_nan(), is_cold=True),
        ):
            add_flag(INVALID, _is_nan_invalid(computation))
            body.emit_code(Op.ELSE)
            has_accrued_all = encode_any(
                encode_all(has_accrued(INEXACT | UNDERFLOW), computation.is_below_overflow()),
                encode_all(has_accrued(INEXACT | OVERFLOW), computation.is_above_underflow()),
            )
            conditions = [computation.has_finite_operands(), has_accrued_all + Op.I32_EQZ]
            if computation.name == "div":
                is_divisor_zero = computation.operands[1].is_zero()
                add_flag(DIVISION_BY_ZERO, encode_all(is_divisor_zero, computation.has_finite_operands()))
                conditions.append(is_divisor_zero + Op.I32_EQZ)
            with body.emit_if(encode_all(*conditions), is_cold=True):
                is_inexact = self._emit_checked_residual(computation).value.is_zero() + Op.I32_EQZ
                add_flag(INEXACT, is_inexact)


def _can_raise_new_flag(nearest: Term, flags: bytes) -> bytes:
    """Return a condition that is false if `flags` has the inexact flag, and `nearest` is safely normal.

    The two lowest and the two highest exponents are not safe. One unsigned comparison makes both tests.
    """
    binary = nearest.format.binary
    exponent_count = (binary.infinity >> binary.fraction_bits) + 1
    # The 32 bits below the sign bit start with the exponent, of which each unit then has this weight.
    unit = 2**32 // exponent_count
    if nearest.format is DOUBLE:
        leading_bits = nearest.encode_bits() + i64_const(31) + Op.I64_SHR_U + Op.I32_WRAP_I64
    else:
        leading_bits = nearest.encode_bits() + i32_const(1) + Op.I32_SHL
    safe_range = flags + i32_const(INEXACT) + Op.I32_AND + i32_const(-4 * unit) + Op.I32_MUL
    return leading_bits + i32_const(2 * unit) + Op.I32_SUB + safe_range + Op.I32_GE_U


def _compute_zero_rounded_down(computation: _Computation) -> Term:
    """Return the exact zero sum of `computation` when rounding down: -0.0, unless both addends are 0.0."""
    a, b, *rest = computation.operands
    if computation.name == "fma":
        a, b = a * b, rest[0]
    elif computation.name == "sub":
        b = b.apply_instruction("neg")
    # Rounding to nearest has the opposite rule, so it gives this result for the negated sum.
    return (a.apply_instruction("neg") - b).apply_instruction("neg")


def _is_nan_invalid(computation: _Computation) -> bytes:
    """Return whether `computation`, whose result is a NaN, did more than propagate a quiet NaN."""
    operands = computation.operands
    conditions = [operand.is_signaling() for operand in operands]
    conditions.append(encode_any(*(operand.is_nan() for operand in operands)) + Op.I32_EQZ)
    if computation.name == "fma":
        a, b, _ = operands
        conditions += encode_all(a.is_zero(), b.is_infinite()), encode_all(a.is_infinite(), b.is_zero())
    return encode_any(*conditions)
