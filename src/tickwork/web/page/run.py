"""One run in the page: a debugger, its current execution command, and the view that the page shows."""

import time
from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Any, Literal, TypedDict

from tickwork import limits
from tickwork.api.initial_state import Settings
from tickwork.api.program import Program
from tickwork.debugger import Debugger, ExecutionCommand, Reason, StopEvent
from tickwork.debugger.transcript import MAX_TRANSCRIPT_CHARACTERS
from tickwork.errors import UsageError
from tickwork.ir.printer import format_value
from tickwork.runtime.stops import create_memory_limit_stop
from tickwork.support.integers import format_approximate_count
from tickwork.syntax.diagnostics import Diagnostic
from tickwork.web.page import files
from tickwork.web.page.breakpoints import BreakpointSynchronizer
from tickwork.web.page.console import Console, ConsoleSegment
from tickwork.web.page.files import FileLocation
from tickwork.web.page.frames import FrameSampler
from tickwork.web.page.interaction import DialogView, Pacer, PageUserInterface, ToneView
from tickwork.web.page.rpc import SLICE_SECONDS
from tickwork.web.page.values import ValueViews

_CONSOLE_CHARACTERS_WHILE_RUNNING = 2_000
_MAX_STEP_DIGITS = 18
_MAX_EXCERPT_CHARACTERS = 40
# While the page draws frames, a slice must leave time for one in each sixtieth of a second.
_DISPLAY_SLICE_SECONDS = 0.006
_DISPLAY_SLICE_STEPS = 2**20
# A longer delay is split, so that a key or a new speed takes effect during it.
_MAX_DELAY_SECONDS = 0.05
# A shorter delay passes in the worker, because a round trip to the page would take longer.
_MIN_DELAY_SECONDS = 0.002
# Up to this speed, a running program shows its current instruction.
_MAX_VISIBLE_STEPS_PER_SECOND = 100

# Only a resumed run is held to its speed. A seek passes through states that the page must not show.
type CommandMode = Literal["resume", "forward", "seek"]

type RunStatus = Literal["running", "waiting", "paused", "uninitialized", "halted", "fault", "limit"]

# Every other reason has the status "paused".
_STATUS_BY_REASON: dict[Reason, RunStatus] = {
    Reason.WAITING: "waiting",
    Reason.GARBAGE: "uninitialized",
    Reason.HALTED: "halted",
    Reason.FAULT: "fault",
    Reason.LIMIT: "limit",
}


class RunView(TypedDict):
    """The state of a run after a request. Step counts can have any size, so they are formatted as text.

    `message` says why the run has stopped, and is empty if the command has reached its target. `fraction` is
    `step` divided by `furthestStep`. `index` is the current instruction, which was expanded from
    `macroCalls`. `finalState` is set at the end, if the machine reports its result as state. The page
    plays the `tones`, and waits for `delaySeconds` before it requests the next slice. `usesKeyboard` is
    whether the program has polled the keyboard, and `usesDisplay` whether it shows any sign of a display.
    `deletedBreakpoints` has the file name and the line of each temporary breakpoint that was just hit.
    """

    status: RunStatus
    message: str
    hint: str | None
    step: str
    furthestStep: str
    fraction: float
    index: int | None
    location: FileLocation | None
    macroCalls: list[FileLocation]
    console: list[ConsoleSegment]
    finalState: str | None
    hasProfiler: bool
    dialog: DialogView | None
    tones: list[ToneView]
    delaySeconds: float
    usesKeyboard: bool
    usesDisplay: bool
    deletedBreakpoints: list[tuple[str, int]]


class PageRun:
    """Executes debugger commands on `program` in time slices, and returns a `RunView` after each."""

    def __init__(
        self,
        program: Program,
        console: Console,
        settings: Settings,
        aliases: Mapping[str, str],
        is_interactive: bool = True,
        find_wrong_output: Callable[[], int | None] | None = None,
    ) -> None:
        """`aliases` maps register names to the program's names for them.

        Unless the run `is_interactive`, its dialogs and its keyboard use the console, as in the grader. If
        `find_wrong_output` returns an offset, the first run to the end goes back to where that is printed.
        """
        self.user_interface = PageUserInterface()
        if is_interactive:
            settings = {**settings, "user_interface": self.user_interface}
            console.enable_keyboard()
        self.debugger = Debugger(program, console.input, **settings)
        self.console = console
        self.settings = settings
        self.values = ValueViews(self.debugger, aliases)
        self.breakpoints = BreakpointSynchronizer(self.debugger)
        self._command: ExecutionCommand | None = None
        self._find_wrong_output = find_wrong_output
        # The message for when the current command arrives.
        self._arrival_message = ""
        self.is_running = False
        self._mode: CommandMode = "forward"
        self._pacer = Pacer(None, 0)
        self.frames = FrameSampler()
        # The editor already shows the assembler's warnings.
        self.debugger.take_new_warnings()

    def require_paused(self) -> None:
        """Raise `UsageError` if the run may be between two instructions, where locals are inconsistent."""
        if self.is_running and self.debugger.program.assembly.call_depth_variable is not None:
            raise UsageError("Pause the run to see its values.")

    def assign_value(self, name: str, expression: str) -> RunView:
        """Set `name` to the value of `expression`, which discards the steps after the current one."""
        self.values.save_baseline()
        self.debugger.set(name, expression)
        # The output may now differ from that of the grader's run.
        self._find_wrong_output = None
        self.console.discard_warnings_after(self.debugger.steps)
        return self._create_view(StopEvent(Reason.ARRIVED))

    @property
    def is_seeking(self) -> bool:
        """Whether the run is on its way to another point, so that its state is not meant to be seen."""
        return self.is_running and self._mode == "seek"

    def set_speed(self, steps_per_second: int | None) -> None:
        """Hold a resumed run to `steps_per_second`, or to no limit if that is None."""
        self._pacer = Pacer(steps_per_second, self.debugger.steps)

    def discard_future(self) -> RunView:
        """Discard the steps after the current one, and return the view of the paused run."""
        self.debugger.discard_future()
        self.console.discard_warnings_after(self.debugger.steps)
        return self._create_view(StopEvent(Reason.ARRIVED))

    def start_command(self, command: ExecutionCommand, mode: CommandMode = "forward") -> RunView:
        """Make `command` the current command with `mode`, and execute its first time slice."""
        self.values.save_baseline()
        self.set_speed(self._pacer.steps_per_second)
        self._mode = mode
        self._arrival_message = ""
        self._command = command
        return self.advance_command()

    def enable_profiler(self) -> RunView:
        """Turn the profiler on. The run returns to its current state, so the baseline of the values stays."""
        self._command = self.debugger.enable_profiler()
        self._mode = "forward"
        return self.advance_command()

    def set_models(self, settings: Settings) -> RunView:
        """Replay to the current step with the `settings` of the models and the profiler."""
        self._command = self.debugger.set_models(**settings)
        self._mode = "seek"
        return self.advance_command()

    def advance_command(self) -> RunView:
        """Execute the current command until it stops, or for one time slice."""
        assert self._command
        shows_frames = self._mode != "seek" and self.frames.is_visible
        deadline = time.monotonic() + (_DISPLAY_SLICE_SECONDS if shows_frames else SLICE_SECONDS)
        slice_steps = self._pacer.batch_steps if self._mode == "resume" else None
        self.debugger.limit_slice_steps(slice_steps or (_DISPLAY_SLICE_STEPS if shows_frames else None))
        self.user_interface.dialog = None
        self.user_interface.sleep_seconds = 0
        event = None
        delay_seconds = self._get_delay()
        while not event and delay_seconds < _MIN_DELAY_SECONDS and time.monotonic() < deadline:
            self.user_interface.sleep_seconds = 0
            event = self._command.advance()
            delay_seconds = self._get_delay()
        if event and event.reason is Reason.HALTED and self._start_seek_to_wrong_output():
            return self._create_view(None)
        if event and event.reason is Reason.ARRIVED and self._arrival_message:
            event = event._replace(message=self._arrival_message)
            self._arrival_message = ""
        if self.user_interface.sleep_seconds:
            self.frames.capture_frame()
        return self._create_view(event, 0 if delay_seconds < _MIN_DELAY_SECONDS else delay_seconds)

    def _start_seek_to_wrong_output(self) -> bool:
        """Return whether a command has been started that goes back to the first wrong output of a case."""
        find_wrong_output = self._find_wrong_output
        self._find_wrong_output = None
        if find_wrong_output is None or self._mode != "resume":
            return False
        offset = find_wrong_output()
        output = self.debugger.output
        if offset is None or offset >= output.length:
            return False
        self._arrival_message = "this instruction prints the first output that the case does not expect"
        # The transcript keeps only the end of a long output.
        if output.length - offset <= len(output.text):
            first_line = output.text[offset - output.length :].partition("\n")[0] or "\n"
            self._arrival_message += f": {format_value(first_line[:_MAX_EXCERPT_CHARACTERS])}"
        self._command = self.debugger.seek_output(offset)
        self._mode = "seek"
        return True

    def _get_delay(self) -> float:
        """Return the seconds until the run may continue, after a sleep or because of its speed."""
        pacing_seconds = self._pacer.get_delay(self.debugger.steps) if self._mode == "resume" else 0
        return max(pacing_seconds, self.user_interface.sleep_seconds)

    def interrupt_command(self) -> RunView:
        """Interrupt the current command, and return the view of the paused run."""
        return self._create_view(self._command.interrupt() if self._command else StopEvent(Reason.ARRIVED))

    def _create_view(self, event: StopEvent | None, delay_seconds: float = 0) -> RunView:
        """Return the view for `event`. That is None if the command continues after `delay_seconds`."""
        debugger = self.debugger
        self.is_running = event is None
        self.console.collect_warnings(debugger)
        speed = self._pacer.steps_per_second if self._mode == "resume" else None
        is_slow = speed is not None and speed <= _MAX_VISIBLE_STEPS_PER_SECOND
        frame = next(iter(debugger.frames(1)), None) if event or is_slow else None
        terminal = debugger.terminal
        diagnostic = event.diagnostic if event else None
        frame_span = frame.span if frame else None
        span = diagnostic.span if diagnostic else frame_span
        console_characters = MAX_TRANSCRIPT_CHARACTERS if event else _CONSOLE_CHARACTERS_WHILE_RUNNING
        return {
            "status": _get_status(event),
            "message": _get_message(event) if event else "",
            "hint": self._get_hint(diagnostic) if diagnostic else None,
            "step": format_approximate_count(debugger.steps, _MAX_STEP_DIGITS),
            "furthestStep": format_approximate_count(debugger.furthest_step, _MAX_STEP_DIGITS),
            "fraction": debugger.steps / max(1, debugger.furthest_step, debugger.steps),
            "index": frame.instruction if frame else None,
            "location": files.get_location(span, debugger.program) if span else None,
            "macroCalls": [
                files.get_location(call.span, debugger.program) for call in (frame.macros if frame else ())
            ],
            "console": self.console.render_segments(debugger, console_characters),
            "finalState": self._format_final_state(event.reason) if event else None,
            "hasProfiler": debugger.has_profiler,
            "dialog": self.user_interface.dialog if _get_status(event) == "waiting" else None,
            "tones": self.user_interface.take_tones(),
            "delaySeconds": min(delay_seconds, _MAX_DELAY_SECONDS),
            "deletedBreakpoints": self.breakpoints.take_deleted_breakpoints(),
            "usesKeyboard": self.console.has_polled_keyboard,
            "usesDisplay": bool(
                terminal
                and (self._states_bitmap or self.console.has_polled_keyboard or terminal.display_text)
            ),
        }

    @cached_property
    def _states_bitmap(self) -> bool:
        """Whether the program's comments state the settings of the bitmap display."""
        # The page downloads this package only for a machine that has a display.
        from tickwork.syscalls.bitmap import find_bitmap_settings

        source = self.debugger.program.assembly.source
        return not source.is_generated and find_bitmap_settings(source.text) is not None

    def _get_hint(self, diagnostic: Diagnostic) -> str | None:
        """Return the hint of `diagnostic`. At a reduced memory limit, it also says how to raise that."""
        max_bytes = self.settings.get("max_memory", limits.BROWSER_MEMORY_BYTES)
        if (
            max_bytes < limits.BROWSER_MEMORY_BYTES
            and diagnostic.message == create_memory_limit_stop(max_bytes).reason
        ):
            return (
                f"{diagnostic.hint} Without the sanitizer and the call check, which are in Settings, "
                f"the limit is {limits.BROWSER_MEMORY_BYTES // limits.MIB} MiB"
            )
        return diagnostic.hint

    def _format_final_state(self, reason: Reason) -> str | None:
        if reason not in (Reason.HALTED, Reason.FAULT, Reason.LIMIT):
            return None
        state: Mapping[str, Any] = self.debugger.result().state
        if state.get("result") is not None:
            return f"result: {format_value(state['result'])}"
        return self.debugger.program.assembly.final_state.format_answer(state, brief=True)


def _get_status(event: StopEvent | None) -> RunStatus:
    if event is None:
        return "running"
    return _STATUS_BY_REASON.get(event.reason, "paused")


def _get_message(event: StopEvent) -> str:
    """Return the message of `event` for the page, which does not number its breakpoints."""
    match event.reason:
        case Reason.BREAKPOINT:
            return "breakpoint"
        case Reason.WATCHPOINT:
            return event.message.partition(": ")[2]
        case Reason.INTERRUPTED | Reason.WAITING:
            return ""
    return event.message
