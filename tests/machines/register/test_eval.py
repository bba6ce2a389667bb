"""The register machine's `eval` statement."""

from math import isqrt

import pytest
from hypothesis import given
from hypothesis import strategies as st

import tickwork
from tickwork import limits


def run_expression(expression, **options):
    """Run a program that assigns `expression` to r0, and return the result."""
    return tickwork.assemble(f'eval "x" r0 ::= {expression}; halt', "register").run(**options)


@pytest.mark.parametrize(
    ("expression", "value"),
    [
        ("1 + 2 * 3 - 4 / 2", 5),
        ("10 - 3 - 2", 5),
        ("2 ** 3 ** 2", 512),
        ("1 / 3 * 3", 1),
        ("0.1 + 0.2 == 0.3", 1),
        ("1e3 + 0x10 + 0b11 + 1_000 + .5 * 2", 2020),
        ("-7 % 3 + 7 % -3 + 5", 5),
        ("Math.round(5 / 2) + Math.round(-5 / 2)", 1),
        ("Math.floor(-1 / 2) + Math.ceil(1 / 2) + Math.trunc(-3 / 2) + Math.abs(-4)", 3),
        ("Math.min(3, 1, 2) + Math.max(4)", 5),
        ("Math.floor((10 ** 40 + 1) / 3)", (10**40 + 1) // 3),
        ("Math.sqrt(10 ** 80)", 10**40),
        ("Math.floor(Math.sqrt(10 ** 80 - 1))", 10**40 - 1),
        ("Math.ceil(Math.sqrt(10 ** 80 + 1))", 10**40 + 1),
        ("Math.pow(27, 1 / 3) + 4 ** -0.5 * 2", 4),
        ("(10 ** 60) ** (1 / 3)", 10**20),
        ("Math.log2(2 ** 1000) + Math.log2(1 / 8)", 997),
        ("Math.floor(Math.log2(2 ** 1000 - 1))", 999),
        ("Math.ceil(Math.log2(2 ** 1000 + 1))", 1001),
        ("7 / 2 | 0", 3),
        ("(1 << 70 >> 68) + (6 & 3) + (6 ^ 3) + ~-4 + (-1 >>> 28)", 29),
        ("1 | 2 == 2", 1),
        ("0 || 5 && 7", 7),
        ("0 && 1 / 0", 0),
        ("!0 + !!9 + (1 !== 1) + (2 >= 2)", 3),
        ("0 ? 1 : 0 ? 2 : 3", 3),
        ("5 − 2 // a comment\n + 1", 4),
        (" + ".join(["1"] * 3000), 3000),
    ],
    ids=lambda value: str(value)[:30],
)
def test_expression_evaluates_exactly(expression, value):
    result = run_expression(expression)
    assert (result.status, result.registers["r0"], type(result.registers["r0"])) == ("halted", value, int)


@pytest.mark.parametrize(
    ("expression", "status", "reason"),
    [
        ("1 - 2", "fault", "gives -1"),
        ("7 / 2", "fault", "gives 7/2"),
        ("Math.sqrt(2)", "fault", "not a natural number"),
        ("1 % 0", "fault", "divides by 0"),
        ("0 ** -1", "fault", "divides by 0"),
        ("Math.sqrt(-1)", "fault", "negative"),
        ("Math.log2(0)", "fault", "logarithm"),
        ("1 << -1", "fault", "negative distance"),
        ("1 << 10 ** 30", "limit", "past the limit"),
        ("2 ** 10 ** 400", "limit", "past the limit"),
        ("2 ** (1 / 10 ** 9)", "limit", "past the limit"),
    ],
)
def test_undefined_or_oversized_value_stops_the_run(expression, status, reason):
    result = run_expression(expression)
    assert (result.status, result.steps) == (status, 0)
    assert reason in result.reason


@pytest.mark.parametrize(
    "expression", ["(" * 5000, "-" * 5000 + "1", "2 ** " * 5000 + "2", "1 ? 1 : " * 5000]
)
def test_expression_past_the_depth_limit_is_an_error(expression):
    with pytest.raises(tickwork.AssemblyError, match="nests deeper"):
        run_expression(expression)


@given(st.integers(0, 10**50), st.integers(2, 7))
def test_rounding_of_roots_is_exact(number, degree):
    root = run_expression(f"Math.floor({number} ** (1 / {degree}))").registers["r0"]
    assert root**degree <= number < (root + 1) ** degree
    assert run_expression(f"Math.round(Math.sqrt({number}))").registers["r0"] == (isqrt(4 * number) + 1) // 2


def test_math_random_is_determined_by_the_seed(engine):
    source = 'init n 600 l: eval "" r0 ::= r0 * 2 + Math.floor(Math.random() * 2); n- -> l halt'
    program = tickwork.assemble(source, "register")
    first, repeated, other = (program.run(seed=seed, engine=engine).registers["r0"] for seed in (1, 1, 2))
    assert first == repeated == program.run(seed=1, engine="python").registers["r0"] != other
    assert 240 < first.bit_count() < 360


@pytest.mark.parametrize(
    "line", ["init r1 2^16000000", "init r1 2^16000000*1*1", 'eval "" r1 ::= 0e1000000;']
)
def test_constants_of_one_source_share_a_size_limit(line, monkeypatch):
    monkeypatch.setattr(limits, "MAX_COMPUTED_BITS", 50_000_000 if "init" in line else 8_000_000)
    tickwork.assemble(f"{line}\nhalt", "register")
    with pytest.raises(tickwork.AssemblyError, match="the numbers together pass the limit"):
        tickwork.assemble(f"{line}\n" * 20, "register")


def test_register_operands_of_an_expression_count_towards_the_expansion_limit():
    source = f'macro m0()\neval "x" r ::= Math.max({"r," * 2000}1);\nendmacro\n'
    source += "".join(f"macro m{n + 1}()\nm{n}()\nm{n}()\nendmacro\n" for n in range(14))
    with pytest.raises(tickwork.AssemblyError, match="expands past the limit"):
        tickwork.assemble(source + "m14()", "register")
