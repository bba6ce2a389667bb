"""The IR before and after constant propagation and shadow speculation."""

import pytest
from support.ir_text import format_steps, get_variable, parse_steps, split_lines

from tickwork.ir.nodes import Const
from tickwork.passes.constant_propagation import propagate_constants, speculate_clean_shadow


def run_propagation(text, clobbered_variables=None, **entry_values):
    steps = dict(enumerate(parse_steps(text).steps))
    successors = {address: step.targets for address, step in steps.items()}
    constants = {
        get_variable(name): Const(value, get_variable(name).type) for name, value in entry_values.items()
    }
    return propagate_constants(steps, successors, [0], constants, clobbered_variables or {})


def test_a_loop_invariant_is_folded_and_becomes_an_assumption():
    before = """
        0: a = word.add(b, a); goto 1
        1: guard word.gt(b, 0); b = 1; if word.ne(a, c) goto 0 else 2
    """
    after = """
        0: a = word.add(a, 1); goto 1
        1: if word.ne(a, c) goto 0 else 2
    """
    result = run_propagation(before, a=0, b=1, d=9)
    assert format_steps(result.steps.values()) == split_lines(after)
    assert result.get_assumptions(0) == {get_variable("b"): 1}


def test_only_constants_that_agree_survive_a_merge():
    before = """
        0: if flag goto 1 else 2
        1: a, b = 5, 6; goto 3
        2: a, b = 5, 7; goto 3
        3: store a, b; goto 4
    """
    assert format_steps(run_propagation(before, a=0, b=0).steps.values())[3] == "3: store 5, b; goto 4"


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("%0 = int.add(i, 1); j = %0", "%0 = int.add(9223372036854775807, 1); j = %0"),
        ("%0 = int.sub(i, 7); j = %0", "%0 = 9223372036854775800; j = %0"),
        ("%0 = int.div(i, k); j = %0", "%0 = int.div(9223372036854775807, 0); j = %0"),
        ("j = int.select(int.gt(k, 0), i, int.xor(j, 1))", "j = int.xor(j, 1)"),
        ('log "", i', 'log "", i'),
    ],
    ids=["overflow", "no overflow", "trap", "select", "needs Python"],
)
def test_what_is_folded(before, after):
    result = run_propagation(f"0: {before}; goto 1", i=2**63 - 1, k=0)
    assert format_steps(result.steps.values()) == [f"0: {after}; goto 1"]


def test_a_conditional_write_gives_no_constant():
    text = """
        0: a = 1 if taken; if flag goto 1 else 1
        1: b = a; goto 2
    """
    assert format_steps(run_propagation(text, a=0).steps.values()) == split_lines(text)


def test_a_clobbered_variable_is_unknown_from_that_step_on():
    before = """
        0: b = a; goto 1
        1: c = a; goto 2
        2: d = a; goto 3
    """
    result = run_propagation(before, {1: [get_variable("a")]}, a=4)
    assert format_steps(result.steps.values()) == ["0: b = 4; goto 1", *split_lines(before)[1:]]
    assert result.get_assumptions(1) == {}


def test_a_likely_shadow_is_guarded_and_folded():
    before = """
        0: %0, %1 = load a likely -1; guard int.eq(%1, -1); b, i = %0, %1; goto 1
        1: %0, %1 = load a; b, i = %0, %1; goto 2
    """
    after = """
        0: %0, %1 = load a likely -1; guard int.eq(%1, -1); b, i = %0, -1; goto 1
        1: %0, %1 = load a; b, i = %0, %1; goto 2
    """
    assert format_steps(map(speculate_clean_shadow, parse_steps(before).steps)) == split_lines(after)
