"""The programs in examples/mips32 compute the right results."""

import math

import pytest
from support.project import EXAMPLES_DIRECTORY

import tickwork

BITMAP_ADDRESS = 0x1001_0000
BITMAP_WIDTH = 512


def load_example(name, **options):
    """Return the example `name`, assembled with `options`."""
    return tickwork.load(EXAMPLES_DIRECTORY / "mips32" / f"{name}.mips", **options)


def run_example(name, engine, text=""):
    """Run the example `name` on the input `text`, assert that it halts, and return its lines of output."""
    result = load_example(name).run(text, engine=engine)
    assert (result.status, result.diagnostics) == ("halted", [])
    return result.output.splitlines()


@pytest.mark.parametrize("name", ["handler", "mandelbrot", "newton", "palindrome", "primes", "quicksort"])
def test_example_is_valid_for_mars(name):
    assert load_example(name, dialect="mars").diagnostics == []


@pytest.mark.parametrize("limit", [-3, 1, 2, 997])
def test_primes_prints_the_primes_up_to_the_limit(limit, engine):
    primes = [str(n) for n in range(2, limit + 1) if all(n % divisor for divisor in range(2, n))]
    assert run_example("primes", engine, f"{limit}\n")[1:] == primes


def test_quicksort_prints_the_array_in_ascending_order(engine):
    assert list(map(int, run_example("quicksort", engine))) == sorted([31, -4, 15, 9, 26, 5, 35, 8, -97, 9])


@pytest.mark.parametrize(
    ("sentence", "article"), [("A man, a plan, a canal: Panama", "a"), ("", "a"), ("abca", "no")]
)
def test_palindrome_compares_only_the_letters(sentence, article, engine):
    assert run_example("palindrome", engine, f"{sentence}\n")[-1] == f"It is {article} palindrome."


@pytest.mark.parametrize("number", [2, 0.25, 1e12])
def test_newton_converges_to_the_square_root(number, engine):
    assert float(run_example("newton", engine, f"{number}\n")[-1]) == pytest.approx(
        math.sqrt(number), rel=1e-15
    )


def test_handler_reports_each_exception_and_resumes(engine):
    assert run_example("handler", engine) == [
        "Exception 12 at 0x00400008",
        "Exception 4 at 0x00400014",
        "Exception 13 at 0x00400018",
        "The program is still running.",
    ]


def test_mandelbrot_draws_the_set_in_black():
    result = load_example("mandelbrot").run()
    real_axis = [result.memory[BITMAP_ADDRESS + 4 * (128 * BITMAP_WIDTH + x)] for x in range(BITMAP_WIDTH)]
    black_points = [-3.1 + x * 2.5 / 256 for x, colour in enumerate(real_axis) if colour == 0]
    assert result.status == "halted"
    assert [black_points[0], black_points[-1]] == pytest.approx([-2, 0.25], abs=0.01)
