"""The state that lasts as long as the connection to one client."""

from tickwork.dap.breakpoint_table import BreakpointTable
from tickwork.dap.debuggee import Debuggee
from tickwork.dap.launch import LaunchArguments
from tickwork.dap.sources import SourceTable
from tickwork.dap.transport import Connection
from tickwork.errors import UsageError


class Session:
    """Holds the client's breakpoints and its current run. Events go to `connection`."""

    def __init__(self, connection: Connection) -> None:
        self.connection = connection
        self.sources = SourceTable()
        self.breakpoints = BreakpointTable(self.sources)
        self.debuggee: Debuggee | None = None
        # Whether the client has sent its initial breakpoints. A run starts only then.
        self.is_configured = False
        self.is_disconnected = False
        self.supports_invalidation = False

    def launch_program(self, arguments: LaunchArguments) -> None:
        """Replace the current run with one for `arguments`. After an error, the current run remains."""
        debuggee = Debuggee(arguments, self.connection, self.breakpoints)
        self.close_debuggee()
        self.debuggee = debuggee
        for description in self.breakpoints.bind_debugger(None if arguments.no_debug else debuggee.debugger):
            self.connection.queue_event("breakpoint", {"reason": "changed", "breakpoint": description})
        if self.is_configured:
            debuggee.start_run()

    def report_assignment(self) -> None:
        """Make the client read the state again, because one assignment may show in several variables."""
        self.get_debuggee().record_assignment()
        if self.supports_invalidation:
            self.connection.queue_event("invalidated", {"areas": ["stacks", "variables"]})

    def close_debuggee(self) -> None:
        """Close the files of the current run, if there is one."""
        if self.debuggee:
            self.debuggee.debugger.close()

    def get_debuggee(self) -> Debuggee:
        """Return the current run. Raise `UsageError` if there is none."""
        if self.debuggee is None:
            raise UsageError("no program has been launched")
        return self.debuggee

    def get_paused_debuggee(self) -> Debuggee:
        """Return the current run. Raise `UsageError` if it is running, as its state is then inconsistent."""
        debuggee = self.get_debuggee()
        if debuggee.is_running:
            raise UsageError("the program is running; pause it first")
        return debuggee
