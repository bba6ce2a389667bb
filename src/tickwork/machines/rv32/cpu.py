"""The step builder of RV32, which omits the work for state that a program cannot observe."""

from typing import NamedTuple

from tickwork.ir.nodes import FaultCause, Var
from tickwork.ir.softfloat import RoundingMode
from tickwork.isa.floats import FloatResult
from tickwork.isa.values import Value
from tickwork.machines.rv32.encoding import DYNAMIC_MODE
from tickwork.machines.rv32.registers import FFLAGS, FRM
from tickwork.risc.cpu import RiscCpu
from tickwork.risc.steps import StepMap, StepOrigin
from tickwork.syscalls.site import SystemCalls

# As in RARS, a double needs only the alignment of a word. The initial stack pointer has no more.
_MAX_ALIGNMENT = 4


class Features(NamedTuple):
    """The properties of one program on which the semantics of its instructions depend."""

    # Whether floating-point operations update `fflags`.
    tracks_float_flags: bool
    # Whether steps are specialized for `frm` = 0, behind a guard.
    assumes_default_rounding: bool
    # The variable that counts the steps, if the program reads `cycle` or `instret`.
    step_counter: Var | None
    allows_misaligned_access: bool
    # The byte address of each `ebreak` that is a system call.
    semihosting_pcs: frozenset[int]
    system_calls: SystemCalls


class Rv32Cpu(RiscCpu):
    """Records one instruction of a program that has `features`."""

    def __init__(self, steps: StepMap, origin: StepOrigin, delayed_target: Var, features: Features) -> None:
        super().__init__(steps, origin, delayed_target)
        self.features = features
        if features.step_counter is not None:
            self[Value(features.step_counter)] = Value(features.step_counter) + 1

    def load_data(self, address: Value, width: int, is_signed: bool = True) -> Value:
        """Return the `width` bytes at `address`, like `load` but with the program's alignment rule."""
        return self.load(address, width, is_signed, self._get_alignment(width))

    def store_data(self, address: Value, value: Value, width: int) -> None:
        """Store `width` bytes of `value` at `address`, like `store` but with the program's alignment rule."""
        self.store(address, value, width, self._get_alignment(width))

    def resolve_mode(self, mode: int) -> Value | int:
        """Return the rounding mode that an instruction's field `mode` selects. A reserved mode is illegal."""
        if mode == DYNAMIC_MODE and self.features.assumes_default_rounding:
            self.require(Value(FRM) == 0, "the rounding mode is not the default")
            return RoundingMode.NEAREST_EVEN
        if mode == DYNAMIC_MODE:
            self.require(
                Value(FRM).is_less_unsigned(len(RoundingMode)),
                "`frm` is {}, which is not a rounding mode",
                "the rounding modes are 0 to 4",
                shown=Value(FRM),
                cause=FaultCause.ILLEGAL_INSTRUCTION,
            )
            return Value(FRM)
        if mode not in RoundingMode:
            self.raise_exception(FaultCause.ILLEGAL_INSTRUCTION, f"{mode} is not a rounding mode")
            return RoundingMode.NEAREST_EVEN
        return mode

    def accrue_flags(self, result: FloatResult) -> Value:
        """Add the exception flags of `result` to `fflags` if they are tracked, and return its value."""
        if self.features.tracks_float_flags:
            self[Value(FFLAGS)] = result.accrue_flags(Value(FFLAGS))
        return result.value

    def _get_alignment(self, width: int) -> int:
        """Return the number that the address of an access of `width` bytes must be a multiple of."""
        return 1 if self.features.allows_misaligned_access else min(width, _MAX_ALIGNMENT)
