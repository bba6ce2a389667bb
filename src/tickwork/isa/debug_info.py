"""Maps the variables of the IR to the names and values that a program's author knows."""

from collections.abc import Callable, Collection, Iterator, Sequence
from typing import Any, Protocol

from tickwork.ir.nodes import Code, Var
from tickwork.ir.operations import OBJECT
from tickwork.ir.printer import format_value
from tickwork.isa.locations import Location, Register
from tickwork.isa.values import Value
from tickwork.syntax.diagnostics import Caller


class OperandStack(Protocol):
    """The operand stack of a machine that has one."""

    # The debugger expression for the whole stack.
    name: str

    def read_top(self, values: Sequence[Any], address: int, max_count: int) -> tuple[list[object], int]:
        """Return up to `max_count` entries from the top down, and the size, before the step at `address`."""

    def get_entry_name(self, depth: int) -> str:
        """Return the debugger expression for the entry at `depth` below the top."""


class DebugInfo:
    """Names and reads the state of a run of `code`, for the debugger, traces and diagnostics.

    By default each variable is a register, and there are no call frames. A parameter `values` holds the
    run-time value of each variable, indexed by `Var.slot`. An `address` identifies an IR step.
    """

    operand_stack: OperandStack | None = None
    # The names after which a debugger expression may omit the brackets of a subscript, as in `local 2`.
    array_names: Collection[str] = ()

    def __init__(self, code: Code) -> None:
        self._code = code

    def get_variable_name(self, variable: Var) -> str:
        """Return the name that a program uses for `variable`."""
        return variable.name

    def get_pc(self, address: int) -> int | None:
        """Return the byte address of the instruction at `address`, or None if code has no byte addresses."""
        return None

    def find_data_range(self, name: str) -> range | None:
        """Return the addresses from the data label `name` up to the next label, or None if there is none."""
        return None

    def find_symbol(self, memory_address: int) -> str | None:
        """Return `memory_address` relative to its nearest symbol, such as `array+8`, if it has one."""
        return None

    def format_memory_address(self, memory_address: int) -> str:
        """Return the unsigned `memory_address` as a trace shows it."""
        return f"{memory_address:#x}"

    def list_names(self, values: Sequence[Any], address: int) -> list[str]:
        """Return the names of the locations that a debugger shows at `address`."""
        return [
            self.get_variable_name(variable)
            for variable in self._code.variables
            if not variable.transient and variable.type is not OBJECT
        ]

    def resolve_name(self, name: str, address: int) -> Location | None:
        """Return the location that `name` denotes at `address`, if any. `name` may have a subscript."""
        for variable in self._code.variables:
            if self.get_variable_name(variable).lower() == name.lower():
                return self.get_location(variable)
        return None

    def get_location(self, variable: Var) -> Location:
        """Return the location that is stored in `variable`."""
        return Register(self.get_variable_name(variable), variable)

    def emit_subscript(self, container: Value, key: Value) -> Value | None:
        """Return the expression for `container[key]`, or None if the machine has no containers."""
        return None

    def convert_string(self, text: str) -> object | None:
        """Return `text` as a value of the machine, or None if the machine has no strings."""
        return None

    def format_value(self, value: object, format_integer: Callable[[int], str]) -> str | None:
        """Return `value` as text, using `format_integer`, or None if it is not a value of the machine."""
        return None if value is None else format_value(value, format_integer)

    def read_writes(self, address: int, values: Sequence[Any], next_address: int) -> dict[str, object] | None:
        """Return what the step at `address` has just written, by name, or None if it is a hidden step.

        `values` is the state after that step, and `next_address` is the address of the step that runs next.
        """
        return {
            self.get_variable_name(variable): int(values[variable.slot])
            for variable, _ in reversed(self._code.get_step(address).writes)
            if variable.type is not OBJECT and (values[variable.slot] or not variable.transient)
        }

    def create_backtrace(self, values: Sequence[Any]) -> list[Caller]:
        """Return the call sites of the active calls, innermost first."""
        return []

    def unwind_frames(self, values: Sequence[Any]) -> Iterator[tuple[int, Sequence[Any]]]:
        """Yield an address in each calling function, with the variables' values there, innermost first."""
        return iter(())
