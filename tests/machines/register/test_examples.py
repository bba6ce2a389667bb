"""The programs in examples/register compute the right results."""

import pytest
from support.project import EXAMPLES_DIRECTORY

import tickwork


def run_example(name, engine, **registers):
    """Run the example `name` with the initial `registers`, assert that it halts, and return the result."""
    result = tickwork.load(EXAMPLES_DIRECTORY / "register" / f"{name}.rm").run(set=registers, engine=engine)
    assert (result.status, result.diagnostics) == ("halted", [])
    return result


@pytest.mark.parametrize(("a", "b"), [(0, 1), (1, 1), (45, 7), (6, 30), (10**30 + 57, 99)])
def test_arithmetic_examples_match_python(a, b, engine):
    for name, expected in {"add": a + b, "multiply": a * b, "divide": a // b, "power": a**b}.items():
        assert run_example(name, engine, r1=a, r2=b).registers["r0"] == expected
    assert run_example("divide", engine, r1=a, r2=b).registers["r3"] == a % b
    assert run_example("divide", engine, r1=a, r2=0).reason == "division by zero"


@pytest.mark.parametrize(("start", "steps"), [(1, 0), (2, 1), (27, 111), (2**100, 100), (989345275647, 1348)])
def test_collatz_counts_the_iterations(start, steps, engine):
    assert run_example("collatz", engine, r1=start).registers["r0"] == steps


@pytest.mark.parametrize(("limit", "count", "largest"), [(0, 0, 0), (2, 1, 2), (9, 4, 7), (1000, 168, 997)])
def test_primes_gives_the_count_and_the_largest_prime(limit, count, largest, engine):
    registers = run_example("primes", engine, r1=limit).registers
    assert (registers["r0"], registers["largest"]) == (count, largest)


@pytest.mark.parametrize(
    ("name", "arguments", "expected"), [("add", [7, 5], 12), ("add", [], 0), ("multiply", [3, 4], 12)]
)
def test_universal_machine_runs_an_encoded_program(name, arguments, expected, engine):
    code = tickwork.encode(tickwork.load(EXAMPLES_DIRECTORY / "register" / f"{name}.rm"))
    assert (
        run_example("universal", engine, r1=code, r2=tickwork.encode(arguments)).registers["r0"] == expected
    )
    assert run_example("universal", engine).registers["r0"] == 7
