"""The call stack of a machine that keeps each function's locals in IR variables.

Variables are caller-saved. A frame consists of the values of the saved variables, followed by the return
address, which is the address of the step that restores them. The return address therefore determines the
size and layout of its frame, so the stack can be unwound without frame pointers.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from itertools import groupby, islice
from typing import Any

from tickwork import limits
from tickwork.ir.nodes import Array, Const, Var
from tickwork.ir.operations import INT, OBJECT, WORD, Type
from tickwork.isa.cpu import Cpu
from tickwork.isa.values import Value
from tickwork.runtime.arrays import ArrayStorage
from tickwork.syntax.diagnostics import Caller
from tickwork.syntax.source import Span

# An indirect jump is compiled with at most this many predicted targets. The profile adds any others.
MAX_PREDICTED_TARGETS = 50

_MAX_BACKTRACE_FRAMES = 100_000
_MAX_BACKTRACE_ENTRIES = 10

# Maps a return address to the variables that its frame holds.
type FrameLayout = Callable[[int], Sequence[Var]]


class VariableTable(list[Var]):
    """The IR variables of a program. The slot of each is its index in this list."""

    # The total capacity of the arrays that `add_array` has declared.
    _element_count = 0

    def add_array(self, name: str, capacity: int) -> Array:
        """Declare the array `name` with `capacity` after the earlier ones, and a variable for its storage."""
        declaration = Array(name, self.add_variable(name, OBJECT).slot, self._element_count, capacity)
        self._element_count = declaration.end
        return declaration

    def add_variable(self, name: str, type: Type, transient: bool = False) -> Var:
        """Append and return a variable with the given `name`, `type` and `transient` flag."""
        self.append(Var(name, len(self), type, transient))
        return self[-1]


class CallFrames:
    """Emits the IR that pushes and pops frames, and unwinds the call stack of a stopped run.

    Every parameter named `values` holds the run's value of each variable, indexed by slot.
    """

    def __init__(self, variables: VariableTable) -> None:
        """Declare the call stack's own variables in `variables`."""
        # The number of array elements in use, and the number of frames.
        self.height = variables.add_variable("frames_height", WORD)
        self.depth = variables.add_variable("depth", WORD)
        self.array = Array(
            "call stack", variables.add_variable("frames", OBJECT).slot, 0, limits.MAX_FRAME_VALUES
        )

    def initialize_values(self, values: list[Any], finish_address: int) -> None:
        """Store an empty call stack in `values`. A return outside any call goes to `finish_address`."""
        values[self.array.slot] = ArrayStorage(self.array, [finish_address])
        values[self.height.slot] = 1

    def emit_depth_check(self, cpu: Cpu) -> None:
        """Add a guard to `cpu` that faults if another call would exceed the limit on call depth."""
        message = f"calls nest deeper than the limit of {limits.MAX_CALL_DEPTH:,}"
        hint = "does the recursion ever end? A tail call uses no stack space"
        cpu.require(Value(self.depth) < limits.MAX_CALL_DEPTH, message, hint)

    def emit_push(self, cpu: Cpu, saved_variables: Sequence[Var], return_address: int) -> None:
        """Make `cpu` push a frame that holds `saved_variables` and `return_address`."""
        height = Value(self.height)
        depth = Value(self.depth)
        cpu.store_elements(
            self.array, height, [*map(Value, saved_variables), Value(Const(return_address, INT))]
        )
        cpu[height] = height.add_without_wrap(len(saved_variables) + 1)
        cpu[depth] = depth.add_without_wrap(1)

    def emit_return(self, cpu: Cpu, likely_targets: Sequence[int]) -> None:
        """Make `cpu` jump to the top frame's return address, predicted to be one of `likely_targets`.

        The step at that address pops the frame.
        """
        return_address = cpu.load_element(self.array, Value(self.height).add_without_wrap(-1)).as_word()
        cpu.jump(return_address, likely_targets[:MAX_PREDICTED_TARGETS])

    def emit_pop(self, cpu: Cpu, saved_variables: Sequence[Var]) -> None:
        """Make `cpu` restore `saved_variables` from the top frame, and remove that frame."""
        height = Value(self.height)
        depth = Value(self.depth)
        frame_size = len(saved_variables) + 1
        for index, variable in enumerate(saved_variables):
            cpu[Value(variable)] = cpu.load_element(self.array, height.add_without_wrap(index - frame_size))
        cpu[height] = height.add_without_wrap(-frame_size)
        cpu[depth] = depth.add_without_wrap(-1)

    def build_backtrace(
        self, values: Sequence[Any], get_layout: FrameLayout, get_call_span: Callable[[int], Span]
    ) -> list[Caller]:
        """Return the backtrace, innermost call first, with consecutive calls from one site merged.

        `get_layout` and `get_call_span` map a return address to its saved variables and to the source of its
        call. If the backtrace is truncated, a last entry without a span counts the omitted calls.
        """
        return_addresses = (address for address, _ in self._walk_frames(values, get_layout))
        return merge_callers(return_addresses, get_call_span, values[self.depth.slot])

    def unwind_stack(
        self, values: Sequence[Any], get_layout: FrameLayout
    ) -> Iterator[tuple[int, Sequence[Any]]]:
        """Yield each return address, innermost first, with a copy of `values` as that caller sees them.

        `get_layout` maps a return address to its saved variables.
        """
        storage: ArrayStorage = values[self.array.slot]
        for return_address, frame_start in self._walk_frames(values, get_layout):
            values = list(values)
            for index, variable in enumerate(get_layout(return_address), frame_start):
                values[variable.slot] = storage.load_value(index)
            yield return_address, values

    def _walk_frames(self, values: Sequence[Any], get_layout: FrameLayout) -> Iterator[tuple[int, int]]:
        """Yield the return address and the starting array index of each frame, innermost first."""
        storage: ArrayStorage = values[self.array.slot]
        height = values[self.height.slot]
        get_cached_layout = cache(get_layout)
        for _ in range(values[self.depth.slot]):
            return_address = storage.load_value(height - 1)
            assert isinstance(return_address, int)
            height -= len(get_cached_layout(return_address)) + 1
            yield return_address, height


def merge_callers(calls: Iterable[int], get_span: Callable[[int], Span], depth: int) -> list[Caller]:
    """Return the backtrace for the innermost `calls` of `depth`, each of which `get_span` locates.

    Consecutive calls from one site are merged, and a last entry without a span counts any omitted calls.
    """
    spans = map(cache(get_span), islice(calls, _MAX_BACKTRACE_FRAMES))
    groups = islice(groupby(spans), _MAX_BACKTRACE_ENTRIES)
    backtrace = [Caller(span, len(list(group))) for span, group in groups]
    omitted_count = depth - sum(caller.times for caller in backtrace)
    if omitted_count > 0:
        backtrace.append(Caller(None, omitted_count))
    return backtrace


def clear_variables(cpu: Cpu, variables: Sequence[Var]) -> None:
    """Make `cpu` set the dead `variables` to 0.

    Native code handles only 64-bit integers, so a stale string in a dead variable would deoptimize it.
    """
    for variable in variables:
        cpu[Value(variable)] = 0
