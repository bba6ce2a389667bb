"""Reads the state at the current execution point, without changing it."""

import re
from collections.abc import Callable, Sequence
from copy import copy
from functools import cached_property
from typing import Any, NamedTuple

from tickwork.api.result import MemoryView
from tickwork.debugger.data_types import STRING_TYPE, GuestFloat, decode_bits
from tickwork.debugger.expressions import DebugExpression, Scope, parse_expression
from tickwork.debugger.float_arithmetic import is_float
from tickwork.debugger.function_table import FunctionTable
from tickwork.debugger.integer_arithmetic import emit_equality
from tickwork.debugger.line_table import CodeLocation, LineTable
from tickwork.debugger.names import resolve_executable_name, resolve_register
from tickwork.debugger.replay import ReplayEngine
from tickwork.debugger.typed_locations import MemoryRange, SymbolAddress, TypedLocation
from tickwork.errors import UsageError
from tickwork.ir.nodes import Const, Load, Step, StopReason, Temp, Var
from tickwork.ir.operations import INT, WORD, WORD_MASK, convert_user_word
from tickwork.isa.cpu import Cpu
from tickwork.isa.locations import Location, ReadOnlyLocation, Register
from tickwork.isa.values import Value
from tickwork.runtime.guest_memory import GuestMemory
from tickwork.runtime.interpreter import interpret_step
from tickwork.syntax.diagnostics import quote, suggest_spelling

_MAX_SUGGESTED_NAMES = 40
_MAX_STRING_BYTES = 10_000

# Emits the IR that computes a value.
type ValueEmitter = Callable[[Cpu], Value]


class Observation(NamedTuple):
    """The value of an expression at the current execution point."""

    value: Any
    # Whether the sanitizer knows that the value depends on something that was never written.
    is_uninitialized: bool


class Flag(Register):
    """A transient variable, which holds 0 or 1."""

    def read(self, cpu: Cpu) -> Value:
        return Value(self.variable).as_integer()

    def write(self, cpu: Cpu, value: Any) -> None:
        if value not in (0, 1):
            raise UsageError(f"the value of {self.name} must be 0 or 1")
        super().write(cpu, value)


class _ReadOnlyMemory:
    """A view of memory that allocates no pages, and records the address and width of each load."""

    checks_host_reads = False

    def __init__(self, memory: GuestMemory) -> None:
        self._memory = memory
        self.loads: list[tuple[int, int]] = []

    def execute_load(self, load: Load, address: int) -> tuple[int] | StopReason:
        self.loads.append((address, load.width))
        value = self._memory.peek_value(load, address)
        return value if isinstance(value, StopReason) else (value,)

    def retract_load(self) -> None:
        """Do nothing, because a load from this view has no side effect."""


class Inspector:
    """Evaluates expressions, and lists the values and call frames, at the current point of `engine`."""

    def __init__(self, engine: ReplayEngine) -> None:
        self._engine = engine
        self._assembly = engine.assembly
        self.executable = engine.executable
        self.line_table = LineTable(engine.assembly, engine.executable)
        flags = (
            Flag(engine.assembly.debug_info.get_variable_name(variable), variable)
            for variable in engine.flags
        )
        self.flags = {flag.name.lower(): flag for flag in flags}

    @cached_property
    def function_table(self) -> FunctionTable:
        return FunctionTable(self._assembly)

    @property
    def address(self) -> int:
        address = self._engine.execution.address
        if address is None:
            raise UsageError("the program has no instructions")
        return address

    @property
    def depth(self) -> int:
        variable = self._engine.depth_variable
        return self._engine.state.values[variable.slot] if variable else 0

    @property
    def memory(self) -> MemoryView:
        return MemoryView(self._engine.state.memory, self._engine.instrumented_program.sanitizer is not None)

    def parse_expression(self, text: str) -> DebugExpression:
        """Parse `text` in the notation of the program's machine."""
        return parse_expression(text, self._assembly.debug_info.array_names)

    def create_scope(self, cpu: Cpu, address: int, is_condition: bool = False) -> Scope:
        """Return the scope of the step at `address`.

        With `is_condition`, the expression is compiled into the program and evaluated later. It then cannot
        use `steps`, which is a constant with the current step count, and its loads must not fault.
        """
        executable = self.executable
        assembly = self._assembly
        state = self._engine.state
        has_memory = self._engine.capabilities.has_memory
        models = self._engine.instrumented_program.models
        model_counters = models.qualified_counters if models else {}

        def resolve_name(name: str) -> Location | None:
            if executable and (location := resolve_executable_name(executable, name, address)):
                return location
            if location := assembly.debug_info.resolve_name(name, address) or self.flags.get(name.lower()):
                return location
            if counter := model_counters.get(name.lower()):
                return ReadOnlyLocation(name, counter.emit_value(cpu))
            counters = {"pc": assembly.get_instruction_index(address)}
            if not is_condition:
                counters["steps"] = state.steps
            indices = self.line_table.find_label(name) if has_memory and not executable else []
            number = indices[0] if len(indices) == 1 else counters.get(name.lower())
            return None if number is None else ReadOnlyLocation(name, Value(Const(number, INT)))

        def create_name_error(name: str) -> UsageError:
            if name.lower() == "steps":
                return UsageError("a condition cannot test `steps`; go to that step instead")
            message = f"{quote(name)} is not defined here"
            names = [*assembly.debug_info.list_names(state.values, address), *self.flags, *model_counters]
            if not names:
                return UsageError(message)
            symbols = [symbol.name for symbol in executable.image.symbols] if executable else []
            overview = f"the names are {', '.join(names[:_MAX_SUGGESTED_NAMES])}"
            if executable:
                overview = "a name is a register, a label or a global variable"
            hint = suggest_spelling(name, [*names, *symbols]) or overview
            return UsageError(f"{message}; {hint}")

        mapping_tests: list[Value] | None = [] if is_condition else None
        return Scope(
            assembly.debug_info, has_memory, cpu, resolve_name, create_name_error, executable, mapping_tests
        )

    def resolve_code_location(self, location: int | str) -> CodeLocation:
        """Resolve `location`, which is `LINE`, `FILE:LINE`, a label, `*ADDRESS` or a hexadecimal address."""
        text = str(location).strip()
        if not (text.startswith("*") or (self.executable and re.fullmatch(r"0[xX]\w+|[\w.]+\s*\+.+", text))):
            return self.line_table.resolve_location(location)
        index = self.find_instruction(self.evaluate_address(text.removeprefix("*")))
        if index is None:
            raise UsageError(f"there is no instruction at {quote(text.removeprefix('*'))}")
        return self.line_table.locate_instructions([index])

    def evaluate_address(self, text: str) -> int:
        """Return the value of the expression `text` as an unsigned address."""
        value = self.observe_expression(self.parse_expression(text)).value
        return convert_user_word(value, "an address") & WORD_MASK

    def find_instruction(self, pc: int) -> int | None:
        """Return the index of the instruction at `pc`, which is a byte address if code has those."""
        if self.executable:
            return self.executable.text.find_index(pc)
        return pc if 0 <= pc < len(self._assembly.instructions) else None

    def select_variant(self, step: Step) -> Step:
        """Return the form of `step` for the current state, such as one service of a system call."""
        if step.select_variant is None:
            return step
        return step.select_variant(lambda expression: self.compute_value(lambda cpu: Value(expression)))

    def simulate_step(
        self, step: Step, values: Sequence[Any] | None = None
    ) -> tuple[StopReason | None, Any, list[tuple[int, int]]]:
        """Execute `step` on a copy of `values`, which default to the current ones, with one extra variable.

        Return the stop reason, the value of the extra variable, and the address and width of each load.
        """
        state = copy(self._engine.state)
        state.values = [*(values or state.values), None]
        memory = _ReadOnlyMemory(state.memory)
        state.memory = memory  # type: ignore[assignment]
        return interpret_step(step, state), state.values[-1], memory.loads

    def compute_value(self, emit: ValueEmitter, values: Sequence[Any] | None = None) -> Any:
        """Return the result of the IR from `emit`, on `values` or else on the current state."""
        cpu = Cpu(0)
        _, result, _ = self._interpret_value(cpu, emit(cpu), values)
        return result

    def observe_location(self, location: Location, cpu: Cpu | None = None) -> Observation:
        """Return the current value of `location`. `cpu` has the IR that computes it, if there is any."""
        if cpu is None and isinstance(location, MemoryRange):
            addresses = location.addresses
            data = self.memory.read_bytes(addresses.start, len(addresses))
            return Observation(
                location.decode_bytes(data), self.memory.is_garbage(addresses.start, len(data))
            )
        cpu = cpu or Cpu(0)
        observation = self._observe_emitted(cpu, location.read(cpu))
        return observation._replace(value=_decode_value(location, observation.value))

    def observe_expression(self, expression: DebugExpression) -> Observation:
        """Return the current value of `expression`."""
        cpu = Cpu(0)
        location = expression(self.create_scope(cpu, self.address))
        if isinstance(location, MemoryRange) and location.data_type == STRING_TYPE:
            string = self.measure_string(
                location.resolve_address(lambda value: self._observe_emitted(cpu, value).value)
            )
            # This raises the error of an unmapped address.
            self.compute_value(lambda cpu: cpu.load(string.address, width=1))
            return self.observe_location(string)
        return self.observe_location(location, cpu)

    def is_mapped(self, address: int, width: int) -> bool:
        """Return whether a program could load `width` bytes at the byte `address` now."""
        load = Load(Temp(0, WORD), Const(address, WORD), width=width, alignment=1)
        return not isinstance(self._engine.state.memory.peek_value(load, address), StopReason)

    def measure_string(self, location: MemoryRange) -> MemoryRange:
        """Return the string at the constant address of `location`, with its terminator."""
        assert self.executable
        data = self.memory.read_bytes(location.addresses.start, _MAX_STRING_BYTES)
        byte_count = data.find(0) + 1 or len(data)
        return MemoryRange(self.executable, location.address, STRING_TYPE, byte_count)

    def are_equal(self, left: object, right: object) -> bool:
        if isinstance(left, GuestFloat) and isinstance(right, GuestFloat):
            return (left.bits, left.width) == (right.bits, right.width)
        operands = Value(Const(left, INT)), Value(Const(right, INT))
        return bool(self.compute_value(lambda cpu: emit_equality(cpu, *operands)))

    def resolve_location(self, expression: DebugExpression, address: int) -> tuple[Location, bool]:
        """Return the location that `expression` denotes now, with names resolved at the code `address`.

        A data symbol denotes its contents. The second result tells whether a memory address was computed
        from an uninitialized value.
        """
        cpu = Cpu(0)
        observations: list[Observation] = []

        def evaluate_address(value: Value) -> Any:
            observations.append(self._observe_emitted(cpu, value))
            return observations[-1].value

        location = expression(self.create_scope(cpu, address)).resolve_address(evaluate_address)
        if isinstance(location, SymbolAddress):
            location = location.contents or location
        elif isinstance(location, MemoryRange) and location.data_type == STRING_TYPE:
            location = self._extend_string(self.measure_string(location))
        if isinstance(location, MemoryRange) and self.executable:
            start = location.addresses.start
            if not self.executable.is_in_segment(start):
                raise UsageError(f"there is no memory at {start:#010x}")
        return location, any(observation.is_uninitialized for observation in observations)

    def get_uninitialized_variables(self) -> set[Var]:
        sanitizer = self._engine.instrumented_program.sanitizer
        names = sanitizer.list_uninitialized_registers(self._engine.state.values) if sanitizer else []
        return {variable for variable in self._assembly.variables if variable.name in names}

    def get_values(self, address: int, values: Sequence[Any]) -> dict[str, object]:
        """Return the registers, locals and flags at the code `address`, read from `values`."""
        named_locations = (
            resolve_register(self.executable, name)
            if self.executable
            else self._assembly.debug_info.resolve_name(name, address)
            for name in self._assembly.debug_info.list_names(values, address)
        )
        locations = [*filter(None, named_locations), *self.flags.values()]
        return {location.name: self._read_location(location, values) for location in locations}

    def _extend_string(self, string: MemoryRange) -> MemoryRange:
        """Return `string` with the rest of the data symbol that contains it, into which it may grow."""
        assert self.executable
        start = string.addresses.start
        symbol = self.executable.assembly.program.symbols.find_nearest(start)
        byte_count = max(string.byte_count, symbol.address + symbol.size - start if symbol else 0)
        return MemoryRange(self.executable, string.address, STRING_TYPE, byte_count)

    def _interpret_value(
        self, cpu: Cpu, value: Value, values: Sequence[Any] | None
    ) -> tuple[Step, Any, list[tuple[int, int]]]:
        """Return the step that computes `value`, its result, and the address and width of each load."""
        cpu[Value(Var("result", len(self._engine.state.values), INT))] = value.as_integer()
        step = cpu.finish()
        stop, result, loads = self.simulate_step(step, values)
        if stop:
            raise UsageError(stop.reason)
        return step, result, loads

    def _observe_emitted(self, cpu: Cpu, value: Value) -> Observation:
        step, result, loads = self._interpret_value(cpu, value, None)
        reads_uninitialized_variable = not step.get_read_variables().isdisjoint(
            self.get_uninitialized_variables()
        )
        return Observation(
            result, reads_uninitialized_variable or any(self.memory.is_garbage(*load) for load in loads)
        )

    def _read_location(self, location: Location, values: Sequence[Any]) -> object:
        expression = location.read(Cpu(0)).expression
        if isinstance(expression, Var):
            return _decode_value(location, values[expression.slot])
        return _decode_value(location, self.compute_value(location.read, values))


def _decode_value(location: Location, value: Any) -> Any:
    """Return the result `value` of reading `location`, with a floating-point number decoded from its bits."""
    if isinstance(location, TypedLocation) and is_float(location):
        return decode_bits(value, location.data_type)
    return value
