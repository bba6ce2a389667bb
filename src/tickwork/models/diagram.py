"""The stage diagram: a row for each fetched instruction, a column for each cycle, and the explanations."""

from collections.abc import Iterator
from enum import StrEnum
from typing import NamedTuple

from tickwork.isa.dependences import ControlKind
from tickwork.models.summary import CACHE_TITLES
from tickwork.models.timeline import Forward, MemoryStall, Row, Stage, Timeline
from tickwork.support.integers import format_quantity


class CellKind(StrEnum):
    """What an instruction does in a cycle."""

    ACTIVE = "active"
    # It stays in the same stage for the next cycle.
    STALLED = "stalled"
    # It has been flushed, so its stage holds a bubble.
    FLUSHED = "flushed"


class NoteKind(StrEnum):
    """The kinds of event that a diagram explains."""

    STALL = "stall"
    FLUSH = "flush"
    FORWARD = "forward"
    MISS = "miss"


class Cell(NamedTuple):
    """The state of one instruction in one column."""

    stage: Stage
    kind: CellKind


class Column(NamedTuple):
    """The `cycle_count` cycles from `first_cycle`: one slot, or else the memory stall before that slot."""

    first_cycle: int
    cycle_count: int
    slot: int
    is_memory_stall: bool

    @property
    def last_cycle(self) -> int:
        return self.first_cycle + self.cycle_count - 1

    def find_cell(self, row: Row) -> Cell | None:
        """Return the state of `row` in this column, or None if it is not in the pipeline."""
        stage = row.find_stage(self.slot)
        if stage is None:
            return None
        if row.is_flushed(self.slot):
            return Cell(stage, CellKind.FLUSHED)
        is_stalled = self.is_memory_stall or self.slot < row.get_last_slot(stage)
        return Cell(stage, CellKind.STALLED if is_stalled else CellKind.ACTIVE)


class Note(NamedTuple):
    """The explanation `text` of an event in the cycles from `first_cycle` to `last_cycle`."""

    first_cycle: int
    last_cycle: int
    kind: NoteKind
    text: str

    def __str__(self) -> str:
        return f"{format_cycles(self.first_cycle, self.last_cycle)}: {self.text}"


def format_cycles(first_cycle: int, last_cycle: int) -> str:
    """Return the range from `first_cycle` to `last_cycle` as a phrase, such as `Cycles 4 to 5`."""
    if first_cycle == last_cycle:
        return f"Cycle {first_cycle:,}"
    return f"Cycles {first_cycle:,} to {last_cycle:,}"


def format_register_name(source_stage: Stage) -> str:
    """Return the name of the pipeline register in front of `source_stage`, such as `EX/MEM`."""
    return f"{Stage(source_stage - 1).name}/{source_stage.name}"


class Diagram:
    """The `rows`, `columns` and `notes` of `timeline`, from the step `first_step`.

    The timeline must start `CONTEXT_STEPS` earlier than that, or else at the start of the run.
    `current_step` is the step at which a debugger is paused, if any.
    """

    def __init__(self, timeline: Timeline, first_step: int, current_step: int | None = None) -> None:
        self.current_step = current_step
        self._timeline = timeline
        first_index = next(
            (index for index, row in enumerate(timeline.rows) if row.step and row.step.number >= first_step),
            len(timeline.rows),
        )
        self.rows = timeline.rows[first_index:]
        self.columns = list(self._create_columns()) if self.rows else []
        # The index of the column in which each slot advances.
        self.column_indices = {column.slot: index for index, column in enumerate(self.columns)}
        self.notes = sorted(self._create_notes(), key=lambda note: note.first_cycle)

    def find_step_columns(self, step_number: int) -> list[int]:
        """Return the indices of the columns from the fetch of `step_number` up to that of the next step."""
        row = next(row for row in self.rows if row.step and row.step.number == step_number)
        slots = range(row.fetch_slot, self._timeline.next_fetch_slots[step_number])
        return [index for index, column in enumerate(self.columns) if column.slot in slots]

    def list_occupants(self, column: Column) -> dict[Stage, tuple[Row, CellKind]]:
        """Return the instruction in each occupied stage during `column`, and what it does."""
        cells = ((row, column.find_cell(row)) for row in self._timeline.rows)
        return {cell.stage: (row, cell.kind) for row, cell in cells if cell}

    def list_forwards(self, column: Column) -> list[Forward]:
        """Return the values that are forwarded during `column`."""
        return [
            forward
            for row in self._timeline.rows
            for forward in row.forwards
            if row.get_last_slot(forward.stage) == column.slot and not column.is_memory_stall
        ]

    def list_memory_stalls(self, column: Column) -> list[MemoryStall]:
        """Return the cache misses that `column` waits for."""
        stalls = self._timeline.memory_stalls if column.is_memory_stall else ()
        return [stall for stall in stalls if stall.slot == column.slot]

    def _create_columns(self) -> Iterator[Column]:
        """Yield the columns from the first fetch of `rows` to their last write-back."""
        timeline = self._timeline
        first_slot = self.rows[0].fetch_slot
        assert timeline.rows[0].step
        cycle = first_slot + timeline.rows[0].step.counts_before["pipeline.memory_stalls"]
        cycle += sum(stall.cycle_count for stall in timeline.memory_stalls if stall.slot < first_slot)
        for slot in range(first_slot, self.rows[-1].get_last_slot(Stage.WB) + 1):
            if stall_count := sum(
                stall.cycle_count for stall in timeline.memory_stalls if stall.slot == slot
            ):
                yield Column(cycle, stall_count, slot, is_memory_stall=True)
            yield Column(cycle + stall_count, 1, slot, is_memory_stall=False)
            cycle += stall_count + 1

    def _create_notes(self) -> Iterator[Note]:
        """Yield a note for each stall, flush, forwarded value and cache miss in the columns."""

        def create_note(first_slot: int, last_slot: int, kind: NoteKind, text: str) -> Note:
            first, last = (self.columns[self.column_indices[slot]] for slot in (first_slot, last_slot))
            return Note(first.first_cycle, last.last_cycle, kind, text)

        for row, previous in zip(self.rows, [None, *self.rows], strict=False):
            if row.hazard:
                register, producer = row.hazard
                text = f"{_quote_row(row)} stalls in ID, waiting for {register} from {_quote_row(producer)}."
                yield create_note(row.decode_slot, row.execute_slot - 2, NoteKind.STALL, text)
            for forward in row.forwards:
                slot = row.get_last_slot(forward.stage)
                yield create_note(slot, slot, NoteKind.FORWARD, _describe_forward(row, forward))
            if row.flush_slot and row.flushed_by and previous and previous.step:
                text = _describe_flush(row.flushed_by)
                yield create_note(row.flush_slot - 1, row.flush_slot - 1, NoteKind.FLUSH, text)
        for column in self.columns:
            for stall in self.list_memory_stalls(column):
                yield Note(column.first_cycle, column.last_cycle, NoteKind.MISS, _describe_miss(stall))


def _quote_row(row: Row) -> str:
    """Return the instruction of `row` in backticks, with its line."""
    text, line = row.label
    return f"`{text}`" if line is None else f"`{text}` (line {line})"


def _describe_forward(consumer: Row, forward: Forward) -> str:
    """Return a sentence about the operand `forward` of `consumer`."""
    source = f"{_quote_row(forward.producer)} in {format_register_name(forward.source_stage)}"
    return f"{forward.register} is forwarded from {source} to {_quote_row(consumer)} in {forward.stage.name}."


def _describe_flush(branch: Row) -> str:
    """Return a sentence about the instructions that `branch` flushes."""
    assert branch.step
    dependences = branch.step.dependences
    cause = "enters the handler" if dependences.is_exception_entry else "jumps"
    if dependences.control is ControlKind.BRANCH:
        cause = "is taken, but was predicted not taken"
        if not branch.step.is_taken:
            cause = "is not taken, but was predicted taken"
    count = format_quantity(branch.step.increments["pipeline.control_stalls"], "instruction")
    return f"{_quote_row(branch)} {cause}, which flushes {count}."


def _describe_miss(stall: MemoryStall) -> str:
    """Return a sentence about the cause of `stall`."""
    titles = [CACHE_TITLES[name] if name == "l2" else CACHE_TITLES[name].lower() for name in stall.caches]
    cost = format_quantity(stall.cycle_count, "cycle")
    return f"{_quote_row(stall.row)} misses in the {' and the '.join(titles)}, which costs {cost}."
