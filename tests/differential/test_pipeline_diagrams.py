"""A stage diagram accounts for exactly the cycles of the reference pipeline, in any range of steps."""

from collections import Counter
from random import Random
from xml.etree import ElementTree

import pytest
from support.generators.models import MACHINE_NAMES, assemble_portable, generate_settings
from support.generators.portable import generate_portable_program
from support.random_runs import get_program_count
from support.reference_models.processor import compute_expected_results

import tickwork
from tickwork.display.datapath import DatapathPicture
from tickwork.display.svg import FILE_PALETTE
from tickwork.models.diagram import CellKind
from tickwork.models.timeline import Stage

PROGRAM_COUNT = max(3, get_program_count() // 60)
STEP_COUNT = 70


def generate_run(name, machine):
    rng = Random(f"{name} {machine}")
    portable = generate_portable_program(rng, machine)
    settings = {"pipeline": {"forwarding": "on", "branch": "id"}} | generate_settings(rng)
    return rng, portable, settings


def list_row_cycles(layout, step_number):
    """Return the cycle in which the step `step_number` leaves each stage of the diagram `layout`."""
    [row] = [row for row in layout.rows if row.step and row.step.number == step_number]
    cells = [(column, column.find_cell(row)) for column in layout.columns]
    return [column.first_cycle for column, cell in cells if cell and cell.kind is CellKind.ACTIVE]


def count_cycles(layout):
    """Return the cycles of `layout` by what leaves the pipeline in them, as the counters of the model."""
    counts = Counter()
    for column in layout.columns:
        stages = [cell.stage for row in layout.rows if (cell := column.find_cell(row))]
        assert len(stages) == len(set(stages))
        _, kind = layout.list_occupants(column).get(Stage.WB, (None, None))
        if column.is_memory_stall:
            counts["memory_stalls"] += column.cycle_count
        elif kind:
            counts["instructions" if kind is CellKind.ACTIVE else "control_stalls"] += 1
        elif column.slot > Stage.WB:
            counts["data_stalls"] += 1
    return counts


@pytest.mark.parametrize("machine", MACHINE_NAMES)
def test_cycles_add_up_to_those_of_the_reference(machine):
    note_counts = Counter()
    for seed in range(PROGRAM_COUNT):
        _, portable, settings = generate_run(seed, machine)
        trace = portable.compute_trace(STEP_COUNT)
        if portable.has_delay_slots and trace[-1].kind in ("branch", "jump", "indirect"):
            # The cycles that it loses would follow its delay slot.
            trace.pop()
        expected = compute_expected_results(trace, settings, portable.has_delay_slots)["pipeline"]
        result = assemble_portable(portable).run(
            set=portable.registers, max_steps=len(trace), diagram=f"1..{STEP_COUNT}", **settings
        )
        layout = result.diagram.layout
        assert result.diagram.cycles == range(1, expected["cycles"] + 1), (seed, settings)
        names = "instructions", "data_stalls", "control_stalls", "memory_stalls"
        assert count_cycles(layout) == Counter({name: expected[name] for name in names}), (seed, settings)

        for row in filter(lambda row: row.step, layout.rows):
            executed = trace[row.step.number - 1]
            assert bool(row.hazard) == (row.execute_slot > row.decode_slot + 1)
            uses = [(forward.register, forward.producer) for forward in row.forwards]
            for register, producer in uses + ([row.hazard] if row.hazard else []):
                assert register.lstrip("$") == trace[producer.step.number - 1].destination
                assert register.lstrip("$") in (*executed.sources, executed.stored_register)
            for forward in row.forwards:
                is_load = trace[forward.producer.step.number - 1].kind == "load"
                assert forward.source_stage in ((Stage.WB,) if is_load else (Stage.MEM, Stage.WB))
        note_counts.update(note.kind for note in layout.notes)
        for column in layout.columns[::9]:
            picture = DatapathPicture(layout, column, result.model_settings.pipeline, FILE_PALETTE)
            ElementTree.fromstring(picture.draw_picture())
    assert set(note_counts) == {"stall", "flush", "forward", "miss"}


@pytest.mark.parametrize("machine", MACHINE_NAMES)
def test_every_range_has_the_same_cycles_also_after_going_back(machine):
    for seed in range(PROGRAM_COUNT):
        rng, portable, settings = generate_run(f"back {seed}", machine)
        program = assemble_portable(portable)
        settings |= {"set": portable.registers, "seed": 1, "sanitize": False}
        complete = program.run(max_steps=STEP_COUNT, diagram=f"1..{STEP_COUNT}", **settings).diagram
        debugger = tickwork.Debugger(program, **settings)
        debugger.goto(STEP_COUNT).wait()
        for step_number in rng.sample(range(1, STEP_COUNT - 10), 2):
            debugger.goto(step_number).wait()
            state = debugger.values(), debugger.result().models, debugger.steps, debugger.furthest_step
            steps = range(step_number, step_number + 6)
            diagrams = (
                debugger.create_pipeline_diagram(steps),
                program.run(max_steps=STEP_COUNT, diagram=steps, **settings).diagram,
            )
            for diagram in diagrams:
                expected_cycles = list_row_cycles(complete.layout, step_number)
                assert list_row_cycles(diagram.layout, step_number) == expected_cycles, (seed, step_number)
            assert diagrams[0].notes == diagrams[1].notes
            assert (
                debugger.values(),
                debugger.result().models,
                debugger.steps,
                debugger.furthest_step,
            ) == state
