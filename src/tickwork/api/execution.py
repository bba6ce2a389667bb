"""One execution of a program, from its settings to its result.

It combines the state, the executor and the machine's host state, and translates stop reasons into diagnostics
with source locations. `Program.run`, the debugger and the grader each drive one.
"""

__lazy_modules__ = [
    "datetime",
    "tickwork.isa.functions",
    "tickwork.api.profile",
    "tickwork.api.tracer",
    "tickwork.runtime.byte_memory",
]

import os
import time
from collections.abc import Callable
from contextlib import nullcontext
from datetime import UTC, datetime
from functools import cached_property, partial
from typing import TYPE_CHECKING

from tickwork import limits
from tickwork.api.initial_state import (
    InputSource,
    Settings,
    check_settings,
    create_initial_state,
    resolve_allowed_directory,
)
from tickwork.api.instrumented_program import InstrumentedProgram
from tickwork.api.profile import Profile
from tickwork.api.result import MemoryView, Result, map_large_integers
from tickwork.api.tracer import TracedStep, Tracer
from tickwork.engine.engines import Engine
from tickwork.engine.executor import Executor
from tickwork.errors import parse_choice
from tickwork.ir.nodes import Status, StopReason
from tickwork.isa.functions import ActiveCall, Call, CallContext
from tickwork.isa.host import Host, RecordReplay
from tickwork.runtime.byte_memory import ByteMemory
from tickwork.runtime.streams import Output
from tickwork.support.allocation import LONG_PROGRAM_STEPS, suspend_gc
from tickwork.support.integers import to_printable_integer
from tickwork.syntax.diagnostics import Diagnostic, Severity
from tickwork.syntax.source import Span

if TYPE_CHECKING:
    from tickwork.risc.checks.call_reports import CallReporter

HOST_OUT_OF_MEMORY = StopReason(Status.LIMIT, "this computer has no more memory for the program")


def _convert_to_milliseconds(moment: datetime) -> int:
    """Return the milliseconds from 1970 to `moment`. A time without a zone is UTC, on every computer."""
    return round(moment.replace(tzinfo=moment.tzinfo or UTC).timestamp() * 1000)


class Execution:
    """The state, the executor and the diagnostics of one run."""

    def __init__(
        self,
        program: InstrumentedProgram,
        diagnostics: list[Diagnostic],
        settings: Settings,
        input: InputSource,
        output: Output,
        log: Output,
        record_or_replay: RecordReplay = lambda kind, action: action(),
    ) -> None:
        """Prepare to run `program` with `settings`, and the streams `input`, `output` and `log`.

        `diagnostics` are the assembler's warnings. Every nondeterministic host action is passed to
        `record_or_replay`, which by default just performs it. Raise `UsageError` for an invalid setting.
        """
        check_settings(settings)
        self.instrumented_program = program
        self.assembly = program.assembly
        seed = settings.get("seed")
        self.seed = int.from_bytes(os.urandom(4)) if seed is None else seed
        state, initialized_registers = create_initial_state(program, self.seed, settings, input, output, log)
        self.state = state
        self.diagnostics = [
            warning for warning in diagnostics if warning.uninitialized_variable not in initialized_registers
        ]
        engine = Engine(parse_choice("engine", settings.get("engine", "auto"), tuple(Engine)))
        max_memory = settings.get("max_memory", limits.DEFAULT_MEMORY_BYTES)
        self.executor = Executor(self.assembly, program.get_code_variant(), state, engine, max_memory)
        # The addresses at which the sanitizer has issued a warning. Each is reported once.
        self.warned_addresses = frozenset[int]()
        fixed_time = settings.get("clock")

        def read_clock() -> tuple[int, ...]:
            """Return the year, month, day, hour, minute and second."""
            return (fixed_time.timetuple() if fixed_time else time.localtime())[:6]

        host = Host(
            partial(state.input.read_line, state.flush),
            output.write_or_stop,
            log.write_or_stop,
            self.diagnostics.append,
            max_memory,
            resolve_allowed_directory(settings.get("allow_dir")),
            settings.get("facilities") or {},
            partial(record_or_replay, "clock", read_clock),
            record_or_replay,
            state,
            self.seed,
            settings.get("arguments") or (),
            _convert_to_milliseconds(fixed_time) if fixed_time else None,
            settings.get("user_interface"),
            # The first test spares a word-addressed run the import of `ByteMemory`.
            state.memory if self.assembly.address_space and isinstance(state.memory, ByteMemory) else None,
        )
        self.host_state = self.assembly.loader.create_host_state(state.values, host)
        call = settings.get("call")
        self.call = None if call is None else self._start_call(call, initialized_registers)

    def _start_call(self, call: Call, preset_names: set[str]) -> ActiveCall:
        """Pass the arguments of `call`. The settings have set the registers `preset_names`."""
        active_call = self.assembly.start_call(call, CallContext(self.state, self.seed, preset_names))
        if sanitizer := self.instrumented_program.sanitizer:
            for register in active_call.initialized_registers:
                self.state.values[sanitizer.get_shadow_variables(register).mask.slot] = 0
        return active_call

    @cached_property
    def call_reporter(self) -> CallReporter | None:
        """Explains the findings of the call checker, if the program has one."""
        checker = self.instrumented_program.call_checker
        if checker is None:
            return None
        # Pyodide has no lazy imports, and most runs do not need this module.
        from tickwork.risc.checks.call_reports import CallReporter

        return CallReporter(checker, self.state)

    @property
    def address(self) -> int | None:
        """The address of the next step, or of the step that left the program. None without instructions."""
        state = self.state
        address = state.address if 0 <= state.address < len(self.assembly) else state.previous_address
        return address if self.assembly.instructions else None

    def advance_slice(self) -> StopReason | None:
        """Run one slice, and return the stop reason, if any. Using an uninitialized value is a fault."""
        stop = self.run_slice()
        if stop is None or stop.status is not Status.PAUSED:
            return stop
        fault = self.handle_sanitizer_pause(stop)
        if fault is None:
            self.executor.switch_code(
                self.instrumented_program.get_code_variant(warned_addresses=self.warned_addresses)
            )
        return fault

    def run_slice(self) -> StopReason | None:
        """Run one slice, and return its stop reason unprocessed, even if an instrument has paused."""
        # Lifting a long program allocates many long-lived objects, which the collector would keep scanning.
        with suspend_gc() if len(self.assembly) > LONG_PROGRAM_STEPS else nullcontext():
            return self.executor.advance_slice()

    def handle_sanitizer_pause(self, pause: StopReason) -> StopReason | None:
        """Return the fault for the `pause` of the sanitizer or the call checker, or record its warning."""
        if self.call_reporter and (breach := self.call_reporter.create_fault(pause)):
            return breach
        assert self.instrumented_program.sanitizer
        fault = self.instrumented_program.sanitizer.create_fault(pause)
        if fault is None and self.state.address not in self.warned_addresses:
            self.warned_addresses |= {self.state.address}
            self.diagnostics.append(self.create_diagnostic(pause, "warning"))
        return fault

    def create_trace_callback(self, trace: Callable[[TracedStep], object]) -> Callable[[int], None]:
        """Return a value for `Executor.after_step` that passes each executed instruction to `trace`."""
        tracer = Tracer(self.assembly, self.state)

        def trace_step(address: int) -> None:
            if traced_step := tracer.describe_step(address):
                trace(traced_step)
            self.state.flush()

        return trace_step

    def describe_address(self, address: int) -> str:
        """Return the source location of the step at `address`, for the JIT log."""
        if not 0 <= address < len(self.assembly):
            return "outside the program"
        span, _ = self.assembly.get_source_location(self.assembly.get_instruction_index(address))
        debug_info = self.assembly.debug_info
        if span.source.is_generated and (pc := debug_info.get_pc(address)) is not None:
            return debug_info.format_memory_address(pc)
        return f"{span.source.name}:{span.line}"

    def create_diagnostic(self, stop: StopReason, severity: Severity) -> Diagnostic:
        """Return a diagnostic of `severity` for `stop`, at the current instruction and with its callers."""
        if self.address is None:
            return Diagnostic(severity, stop.reason, Span(self.assembly.source, 0, 0), stop.hint)
        span, macro_call = self.assembly.get_source_location(
            self.assembly.get_instruction_index(self.address)
        )
        if self.call_reporter:
            callers = self.call_reporter.create_backtrace()
        else:
            callers = self.assembly.debug_info.create_backtrace(self.state.values)
        return Diagnostic(severity, stop.reason, span, stop.hint, macro_call, callers=callers)

    def create_stop_diagnostic(self, stop: StopReason) -> Diagnostic:
        """Return the diagnostic for a run that has ended with `stop`, and has not halted."""
        return self.create_diagnostic(stop, "note" if stop.status is Status.INTERRUPTED else "error")

    def create_profile(self) -> Profile | None:
        """Return the execution counts so far, or None if the run is not profiled."""
        if self.instrumented_program.profiler is None:
            return None
        values = self.state.values
        models = self.instrumented_program.models
        counts = self.instrumented_program.profiler.get_execution_counts(values)
        return Profile(self.assembly, counts, models.read_instruction_counts(values) if models else {})

    def create_result(self, stop: StopReason, output: str, log: str) -> Result:
        """Return the result of a run that has ended with `stop`, and has written `output` and `log`."""
        state = self.state
        sanitizer = self.instrumented_program.sanitizer
        models = self.instrumented_program.models
        diagnostics = list(self.diagnostics)
        if stop.status is not Status.HALTED:
            diagnostics.append(self.create_stop_diagnostic(stop))
        final_state = self.assembly.final_state.read_fields(state.values, state.address)
        if self.call and stop.status is Status.HALTED:
            if breach := self.call.find_breach(stop):
                stop = breach.fault
                diagnostic = self.create_stop_diagnostic(stop)
                if breach.instruction_index is not None:
                    span, macro_call = self.assembly.get_source_location(breach.instruction_index)
                    diagnostic = Diagnostic("error", stop.reason, span, stop.hint, macro_call)
                diagnostics.append(diagnostic)
            else:
                final_state |= self.call.read_fields(final_state)
        return Result(
            status=stop.status,
            steps=to_printable_integer(state.steps),
            output=output,
            seed=to_printable_integer(self.seed),
            reason=stop.reason,
            diagnostics=diagnostics,
            state=map_large_integers(to_printable_integer, final_state),
            memory=MemoryView(state.memory, has_shadow_memory=sanitizer is not None),
            # A run may have been moved back to a checkpoint.
            native_steps=min(self.executor.native_steps, state.steps),
            log=log,
            profile=self.create_profile(),
            models=models.read_results(state.values) if models else {},
            model_settings=models.settings if models else None,
            garbage=frozenset(sanitizer.list_uninitialized_registers(state.values) if sanitizer else ()),
        )
