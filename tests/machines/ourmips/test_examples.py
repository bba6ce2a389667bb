"""The programs in examples/ourmips compute the right results."""

import re

import pytest
from support.project import EXAMPLES_DIRECTORY

import tickwork


def run_example(name, engine, *inputs, **options):
    """Run the example `name` on `inputs`, assert that it halts, and return the integers that it prints."""
    result = tickwork.load(EXAMPLES_DIRECTORY / "ourmips" / f"{name}.ourMIPS").run(
        inputs, engine=engine, **options
    )
    assert (result.status, result.diagnostics) == ("halted", [])
    return [int(line) for line in re.findall(r"^-?\d+$", result.output, re.MULTILINE)]


@pytest.mark.parametrize("limit", [-3, 1, 2, 997])
def test_primes_prints_the_primes_up_to_the_limit(limit, engine):
    primes = [n for n in range(2, limit + 1) if all(n % divisor for divisor in range(2, n))]
    assert run_example("primes", engine, limit) == primes


def test_sort_prints_the_memory_words_in_ascending_order(engine):
    memory = EXAMPLES_DIRECTORY / "ourmips" / "sort.json"
    assert run_example("sort", engine, memory=memory, env="mixed") == [-4, 9, 9, 15, 26, 31]
    assert run_example("sort", engine, memory=memory, env="empty") == []
    values = [pow(7, n, 1009) - 500 for n in range(300)]
    assert run_example("sort", engine, memory=dict(enumerate([300, *values], 0x100))) == sorted(values)


def test_hanoi_prints_a_legal_and_minimal_solution(engine):
    pegs = {1: list(range(9, 0, -1)), 2: [], 3: []}
    moves = run_example("hanoi", engine, 9)
    for move in moves:
        source, target = pegs[move // 10], pegs[move % 10]
        assert not target or target[-1] > source[-1]
        target.append(source.pop())
    assert (len(moves), len(pegs[3])) == (2**9 - 1, 9)


@pytest.mark.parametrize(("a", "b"), [(6, 7), (0, 5), (5, 0), (-12, 1000), (-9, -9), (46340, 46340)])
def test_multiply_prints_the_signed_product(a, b, engine):
    assert run_example("multiply", engine, a, b) == [a * b]
