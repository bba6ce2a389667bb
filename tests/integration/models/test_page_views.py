"""The contents of the workbench's Pipeline, Cache and Predictor panes."""

from random import Random
from xml.etree import ElementTree

import pytest
from support.generators.models import assemble_portable
from support.generators.portable import generate_portable_program
from support.reference_models.processor import ReferenceCache

import tickwork
from tickwork.web.page.cache_view import CacheViews
from tickwork.web.page.heat import create_line_profiles
from tickwork.web.page.pipeline_view import PipelineViews
from tickwork.web.page.predictor_view import create_predictor_view

ACCESSES = "sw $gp, 0($gp)\nlw $t0, 4($gp)\nlw $t0, 36($gp)\nlw $t0, 0($gp)\nnop\nnop"


def start_debugger(source, step_count, **settings):
    debugger = tickwork.Debugger(tickwork.assemble(source, "mips32"), sanitize=False, **settings)
    debugger.goto(step_count).wait()
    return debugger


def create_cache_views(debugger, name="dcache"):
    return CacheViews(debugger, getattr(debugger.model_inspector.models, name))


@pytest.mark.parametrize(
    ("step_count", "outcome", "expected_parts"),
    [
        (1, "miss", ["wrote 0x10008000", "compulsory", "set 0", "nothing was evicted"]),
        (2, "hit", ["read 0x10008004", "is in set 0"]),
        (3, "miss", ["compulsory", "evicted the block at 0x10008000, which was dirty"]),
        (5, "miss", ["Step 4:", "conflict", "evicted the block at 0x10008020, which was clean"]),
    ],
)
def test_cache_view_explains_the_last_access(step_count, outcome, expected_parts):
    debugger = start_debugger(ACCESSES, step_count, dcache="size=32")
    access = create_cache_views(debugger).create_view(None)["access"]
    assert access["outcome"] == outcome
    assert [part for part in expected_parts if part not in access["summary"] + access["explanation"]] == []
    assert debugger.steps == step_count


def test_large_cache_shows_the_page_of_the_access():
    views = create_cache_views(start_debugger(ACCESSES, 3, dcache="size=1MiB,block=8,ways=2"))
    view = views.create_view(None)
    assert [(field["name"], len(field["bits"]), field["value"]) for field in view["access"]["fields"]] == [
        ("Tag", 13, "0x200"),
        ("Index", 16, "4,100"),
        ("Offset", 3, "4"),
    ]
    assert [(line["setIndex"], line["isDirty"]) for line in view["lines"] if line["isValid"]] == [
        (4096, True),
        (4100, False),
    ]
    assert views.create_view(10**9)["lines"][-1]["setIndex"] == 2**16 - 1


def test_second_level_reports_all_accesses_of_a_step():
    debugger = start_debugger(ACCESSES, 3, dcache="size=32", l2=True)
    explanation = create_cache_views(debugger, "l2").create_view(None)["access"]["explanation"]
    assert "last of 2 accesses of the step, of which 1 missed (compulsory)" in explanation


@pytest.mark.parametrize("machine", ["mips32", "ourmips"])
def test_outcomes_equal_those_of_the_reference_cache(machine):
    portable = generate_portable_program(Random(3), machine)
    settings = {"size": 64, "block": 8, "ways": 2, "replace": "lru", "write": "back", "penalty": 0}
    reference = ReferenceCache(None, **settings)
    debugger = tickwork.Debugger(
        assemble_portable(portable), set=portable.registers, sanitize=False, dcache=settings
    )
    outcomes = []
    for step_index, executed in enumerate(portable.compute_trace(120)):
        if executed.kind in ("load", "store"):
            miss_count = reference.counts["misses"]
            reference.access_address(executed.address, executed.kind == "store")
            debugger.goto(step_index + 1).wait()
            access = create_cache_views(debugger).create_view(None)["access"]
            assert int("".join(field["bits"] for field in access["fields"]), 2) == executed.address
            assert (access["outcome"] == "miss") == (reference.counts["misses"] > miss_count)
            outcomes.append(access["outcome"])
    assert set(outcomes) == {"hit", "miss"}


def test_hit_rate_is_sampled_across_requests_and_the_run_stays_halted():
    debugger = start_debugger(ACCESSES, 99, dcache="size=32")
    results = [debugger.model_inspector.sample_counts(0) for _ in range(6)]
    assert [is_complete for _, is_complete in results] == [False] * 5 + [True]
    assert [sample.counts["dcache.misses"] for sample in results[-1][0]] == [0, 1, 1, 2, 3, 3, 3]
    ElementTree.fromstring(create_cache_views(debugger).plot_hit_rate()["svg"])
    assert (debugger.steps, debugger.has_ended) == (6, True)


def test_predictor_view_and_heat_describe_each_branch():
    source = "li $t0, 4\nloop: addiu $t0, $t0, -1\nbnez $t0, loop\nnop"
    debugger = start_debugger(source, 99, predictor="2bit", profile=True)
    [branch] = create_predictor_view(debugger, debugger.model_inspector.models.predictor)["branches"]
    assert (branch["line"], branch["state"], branch["accuracy"]) == (3, "2: weakly taken", 0.5)
    assert branch["outcomes"] == [True, True, True, False]
    lines = debugger.get_profile().lines
    assert create_line_profiles(lines, "predictor")[3] == {"count": "2 mispredicted", "fraction": 1}
    assert create_line_profiles(lines, "dcache")[3]["count"] == "4"


def test_steps_divide_the_cycles_among_themselves():
    source = "lw $t0, 0($gp)\nbeq $t0, $t0, end\nnop\nend: addu $t1, $t0, $t0\nnop"
    debugger = start_debugger(source, 0, pipeline=True, dcache="penalty=5")
    cycles = []
    while not debugger.has_ended:
        debugger.step().wait()
        settings = debugger.model_inspector.pipeline_settings
        column_count = PipelineViews(debugger, settings, 0).create_view()["columnCount"]
        cycles += (
            PipelineViews(debugger, settings, offset).create_view()["cycle"] for offset in range(column_count)
        )
    later_cycles = (
        f"Cycle {cycle}" for cycle in range(9, debugger.result().models["pipeline"]["cycles"] + 1)
    )
    assert cycles == ["Cycle 1", "Cycle 2", "Cycle 3", "Cycles 4 to 8", *later_cycles]
