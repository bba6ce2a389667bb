"""Draws the stage diagram of the pipeline as SVG."""

import textwrap
from collections.abc import Iterator

from tickwork.display.diagram_text import format_column_heading, truncate_label
from tickwork.display.svg import (
    CHARACTER_ASPECT,
    Palette,
    create_document,
    create_element,
    draw_arrow,
    draw_text,
)
from tickwork.models.diagram import Cell, CellKind, Diagram, NoteKind, format_cycles
from tickwork.models.timeline import Row

_COLUMN_WIDTH = 46
_ROW_HEIGHT = 32
_CELL_WIDTH = 36
_CELL_HEIGHT = 20
_HEADING_HEIGHT = 24
_MARGIN = 8
_CHARACTER_WIDTH = 12 * CHARACTER_ASPECT
_NOTE_HEIGHT = 17
_MIN_WIDTH = 640
# The cycles after the cursor have not happened yet.
_FUTURE_OPACITY = 0.5
_NOTE_ROLES = {
    NoteKind.STALL: "stall",
    NoteKind.MISS: "stall",
    NoteKind.FLUSH: "flush",
    NoteKind.FORWARD: "forward",
}


class DiagramPicture:
    """Draws `diagram` in the colours of `palette`. The column at `cursor_index`, if any, is highlighted."""

    def __init__(self, diagram: Diagram, palette: Palette, cursor_index: int | None = None) -> None:
        self._diagram = diagram
        self._palette = palette
        self._cursor_index = cursor_index
        rows = diagram.rows
        self._number_length = max([len("step"), *(len(str(row.step.number)) for row in rows if row.step)])
        label_length = max([len("instruction"), *(len(truncate_label(row)) for row in rows)])
        self._labels_width = round((self._number_length + 1 + label_length) * _CHARACTER_WIDTH) + 2 * _MARGIN
        self._grid_width = len(diagram.columns) * _COLUMN_WIDTH + _MARGIN
        self._height = _HEADING_HEIGHT + len(rows) * _ROW_HEIGHT

    def draw_labels(self) -> str:
        """Return a picture of the instructions, which belongs to the left of `draw_grid`."""
        return create_document("Instructions", self._labels_width, self._height, self._draw_labels())

    def draw_grid(self) -> str:
        """Return a picture of the stages, without the instructions."""
        return create_document(self._get_title(), self._grid_width, self._height, self._draw_grid())

    def draw_complete(self) -> str:
        """Return one opaque picture of the instructions, their stages and the notes."""
        width = max(_MIN_WIDTH, self._labels_width + self._grid_width)
        notes = []
        y = self._height + _MARGIN
        for note in self._diagram.notes:
            lines = textwrap.wrap(str(note), int((width - 4 * _MARGIN) / _CHARACTER_WIDTH))
            colour = self._palette[_NOTE_ROLES[note.kind]]
            bar_height = len(lines) * _NOTE_HEIGHT - 3
            notes.append(create_element("rect", x=_MARGIN, y=y + 5, width=3, height=bar_height, fill=colour))
            for line in lines:
                y += _NOTE_HEIGHT
                notes.append(draw_text((2 * _MARGIN, y - 1), line, self._palette["text"], "start"))
        height = y + _MARGIN
        background = create_element("rect", width=width, height=height, fill=self._palette["background"])
        grid = create_element("g", "\n".join(self._draw_grid()), transform=f"translate({self._labels_width})")
        elements = background, *self._draw_labels(), grid, *notes
        return create_document(self._get_title(), width, height, elements) + "\n"

    def _get_title(self) -> str:
        columns = self._diagram.columns
        cycles = format_cycles(columns[0].first_cycle, columns[-1].last_cycle) if columns else "No cycles"
        return f"{cycles} of the pipeline"

    def _draw_labels(self) -> Iterator[str]:
        """Yield the step number and the instruction of each row."""
        palette = self._palette
        number_x = _MARGIN + self._number_length * _CHARACTER_WIDTH
        text_x = number_x + _CHARACTER_WIDTH
        yield draw_text((number_x, 16), "step", palette["muted"], "end")
        yield draw_text((self._labels_width - 4, 16), "cycle", palette["muted"], "end")
        for index, row in enumerate(self._diagram.rows):
            y = _get_row_centre(index) + 4
            yield self._draw_rule(index, self._labels_width)
            if row.step:
                yield draw_text((number_x, y), str(row.step.number), palette["muted"], "end")
                yield draw_text((text_x, y), truncate_label(row), palette["text"], "start")
            else:
                yield draw_text(
                    (text_x, y),
                    truncate_label(row),
                    palette["flush"],
                    "start",
                    text_decoration="line-through",
                )

    def _draw_rule(self, row_index: int, width: float) -> str:
        """Return the line of `width` above the row at `row_index`."""
        y = _HEADING_HEIGHT + row_index * _ROW_HEIGHT - 0.5
        return create_element("path", d=f"M0 {y}h{width}", stroke=self._palette["grid"])

    def _draw_grid(self) -> Iterator[str]:
        """Yield the headings, the cells, the cursor and the forwarding paths."""
        diagram = self._diagram
        palette = self._palette
        yield from (self._draw_rule(index, self._grid_width) for index in range(len(diagram.rows)))
        for index, column in enumerate(diagram.columns):
            x = _get_column_centre(index)
            colour = palette["stall" if column.is_memory_stall else "muted"]
            yield draw_text((x, 16), format_column_heading(diagram, column), colour, font_size=11)
            cells = [
                self._draw_cell(row, cell, x, _get_row_centre(row_index))
                for row_index, row in enumerate(diagram.rows)
                if (cell := column.find_cell(row))
            ]
            yield create_element("g", "".join(cells), opacity=self._get_opacity(index))
        if self._cursor_index is not None:
            # The page scrolls to this invisible element, which is at the last fetched instruction.
            slot = diagram.columns[self._cursor_index].slot
            y = _get_row_centre(sum(row.fetch_slot <= slot for row in diagram.rows) - 1) + _ROW_HEIGHT / 2
            x = _get_column_centre(self._cursor_index)
            yield create_element("circle", data_cursor="", cx=x, cy=y, r=1, fill="none")
            yield create_element(
                "rect",
                x=self._cursor_index * _COLUMN_WIDTH + 1,
                y=1,
                width=_COLUMN_WIDTH - 2,
                height=self._height - 2,
                rx=6,
                fill="none",
                stroke=palette["cursor"],
                stroke_width=2,
            )
        yield from self._draw_forwards()

    def _get_opacity(self, column_index: int) -> float | None:
        is_future = self._cursor_index is not None and column_index > self._cursor_index
        return _FUTURE_OPACITY if is_future else None

    def _draw_cell(self, row: Row, cell: Cell, x: float, y: float) -> str:
        """Return `cell` of `row`, centred at `x` and `y`."""
        palette = self._palette
        if cell.kind is CellKind.FLUSHED:
            return create_element(
                "circle", cx=x, cy=y, r=6, fill="none", stroke=palette["flush"], stroke_dasharray="3 2"
            )
        is_stalled = cell.kind is CellKind.STALLED
        outline = None if row.step else palette["flush"]
        box = create_element(
            "rect",
            x=x - _CELL_WIDTH / 2,
            y=y - _CELL_HEIGHT / 2,
            width=_CELL_WIDTH,
            height=_CELL_HEIGHT,
            rx=4,
            fill=palette["stall-fill" if is_stalled else cell.stage.name.lower()],
            stroke=palette["stall"] if is_stalled else outline,
            stroke_dasharray="3 2" if is_stalled else None,
        )
        if is_stalled:
            return box + draw_text((x, y + 3.5), "stall", palette["stall"], font_size=10)
        return box + draw_text((x, y + 4), cell.stage.name, palette["text"], font_weight=600)

    def _draw_forwards(self) -> Iterator[str]:
        """Yield an arrow from the stage that has computed each forwarded value to the stage that uses it."""
        diagram = self._diagram
        row_indices = {row.execute_slot: index for index, row in enumerate(diagram.rows)}
        colour = self._palette["forward"]
        for row_index, row in enumerate(diagram.rows):
            for forward in row.forwards:
                column_index = diagram.column_indices[row.get_last_slot(forward.stage)]
                # The arrow runs in the gap between two columns, where the pipeline register is.
                x = column_index * _COLUMN_WIDTH
                producer_index = row_indices.get(forward.producer.execute_slot)
                start_y = _HEADING_HEIGHT if producer_index is None else _get_row_centre(producer_index)
                end_y = _get_row_centre(row_index) - _CELL_HEIGHT / 2
                points = [(x - 5, start_y), (x, start_y), (x, end_y - 8), (x + 9, end_y + 3)]
                dot = create_element("circle", cx=x - 5, cy=start_y, r=2.5, fill=colour)
                arrow = dot + draw_arrow(points, colour, 1.8)
                yield create_element("g", arrow, opacity=self._get_opacity(column_index))
            for stage in {forward.stage for forward in row.forwards}:
                column_index = diagram.column_indices[row.get_last_slot(stage)]
                names = ",".join(forward.register for forward in row.forwards if forward.stage is stage)
                point = column_index * _COLUMN_WIDTH + 9, _get_row_centre(row_index) - _CELL_HEIGHT / 2 - 2.5
                opacity = self._get_opacity(column_index)
                yield draw_text(
                    point, names, colour, "start", font_size=9.5, font_weight=700, opacity=opacity
                )


def _get_row_centre(index: int) -> float:
    return _HEADING_HEIGHT + (index + 0.5) * _ROW_HEIGHT


def _get_column_centre(index: int) -> float:
    return (index + 0.5) * _COLUMN_WIDTH
