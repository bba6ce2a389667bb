"""The requests that start and end a session."""

import msgspec

from tickwork.dap.launch import LaunchArguments, describe_misspelled_arguments
from tickwork.dap.requests.handlers import Arguments, Handler, create_handler
from tickwork.dap.session import Session
from tickwork.dap.transport import JsonObject
from tickwork.errors import UsageError

_CAPABILITIES = (
    "supportsClipboardContext",
    "supportsConditionalBreakpoints",
    "supportsConfigurationDoneRequest",
    "supportsDataBreakpoints",
    "supportsDelayedStackTraceLoading",
    "supportsDisassembleRequest",
    "supportsEvaluateForHovers",
    "supportsExceptionInfoRequest",
    "supportsFunctionBreakpoints",
    "supportsHitConditionalBreakpoints",
    "supportsInstructionBreakpoints",
    "supportsLogPoints",
    "supportsReadMemoryRequest",
    "supportsRestartRequest",
    "supportsSetExpression",
    "supportsSetVariable",
    "supportsStepBack",
    "supportsSteppingGranularity",
    "supportsValueFormattingOptions",
    "supportsWriteMemoryRequest",
)


class _InitializeArguments(Arguments):
    lines_start_at1: bool = True
    columns_start_at1: bool = True
    path_format: str = "path"
    supports_invalidated_event: bool = False


class _RestartArguments(Arguments):
    arguments: LaunchArguments | None = None


def _initialize_session(session: Session, arguments: _InitializeArguments) -> JsonObject:
    session.sources.first_line = int(arguments.lines_start_at1)
    session.sources.first_column = int(arguments.columns_start_at1)
    session.sources.uses_uris = arguments.path_format == "uri"
    session.supports_invalidation = arguments.supports_invalidated_event
    session.connection.queue_event("initialized", {})
    return dict.fromkeys(_CAPABILITIES, True)


def _launch_program(session: Session, arguments: dict[str, object]) -> None:
    if session.debuggee:
        raise UsageError("a program has been launched already")
    session.launch_program(msgspec.convert(arguments, LaunchArguments))
    for warning in describe_misspelled_arguments(arguments):
        session.get_debuggee().console.print_message(warning, "stderr")


def _finish_configuration(session: Session, arguments: Arguments) -> None:
    if session.debuggee and not session.is_configured:
        session.debuggee.start_run()
    session.is_configured = True


def _restart_program(session: Session, arguments: _RestartArguments) -> None:
    """Assemble the program again, because the user may have edited it, and start a new run."""
    session.launch_program(arguments.arguments or session.get_debuggee().arguments)
    session.get_debuggee().report_resumption()


def _terminate_program(session: Session, arguments: Arguments) -> None:
    session.get_debuggee().terminate_run()


def _disconnect_client(session: Session, arguments: Arguments) -> None:
    session.is_disconnected = True


HANDLERS: dict[str, Handler] = {
    "initialize": create_handler(_InitializeArguments, _initialize_session),
    "launch": create_handler(dict[str, object], _launch_program),
    "configurationDone": create_handler(Arguments, _finish_configuration),
    "restart": create_handler(_RestartArguments, _restart_program),
    "terminate": create_handler(Arguments, _terminate_program),
    "disconnect": create_handler(Arguments, _disconnect_client),
}
