"""Lifts each system call instruction to one atomic step, and creates the host state of a run.

The step of a site is specialized for the service number that the preceding instructions load. It starts with
a guard on that number, which constant propagation removes, so compiled code holds only the one service. If
the guard fails, compiled code deoptimizes, and the interpreter selects the variant for the actual number.
"""

__lazy_modules__ = ["tickwork.syscalls.arguments"]

from collections.abc import Callable, Iterable, Sequence
from functools import cache
from itertools import islice
from typing import Any

from tickwork.ir.nodes import Const, Expression, Step, StopReason
from tickwork.ir.operations import WORD_MASK, to_word
from tickwork.isa.cpu import Cpu
from tickwork.isa.host import Host, HostState
from tickwork.isa.values import Value
from tickwork.syscalls.arguments import push_arguments
from tickwork.syscalls.clock import read_time
from tickwork.syscalls.convention import Call, Convention, Service
from tickwork.syscalls.devices import Terminal
from tickwork.syscalls.process import HEAP_SEGMENT, Process
from tickwork.syscalls.random_numbers import initialize_generator
from tickwork.syscalls.variables import declare_variables

_MAX_PRECEDING_STEPS = 64
# The prediction for a site whose number is computed. No table has this number.
_UNKNOWN_NUMBER = -1


class SystemCalls:
    """The system calls and devices of one program."""

    def __init__(
        self,
        convention: Convention,
        first_slot: int,
        heap_start: int,
        heap_end: int,
        encoding: str = "utf-8",
        device_base: int = 0xFFFF0000,
    ) -> None:
        """Serve `convention`, with hidden `variables` in the slots from `first_slot`.

        The heap may grow from `heap_start` to `heap_end`. `encoding` is that of the program's text, and
        `device_base` the address of the first device register.
        """
        self.convention = convention
        self.variables = declare_variables(first_slot)
        self.interrupt_requests = self.variables.interrupt_requests
        self.poll_interval = self.variables.poll_interval
        self._heap = range(heap_start & WORD_MASK, heap_end & WORD_MASK)
        self._encoding = encoding
        self._device_base = device_base & WORD_MASK

    def predict_number(self, preceding_steps: Iterable[Step]) -> int:
        """Return the constant that the first of `preceding_steps` to write the number register stores."""
        register = self.convention.registers.number.expression
        for step in islice(preceding_steps, _MAX_PRECEDING_STEPS):
            for variable, value in step.writes:
                if variable == register:
                    return int(value.value) if isinstance(value, Const) else _UNKNOWN_NUMBER
        return _UNKNOWN_NUMBER

    def lift_site(self, create_cpu: Callable[[], Cpu], preceding_steps: Iterable[Step]) -> Step:
        """Return the step of a system call instruction.

        `create_cpu` returns a new builder for that step. `preceding_steps` are those of the instructions
        before it, nearest first, without other system calls.
        """
        services = self.convention.services
        number = self.convention.registers.number

        @cache
        def build_variant(emit: Callable[[Call], None]) -> Step:
            call = self._create_call(create_cpu())
            emit(call)
            return call.cpu.finish()

        @cache
        def build_fast_path_condition(service: Service) -> Expression | None:
            return service.fast_path and service.fast_path.get_condition(call).expression

        def select_variant(evaluate: Callable[[Expression], int]) -> Step:
            service = services.get(evaluate(number.expression), services.unknown_service)
            condition = build_fast_path_condition(service)
            if service.fast_path and condition and evaluate(condition):
                return build_variant(service.fast_path.emit)
            return build_variant(service.emit)

        predicted_number = self.predict_number(preceding_steps)
        predicted = services.get(predicted_number, services.unknown_service)
        call = self._create_call(create_cpu())
        call.cpu.require(number == predicted_number, "the service is not the predicted one")
        if predicted.fast_path:
            call.cpu.require(predicted.fast_path.get_condition(call), "the service needs the host")
            predicted.fast_path.emit(call)
        else:
            predicted.emit(call)
        return call.cpu.finish()._replace(select_variant=select_variant)

    def emit_clock_read(self, cpu: Cpu) -> tuple[Value, Value]:
        """Make `cpu` read the time in milliseconds since 1970, and return its low and high words."""
        results = self._create_call(cpu).call_host(read_time)
        return results.get_word(0), results.get_word(1)

    def create_host_state(self, values: list[Any], host: Host) -> HostState:
        """Initialize the hidden variables in `values`, the arguments and the devices of a run on `host`."""
        variables = self.variables
        host.state.output.encoding = self._encoding
        host.state.log.encoding = self._encoding
        host.state.byte_input.encoding = self._encoding
        memory = host.memory
        assert memory
        terminal = Terminal(host, memory, variables, self._device_base)
        process = Process(host, memory, terminal, self._encoding, self._heap)
        values[variables.process.slot] = process
        values[variables.heap_break.slot] = to_word(self._heap.start)
        values[variables.heap_limit.slot] = to_word(
            max(self._heap.start, min(self._heap.stop, memory.address_space.get_segment(HEAP_SEGMENT).end))
        )
        initialize_generator(process, variables, values)
        if host.arguments or self.convention.uses_linux_stack:
            push_arguments(process, self.convention, values)
        return process

    def poll_devices(self, values: Sequence[Any]) -> StopReason | None:
        """Let the devices of the run with `values` take input. After a stop, the call must be repeated."""
        process: Process = values[self.variables.process.slot]
        return process.terminal.poll_keyboard()

    def read_fields(self, values: Sequence[Any]) -> dict[str, int]:
        """Return the fields that system calls add to the final state of the run with `values`."""
        return {"exit_code": values[self.variables.exit_code.slot]}

    def _create_call(self, cpu: Cpu) -> Call:
        return Call(cpu, self.convention.registers, self.variables)
