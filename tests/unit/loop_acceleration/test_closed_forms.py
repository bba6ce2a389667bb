"""Loops with known closed forms. Most have too many iterations to finish without acceleration."""

from math import isqrt

import pytest

import tickwork

A = 10**30 + 57
B = 7 * 10**29 + 99


def run_register_machine(source, engine="auto", max_steps=None, **registers):
    """Run `source` with the initial `registers`. The timeout ends a run whose loops are not accelerated."""
    program = tickwork.assemble(source, "register")
    return program.run(set=registers, engine=engine, timeout=30, max_steps=max_steps)


def format_loop(body):
    """Return a program that executes `body` as often as the register `n` says."""
    return f"again: n- -> , done {body} x+ x- -> again done: halt"


def compute_fibonacci(n):
    a, b = 0, 1
    for _ in range(n):
        a, b = b, a + b
    return a


@pytest.mark.parametrize(
    ("source", "registers", "expected"),
    [
        ("multiply(a, b, r0) halt", {"a": A, "b": B}, A * B),
        ("divide(a, b, r0, rest) halt", {"a": A * B + 5, "b": B}, A),
        ("divide(a, b, quotient, r0) halt", {"a": A**3, "b": B}, A**3 % B),
        ("divide(a, b, r0, rest) halt", {"a": A, "b": 2}, A // 2),
        (format_loop("multiply(a, b, p) move(p, r0)"), {"n": 10**20, "a": A, "b": B}, A * B * 10**20),
        (format_loop("add(n, r0)"), {"n": A}, A * (A - 1) // 2),
        (format_loop("multiply(n, n, p) move(p, r0)"), {"n": A + 1}, A * (A + 1) * (2 * A + 1) // 6),
        (format_loop("double(r0)"), {"n": 10**6, "r0": 3}, 3 << 10**6),
        (format_loop("double(r0)"), {"n": A}, 0),
        (format_loop("multiply(r0, a, p) zero(r0) move(p, r0)"), {"n": 10**5, "a": 3, "r0": 1}, 3**10**5),
        (format_loop("multiply(r0, a, p) zero(r0) move(p, r0)"), {"n": A, "a": 1, "r0": 9}, 9),
        (format_loop("move(r0, t) add(b, r0) move(t, b)"), {"n": 10**5, "b": 1}, compute_fibonacci(10**5)),
        ("pop(list, r0) halt", {"list": 5 << 10**6}, 10**6),
        ("push(x, r0) halt", {"x": 10**6, "r0": 2}, 5 << 10**6),
        (
            "odd+ again: subtract(odd, a) -> , done odd+ odd+ r0+ -> again done: halt",
            {"a": A * B},
            isqrt(A * B),
        ),
        # The path through this loop has a period of two iterations.
        (format_loop("flag- -> +3 flag+ r0+"), {"n": 2 * A}, A),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_nested_loops_give_the_closed_form_result(source, registers, expected, engine):
    result = run_register_machine(source, engine, **registers)
    assert result.status == "halted"
    assert result.registers["r0"] == expected


@pytest.mark.parametrize(
    "source",
    [
        "r0+ -> +0",
        "r0- -> +0, +0 halt",
        "a+ again: move(a, b) move(b, a) a- -> , done a+ a+ -> again done: halt",
        "a+ again: double(a) is_zero(a) -> , again halt",
        "again: a+ add(a, b) is_zero(b) -> , again halt",
        # This loop is not linear, but the halt is unreachable.
        "init a 27 again: halve(a) -> again add(a, b) double(b) move(b, a) a+ a+ a+ a+ a+ -> again halt",
    ],
)
def test_infinite_loop_is_detected(source, engine):
    result = run_register_machine(source, engine)
    assert (result.status, "never ends" in result.reason) == ("limit", True)


def test_infinite_loop_is_accelerated_up_to_the_step_limit(engine):
    result = run_register_machine("a+ b+ c+ -> 0", engine, max_steps=3 * A + 1)
    assert (result.steps, result.registers) == (3 * A + 1, {"a": A + 1, "b": A, "c": A})


def test_traced_statement_is_executed_in_every_iteration(engine):
    result = run_register_machine(
        "again: n- -> , done add(a, b) trace c+ -> again done: halt", engine, n=300, a=A
    )
    assert result.log.splitlines() == [f"line 1: c+ was {count}" for count in range(300)]
    assert "prints more than" in tickwork.assemble("trace a+ -> 0", "register").run(max_output=10**5).reason


@pytest.mark.parametrize(
    ("source", "registers"),
    [
        (format_loop("double(r0)"), {"n": 10**12, "r0": 1}),
        (format_loop("multiply(r0, a, p) zero(r0) move(p, r0)"), {"n": A, "a": B, "r0": 1}),
        ("copy(a, b) multiply(a, b, r0) halt", {"a": 1 << 2**23 + 1}),
        ('eval "" r0 ::= 3 ** 10 ** 12; halt', {}),
    ],
    ids=["doubling", "power", "product", "eval"],
)
def test_integer_size_limit_is_checked_before_the_value_is_computed(source, registers):
    result = run_register_machine(source, **registers)
    assert (result.status, "past the limit" in result.reason) == ("limit", True)
    assert result.registers["r0"].bit_length() < 2**23 + 100


def test_boxed_register_keeps_only_its_own_steps_out_of_native_code():
    source = "big+ " + format_loop("halve(a) -> again add(a, b) double(b) move(b, a) a+ a+ double(a)")
    result = run_register_machine(source, "native", big=A, n=10**4, a=27)
    assert result.native_steps > result.steps / 2


def test_ourmips_repeated_addition_wraps_to_32_bits(engine):
    loop = "again: add v0 a0 v0\nsubi a1 a1 1\nbneq a1 zero again"
    source = f"addi zero v0 0\n{loop}\nsysterm"
    nested = f"outer: add zero s1 a1\n{loop}\nsubi s0 s0 1\nbgt s0 zero outer\nsysterm"
    result = tickwork.assemble(source, "ourmips").run(set={"a0": 123456789, "a1": -5}, engine=engine)
    assert (result.steps, result.registers["r2"] % 2**32) == (3 * (2**32 - 5) + 2, -5 * 123456789 % 2**32)
    registers = {"v0": 0, "a0": 987654321, "s0": 2**31 - 1, "s1": 2**30 + 3}
    result = tickwork.assemble(nested, "ourmips").run(set=registers, engine=engine, timeout=30)
    assert result.registers["r2"] % 2**32 == 987654321 * (2**31 - 1) * (2**30 + 3) % 2**32


def test_ourmips_loop_exits_at_the_first_overflow(engine):
    source = (
        "addi zero t0 0\naddi zero t1 0\nagain: addi t1 t1 1\naddi t0 t0 7\nbo done\njmp again\ndone: systerm"
    )
    result = tickwork.assemble(source, "ourmips").run(engine=engine)
    assert (result.registers["r9"], result.steps) == (2**31 // 7 + 1, 4 * (2**31 // 7 + 1) + 2)
