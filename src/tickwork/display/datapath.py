"""Draws the five-stage datapath in one cycle: the instruction in each stage, and the paths in use.

The drawing is simplified like the textbook's overview of forwarding: it has no control lines or immediates.
"""

from collections.abc import Iterator, Sequence

from tickwork.display.diagram_text import truncate_text
from tickwork.display.svg import (
    Palette,
    Point,
    create_document,
    create_element,
    draw_arrow,
    draw_text,
    format_points,
)
from tickwork.ir.nodes import Load, Store
from tickwork.ir.printer import format_value
from tickwork.isa.dependences import ControlKind, Dependences
from tickwork.models.diagram import CellKind, Column, Diagram, format_cycles, format_register_name
from tickwork.models.settings import PipelineSettings
from tickwork.models.timeline import Row, Stage

_STAGE_WIDTH = 130
_HEIGHT = 302
_MAX_CHARACTERS = 18

# The left, top, right and bottom edge of each unit.
_UNITS = {
    "PC": (32, 150, 54, 190),
    "+4": (28, 215, 50, 235),
    "Instr. memory": (68, 140, 116, 200),
    "Registers": (154, 122, 222, 215),
    "Target": (196, 96, 246, 114),
    "=": (229, 151, 247, 169),
    "Data memory": (434, 140, 494, 220),
}
_ALU_CORNERS = (326, 125), (366, 150), (366, 190), (326, 215), (326, 180), (338, 170), (326, 160)
# The vertical centres of the multiplexers for the two operands.
_OPERAND_YS = 145, 195
# The path from the stage that resolves a branch or a jump up to the line that leads to the program counter.
_TARGET_PATHS: dict[Stage, list[Point]] = {
    Stage.ID: [(221, 96), (221, 72)],
    Stage.EX: [(346, 137), (346, 72)],
    Stage.MEM: [(396, 104), (418, 104), (418, 72)],
}
# The start of the path of a value that is forwarded from each stage.
_FORWARD_PATHS: dict[Stage, list[Point]] = {
    Stage.MEM: [(396, 170), (406, 170), (406, 268)],
    Stage.WB: [(572, 140), (600, 140), (600, 282)],
}


class DatapathPicture:
    """Draws `column` of `diagram` for a pipeline with `settings`, in the colours of `palette`."""

    def __init__(
        self, diagram: Diagram, column: Column, settings: PipelineSettings, palette: Palette
    ) -> None:
        self._column = column
        self._settings = settings
        self._palette = palette
        self._occupants = diagram.list_occupants(column)
        self._forwards = diagram.list_forwards(column)
        self._missing_stages = {stall.stage for stall in diagram.list_memory_stalls(column)}
        self._branch_stage = Stage[settings.branch.upper()]
        # Later layers cover earlier ones, so that a path in use is never hidden by an idle one.
        self._idle_wires: list[str] = []
        self._active_wires: list[str] = []
        self._forward_wires: list[str] = []
        self._foreground: list[str] = []

    def draw_picture(self) -> str:
        """Return the picture as SVG."""
        self._add_fetch_stage()
        self._add_decode_stage()
        self._add_execute_stage()
        self._add_memory_stage()
        self._add_write_back_stage()
        self._add_target_paths()
        width = len(Stage) * _STAGE_WIDTH
        elements = [
            create_element("rect", width=width, height=_HEIGHT, fill=self._palette["background"]),
            *(element for stage in Stage for element in self._draw_heading(stage)),
            *self._idle_wires,
            *self._active_wires,
            *self._forward_wires,
            *self._foreground,
        ]
        cycles = format_cycles(self._column.first_cycle, self._column.last_cycle)
        occupants = "; ".join(f"{stage.name}: {self._describe_occupant(stage)}" for stage in Stage)
        return create_document(f"{cycles} in the datapath. {occupants}", width, _HEIGHT, elements)

    def _get_active_row(self, stage: Stage) -> Row | None:
        """Return the instruction that completes `stage` in this cycle, if any."""
        row, kind = self._occupants.get(stage, (None, None))
        return row if kind is CellKind.ACTIVE else None

    def _get_dependences(self, stage: Stage) -> Dependences:
        """Return what the instruction that completes `stage` does. That is nothing on the wrong path."""
        row = self._get_active_row(stage)
        return row.step.dependences if row and row.step else Dependences(0)

    def _describe_occupant(self, stage: Stage) -> str:
        """Return the instruction in `stage`, or else whether it holds a bubble."""
        row, kind = self._occupants.get(stage, (None, None))
        if row and kind is not CellKind.FLUSHED:
            return row.label.text
        # The pipeline fills in its first slots, and drains after its last fetch.
        return "bubble" if min(self._occupants) <= stage < self._column.slot else "empty"

    def _draw_heading(self, stage: Stage) -> Iterator[str]:
        """Yield the box above `stage`, with its instruction, and the pipeline register in front of it."""
        palette = self._palette
        row, kind = self._occupants.get(stage, (None, CellKind.FLUSHED))
        title = stage.name
        fill = palette[stage.name.lower()]
        accent = None
        if kind is CellKind.FLUSHED:
            fill = palette["unit"]
        elif kind is CellKind.STALLED:
            title += ": miss" if stage in self._missing_stages else ": stall"
            fill = palette["stall-fill"]
            accent = palette["stall"]
        elif row and row.step is None:
            title += ": wrong path"
            accent = palette["flush"]
        left = stage * _STAGE_WIDTH
        centre = left + _STAGE_WIDTH / 2
        yield create_element(
            "rect", x=left + 2, y=2, width=_STAGE_WIDTH - 4, height=54, rx=6, fill=fill, stroke=accent
        )
        yield draw_text((centre, 17), title, accent or palette["text"], font_weight=700)
        colour = palette["muted" if kind is CellKind.FLUSHED else "text"]
        for index, text in enumerate(self._describe_occupant(stage).split(" ", 1)):
            yield draw_text(
                (centre, 34 + 14 * index), truncate_text(text, _MAX_CHARACTERS), colour, font_size=11
            )
        if stage is not Stage.IF:
            yield draw_text((left, 90), format_register_name(stage), palette["muted"], font_size=10)
            yield create_element(
                "rect", x=left - 6, y=95, width=12, height=160, rx=2, fill=fill, stroke=palette["muted"]
            )

    def _add_wire(self, points: Sequence[Point], is_active: bool, role: str = "text") -> None:
        """Add an arrow through `points`, which has the colour for `role` if it `is_active`."""
        if not is_active:
            self._idle_wires.append(draw_arrow(points, self._palette["idle"], 1))
            return
        layer = self._active_wires if role == "text" else self._forward_wires
        layer.append(draw_arrow(points, self._palette[role], 2 if role == "text" else 2.6))

    def _add_label(self, point: Point, text: str, role: str = "text", anchor: str = "middle") -> None:
        """Add the small `text` at `point`, in the colour for `role`."""
        if text:
            text = truncate_text(text, _MAX_CHARACTERS + 2)
            self._foreground.append(draw_text(point, text, self._palette[role], anchor, font_size=10))

    def _get_unit_style(self, stage: Stage, is_active: bool) -> dict[str, str]:
        """Return the attributes of a unit in `stage`, according to whether it `is_active`."""
        palette = self._palette
        if is_active:
            return {"fill": palette[stage.name.lower()], "stroke": palette["text"]}
        return {"fill": palette["unit"], "stroke": palette["idle"]}

    def _add_unit(self, name: str, stage: Stage, is_active: bool) -> None:
        """Add the box for the unit `name` in `stage`, which is coloured if it `is_active`."""
        left, top, right, bottom = _UNITS[name]
        style = self._get_unit_style(stage, is_active)
        if name.endswith("memory") and stage in self._missing_stages:
            style = {"fill": self._palette["stall-fill"], "stroke": self._palette["stall"]}
        self._foreground.append(
            create_element("rect", "", x=left, y=top, width=right - left, height=bottom - top, rx=3, **style)
        )
        words = name.split()
        for index, word in enumerate(words):
            y = (top + bottom) / 2 + 3.5 + 12 * (index - (len(words) - 1) / 2)
            self._add_label(((left + right) / 2, y), word, "text" if is_active else "muted")

    def _add_multiplexer(self, left: int, centre: int, height: int, stage: Stage, is_active: bool) -> None:
        """Add a multiplexer of `height` at `left` and `centre` in `stage`, coloured if it `is_active`."""
        style = self._get_unit_style(stage, is_active)
        self._foreground.append(
            create_element("rect", "", x=left, y=centre - height / 2, width=12, height=height, rx=6, **style)
        )

    def _add_fetch_stage(self) -> None:
        is_active = self._get_active_row(Stage.IF) is not None
        is_sequential = is_active and not any(map(self._describe_transfer, _TARGET_PATHS))
        self._add_multiplexer(12, 170, 40, Stage.IF, is_active)
        self._add_unit("PC", Stage.IF, is_active)
        self._add_unit("+4", Stage.IF, is_sequential)
        self._add_unit("Instr. memory", Stage.IF, is_active)
        self._add_wire([(24, 170), (32, 170)], is_active)
        self._add_wire([(54, 170), (68, 170)], is_active)
        self._add_wire([(58, 170), (58, 225), (50, 225)], is_sequential)
        self._add_wire([(28, 225), (3, 225), (3, 180), (12, 180)], is_sequential)
        self._add_wire([(116, 170), (124, 170)], is_active)

    def _add_decode_stage(self) -> None:
        row = self._get_active_row(Stage.ID)
        control = self._get_dependences(Stage.ID).control
        is_written = bool(self._get_dependences(Stage.WB).destinations)
        is_read = any(row.operands) if row else False
        self._add_unit("Registers", Stage.ID, is_read or is_written)
        self._add_wire([(136, 170), (154, 170)], is_read)
        for y, names in zip(_OPERAND_YS, _split_operands(row), strict=True):
            self._add_wire([(222, y - 10), (254, y - 10)], bool(names))
            self._add_label((218, y - 7), truncate_text(",".join(names), 10), anchor="end")
        has_target = control in (ControlKind.BRANCH, ControlKind.DIRECT_JUMP)
        self._add_unit("Target", Stage.ID, has_target)
        self._add_wire([(136, 105), (196, 105)], has_target)
        if self._branch_stage is Stage.ID:
            is_compared = control in (ControlKind.BRANCH, ControlKind.INDIRECT_JUMP)
            self._add_unit("=", Stage.ID, is_compared)
            self._add_wire([(238, 151), (238, 114)], is_compared)
            self._add_forward_path(Stage.MEM, Stage.ID, [(238, 268), (238, 169)], None)

    def _add_execute_stage(self) -> None:
        row = self._get_active_row(Stage.EX)
        dependences = self._get_dependences(Stage.EX)
        is_store = isinstance(dependences.access, Store)
        forwarded_names = {forward.register for forward in self._forwards if forward.stage is Stage.EX}
        operands = _split_operands(row)
        for y, names in zip(_OPERAND_YS, operands, strict=True):
            self._add_multiplexer(294, y, 36, Stage.EX, bool(names))
            self._add_wire([(266, y - 10), (294, y - 10)], bool(set(names) - forwarded_names))
            self._add_wire([(306, y), (326, y)], bool(names) and not (is_store and y == _OPERAND_YS[1]))
            self._add_forward_path(Stage.MEM, Stage.EX, [(273, 268), (273, y), (294, y)], names)
            self._add_forward_path(Stage.WB, Stage.EX, [(281, 282), (281, y + 10), (294, y + 10)], names)
        style = self._get_unit_style(Stage.EX, row is not None)
        self._foreground.append(create_element("polygon", "", points=format_points(_ALU_CORNERS), **style))
        self._add_label((352, 173.5), "ALU", "text" if row else "muted")
        self._add_wire([(366, 170), (384, 170)], bool(dependences.destinations or dependences.access))
        self._add_wire([(306, 195), (313, 195), (313, 235), (384, 235)], is_store)

    def _add_memory_stage(self) -> None:
        dependences = self._get_dependences(Stage.MEM)
        is_load = isinstance(dependences.access, Load)
        is_store = isinstance(dependences.access, Store)
        is_forwarded = any(forward.stage is Stage.MEM for forward in self._forwards)
        self._add_unit("Data memory", Stage.MEM, is_load or is_store)
        self._add_wire([(396, 170), (434, 170)], is_load or is_store)
        self._add_wire([(396, 235), (420, 235), (420, 205), (434, 205)], is_store and not is_forwarded)
        self._add_wire([(494, 160), (514, 160)], is_load)
        is_bypassed = bool(dependences.destinations) and not is_load
        self._add_wire([(396, 170), (406, 170), (406, 118), (514, 118)], is_bypassed)
        self._add_forward_path(Stage.WB, Stage.MEM, [(464, 282), (464, 220)], None)
        row, _ = self._occupants.get(Stage.MEM, (None, None))
        if row and row.step:
            self._add_label((464, 134), row.step.formatted_data_address)

    def _add_write_back_stage(self) -> None:
        row = self._get_active_row(Stage.WB)
        dependences = self._get_dependences(Stage.WB)
        is_written = bool(dependences.destinations)
        is_load = isinstance(dependences.access, Load)
        self._add_multiplexer(560, 140, 70, Stage.WB, is_written)
        self._add_wire([(526, 118), (560, 118)], is_written and not is_load)
        self._add_wire([(526, 160), (560, 160)], is_written and is_load)
        self._add_wire([(572, 140), (600, 140), (600, 296), (144, 296), (144, 205), (154, 205)], is_written)
        writes = list(row.step.writes.items()) if row and row.step else []
        for index, (name, value) in enumerate(writes[:2]):
            self._add_label((588, 72 + 12 * index), f"{name} = {format_value(value)}")

    def _add_forward_path(
        self, source_stage: Stage, stage: Stage, end: list[Point], names: Sequence[str] | None
    ) -> None:
        """Add the path from `source_stage` along `end` into `stage`, for the registers `names` or for all."""
        if self._settings.forwarding == "off":
            return
        registers = [
            forward.register
            for forward in self._forwards
            if (forward.source_stage, forward.stage) == (source_stage, stage)
        ]
        is_active = any(names is None or register in names for register in registers)
        start = _FORWARD_PATHS[source_stage]
        self._add_wire([*start, *end], is_active, "forward")
        if is_active:
            x, y = start[-1]
            self._add_label((x - 24, y - 4), ",".join(registers), "forward", "end")

    def _describe_transfer(self, stage: Stage) -> str:
        """Return why the instruction in `stage` changes the program counter in this cycle, or else ""."""
        row = self._get_active_row(stage)
        if not (row and row.step):
            return ""
        control = row.step.dependences.control
        if stage is not (Stage.ID if control is ControlKind.DIRECT_JUMP else self._branch_stage):
            return ""
        if control is not ControlKind.BRANCH:
            return "" if control is ControlKind.NONE else "jump"
        if row.step.increments["pipeline.control_stalls"]:
            return "mispredicted"
        return "taken" if row.step.is_taken else ""

    def _add_target_paths(self) -> None:
        for stage in {Stage.ID, self._branch_stage}:
            reason = self._describe_transfer(stage)
            self._add_wire([*_TARGET_PATHS[stage], (3, 72), (3, 160), (12, 160)], bool(reason), "flush")
            self._add_label((_TARGET_PATHS[stage][-1][0] - 4, 68), reason, "flush", "end")


def _split_operands(row: Row | None) -> tuple[list[str], list[str]]:
    """Return the registers of `row` on the first path into the ALU, and those on the second."""
    operands = list(row.operands) if row else []
    return [name for name in operands[:1] if name], operands[1:]
