"""The debugger's locations on a stack machine: locals, and the elements of the operand stack."""

from collections.abc import Callable
from typing import Any

from tickwork.errors import UsageError
from tickwork.ir.nodes import Const, Step
from tickwork.ir.operations import INT, WORD
from tickwork.isa.cpu import Cpu
from tickwork.isa.locations import MISSING_VALUE, Location, Register, Write
from tickwork.isa.stacks.effects import CallKind, Local
from tickwork.isa.stacks.layout import StackLayout, StepKind
from tickwork.isa.values import Value


class LocalLocation(Register):
    """A numbered local, which has no value until it is assigned."""

    is_local = True

    def __init__(self, number: int, local: Local, layout: StackLayout) -> None:
        """Refer to the local `number`, whose variables in `layout` are `local`."""
        super().__init__(f"local[{number}]", local.variable)
        assert local.assigned_flag, "the layout must be created with preserve_dead_locals"
        self._assigned_flag = Value(local.assigned_flag)
        self._layout = layout

    def read(self, cpu: Cpu) -> Value:
        return cpu.compute_guarded([self._assigned_flag != 0], lambda: Value(self.variable), MISSING_VALUE)

    def write(self, cpu: Cpu, value: Any) -> None:
        _validate_value(value)
        super().write(cpu, value)
        cpu[self._assigned_flag] = 1

    def find_write(self, step: Step) -> Write | None:
        """Return the write of `step` to this local. Hidden steps only clear or restore it."""
        return super().find_write(step) if self._layout.is_instruction(step.address) else None


class StackElementLocation(Location):
    """An element of the operand stack, which is either in a cache variable or in the stack array."""

    can_be_watched = False

    def __init__(
        self, depth: int, address: int, layout: StackLayout, absolute_index: int | None = None
    ) -> None:
        """Refer to the element `depth` below the top, before the step at `address` of `layout`.

        `absolute_index` counts from the bottom of the stack. It is known once the location is resolved.
        """
        self.name = f"stack[{depth}]"
        self._depth = depth
        self._address = address
        self._layout = layout
        self._absolute_index = absolute_index
        # This is negative if the element is in the array.
        cache_index = layout.get_dataflow_state(address).cached_depth - 1 - depth
        self._cache_variable = Value(layout.cache_variables[cache_index]) if cache_index >= 0 else None
        self._index_expression = Value(layout.height) + cache_index

    @property
    def identity(self) -> object:
        return self._absolute_index

    def read(self, cpu: Cpu) -> Value:
        if self._cache_variable is not None:
            return self._cache_variable
        cpu.require(self._index_expression > -1, f"the stack is too short to have a `{self.name}`")
        return cpu.load_element(self._layout.stack, self._index_expression)

    def write(self, cpu: Cpu, value: Any) -> None:
        _, analysis, index, _ = self._layout.step_origins[self._address]
        is_resolved_call = (
            index in analysis.callees and self._layout.flow.summaries[index].call_kind is CallKind.TOP
        )
        if self._depth == 0 and is_resolved_call:
            raise UsageError("this call's address was fixed when the program was assembled")
        self.read(cpu)  # Adds the bounds check.
        _validate_value(value)
        if self._cache_variable is None:
            cpu.store_elements(self._layout.stack, self._index_expression, [Value(Const(value, INT))])
        else:
            cpu[self._cache_variable] = Value(Const(value, INT))

    def resolve_address(self, evaluate: Callable[[Value], Any]) -> Location:
        return StackElementLocation(
            self._depth, self._address, self._layout, evaluate(self._index_expression)
        )

    def find_write(self, step: Step) -> Write | None:
        """Return the condition under which `step` pushes a new value at this element's absolute index."""
        layout = self._layout
        kind, analysis, index, _ = layout.step_origins[step.address]
        if kind is not StepKind.INSTRUCTION:
            return None
        declaration = layout.flow.declarations[index]
        preserved_count = layout.flow.summaries[index].preserved_count
        output_count = len(declaration.output_types)
        if preserved_count == output_count:
            return None
        first_output_index = Value(layout.height) + (
            analysis.states[index].cached_depth - len(declaration.input_types)
        )
        offset = Value(Const(self._absolute_index, WORD)) - first_output_index
        is_written = (offset > preserved_count - 1).as_integer() & (offset < output_count).as_integer()
        return Write(is_written != 0, None)


def _validate_value(value: object) -> None:
    """Raise `UsageError` unless the machine can hold `value`."""
    if not isinstance(value, int | str):
        raise UsageError("a value of this machine is an integer or a string")
