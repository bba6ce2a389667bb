"""Implements the execution commands, and creates the stop event that ends each."""

from collections.abc import Callable, Collection
from contextlib import suppress
from itertools import count

from tickwork.debugger.accesses import Hit
from tickwork.debugger.commands import Reason, StopEvent
from tickwork.debugger.counted_search import CountedHitFinder
from tickwork.debugger.history import ExecutionPoint
from tickwork.debugger.hit_counts import UserHitFilter
from tickwork.debugger.inspector import Inspector, Observation
from tickwork.debugger.last_write import LastWriteFinder
from tickwork.debugger.replay import Assignment, ReplayEngine, Slices
from tickwork.debugger.search import HitFinder
from tickwork.debugger.stop_conditions import (
    ArrivalCondition,
    BreakInstructionCondition,
    Breakpoint,
    StepRangeCondition,
    StopCondition,
    UserCondition,
    Watchpoint,
)
from tickwork.debugger.transcript import Transcript
from tickwork.errors import UsageError
from tickwork.ir.nodes import Status, Step, StopReason
from tickwork.isa.locations import Location
from tickwork.runtime.stops import INFINITE_LOOP, create_step_limit_stop
from tickwork.support.integers import format_abbreviated

_STEP_ZERO = ExecutionPoint.after_steps(0)


class ExecutionController:
    """Creates the generator of time slices for each execution command, and holds the breakpoints."""

    def __init__(
        self,
        engine: ReplayEngine,
        inspector: Inspector,
        format_value: Callable[[object], str],
        log_hit: Callable[[Breakpoint], None],
    ) -> None:
        """`format_value` formats the values in messages, and `log_hit` serves each hit of a log point."""
        self._log_hit = log_hit
        self._engine = engine
        self._inspector = inspector
        self._format_value = format_value
        self._hit_finder = HitFinder(engine, inspector)
        self._counted_finder = CountedHitFinder(engine, self._hit_finder)
        self._write_finder = LastWriteFinder(engine, inspector, self._hit_finder)
        max_steps = engine.state.max_steps
        self._step_limit = None if max_steps is None else ExecutionPoint.after_steps(max_steps)
        self.breakpoints: tuple[Breakpoint | Watchpoint, ...] = ()
        break_addresses = engine.assembly.find_break_addresses()
        self._break_instructions = (BreakInstructionCondition(break_addresses),) if break_addresses else ()
        # The fault, limit or halt that stopped the last command, if any.
        self.stop_reason: StopReason | None = None
        # The step at which the run halts or faults, once that is known.
        self.final_step: int | None = None
        # The step at which the reverse search in progress began.
        self._search_start_step: int | None = None
        # The numbers of the breakpoints and watchpoints that the next stop event reports.
        self._hit_numbers: list[int] = []
        # Whether a breakpoint at step 0 has been reported or passed since the run last arrived there.
        self._has_checked_entry = False

    @property
    def _persistent_conditions(self) -> tuple[StopCondition, ...]:
        """The conditions that stop every command: the user's, and the program's break instructions."""
        return *(point for point in self.breakpoints if point.is_enabled), *self._break_instructions

    def step_forward(self, step_count: int) -> Slices[StopEvent]:
        """Execute `step_count` steps, ignoring breakpoints."""
        engine = self._engine
        if engine.next_step is not None and not engine.next_step.cost:
            # A zero-cost instruction counts as one of the requested steps.
            step_count = max(0, step_count - 1)
        target = ExecutionPoint.after_steps(engine.current_point.steps + step_count)
        stop = yield from engine.run_until(self._clamp_to_limit(target), is_interactive=True)
        return (yield from self._finish_command(stop or self._get_limit_stop(target)))

    def seek_step(self, steps: int) -> Slices[StopEvent]:
        """Go forward or backward to the point after `steps` steps."""
        self._has_checked_entry = False
        target = ExecutionPoint.after_steps(steps)
        stop = yield from self._engine.seek_to(self._clamp_to_limit(target))
        return (yield from self._finish_command(stop or self._get_limit_stop(target)))

    def seek_output(self, transcript: Transcript, offset: int) -> Slices[StopEvent]:
        """Go back to the step that has added the character at `offset` to `transcript`, by bisection."""
        low = 0
        high = self._engine.current_point.steps
        while high - low > 1:
            middle = (low + high) // 2
            yield from self._engine.seek_to(ExecutionPoint.after_steps(middle))
            if transcript.length > offset:
                high = middle
            else:
                low = middle
        return (yield from self.seek_step(low))

    def step_backward(self, step_count: int) -> Slices[StopEvent]:
        steps = self._engine.current_point.steps - step_count
        return (yield from (self._seek_start() if steps < 0 else self.seek_step(steps)))

    def step_over(self, is_one_instruction: bool = False) -> Slices[StopEvent]:
        """Run past the current statement and its calls, or with `is_one_instruction` past one instruction."""
        step = self._engine.next_step
        assembly = self._engine.assembly
        if step is None:
            return (yield from self.step_forward(1))
        index = assembly.get_instruction_index(step.address)
        line_table = self._inspector.line_table
        indices = () if is_one_instruction else line_table.get_statement_indices(index)
        return (
            yield from self._run_to_hit(
                self._create_range_condition(indices, assembly.control_flow.is_tail_call(index))
            )
        )

    def step_into(self) -> Slices[StopEvent]:
        """Run to the next statement that has source text, in this function or in any other."""
        step = self._engine.next_step
        if step is None:
            return (yield from self.step_forward(1))
        return (yield from self._run_to_hit(self._create_statement_condition(step)))

    def step_back_statement(self) -> Slices[StopEvent]:
        """Go back to the start of the statement with source text that executed before the current one."""
        engine = self._engine
        step = engine.next_step
        self._search_start_step = engine.current_point.steps
        condition = self._create_statement_condition(step) if step else StepRangeCondition(engine, (), None)
        hit = yield from self._hit_finder.find_last_hit([condition], engine.initial_point)
        if hit is None:
            return (yield from self._seek_start())
        yield from engine.seek_to(hit.point)
        condition = self._create_statement_condition(hit.step)
        if condition.indices:
            earlier_hit = yield from self._hit_finder.find_last_hit([condition], engine.initial_point)
            start = earlier_hit.point if earlier_hit else engine.initial_point
            yield from engine.seek_to(start)
            arrival = ArrivalCondition(self._inspector.line_table.get_addresses(condition.indices), None)
            yield from self._hit_finder.find_next_hit(lambda: [arrival], hit.point, None)
        self._has_checked_entry = True
        return (yield from self._finish_command(None))

    def _create_statement_condition(self, step: Step) -> StepRangeCondition:
        """Return the condition that triggers outside the statement of `step`, at any call depth."""
        assembly = self._engine.assembly
        index = assembly.get_instruction_index(step.address)
        span, macro_call = assembly.get_source_location(index)
        indices = frozenset[int]() if macro_call else self._inspector.line_table.get_statement_indices(index)
        needs_source = assembly.source.is_generated and not span.source.is_generated
        return StepRangeCondition(self._engine, indices, None, needs_source)

    def leave_loop(self) -> Slices[StopEvent]:
        """Like `step_over`, but continue through every jump to an earlier instruction of this call."""
        step = self._engine.next_step
        if step is None:
            return (yield from self.step_forward(1))
        index = self._engine.assembly.get_instruction_index(step.address)
        indices = self._inspector.line_table.get_statement_indices(index)
        end_index = next(later for later in count(index + 1) if later not in indices)
        return (yield from self._run_to_hit(self._create_range_condition(range(end_index), exits_call=False)))

    def run_to_location(self, addresses: frozenset[int], is_in_this_call: bool) -> Slices[StopEvent]:
        """Run to one of `addresses` or until this call returns. With `is_in_this_call`, inner calls pass."""
        depth_variable, depth = self._engine.depth_variable, self._inspector.depth
        expected_depth = (depth_variable, depth) if depth_variable and is_in_this_call else None
        conditions: list[StopCondition] = [ArrivalCondition(addresses, expected_depth)]
        if depth:
            conditions.append(self._create_range_condition(frozenset(), exits_call=True))
        return (yield from self._run_to_hit(*conditions))

    def restart_run(self, keeps_input: bool, should_continue: bool) -> Slices[StopEvent]:
        """Start a new run, with the recorded input if `keeps_input`. It pauses unless `should_continue`."""
        self._engine.restart_run(keeps_input)
        self._counted_finder.discard_counts()
        self.final_step = None
        event = yield from self._seek_start()
        return (yield from self.continue_execution()) if should_continue else event

    def step_out(self) -> Slices[StopEvent]:
        """Return the command's slices. This is not a generator, so that it raises `UsageError` at once."""
        step = self._engine.next_step
        if step is None:
            return self.step_forward(1)
        is_in_call = self._inspector.depth > 0
        index = self._engine.assembly.get_instruction_index(step.address)
        indices = self._inspector.line_table.get_macro_indices(index, includes_first=not is_in_call)
        if not (indices or is_in_call):
            raise UsageError("this is in no call and no macro, so there is nothing to step out of")
        return self._run_to_hit(self._create_range_condition(indices, exits_call=not indices))

    def continue_execution(self, *conditions: StopCondition) -> Slices[StopEvent]:
        """Run to the next breakpoint or watchpoint, or to one of `conditions`.

        A breakpoint at the current point is skipped, except at step 0, where no command has run into it.
        """
        if self._engine.current_point.steps or self._has_checked_entry:
            return (yield from self._run_to_hit(*conditions))
        self._has_checked_entry = True
        hit_filter = UserHitFilter({}, self._log_hit)
        if hit := (yield from self._find_entry_breakpoint(hit_filter)):
            return (yield from self._finish_command(None, *self._report_hit(hit)))
        return (yield from self._run_to_hit(*conditions, hit_filter=hit_filter))

    def continue_one_instruction(self) -> Slices[StopEvent]:
        return self.continue_execution(StepRangeCondition(self._engine, frozenset(), None))

    def continue_backward(self) -> Slices[StopEvent]:
        """Go back to the last hit of a breakpoint or watchpoint, or else to step 0."""
        engine = self._engine
        self._search_start_step = engine.current_point.steps
        conditions = [
            condition
            for condition in self._persistent_conditions
            if not (isinstance(condition, Breakpoint) and condition.log_message)
        ]
        hit = yield from self._counted_finder.find_last_stop(conditions)
        if hit is None:
            return (yield from self._seek_start())
        if engine.assembly.is_instruction(hit.step.address):
            yield from engine.seek_to(hit.point)
        elif hit.point.steps:
            yield from engine.seek_to(ExecutionPoint.after_steps(hit.point.steps - 1))
        else:
            return (yield from self._seek_start())
        self._has_checked_entry = not isinstance(hit.condition, Watchpoint)
        return (yield from self._finish_command(None, *self._report_hit(hit)))

    def seek_last_write(self, location: Location) -> Slices[StopEvent]:
        """Go back to the instruction that last wrote `location`."""
        self._search_start_step = self._engine.current_point.steps
        value_text = self._format_observation(self._inspector.observe_location(location))
        point, message = yield from self._write_finder.find_last_write(location, value_text)
        yield from self._engine.seek_to(point)
        self._has_checked_entry = False
        return (yield from self._finish_command(None, Reason.ARRIVED, message))

    def assign_location(self, step: Step, location: Location, target_address: int | None = None) -> None:
        """Execute `step`, which writes `location`, for the user. Continue at `target_address` if present."""
        key = self._write_finder.get_location_key(location)
        self._counted_finder.discard_counts()
        if stop := self._engine.add_assignment(
            Assignment(self._engine.current_point, step, key, target_address)
        ):
            raise UsageError(stop.reason)
        self.stop_reason = None
        self.final_step = None

    def interrupt_command(self, reason: Reason, message: str) -> StopEvent:
        """Bring the run to a consistent state after a command was aborted for `reason`."""
        # Neither operation can block on input.
        with suppress(MemoryError):
            list(self._engine.run_to_instruction_boundary())
            list(self._engine.refresh_flags())
        if self._search_start_step is not None:
            message += f"; the search began at step {format_abbreviated(self._search_start_step)}"
        event = self._create_event(None, reason, message)
        self.stop_reason = StopReason(Status(reason), message)
        return event

    def _find_entry_breakpoint(self, hit_filter: UserHitFilter) -> Slices[Hit | None]:
        """Stop at the first breakpoint of step 0, which may be on a zero-cost instruction such as `init`."""
        engine = self._engine
        breakpoints = [condition for condition in self._persistent_conditions if not condition.is_on_access]
        if not breakpoints:
            return None
        start = engine.current_point
        if start.zero_cost_step_count and (engine.next_step is None or engine.next_step.cost):
            yield from engine.seek_to(engine.initial_point)
            hit = yield from self._hit_finder.find_next_hit(lambda: breakpoints, start, None, hit_filter)
            if isinstance(hit, Hit):
                return hit
        return self._hit_finder.find_arrival_hit(breakpoints, hit_filter)

    def _create_hit_filter(self) -> Slices[UserHitFilter]:
        """Return a filter that knows the hits of each hit condition, including one at this point."""
        engine = self._engine
        point = engine.current_point
        hit_counts: dict[StopCondition, int] = {}
        for condition in self.breakpoints:
            if condition.hit_numbers is not None and (step := engine.next_step):
                is_at_hit = not condition.is_on_access and condition.is_triggered(step, self._inspector)
                earlier_count = yield from self._counted_finder.count_earlier_hits(condition, point)
                hit_counts[condition] = earlier_count + int(is_at_hit)
                yield from engine.seek_to(point)
        return UserHitFilter(hit_counts, self._log_hit)

    def _run_to_hit(
        self, *conditions: StopCondition, hit_filter: UserHitFilter | None = None
    ) -> Slices[StopEvent]:
        engine = self._engine
        self._has_checked_entry = True
        hit_filter = hit_filter or (yield from self._create_hit_filter())
        result = yield from self._hit_finder.find_next_hit(
            lambda: (*self._persistent_conditions, *conditions),
            self._step_limit,
            engine.current_point,
            hit_filter,
            is_interactive=True,
        )
        if not isinstance(result, Hit):
            return (
                yield from self._finish_command(result or create_step_limit_stop(engine.current_point.steps))
            )
        reason, message = self._report_hit(result)
        # If a hidden step faults, the next command reports that.
        stop = yield from engine.run_to_instruction_boundary()
        # The next command skips the breakpoints of the point after a watched access, so they are served now.
        if result.condition.is_on_access and (
            arrival_hit := self._hit_finder.find_arrival_hit(self._persistent_conditions, hit_filter)
        ):
            message += f"; {self._report_hit(arrival_hit)[1]}"
        reports_termination = engine.termination and reason is Reason.ARRIVED
        return (yield from self._finish_command(stop if reports_termination else None, reason, message))

    def _seek_start(self) -> Slices[StopEvent]:
        self._has_checked_entry = False
        yield from self._engine.seek_to(_STEP_ZERO)
        return (yield from self._finish_command(None, Reason.START, "this is the start"))

    def _create_range_condition(self, indices: Collection[int], exits_call: bool) -> StepRangeCondition:
        """Return the condition that triggers outside `indices`, or in the caller if `exits_call`."""
        depth = self._inspector.depth
        return StepRangeCondition(self._engine, indices, depth - 1 if exits_call else depth)

    def _clamp_to_limit(self, target: ExecutionPoint) -> ExecutionPoint:
        return min(target, self._step_limit or target)

    def _get_limit_stop(self, target: ExecutionPoint) -> StopReason | None:
        """Return a stop reason if `target` is beyond the step limit."""
        limit = self._step_limit
        return create_step_limit_stop(limit.steps) if limit and limit < target else None

    def _format_observation(self, observation: Observation) -> str:
        is_arbitrary = observation.is_uninitialized and self._inspector.executable is None
        return "uninitialized" if is_arbitrary else self._format_value(observation.value)

    def _report_hit(self, hit: Hit) -> tuple[Reason, str]:
        """Return the reason and the message for stopping at `hit`. A temporary breakpoint is deleted."""
        if isinstance(hit.condition, UserCondition):
            self._hit_numbers.append(hit.condition.number)
            if hit.condition.is_temporary:
                self.breakpoints = tuple(point for point in self.breakpoints if point is not hit.condition)
        match hit.condition:
            case Breakpoint(number=number, is_temporary=is_temporary):
                return Reason.BREAKPOINT, f"{'temporary ' if is_temporary else ''}breakpoint {number}"
            case BreakInstructionCondition():
                return Reason.BREAKPOINT, "break instruction"
            case Watchpoint(number=number):
                assert hit.new_value
                verb = "is read as" if hit.is_read else "gets"
                change = f"{verb} {self._format_observation(hit.new_value)}"
                if hit.old_value:
                    old_text, new_text = map(self._format_observation, (hit.old_value, hit.new_value))
                    change = f"goes from {old_text} to {new_text}"
                return Reason.WATCHPOINT, f"watchpoint {number}: {hit.location_name} {change}"
        return Reason.ARRIVED, ""

    def _finish_command(
        self, stop: StopReason | None, reason: Reason = Reason.ARRIVED, message: str = ""
    ) -> Slices[StopEvent]:
        yield from self._engine.refresh_flags()
        return self._create_event(stop, reason, message)

    def _create_event(self, stop: StopReason | None, reason: Reason, message: str) -> StopEvent:
        """Return the event for `stop`, or for `reason` and `message` if the run itself did not stop."""
        engine = self._engine
        self.stop_reason = stop or engine.termination
        self._search_start_step = None
        breakpoint_numbers = tuple(self._hit_numbers)
        self._hit_numbers.clear()
        if stop is None:
            return StopEvent(reason, message, breakpoint_numbers=breakpoint_numbers)
        if stop.status is Status.PAUSED:
            self.stop_reason = stop._replace(status=Status.FAULT)
            return StopEvent(Reason.GARBAGE, stop.reason, engine.execution.create_diagnostic(stop, "error"))
        if engine.termination or stop.status is Status.FAULT:
            self.final_step = engine.current_point.steps
        if stop.status is Status.HALTED:
            return StopEvent(Reason.HALTED, stop.reason)
        if stop == INFINITE_LOOP:
            stop = stop._replace(hint="you can still step, or go to any later step")
        return StopEvent(Reason(stop.status), stop.reason, engine.execution.create_diagnostic(stop, "error"))
