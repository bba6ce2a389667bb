"""The contents of the Pipeline pane."""

from typing import TypedDict

from tickwork.debugger import Debugger
from tickwork.display.datapath import DatapathPicture
from tickwork.display.diagram_svg import DiagramPicture
from tickwork.display.svg import FILE_PALETTE, PAGE_PALETTE
from tickwork.models.diagram import Diagram, format_cycles
from tickwork.models.settings import PipelineSettings


class NoteView(TypedDict):
    """The explanation of a stall, a flush, a forwarded value or a miss, and whether it is in this cycle."""

    kind: str
    text: str
    isCurrent: bool


class PipelineView(TypedDict):
    """The pipeline in one cycle of the current step, with pictures as SVG.

    The step has `columnCount` columns of the diagram, from its fetch up to the next step's. The cycle is the
    one at `columnOffset` among them. `isLastStep` is whether the run cannot continue.
    """

    cycle: str
    columnOffset: int
    columnCount: int
    isLastStep: bool
    labelsSvg: str
    gridSvg: str
    datapathSvg: str
    notes: list[NoteView]


class PipelineViews:
    """Creates the views of a pipeline with `settings`, after the current step of `debugger`."""

    def __init__(self, debugger: Debugger, settings: PipelineSettings, column_offset: int | None) -> None:
        """Select the step's column at `column_offset`. The default is its first, or at the end the last."""
        self._settings = settings
        self._diagram: Diagram = debugger.model_inspector.create_diagram()
        self._is_last_step = debugger.has_ended or debugger.steps == debugger.last_step
        indices = self._diagram.find_step_columns(debugger.steps)
        if self._is_last_step:
            # The pipeline drains after the last fetch.
            indices = list(range(indices[0], len(self._diagram.columns)))
        if column_offset is None:
            column_offset = -1 if self._is_last_step else 0
        self._column_count = len(indices)
        self._column_offset = min(column_offset, len(indices) - 1) % len(indices)
        self._column_index = indices[self._column_offset]
        self._column = self._diagram.columns[self._column_index]

    def create_view(self) -> PipelineView:
        """Return the view for the pane."""
        column = self._column
        picture = DiagramPicture(self._diagram, PAGE_PALETTE, self._column_index)
        return {
            "cycle": format_cycles(column.first_cycle, column.last_cycle),
            "columnOffset": self._column_offset,
            "columnCount": self._column_count,
            "isLastStep": self._is_last_step,
            "labelsSvg": picture.draw_labels(),
            "gridSvg": picture.draw_grid(),
            "datapathSvg": DatapathPicture(
                self._diagram, column, self._settings, PAGE_PALETTE
            ).draw_picture(),
            "notes": [
                {
                    "kind": note.kind,
                    "text": str(note),
                    "isCurrent": note.first_cycle <= column.first_cycle <= note.last_cycle,
                }
                for note in self._diagram.notes
            ],
        }

    def export_picture(self, is_datapath: bool) -> str:
        """Return an SVG file of the datapath if `is_datapath`, and otherwise of the stage diagram."""
        if is_datapath:
            return DatapathPicture(self._diagram, self._column, self._settings, FILE_PALETTE).draw_picture()
        return DiagramPicture(self._diagram, FILE_PALETTE).draw_complete()
