"""Shared setup of the differential tests, which run random programs."""

import os

from support.generators import nip, ourmips, register, stack

import tickwork
from tickwork import Program
from tickwork.engine.tuning import Tuning

MACHINE_NAMES = ["ourmips", "register", "stack", "nip"]


def get_program_count(default=400):
    """Return the number of random programs: `TICKWORK_RANDOM_PROGRAMS` if that is set, else `default`."""
    return int(os.environ.get("TICKWORK_RANDOM_PROGRAMS", default))


def build_stress_program(program, rng, **overrides):
    """Return a copy of `program` with random, low tiering thresholds. `overrides` sets `Tuning` fields."""
    tuning = Tuning(
        python_tier_threshold=rng.choice([0, 2]),
        python_slice_steps=rng.choice([100, 333]),
        native_slice_steps=rng.choice([1, 50, 10_000]),
        module_threshold=rng.choice([50, 5000]),
        module_threshold_per_step=0,
        first_module_threshold=0,
        instantiation_threshold=0,
        max_cold_steps=rng.choice([0, 5, 600]),
        max_function_steps=rng.choice([1, 8, 600, 600]),
        max_inlined_steps=rng.choice([0, 60, 60]),
        min_native_steps=rng.choice([0, 0, 16]),
        solves_loops=rng.random() < 0.3,
        thorough_search_threshold=rng.choice([1, 32]),
        loop_search_backoff_factor=5,
        loop_search_steps=rng.choice([30, 100, 400]),
        sample_steps=rng.choice([1, 30, 150]),
        sample_interval=rng.choice([20, 300, 10**6]),
        min_branch_outcomes=rng.choice([1, 1, 24]),
        min_mispredictions_per_step=rng.choice([0, 0, 0.025]),
        trace_link_threshold=5,
    )._replace(**overrides)
    return Program(program.machine, program.assembly, program.diagnostics, tuning)


def generate_ourmips_source(rng):
    generate_code = rng.choice([ourmips.generate_program, ourmips.generate_nested_loops])
    return ourmips.format_source(generate_code(rng))


def create_random_run(machine, rng):
    """Return a random program for `machine`, and keyword arguments for its `run` method."""
    parameter_names = []
    if machine == "ourmips":
        source = generate_ourmips_source(rng)
    elif machine == "register":
        generate_code = rng.choice([register.generate_unstructured_program, register.generate_nested_loops])
        source = register.format_source(generate_code(rng))
        parameter_names = ["r0", "r1", "r2", "r3"]
    elif machine == "stack":
        source = stack.format_cells(stack.generate_program(rng))
    else:
        source = nip.format_source(nip.generate_program(rng))
        parameter_names = ["arg"]
    options = {
        "set": {name: rng.choice([1, 3, 20, 300]) for name in parameter_names},
        "seed": rng.randrange(99),
        "input": [rng.randint(-9, 99) for _ in range(400)],
    }
    return tickwork.assemble(source, machine), options


def to_model_tuple(result):
    """Return the fields of the OurMIPS `result` that the reference model also computes."""
    return [result.status, result.steps, result.output, list(result.registers.values())]
