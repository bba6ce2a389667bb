"""Tests the frames of recursive calls: which locals they save, and where they lie in memory."""

import pytest

import tickwork
from tickwork.isa.stacks.layout import StepKind

# The sum of 1 to n. Local 0 is live after the recursive call, and local 1 is stored before its next load.
SUM = """
push 2000, call sum, ret
sum:, store 0, load 0, jz zero
load 0, push -1, add, store 1, load 1, call sum, store 1, load 1, load 0, add, ret
zero:, push 0, ret
""".replace(", ", "\n")
# Local 1 is dead after the call, but the callee must still find it unassigned.
STALE_LOCAL = """
push 1, call f, ret
f:, jz inner, push 5, store 1, push 0, call f, push 1, ret
inner:, load 1, ret
""".replace(", ", "\n")


def count_saved_variables(assembly):
    lowering = assembly.lowering
    return [
        len(lowering.list_saved_variables(address))
        for address, origin in enumerate(lowering.step_origins)
        if origin.kind is StepKind.RESTORE
    ]


def test_only_live_locals_are_saved_outside_the_debugger():
    assembly = tickwork.assemble(SUM, "stack").assembly
    assert count_saved_variables(assembly) == [1]
    assert count_saved_variables(assembly.copy_for_debugging()) == [4]


@pytest.mark.parametrize("engine", ["python", "native"])
def test_a_callee_starts_without_locals(engine):
    assert tickwork.assemble(SUM, "stack").run(engine=engine).stack == [2001000]
    assert tickwork.assemble(STALE_LOCAL, "stack").run(engine=engine).status == "fault"


def test_equal_indices_of_both_stacks_differ_in_their_cache_set():
    lowering = tickwork.assemble(SUM, "stack").assembly.lowering
    byte_distance = 8 * (lowering.stack.end - lowering.stack.capacity)
    assert lowering.frames.array.end == lowering.frames.array.capacity
    assert byte_distance % 4096 != 0
