"""Calls one function of a program in place of its main program: the request, and the machine's side of it."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from enum import StrEnum
from typing import NamedTuple

from tickwork.errors import UsageError
from tickwork.ir.nodes import Status, StopReason, Var
from tickwork.runtime.state import State
from tickwork.syntax.diagnostics import quote, suggest_spelling

# The reason with which a run halts when the function returns to the address that a register has passed.
RETURN_REASON = "the function returned"


class ValueType(StrEnum):
    """The type of an argument or of a result."""

    INT = "int"
    FLOAT = "float"
    DOUBLE = "double"
    STRING = "string"
    LIST = "list"
    BUFFER = "buffer"


class Double(float):
    """A float that is passed in 64 bits. Any other `float` is passed as a single."""


class Buffer(NamedTuple):
    """A string that starts as `text`, and has room for `size` characters including its terminator."""

    size: int
    text: str = ""


type Argument = int | float | str | Buffer | list[int] | list[float]


class CallingConvention(NamedTuple):
    """The registers of a call, by name. The field names are the keys of a spec's `convention`."""

    args: Sequence[str]
    result: str
    return_address: str
    stack_pointer: str
    saved: Sequence[str]
    float_args: Sequence[str] = ()
    float_result: str = ""
    # The distance from the stack pointer to the first argument on the stack. The callee owns what is between.
    stack_offset: int = 0
    # What the callee adds to the return address before it jumps there.
    return_offset: int = 0


class Call(NamedTuple):
    """The arguments of a call, and how to read its result."""

    args: Sequence[Argument] = ()
    result_type: ValueType = ValueType.INT
    # The number of items of a result that is a list.
    result_length: int = 0
    # The fields of the machine's `CallingConvention` to replace.
    convention: Mapping[str, str | int | Sequence[str]] = {}


class Breach(NamedTuple):
    """A violation of the calling convention, and the index of the likely instruction at fault, if known."""

    fault: StopReason
    instruction_index: int | None = None


class ActiveCall(ABC):
    """A call whose arguments have been stored in the state of a run."""

    # The registers that the call has given a defined value.
    initialized_registers: Sequence[Var] = ()
    result_register: Var | None = None

    def record_entry(self) -> None:  # noqa: B027
        """Take the present registers as those at the function's entry."""

    @abstractmethod
    def find_breach(self, halt: StopReason) -> Breach | None:
        """Return how the run, which has ended with `halt`, violates the calling convention, if it does."""

    @abstractmethod
    def read_fields(self, final_state: Mapping[str, object]) -> dict[str, object]:
        """Return `returns` and perhaps `args`, which the returned call adds to the run's `final_state`."""


class ValueCall(ActiveCall):
    """A call on a machine whose call frames are not in guest memory, so that it only has to return."""

    def __init__(
        self, name: str, return_reason: str, read_result: Callable[[Mapping[str, object]], object]
    ) -> None:
        """The function `name` has returned if the run halts with `return_reason`.

        `read_result` finds its result in the run's final state.
        """
        self._read_result = read_result
        self._name = name
        self._return_reason = return_reason

    def find_breach(self, halt: StopReason) -> Breach | None:
        return None if halt.reason == self._return_reason else create_missing_return(self._name, halt)

    def read_fields(self, final_state: Mapping[str, object]) -> dict[str, object]:
        return {"returns": self._read_result(final_state)}


class CallContext(NamedTuple):
    """The run in which a call starts. `preset_names` are the registers that its settings have set."""

    state: State
    seed: int
    preset_names: Iterable[str]


def get_value_type(value: Argument) -> ValueType:
    """Return the type of `value`."""
    match value:
        case Double():
            return ValueType.DOUBLE
        case float():
            return ValueType.FLOAT
        case str():
            return ValueType.STRING
        case Buffer():
            return ValueType.BUFFER
        case list():
            return ValueType.LIST
    return ValueType.INT


def create_missing_return(name: str, halt: StopReason) -> Breach:
    """Return the breach of the function `name`, which has ended the run with `halt` and has not returned."""
    reason = f"{quote(name)} must return to its caller, but the run ended with: {halt.reason}"
    return Breach(StopReason(Status.FAULT, reason, "end every path through the function with a return"))


def find_function[T](name: str, functions: Mapping[str, T], ignores_case: bool = True) -> T:
    """Return the entry for `name` in `functions`, or raise `UsageError`. An exact match has priority."""
    if name in functions:
        return functions[name]
    for other_name, function in functions.items():
        if ignores_case and other_name.lower() == name.lower():
            return function
    hint = suggest_spelling(name, functions)
    raise UsageError(f"the program has no function {quote(name)}" + (f"; {hint}" if hint else ""))
