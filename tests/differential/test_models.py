"""The cache, predictor and pipeline models agree with separate reference models, on every tier."""

from collections import Counter
from random import Random

import pytest
from support.generators.models import MACHINE_NAMES, assemble_portable, generate_settings
from support.generators.portable import generate_portable_program
from support.random_runs import build_stress_program, get_program_count
from support.reference_models.processor import compute_expected_results

import tickwork

PROGRAM_COUNT = get_program_count() // 12


@pytest.mark.parametrize("machine", MACHINE_NAMES)
def test_counts_equal_the_reference_on_every_tier(machine):
    totals = Counter()
    for seed in range(PROGRAM_COUNT):
        rng = Random(f"{machine} {seed}")
        portable = generate_portable_program(rng, machine)
        settings = generate_settings(rng)
        step_count = rng.randrange(500, 3000)
        expected = compute_expected_results(
            portable.compute_trace(step_count), settings, portable.has_delay_slots
        )
        program = assemble_portable(portable)
        for engine in ("python", "native"):
            result = build_stress_program(program, rng).run(
                set=portable.registers, max_steps=step_count, engine=engine, profile=seed % 3 == 0, **settings
            )
            assert (result.steps, result.models) == (step_count, expected), (seed, engine, settings)
            totals["native steps"] += result.native_steps
        if result.profile:
            for model, counts in result.profile.lines[0].models.items():
                for name in counts:
                    assert (
                        sum(line.models[model][name] for line in result.profile.lines)
                        == expected[model][name]
                    )
        for counts in expected.values():
            totals.update(counts)
    assert totals["native steps"] > 300 * PROGRAM_COUNT
    assert min(totals.values()) > 0


@pytest.mark.parametrize("machine", MACHINE_NAMES)
def test_going_back_restores_the_counts(machine):
    for seed in range(PROGRAM_COUNT // 4):
        rng = Random(f"back {machine} {seed}")
        portable = generate_portable_program(rng, machine)
        settings = generate_settings(rng)
        trace = portable.compute_trace(4000)
        program = build_stress_program(assemble_portable(portable), rng)
        debugger = tickwork.Debugger(
            program, set=portable.registers, sanitize=False, engine="native", **settings
        )
        for step_count in (4000, rng.randrange(1, 4000), rng.randrange(1, 100), rng.randrange(1, 4000)):
            debugger.goto(step_count).wait()
            expected = compute_expected_results(trace[:step_count], settings, portable.has_delay_slots)
            assert debugger.result().models == expected, (seed, step_count)


@pytest.mark.parametrize("ways", [2, 16])
def test_random_replacement_follows_from_the_seed_on_every_tier(ways):
    source = "next: andi $t1, $t0, 508\nlw $t2, 0x10010000($t1)\naddiu $t0, $t0, 16\nj next"
    program = tickwork.assemble(source, "mips32")
    options = {"max_steps": 6000, "dcache": f"size=256,ways={ways},replace=random"}
    results = [
        program.run(seed=seed, engine=engine, **options).models["dcache"]
        for seed, engine in [(1, "python"), (1, "native"), (2, "native")]
    ]
    assert results[0] == results[1] != results[2]
    # LRU and FIFO would miss on each of these 32 blocks, every time.
    assert 50 < results[0]["hits"] < 500
