"""The requests that read the call stack, the variables and the sources of a paused run."""

from pathlib import PurePath

from tickwork.dap.debuggee import THREAD_ID
from tickwork.dap.requests.handlers import (
    Arguments,
    Count,
    FormatArguments,
    Handler,
    SourceArgument,
    create_handler,
)
from tickwork.dap.session import Session
from tickwork.dap.transport import JsonObject
from tickwork.errors import UsageError


class _StackTraceArguments(Arguments):
    start_frame: Count = 0
    levels: Count = 0


class _ScopesArguments(Arguments):
    frame_id: int


class _VariablesArguments(FormatArguments):
    variables_reference: int


class _SourceArguments(Arguments):
    source_reference: int = 0
    source: SourceArgument | None = None


def _list_threads(session: Session, arguments: Arguments) -> JsonObject:
    debuggee = session.debuggee
    name = PurePath(debuggee.debugger.program.assembly.source.name).name if debuggee else "program"
    return {"threads": [{"id": THREAD_ID, "name": name}]}


def _list_frames(session: Session, arguments: _StackTraceArguments) -> JsonObject:
    entries = session.get_paused_debuggee().call_stack.entries
    indices = range(len(entries))[arguments.start_frame :][: arguments.levels or None]
    frames = []
    for index in indices:
        name, span, frame, _ = entries[index]
        address = frame.instruction if frame.pc is None else frame.pc
        description: JsonObject = {"id": index + 1, "name": name, "instructionPointerReference": hex(address)}
        frames.append(description | session.sources.describe_span(span))
    return {"stackFrames": frames, "totalFrames": len(entries)}


def _list_scopes(session: Session, arguments: _ScopesArguments) -> JsonObject:
    debuggee = session.get_paused_debuggee()
    return {"scopes": debuggee.variables.describe_scopes(debuggee.call_stack.get_entry(arguments.frame_id))}


def _list_variables(session: Session, arguments: _VariablesArguments) -> JsonObject:
    table = session.get_paused_debuggee().variables
    descriptions = []
    for variable in table.list_variables(arguments.variables_reference):
        description = {"name": variable.name, **table.describe_value(variable, arguments.base)}
        if variable.expression:
            description["evaluateName"] = variable.expression
        else:
            description["presentationHint"] = {"attributes": ["readOnly"]}
        descriptions.append(description)
    return {"variables": descriptions}


def _get_source_text(session: Session, arguments: _SourceArguments) -> JsonObject:
    reference = (arguments.source and arguments.source.source_reference) or arguments.source_reference
    return {"content": session.sources.get_source(reference).text}


def _describe_exception(session: Session, arguments: Arguments) -> JsonObject:
    event = session.get_paused_debuggee().stop_event
    if not event.message:
        raise UsageError("the program has not stopped at a fault")
    hint = event.diagnostic.hint if event.diagnostic else None
    description = f"{event.message}\n{hint}" if hint else event.message
    name = "failed check" if event.reason == "garbage" else str(event.reason)
    return {"exceptionId": name, "description": description, "breakMode": "always"}


HANDLERS: dict[str, Handler] = {
    "threads": create_handler(Arguments, _list_threads),
    "stackTrace": create_handler(_StackTraceArguments, _list_frames),
    "scopes": create_handler(_ScopesArguments, _list_scopes),
    "variables": create_handler(_VariablesArguments, _list_variables),
    "source": create_handler(_SourceArguments, _get_source_text),
    "exceptionInfo": create_handler(Arguments, _describe_exception),
}
