"""The requests that evaluate and assign expressions, and the lines that are typed in the debug console."""

import re

from tickwork.api.numbers import parse_number
from tickwork.dap.debuggee import Debuggee
from tickwork.dap.requests.handlers import FormatArguments, Handler, create_handler
from tickwork.dap.session import Session
from tickwork.dap.transport import JsonObject
from tickwork.dap.variables import Variable
from tickwork.errors import UsageError
from tickwork.syntax.diagnostics import quote

# A command's operand does not start with an operator, so `input + 1` is an expression.
_CONSOLE_COMMAND = re.compile(r"\s*(input|why|goto|x/\S+) +(?![-+*/%<>=&|]+ )(.+)", re.DOTALL)
_END_OF_INPUT = "^D"


class _EvaluateArguments(FormatArguments):
    expression: str
    frame_id: int | None = None
    context: str | None = None


class _SetVariableArguments(FormatArguments):
    variables_reference: int
    name: str
    value: str


class _SetExpressionArguments(FormatArguments):
    expression: str
    value: str
    frame_id: int | None = None


def _evaluate_expression(session: Session, arguments: _EvaluateArguments) -> JsonObject:
    if arguments.context == "repl":
        result = _execute_console_line(session.get_debuggee(), arguments.expression)
        if result is not None:
            return {"result": result, "variablesReference": 0}
    debuggee = session.get_paused_debuggee()
    caller_locals = _get_caller_locals(debuggee, arguments.frame_id)
    name = arguments.expression.strip()
    if caller_locals is None:
        is_complete = arguments.context in ("repl", "clipboard")
        variable = _read_expression(debuggee, name, arguments.base, is_complete)
    elif name in caller_locals:
        variable = Variable(name, caller_locals[name])
    else:
        raise UsageError(f"{quote(name)} is not a local of this caller; select the top frame to evaluate it")
    return debuggee.variables.describe_value(variable, arguments.base, "result")


def _execute_console_line(debuggee: Debuggee, line: str) -> str | None:
    """Return the reply to `line` if it is input or a command, and None if it is an expression."""
    if line == _END_OF_INPUT:
        debuggee.supply_input("")
        return ""
    if debuggee.is_running:
        debuggee.supply_input(f"{line}\n")
        return ""
    match = _CONSOLE_COMMAND.fullmatch(line)
    if match is None:
        return None
    name, operand = match.groups()
    debugger = debuggee.debugger
    if name.startswith("x/"):
        rows = debugger.examine_memory(operand, name.removeprefix("x/"))
        return "\n".join(f"{row.label}: {'  '.join(row.values)}" for row in rows)
    if name == "input":
        debuggee.supply_input(f"{operand}\n")
    else:
        debuggee.start_command(
            debugger.why(operand) if name == "why" else debugger.goto(parse_number(operand))
        )
        debuggee.report_resumption()
    return ""


def _get_caller_locals(debuggee: Debuggee, frame_id: int | None) -> dict[str, object] | None:
    """Return the locals of the frame `frame_id` if it is a caller's, on a machine whose calls have locals."""
    if not frame_id or debuggee.debugger.program.assembly.call_depth_variable is None:
        return None
    entry = debuggee.call_stack.get_entry(frame_id)
    return entry.frame.locals if entry.level else None


def _read_expression(debuggee: Debuggee, expression: str, base: str, is_complete: bool = False) -> Variable:
    """Return the value of `expression` with its text in `base`, which is abbreviated unless `is_complete`."""
    debugger = debuggee.debugger
    value = debugger.evaluate(expression)
    if is_complete or debugger.is_byte_addressed:
        text = debugger.format_expression(expression, base)
    else:
        text = debugger.format_value(value, base, brief=True)
    if not (isinstance(value, list) or debugger.is_byte_addressed) and debugger.is_uninitialized(expression):
        text += " (uninitialized)"
    return Variable(expression, value, expression, text)


def _set_variable(session: Session, arguments: _SetVariableArguments) -> JsonObject:
    variables = session.get_paused_debuggee().variables
    expression = variables.get_variable(arguments.variables_reference, arguments.name).expression
    if expression is None:
        raise UsageError(f"{quote(arguments.name)} cannot be changed")
    return _assign_value(session, expression, arguments.value, arguments.base)


def _set_expression(session: Session, arguments: _SetExpressionArguments) -> JsonObject:
    if _get_caller_locals(session.get_paused_debuggee(), arguments.frame_id) is not None:
        raise UsageError("the locals of a caller cannot be changed")
    return _assign_value(session, arguments.expression, arguments.value, arguments.base)


def _assign_value(session: Session, target: str, value: str, base: str) -> JsonObject:
    """Assign the expression `value` to `target`, and describe the new value in `base`."""
    debuggee = session.get_paused_debuggee()
    debuggee.debugger.set(target, value)
    session.report_assignment()
    return debuggee.variables.describe_value(_read_expression(debuggee, target, base), base)


HANDLERS: dict[str, Handler] = {
    "evaluate": create_handler(_EvaluateArguments, _evaluate_expression),
    "setVariable": create_handler(_SetVariableArguments, _set_variable),
    "setExpression": create_handler(_SetExpressionArguments, _set_expression),
}
