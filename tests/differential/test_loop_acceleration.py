"""A run with accelerated loops has the same result as the reference model, which executes every step."""

from random import Random

import pytest
from support.generators import ourmips, register
from support.random_runs import build_stress_program, get_program_count, to_model_tuple
from support.reference_models import ourmips as ourmips_model
from support.reference_models import register as register_model

import tickwork

PROGRAM_COUNT = get_program_count(160)
BATCH_COUNT = 4
ENGINES = "python", "native", "auto"


def summarize_register_result(result):
    """Return the fields of the register machine `result` that the reference model also computes."""
    nonzero_registers = {name: value for name, value in result.registers.items() if value}
    address = result.diagnostics[-1].span.line - 1 if result.status == "limit" else None
    return result.status, result.steps, nonzero_registers, address


def count_accelerated_loops(program):
    return sum(
        map(
            len,
            next(iter(program._instrumented_programs.values()))
            .get_code_variant()
            .python.solver.accelerators.values(),
        )
    )


@pytest.mark.parametrize("batch", range(BATCH_COUNT))
@pytest.mark.parametrize(
    "generate_code", [register.generate_unstructured_program, register.generate_nested_loops]
)
def test_random_register_programs_match_the_model(generate_code, batch):
    accelerated_loop_count = 0
    for seed in range(batch, PROGRAM_COUNT, BATCH_COUNT):
        rng = Random(seed)
        code = generate_code(rng)
        base_program = tickwork.assemble(register.format_source(code), "register")
        # Each program runs several times, so a cached closed form is applied to new values.
        programs = [build_stress_program(base_program, rng, solves_loops=True) for _ in ENGINES]
        for _ in range(3):
            large_value = rng.choice([2**31, 2**63, 10**30])
            magnitudes = [0, 3, 12, 12, 40, 1000] + [large_value] * rng.choice([0, 0, 2])
            values = [
                max(0, rng.choice(magnitudes) - rng.randrange(8)) for _ in range(register.REGISTER_COUNT)
            ]
            registers = {f"r{number}": value for number, value in enumerate(values)}
            max_steps = rng.randrange(rng.choice([500, 30_000, 30_000]))
            expected = register_model.run_program(code, values, max_steps)
            for engine, program in zip(ENGINES, programs, strict=True):
                result = program.run(set=registers, max_steps=max_steps, engine=engine)
                assert summarize_register_result(result) == expected, seed
                if result.status != "limit":
                    assert summarize_register_result(program.run(set=registers, engine=engine)) == expected, (
                        seed
                    )
        accelerated_loop_count += sum(map(count_accelerated_loops, programs))
    assert accelerated_loop_count > PROGRAM_COUNT / BATCH_COUNT


@pytest.mark.parametrize("batch", range(BATCH_COUNT))
def test_random_ourmips_loops_match_the_model(batch):
    accelerated_loop_count = 0
    for seed in range(batch, PROGRAM_COUNT, BATCH_COUNT):
        rng = Random(seed)
        code = ourmips.generate_nested_loops(rng)
        base_program = tickwork.assemble(ourmips.format_source(code), "ourmips")
        programs = [build_stress_program(base_program, rng, solves_loops=True) for _ in ENGINES]
        for _ in range(3):
            base_values = [0, 0, 5, 30, -30, 1000, 2**31, 2**31 - 500, 2**24, -(2**27)]
            registers = {f"r{n}": rng.choice(base_values) + rng.randint(-3, 3) for n in range(8, 13)}
            options = {"set": registers, "seed": seed, "max_steps": rng.randrange(rng.choice([500, 8000]))}
            initial_state = base_program.run(**options | {"max_steps": 0})
            *expected, _ = ourmips_model.run_program(code, initial_state, [], options["max_steps"])
            unaccelerated = build_stress_program(base_program, rng, solves_loops=False).run(
                engine="python", **options
            )
            assert to_model_tuple(unaccelerated) == expected, seed
            for engine, program in zip(ENGINES, programs, strict=True):
                assert program.run(engine=engine, **options).to_json() == unaccelerated.to_json(), seed
        accelerated_loop_count += sum(map(count_accelerated_loops, programs))
    assert accelerated_loop_count > PROGRAM_COUNT / BATCH_COUNT
