"""Loops over the word operations keep their results under loop acceleration and loop predication."""

from random import Random

import pytest
from support.toy_machine import A, Toy, W, X, run_toy

from tickwork import Program
from tickwork.engine.tuning import Tuning
from tickwork.ir.operations import WORD_MAX, to_word
from tickwork.isa.cpu import Cpu
from tickwork.isa.values import Value
from tickwork.passes.peepholes import fuse_comparisons

# Each test by which a loop continues, and its model on Python integers.
LOOP_TESTS = {
    "less_unsigned": (Value.is_less_unsigned, lambda a, b: a % 2**32 < b % 2**32),
    "at_least_unsigned": (Value.is_greater_or_equal_unsigned, lambda a, b: a % 2**32 >= b % 2**32),
    "at_least": (lambda a, b: a >= b, lambda a, b: a >= b),
    "at_most": (lambda a, b: a <= b, lambda a, b: a <= b),
}


def test_a_sum_of_squares_with_an_unsigned_bound_is_accelerated():
    def add_square(cpu):
        cpu[X] = X + W * W
        cpu[W] = W + 1
        cpu.branch((W + 1).is_less_unsigned(count).as_word() != 0, 0)

    count = 4_000_000_000
    result = run_toy(add_square, engine="python", timeout=20)
    assert result.registers["x"] == to_word((count - 1) * count * (2 * count - 1) // 6)


@pytest.mark.parametrize("solves_loops", [True, False])
@pytest.mark.parametrize("name", LOOP_TESTS)
def test_a_loop_exits_at_the_right_iteration_near_a_wraparound(name, solves_loops):
    build_test, model = LOOP_TESTS[name]
    rng = Random(name)
    stride = -3 if name.startswith("at_least") else 3

    def advance_counter(cpu):
        cpu[W] = W + stride
        cpu[A] = A + 1

    semantics = advance_counter, lambda cpu: cpu.branch(build_test(W, X), 0)
    tuning = Tuning(solves_loops=solves_loops, min_native_steps=0)
    program = Program("toy", Toy(*semantics), [], tuning)
    for boundary in (0, WORD_MAX) * 10:
        start = to_word(boundary - stride * rng.randrange(400))
        bound = to_word(start + stride * rng.randrange(800) + rng.randrange(3))
        expected = next(
            (count for count in range(1, 1000) if not model(to_word(start + stride * count), bound)), 1000
        )
        engine = "python" if solves_loops else "native"
        result = program.run(set={"w": start, "x": bound}, engine=engine, max_steps=2000)
        assert result.registers["a"] == expected


@pytest.mark.parametrize("is_operand_overwritten", [True, False])
def test_a_branch_tests_the_comparison_unless_its_operand_has_changed(is_operand_overwritten):
    compare, between, branch = map(Cpu, range(3))
    compare[X] = (W < 10).as_word()
    if is_operand_overwritten:
        between[W] = 0
    branch.branch(X == 0, 0)
    steps = fuse_comparisons([compare.finish(), between.finish(), branch.finish()])
    expected = X == 0 if is_operand_overwritten else W >= 10
    assert steps[-1].terminator.condition == expected.expression
