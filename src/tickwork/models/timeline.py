"""Places observed steps on the cycles of the pipeline, and finds the cause of each stall.

Nothing is simulated here: every stall count is the increment of a counter of the model. A *slot* is a cycle
in which the pipeline advances. A cache miss stops the whole pipeline, so it adds cycles but no slots.
"""

from collections.abc import Iterator, Sequence
from enum import IntEnum
from typing import NamedTuple

from tickwork.ir.nodes import Store, Var
from tickwork.isa.assembly import Assembly
from tickwork.isa.dependences import ControlKind, Dependences
from tickwork.models.instrument import Models
from tickwork.models.observer import InstructionLabel, ObservedStep, create_label

# No earlier step than these has an effect on the cycles in which an instruction is in the pipeline.
CONTEXT_STEPS = 4


class Stage(IntEnum):
    """The stages of the pipeline, in order."""

    IF = 0
    ID = 1
    EX = 2
    MEM = 3
    WB = 4


class Forward(NamedTuple):
    """The value of `register`, which `stage` receives while its `producer` is in `source_stage`."""

    register: str
    producer: Row
    source_stage: Stage
    stage: Stage


class Row(NamedTuple):
    """One fetched instruction. `step` is None if it is on the wrong path."""

    label: InstructionLabel
    step: ObservedStep | None
    fetch_slot: int
    decode_slot: int
    execute_slot: int
    # For the wrong path: the first slot in which it is a bubble, and the branch or jump that flushes it.
    flush_slot: int | None = None
    flushed_by: Row | None = None
    # For a data stall: the register that it waits for, and the instruction that writes that.
    hazard: tuple[str, Row] | None = None
    forwards: Sequence[Forward] = ()
    # The registers that it reads. The first one of a store is its base, or "" if that is the zero register.
    operands: Sequence[str] = ()

    def get_last_slot(self, stage: Stage) -> int:
        """Return the last slot in which the instruction is in `stage`."""
        return self.decode_slot - 1 if stage is Stage.IF else self.execute_slot + stage - Stage.EX

    def find_stage(self, slot: int) -> Stage | None:
        """Return the stage that the instruction, or its bubble, is in during `slot`, if any."""
        if slot < self.fetch_slot:
            return None
        return next((stage for stage in Stage if slot <= self.get_last_slot(stage)), None)

    def is_flushed(self, slot: int) -> bool:
        """Return whether a bubble has replaced the instruction in `slot`."""
        return self.flush_slot is not None and slot >= self.flush_slot


class MemoryStall(NamedTuple):
    """The `cycle_count` cycles for which `row` waits in `stage`, because it missed in the `caches`."""

    row: Row
    stage: Stage
    cycle_count: int
    caches: Sequence[str]

    @property
    def slot(self) -> int:
        """The slot that the stall precedes."""
        return self.row.fetch_slot if self.stage is Stage.IF else self.row.get_last_slot(self.stage)


class Timeline:
    """The `rows` and the `memory_stalls` of the consecutive `steps` of a run of `assembly` with `models`."""

    def __init__(self, assembly: Assembly, models: Models, steps: Sequence[ObservedStep]) -> None:
        assert models.pipeline
        self._assembly = assembly
        self._models = models
        self._pipeline = models.pipeline
        self.rows: list[Row] = []
        self.memory_stalls: list[MemoryStall] = []
        self._executed_rows: list[Row] = []
        # The slot in which the successor of each step is fetched, by the number of the step.
        self.next_fetch_slots: dict[int, int] = {}
        for step in steps:
            self._add_step(step)

    def _add_step(self, step: ObservedStep) -> None:
        """Append the row of `step`, and those of the wrong path after it."""
        counts = step.counts_before
        earlier_slot_count = counts["pipeline.cycles"] - counts["pipeline.memory_stalls"] - Stage.WB
        unstalled_slot = earlier_slot_count + 1 + Stage.EX
        previous = self._executed_rows[-1] if self._executed_rows else None
        # The cycles that a branch loses follow its delay slot, but the model counts them for the branch.
        branch = previous if self._models.analysis.has_delay_slots else None
        if branch:
            unstalled_slot -= _count_control_stalls(branch)
        row = Row(
            step.label,
            step,
            fetch_slot=self.next_fetch_slots.get(step.number - 1, unstalled_slot - Stage.EX),
            decode_slot=unstalled_slot - 1,
            execute_slot=unstalled_slot + step.increments["pipeline.data_stalls"],
            operands=self._list_operands(step.dependences),
        )
        row = row._replace(hazard=self._find_hazard(row), forwards=list(self._find_forwards(row)))
        self.rows.append(row)
        self._executed_rows.append(row)
        self.memory_stalls += self._find_memory_stalls(row)
        if not self._models.analysis.has_delay_slots:
            branch = row
        if branch:
            self._add_wrong_path(branch, row)
        self.next_fetch_slots[step.number] = self.rows[-1].decode_slot

    def _add_wrong_path(self, branch: Row, last_row: Row) -> None:
        """Append the instructions that are fetched after `last_row`, until `branch` flushes them."""
        assert branch.step
        assert last_row.step
        dependences = branch.step.dependences
        word_address = last_row.step.dependences.word_address + 1
        if dependences.control is ControlKind.BRANCH and not branch.step.is_taken:
            assert dependences.target is not None
            word_address = dependences.target
        flushed_count = _count_control_stalls(branch)
        flush_slot = last_row.execute_slot + flushed_count - 1
        for offset in range(flushed_count):
            address = self._models.analysis.find_step_address(word_address + offset)
            label = InstructionLabel("(no instruction)")
            if address is not None:
                label = create_label(self._assembly, address)
            previous = self.rows[-1]
            slots = previous.decode_slot, previous.execute_slot, previous.execute_slot + 1
            self.rows.append(Row(label, None, *slots, flush_slot, branch))

    def _list_operands(self, dependences: Dependences) -> list[str]:
        """Return the value of `Row.operands` for an instruction with `dependences`."""
        get_name = self._assembly.debug_info.get_variable_name
        if isinstance(dependences.access, Store):
            bases = list(map(get_name, dependences.sources)) or [""]
            return [*bases, *map(get_name, dependences.stored_sources)]
        implicit_sources = sorted(dependences.sources.difference(dependences.source_operands))
        return list(map(get_name, [*dependences.source_operands, *implicit_sources]))

    def _find_producers(self, dependences: Dependences) -> Iterator[tuple[Var, int, Row]]:
        """Yield each register that `dependences` reads, its slack, and its most recent producer, if near."""
        for register, slack in sorted(self._pipeline.get_slacks(dependences).items()):
            for row in reversed(self._executed_rows[-CONTEXT_STEPS:]):
                if row.step and register in row.step.dependences.destinations:
                    yield register, slack, row
                    break

    def _find_hazard(self, consumer: Row) -> tuple[str, Row] | None:
        """Return the register that `consumer` waits for longest, and its producer, if `consumer` stalls."""
        assert consumer.step
        if not consumer.step.increments["pipeline.data_stalls"]:
            return None

        def compute_ready_slot(operand: tuple[Var, int, Row]) -> int:
            _, slack, producer = operand
            assert producer.step
            return producer.execute_slot + self._pipeline.get_latency(producer.step.dependences) - slack

        operand = max(self._find_producers(consumer.step.dependences), key=compute_ready_slot, default=None)
        return operand and (self._assembly.debug_info.get_variable_name(operand[0]), operand[2])

    def _find_forwards(self, consumer: Row) -> Iterator[Forward]:
        """Yield the operands that `consumer` takes from a pipeline register."""
        assert consumer.step
        if self._pipeline.settings.forwarding == "off":
            return
        dependences = consumer.step.dependences
        execute_slack = self._pipeline.get_latency(Dependences(0))
        for register, slack, producer in self._find_producers(dependences):
            assert producer.step
            stage = Stage(Stage.EX + slack - execute_slack)
            distance = consumer.execute_slot - producer.execute_slot
            latency = self._pipeline.get_latency(producer.step.dependences)
            if stage is Stage.MEM and distance > latency - execute_slack:
                # The data of a store is taken as early as it is available.
                stage = Stage.EX
            source_stage = producer.find_stage(consumer.get_last_slot(stage))
            # ID reads the register file after WB has written it in the same cycle.
            if source_stage is not None and (stage, source_stage) != (Stage.ID, Stage.WB):
                name = self._assembly.debug_info.get_variable_name(register)
                yield Forward(name, producer, source_stage, stage)

    def _find_memory_stalls(self, row: Row) -> Iterator[MemoryStall]:
        """Yield the stalls of `row`. The cycles that its fetch does not account for belong to MEM."""
        step = row.step
        assert step
        settings = self._models.settings
        fetch_cycle_count = 0
        l2_miss_count = step.increments.get("l2.misses", 0)
        if settings.icache and step.increments["icache.misses"]:
            caches = ["icache"]
            fetch_cycle_count = settings.icache.penalty
            if settings.l2 and step.contents_before["l2"].find_line_index(step.fetch_address) is None:
                caches.append("l2")
                fetch_cycle_count += settings.l2.penalty
                l2_miss_count -= 1
            if fetch_cycle_count:
                yield MemoryStall(row, Stage.IF, fetch_cycle_count, caches)
        if data_cycle_count := step.increments["pipeline.memory_stalls"] - fetch_cycle_count:
            miss_counts = {"dcache": step.increments["dcache.misses"], "l2": l2_miss_count}
            caches = [name for name, count in miss_counts.items() if count]
            yield MemoryStall(row, Stage.MEM, data_cycle_count, caches)


def _count_control_stalls(row: Row) -> int:
    """Return the cycles that are lost after the instruction of `row`."""
    return row.step.increments["pipeline.control_stalls"] if row.step else 0
