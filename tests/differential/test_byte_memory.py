"""Random programs on a byte-addressed machine, compared across the tiers and with a reference model."""

import random
from functools import partial

import pytest
from support.byte_machine import (
    LAYOUTS,
    REGISTER_COUNT,
    UNDEFINED_REGISTER,
    create_byte_program,
    start_execution,
)
from support.generators.byte_machine import generate_program
from support.random_runs import build_stress_program, get_program_count
from support.reference_models.byte_machine import Model

from tickwork.runtime.guest_memory import MemorySnapshot


def get_registers(result):
    return [result.registers[f"r{number}"] for number in range(REGISTER_COUNT)]


@pytest.mark.parametrize("layout_name", LAYOUTS)
def test_every_tier_agrees_with_the_model(layout_name):
    native_steps = 0
    for seed in range(get_program_count(40)):
        rng = random.Random(f"{layout_name} {seed}")
        code = generate_program(rng, layout_name)
        model = Model(layout_name)
        fault = model.run_code(code)
        for engine in ("python", "auto", "native"):
            result = build_stress_program(create_byte_program(code, layout_name), rng).run(engine=engine)
            context = seed, engine, result.reason
            assert (result.steps, get_registers(result)) == (model.steps, model.registers), context
            assert result.status == ("fault" if fault else "halted"), context
            assert (fault or "") in result.reason.replace("stack overflow", "not mapped"), context
            assert all(result.memory[address] & 0xFF == byte for address, byte in model.memory.items()), (
                context
            )
            native_steps += result.native_steps
    assert native_steps > 10_000


@pytest.mark.parametrize("layout_name", LAYOUTS)
def test_copies_keep_exactly_the_undefined_bytes(layout_name):
    """A byte is undefined if it depends on what the model has in the memory that was never written."""
    undefined_byte_count = 0
    for seed in range(get_program_count(15)):
        rng = random.Random(f"{layout_name} {seed}")
        code = generate_program(rng, layout_name, only_copies=True)
        zeros, ones = Model(layout_name), Model(layout_name, undefined_byte=0xFF)
        zeros.run_code(code)
        ones.run_code(code)
        undefined_addresses = {
            address for address, byte in zeros.memory.items() if ones.memory[address] != byte
        }
        undefined_registers = {
            f"r{number}"
            for number in range(REGISTER_COUNT)
            if number == UNDEFINED_REGISTER or zeros.registers[number] != ones.registers[number]
        }
        undefined_byte_count += len(undefined_addresses)
        for engine in ("python", "native"):
            program = build_stress_program(create_byte_program(code, layout_name), rng)
            result = program.run(engine=engine, sanitize=True)
            assert (result.steps, get_registers(result)) == (zeros.steps, zeros.registers), seed
            assert result.garbage == undefined_registers, seed
            is_undefined = partial(result.memory.is_garbage, width=1)
            assert set(filter(is_undefined, zeros.memory)) == undefined_addresses, seed
    assert undefined_byte_count > 100


@pytest.mark.parametrize("settings", [{"sanitize": True}, {"max_memory": 20_000}], ids=["sanitizer", "limit"])
def test_every_tier_stops_at_the_same_step(settings):
    reasons = set()
    for seed in range(get_program_count(40)):
        rng = random.Random(seed)
        layout_name = rng.choice(list(LAYOUTS))
        code = generate_program(rng, layout_name)
        outcomes = []
        for engine in ("python", "native"):
            result = build_stress_program(create_byte_program(code, layout_name), rng).run(
                engine=engine, **settings
            )
            outcomes.append((result.steps, result.reason, get_registers(result), result.garbage))
        assert outcomes[0] == outcomes[1], seed
        reasons.add(result.reason)
    expected_text = "never written" if "sanitize" in settings else "MiB of memory"
    assert any(expected_text in reason for reason in reasons)


def run_to_step(execution, max_steps):
    """Continue `execution` up to `max_steps`, and return all of its state."""
    state = execution.state
    state.max_steps = max_steps
    while not (stop := execution.advance_slice()):
        pass
    return stop.reason, state.steps, list(state.values), state.memory.create_snapshot(MemorySnapshot())


@pytest.mark.parametrize("sanitize", [False, True])
def test_a_replay_from_a_snapshot_reaches_the_same_state(sanitize):
    for seed in range(get_program_count(30)):
        rng = random.Random(seed)
        layout_name = rng.choice(list(LAYOUTS))
        code = generate_program(rng, layout_name, only_copies=sanitize)
        program = build_stress_program(create_byte_program(code, layout_name), rng)
        execution = start_execution(program, engine=rng.choice(["auto", "native"]), sanitize=sanitize)
        state = execution.state
        _, steps, values, snapshot = run_to_step(execution, rng.choice([0, 10, 100, 500]))
        address = state.address
        restore_device, _ = execution.host_state.create_snapshot()
        expected = run_to_step(execution, 10**6)

        state.address, state.steps, state.values[:] = address, steps, values
        state.memory.restore_snapshot(snapshot)
        restore_device()
        assert state.memory.create_snapshot(MemorySnapshot()) == snapshot, seed
        assert run_to_step(execution, 10**6) == expected, seed
