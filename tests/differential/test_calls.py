"""Compiled calls give the interpreter's results, and stay in native code, however a program returns."""

import re
from collections import Counter
from random import Random

import pytest
from support.generators.procedures import ProcedureGenerator
from support.random_runs import build_stress_program, get_program_count

import tickwork
from tickwork import Program
from tickwork.analysis.calls import is_unconditional_call
from tickwork.backends.wasm.promotion import PromotionPlanner
from tickwork.engine import native_code
from tickwork.engine.tuning import Tuning
from tickwork.passes.inlining import find_inlinable_procedure

CALL_MACRO = "macro call target\nldpc ra\naddi ra ra 3\njmp target\nendmacro\n"
# Each procedure has a loop, so that it is not inlined.
MUTUAL_RECURSION = """
        sysin a0
        addi zero v0 0
        call first
        sysout v0
        systerm
first:  subi sp sp 1
        sto sp ra 1
        addi zero t0 2
wait:   subi t0 t0 1
        bgt t0 zero wait
        call second
        ldd sp ra 1
        addi sp sp 1
        addi v0 v0 1
        stpc ra
second: beq a0 zero done
        subi a0 a0 1
        subi sp sp 1
        sto sp ra 1
        call first
        ldd sp ra 1
        addi sp sp 1
done:   stpc ra
"""


@pytest.fixture
def event_counts(monkeypatch):
    """Patch the JIT, and return a counter of the ways in which it has compiled calls."""
    counts = Counter()
    build_region = native_code.build_optimized_region
    plan_promotion = PromotionPlanner.plan_promotion

    def build_and_count(inputs, plan):
        region = build_region(inputs, plan)
        calls = list(filter(is_unconditional_call, region.steps.values()))
        original_calls = filter(is_unconditional_call, map(inputs.code.get_step, plan.addresses))
        events = {
            "inlined call": region.inlined_calls,
            "inlined indirect call": any(
                not inputs.code.get_step(region.get_origin(address)).targets
                for address in region.inlined_calls
            ),
            "inlined loop": any(
                find_inlinable_procedure(inputs.code, call.callee, inputs.max_inlined_steps).has_loop
                for call in region.inlined_calls.values()
            ),
            "several inlined targets": any(
                region.get_origin(address) in region.inlined_calls
                for address in region.inlined_calls.keys() & region.origins.keys()
            ),
            "call in a clone": any(call.address in region.origins for call in calls),
            "direct call": any(call.targets for call in calls),
            "indirect call": any(not call.targets for call in calls),
            "recursion as a jump": any(
                call.address not in region.inlined_calls
                and region.steps.get(call.address, call).return_address is None
                for call in original_calls
            ),
            "fragment": plan.copied_addresses,
            "replaced function": plan.generation,
        }
        counts.update(event for event, has_happened in events.items() if has_happened)
        return region

    def plan_and_count(planner, loop, outer):
        promotion = plan_promotion(planner, loop, outer)
        counts["nested promotion"] += bool(outer.dirty_variables - promotion.variables)
        return promotion

    monkeypatch.setattr(native_code, "build_optimized_region", build_and_count)
    monkeypatch.setattr(PromotionPlanner, "plan_promotion", plan_and_count)
    return counts


def test_random_procedures_match_the_interpreter(event_counts):
    native_steps = total_steps = 0
    for seed in range(get_program_count() // 8):
        rng = Random(seed)
        program = tickwork.assemble(ProcedureGenerator(rng).generate_source(), "ourmips")
        options = {"seed": seed, "max_steps": rng.randrange(4000, 9000)}
        options |= rng.choice([{}, {}, {}, {"sanitize": True}, {"profile": True}])
        reference = program.run(trace=lambda step: None, **options)
        assert reference.steps == options["max_steps"], seed
        stress_program = build_stress_program(
            program,
            rng,
            max_function_steps=rng.choice([20, 600, 600]),
            max_cold_steps=rng.choice([3, 3, 600]),
            module_threshold=rng.choice([3000, 20_000]),
            python_tier_threshold=24,
            # Only a long sample finds a call site hot.
            sample_steps=rng.choice([30, 2000]),
        )
        result = stress_program.run(engine=rng.choice(["auto", "auto", "native"]), **options)
        assert result.to_json() == reference.to_json(), seed
        native_steps += result.native_steps
        total_steps += result.steps
    assert native_steps > total_steps / 3
    del event_counts["several inlined targets"]
    assert len(event_counts) == 10
    assert [event for event, count in event_counts.items() if count < 2] == []


def test_recursion_deeper_than_the_host_stack_stays_in_native_code():
    log = []
    result = tickwork.assemble(CALL_MACRO + MUTUAL_RECURSION, "ourmips").run([300_000], jit_log=log.append)
    assert result.output == "300001\n"
    assert result.steps - result.native_steps < result.steps / 20
    assert any("functions: 2" in line for line in log)


def test_a_loop_that_has_been_inlined_is_solved_once_its_path_allows(event_counts):
    source = """
            addi zero s0 1
            shli s0 s0 20
            addi zero a0 3
    again:  call count
            beq s0 zero long
            subi s0 s0 1
            jmp again
    long:   addi zero a0 1
            shli a0 a0 24
            xor s1 v0 s1
            roli s1 s1 1
            jmp again
    count:  addi zero v0 0
    next:   beq s0 zero skip
            xor s1 v0 s1
            roli s1 s1 1
    skip:   addi v0 v0 1
            bgt a0 v0 next
            stpc ra
    """
    program = tickwork.assemble(CALL_MACRO + source, "ourmips")
    log = []
    result = program.run(max_steps=10**12, set={"s1": 0}, jit_log=log.append)
    assert result.steps == 10**12
    assert event_counts["inlined loop"]
    assert any("solved loops: 1" in line for line in log)


@pytest.mark.parametrize("seed", range(3))
def test_a_hot_call_through_a_pointer_is_inlined_for_several_targets(seed, event_counts):
    # The third target appears only after the call has been compiled for the first two.
    source = """
            ldpc s0
            jmp start
            xor s1 s2 s2
            stpc ra
            roli s2 s2 3
            stpc ra
            add s2 s1 s2
            stpc ra
    start:  addi s0 s0 2
            addi zero s1 0
    again:  addi s1 s1 1
            addi zero v1 2
            and s1 v1 v1
            shri s1 t0 11
            beq t0 zero dispatch
            add v1 v1 v1
    dispatch: add s0 v1 v1
            ldpc ra
            addi ra ra 3
            stpc v1
            jmp again
    """
    program = tickwork.assemble(source, "ourmips")
    options = {"max_steps": 40_000, "seed": seed}
    stress_program = build_stress_program(
        program, Random(seed), sample_steps=500, max_inlined_steps=60, max_function_steps=600
    )
    reference = program.run(trace=lambda step: None, **options)
    assert stress_program.run(**options).to_json() == reference.to_json()
    assert event_counts["several inlined targets"]


def test_calls_that_never_return_do_not_overflow_the_host_stack():
    source = CALL_MACRO + "first: xor t0 t1 t1\ncall second\nsecond: roli t1 t1 1\ncall first"
    program = tickwork.assemble(source, "ourmips")
    result = Program(program.machine, program.assembly, [], Tuning(max_inlined_steps=0)).run(
        max_steps=10**7, engine="native"
    )
    assert result.steps == 10**7
    assert result.native_steps > 0.99 * result.steps


def test_a_procedure_that_becomes_hot_later_is_compiled_alone():
    def format_phase(name):
        loop = f"{name}_loop: xor t0 t1 t1\nsubi t0 t0 1\nbgt t0 zero {name}_loop\n"
        return f"{name}: addi zero t0 30000\n{loop}stpc ra\n"

    main = "addi zero t1 0\ncall early\ncall early\ncall early\ncall late\ncall late\nsysterm\n"
    log = []
    program = tickwork.assemble(CALL_MACRO + main + format_phase("early") + format_phase("late"), "ourmips")
    Program(
        program.machine, program.assembly, [], Tuning(first_module_threshold=0, module_threshold=9000)
    ).run(jit_log=log.append)
    step_counts = [int(count) for count in re.findall(r"compiled module \d+ \(steps: (\d+)", "".join(log))]
    assert len(step_counts) >= 2
    assert max(step_counts) <= 5


def test_a_new_path_of_a_large_function_is_a_fragment_until_it_stays_hot():
    body = "xor t0 t1 t1\nroli t1 t1 3\n" * 100
    late_path = "late:\n" + "addi t1 t1 7\nroli t1 t1 1\n" * 22 + "jmp join"
    source = f"""
        sysin t0
        sysin t2
        addi zero t1 0
again:  {body}
        bgt t2 t0 late
join:   subi t0 t0 1
        bgt t0 zero again
        sysout t1
        systerm
        {late_path}
    """
    program = tickwork.assemble(source, "ourmips")
    tuning = Tuning(max_cold_steps=5, solves_loops=False, native_slice_steps=2**16)
    log = []
    result = Program(program.machine, program.assembly, [], tuning).run(
        [10**6, 9 * 10**5], jit_log=log.append
    )
    step_counts = [int(count) for count in re.findall(r"compiled module \d+ \(steps: (\d+)", "".join(log))]
    assert result.output == program.run([10**6, 9 * 10**5], engine="native").output
    assert step_counts[0] > 200
    assert max(step_counts[1:-1]) < 30
    assert step_counts[-1] > step_counts[0]
