"""The analyses of control flow, calls and addresses, on IR text."""

import pytest
from support.ir_text import get_variable, parse_steps

from tickwork.analysis.addresses import AddressAnalysis
from tickwork.analysis.calls import find_call_sites, infer_return_targets
from tickwork.analysis.control_flow import ObservedFlow, is_infinite_loop, select_region
from tickwork.ir.printer import Printer

# Two calls of the subroutine at 5, which calls the one at 8.
CALLS = parse_steps("""
    0: a = 2; goto 1
    1 [call 2]: goto 5
    2: a = 4; goto 3
    3 [call 4]: goto 5
    4: stop halted "done"
    5: b = 7; goto 6
    6 [call 7]: goto 8
    7 [return]: jump a
    8 [return]: jump b likely 0
""")
CALL_STEPS = dict(enumerate(CALLS.steps))


def test_calls_and_their_returns_are_recognized():
    assert infer_return_targets(CALL_STEPS) == {7: [2, 4], 8: [7]}
    assert find_call_sites(CALLS) == {1, 3, 6}


def test_a_return_address_need_not_follow_its_call():
    code = parse_steps("""
        0 [call 3]: a = 3; if flag goto 2 else 1
        1: stop halted "not called"
        2 [return]: jump a
        3: stop halted "returned"
    """)
    assert infer_return_targets(dict(enumerate(code.steps))) == {2: [3]}
    assert find_call_sites(code) == {0}


def test_a_call_leads_to_its_return_address_and_a_return_only_to_other_targets():
    flow = ObservedFlow({7: [2, 4], 8: [3, 7]}).add_calls(CALLS.steps)
    assert (flow.procedure_entries, flow.return_addresses) == ({5, 8}, {2, 4, 7})
    assert [flow.predict_successors(CALL_STEPS[address]) for address in (1, 4, 7, 8)] == [
        (2,),
        (),
        (),
        (0, 3),
    ]


@pytest.mark.parametrize(
    ("max_cold_steps", "follows_calls", "expected"),
    [(0, False, {2}), (1, False, {2, 3}), (99, False, {2, 3, 4}), (99, True, set(range(9)))],
)
def test_a_region_grows_breadth_first_and_past_calls(max_cold_steps, follows_calls, expected):
    assert select_region(CALLS, [2], max_cold_steps, ObservedFlow({}), (), follows_calls) == expected


@pytest.mark.parametrize(
    ("last_step", "expected"),
    [
        ("%0 = int.add(i, 1); i = %0; goto 0", True),
        ('print "x"; goto 0', False),
        ("guard flag; goto 0", False),
        ("jump a", False),
        ("goto 2", False),
    ],
)
def test_infinite_loops(last_step, expected):
    assert is_infinite_loop(parse_steps(f"0: if flag goto 0 else 1\n1: {last_step}"), 0) is expected


def analyze_addresses(text):
    code = parse_steps(text)
    state = AddressAnalysis.from_entry_variables(code.variables)
    for step in code.steps:
        state = state.apply_writes(step.writes)
    return state


def test_addresses_are_a_base_plus_an_offset():
    state = analyze_addresses("""
        0: a, b = word.add(a, 3), word.sub(a, 1); goto 1
        1: c = word.add(word.shl(a, 2), d); goto 2
    """)
    formatted = {
        variable.name: (Printer().format_expression(value.base), value.offset)
        for variable, value in state.values.items()
    }
    assert formatted == {
        "a": ("a", 3),
        "b": ("a", -1),
        "c": ("word.add(word.shl(a, 2), d)", 12),
        "d": ("d", 0),
    }


def test_an_unknown_value_is_a_symbol_that_offsets_can_follow():
    state = analyze_addresses("""
        0: a, c = word.xor(a, b), word.xor(a, b); goto 1
        1: b = word.add(a, 5); goto 2
    """)
    a, b, c = (state.values[get_variable(name)] for name in "abc")
    assert not a.is_computable_at_entry
    assert (a.base == b.base, b.get_offset_from(a), a.base == c.base) == (True, 5, False)


def test_a_merge_keeps_only_equal_values():
    first = analyze_addresses("0: a, b = 1, 2; goto 1")
    second = analyze_addresses("0: a, b = 1, 3; goto 1")
    assert [variable.name for variable in first.intersect_with(second).values] == ["a", "c", "d"]
