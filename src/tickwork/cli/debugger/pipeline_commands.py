"""The command that shows the stage diagram of the pipeline."""

__lazy_modules__ = ["tickwork.cli.diagram"]

import re

from tickwork.cli import terminal
from tickwork.cli.debugger.registry import CommandGroup, Session
from tickwork.cli.diagram import format_diagram_lines
from tickwork.errors import UsageError

PIPELINE_COMMANDS = CommandGroup()


@PIPELINE_COMMANDS.register_command(
    "pipeline [STEPS] [FILE]",
    "",
    "Shows the stages of the steps around this one",
    "The debugger must have been started with --pipeline. STEPS is FIRST..LAST, and only the steps that have "
    "run are shown. With FILE, the diagram is saved as SVG. Examples: `pipeline`, `pipeline 1..20 loop.svg`.",
)
def show_pipeline(session: Session, operands: str) -> None:
    if session.debugger.model_inspector.pipeline_settings is None:
        raise UsageError("the pipeline model is off; start the debugger with --pipeline")
    match = re.fullmatch(r"(?:([-0-9][-0-9,.]*)(?:\s+|$))?(.*)", operands, re.DOTALL)
    assert match
    steps, path = match.groups()
    diagram = session.debugger.create_pipeline_diagram(steps)
    if path:
        diagram.save(path)
        terminal.print_message(terminal.replace_control_characters(f"saved {path}"))
    else:
        session.print_lines(format_diagram_lines(diagram))
