"""The debugger's state after any commands equals that of a fresh run, and its stops agree with a trace."""

from random import Random

import pytest
from support.project import EXAMPLES_DIRECTORY
from support.random_runs import MACHINE_NAMES, build_stress_program, create_random_run, get_program_count

import tickwork
from tickwork import Debugger, limits
from tickwork.debugger import history, replay

PROGRAM_COUNT = get_program_count()
MAX_STEPS = 1500


@pytest.fixture(autouse=True)
def maximize_checkpoint_rate(monkeypatch):
    monkeypatch.setattr(replay, "_MIN_CHECKPOINT_INTERVAL_SECONDS", 0)
    monkeypatch.setattr(replay, "_CHECKPOINT_INTERVAL_FACTOR", 0)
    monkeypatch.setattr(history, "_MAX_SNAPSHOTS", 6)


def start_random_session(machine, seed, **debugger_options):
    """Return the generator, a random program for `machine`, its run options, and a debugger for it."""
    rng = Random(seed)
    program, options = create_random_run(machine, rng)
    options["max_steps"] = MAX_STEPS
    engine = rng.choice(["python", "native", "native", "auto"])
    stress_program = build_stress_program(program, rng, solves_loops=True)
    debugger = Debugger(
        stress_program, engine=engine, sanitize=rng.random() < 0.7, **options, **debugger_options
    )
    return rng, program, options, debugger


def resume_past_sanitizer_reports(debugger):
    """Resume `debugger` until it pauses for a reason other than an uninitialized value. Return that event."""
    while (stop_event := debugger.resume().wait()).reason == "garbage":
        pass
    return stop_event


def get_state(result, addresses):
    return result.steps, result.state, result.output, [result.memory[address] for address in addresses]


@pytest.mark.parametrize("machine", MACHINE_NAMES)
def test_random_commands_reach_the_state_of_a_fresh_run(machine):
    native_steps = 0
    for seed in range(PROGRAM_COUNT // 16):
        output_chunks = []
        rng, program, options, debugger = start_random_session(machine, seed, output=output_chunks.append)
        trace = []
        last_step = program.run(trace=trace.append, **options).steps
        addresses = {int(name[1:-1], 16) for step in trace for name in step.writes if name.startswith("[")}
        for _ in range(14):
            distance = rng.choice([1, 1, 2, 7, 60, 700])
            command = rng.choice(["step", "back", "back", "goto", "goto", "next", "resume", "reverse"])
            if command == "goto":
                debugger.goto(expected_step := rng.randrange(last_step + 2)).wait()
            elif command in ("step", "back"):
                expected_step = (
                    debugger.steps + distance if command == "step" else max(0, debugger.steps - distance)
                )
                if getattr(debugger, command)(distance).wait().reason == "garbage":
                    expected_step = debugger.steps
            else:
                debugger.delete_breakpoint()
                debugger.add_breakpoint(rng.choice(trace).line if trace else 1)
                getattr(debugger, command)().wait()
                debugger.goto(expected_step := debugger.steps).wait()
            assert debugger.steps == min(expected_step, last_step), (seed, command)
            reference = program.run(**options | {"max_steps": debugger.steps})
            assert get_state(debugger.result(), addresses) == get_state(reference, addresses), (seed, command)
        assert "".join(output_chunks) == program.run(**options | {"max_steps": debugger.furthest_step}).output
        native_steps += debugger.result().native_steps
    assert native_steps > 2000


def record_states(program, options):
    """Single-step through `program`, and return the source span and the variable values before each step."""
    debugger = Debugger(program, engine="python", sanitize=False, **options)
    states = []
    while not debugger.has_ended:
        [frame] = debugger.frames(1)
        states.append((frame.span, debugger.values()))
        if debugger.step().wait().reason in ("fault", "limit"):
            break
    return states


@pytest.mark.parametrize("machine", MACHINE_NAMES)
def test_conditional_breakpoint_hits_the_same_steps_forward_and_backward(machine):
    hit_count = 0
    for seed in range(PROGRAM_COUNT // 20):
        rng, program, options, debugger = start_random_session(machine, seed)
        states = record_states(program, options)[: MAX_STEPS - 1]
        if not states:
            continue
        span, values = rng.choice(states)
        line_start = min(other_span.start for other_span, _ in states if other_span.line == span.line)
        integers = {
            name: value for name, value in values.items() if type(value) is int and abs(value) < 2**31
        }
        if span.start != line_start or not integers or span.text.lower().startswith("halt"):
            continue
        name = rng.choice(sorted(integers))
        breakpoint = debugger.add_breakpoint(
            span.line, f"{name} % 8 == {integers[name] % 8} and {name} >= {integers[name]}"
        )
        if (
            machine == "stack"
            and program.assembly.instructions[
                debugger._assembly.get_instruction_index(min(breakpoint.addresses))
            ].span
            != span
        ):
            continue
        expected = [
            steps
            for steps, (step_span, step_values) in enumerate(states)
            if step_span == span
            and type(value := step_values.get(name)) is int
            and value % 8 == integers[name] % 8
            if value >= integers[name]
        ]
        # `ret` assembles to two instructions, and the breakpoint is on the first.
        expected = [
            steps for steps in expected if not (span.text.startswith("ret ") and states[steps - 1][0] == span)
        ][:12]
        hit_steps = []
        while (
            len(hit_steps) < len(expected) and resume_past_sanitizer_reports(debugger).reason == "breakpoint"
        ):
            hit_steps.append(debugger.steps)
        assert hit_steps == expected, seed
        for steps in reversed(expected[:-1]):
            assert (debugger.reverse().wait().reason, debugger.steps) == ("breakpoint", steps), seed
        assert (debugger.reverse().wait().reason, debugger.steps) == ("start", 0), seed
        hit_count += len(hit_steps)
    assert hit_count > 20


@pytest.mark.parametrize("machine", ["ourmips", "register"])
def test_watchpoints_and_why_agree_with_a_trace(machine):
    change_count = 0
    for seed in range(PROGRAM_COUNT // 16):
        rng, program, options, debugger = start_random_session(machine, seed)
        trace = []
        program.run(trace=trace.append, **options)
        names = sorted({name for step in trace for name in step.writes} - {"overflow"})
        if not names:
            continue
        name = rng.choice(names)
        value = debugger.evaluate(name)
        expected = []
        writes = [step for step in trace if name in step.writes and step.step]
        for step in writes:
            if step.writes[name] != value:
                expected.append(step.step)
            value = step.writes[name]
        debugger.add_watchpoint(name)
        for steps in expected[:8]:
            assert (resume_past_sanitizer_reports(debugger).reason, debugger.steps) == (
                "watchpoint",
                steps,
            ), seed
        for steps in reversed(expected[:8]):
            assert (debugger.reverse().wait().reason, debugger.steps) == ("watchpoint", steps - 1), seed
        debugger.goto(MAX_STEPS).wait()
        # A decrement of a register that is 0 appears in the trace, but is not a write.
        for steps in reversed((expected if machine == "register" else [step.step for step in writes])[-3:]):
            debugger.why(name).wait()
            assert debugger.steps == steps - 1, seed
        change_count += len(expected)
    assert change_count > 100


def test_edit_is_reapplied_in_every_replay():
    for seed in range(PROGRAM_COUNT // 16):
        rng, _, _, debugger = start_random_session("register", seed)
        name = rng.choice(sorted(debugger.values()))
        debugger.goto(MAX_STEPS).wait()
        debugger.goto(edit_step := rng.randrange(debugger.steps + 1)).wait()
        if debugger.has_ended:
            continue
        original_values = debugger.values()
        debugger.set(name, f"{name} + 40")
        values_by_step = {}
        for steps in [edit_step + rng.randrange(600) for _ in range(5)]:
            debugger.goto(steps).wait()
            values_by_step[steps] = debugger.values()
        for steps, values in values_by_step.items():
            debugger.goto(rng.randrange(edit_step + 1)).wait()
            debugger.goto(steps).wait()
            assert debugger.values() == values, seed
        debugger.goto(edit_step).wait()
        assert debugger.values() == original_values | {name: original_values[name] + 40}, seed


def test_reverse_execution_is_exact_across_accelerated_loops():
    program = tickwork.load(EXAMPLES_DIRECTORY / "register/multiply.rm")
    options = {"set": {"r1": 10**15, "r2": 10**12}}
    debugger = Debugger(program, **options)
    debugger.add_breakpoint("L2", "r0 == 10^26 + 5")
    assert (debugger.resume().wait().reason, debugger.evaluate("r0")) == ("breakpoint", 10**26 + 5)
    hit_step = debugger.steps
    assert debugger.resume().wait().reason == "halted"
    assert (debugger.reverse().wait().reason, debugger.steps) == ("breakpoint", hit_step)
    for start_command in (
        debugger.back,
        lambda: debugger.back(10**20),
        lambda: debugger.why("r1"),
        debugger.step,
    ):
        start_command().wait()
        assert debugger.result().registers == program.run(max_steps=debugger.steps, **options).registers


def test_history_stays_within_its_size_limit_and_rewinding_uninitializes_memory(monkeypatch):
    monkeypatch.setattr(history, "_MAX_SNAPSHOTS", 100)
    monkeypatch.setattr(limits, "MAX_HISTORY_BYTES", 30 * limits.MIB)
    program = tickwork.assemble("addi zero t0 0\nl: sto t0 t0 0\naddi t0 t0 200\njmp l", "ourmips")
    debugger = Debugger(
        build_stress_program(program, Random(1), native_slice_steps=999), engine="native", seed=4
    )
    for steps in (20_000, 60_000, 100, 45_000, 16_000, 3, 59_999):
        debugger.goto(steps).wait()
        reference = program.run(max_steps=steps, seed=4)
        addresses = range(0, 4_000_000, 10_000)
        assert [debugger.memory[address] for address in addresses] == [
            reference.memory[address] for address in addresses
        ]
        assert sum(not debugger.memory.is_garbage(address) for address in addresses) == -(
            -((steps + 1) // 3) // 50
        )
        assert debugger._engine.history.size_bytes <= limits.MAX_HISTORY_BYTES
