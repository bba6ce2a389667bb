"""Moves a run to any execution point: forward by executing, and backward by replaying from a snapshot.

An operation that may take long is a generator that yields between time slices. It yields `NO_INPUT_YET` while
it is blocked on input, and None otherwise.

Flags are transient variables, and compiled code omits a write to a flag that no successor reads. To show a
flag's true value, the engine lets the interpreter execute the last step before every stop.
"""

from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import contextmanager
from time import perf_counter
from typing import TYPE_CHECKING, NamedTuple, cast

from tickwork import limits
from tickwork.api.execution import Execution
from tickwork.api.initial_state import InputSource, Settings
from tickwork.api.instrumented_program import InstrumentedProgram, parse_models
from tickwork.api.program import Program
from tickwork.api.replay_log import INPUT, ReplayLog
from tickwork.api.tracer import TracedStep
from tickwork.debugger.history import ExecutionPoint, History, Snapshot
from tickwork.debugger.key_log import KeyLog
from tickwork.debugger.transcript import Transcript
from tickwork.instruments.calls import CallTracker
from tickwork.instruments.counters import add_counter_increment
from tickwork.instruments.instrumentation import STOP_CONDITION_MET, InstrumentationPass
from tickwork.ir.nodes import Read, Status, Step, StopReason
from tickwork.ir.operations import INT
from tickwork.isa.assembly import Assembly
from tickwork.runtime.interpreter import interpret_step
from tickwork.runtime.streams import NO_INPUT_YET, Output
from tickwork.support.allocation import suspend_gc
from tickwork.syntax.diagnostics import Diagnostic

if TYPE_CHECKING:
    from tickwork.debugger.executable_info import ExecutableInfo
    from tickwork.runtime.byte_memory import ByteMemory

# A resumable operation, which yields after each time slice and finally returns a `T`.
type Slices[T] = Generator[StopReason | None, None, T]

# Snapshots are taken between slices, so these two bound the replay time of a step back.
_MIN_CHECKPOINT_INTERVAL_SECONDS = 0.008
_MAX_NATIVE_SLICE_STEPS = 2**23
# The interval is at least this multiple of the time that the last snapshot took.
_CHECKPOINT_INTERVAL_FACTOR = 8
# A slice that took longer was blocked on input, which a replay is not.
_MAX_SLICE_SECONDS = 0.1
# How many breakpoints can skip their hits in compiled code at one time.
_COUNTDOWN_COUNT = 4


class Assignment(NamedTuple):
    """A value that the user set. Every replay that passes `point` executes `step` again."""

    point: ExecutionPoint
    step: Step
    # The identity of the location that was assigned, and the call depth if that is a local.
    location_key: tuple[object, int | None]
    # The address at which the run continues, if the program counter was assigned.
    target_address: int | None = None


class ReplayEngine:
    """Executes `program` with record and replay, and takes the snapshots that seeking needs."""

    def __init__(
        self,
        program: Program,
        settings: Settings,
        input: InputSource,
        output: Transcript,
        log: Transcript,
        trace: Callable[[TracedStep], object] | None,
    ) -> None:
        self._program = program
        self.settings = settings
        # Incremented whenever steps that have already run may turn out differently.
        self.history_version = 0
        self._output = output
        self._log = log
        self._trace = trace
        self._replay_log = ReplayLog()
        self.capabilities = program.capabilities
        self.assembly = program.assembly.copy_for_debugging()
        self.executable = _create_executable_info(self.assembly)
        self.assignments: list[Assignment] = []
        self._key_log = KeyLog()
        # If set, an interactive slice ends at the next multiple of this number of steps.
        self.max_slice_steps: int | None = None
        # For each address at which the sanitizer reported an uninitialized value, the point of the report.
        self._sanitizer_reports: dict[int, ExecutionPoint] = {}
        # The addresses at which that report was only a warning, which is never repeated.
        self._warned_use_addresses = frozenset[int]()
        # The warnings of the execution that `restart_with_settings` replaced.
        self._earlier_warnings: list[Diagnostic] = []
        self._create_execution(settings, input)
        self.initial_point = self.current_point
        self.furthest_point = self.current_point
        self._intercept_input()
        self.history = History(self._take_snapshot())

    @suspend_gc()
    def _create_execution(self, settings: Settings, input: InputSource) -> None:
        """Instrument the program and create its initial state."""
        assembly = self.assembly
        tuning = self._program.tuning
        tuning = tuning._replace(native_slice_steps=min(tuning.native_slice_steps, _MAX_NATIVE_SLICE_STEPS))
        self.instrumented_program = instrumented_program = InstrumentedProgram(
            assembly,
            tuning,
            settings.get("sanitize", True),
            settings.get("profile", False),
            parse_models(settings),
            settings.get("check_calls", False),
        )
        self._zero_cost_counter = counter = instrumented_program.variables.add_variable(
            "zero_cost_steps", INT
        )
        instrumented_program.passes.append(
            lambda step: step if step.cost else add_counter_increment(step, counter)
        )
        # Compiled code cannot count the hit of an instruction that enters the exception handler.
        has_handler = self.executable and self.executable.assembly.steps.has_exceptions
        self.countdown_variables = [
            instrumented_program.variables.add_variable(f"countdown_{index}", INT)
            for index in range(0 if has_handler else _COUNTDOWN_COUNT)
        ]
        abi = self.executable.abi if self.executable else None
        self.call_tracker = (
            CallTracker(
                assembly,
                instrumented_program.variables,
                abi.return_address if abi else None,
                abi.stack_pointer if abi else None,
            )
            if assembly.control_flow.inferred_call_sites
            else None
        )
        if self.call_tracker:
            instrumented_program.passes.append(self.call_tracker.instrument_step)
        self.depth_variable = self.call_tracker.depth if self.call_tracker else assembly.call_depth_variable
        self.flags = [variable for variable in assembly.variables if variable.transient]
        self._flag_copies = [
            (instrumented_program.variables.add_variable(f"last_{flag.name}", flag.type), flag)
            for flag in self.flags
        ]
        if self.flags:
            # A step that blocks on input stops the run without a chance to replay its predecessor.
            instrumented_program.passes.append(
                lambda step: self._keep_flags_live(step) if _reads_input(step) else step
            )

        output = Output(self._output.append_text, settings.get("max_output"))
        log = Output(self._log.append_text, settings.get("max_output"))
        self.execution = Execution(
            instrumented_program,
            self._program.diagnostics,
            settings,
            input,
            output,
            log,
            self._replay_log.record_or_replay,
        )
        self.state = self.execution.state
        self.initial_stack_pointer: int = self.state.values[abi.stack_pointer.slot] if abi else 0
        if self.call_tracker:
            self.call_tracker.initialize_stack(self.state.values)
        self._after_step = self._trace and self.execution.create_trace_callback(self._trace)
        # Why the run has terminated, as long as the current point is its end.
        self.termination: StopReason | None = None
        # The last point at which the flags were known to be exact.
        self._exact_flags_point: ExecutionPoint | None = self.current_point
        self._base_snapshot: Snapshot | None = None
        self._seconds_since_checkpoint = 0.0
        self._snapshot_seconds = 0.0

    def _intercept_input(self) -> None:
        """Route the input through the replay log, and echo it in the output transcript."""
        stream = self.state.input
        reader = stream.reader
        error_handler = stream.error_handler

        def read_input() -> str | None:
            text = self._replay_log.record_or_replay(INPUT, reader)
            if text:
                self._output.add_annotation("input", text)
            return text

        def report_invalid_input(problem: str) -> None:
            self._output.add_annotation("note", f"{problem}; try again")
            if error_handler and self.current_point >= self.furthest_point:
                error_handler(problem)

        stream.reader = read_input
        if error_handler:
            stream.error_handler = report_invalid_input

    @property
    def current_point(self) -> ExecutionPoint:
        return ExecutionPoint(self.state.steps, self.state.values[self._zero_cost_counter.slot])

    @property
    def next_step(self) -> Step | None:
        """The uninstrumented step at the current point, if there is one."""
        address = self.state.address
        if self.termination or not 0 <= address < len(self.assembly):
            return None
        return self.assembly.get_step(address)

    @property
    def warnings(self) -> list[Diagnostic]:
        """All warnings so far, without those that the replay after a restart has repeated."""
        earlier = self._earlier_warnings
        return earlier + [warning for warning in self.execution.diagnostics if warning not in earlier]

    def seek_to(self, point: ExecutionPoint) -> Slices[StopReason | None]:
        """Go to `point`. Return the stop reason if the run terminates before it."""
        snapshot = self.history.find_latest(
            ExecutionPoint.after_steps(point.steps - 1) if self.flags else point
        )
        needs_flags = point.steps == self.state.steps and self._has_stale_flags()
        if point < self.current_point or snapshot.point > self.current_point or needs_flags:
            self._restore_snapshot(snapshot)
        return (yield from self.run_until(point))

    def refresh_flags(self) -> Slices[None]:
        """Replay to the current point if compiled code may have omitted a write to a flag."""
        if self._has_stale_flags():
            yield from self.seek_to(self.current_point)

    def run_until(
        self,
        point: ExecutionPoint | None,
        get_conditions: Callable[[], Sequence[InstrumentationPass]] = tuple,
        is_interactive: bool = False,
    ) -> Slices[StopReason | None]:
        """Run forward to `point`, or without a bound if it is None.

        Return `STOP_CONDITION_MET` if one of the conditions from `get_conditions` triggers.
        If `is_interactive`, steps are traced, and a sanitizer report is a stop instead of a warning.
        """
        while not self.termination and not (point and self._has_reached(point)):
            start = self.current_point
            targets = [assignment.point for assignment in self.assignments if assignment.point > start]
            if key_point := self._key_log.find_next_point(start):
                targets.append(key_point)
            if is_interactive and (slice_steps := self.max_slice_steps):
                targets.append(ExecutionPoint.after_steps((start.steps // slice_steps + 1) * slice_steps))
            if point:
                targets.append(point)
            stop = self._run_slice(min(targets, default=None), get_conditions(), is_interactive)
            if stop and stop.status is not Status.WAITING:
                return stop
            yield stop if stop is NO_INPUT_YET else None
        return self.termination

    def execute_step(self, is_interactive: bool = False) -> Slices[StopReason | None]:
        """Execute one IR step, ignoring any stop condition on it."""
        start = self.current_point
        while not self.termination and self.current_point == start:
            stop = self._run_slice(start, (), is_interactive)
            if stop and stop.status is not Status.WAITING:
                return stop
            if stop is NO_INPUT_YET:
                yield stop
        return self.termination

    def run_to_instruction_boundary(self) -> Slices[StopReason | None]:
        """Execute the hidden steps that precede the next instruction."""
        while (step := self.next_step) is None or not self.assembly.is_instruction(step.address):
            if stop := (yield from self.execute_step()):
                return stop
        return None

    @property
    def byte_memory(self) -> ByteMemory:
        """The memory of a program with an `executable`."""
        return cast("ByteMemory", self.state.memory)

    @contextmanager
    def record_memory_accesses(self) -> Iterator[list[tuple[range, bool]]]:
        """Yield a list that receives the byte addresses of each interpreted access, and whether it stores."""
        accesses: list[tuple[range, bool]] = []
        if self.executable is None:
            yield accesses
            return
        self.byte_memory.access_log = accesses
        try:
            yield accesses
        finally:
            self.byte_memory.access_log = None

    def add_assignment(self, assignment: Assignment) -> StopReason | None:
        """Execute `assignment`, which must be idempotent, and discard the recording of later points."""
        if stop := self._execute_assignment(assignment):
            return stop
        self.assignments.append(assignment)
        self.discard_future()
        return None

    def add_key_press(self, key_code: int) -> None:
        """Press `key_code` on the keyboard, and discard the recording of later points."""
        if self.current_point < self.furthest_point:
            self.discard_future()
        self._key_log.append_key(self.current_point, key_code)
        self._deliver_keys()

    def restart_run(self, keeps_input: bool) -> None:
        """Return to the initial point, and discard the recording, except for the input if `keeps_input`."""
        if self.executable:
            # The new run opens its own files.
            self.execution.host_state.close()
        self.assignments = []
        self._key_log = KeyLog()
        self._restore_snapshot(self.history.find_latest(self.initial_point))
        self.discard_future()
        if not keeps_input:
            self._replay_log.discard_input()

    def _restore_snapshot(self, snapshot: Snapshot) -> None:
        snapshot.restore_state()
        self._base_snapshot = snapshot
        self._seconds_since_checkpoint = 0.0
        self.termination = None
        self._exact_flags_point = self.initial_point
        self._apply_assignments()

    def discard_future(self) -> None:
        """Discard all that was recorded of the points after the current one."""
        self.history_version += 1
        point = self.furthest_point = self.current_point
        self.assignments = [assignment for assignment in self.assignments if assignment.point <= point]
        self._key_log.discard_after(point)
        self._sanitizer_reports = {
            address: reported for address, reported in self._sanitizer_reports.items() if reported < point
        }
        self.history.discard_from(point)
        self._replay_log.truncate_log()
        self._output.discard_future()
        self._log.discard_future()

    def restart_with_settings(self, changes: Settings) -> Slices[None]:
        """Replay to the current point with the instruments in `changes`. The log and the assignments stay."""
        # A run that has terminated may have ended in zero-cost steps.
        target = ExecutionPoint.after_steps(self.state.steps) if self.termination else self.current_point
        self._earlier_warnings = self.warnings
        self.history.find_latest(self.initial_point).restore_state()
        self.settings = {**self.settings, **changes, "seed": self.execution.seed}
        self._create_execution(self.settings, self.state.input)
        self.history_version += 1
        self.history = History(self._take_snapshot())
        self._apply_assignments()
        yield from self.run_until(target)

    def release_snapshots(self) -> None:
        """Free all snapshots but the initial one. A later replay takes new ones."""
        self.history.discard_from(self.initial_point)
        self._base_snapshot = None

    def close_channels(self) -> None:
        self._replay_log.truncate_log()
        self.execution.host_state.close()

    def _has_reached(self, point: ExecutionPoint) -> bool:
        """Return whether the run is at or after `point`, or would pass it with the next step."""
        step = self.next_step
        return self.current_point >= point or (
            step is not None and self.state.steps + step.cost > point.steps
        )

    def _has_stale_flags(self) -> bool:
        if not self.flags or self.termination or self.current_point == self._exact_flags_point:
            return False
        return not (self.next_step and _reads_input(self.next_step))

    def _keep_flags_live(self, step: Step) -> Step:
        """Return `step` with a read of every flag, so that its predecessors cannot omit their writes."""
        return step._replace(writes=tuple(dict([*step.writes, *self._flag_copies]).items()))

    def _run_slice(
        self, target: ExecutionPoint | None, conditions: Sequence[InstrumentationPass], is_interactive: bool
    ) -> StopReason | None:
        """Run one time slice toward `target`, or a single step if `target` is too close for a slice."""
        execution = self.execution
        state = self.state
        start = self.current_point
        start_time = perf_counter()
        # Without recent snapshots, the replay in `refresh_flags` would take too long.
        keeps_flags = bool(self.flags) and not self._can_checkpoint()
        if keeps_flags:
            conditions = (*conditions, self._keep_flags_live)
        execution.executor.switch_code(
            self.instrumented_program.get_code_variant(
                self._get_unchecked_addresses(is_interactive), execution.warned_addresses, conditions
            )
        )
        execution.executor.after_step = self._after_step if is_interactive else None
        state.max_steps = step_limit = self._get_step_limit(target)
        if step_limit is None or (
            state.steps <= step_limit and not self._has_reached(ExecutionPoint.after_steps(step_limit))
        ):
            stop = execution.run_slice()
        else:
            state.max_steps = None
            stop = execution.executor.run_single_step()
            state.flush()
            keeps_flags = True

        self.furthest_point = max(self.furthest_point, self.current_point)
        if stop and (stop.status is Status.HALTED or stop.hangs):
            self.termination = stop
            state.finish_output()
        elif self.current_point != start:
            if keeps_flags:
                self._exact_flags_point = self.current_point
            self._apply_assignments()
            self._checkpoint_if_due(start, min(perf_counter() - start_time, _MAX_SLICE_SECONDS))
        if stop and stop.status is Status.PAUSED and stop != STOP_CONDITION_MET:
            return self._handle_sanitizer_stop(stop, is_interactive)
        return stop

    def _get_step_limit(self, target: ExecutionPoint | None) -> int | None:
        """Return the step count up to which whole slices may run on the way to `target`."""
        if target is None:
            return None
        # A slice also executes the zero-cost steps after its limit, and `target` may lie among those.
        if self.flags or target != ExecutionPoint.after_steps(target.steps):
            return target.steps - 1
        return target.steps

    def _get_unchecked_addresses(self, is_interactive: bool) -> frozenset[int]:
        """Return the addresses at which the sanitizer has already reported, and must not stop again."""
        reports = self._sanitizer_reports.items()
        return self._warned_use_addresses.union(
            address for address, point in reports if not is_interactive or point <= self.current_point
        )

    def _handle_sanitizer_stop(self, stop: StopReason, is_interactive: bool) -> StopReason | None:
        """Record the sanitizer's `stop`. Return it if `is_interactive`, and otherwise add a warning.

        A byte-addressed machine defines unwritten values as 0, so there their use is always a warning.
        """
        execution = self.execution
        is_call_breach = execution.call_reporter and execution.call_reporter.create_fault(stop)
        report = execution.handle_sanitizer_pause(stop)
        if not report:
            return None
        if self.executable and not is_call_breach:
            self._warned_use_addresses |= {self.state.address}
        else:
            self._sanitizer_reports[self.state.address] = self.current_point
            if is_interactive:
                return report._replace(status=Status.PAUSED)
        execution.diagnostics.append(execution.create_diagnostic(report, "warning"))
        return None

    def _deliver_keys(self) -> None:
        if terminal := self.execution.host_state.get_terminal():
            self._key_log.deliver_keys(self.current_point, terminal)

    def _apply_assignments(self) -> None:
        """Repeat what the user did at the current point: key presses and assignments."""
        self._deliver_keys()
        for assignment in self.assignments:
            if assignment.point == self.current_point:
                self._execute_assignment(assignment)

    def _execute_assignment(self, assignment: Assignment) -> StopReason | None:
        """Execute the step of `assignment`, which changes the program counter only if it has a target."""
        step = assignment.step
        if sanitizer := self.instrumented_program.sanitizer:
            step = sanitizer.instrument_step(step, check_uses=False, check_warnings=False)
        state = self.state
        addresses = state.address, state.previous_address
        stop = interpret_step(step, state)
        state.address, state.previous_address = addresses
        if assignment.target_address is not None:
            state.address = assignment.target_address
        return stop

    def _can_checkpoint(self) -> bool:
        """Return whether a snapshot of the program's memory fits in `limits.MAX_HISTORY_BYTES`."""
        return self.state.memory.snapshot_bytes < limits.MAX_HISTORY_BYTES

    def _checkpoint_if_due(self, start: ExecutionPoint, slice_seconds: float) -> None:
        """Take a snapshot if a replay would take too long, after a slice from `start` of `slice_seconds`."""
        if self.history.find_latest(self.current_point).point > start:
            self._seconds_since_checkpoint = 0.0
        else:
            self._seconds_since_checkpoint += slice_seconds
        interval = max(_MIN_CHECKPOINT_INTERVAL_SECONDS, _CHECKPOINT_INTERVAL_FACTOR * self._snapshot_seconds)
        if self._seconds_since_checkpoint > interval and self._can_checkpoint():
            self.history.add_snapshot(self._take_snapshot())

    def _take_snapshot(self) -> Snapshot:
        start_time = perf_counter()
        transcripts = self._output, self._log
        snapshot = Snapshot(
            self.current_point, self.execution, self._replay_log, transcripts, self._base_snapshot
        )
        snapshot.replay_seconds = self._seconds_since_checkpoint
        self._base_snapshot = snapshot
        self._seconds_since_checkpoint = 0.0
        self._snapshot_seconds = perf_counter() - start_time
        return snapshot


def _create_executable_info(assembly: Assembly) -> ExecutableInfo | None:
    """Return the information about `assembly`, if that is a byte-addressed program."""
    if assembly.address_space is None:
        return None
    # Pyodide has no lazy imports, and most machines do not need these modules.
    from tickwork.debugger.executable_info import ExecutableInfo
    from tickwork.risc.assembly import RiscAssembly

    return ExecutableInfo(assembly) if isinstance(assembly, RiscAssembly) else None


def _reads_input(step: Step) -> bool:
    return any(isinstance(action, Read) for action in step.actions)
