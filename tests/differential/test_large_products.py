"""Compiled Python code multiplies large integers by small ones, and reaches the memory limit exactly."""

import math

import pytest

import tickwork
from tickwork.engine.python_tier import PythonTier

FACTORIAL = """
function main
    slot total = 1, copy
again:
    cle arg, done
    mul total, arg, total
    add total, 1, copy
    sub arg, 1, arg
    cnt again
done:
    ret total
end
"""


def test_factorial_stays_in_compiled_code(monkeypatch):
    interpreted_addresses = []
    interpret_step = PythonTier.interpret_step

    def record_step(tier, state):
        interpreted_addresses.append(state.address)
        return interpret_step(tier, state)

    monkeypatch.setattr(PythonTier, "interpret_step", record_step)
    result = tickwork.assemble(FACTORIAL, "nip").run(set={"arg": 10_000}, engine="python")
    assert result.result == math.factorial(10_000)
    assert len(interpreted_addresses) < 1_000


@pytest.mark.parametrize("max_memory", [3_000, 9_000, 25_000, 40_000])
def test_growing_product_stops_at_the_same_step_as_in_the_interpreter(max_memory):
    program = tickwork.assemble(FACTORIAL, "nip")
    settings = {"set": {"arg": 2**100}, "max_memory": max_memory}
    expected = program.run(trace=lambda step: None, **settings)
    assert "needs more than" in expected.reason
    for engine in ("python", "auto"):
        result = program.run(engine=engine, **settings)
        assert (result.reason, result.steps) == (expected.reason, expected.steps)
