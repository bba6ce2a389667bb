"""The public interface of the debugger."""

import re
from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import count
from typing import TYPE_CHECKING, NamedTuple, Unpack

from tickwork.api.initial_state import InputSource, Settings
from tickwork.api.instrumented_program import parse_models
from tickwork.api.outputs import create_output_guard
from tickwork.api.program import Program
from tickwork.api.result import Result
from tickwork.api.tracer import TracedStep
from tickwork.debugger.commands import ExecutionCommand, Reason, StopEvent
from tickwork.debugger.controller import ExecutionController
from tickwork.debugger.data_types import BOXED_FLOAT, DOUBLE_TYPE, FLOAT
from tickwork.debugger.formats import parse_base
from tickwork.debugger.hit_counts import parse_hit_condition
from tickwork.debugger.replay import ReplayEngine, Slices
from tickwork.debugger.state_view import StateView
from tickwork.debugger.stop_conditions import Breakpoint, WatchKind, Watchpoint
from tickwork.debugger.transcript import Transcript
from tickwork.debugger.typed_locations import FloatRegister, MemoryRange, ProgramCounter
from tickwork.debugger.watch_targets import WatchTargetResolver
from tickwork.errors import UsageError, parse_choice
from tickwork.ir.nodes import Status, StopReason
from tickwork.ir.operations import INT, WORD_MASK, convert_user_word
from tickwork.isa.cpu import Cpu
from tickwork.isa.host import TerminalDevice
from tickwork.isa.locations import Location
from tickwork.models.names import MODEL_NAMES
from tickwork.support.integers import format_abbreviated
from tickwork.syntax.diagnostics import quote

# An expression in a log message, with an optional format letter, as in `{t0}` or `{t0:x}`.
_PLACEHOLDER = re.compile(r"\{([^{}]+?)(?::([a-z]))?\}")

if TYPE_CHECKING:
    from tickwork.api.pipeline_diagram import PipelineDiagram
    from tickwork.debugger.model_inspector import ModelInspector


class Display(NamedTuple):
    """An `expression` that is shown at every stop, in the `format` of `print` or of `x`."""

    number: int
    expression: str
    format: str


class Debugger(StateView):
    """A run that starts paused at step 0. An invalid request raises `UsageError` and has no effect."""

    def __init__(
        self,
        program: Program,
        input: InputSource = "",
        *,
        output: Callable[[str], object] | None = None,
        log: Callable[[str], object] | None = None,
        trace: Callable[[TracedStep], object] | None = None,
        log_point_output: Callable[[str], object] | None = None,
        **settings: Unpack[Settings],
    ) -> None:
        """Start a run of `program`. The other parameters are those of `Program.run`.

        `output` and `log` receive each text only once, even if the debugger replays it. `timeout` applies to
        each command. `log_point_output` receives the message of each log point that a forward command passes.
        """
        self.program = program
        self.output = Transcript(output)
        self.log = Transcript(log)
        self._timeout = settings.get("timeout")
        self._log_point_output = log_point_output
        super().__init__(ReplayEngine(program, settings, input, self.output, self.log, trace))
        self._watch_resolver = WatchTargetResolver(self._assembly, self._inspector)
        self._controller = ExecutionController(
            self._engine, self._inspector, lambda value: self.format_value(value, brief=True), self._log_hit
        )
        self._breakpoint_numbers = count(1)
        self._display_numbers = count(1)
        self.displays: tuple[Display, ...] = ()
        self._command = self._create_command(self._controller.seek_step(0))
        self._command.wait()

    def close(self) -> None:
        """Interrupt the current command, and close the channels that the program has opened."""
        self._command.interrupt()
        self._engine.close_channels()

    # Execution commands. Starting one interrupts the previous one.

    def step(self, count: int = 1) -> ExecutionCommand:
        """Execute exactly `count` steps, ignoring breakpoints."""
        return self._start_command(self._controller.step_forward(_check_step_count(count)))

    def back(self, count: int = 1) -> ExecutionCommand:
        """Go back `count` steps, ignoring breakpoints."""
        return self._start_command(self._controller.step_backward(_check_step_count(count)))

    def goto(self, step: int) -> ExecutionCommand:
        """Go to where a run with `max_steps=step` would stop."""
        return self._start_command(self._controller.seek_step(_check_step_count(step)))

    def seek_output(self, offset: int) -> ExecutionCommand:
        """Go back to the instruction that has printed the character at `offset` of the output."""
        if not 0 <= offset < self.output.length:
            raise UsageError(f"the output has no character at offset {offset}")
        return self._start_command(self._controller.seek_output(self.output, offset))

    def next(self) -> ExecutionCommand:
        """Step over a macro or a call."""
        return self._start_command(self._controller.step_over())

    def next_instruction(self) -> ExecutionCommand:
        """Step over one instruction, which may be a call, even inside a longer statement."""
        return self._start_command(self._controller.step_over(is_one_instruction=True))

    def step_line(self) -> ExecutionCommand:
        """Run to the next statement or line of C, and enter a function only if it has source text."""
        return self._start_command(self._controller.step_into())

    def back_line(self) -> ExecutionCommand:
        """Go back to the start of the previous statement or line of C, ignoring breakpoints."""
        return self._start_command(self._controller.step_back_statement())

    def run_until(self, location: int | str | None = None) -> ExecutionCommand:
        """Run to `location` in this call, or until the call returns. Without it, leave the current loop."""
        if location is None:
            return self._start_command(self._controller.leave_loop())
        addresses = self._resolve_step_addresses(location)
        return self._start_command(self._controller.run_to_location(addresses, is_in_this_call=True))

    def advance_to(self, location: int | str) -> ExecutionCommand:
        """Run to `location` in this call or an inner one, or until this call returns."""
        addresses = self._resolve_step_addresses(location)
        return self._start_command(self._controller.run_to_location(addresses, is_in_this_call=False))

    def restart(self, keeps_input: bool = True, should_continue: bool = False) -> ExecutionCommand:
        """Start a new run at step 0, without the assignments and the recording of this one.

        With `keeps_input`, it gets the same input, and otherwise reads on from the input's source. With
        `should_continue`, it runs as after `resume`. Breakpoints and displays are kept.
        """
        return self._start_command(self._controller.restart_run(keeps_input, should_continue))

    def finish(self) -> ExecutionCommand:
        """Step out of the current macro or call."""
        self._command.interrupt()
        return self._start_command(self._controller.step_out())

    def resume(self) -> ExecutionCommand:
        """Run to the next breakpoint or watchpoint, or to the end."""
        return self._start_command(self._controller.continue_execution())

    def resume_one_instruction(self) -> ExecutionCommand:
        """Like `resume`, but stop at the next instruction at the latest. An animation repeats this."""
        return self._start_command(self._controller.continue_one_instruction())

    def reverse(self) -> ExecutionCommand:
        """Run backward to the last breakpoint or watchpoint, or to the start."""
        return self._start_command(self._controller.continue_backward())

    def why(self, name: str) -> ExecutionCommand:
        """Go back to the instruction that last wrote `name`, or that created the missing value in it."""
        self._command.interrupt()
        return self._start_command(
            self._controller.seek_last_write(self._resolve_named_location(name, "has no writer"))
        )

    def enable_profiler(self) -> ExecutionCommand:
        """Replay the run with the profiler on, then continue the last command or repeat its stop event."""
        self._command.prepend_slices(self._engine.restart_with_settings({"profile": True}))
        return self._command

    def set_models(self, **settings: Unpack[Settings]) -> ExecutionCommand:
        """Like `enable_profiler`, with new `settings` for the models, such as `dcache`, and for `profile`."""
        if unknown_names := settings.keys() - {*MODEL_NAMES, "profile"}:
            raise TypeError(f"`{min(unknown_names)}` is not a model")
        if parse_models({**self._engine.settings, **settings}) and not self.program.capabilities.has_models:
            raise UsageError("this machine has no cache, predictor or pipeline models")
        self._command.prepend_slices(self._engine.restart_with_settings(settings))
        return self._command

    @cached_property
    def model_inspector(self) -> ModelInspector:
        """Reads the caches, the predictor and the pipeline around the current step."""
        # Pyodide has no lazy imports, and most runs do not need this module.
        from tickwork.debugger.model_inspector import ModelInspector

        return ModelInspector(self._engine, self._inspector.line_table)

    def create_pipeline_diagram(self, steps: str | range | None = None) -> PipelineDiagram:
        """Return the stage diagram of those `steps` that have run. The default is around the current one."""
        # The import is deferred for the same reason as in `model_inspector`.
        from tickwork.api.pipeline_diagram import PipelineDiagram, parse_step_range

        layout = self.model_inspector.create_diagram(None if steps is None else parse_step_range(steps))
        return PipelineDiagram(layout, create_output_guard(self.program.input_paths))

    def _resolve_step_addresses(self, location: int | str) -> frozenset[int]:
        return self._inspector.line_table.get_addresses(
            self._inspector.resolve_code_location(location).indices
        )

    def _create_command(self, slices: Slices[StopEvent]) -> ExecutionCommand:
        return ExecutionCommand(slices, self._controller.interrupt_command, self._timeout)

    def _start_command(self, slices: Slices[StopEvent]) -> ExecutionCommand:
        self._command.interrupt()
        self._command = self._create_command(slices)
        return self._command

    # Breakpoints and watchpoints. A change also affects a command that is in progress.

    @property
    def breakpoints(self) -> Sequence[Breakpoint | Watchpoint]:
        return self._controller.breakpoints

    def add_breakpoint(
        self,
        location: int | str,
        condition: str = "",
        *,
        is_temporary: bool = False,
        hit_condition: str = "",
        log_message: str = "",
    ) -> Breakpoint:
        """Stop at `location`, which is a line, `FILE:LINE`, a label or `*ADDRESS`, if `condition` holds.

        If `is_temporary`, it stops once. `hit_condition`, such as `5`, `>= 5` or `% 5`, selects hits by their
        number in the run. With `log_message`, a hit logs that text, with the value of each `{EXPRESSION}` in
        it, and does not stop.
        """
        inspector = self._inspector
        expression = inspector.parse_expression(condition) if condition.strip() else None
        hit_numbers = parse_hit_condition(hit_condition)
        source, line, indices = inspector.resolve_code_location(location)
        addresses = inspector.line_table.get_addresses(indices)
        for match in _PLACEHOLDER.finditer(log_message):
            inspector.parse_expression(match[1])
        if expression:
            # Compiling the condition at every address reports undefined names now.
            for address in addresses:
                inspector.create_scope(Cpu(address), address, is_condition=True).emit_condition(expression)
        added = Breakpoint(
            number=next(self._breakpoint_numbers),
            file=source.name,
            line=line,
            pc=inspector.executable.text.get_pc(indices[0]) if inspector.executable else None,
            condition_text=condition.strip(),
            condition=expression,
            is_temporary=is_temporary,
            hit_numbers=hit_numbers,
            log_message=log_message,
            addresses=addresses,
            inspector=inspector,
        )
        self._controller.breakpoints += (added,)
        return added

    def add_watchpoint(
        self, expression: str, kind: str = "write", *, condition: str = "", hit_condition: str = ""
    ) -> Watchpoint:
        """Stop after an access to `expression`, which is `X` or `X in FUNCTION`, if `condition` then holds.

        `kind` is `write` for a change, `read`, or `access` for any read or write. `add_breakpoint`
        describes `hit_condition`.
        """
        inspector = self._inspector
        watch_kind = WatchKind(parse_choice("kind", kind, tuple(WatchKind)))
        target = self._watch_resolver.resolve_target(expression)
        hit_numbers = parse_hit_condition(hit_condition)
        parsed_condition = inspector.parse_expression(condition) if condition.strip() else None
        if parsed_condition and not target.locations[0].is_local:
            inspector.create_scope(Cpu(0), inspector.address, is_condition=True).emit_condition(
                parsed_condition
            )
        added = Watchpoint(
            number=next(self._breakpoint_numbers),
            expression=target.expression,
            kind=watch_kind,
            condition_text=condition.strip(),
            condition=parsed_condition,
            hit_numbers=hit_numbers,
            locations=target.locations,
            assembly=self._assembly,
        )
        self._controller.breakpoints += (added,)
        return added

    def set_ignore_count(self, number: int, ignore_count: int) -> None:
        """Let the breakpoint or watchpoint `number` pass `ignore_count` hits, in either direction."""
        if ignore_count < 0:
            raise UsageError(f"an ignore count must be 0 or more, not {format_abbreviated(ignore_count)}")
        self._get_breakpoint(number).ignore_count = ignore_count

    def set_breakpoint_enabled(self, number: int, is_enabled: bool) -> None:
        """Enable the breakpoint or watchpoint `number` if `is_enabled`, and otherwise disable it."""
        self._get_breakpoint(number).is_enabled = is_enabled

    def qualify_watch_expression(self, expression: str) -> str:
        """Return a form of `expression` for `add_watchpoint` that keeps its current meaning in any run."""
        return self._watch_resolver.resolve_target(expression).expression

    def delete_breakpoint(self, number: int | None = None) -> None:
        """Remove the breakpoint or watchpoint `number`, or all of them if it is None."""
        deleted = self.breakpoints if number is None else [self._get_breakpoint(number)]
        self._controller.breakpoints = tuple(point for point in self.breakpoints if point not in deleted)

    def _get_breakpoint(self, number: int) -> Breakpoint | Watchpoint:
        for point in self.breakpoints:
            if point.number == number:
                return point
        raise UsageError(f"no breakpoint or watchpoint has the number {format_abbreviated(number)}")

    def _log_hit(self, log_point: Breakpoint) -> None:
        """Pass the message of `log_point`, with the current values, to the callback."""

        def format_placeholder(match: re.Match[str]) -> str:
            try:
                return self.format_expression(match[1], parse_base(match[2] or ""))
            except UsageError as error:
                return f"<{error}>"

        if self._log_point_output:
            self._log_point_output(_PLACEHOLDER.sub(format_placeholder, log_point.log_message))

    # Displays

    def add_display(self, expression: str, format: str = "") -> Display:
        """Add `expression` to `displays`. `format` is a letter of `print`, or a longer format of `x`."""
        display = Display(0, expression.strip(), format)
        self._format_display_value(display)
        display = display._replace(number=next(self._display_numbers))
        self.displays += (display,)
        return display

    def delete_display(self, number: int | None = None) -> None:
        """Remove the display `number`, or all of them if it is None."""
        remaining = tuple(display for display in self.displays if number not in (None, display.number))
        if number is not None and len(remaining) == len(self.displays):
            raise UsageError(f"no display has the number {format_abbreviated(number)}")
        self.displays = remaining

    def format_display(self, display: Display) -> str:
        """Return the current value of `display`, or in angle brackets why it has none."""
        try:
            return self._format_display_value(display)
        except UsageError as error:
            return f"<{error}>"

    def _format_display_value(self, display: Display) -> str:
        if len(display.format) <= 1:
            return self.format_expression(display.expression, parse_base(display.format))
        rows = self.examine_memory(display.expression, display.format)
        return "\n".join(f"{row.label}: {'  '.join(row.values)}" for row in rows)

    # Results

    @property
    def last_step(self) -> int | None:
        """The step at which the run halts or faults, once that is known."""
        return self._controller.final_step

    def result(self) -> Result:
        """Return the result as if the run ended here. It has only the tail of a long output."""
        self._command.interrupt()
        stop = self._controller.stop_reason or StopReason(Status.INTERRUPTED, "the debugger was left here")
        return self._engine.execution.create_result(stop, self.output.text, self.log.text)

    # Modification

    def set(self, name: str, expression: str | int) -> None:
        """Assign `expression` to `name`, and discard all later steps. Every replay repeats the assignment."""
        self._prepare_assignment()
        location = self._resolve_named_location(name, "cannot be changed")
        if isinstance(expression, int):
            value = expression
        else:
            value = self._inspector.observe_expression(self._inspector.parse_expression(expression)).value
        if isinstance(location, MemoryRange):
            self.write_memory(location.addresses.start, location.encode_value(value))
            return
        cpu = Cpu(self._inspector.address)
        target_address = None
        if isinstance(location, ProgramCounter) and (executable := self._inspector.executable):
            pc = convert_user_word(value, "the value of pc") & WORD_MASK
            if executable.text.find_index(pc) is None:
                raise UsageError(f"there is no instruction at {pc:#010x}")
            target_address = executable.text.find_step_address(pc)
        else:
            self._select_precision(location).write(cpu, value)
        self._assign_location(cpu, location, target_address)

    def write_memory(self, address: int, data: bytes) -> None:
        """Store `data` at the byte `address`, as an assignment like those of `set`."""
        self._prepare_assignment()
        executable = self._inspector.executable
        if executable is None:
            raise UsageError("this machine has no memory with bytes")
        address = convert_user_word(address, "an address") & WORD_MASK
        cpu = Cpu(self._inspector.address)
        cpu.call_host(INT, lambda: self._engine.byte_memory.write_bytes(address, data))
        self._assign_location(
            cpu, MemoryRange.from_addresses(executable, range(address, address + len(data)))
        )

    def _select_precision(self, location: Location) -> Location:
        """Return `location`. A register that can hold a single or a double keeps the one that it holds."""
        if not (isinstance(location, FloatRegister) and location.data_type == BOXED_FLOAT):
            return location
        value = self._inspector.observe_location(location).value
        if value.bits == 0 and value.width == DOUBLE_TYPE.width:
            names = quote(f"{location.name}.float"), quote(f"{location.name}.double")
            raise UsageError(f"name the precision, as in {' or '.join(names)}")
        data_type = FLOAT if value.width == FLOAT.width else DOUBLE_TYPE
        return FloatRegister(location.name, location.variables, data_type)

    def _prepare_assignment(self) -> None:
        self._command.interrupt()
        if self.has_ended:
            raise UsageError("the program has ended; go back first")

    def _assign_location(self, cpu: Cpu, location: Location, target_address: int | None = None) -> None:
        """Execute the step in `cpu`, which writes `location`, and continue at any `target_address`."""
        cpu.cost = 0
        self._controller.assign_location(cpu.finish(), location, target_address)
        # The previous event, such as a fault, may no longer apply.
        self._command.stop_event = StopEvent(Reason.ARRIVED)

    @property
    def terminal(self) -> TerminalDevice | None:
        """The keyboard and the text display, if the machine has them. Only `press_key` records a key."""
        return self._engine.execution.host_state.get_terminal()

    def press_key(self, key_code: int) -> None:
        """Press the key with the byte `key_code`, and discard all later steps. Every replay repeats it.

        A command that runs forward may be in progress.
        """
        if self.terminal is None:
            raise UsageError("this machine has no keyboard")
        if key_code not in range(256):
            raise UsageError("the code of a key must be from 0 to 255")
        if self.has_ended:
            raise UsageError("the program has ended; go back first")
        self._engine.add_key_press(key_code)
        self._controller.final_step = None

    def discard_future(self) -> None:
        """Discard all later steps, so that the run continues with new keys and in real time."""
        self._command.interrupt()
        self._engine.discard_future()
        self._controller.final_step = None

    def limit_slice_steps(self, max_steps: int | None) -> None:
        """Let one `advance` of a forward command run at most `max_steps` steps, or any number if None."""
        self._engine.max_slice_steps = max_steps

    def release_snapshots(self) -> None:
        """Free the memory of the snapshots. The state is kept, but the next backward command is slower."""
        self._engine.release_snapshots()

    def _resolve_named_location(self, name: str, problem: str) -> Location:
        """Return the location `name`. If it is a computed value, raise an error that states `problem`."""
        location, _ = self._inspector.resolve_location(
            self._inspector.parse_expression(name), self._inspector.address
        )
        if not location.name:
            raise UsageError(f"{quote(name)} {problem}: name a register, a word, a local or a slot")
        return location


def _check_step_count(count: int) -> int:
    if count < 0:
        raise UsageError(f"a number of steps must be 0 or more, not {format_abbreviated(count)}")
    return count
