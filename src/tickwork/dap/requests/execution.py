"""The requests that move a run forward and backward."""

from collections.abc import Callable

from tickwork.dap.requests.handlers import Arguments, Handler, create_handler
from tickwork.dap.session import Session
from tickwork.dap.transport import JsonObject
from tickwork.debugger import Debugger, ExecutionCommand

type _CommandFactory = Callable[[Debugger], ExecutionCommand]


class _StepArguments(Arguments):
    granularity: str = "statement"


def _create_step_handler(
    by_statement: _CommandFactory, by_instruction: _CommandFactory | None = None
) -> Handler:
    """Return a handler that starts the command `by_statement`, or `by_instruction` for that granularity."""

    def start_command(session: Session, arguments: _StepArguments) -> JsonObject:
        debuggee = session.get_paused_debuggee()
        create_command = by_instruction if arguments.granularity == "instruction" else None
        debuggee.start_command((create_command or by_statement)(debuggee.debugger))
        return {"allThreadsContinued": True}

    return create_handler(_StepArguments, start_command)


def _pause_program(session: Session, arguments: Arguments) -> None:
    session.get_debuggee().pause_command()


HANDLERS: dict[str, Handler] = {
    "continue": _create_step_handler(Debugger.resume),
    "reverseContinue": _create_step_handler(Debugger.reverse),
    "next": _create_step_handler(Debugger.next, Debugger.next_instruction),
    "stepIn": _create_step_handler(Debugger.step_line, Debugger.resume_one_instruction),
    "stepOut": _create_step_handler(Debugger.finish),
    "stepBack": _create_step_handler(Debugger.back_line, Debugger.back),
    "pause": create_handler(Arguments, _pause_program),
}
