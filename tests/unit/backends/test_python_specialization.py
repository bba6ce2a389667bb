"""Tests the checks that the Python back end omits or hoists, and that it keeps the necessary ones."""

import pytest
from support.ir_text import get_variable, parse_steps

import tickwork
from tickwork import Program
from tickwork.backends.python.emitter import PythonEmitter
from tickwork.engine.tuning import Tuning
from tickwork.ir.nodes import Apply, Const
from tickwork.ir.operations import BOOL, INT, declare_host_operation
from tickwork.passes.integer_ranges import Interval

LEFT, RIGHT = map(get_variable, "ij")
TEST_OPERANDS = declare_host_operation("test", BOOL, "({a.is_dict}, {b.is_byte_string})")
COMPILING = Tuning(trace_link_threshold=5, python_tier_threshold=2)
INTERPRETING = Tuning(python_tier_threshold=10**9)

# The loop first sees a mutable string, and then a constant one, an integer and a dictionary.
POLYMORPHIC_LOOP = """
function main
    slot text, table, total = 0, t
    join "ab", "cd", text
    apply sum_bytes, text, total
    apply sum_bytes, "wxyz", t
    add total, t, total
    apply sum_bytes, 7, t
    add total, t, total
    dict table
    put table, 1, 1000
    apply sum_bytes, table, t
    add total, t, total
    ret total
end

function sum_bytes
    slot index = -2, total = 0, t
next:
    fetch arg, index, 1, t
    cbtm t, entry
    add total, t, total
entry:
    get arg, index, t
    cbtm t, advance
    add total, t, total
advance:
    add index, 1, index
    sub index, 50, t
    clt t, next
    ret total
end
"""
# The back edge bounds `x`, but the loop is entered again with an `x` that no array element can hold.
REENTERED_LOOP = """
function main
    slot t
    apply mix, 5, t
    apply mix, 100000000000000000000000, arg
    add arg, t, arg
end

function mix
    slot count = 40, total = 0, table
    dict table
next:
    put table, count, arg
    mul arg, 31, arg
    add total, arg, total
    mod arg, 1009, arg
    sub count, 1, count
    cgt count, next
    ret total
end
"""
DEEP_RECURSION = """
function main
    apply descend, 30000, arg
end

function descend
    slot t
    ceq arg, done
    sub arg, 1, t
    apply descend, t, t
    add arg, t, arg
done:
end
"""


def run_with_tuning(source, tuning):
    program = tickwork.assemble(source, "nip")
    return Program(program.machine, program.assembly, [], tuning).run(engine="python", seed=1)


@pytest.mark.parametrize(
    ("ranges", "has_size_test"),
    [({}, True), ({LEFT: Interval(0, 9)}, True), ({LEFT: Interval(0, 9), RIGHT: Interval(-5, 5)}, False)],
)
def test_a_product_of_bounded_factors_has_no_size_test(ranges, has_size_test):
    [step] = parse_steps("0: %0 = int.mul(i, j); k = %0; goto 1").steps
    emitter = PythonEmitter(rejects_large_operands=True)
    emitter.ranges = ranges
    assert ("bit_length" in "".join(emitter.emit_action(step.actions[0], "break"))) == has_size_test


def test_the_type_test_of_a_constant_is_folded_and_that_of_an_invariant_is_hoisted():
    emitter = PythonEmitter()
    emitter.invariant_variables = frozenset([LEFT])
    source = emitter.emit_expression(Apply(TEST_OPERANDS, (LEFT, Const(b"text", INT))))
    assert source == "(test0, True)"
    function = emitter.compile_function("values", [f"return {source}"])
    assert function({LEFT.slot: {}}) == (True, True)
    assert function({LEFT.slot: 5}) == (False, True)


def test_a_hoisted_type_test_is_repeated_on_every_loop_entry():
    assert run_with_tuning(POLYMORPHIC_LOOP, COMPILING).result == sum(b"abcdwxyz") + 1000


def test_the_bounds_of_a_loop_are_checked_on_entry():
    expected = run_with_tuning(REENTERED_LOOP, INTERPRETING)
    assert run_with_tuning(REENTERED_LOOP, COMPILING).to_json() == expected.to_json()


def test_a_call_stack_outgrows_its_list_inside_compiled_code():
    assert run_with_tuning(DEEP_RECURSION, COMPILING).result == sum(range(30001))
