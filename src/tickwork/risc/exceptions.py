"""Turns faults and interrupt requests into jumps to a program's own exception handler."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, NamedTuple

from tickwork.ir.nodes import FaultCause, StopReason, Var
from tickwork.ir.operations import to_word
from tickwork.isa.values import Value
from tickwork.risc.cpu import RiscCpu
from tickwork.risc.steps import StepMap
from tickwork.risc.text import INSTRUCTION_BYTES
from tickwork.runtime.exceptions import ExceptionDispatcher, PollVariables
from tickwork.syscalls.site import SystemCalls


class ExceptionUnit(ABC):
    """A machine's exception registers. A parameter `values` has the value of each variable, by slot."""

    @abstractmethod
    def get_exception_code(self, cause: FaultCause, values: Sequence[Any]) -> int | None:
        """Return the machine's code for `cause`, or None if it must end the run, as with traps disabled."""

    def is_handler_start(self, pc: int) -> bool:
        """Return whether an exception at the byte address `pc` would enter the handler at `pc` for ever."""
        return False

    def get_interrupt_code(self, pending_lines: int, values: Sequence[Any]) -> int | None:
        """Return the code for the request with the single bit `pending_lines`, or None if it is masked."""
        return None

    @abstractmethod
    def emit_entry(self, cpu: RiscCpu, code: Value, value: Value) -> None:
        """Write the exception registers and jump to the handler, in place of the instruction at `cpu.pc`.

        `code` is a result of the other methods. `value` is the faulting address, or the pending lines.
        """


class ExceptionVariables(NamedTuple):
    """The hidden variables of exception delivery."""

    # The arguments of `ExceptionUnit.emit_entry`.
    code: Var
    value: Var
    last_poll_step_count: Var


class RiscExceptionDispatcher(ExceptionDispatcher):
    """Asks `unit` for the code of each exception. Without a unit, it only polls the devices."""

    def __init__(
        self,
        unit: ExceptionUnit | None,
        steps: StepMap,
        variables: ExceptionVariables,
        system_calls: SystemCalls,
    ) -> None:
        """The entry steps in `steps` read `variables`. `system_calls` has the devices."""
        self.request_variable = system_calls.interrupt_requests if unit else None
        self.poll_variables = PollVariables(system_calls.poll_interval, variables.last_poll_step_count)
        self._unit = unit
        self._steps = steps
        self._variables = variables
        self._system_calls = system_calls

    def dispatch_fault(self, address: int, fault: StopReason, values: list[Any]) -> int | None:
        if self._unit is None or fault.cause is None:
            return None
        if self._unit.is_handler_start(self._steps.get_pc(address)):
            return None
        cause = fault.cause
        value = fault.reported_value if isinstance(fault.reported_value, int) else 0
        if cause is FaultCause.UNMAPPED_FETCH and value % INSTRUCTION_BYTES:
            cause = FaultCause.MISALIGNED_FETCH
        return self._prepare_entry(address, self._unit.get_exception_code(cause, values), value, values)

    def dispatch_interrupt(self, address: int, line_mask: int, values: list[Any]) -> int | None:
        origin = self._steps.find_origin(address)
        # A handler could not resume in a delay slot, so the interrupt waits for the branch's target.
        if self._unit is None or (origin and origin.is_in_delay_slot):
            return None
        return self._prepare_entry(
            address, self._unit.get_interrupt_code(line_mask, values), line_mask, values
        )

    def poll_devices(self, values: list[Any]) -> StopReason | None:
        return self._system_calls.poll_devices(values)

    def _prepare_entry(self, address: int, code: int | None, value: int, values: list[Any]) -> int | None:
        """Store `code` and `value` in `values`, and return the entry step for the step at `address`."""
        origin = self._steps.find_origin(address)
        if code is None or origin is None:
            return None
        values[self._variables.code.slot] = to_word(code)
        values[self._variables.value.slot] = to_word(value)
        return self._steps.get_address(origin._replace(is_exception_entry=True))
