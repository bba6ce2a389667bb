"""Every IR operation gives the same result on every tier."""

import pytest
from support.toy_machine import A, B, N, W, X, run_toy

from tickwork.ir.builder import apply_operation
from tickwork.ir.nodes import Const
from tickwork.ir.operations import BOOL, INT, OPERATIONS, WORD, evaluate_operation, to_word
from tickwork.isa.values import Value

EDGE_VALUES = {
    WORD: [0, 1, -1, 31, 32, 2**30, 2**31 - 1, -(2**31)],
    INT: [0, 1, -1, 7, -7, 8, 2**32, 3037000500, 2**63 - 1, 1 - 2**63],
}
REGISTERS = {WORD: (W, X), INT: (A, B)}


@pytest.mark.parametrize("is_constant", [True, False], ids=["constant", "variable"])
@pytest.mark.parametrize(
    "operation",
    [operation for operation in OPERATIONS.values() if operation.operand_types[0] in EDGE_VALUES],
    ids=lambda operation: operation.qualified_name,
)
def test_native_code_agrees_with_the_definition(operation, is_constant):
    operand_type, operand_count = operation.operand_types[0], len(operation.operand_types)
    left, right = REGISTERS[operand_type]
    edge_values = EDGE_VALUES[operand_type]
    right_values = [value for value in edge_values if value or not operation.can_trap]

    def read_left(cpu):
        cpu[left] = cpu.read(operand_type)

    for right_value in right_values if operand_count == 2 else [0]:
        operands = left.expression, Const(right_value, operand_type) if is_constant else right.expression
        value = Value(apply_operation(operation.name, *operands[:operand_count]))

        def print_result(cpu, value=value):
            cpu.print(" ", value.as_integer() if operation.result_type is BOOL else value)

        result = run_toy(
            read_left,
            print_result,
            lambda cpu: cpu.jump(0),
            input=edge_values,
            set={right.expression.name: right_value},
            engine="native",
        )
        expected = [
            int(evaluate_operation(operation, *(left_value, right_value)[:operand_count]))
            for left_value in edge_values
        ]
        assert result.native_steps > 0
        assert list(map(int, result.output.split())) == expected
        assert operation.result_type is not WORD or expected == list(map(to_word, expected))


@pytest.mark.parametrize("engine", ["python", "native"])
@pytest.mark.parametrize(
    ("selection", "model"),
    [
        ((A > 0).select(A, B), lambda a: a if a > 0 else 1),
        ((A > 0).select(A + A, -5), lambda a: a + a if a > 0 else -5),
        ((A + A > 0).select(A.as_word(), 9), lambda a: to_word(a) if a > 0 else 9),
        ((A.as_word() != 0).select(3, X + 4), lambda a: 3 if to_word(a) else 4),
        ((A > 0).select(A == 7, A == -7).as_integer(), lambda a: int(abs(a) == 7)),
    ],
    ids=["int", "overflowing operand", "overflowing condition", "word", "bool"],
)
def test_select(engine, selection, model):
    def read_operand(cpu):
        cpu[A] = cpu.read(INT)

    inputs = EDGE_VALUES[INT] * 30
    semantics = read_operand, lambda cpu: cpu.print(" ", selection), lambda cpu: cpu.jump(0)
    result = run_toy(*semantics, input=inputs, engine=engine)
    assert list(map(int, result.output.split())) == list(map(model, inputs))


def test_a_loop_with_a_select_is_accelerated():
    def add_to_total(cpu):
        cpu[A] = A + (N > 1000).select(2, 3)
        cpu[N] = N - 1
        cpu.branch(N > 1, 0)

    assert run_toy(add_to_total, set={"n": 10**12}, timeout=20).registers["a"] == 2 * 10**12 + 1000
