"""Faults and sanitizer reports name real mistakes, and only those."""

import pytest
from support.project import EXAMPLES_DIRECTORY

import tickwork


def run_text(text, **settings):
    """Return the result of the MIPS32 program `text` with `settings`."""
    return tickwork.assemble(text, "mips32").run(**settings)


def test_exception_at_the_start_of_the_handler_ends_the_run(engine):
    result = run_text("break\n.ktext 0x80000180\nsw $t0, 0($zero)", engine=engine, max_steps=100)
    assert (result.status, result.diagnostics[-1].span.line) == ("fault", 3)


def test_sanitizer_allows_a_test_of_the_argument_count():
    assert run_text("beqz $a0, end\nlw $t0, ($a1)\nend:", sanitize=True).status == "halted"


@pytest.mark.parametrize(
    "text", ["beqz $a0, end\nend:", "li $a1, 1\nbeq $a0, $a1, end\nend:", "lw $t0, ($a1)"]
)
def test_sanitizer_reports_other_uses_of_unset_argument_registers(text):
    assert "never" in run_text(text, sanitize=True).reason


@pytest.mark.parametrize("name", ["handler", "newton", "palindrome", "primes", "quicksort"])
def test_example_passes_the_checks(name):
    program = tickwork.load(EXAMPLES_DIRECTORY / "mips32" / f"{name}.mips")
    result = program.run("9\n" * 10, sanitize=True, check_calls=True)
    assert (result.status, result.diagnostics) == ("halted", [])


@pytest.mark.parametrize(
    ("start", "stride", "explanation"),
    [(0x2003FFF0, 4, "past the end of the heap"), (0x10000010, -4, "before the start of the data")],
)
def test_loop_that_leaves_the_data_gets_a_hint(start, stride, explanation):
    result = run_text(f"li $t0, {start}\nloop: lw $t1, ($t0)\naddiu $t0, $t0, {stride}\nj loop")
    assert explanation in result.diagnostics[-1].hint
