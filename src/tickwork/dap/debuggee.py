"""One run of a program: it drives the debugger's current command, and reports how that command ends."""

import time
from functools import partial

from tickwork.api.loader import AssemblyError
from tickwork.dap.breakpoint_table import BreakpointTable
from tickwork.dap.console import Console
from tickwork.dap.frames import CallStack
from tickwork.dap.launch import LaunchArguments
from tickwork.dap.transport import Connection, JsonObject
from tickwork.dap.variables import VariableTable
from tickwork.debugger import Breakpoint, Debugger, ExecutionCommand, Reason, StopEvent
from tickwork.errors import UsageError

THREAD_ID = 1

_INPUT_POLL_SECONDS = 0.1
# The exit codes of `tickwork run` for the reasons that the protocol calls exceptions.
_ERROR_EXIT_CODES = {Reason.FAULT: 1, Reason.GARBAGE: 1, Reason.LIMIT: 4}
_PROTOCOL_REASONS = {
    Reason.START: "entry",
    Reason.BREAKPOINT: "breakpoint",
    Reason.WATCHPOINT: "data breakpoint",
    Reason.INTERRUPTED: "pause",
} | dict.fromkeys(_ERROR_EXIT_CODES, "exception")


class Debuggee:
    """A run of the program in `arguments`. Its events go to `connection`, and name those of `breakpoints`."""

    def __init__(
        self, arguments: LaunchArguments, connection: Connection, breakpoints: BreakpointTable
    ) -> None:
        """Assemble the program, and pause before its first step. Raise `UsageError` if that fails."""
        self.arguments = arguments
        self.console = Console(connection)
        self._connection = connection
        self._breakpoints = breakpoints
        try:
            program = arguments.load_program()
        except AssemblyError as error:
            self.console.print_diagnostics(error.diagnostics)
            self.console.flush_backlog()
            first_error = next(item for item in error.diagnostics if item.severity == "error")
            raise UsageError(f"{first_error.span}: {first_error.message}") from None
        prepared_input = arguments.read_input()
        self.reads_console = prepared_input is None
        self.debugger = Debugger(
            program,
            self.console.input if prepared_input is None else prepared_input,
            output=self.console.write_text,
            log=partial(self.console.write_text, category="stderr"),
            log_point_output=self.console.print_message,
            **arguments.create_settings(),
        )
        self.call_stack = CallStack(self.debugger)
        self.variables = VariableTable(self.debugger)
        # Why the run has last stopped.
        self.stop_event = StopEvent(Reason.START)
        self._stop_step = 0
        self._command: ExecutionCommand | None = None
        self._has_explained_input = False
        self._next_slice_time = 0.0
        self.console.print_diagnostics(self.debugger.take_new_warnings())

    @property
    def is_running(self) -> bool:
        """Whether a command is in progress, which may be blocked on input."""
        return self._command is not None

    def start_run(self) -> None:
        """Run from the first step, or report a stop there if the launch arguments ask for that."""
        if self.arguments.stop_on_entry and not self.arguments.no_debug:
            self._report_stop(StopEvent(Reason.START))
        else:
            self.start_command(self.debugger.resume())

    def start_command(self, command: ExecutionCommand) -> None:
        """Make `command` the one that `advance_command` drives."""
        self._command = command
        self._next_slice_time = 0.0

    def report_resumption(self) -> None:
        """Tell the client if the run is in progress, after a request that does not imply that."""
        if self.is_running:
            self._connection.queue_event("continued", {"threadId": THREAD_ID, "allThreadsContinued": True})

    def supply_input(self, text: str) -> None:
        """Append `text` to the program's input. An empty string is the end of the input."""
        if not self.reads_console:
            raise UsageError("the launch configuration supplies the program's whole input")
        self.console.supply_input(text)
        self._next_slice_time = 0.0

    def get_delay(self) -> float | None:
        """Return the seconds until `advance_command` is due, or None if the run is paused."""
        return max(0.0, self._next_slice_time - time.monotonic()) if self.is_running else None

    def advance_command(self) -> None:
        """Send one chunk of the console's backlog, or else execute one time slice of the current command."""
        assert self._command
        if self.console.has_backlog:
            self._next_slice_time = time.monotonic() + self.console.send_chunk()
            return
        event = self._command.advance()
        self.console.print_diagnostics(self.debugger.take_new_warnings())
        if self.console.has_backlog:
            # The command repeats its event when it is advanced again.
            return
        if event and event.reason is Reason.WAITING:
            self._next_slice_time = time.monotonic() + _INPUT_POLL_SECONDS
            if not self._has_explained_input:
                self._has_explained_input = True
                self.console.print_message("The program waits for input. Type it in the debug console.")
                self.console.flush_backlog()
        elif event:
            self._finish_command(event)

    def pause_command(self) -> None:
        """Interrupt the current command, if there is one."""
        if self._command:
            self.console.truncate_backlog()
            self._finish_command(self._command.interrupt())

    def terminate_run(self) -> None:
        """End the run where it is, without a result."""
        self.debugger.close()
        self._command = None
        self._connection.queue_event("terminated", {})

    def record_assignment(self) -> None:
        """Note that the user has changed the state, so that an earlier fault may no longer apply."""
        self.stop_event = StopEvent(Reason.ARRIVED)
        self.call_stack.refresh_entries()

    def _finish_command(self, event: StopEvent) -> None:
        """Report `event`, with which the command has ended, as a stop or as the end of the program."""
        self._command = None
        # A fault or the end pauses the run once. A command that cannot get past it ends the session.
        is_repeated = (
            event.reason in (Reason.HALTED, Reason.FAULT, Reason.LIMIT)
            and event[:2] == self.stop_event[:2]
            and self.debugger.steps == self._stop_step
        )
        if event.diagnostic and not is_repeated:
            self.console.print_diagnostics([event.diagnostic])
        if self.arguments.no_debug:
            is_exit = event.reason in (Reason.HALTED, *_ERROR_EXIT_CODES)
        else:
            is_exit = is_repeated or (event.reason is Reason.HALTED and not self.arguments.stop_on_exit)
        if is_exit:
            self._report_exit(event)
        elif self.arguments.no_debug and event.reason is Reason.BREAKPOINT:
            self.start_command(self.debugger.resume())
        else:
            self._report_stop(event)

    def _report_stop(self, event: StopEvent) -> None:
        self.stop_event = event
        self._stop_step = self.debugger.steps
        entries = self._breakpoints.find_entries(event.breakpoint_numbers)
        hit_lines = {entry.point.line for entry in entries if isinstance(entry.point, Breakpoint)}
        self.call_stack = CallStack(self.debugger, hit_lines, is_fault=event.reason in _ERROR_EXIT_CODES)
        self.variables = VariableTable(self.debugger)
        body: JsonObject = {
            "reason": _PROTOCOL_REASONS.get(event.reason, "step"),
            "threadId": THREAD_ID,
            "allThreadsStopped": True,
        }
        if entries:
            body["hitBreakpointIds"] = [entry.identifier for entry in entries]
        if entries and event.reason is Reason.BREAKPOINT:
            body["reason"] = entries[0].group.stop_reason
        # The debugger's messages about breakpoints start with numbers that the client does not know.
        message = event.message.partition(": ")[2] if entries else event.message
        if message:
            body["text"] = message
        if message and event.reason in (Reason.ARRIVED, Reason.WATCHPOINT, Reason.HALTED):
            self.console.print_message(message)
        elif event.reason is Reason.LIMIT and not event.diagnostic:
            self.console.print_message(message, "stderr")
        self.console.flush_backlog()
        self._connection.queue_event("stopped", body)

    def _report_exit(self, event: StopEvent) -> None:
        """Show the results of the run, which has ended with `event`, and end the session."""
        result = self.debugger.result()
        final_state = self.debugger.program.assembly.final_state
        if answer := final_state.format_answer(result.state, brief=True):
            self.console.print_message(answer, "stdout")
        for report in result.profile, self.debugger.format_model_summary():
            if report:
                self.console.print_message(str(report))
        if not event.diagnostic and event.reason is not Reason.HALTED:
            self.console.print_message(event.message, "stderr")
        exit_code = _ERROR_EXIT_CODES.get(event.reason, result.exit_code)
        self.console.flush_backlog()
        self._connection.queue_event("exited", {"exitCode": exit_code})
        self.terminate_run()
