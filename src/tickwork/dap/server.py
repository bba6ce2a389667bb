"""The main loop, which dispatches the requests and advances the run between them."""

import os
import sys
import traceback
from contextlib import suppress
from typing import BinaryIO

import msgspec

from tickwork.dap.requests import breakpoints, evaluation, execution, lifecycle, memory, state
from tickwork.dap.session import Session
from tickwork.dap.transport import Connection, Request
from tickwork.errors import TickworkError, UsageError
from tickwork.hints import COMMAND_LINE_HINTS, set_hints
from tickwork.syntax.diagnostics import quote

_HANDLERS = {
    command: handler
    for module in (breakpoints, evaluation, execution, lifecycle, memory, state)
    for command, handler in module.HANDLERS.items()
}
_HINTS = COMMAND_LINE_HINTS._replace(
    select_machine="set `machine` in the launch configuration",
    allow_files="`allow_dir` in the launch configuration lets it open the files in that directory",
)


def serve_standard_streams() -> None:
    """Serve one client on standard input and standard output."""
    set_hints(_HINTS)
    # The protocol gets its own descriptors, so that a plug-in's `print` cannot damage a message.
    input_stream = os.fdopen(os.dup(sys.stdin.fileno()), "rb")
    with os.fdopen(os.dup(sys.stdout.fileno()), "wb") as output_stream:
        os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
        serve_client(input_stream, output_stream)


def serve_client(input_stream: BinaryIO, output_stream: BinaryIO) -> None:
    """Serve the requests in `input_stream` until the client disconnects, and answer on `output_stream`."""
    connection = Connection(input_stream, output_stream)
    session = Session(connection)
    try:
        with suppress(EOFError):
            while not session.is_disconnected:
                delay = session.debuggee.get_delay() if session.debuggee else None
                if request := connection.receive_request(delay):
                    _handle_request(session, request)
                elif session.debuggee:
                    session.debuggee.advance_command()
                connection.flush_events()
    finally:
        session.close_debuggee()


def _handle_request(session: Session, request: Request) -> None:
    """Send the response to `request`. No failure of a request ends the session."""
    try:
        if request.problem:
            raise UsageError(request.problem)
        if request.command not in _HANDLERS:
            raise UsageError(f"the request {quote(request.command)} is not supported")
        body = _HANDLERS[request.command](session, {} if request.arguments is None else request.arguments)
    except msgspec.ValidationError as error:
        message = f"invalid arguments for `{request.command}`: {error}"
    except TickworkError as error:
        message = str(error)
    except Exception as error:
        traceback.print_exc()
        message = f"internal error in `{request.command}`: {error!r}"
    else:
        session.connection.send_response(request, body)
        return
    # A client may disconnect after a failed launch, so the diagnostics come first.
    session.connection.flush_events()
    session.connection.send_error(request, message)
