"""How the WebAssembly back end compiles calls, and which variables it promotes, on IR text."""

import pytest
from support.compiler import optimize_text
from support.ir_text import format_steps, get_variable, parse_steps

from tickwork.analysis.control_flow import ObservedFlow
from tickwork.backends.profile import ExecutionProfile
from tickwork.backends.wasm import promotion
from tickwork.backends.wasm.loop_layout import LoopLayout
from tickwork.backends.wasm.partitioning import partition_steps
from tickwork.backends.wasm.region import FunctionPlan
from tickwork.backends.wasm.variables import NO_PROMOTION
from tickwork.passes.inlining import find_inlinable_procedure
from tickwork.passes.peepholes import find_edge_constants

CALLER = FunctionPlan(frozenset({0, 1}), entries={0})
LEAF_CALL = """
    0 [call 1]: d = 1; goto 2
    1: print a, ""; goto 0
    2: a = word.add(a, b); goto 3
    3 [return]: jump d
"""


def list_origins(region, block_address):
    return [region.get_origin(step.address) for step in region.blocks[block_address].steps]


def test_an_inlined_leaf_and_its_return_join_the_block_of_the_call():
    region = optimize_text(LEAF_CALL, plan=CALLER)
    assert list(region.blocks) == [0]
    assert list_origins(region, 0) == [0, 2, 3, 1]


def test_an_inlined_return_through_an_unknown_address_stays_an_indirect_jump():
    region = optimize_text(LEAF_CALL.replace("a = word.add(a, b)", "d = b"), plan=CALLER)
    assert format_steps(region.blocks[0].steps)[-1].endswith("[return]: jump d")
    assert region.blocks[0].successors == (1,)


@pytest.mark.parametrize(("targets", "is_inlined"), [([2], True), ([2, 3], False)])
def test_only_an_indirect_call_with_one_target_is_inlined(targets, is_inlined):
    text = LEAF_CALL.replace("goto 2", "jump c")
    region = optimize_text(text, plan=CALLER, jump_targets={0: targets})
    assert bool(region.inlined_calls) == is_inlined
    assert region.return_entries == {1}


@pytest.mark.parametrize(
    ("last_step", "max_steps", "expected"),
    [
        ("2 [return]: jump d", 3, ([0, 1, 2], False)),
        ("2 [return]: jump d", 2, None),
        ("2: goto 0", 3, ([0, 1, 2], True)),
        ("2: jump d", 3, None),
    ],
    ids=["small", "too large", "loop", "jump table"],
)
def test_inlinable_procedures(last_step, max_steps, expected):
    code = parse_steps(f"0: if flag goto 2 else 1\n1: goto 2\n{last_step}")
    assert find_inlinable_procedure(code, 0, max_steps) == expected


def test_recursion_becomes_a_jump_whose_return_is_predicted():
    text = """
        0 [call 1]: goto 0
        1 [return]: jump d
    """
    region = optimize_text(text)
    assert (region.successors[0], region.successors[1]) == ((0,), (1,))
    assert region.steps[0].return_address is None


def test_the_base_case_of_a_recursion_is_inlined():
    text = """
        0: if flag goto 1 else 3
        1 [call 2]: d = 2; goto 0
        2: d = b; goto 3
        3 [return]: jump d
    """
    region = optimize_text(text)
    [entry_clone] = region.successors[1]
    recursive_case, return_clone = region.successors[entry_clone]
    assert (recursive_case, region.get_origin(return_clone)) == (1, 3)
    assert region.steps[return_clone].targets == (2,)


def test_a_call_preserves_only_the_speculated_constants():
    text = """
        0 [call 1]: a = 5; jump d
        1: store a, b; goto 2
    """
    region = optimize_text(text, speculated_variables="b")
    assert format_steps([region.steps[1]]) == ["1: store a, 1; goto 2"]
    assert region.propagation.get_assumptions(1) == {get_variable("b"): 1}


def test_a_tail_call_does_not_join_two_procedures():
    code = parse_steps("""
        0 [call 1]: goto 3
        1 [call 2]: goto 4
        2: goto 0
        3: goto 4
        4 [return]: jump d
    """)
    flow = ObservedFlow({4: [1, 2]}).add_calls(code.steps)
    assert partition_steps(code, range(5), flow, {}, max_steps=100) == [{0, 1, 2}, {3}, {4}]


@pytest.mark.parametrize(("converted_branches", "is_converted"), [(set(), False), ({0}, True)])
def test_if_conversion_has_hysteresis(converted_branches, is_converted):
    text = """
        0: if flag goto 1 else 2
        1: a = b; goto 2
        2: print a, ""; goto 3
    """
    plan = FunctionPlan(frozenset(range(3)), {0}, converted_branches=converted_branches)
    assert bool(optimize_text(text, misprediction_rates={0: 0.09}, plan=plan).hammocks) == is_converted


def test_only_an_access_that_has_seen_one_region_is_monomorphic():
    profile = ExecutionProfile({}, {}, {0: None, 1: None}, polymorphic_accesses={1})
    text = "0: store a, b; goto 1\n1: store b, a; goto 2\n2: store c, a; goto 3"
    assert optimize_text(text, profile=profile).monomorphic_accesses == {0}


@pytest.mark.parametrize(
    ("last_step", "max_count", "expected"),
    [("2: goto 0", 8, "abcd"), ("2: goto 0", 1, "a"), ("2 [call 0]: jump d", 8, "")],
    ids=["all", "loop-carried first", "none around a call"],
)
def test_promoted_variables(last_step, max_count, expected, monkeypatch):
    monkeypatch.setattr(promotion, "_MAX_PROMOTED_VARIABLES", max_count)
    blocks = optimize_text(
        f"0: b = word.xor(c, d); goto 1\n1: a = word.add(a, b); goto 2\n{last_step}"
    ).blocks
    [loop] = LoopLayout(blocks, ()).roots
    planned = promotion.PromotionPlanner(blocks, ()).plan_promotion(loop, NO_PROMOTION)
    assert planned.variables == set(map(get_variable, expected))
    assert planned.dirty_variables == planned.variables & set(map(get_variable, "ab"))


@pytest.mark.parametrize(
    ("comparison", "expected"), [("ne", (1, 0)), ("eq", (0, 1))], ids=["taken if set", "taken if clear"]
)
def test_a_branch_condition_is_constant_on_each_edge(comparison, expected):
    text = f"0: c = bool.to_word(word.gt(a, b)); goto 1\n1: if word.{comparison}(c, 0) goto 2 else 3"
    constants = find_edge_constants(optimize_text(text).blocks[0].steps)
    assert {variable.name: (taken.value, other.value) for variable, (taken, other) in constants.items()} == {
        "c": expected
    }
