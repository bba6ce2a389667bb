"""Debugger expressions, and the rejection of invalid requests."""

import re

import pytest
from support.debugging import debug_example, debug_source

from tickwork import UsageError


@pytest.mark.parametrize(
    ("expression", "value"),
    [
        ("$t0 + r[9] * 2", 19),
        ("n - size", -97),
        ("-7 / 2", -4),
        ("2^70 + 1e3", 2**70 + 1000),
        ("-2^2", -4),
        ("t0 << 33", 3 << 33),
        ("~t0 & 0xF xor 1", 13),
        ("t2 == 0xFFFFFFFF and t2 = \u22121", 1),
        ("not t0 > 5 and !zero", 1),
        ("t0 / zero > 1 or t0 <= 3", 1),
        ("[t0] + mem[3] + [[3] - 5]", 24),
        ("end - pc + steps", 4),
    ],
)
def test_expression_has_the_same_value_in_evaluate_and_in_a_condition(expression, value):
    text = "addi zero n 3; addi zero t1 8; addi zero t2 -1; sto n t1 0; end: systerm"
    debugger = debug_source("ourmips", f"alias n = t0; alias size = 100; {text}")
    debugger.step(4).wait()
    assert debugger.evaluate(expression) == value
    if "steps" not in expression:
        debugger.goto(0).wait()
        debugger.add_breakpoint("end", f"({expression}) == {value}")
        assert debugger.resume().wait().reason == "breakpoint"


@pytest.mark.parametrize(
    ("send_request", "message"),
    [
        (lambda debugger: debugger.evaluate("t0 +"), "expected a name or a number"),
        (lambda debugger: debugger.evaluate("__import__('os')"), "cannot read"),
        (lambda debugger: debugger.evaluate("tt0"), "did you mean `t0`"),
        (lambda debugger: debugger.evaluate("1 / 0"), "has no value"),
        (lambda debugger: debugger.evaluate("[1 / 0]"), "has no value"),
        (lambda debugger: debugger.evaluate("1 < 2 < 3"), "join two comparisons"),
        (lambda debugger: debugger.evaluate("9^9^9^9"), "cannot compute"),
        (lambda debugger: debugger.evaluate("(" * 500), "nests deeper"),
        (lambda debugger: debugger.evaluate("1+" * 5000), "at most 2,000"),
        (lambda debugger: debugger.evaluate('"text"'), "no strings"),
        (lambda debugger: debugger.set("zero", 1), "cannot be changed"),
        (lambda debugger: debugger.set("t0", "2^32"), "fits in 32 bits"),
        (lambda debugger: debugger.set("t0 + 1", 2), "cannot be changed"),
        (lambda debugger: debugger.add_watchpoint("zero"), "cannot be watched"),
        (lambda debugger: debugger.add_breakpoint(99), "no instruction on line 99"),
        (lambda debugger: debugger.add_breakpoint("mvoe"), "did you mean `move`"),
        (lambda debugger: debugger.add_breakpoint("move", "steps > 5"), "go to that step"),
        (lambda debugger: debugger.delete_breakpoint(4), "has the number 4"),
        (lambda debugger: debugger.finish(), "in no call"),
        (lambda debugger: debugger.back(-1), "0 or more"),
    ],
)
def test_invalid_request_raises_usage_error_and_changes_no_state(send_request, message):
    debugger = debug_example("ourmips/hanoi.ourMIPS", "2")
    with pytest.raises(UsageError, match=re.escape(message)):
        send_request(debugger)
    assert (debugger.breakpoints, debugger.resume().wait().reason, debugger.steps) == ((), "halted", 110)
