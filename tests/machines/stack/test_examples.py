"""The programs in examples/stack compute the right results."""

import itertools
from math import factorial

import pytest
from support.project import EXAMPLES_DIRECTORY

import tickwork


def run_example(name, engine, *inputs):
    """Run the example `name` on `inputs`, assert that it halts cleanly, and return its output lines."""
    result = tickwork.load(EXAMPLES_DIRECTORY / "stack" / name).run(inputs, engine=engine)
    assert (result.reason, result.stack, result.diagnostics) == ("ok", [], [])
    return result.output.splitlines()


@pytest.mark.parametrize("n", [0, 1, 5, 300])
def test_cube_and_factorial_match_python(n, engine):
    assert run_example("cube.asm", engine, -n) == [str(-(n**3))]
    assert run_example("factorial.asm", engine, n) == [str(factorial(n))]


def test_fibonacci_prints_the_first_100_terms(engine):
    terms = list(map(int, run_example("fibonacci.stack", engine)))
    assert len(terms) == 100
    assert terms[:2] == [0, 1]
    assert terms[2:] == [a + b for a, b in itertools.pairwise(terms[:-1])]


@pytest.mark.parametrize("secret", [1, 37, 100])
def test_guessing_game_finds_the_secret_in_seven_guesses(secret, engine):
    output_chunks = []

    def generate_answers():
        for _ in range(7):
            guess = int("".join(output_chunks).split()[-1])
            yield (secret > guess) - (secret < guess)

    tickwork.load(EXAMPLES_DIRECTORY / "stack" / "guess.asm").run(
        generate_answers(), output=output_chunks.append, engine=engine
    )
    assert "".join(output_chunks).endswith(f"\n{secret}\nGot it.\n")
