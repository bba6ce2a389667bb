"""Applies instrumentation passes to a program, and provides the builder with which a pass extends a step."""

from collections.abc import Callable, Sequence
from functools import cache

from tickwork.ir.builder import apply_operation
from tickwork.ir.nodes import (
    Array,
    ArrayStore,
    Branch,
    Code,
    Guard,
    HostCall,
    Kernel,
    KernelCall,
    Log,
    Print,
    Read,
    Status,
    Step,
    StopReason,
    Store,
    Var,
    get_results,
)
from tickwork.ir.operations import WORD
from tickwork.isa.cpu import Cpu
from tickwork.isa.values import Value, to_expression

type InstrumentationPass = Callable[[Step], Step]

# The stop reason of a step that `StepInstrumenter.pause_if` has paused.
STOP_CONDITION_MET = StopReason(Status.PAUSED, "trapped")


class InstrumentedCode:
    """A view of `code` in which `passes` rewrite each step on first access. Steps keep their addresses."""

    def __init__(
        self,
        code: Code,
        variables: Sequence[Var],
        passes: Sequence[InstrumentationPass],
        has_shadow_memory: bool,
    ) -> None:
        """Wrap `code`. `variables` are its own, followed by those that the instruments have added."""
        self.variables = tuple(variables)
        self.holds_objects = code.holds_objects
        self.has_shadow_memory = has_shadow_memory
        self.address_space = code.address_space
        self._code = code
        self._passes = passes
        self._step_count = len(code)
        self._step_cache: dict[int, Step] = {}

    def __len__(self) -> int:
        return self._step_count

    def get_step(self, address: int) -> Step:
        """Return the instrumented step at `address`."""
        step = self._step_cache.get(address)
        if step is None:
            step = self._step_cache[address] = self._apply_passes(self._code.get_step(address))
        return step

    def _apply_passes(self, step: Step) -> Step:
        """Return `step` with all passes applied to it, and on demand to each of its variants."""
        select_variant = step.select_variant
        for apply_pass in self._passes:
            step = apply_pass(step)
        if select_variant is None:
            return step
        instrument_variant = cache(self._apply_passes)
        return step._replace(select_variant=lambda evaluate: instrument_variant(select_variant(evaluate)))


class StepInstrumenter(Cpu):
    """Records additional actions and writes for a step, with the operations of `Cpu`."""

    def __init__(self, step: Step) -> None:
        super().__init__(step.address)
        self.step = step
        self._first_temp = get_next_temp_number(step)

    def pause_if(self, condition: Value) -> None:
        """Add a guard that pauses the run before the step if `condition` holds."""
        self._actions.append(
            Guard(self._materialize((condition.as_integer() == 0).expression), STOP_CONDITION_MET)
        )

    def store_element(self, array: Array, index: Value | int, value: Value | int) -> None:
        """Store `value` in `array` at `index`. In a fixed array, no action that can fail may follow."""
        element = to_expression(value, array.element_type)
        self._actions.append(ArrayStore(array, to_expression(index, WORD), (element,)))

    def allocate_elements(self, array: Array, length: Value) -> None:
        """Grow `array` to at least `length` elements. This action can fail."""
        self._actions.append(ArrayStore(array, length.expression, ()))

    def call_kernel(self, condition: Value, kernel: Kernel, *arguments: Value) -> None:
        """Call `kernel` with `arguments` if `condition` holds. No action that can fail may follow."""
        expressions = tuple(argument.expression for argument in arguments)
        self._actions.append(KernelCall(condition.expression, kernel, expressions))

    def build_step(self, action_index: int = 0) -> Step:
        """Return the step with the recorded actions inserted at `action_index`, and the writes added.

        If a recorded action can fail, no side effect may precede `action_index`.
        """
        step = self.step
        if self._writes:
            step = _make_writes_unconditional(step)
        actions = *step.actions[:action_index], *self._actions, *step.actions[action_index:]
        return step._replace(actions=actions, writes=(*step.writes, *self._writes.items()))


def count_pure_actions(step: Step) -> int:
    """Return the number of actions of `step` that precede its first side effect."""
    for index, action in enumerate(step.actions):
        if isinstance(action, Store | Read | Print | Log | HostCall):
            return index
    return len(step.actions)


def get_next_temp_number(step: Step) -> int:
    """Return the number after the highest number of a temporary in `step`."""
    return max((temp.number + 1 for action in step.actions for temp in get_results(action)), default=0)


def _make_writes_unconditional(step: Step) -> Step:
    """Return an equivalent of `step` whose writes do not depend on its branch, by selecting their values."""
    branch = step.terminator
    if not (isinstance(branch, Branch) and branch.has_conditional_writes):
        return step
    writes = tuple(
        (variable, apply_operation("select", branch.condition, value, variable))
        for variable, value in step.writes
    )
    return step._replace(writes=writes, terminator=branch._replace(has_conditional_writes=False))
