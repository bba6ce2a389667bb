"""Maintains a shadow call stack for a machine without call frames.

A call is a step with a call hint, and a return is an indirect jump to the most recent call's return address.
"""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

from tickwork.instruments.instrumentation import StepInstrumenter, count_pure_actions
from tickwork.ir.nodes import Branch, Const, IndirectJump, Step, Var
from tickwork.ir.operations import INT, WORD
from tickwork.isa.assembly import Assembly
from tickwork.isa.frames import VariableTable
from tickwork.isa.values import Value
from tickwork.runtime.arrays import ArrayStorage, MemoryQuota

# The stack is a ring buffer, so calls that never return cannot overflow it.
_CAPACITY = 2**20
_INDEX_MASK = _CAPACITY - 1
_BYTES_PER_ENTRY = 8
# An entry has the return address in its low word, and the address of the call above that.
_CALL_ADDRESS_SHIFT = 32


class CallTracker:
    """Instruments calls and returns to push and pop return addresses."""

    def __init__(
        self,
        assembly: Assembly,
        variables: VariableTable,
        link_register: Var | None,
        stack_pointer: Var | None,
    ) -> None:
        """Add the call depth and the stack of return addresses of `assembly` to `variables`.

        Without a `link_register`, all calls are examined to find it. Each call records any `stack_pointer`.
        """
        self._link_register = link_register
        self._call_addresses = assembly.control_flow.inferred_call_sites
        self._assembly = assembly
        self.depth = variables.add_variable("call_depth", WORD)
        self._return_addresses = variables.add_array("call stack", _CAPACITY)
        self._stack_pointer = stack_pointer
        self._stack_pointers = variables.add_array("stack pointers", _CAPACITY) if stack_pointer else None

    @cached_property
    def _link_registers(self) -> set[Var]:
        """The registers that receive a return address, which a call or the step before it writes."""
        if self._link_register:
            return {self._link_register}
        return {
            variable
            for call_address in self._call_addresses
            for address in range(max(0, call_address - 1), call_address + 1)
            for variable, _ in self._assembly.get_step(address).writes
        }

    def initialize_stack(self, values: list[Any]) -> None:
        """Store an empty call stack in `values`."""
        for array in filter(None, (self._return_addresses, self._stack_pointers)):
            storage = values[array.slot] = ArrayStorage(array)
            storage.quota = MemoryQuota(_BYTES_PER_ENTRY * _CAPACITY)
            # No jump targets this sentinel, so an empty stack is never popped.
            storage.store_values(0, -1)

    def instrument_step(self, step: Step) -> Step:
        """Return `step` with a push if it is a call, or with a conditional pop if it is an indirect jump."""
        depth = Value(self.depth)
        if step.return_address is not None and step.address in self._call_addresses:
            instrumenter = StepInstrumenter(step)
            entry = Const(step.address << _CALL_ADDRESS_SHIFT | step.return_address, INT)
            instrumenter.store_elements(self._return_addresses, (depth + 1) & _INDEX_MASK, [Value(entry)])
            if self._stack_pointers and self._stack_pointer:
                # A delay slot may move the stack pointer in the step that calls.
                pointer = Value(dict(step.writes).get(self._stack_pointer, self._stack_pointer)).as_integer()
                instrumenter.store_elements(self._stack_pointers, (depth + 1) & _INDEX_MASK, [pointer])
            if isinstance(step.terminator, Branch):
                instrumenter[depth] = depth + Value(step.terminator.condition).as_integer().as_word()
            else:
                instrumenter[depth] = depth + 1
        elif isinstance(step.terminator, IndirectJump):
            instrumenter = StepInstrumenter(step)
            return_address = instrumenter.load_element(self._return_addresses, depth & _INDEX_MASK).as_word()
            is_return = return_address == Value(step.terminator.target)
            # A guard is much faster than arithmetic, but native code deoptimizes whenever it fails. So it is
            # used only for a hinted return, unless that jumps through a register that no call writes.
            target = step.terminator.target
            if step.is_return and (not isinstance(target, Var) or target in self._link_registers):
                instrumenter[depth] = instrumenter.compute_guarded(
                    [is_return], lambda: depth - 1, otherwise=depth
                )
            else:
                instrumenter[depth] = depth - is_return.as_integer().as_word()
        else:
            return step
        return instrumenter.build_step(count_pure_actions(step))

    def get_stack_pointer(self, values: Sequence[Any], level: int) -> int:
        """Return the stack pointer with which the active call in `values` at the depth `level` began."""
        assert self._stack_pointers
        pointer: int = values[self._stack_pointers.slot].load_value(level % _CAPACITY)
        return pointer

    def iterate_call_sites(self, values: Sequence[Any]) -> Iterator[int]:
        """Yield the address of each call in `values` that has not returned, the most recent first."""
        depth = values[self.depth.slot]
        storage = values[self._return_addresses.slot]
        for level in range(depth, max(0, depth - _CAPACITY), -1):
            yield storage.load_value(level % _CAPACITY) >> _CALL_ADDRESS_SHIFT
