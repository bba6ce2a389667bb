"""The register machine's library of macros, which the manual calls gadgets."""

import itertools

import pytest

import tickwork

# For each call, a function from the initial a and b to the exit index and the final a, b, c and d.
# An omitted register keeps its initial value.
GADGET_MODELS = {
    "zero(a)": lambda a, b: (0, 0, b),
    "move(a, b)": lambda a, b: (0, 0, a + b),
    "add(a, b)": lambda a, b: (0, a, a + b),
    "copy(a, b)": lambda a, b: (0, a, a),
    "subtract(a, b) -> x0, x1": lambda a, b: (a > b, a, max(0, b - a)),
    "multiply(a, b, c)": lambda a, b: (0, a, b, a * b),
    "multiply(a, a, c)": lambda a, b: (0, a, b, a * a),
    "divide(a, b, c, d) -> x0, x1": lambda a, b: (0, a, b, *divmod(a, b)) if b else (1, a, b),
    "divide(a, a, c, d) -> x0, x1": lambda a, b: (0, a, b, 1, 0) if a else (1, a, b),
    "double(a)": lambda a, b: (0, 2 * a, b),
    "halve(a) -> x0, x1": lambda a, b: (a % 2, a // 2, b),
    "is_zero(a) -> x0, x1": lambda a, b: (a > 0, a, b),
    "compare(a, b) -> x0, x1, x2": lambda a, b: ((a >= b) + (a > b), a, b),
    "compare(a, a) -> x0, x1, x2": lambda a, b: (1, a, b),
    "push(a, b)": lambda a, b: (0, 0, 2 * b + 1 << a),
    "pop(a, b) -> x0, x1": lambda a, b: (0, *reversed(tickwork.decode(a, "pair"))) if a else (1, 0, 0),
}


@pytest.mark.parametrize("call", GADGET_MODELS)
def test_gadget_matches_its_model_and_clears_its_scratch_registers(call):
    program = tickwork.assemble(f'{call} x0: halt "0" x1: halt "1" x2: halt "2" a+ b+ c+ d+', "register")
    for a, b in itertools.product(range(9), repeat=2):
        exit_index, *values = GADGET_MODELS[call](a, b)
        result = program.run(set={"a": a, "b": b, "c": 3, "d": 3})
        assert int(result.reason) == exit_index
        assert result.registers == dict(zip("abcd", [*values, 3, 3], strict=False))
