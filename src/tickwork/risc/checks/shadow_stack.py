"""The call checker's stack, whose frames record each active call and the registers that it must preserve.

The frames above the outermost few form a ring buffer, so neither a deep recursion nor calls that never return
can overflow it. A frame that has been overwritten is unknown, and its return is not checked.
"""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from tickwork.instruments.instrumentation import StepInstrumenter
from tickwork.ir.nodes import Var
from tickwork.ir.operations import WORD, to_word
from tickwork.isa.frames import VariableTable
from tickwork.isa.values import Value
from tickwork.runtime.arrays import ArrayStorage, MemoryQuota
from tickwork.runtime.interpreter import evaluate_before_step

# The call index of the bottom frame, which stands for the start of the program.
NO_CALL = -1

_OUTERMOST_FRAME_COUNT = 16
_BYTES_PER_ELEMENT = 8
_WORD_BITS = 32


class SavedRegister(NamedTuple):
    """The value of a register, and the number of the instruction that wrote it."""

    value: Value
    writer: Value


class SymbolicFrame(NamedTuple):
    """A frame as a step sees it. `return_address` is a step address."""

    call_index: Value
    return_address: Value
    registers: dict[Var, SavedRegister]


class Frame(NamedTuple):
    """A frame of a stopped run. `return_address` is a step address."""

    call_index: int
    return_address: int
    stack_pointer: int


class ShadowStack:
    """Emits the pushes and pops, and reads the frames from the variable `values` of a stopped run."""

    def __init__(self, variables: VariableTable, registers: Sequence[Var], max_elements: int) -> None:
        """Add the stack to `variables`. A frame saves `registers`, of which the stack pointer is the first.

        The ring buffer has at most `max_elements` 64-bit elements.
        """
        self._registers = registers
        # A word shares an element with its writer, and a wider register takes two.
        self._frame_size = 1 + sum(1 if register.type is WORD else 2 for register in registers)
        self._ring_size = 1 << (max_elements // self._frame_size).bit_length() - 1
        capacity = (_OUTERMOST_FRAME_COUNT + self._ring_size) * self._frame_size
        self._array = variables.add_array("shadow stack", capacity)
        self.depth = variables.add_variable("shadow_depth", WORD)
        # How many frames from the top are known.
        self.known_count = variables.add_variable("known_frame_count", WORD)
        self._start_of_level = self._compute_start(Value(Var("level", 0, WORD))).expression

    def initialize_stack(self, values: list[Any], exit_address: int) -> None:
        """Store a stack in `values` whose bottom frame returns to the step at `exit_address`."""
        storage = values[self._array.slot] = ArrayStorage(self._array)
        storage.quota = MemoryQuota(_BYTES_PER_ELEMENT * self._array.capacity)
        header = NO_CALL << _WORD_BITS | exit_address % 2**_WORD_BITS
        storage.store_values(0, header, *[0] * (self._frame_size - 1))
        values[self.known_count.slot] = 1

    def emit_push(self, step: StepInstrumenter, frame: SymbolicFrame, condition: Value) -> None:
        """Make `step` push `frame` if `condition` holds."""
        depth = Value(self.depth)
        known_count = Value(self.known_count)
        elements = [frame.return_address.pack_with_high(frame.call_index)]
        for register in self._registers:
            value, writer = frame.registers[register]
            if register.type is WORD:
                elements.append(value.pack_with_high(writer))
            else:
                elements += value, writer.as_integer()
        step.store_elements(self._array, self._compute_start(depth + 1), elements)
        step[depth] = condition.select(depth + 1, depth)
        # One frame of the ring stays dead, because the store above precedes the step's commit.
        has_room = known_count < self._ring_size - 1
        step[known_count] = (condition & has_room).select(known_count + 1, known_count)

    def emit_top_load(self, step: StepInstrumenter) -> SymbolicFrame:
        """Make `step` load the top frame, and return it."""
        start = self._compute_start(Value(self.depth))
        elements = (step.load_element(self._array, start + offset) for offset in range(self._frame_size))
        header = next(elements)
        registers = {}
        for register in self._registers:
            element = next(elements)
            if register.type is WORD:
                registers[register] = SavedRegister(element.as_word(), element.get_high_word())
            else:
                registers[register] = SavedRegister(element, next(elements).as_word())
        return SymbolicFrame(header.get_high_word(), header.as_word(), registers)

    def emit_pop(self, step: StepInstrumenter, condition: Value) -> None:
        """Make `step` pop the top frame if `condition` holds. The bottom frame stays."""
        for counter in map(Value, (self.depth, self.known_count)):
            step[counter] = (condition & (counter != 0)).select(counter - 1, counter)

    def count_known_frames(self, values: Sequence[Any]) -> int:
        """Return how many frames from the top of the stack in `values` are known."""
        known_count: int = values[self.known_count.slot]
        return known_count

    def iterate_known_frames(self, values: Sequence[Any]) -> Iterator[Frame]:
        """Yield the known frames in `values`, innermost first."""
        depth = values[self.depth.slot]
        for level in range(depth, depth - self.count_known_frames(values), -1):
            yield self._read_frame(values, level)

    def list_outermost_calls(self, values: Sequence[Any]) -> list[Frame]:
        """Return the frames of the calls in `values` that the ring never overwrites, innermost first."""
        first_level = min(values[self.depth.slot], _OUTERMOST_FRAME_COUNT - 1)
        return [self._read_frame(values, level) for level in range(first_level, 0, -1)]

    def _read_frame(self, values: Sequence[Any], level: int) -> Frame:
        """Return the frame in `values` at the depth `level`."""
        start = evaluate_before_step(self._start_of_level, [to_word(level)])
        header, stack_pointer = values[self._array.slot].elements[start : start + 2]
        return Frame(header >> _WORD_BITS, to_word(header), to_word(stack_pointer))

    def _compute_start(self, level: Value) -> Value:
        """Return the index of the first element of the frame at the depth `level`."""
        ring_index = _OUTERMOST_FRAME_COUNT + (level - _OUTERMOST_FRAME_COUNT & self._ring_size - 1)
        return level.is_less_unsigned(_OUTERMOST_FRAME_COUNT).select(level, ring_index) * self._frame_size
