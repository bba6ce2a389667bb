"""Each JIT optimization is applied to random programs, and preserves their results."""

import itertools
from collections import Counter
from random import Random

import pytest
from support.generators import ourmips
from support.random_runs import build_stress_program, get_program_count, to_model_tuple
from support.reference_models import ourmips as ourmips_model

import tickwork
from tickwork import Program
from tickwork.backends.wasm import loop_layout, loop_predication, partitioning, pipeline
from tickwork.backends.wasm.encoding import FunctionBody
from tickwork.backends.wasm.hammocks import HammockEmitter
from tickwork.backends.wasm.layout import TlbField
from tickwork.backends.wasm.memory import AddressRange
from tickwork.backends.wasm.unrolling import UnrollPlanner
from tickwork.backends.wasm.word_memory import WordTranslator
from tickwork.engine.code_cache import CodeCache
from tickwork.engine.inline_tlb import InlineTlb
from tickwork.engine.native_code import NativeCode
from tickwork.engine.native_memory import NativeWordMemory
from tickwork.engine.page_heap import PageHeap
from tickwork.engine.tuning import Tuning
from tickwork.passes import peepholes
from tickwork.runtime.paging import PAGE_WORDS

PROGRAM_COUNT = get_program_count()


@pytest.fixture
def event_counts(monkeypatch):
    """Patch the JIT, and return a counter of applied optimizations and failed guards."""
    counts = Counter()

    def count_calls(owner, name, get_event):
        """Wrap the function `name` of `owner`. `get_event` maps its result and arguments to a key."""
        original = getattr(owner, name)

        def call_and_count(*arguments, **keywords):
            result = original(*arguments, **keywords)
            counts[get_event(result, *arguments, **keywords)] += 1
            return result

        monkeypatch.setattr(owner, name, call_and_count)

    count_calls(
        HammockEmitter,
        "emit_hammock",
        lambda _, self, hammock, outer, fuel: "nested hammock" if outer else "hammock",
    )
    count_calls(
        WordTranslator,
        "_emit_bounds_check",
        lambda _, self, addresses, region, start, deoptimize, is_speculative: (region.name, is_speculative),
    )
    count_calls(
        AddressRange,
        "covers_range",
        lambda is_covered, self, other: is_covered and self.start != other.start and "shared bounds check",
    )
    count_calls(loop_predication, "_hoist_exit_test", lambda condition, name, *rest: condition and name)
    count_calls(
        WordTranslator,
        "emit_hoisted_check",
        lambda _, self, addresses, *rest: ("hoisted", bool(self.memory_regions[addresses.step_address])),
    )
    count_calls(
        UnrollPlanner,
        "plan_fast_path_unrolling",
        lambda plan, self, loop: plan[0] > 1 and loop.members > {*plan[1]} and "cold block omitted",
    )
    count_calls(
        InlineTlb,
        "_refill_entry",
        lambda _, self, fields, *rest: fields[TlbField.WORD_COUNT] > PAGE_WORDS and "multi-page TLB entry",
    )
    count_calls(FunctionBody, "_emit_jump_table", lambda *arguments: "jump table")
    count_calls(
        loop_layout,
        "_build_forest_from_edges",
        lambda forest, *arguments: forest.is_truncated and "truncated loop forest",
    )
    count_calls(
        partitioning,
        "_select_hot_units",
        lambda hot, units, *rest: 0 < len(hot) < len(units) and "hot function",
    )
    count_calls(PageHeap, "sort_sparse_pages", lambda _, self: "pages sorted")
    count_calls(
        peepholes, "_convert_mask", lambda converted, value, masks: converted != value and "mask to select"
    )
    count_calls(
        pipeline,
        "propagate_constants",
        lambda result, *arguments: bool(result.speculated_variables) and "speculated constant",
    )
    count_calls(
        NativeCode,
        "record_failed_assumptions",
        lambda *arguments: "failed constant guard",
    )
    count_calls(
        CodeCache,
        "_record_guard_failures",
        lambda _, self, native: bool(native.failed_shadow_guards) and "failed shadow guard",
    )
    count_calls(
        NativeWordMemory,
        "handle_region_miss",
        lambda _, self, native, *rest: "region miss" if native.region_misses else "region growth",
    )
    return counts


def run_model(code, program, options):
    """Run `code` in the reference model, from the state in which `program` starts with the run `options`."""
    initial_state = program.run(**options | {"max_steps": 0})
    return ourmips_model.run_program(code, initial_state, options["input"], options["max_steps"])


def read_words(result, addresses):
    return {address: result.memory[address] for address in addresses}


@pytest.mark.parametrize("batch", range(2))
def test_if_conversion_speculation_and_check_elimination_preserve_results(batch, event_counts):
    for seed in range(batch, PROGRAM_COUNT // 2, 2):
        rng = Random(seed)
        code = ourmips.generate_memory_loops(rng)
        program = tickwork.assemble(ourmips.format_source(code), "ourmips")
        stress_program = build_stress_program(
            program,
            rng,
            min_mispredictions_per_step=0,
            min_branch_outcomes=1,
            sample_steps=100,
            solves_loops=False,
        )
        # The second run starts with a module that is specialized for the values of the first.
        for run_index in range(2):
            options = {
                "input": [rng.randint(-9, 9)],
                "seed": seed + run_index,
                "max_steps": rng.randrange(1000, 5000),
            }
            *expected, words = run_model(code, program, options)
            result = stress_program.run(
                engine=rng.choice(["auto", "native"]), max_memory=rng.choice([2**20, 2**29]), **options
            )
            if "memory" not in result.reason:
                assert to_model_tuple(result) == expected, seed
                assert read_words(result, words) == words, seed

        # With all but 40 words initialized, the compiler speculates on clean shadows, and some guards fail.
        initial_words = dict.fromkeys([*range(-600, 2500), *range(2**31 - 3000, 2**31 + 600)], seed)
        for address in rng.sample(range(2500), 40):
            del initial_words[address]
        options |= {"set": dict.fromkeys(["t0", "t1", "t2"], 5), "words": initial_words, "sanitize": True}
        result = stress_program.run(engine="native", **options)
        reference = program.run(engine="python", **options)
        assert result.to_json() == reference.to_json(), seed
        assert read_words(result, words) == read_words(reference, words), seed
        assert result.garbage == reference.garbage, seed
    expected_events = [
        "hammock",
        "nested hammock",
        "shared bounds check",
        "mask to select",
        "speculated constant",
        "failed constant guard",
        "failed shadow guard",
        "region miss",
        "region growth",
        *itertools.product(("LOW", "TOP"), (False, True)),
    ]
    assert [event for event in expected_events if event_counts[event] < 3] == []


@pytest.mark.parametrize("batch", range(2))
def test_loop_predication_and_unrolling_preserve_results(batch, event_counts):
    for seed in range(batch, PROGRAM_COUNT // 3, 2):
        rng = Random(seed)
        code = ourmips.generate_array_traversals(rng)
        program = tickwork.assemble(ourmips.format_source(code), "ourmips")
        stress_program = build_stress_program(
            program,
            rng,
            native_slice_steps=rng.choice([100, 1000]),
            max_cold_steps=600,
            max_function_steps=600,
            sample_steps=350,
            sample_interval=300,
            solves_loops=False,
        )
        options = {"input": [seed], "seed": seed, "max_steps": rng.randrange(3000, 15_000)}
        *expected, words = run_model(code, program, options)
        for sanitize in (False, False, True):
            result = stress_program.run(engine="native", sanitize=sanitize, **options)
            assert to_model_tuple(result) == expected, seed
            assert read_words(result, words) == words, seed
    hoisted_comparisons = ["gt", "eq", "ne"]
    expected_events = [
        *hoisted_comparisons,
        ("hoisted", True),
        ("hoisted", False),
        "cold block omitted",
        "multi-page TLB entry",
        "pages sorted",
    ]
    assert [event for event in expected_events if event_counts[event] < 2] == []


def test_jump_tables_and_partitioning_preserve_return_targets(event_counts, monkeypatch):
    for seed in range(PROGRAM_COUNT // 10):
        rng = Random(seed)
        monkeypatch.setattr(loop_layout, "_MAX_DEPTH_WITH_INDIRECT_EDGES", rng.choice([1, 3, 16]))
        # Without `ldpc` there are no call hints, so every return is an edge within one large procedure.
        code = [
            ("addi", 0, instruction[1], address) if instruction[0] == "ldpc" else instruction
            for address, instruction in enumerate(ourmips.generate_calls(rng))
        ]
        program = tickwork.assemble(ourmips.format_source(code), "ourmips")
        options = {"input": [seed], "seed": seed, "max_steps": rng.randrange(2000, 9000)}
        *expected, _ = run_model(code, program, options)
        stress_program = build_stress_program(program, rng, max_function_steps=rng.choice([30, 600]))
        assert to_model_tuple(stress_program.run(engine="auto", **options)) == expected, seed
    expected_events = ["jump table", "truncated loop forest", "hot function"]
    assert [event for event in expected_events if event_counts[event] < 3] == []


@pytest.mark.parametrize("operation", ["add t0 t1", "add t1 t0", "sub t0 t1", "sub t1 t0"])
def test_overflow_flag_is_exact_with_a_speculated_constant_operand(operation):
    edge_values = [edge + offset for edge in (-(2**31) + 2, 0, 2**31 - 3) for offset in range(-2, 3)]
    source = f"next: sysin t1\n{operation} t2\nbo over\nsysout t2\nover: jmp next"
    for constant in edge_values:
        program = tickwork.assemble(source, "ourmips")
        native_result = program.run(edge_values, set={"t0": constant}, engine="native")
        python_result = program.run(edge_values, set={"t0": constant}, engine="python")
        assert native_result.output == python_result.output
        assert native_result.native_steps > native_result.steps / 2


def test_if_converted_branch_past_the_end_reports_the_last_executed_line():
    source = "sysin t0\nwait: shri t0 t0 1\nbgt t0 zero wait\nsysin t0\nbgt t0 zero end\naddi t0 t0 1\nend:"
    program = tickwork.assemble(source, "ourmips")
    tuning = Tuning(
        min_mispredictions_per_step=0,
        min_branch_outcomes=1,
        module_threshold=0,
        module_threshold_per_step=0,
        first_module_threshold=0,
        sample_steps=9,
    )
    stress_program = Program(program.machine, program.assembly, [], tuning)
    # The first run is short enough for one sample to cover it.
    for inputs in ([1, 1], [2**30, -1], [2**30, 1]):
        assert (
            stress_program.run(inputs, engine="native").reason == program.run(inputs, engine="python").reason
        )
