"""Counters in IR variables and arrays, and the profiler. Only variables allow loop acceleration."""

from array import array
from collections.abc import Sequence
from typing import Any

from tickwork.instruments.instrumentation import StepInstrumenter
from tickwork.ir.builder import build_application
from tickwork.ir.nodes import Array, Const, Step, Var
from tickwork.ir.operations import INT, OPERATIONS
from tickwork.isa.assembly import Assembly
from tickwork.isa.frames import VariableTable
from tickwork.isa.kernels import KernelBuilder
from tickwork.isa.values import Value, to_expression
from tickwork.runtime.arrays import ArrayStorage

_MAX_COUNTER_VARIABLES = 100
# Executed steps cannot bring a count to 2^63, so this addition has no overflow check.
_UNCHECKED_ADDITION = OPERATIONS["add", INT, INT]._replace(may_overflow_i64=False)


def add_counter_increment(step: Step, counter: Var) -> Step:
    """Return `step` with an additional write that increments `counter`."""
    instrumenter = StepInstrumenter(step)
    instrumenter[Value(counter)] = Value(counter) + 1
    return instrumenter.build_step()


def add_count(count: Value, amount: Value | int) -> Value:
    """Return `count` plus `amount`, which may be an integer, a word or a boolean."""
    addend = Value(to_expression(amount, INT)).as_integer()
    return Value(build_application(_UNCHECKED_ADDITION, (count.expression, addend.expression)))


def increment_variable(step: StepInstrumenter, variable: Var, amount: int = 1) -> None:
    """Make `step` add `amount` to the counter `variable`.

    The amount is a constant, because Cranelift defers the addition, and would keep its operands alive.
    """
    if amount:
        step[Value(variable)] = add_count(Value(variable), amount)


def increment_element(
    builder: StepInstrumenter | KernelBuilder,
    counts: Array | None,
    index: Value | int,
    amount: Value | int = 1,
) -> None:
    """Make `builder` add `amount` to the element at `index` of `counts`, if there is such an array."""
    if counts is not None and to_expression(amount, INT) != Const(0, INT):
        builder.store_element(counts, index, add_count(builder.load_element(counts, index), amount))


def read_elements(declaration: Array, values: Sequence[Any]) -> list[int]:
    """Return the content of the fixed array `declaration` in the run whose variables have `values`."""
    elements: list[int] = values[declaration.slot].elements[: declaration.capacity].tolist()
    return elements


class Profiler:
    """Counts the executions of each instruction.

    An indirect jump may target any instruction, so one counter for each basic block would not be enough. The
    counters are variables, or for a long program with byte addresses the elements of an array.
    """

    def __init__(self, assembly: Assembly, variables: VariableTable) -> None:
        """Add a counter to `variables` for each instruction of `assembly`."""
        self._assembly = assembly
        instruction_count = len(assembly.instructions)
        self.uses_array = assembly.address_space is not None and instruction_count > _MAX_COUNTER_VARIABLES
        self._array: Array | None = None
        self._counters: list[Var] = []
        if self.uses_array:
            self._array = variables.add_array("execution counts", instruction_count)._replace(is_fixed=True)
        else:
            self._counters = [
                variables.add_variable(f"count{index}", INT) for index in range(instruction_count)
            ]

    def initialize_counts(self, values: list[Any]) -> None:
        """Store the array of counters in `values`, if there is one."""
        if self._array:
            values[self._array.slot] = ArrayStorage(self._array, array("q", [0]) * self._array.capacity)

    def instrument_step(self, step: Step) -> Step:
        """Return `step` with an increment of its instruction's counter, if it executes an instruction."""
        if not self._assembly.is_instruction(step.address):
            return step
        index = self._assembly.get_instruction_index(step.address)
        if self._array is None:
            return add_counter_increment(step, self._counters[index])
        instrumenter = StepInstrumenter(step)
        increment_element(instrumenter, self._array, index)
        return instrumenter.build_step(len(step.actions))

    def get_execution_counts(self, values: Sequence[Any]) -> list[int]:
        """Return the execution count of each instruction, from the variable `values` of a run."""
        if self._array:
            return read_elements(self._array, values)
        return [values[counter.slot] for counter in self._counters]
