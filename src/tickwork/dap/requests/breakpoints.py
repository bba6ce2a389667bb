"""The requests that set breakpoints of every kind."""

from typing import Literal

from tickwork.dap.breakpoint_table import BreakpointGroup, BreakpointRequest
from tickwork.dap.requests.handlers import Arguments, Count, Handler, SourceArgument, create_handler
from tickwork.dap.session import Session
from tickwork.dap.transport import JsonObject
from tickwork.errors import UsageError

# The debugger's kind of watchpoint for each of the protocol's access types.
_WATCH_KINDS = {"write": "write", "read": "read", "readWrite": "access"}


class _ConditionalBreakpoint(Arguments, kw_only=True):
    condition: str | None = None
    hit_condition: str | None = None

    def create_request(self, location: str) -> BreakpointRequest:
        return BreakpointRequest(location, self.condition or "", self.hit_condition or "")


class _SourceBreakpoint(_ConditionalBreakpoint):
    line: Count
    log_message: str | None = None


class _FunctionBreakpoint(_ConditionalBreakpoint):
    name: str


class _InstructionBreakpoint(_ConditionalBreakpoint):
    instruction_reference: str
    offset: int = 0


class _DataBreakpoint(_ConditionalBreakpoint):
    data_id: str
    access_type: Literal["read", "write", "readWrite"] | None = None


class _SourceArguments(Arguments):
    source: SourceArgument
    breakpoints: tuple[_SourceBreakpoint, ...] = ()


class _BreakpointList[T](Arguments):
    breakpoints: list[T]


class _DataInfoArguments(Arguments):
    name: str
    variables_reference: int | None = None


def _set_source_breakpoints(session: Session, arguments: _SourceArguments) -> JsonObject:
    sources = session.sources
    if arguments.source.source_reference:
        file_name = sources.get_source(arguments.source.source_reference).name
    elif arguments.source.path:
        file_name = sources.decode_path(arguments.source.path)
    else:
        raise UsageError("`source` needs a `path` or a `sourceReference`")
    requests = (
        point.create_request(f"{file_name}:{sources.decode_line(point.line)}")._replace(
            log_message=point.log_message or ""
        )
        for point in arguments.breakpoints
    )
    return {
        "breakpoints": session.breakpoints.replace_group(BreakpointGroup("breakpoint", file_name), requests)
    }


def _set_function_breakpoints(
    session: Session, arguments: _BreakpointList[_FunctionBreakpoint]
) -> JsonObject:
    requests = (point.create_request(point.name) for point in arguments.breakpoints)
    return {
        "breakpoints": session.breakpoints.replace_group(BreakpointGroup("function breakpoint"), requests)
    }


def _set_instruction_breakpoints(
    session: Session, arguments: _BreakpointList[_InstructionBreakpoint]
) -> JsonObject:
    requests = (
        point.create_request(f"*({point.instruction_reference}) + {point.offset}")
        for point in arguments.breakpoints
    )
    return {
        "breakpoints": session.breakpoints.replace_group(BreakpointGroup("instruction breakpoint"), requests)
    }


def _set_data_breakpoints(session: Session, arguments: _BreakpointList[_DataBreakpoint]) -> JsonObject:
    requests = (
        point.create_request(point.data_id)._replace(watch_kind=_WATCH_KINDS[point.access_type or "write"])
        for point in arguments.breakpoints
    )
    return {"breakpoints": session.breakpoints.replace_group(BreakpointGroup("data breakpoint"), requests)}


def _describe_data_breakpoint(session: Session, arguments: _DataInfoArguments) -> JsonObject:
    """Return the identifier with which a variable or an expression can be watched, or why it cannot."""
    debuggee = session.get_paused_debuggee()
    expression: str | None = arguments.name
    if arguments.variables_reference:
        expression = debuggee.variables.get_variable(arguments.variables_reference, arguments.name).expression
    if expression is None:
        return {"dataId": None, "description": f"`{arguments.name}` cannot be watched"}
    try:
        identifier = debuggee.debugger.qualify_watch_expression(expression)
    except UsageError as error:
        return {"dataId": None, "description": str(error)}
    return {"dataId": identifier, "description": identifier, "accessTypes": list(_WATCH_KINDS)}


HANDLERS: dict[str, Handler] = {
    "setBreakpoints": create_handler(_SourceArguments, _set_source_breakpoints),
    "setFunctionBreakpoints": create_handler(_BreakpointList[_FunctionBreakpoint], _set_function_breakpoints),
    "setInstructionBreakpoints": create_handler(
        _BreakpointList[_InstructionBreakpoint], _set_instruction_breakpoints
    ),
    "setDataBreakpoints": create_handler(_BreakpointList[_DataBreakpoint], _set_data_breakpoints),
    "dataBreakpointInfo": create_handler(_DataInfoArguments, _describe_data_breakpoint),
    # Every fault pauses the run, so there are no filters. Some clients send the request anyway.
    "setExceptionBreakpoints": create_handler(Arguments, lambda session, arguments: None),
}
