"""Locations that a debugger can read, write and watch, such as a register, a memory word or a local.

Each access is emitted as IR, so that breakpoint conditions and watchpoints can be compiled.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import reduce
from operator import or_
from typing import Any, NamedTuple

from tickwork.errors import UsageError
from tickwork.ir.nodes import Branch, Const, Expression, Load, Step, Store, Var
from tickwork.ir.operations import BOOL, INT, WORD, WORD_MASK, convert_user_word
from tickwork.isa.cpu import Cpu
from tickwork.isa.values import Value

ALWAYS = Value(Const(1, BOOL))
# The result of reading a location that has no value.
MISSING_VALUE = Value(Const(None, INT))


class Write(NamedTuple):
    """How one step writes a location."""

    # The condition under which the write takes place.
    condition: Value
    # The new value, or None if the write counts as a change whatever the old value is.
    value: Expression | None
    # Whether the write only initializes a local of a new call to its default value.
    is_default: bool = False


class Location(ABC):
    """A named location in the state of a run. It is read-only unless a subclass overrides `write`."""

    name: str
    # The variable that stores it, if there is exactly one.
    variable: Var | None = None
    # Whether each call has its own instance.
    is_local = False
    can_be_watched = True

    @property
    def identity(self) -> object:
        """A key that is equal for two locations with resolved addresses if they are the same storage."""
        return self.variable or self.name

    @abstractmethod
    def read(self, cpu: Cpu) -> Value:
        """Emit a read of the location to `cpu`, and return its value."""

    def write(self, cpu: Cpu, value: object) -> None:
        """Emit a write of the constant `value` to `cpu`. Raise `UsageError` if it is not allowed."""
        raise UsageError(f"`{self.name}` cannot be changed")

    def find_write(self, step: Step) -> Write | None:
        """Return how `step` writes the location, or None if it never does."""
        return None

    def find_read(self, step: Step) -> Value | None:
        """Return the condition under which `step` reads the location, or None if it never does."""
        return ALWAYS if self.variable in step.get_read_variables() else None

    def resolve_address(self, evaluate: Callable[[Value], Any]) -> Location:
        """Return the location with a constant address, which `evaluate` computes, as for `[sp]`."""
        return self


class ReadOnlyLocation(Location):
    """An expression that can only be read, such as a constant."""

    can_be_watched = False

    def __init__(self, name: str, value: Value) -> None:
        self.name = name
        self._value = value

    def read(self, cpu: Cpu) -> Value:
        return self._value


class Register(Location):
    """A location that is stored in one variable."""

    variable: Var

    def __init__(self, name: str, variable: Var) -> None:
        self.name = name
        self.variable = variable

    def read(self, cpu: Cpu) -> Value:
        return Value(self.variable)

    def write(self, cpu: Cpu, value: Any) -> None:
        if self.variable.type is WORD:
            value = convert_user_word(value, f"the value of {self.name}")
        cpu[Value(self.variable)] = Value(Const(value, self.variable.type))

    def find_write(self, step: Step) -> Write | None:
        value = dict(step.writes).get(self.variable)
        if value is None:
            return None
        if isinstance(step.terminator, Branch) and step.terminator.has_conditional_writes:
            return Write(Value(step.terminator.condition), value)
        return Write(ALWAYS, value)


class MemoryWord(Location):
    """The memory word at `address`."""

    def __init__(self, address: Value) -> None:
        self.address = address
        expression = address.expression
        self.name = f"[{expression.value & WORD_MASK:#x}]" if isinstance(expression, Const) else "the word"

    def read(self, cpu: Cpu) -> Value:
        return cpu.load(self.address)

    def write(self, cpu: Cpu, value: Any) -> None:
        cpu.store(self.address, convert_user_word(value, "a word of memory"))

    def find_write(self, step: Step) -> Write | None:
        # A store is a side effect, so it is always the last action of its step.
        store = step.actions[-1] if step.actions else None
        return Write(Value(store.address) == self.address, store.value) if isinstance(store, Store) else None

    def find_read(self, step: Step) -> Value | None:
        tests = [Value(action.address) == self.address for action in step.actions if isinstance(action, Load)]
        return reduce(or_, tests) if tests else None

    def resolve_address(self, evaluate: Callable[[Value], Any]) -> Location:
        return MemoryWord(Value(Const(evaluate(self.address), WORD)))
