"""The state of one run. Runs share none of it."""

__lazy_modules__ = [
    "tickwork.runtime.exceptions",
    "tickwork.runtime.byte_memory",
    "tickwork.runtime.jit_log",
    "tickwork.runtime.number_formats",
]

from copy import copy
from typing import Any

from tickwork.ir.nodes import Code, StopReason
from tickwork.ir.operations import WORD_MASK
from tickwork.ir.stream_formats import PrintFormat
from tickwork.runtime.arrays import ArrayStorage
from tickwork.runtime.byte_input import ByteInput
from tickwork.runtime.byte_memory import ByteMemory
from tickwork.runtime.exceptions import ExceptionDispatcher
from tickwork.runtime.guest_memory import GuestMemory
from tickwork.runtime.integer_memory import IntegerMemory
from tickwork.runtime.jit_log import JitLog
from tickwork.runtime.number_formats import FORMATTERS
from tickwork.runtime.streams import Input, Output


class State:
    """The variables' `values` by slot, the guest memory, the streams and the position of a run."""

    def __init__(
        self, values: list[Any], memory: GuestMemory, input: Input, output: Output, log: Output
    ) -> None:
        """Create the state at address 0, with no limits. `log` receives the output of traced statements."""
        self.values = values
        self.memory = memory
        self.input = input
        self.output = output
        self.log = log
        self.byte_input = ByteInput(input, output, log)
        self.integer_memory = IntegerMemory((), 0)
        self.jit_log: JitLog | None = None
        self.exception_dispatcher: ExceptionDispatcher | None = None
        self.address = 0
        self.steps = 0
        self.max_steps: int | None = None
        # The step count of the next checkpoint, at which every tier pauses as it does at `max_steps`.
        self.checkpoint_step: int | None = None
        # Whether a loop accelerator may predict a stop that lies beyond `checkpoint_step`.
        self.allows_predictions = True
        # The address of the previous step. Compiled code sets it only at an indirect jump or a program exit.
        self.previous_address: int | None = None
        # The address that the interpreter loaded or stored last.
        self.last_memory_address = 0

    @property
    def arrays(self) -> list[ArrayStorage]:
        """The storage of every IR array."""
        return [value for value in self.values if isinstance(value, ArrayStorage)]

    @property
    def steps_to_limit(self) -> int | None:
        """The number of steps up to the step limit or the next checkpoint, if there is either."""
        end = self.max_steps
        if end is None or (self.checkpoint_step is not None and self.checkpoint_step < end):
            end = self.checkpoint_step
        return None if end is None else end - self.steps

    @property
    def steps_to_interrupt(self) -> int | None:
        """The number of steps before the interpreter must poll devices or deliver an interrupt, if ever."""
        dispatcher = self.exception_dispatcher
        return None if dispatcher is None else dispatcher.count_compilable_steps(self.steps, self.values)

    @property
    def step_budget(self) -> int | None:
        """The number of steps that compiled code or a loop accelerator may execute, if that is bounded."""
        budget = self.steps_to_interrupt
        return self.steps_to_limit if budget is None else self.clamp_to_limit(budget)

    @property
    def may_predict_stop(self) -> bool:
        """Whether an infinite loop, or an integer that will be too large, is to be reported in advance."""
        if self.max_steps is not None or self.steps_to_interrupt is not None:
            return False
        return self.allows_predictions or self.checkpoint_step is None

    def clamp_to_limit(self, steps: int) -> int:
        """Return the minimum of `steps` and `steps_to_limit`."""
        limit = self.steps_to_limit
        return steps if limit is None else min(steps, limit)

    def clamp_to_budget(self, steps: int) -> int:
        """Return the minimum of `steps` and the step budget."""
        budget = self.step_budget
        return steps if budget is None else min(steps, budget)

    def has_step_budget(self, code: Code) -> bool:
        """Return whether `steps_to_limit` allows the interpreter the next step of `code`."""
        cost = code.get_step(self.address).cost
        return self.clamp_to_limit(cost) == cost

    def create_fork(self) -> State:
        """Return a copy on which pure steps can be executed without affecting this state."""
        forked = copy(self)
        forked.values = list(self.values)
        forked.integer_memory = self.integer_memory.create_fork()
        forked.jit_log = None
        forked.checkpoint_step = None
        return forked

    def print_formatted(
        self, format: PrintFormat, value: int, byte_count: int | None, text: str
    ) -> StopReason | None:
        """Execute the `Print` whose fields are `format`, `value`, `byte_count` and `text`.

        Nothing is written if memory faults, or if the output would exceed its limit.
        """
        data: bytes | StopReason
        if format is PrintFormat.MEMORY:
            memory = self.memory
            assert isinstance(memory, ByteMemory)
            data = (
                memory.read_c_string(value)
                if byte_count is None
                else memory.read_bytes(value, byte_count & WORD_MASK)
            )
        else:
            data = FORMATTERS[format](value)
        if isinstance(data, StopReason):
            return data
        return None if self.output.write_bytes(data + text.encode()) else self.output.limit_stop

    def finish_output(self) -> None:
        """Flush the output and the log at the end of the run, with any incomplete character."""
        self.output.finish_character()
        self.log.finish_character()
        self.flush()

    def flush(self) -> None:
        """Flush the output and the log."""
        self.output.flush()
        self.log.flush()
