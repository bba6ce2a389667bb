"""Allocates the state of the models, and reads their counters."""

from array import array
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from tickwork.instruments.counters import increment_element, read_elements
from tickwork.instruments.instrumentation import StepInstrumenter
from tickwork.ir.nodes import Array, Const, Var
from tickwork.ir.operations import INT, WORD, Type
from tickwork.isa.cpu import Cpu
from tickwork.isa.frames import VariableTable
from tickwork.isa.kernels import KernelBuilder
from tickwork.isa.values import Value
from tickwork.runtime.arrays import ArrayStorage


class Element(NamedTuple):
    """The element of `array` at `position`."""

    array: Array
    position: int


class Counter:
    """A weighted sum of variables and array elements. Counters can be added, subtracted and scaled."""

    def __init__(self, *locations: Var | Element, constant: int = 0) -> None:
        """Create the sum of `locations` and `constant`."""
        self._terms = [(1, location) for location in locations]
        self._constant = constant

    def __add__(self, other: Counter) -> Counter:
        total = Counter(constant=self._constant + other._constant)
        total._terms = self._terms + other._terms
        return total

    def __mul__(self, factor: int) -> Counter:
        product = Counter(constant=self._constant * factor)
        product._terms = [(weight * factor, location) for weight, location in self._terms]
        return product

    def __sub__(self, other: Counter) -> Counter:
        return self + other * -1

    def read_value(self, values: Sequence[Any]) -> int:
        """Return the count in the run whose variables have `values`."""
        total = self._constant
        for weight, location in self._terms:
            if isinstance(location, Var):
                total += weight * values[location.slot]
            else:
                total += weight * values[location.array.slot].elements[location.position]
        return total

    def emit_value(self, cpu: Cpu) -> Value:
        """Emit a read of the count to `cpu`, as for a breakpoint condition."""
        total = Value(Const(self._constant, INT))
        for weight, location in self._terms:
            term = Value(location) if isinstance(location, Var) else cpu.load_element(*location)
            total += term if weight == 1 else term * weight
        return total


class ModelStorage:
    """Adds the variables and arrays of the models to `variables`, and initializes them for each run."""

    def __init__(self, variables: VariableTable, instruction_count: int | None) -> None:
        """With an `instruction_count`, the models also count their events for each instruction."""
        self.variables = variables
        self._instruction_count = instruction_count
        self._initial_values: dict[Var, int] = {}
        self._initial_contents: dict[Array, array[int]] = {}

    def add_variable(self, name: str, variable_type: Type = INT, initial_value: int = 0) -> Var:
        """Return a new variable with `name`, `variable_type` and `initial_value`."""
        variable = self.variables.add_variable(name, variable_type)
        self._initial_values[variable] = initial_value
        return variable

    def add_array(self, name: str, content: Iterable[int], element_type: Type = WORD) -> Array:
        """Return a new fixed array called `name`, which starts with `content` of `element_type`."""
        elements = array("q", content)
        declaration = self.variables.add_array(name, len(elements))
        declaration = declaration._replace(is_fixed=True, element_type=element_type)
        self._initial_contents[declaration] = elements
        return declaration

    def add_instruction_array(self, name: str, element_type: Type = INT) -> Array | None:
        """Return a new array with a 0 for each instruction, or None if instructions are not counted apart."""
        if self._instruction_count is None:
            return None
        return self.add_array(name, array("q", [0]) * self._instruction_count, element_type)

    def initialize_values(self, values: list[Any]) -> None:
        """Store the initial state of the models in `values`."""
        for variable, value in self._initial_values.items():
            values[variable.slot] = value
        for declaration, content in self._initial_contents.items():
            values[declaration.slot] = ArrayStorage(declaration, content)


class EventCounter:
    """Counts the events `name` in `storage`: in total, and for each instruction of a profiled run."""

    def __init__(self, storage: ModelStorage, name: str) -> None:
        self._total = storage.add_array(f"total {name}", [0], INT)
        self._instruction_counts = storage.add_instruction_array(name)
        self.counter = Counter(Element(self._total, 0))
        builder = KernelBuilder(f"count_{name}", (WORD, WORD))
        self.emit_increment(builder, *builder.parameters)
        self._kernel = builder.finish(is_inline=True)

    def emit_increment(self, builder: KernelBuilder, index: Value, amount: Value | int = 1) -> None:
        """Make the kernel `builder` count `amount` events of the instruction `index`."""
        increment_element(builder, self._total, 0, amount)
        increment_element(builder, self._instruction_counts, index, amount)

    def emit_events(self, step: StepInstrumenter, index: int, amount: Value) -> None:
        """Make `step`, the instruction `index`, count `amount` events. That word is usually 0."""
        if amount.expression != Const(0, WORD):
            step.call_kernel(amount != 0, self._kernel, Value(Const(index, WORD)), amount)

    def read_instruction_counts(self, values: Sequence[Any]) -> list[int]:
        """Return the events of each instruction in the profiled run with `values`."""
        assert self._instruction_counts
        return read_elements(self._instruction_counts, values)
