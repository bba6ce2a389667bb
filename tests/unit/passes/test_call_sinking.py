"""The IR before and after kernel calls are sunk onto the edges of a branch."""

import pytest
from support.ir_text import format_steps, parse_steps

from tickwork.ir.nodes import Goto, Kernel, Step
from tickwork.passes.call_sinking import sink_kernel_calls

EXTERNALS = {"update": Kernel("update", (), (), is_inline=True)}


def parse_step(text):
    return parse_steps(f"0: {text}", EXTERNALS).steps[0]


def test_the_condition_is_folded_into_the_calls_of_each_edge():
    call = "kernel @update(word.eq(a, b)) if word.ne(c, word.select(word.ne(a, b), 3, 0))"
    step, edge_calls = sink_kernel_calls(parse_step(f"{call}; d = 1; if word.ne(a, b) goto 1 else 2"))
    assert format_steps([step]) == ["0: d = 1; if word.ne(a, b) goto 1 else 2"]
    assert [Step(0, edge_calls[target], (), Goto(0)) for target in (1, 2)] == [
        parse_step("kernel @update(0:bool) if word.ne(c, 3); goto 0"),
        parse_step("kernel @update(1:bool) if word.ne(c, 0); goto 0"),
    ]


@pytest.mark.parametrize(
    "text",
    [
        "kernel @update(c) if flag; c = 1; if flag goto 1 else 2",
        "kernel @update(c) if flag; %0 = load a; if flag goto 1 else 2",
        "kernel @update(c) if flag; if flag goto 1 else 1",
        "kernel @update(c) if flag; goto 1",
    ],
)
def test_a_call_that_cannot_move_stays(text):
    step = parse_step(text)
    assert sink_kernel_calls(step) == (step, {})
