"""Tests the removal of overflow checks from the fast paths of native loops."""

from random import Random

import pytest
from support.compiler import optimize_text
from support.ir_text import get_variable

import tickwork
from tickwork import Program
from tickwork.backends.wasm import function
from tickwork.backends.wasm.range_versioning import version_loop
from tickwork.engine.tuning import Tuning

SUM_OF_SQUARES = """
    0: %0 = int.mul(i, i); k = %0; goto 1
    1: %0 = int.add(j, k); j = %0; goto 2
    2: %0 = int.sub(i, 1); i = %0; if int.gt(i, 1) goto 0 else 3
"""
REMAINDERS = """
    0: %0 = int.mod(j, i); k = %0; goto 1
    1: %0 = int.add(i, 1); i = %0; if int.gt(k, 0) goto 0 else 2
"""


def version_text(text, unroll_factor, **values):
    """Return the assumptions for the loop `text` by name, and the names of its operations without a check."""
    values = {get_variable(name): value for name, value in values.items()}
    assumptions, blocks = version_loop(optimize_text(text).blocks, unroll_factor, values)
    operations = [action.value.operation for step in blocks[0].steps for action in step.actions]
    return (
        {variable.name: interval for variable, interval in assumptions.items()},
        [operation.name for operation in operations if not operation.may_overflow_i64],
    )


def test_factors_are_assumed_narrow_and_sums_wide():
    assumptions, unchecked = version_text(SUM_OF_SQUARES, 4, i=1000, j=5, k=0)
    assert assumptions == {"i": (-(2**30), 2**30 - 1), "j": (-(2**58), 2**58 - 1)}
    assert unchecked == ["mul", "add", "sub"]


def test_a_sum_that_can_overflow_in_a_later_copy_keeps_its_check():
    assert version_text(SUM_OF_SQUARES, 16, i=1000, j=5)[1] == ["mul", "sub"]


def test_a_large_value_is_assumed_to_grow():
    assumptions, unchecked = version_text(SUM_OF_SQUARES, 4, i=2**39, j=2**60)
    assert assumptions == {"i": (-(2**46), 2**46 - 1)}
    assert unchecked == ["sub"]


@pytest.mark.parametrize(("dividend", "expected"), [(77, "narrow_mod"), (-77, "mod"), (2**40, "mod")])
def test_only_small_nonnegative_operands_get_a_narrow_division(dividend, expected):
    assert version_text(REMAINDERS, 4, i=2, j=dividend)[1] == [expected, "add"]


@pytest.mark.parametrize(("value", "expected"), [(77, "unsigned_mod"), (-77, "mod")])
def test_a_nonnegative_product_is_reduced_without_a_sign_correction(value, expected):
    text = "0: %0 = int.mul(i, j); k = %0; goto 1\n1: %0 = int.mod(k, 10007); i = %0; goto 0"
    assert version_text(text, 4, i=5, j=value)[1] == ["mul", expected]


def test_a_loop_without_known_values_is_unchanged():
    assert version_text(SUM_OF_SQUARES, 4) == ({}, [])


def generate_growing_loop(rng):
    """Return a NIP loop whose integers start small, and later cross the assumed bounds and 64 bits."""
    slots = "a", "b", "c", "d"
    lines = ["function main", "slot a = 1, b = 2, c = 3, d = 4, x = 0, y = 5, t", "next:"]
    lines.append(f"add x, {rng.choice([1, 2**20, -(2**20), 2**22, 2**49])}, x")
    lines.append(f"mul y, {rng.choice([1, 1, -1])}, y")
    for index in range(rng.randint(2, 7)):
        mnemonic = rng.choice(["add", "sub", "mul", "div", "mod", "cmp"])
        left = rng.choice([*slots, "x", "x", "arg"])
        right = rng.choice(["x", "y", "arg", 3, -7, 2**31, 2**33 + 1])
        lines.append(f"{mnemonic} {left}, {right}, t")
        if rng.random() < 0.3:
            lines.append(f"{rng.choice(['cgt', 'clt', 'ceq'])} t, skip{index}")
        target = rng.choice(slots)
        lines.append(f"mod t, 1000003, {target}" if mnemonic == "mul" else f"add t, 1, {target}")
        lines.append(f"skip{index}:")
    lines += "sub arg, 1, arg", "cgt arg, next", *(f"add t, {slot}, t" for slot in slots), "ret t", "end"
    return "\n".join(lines)


def test_versioned_loops_agree_with_the_python_tier(monkeypatch):
    versioned_loops = []

    def record_version(*arguments):
        versioned_loops.append(version_loop(*arguments))
        return versioned_loops[-1]

    monkeypatch.setattr(function, "version_loop", record_version)
    for seed in range(40):
        rng = Random(seed)
        program = tickwork.assemble(generate_growing_loop(rng), "nip")
        tuning = Tuning(
            python_slice_steps=300,
            module_threshold=50,
            module_threshold_per_step=0,
            first_module_threshold=0,
            solves_loops=False,
            min_branch_outcomes=1,
            min_mispredictions_per_step=rng.choice([0, 0.033]),
        )
        options = {"set": {"arg": 20_000}, "seed": 1, "max_steps": rng.choice([None, None, 54_321])}
        result = Program(program.machine, program.assembly, program.diagnostics, tuning).run(**options)
        assert result.to_json() == program.run(engine="python", **options).to_json(), seed
    assert sum(bool(loop.assumptions) for loop in versioned_loops) >= 20
