"""Formats the stage diagram of the pipeline for a terminal."""

from collections.abc import Callable, Iterator, Sequence

from tickwork.models.diagram import Cell, CellKind, Column, Diagram
from tickwork.models.timeline import Row
from tickwork.syntax.render import mask_control_characters

# Takes a text and the name of a role, and returns the text with the terminal's colour for that role.
type Highlighter = Callable[[str, str], str]

_CELL_WIDTH = 5
_MIN_COLUMNS_PER_BLOCK = 8
_MAX_LABEL_CHARACTERS = 36
_LEGEND = "(ID) is a stall in that stage, >EX receives a forwarded value, and -- is a flushed instruction."


def truncate_text(text: str, max_length: int) -> str:
    """Return `text` in at most `max_length` characters."""
    return text if len(text) <= max_length else text[: max_length - 1] + "…"


def truncate_label(row: Row) -> str:
    """Return the start of the instruction of `row`, without control characters."""
    return truncate_text(mask_control_characters(row.label.text), _MAX_LABEL_CHARACTERS)


def format_column_heading(diagram: Diagram, column: Column) -> str:
    """Return the cycle of `column` in `diagram`, or its number of cycles if it has several.

    A cycle of more than four digits is abbreviated to its last three.
    """
    if column.cycle_count > 1:
        return f"+{column.cycle_count}"
    if diagram.columns[-1].last_cycle > 9999:
        return f"…{column.first_cycle % 1000:03}"
    return str(column.first_cycle)


def format_diagram(diagram: Diagram, width: int, highlight: Highlighter = lambda text, role: text) -> str:
    """Return `diagram` and its notes. A diagram that exceeds `width` characters is split into blocks."""
    if not diagram.rows:
        return "No instruction has been executed in this range of steps.\n"
    numbers = [_format_step_number(diagram, row) for row in diagram.rows]
    number_width = max(map(len, ["step", *numbers]))
    labels = [
        f"{number:>{number_width}}  {truncate_label(row)}"
        for number, row in zip(numbers, diagram.rows, strict=True)
    ]
    label_width = max(number_width + len("  cycle"), *map(len, labels)) + 1
    lines = []
    for columns in _split_columns(diagram, width - label_width):
        widths = [_get_column_width(diagram, column) for column in columns]
        titles = (format_column_heading(diagram, column) for column in columns)
        lines.append(
            f"{'step':>{number_width}}{'cycle ':>{label_width - number_width}}"
            + "".join(f" {title}".ljust(size) for title, size in zip(titles, widths, strict=True))
        )
        for row, label in zip(diagram.rows, labels, strict=True):
            cells = [_format_cell(row, *pair, highlight) for pair in zip(columns, widths, strict=True)]
            if any(map(str.strip, cells)):
                lines.append(label.ljust(label_width) + "".join(cells))
        lines.append("")
    if diagram.notes:
        lines += _LEGEND, *(mask_control_characters(str(note)) for note in diagram.notes)
    return "\n".join(line.rstrip() for line in lines).rstrip() + "\n"


def _format_step_number(diagram: Diagram, row: Row) -> str:
    """Return the number of the step of `row`, if it has one. The current step of `diagram` gets a marker."""
    if row.step is None:
        return ""
    return f"=> {row.step.number}" if row.step.number == diagram.current_step else str(row.step.number)


def _get_column_width(diagram: Diagram, column: Column) -> int:
    """Return the characters that `column` of `diagram` takes."""
    min_width = _CELL_WIDTH + 1 if column.is_memory_stall else _CELL_WIDTH
    return max(min_width, len(format_column_heading(diagram, column)) + 1)


def _split_columns(diagram: Diagram, width: int) -> Iterator[Sequence[Column]]:
    """Yield the columns of `diagram` in groups that take at most `width` characters, if that is possible."""
    group: list[Column] = []
    used_width = 0
    for column in diagram.columns:
        column_width = _get_column_width(diagram, column)
        if used_width + column_width > width and len(group) >= _MIN_COLUMNS_PER_BLOCK:
            yield group
            group = []
            used_width = 0
        group.append(column)
        used_width += column_width
    yield group


def _format_cell(row: Row, column: Column, width: int, highlight: Highlighter) -> str:
    """Return the `width` characters for `row` in `column`, coloured by `highlight`."""
    match column.find_cell(row):
        case Cell(stage, CellKind.STALLED):
            text, role = f"({stage.name})", "warning"
        case Cell(_, CellKind.FLUSHED):
            text, role = " --", "error"
        case Cell(stage, _) if any(forward.stage is stage for forward in row.forwards):
            text, role = f">{stage.name}", "note"
        case Cell(stage, _):
            return f" {stage.name}".ljust(width)
        case _:
            return " " * width
    return highlight(text, role) + " " * (width - len(text))
