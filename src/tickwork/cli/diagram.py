"""Prints the stage diagram of the pipeline."""

import shutil

from tickwork.api.pipeline_diagram import PipelineDiagram
from tickwork.cli import terminal


def format_diagram_lines(diagram: PipelineDiagram) -> list[str]:
    """Return the coloured lines of `diagram`, for the width of the terminal."""
    width = shutil.get_terminal_size((120, 24)).columns
    return diagram.format_text(width, terminal.apply_color).splitlines()
