"""The commands that move the run forward or backward."""

from tickwork.cli.debugger.registry import CommandGroup, Session, parse_count
from tickwork.debugger import ExecutionCommand

EXECUTION_COMMANDS = CommandGroup()
register_command = EXECUTION_COMMANDS.register_command


@register_command(
    "step [N]",
    "s",
    "Executes N steps, ignoring breakpoints",
    "A step is one machine instruction. In C source, `step` without N runs to the next line, and enters each "
    "function that has source.",
)
def step_forward(session: Session, operands: str) -> ExecutionCommand:
    if not operands and session.view.is_in_compiled_source():
        return session.debugger.step_line()
    return session.debugger.step(parse_count(operands))


@register_command(
    "stepi [N]", "si", "Like `step`, but never by lines of C", "`x/i pc` shows the next instruction."
)
def step_instructions(session: Session, operands: str) -> ExecutionCommand:
    return session.debugger.step(parse_count(operands))


@register_command(
    "next",
    "n",
    "Steps over a macro or a call",
    "It executes one whole statement: a macro call, a pseudo-instruction, a branch with its delay slot, or a "
    "line of C. Breakpoints and watchpoints still stop it.",
)
def step_over(session: Session, operands: str) -> ExecutionCommand:
    return session.debugger.next()


@register_command(
    "finish", "f", "Runs to the end of the macro or the call", "Breakpoints and watchpoints still stop it."
)
def step_out(session: Session, operands: str) -> ExecutionCommand:
    return session.debugger.finish()


@register_command(
    "until [LOCATION]",
    "u",
    "Runs out of a loop, or to LOCATION in this call",
    "Without LOCATION it is like `next`, but does not stop after a jump backward. With LOCATION it skips "
    "inner calls, also recursive ones. It always stops when this call returns.",
)
def run_until(session: Session, operands: str) -> ExecutionCommand:
    return session.debugger.run_until(operands or None)


@register_command(
    "advance LOCATION",
    "",
    "Runs to LOCATION, also in an inner call",
    "It also stops when this call returns. `help break` describes LOCATION.",
)
def advance_to_location(session: Session, operands: str) -> ExecutionCommand:
    return session.debugger.advance_to(operands)


@register_command(
    "continue", "c", "Runs to a breakpoint, a watchpoint or the end", "Ctrl-C pauses the program."
)
def continue_execution(session: Session, operands: str) -> ExecutionCommand:
    return session.debugger.resume()


@register_command("run", "r", "Starts the program again, and continues", "It is `restart`, then `continue`.")
def run_program(session: Session, operands: str) -> ExecutionCommand:
    if session.debugger.furthest_step == 0:
        # The user may have prepared this run with `set` or `input`.
        return session.debugger.resume()
    return session.restart_program(should_continue=True)


@register_command(
    "restart",
    "start",
    "Starts the program again, and pauses at step 0",
    "Breakpoints and displays stay, and the effects of `set` are discarded. The program asks for typed input "
    "again. To repeat the recorded run instead, use `goto 0`.",
)
def restart_program(session: Session, operands: str) -> ExecutionCommand:
    return session.restart_program(should_continue=False)


@register_command(
    "reverse-continue",
    "rc",
    "Runs backward to a breakpoint or watchpoint",
    "At a watchpoint it stops before the instruction that made the access. Without a hit it goes to step 0.",
)
def continue_backward(session: Session, operands: str) -> ExecutionCommand:
    return session.debugger.reverse()


@register_command(
    "back [N]",
    "rs reverse-step",
    "Goes back N steps",
    "In C source, `back` without N goes to the start of the previous line.",
)
def step_backward(session: Session, operands: str) -> ExecutionCommand:
    if not operands and session.view.is_in_compiled_source():
        return session.debugger.back_line()
    return session.debugger.back(parse_count(operands))


@register_command(
    "goto STEP", "", "Goes to an earlier or later step", "It ignores breakpoints. Every stop shows its step."
)
def seek_step(session: Session, operands: str) -> ExecutionCommand:
    return session.debugger.goto(parse_count(operands))


@register_command(
    "why X",
    "",
    "Goes back to the step that last wrote X",
    "A write to any byte of X counts, also by a system call. Examples: `why t0`, `why buffer`.",
)
def seek_last_write(session: Session, operands: str) -> ExecutionCommand:
    return session.debugger.why(operands)
