"""The sanitizer and the profiler give the same results on every tier, and agree with uninstrumented runs."""

from collections import Counter
from random import Random

import pytest
from support.project import EXAMPLES_DIRECTORY
from support.random_runs import (
    MACHINE_NAMES,
    build_stress_program,
    create_random_run,
    generate_ourmips_source,
    get_program_count,
)

import tickwork

PROGRAM_COUNT = get_program_count()


def test_values_that_the_sanitizer_accepts_do_not_depend_on_the_seed():
    report_count = clean_run_count = 0
    for seed in range(PROGRAM_COUNT // 3):
        rng = Random(seed)
        program = tickwork.assemble(generate_ourmips_source(rng), "ourmips")
        initial_registers = {
            f"r{number}": rng.randrange(99) for number in range(1, 32) if rng.random() < 0.93
        }
        options = {"input": [3, 200] * 99, "set": initial_registers, "max_steps": 3000}
        reference = program.run(sanitize=True, seed=1, trace=lambda step: None, **options)
        for engine in ("python", "native"):
            result = build_stress_program(program, rng).run(sanitize=True, seed=1, engine=engine, **options)
            assert (result.to_json(), result.garbage) == (reference.to_json(), reference.garbage), seed
        reseeded = program.run(seed=2, **options | {"max_steps": reference.steps})
        assert (reseeded.steps, reseeded.output) == (reference.steps, reference.output), seed
        differing = {name for name, value in reseeded.registers.items() if value != reference.registers[name]}
        assert differing <= reference.garbage, seed
        report_count += "never written" in reference.reason
        clean_run_count += reference.steps == 3000
    assert report_count > 10
    assert clean_run_count > 10


@pytest.mark.parametrize("machine", MACHINE_NAMES)
def test_profile_counts_equal_the_counts_in_a_trace(machine):
    for seed in range(PROGRAM_COUNT // 10):
        rng = Random(seed)
        program, options = create_random_run(machine, rng)
        trace = []
        reference = program.run(trace=trace.append, max_steps=2000, **options)
        counts = Counter(step.address for step in trace)
        # `halt` is not a step, so it is missing from a trace.
        addresses = [
            address
            for address, (declaration, *_) in enumerate(program.assembly.instructions)
            if declaration.mnemonic != "halt"
        ]
        for engine in ("python", "native"):
            stress_program = build_stress_program(program, rng, solves_loops=True)
            result = stress_program.run(profile=True, engine=engine, max_steps=2000, **options)
            assert (result.steps, result.state, result.output) == (
                reference.steps,
                reference.state,
                reference.output,
            )
            assert [result.profile.counts[address] for address in addresses] == [
                counts[address] for address in addresses
            ], seed


def test_profile_is_exact_across_accelerated_loops():
    program = tickwork.load(EXAMPLES_DIRECTORY / "register/multiply.rm")
    result = program.run(set={"r1": 10**30, "r2": 10**20}, profile=True)
    assert result.registers["r0"] == 10**50
    assert sum(result.profile.counts) == result.steps + 1 + program.assembly.expanded_program.input_count
    assert max(result.profile.counts) == 10**50 + 10**30
    assert result.profile.loops[0].steps > 10**50
