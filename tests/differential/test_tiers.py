"""Every tier gives the result of the interpreter and of the reference model, for any program and limit."""

import re
from random import Random

import pytest
from support.generators import nip, ourmips, stack
from support.random_runs import build_stress_program, get_program_count, to_model_tuple
from support.reference_models import nip as nip_model
from support.reference_models import ourmips as ourmips_model
from support.reference_models import stack as stack_model

import tickwork

PROGRAM_COUNT = get_program_count()
BATCH_COUNT = 8
ENGINES = "python", "native", "auto"


def run_interpreted(program, **options):
    """Run `program` with a trace callback, which keeps every step in the interpreter."""
    return program.run(trace=lambda step: None, **options)


@pytest.mark.parametrize("batch", range(BATCH_COUNT))
def test_random_ourmips_programs_match_the_model_on_every_tier(batch):
    native_steps = total_steps = 0
    for seed in range(batch, PROGRAM_COUNT, BATCH_COUNT):
        rng = Random(seed)
        code = ourmips.generate_program(rng)
        program = tickwork.assemble(ourmips.format_source(code), "ourmips")
        inputs = [rng.randint(-(2**31), 2**32 - 1) for _ in range(rng.choice([0, 20, 2000]))]
        max_steps = rng.choice([rng.randrange(300), *[rng.randrange(6000)] * 4])
        options = {"input": inputs, "seed": seed, "max_steps": max_steps}

        initial_state = program.run(seed=seed, max_steps=0)
        *expected, words = ourmips_model.run_program(code, initial_state, inputs, max_steps)
        python_result = program.run(engine="python", **options)
        assert to_model_tuple(python_result) == expected, seed
        assert {address: python_result.memory[address] for address in words} == words, seed

        limits = rng.choice(
            [{}, {}, {"max_memory": 1024 * rng.randrange(40)}, {"max_output": rng.randrange(999)}]
        )
        reference = run_interpreted(program, **options, **limits)
        for engine in ENGINES:
            result = build_stress_program(program, rng).run(engine=engine, **options, **limits)
            assert result.to_json() == reference.to_json(), (seed, engine)
            assert all(result.memory[address] == reference.memory[address] for address in words), (
                seed,
                engine,
            )
            if engine != "python":
                native_steps += result.native_steps
                total_steps += result.steps
    assert native_steps > total_steps / 4


@pytest.mark.parametrize("batch", range(BATCH_COUNT))
def test_random_stack_programs_match_the_model_on_every_tier(batch):
    native_steps = total_steps = native_bigint_run_count = 0
    for seed in range(batch, PROGRAM_COUNT // 4, BATCH_COUNT):
        rng = Random(seed)
        code = stack.generate_program(rng)
        program = tickwork.assemble(stack.format_cells(code), "stack")
        inputs = [rng.choice([rng.randint(-9, 9)] * 30 + stack.EDGE_VALUES) for _ in range(400)]
        options = {"input": inputs, "seed": seed, "max_steps": rng.randrange(rng.choice([200, 6000, 6000]))}

        python_result = program.run(engine="python", **options)
        expected = stack_model.run_program(code, inputs, options["max_steps"])
        assert (
            python_result.status,
            python_result.steps,
            python_result.output,
            python_result.stack,
        ) == expected, seed

        limits = rng.choice(
            [{}, {}, {}, {"max_memory": rng.randrange(30_000)}, {"max_output": rng.randrange(999)}]
        )
        reference = run_interpreted(program, **options, **limits).to_json()
        for engine in ENGINES:
            result = build_stress_program(program, rng).run(engine=engine, **options, **limits)
            assert result.to_json() == reference, (seed, engine)
            if engine != "python":
                native_steps += result.native_steps
                total_steps += result.steps
                if result.native_steps > 100 and re.search("[0-9]{20}", str(reference)):
                    native_bigint_run_count += 1
        for text in (program.disassemble(), program.show("cells")):
            reassembled = tickwork.assemble(text, "stack")
            assert reassembled.show("cells") == program.show("cells")
            result = reassembled.run(**options)
            assert (result.status, result.steps, result.output, result.stack) == expected, seed
    assert native_steps > total_steps / 5
    assert native_bigint_run_count > 0


@pytest.mark.parametrize("batch", range(BATCH_COUNT))
def test_random_nip_programs_match_the_model_on_every_tier(batch, tmp_path):
    native_steps = total_steps = 0
    for seed in range(batch, PROGRAM_COUNT // 2, BATCH_COUNT):
        rng = Random(seed)
        code = nip.generate_program(rng)
        program = tickwork.assemble(nip.format_source(code), "nip")
        argument = rng.choice([1, 2, 3, 20])
        max_steps = rng.randrange(rng.choice([200, 8000, 8000]))
        options = {"set": {"arg": argument}, "seed": seed, "max_steps": max_steps}

        python_result = program.run(engine="python", **options)
        expected = nip_model.run_program(code, argument, max_steps)
        assert (python_result.status, python_result.steps, python_result.result) == expected, seed
        limits = rng.choice([{}, {}, {"max_memory": rng.randrange(30_000)}])
        reference = run_interpreted(program, **options, **limits).to_json()
        for engine in ENGINES:
            result = build_stress_program(program, rng).run(engine=engine, **options, **limits)
            assert result.to_json() == reference, (seed, engine)
            if engine != "python":
                native_steps += result.native_steps
                total_steps += result.steps

        program.save(tmp_path / "p.nipx")
        loaded = tickwork.load(tmp_path / "p.nipx")
        result = loaded.run(**options)
        assert (result.status, result.steps, result.result) == expected, seed
        reassembled = tickwork.assemble(loaded.disassemble(), "nip")
        assert reassembled.assembly.disassembler.create_image() == (tmp_path / "p.nipx").read_bytes()
    assert native_steps > total_steps / 10


def test_random_ourmips_programs_round_trip_through_bytecode_and_disassembly(tmp_path):
    for seed in range(150):
        program = tickwork.assemble(ourmips.format_source(ourmips.generate_program(Random(seed))), "ourmips")
        program.save(tmp_path / "p.bytecode")
        reassembled = tickwork.assemble(tickwork.load(tmp_path / "p.bytecode").disassemble(), "ourmips")
        assert reassembled.show("bits") == program.show("bits")
        assert reassembled.show("ir") == program.show("ir")
        for text in (program.disassemble(), program.show("expanded")):
            assert tickwork.assemble(text, "ourmips").show("bits") == program.show("bits")
