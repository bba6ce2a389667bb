"""Node equality, operand traversal and constant folding."""

from itertools import combinations
from typing import get_args

import pytest
from support.ir_text import get_variable, parse_steps

from tickwork.ir import nodes
from tickwork.ir.builder import apply_operation
from tickwork.ir.nodes import Const, Temp, Var, get_operands
from tickwork.ir.operations import BOOL, INT, OPERATIONS, WORD, evaluate_operation
from tickwork.ir.printer import Printer
from tickwork.ir.rewriting import map_operands

A, B, I, FLAG = map(get_variable, ["a", "b", "i", "flag"])  # noqa: E741
NODE_TYPES = *get_args(nodes.Action), *get_args(nodes.Terminator)
SAMPLE_VALUES = {WORD: [0, 1, -1, 33, 2**31 - 1, -(2**31)], INT: [0, 1, -1, 7, 2**70], BOOL: [0, 1]}


def test_nodes_of_different_types_are_unequal():
    instances = [node_type(*[3] * len(node_type._fields)) for node_type in NODE_TYPES]
    instances += Const(3, INT), Temp(3, INT), Var(3, 3, INT)
    for first, second in combinations(instances, 2):
        assert first != second
        assert not first == second  # noqa: SIM201
    assert nodes.Goto(3) == nodes.Goto(3) != nodes.Goto(4)
    assert len({nodes.Goto(3), nodes.Goto(3), nodes.Read(3)}) == 2


def test_map_operands_replaces_exactly_the_operands_of_every_node_type():
    code = parse_steps(
        """
        0: %0 = i; %1 = j if flag else k; guard flag report a; %2 = heap[b]; heap[c...] = i, j; goto 0
        1: %0, %1 = load a; store b, c, i; if flag goto 0 else 0
        2: %0 = call int @len(i, j); %1 = read int; jump a
        3: print i, ""; stop halted ""
        4: log "", j; goto 0
        array heap slot 9 start 0 capacity 1
        """,
        {"len": len},
    )
    all_nodes = [node for step in code.steps for node in (*step.actions, step.terminator)]
    all_nodes.append(nodes.KernelCall(FLAG, nodes.Kernel("empty", (), (), is_inline=False), (A, B)))
    assert set(map(type, all_nodes)) == set(NODE_TYPES)
    for node in [*all_nodes, apply_operation("select", FLAG, A, B)]:
        renamed = map_operands(node, lambda operand: operand._replace(name=operand.name.upper()))
        assert [operand.name for operand in get_operands(renamed)] == [
            operand.name.upper() for operand in get_operands(node)
        ]
        assert repr(renamed).count("Var(name='") == len(get_operands(node))
        assert map_operands(renamed, lambda operand: operand._replace(name=operand.name.lower())) == node


@pytest.mark.parametrize(
    ("name", "operands", "expected"),
    [
        ("add", (Const(2**31 - 1, WORD), Const(1, WORD)), "-2147483648:word"),
        ("add", (Const(0, WORD), A), "a"),
        ("sub", (Const(0, WORD), A), "word.sub(0, a)"),
        ("shl", (A, Const(0, WORD)), "a"),
        ("and", (Const(0, WORD), A), "0:word"),
        ("xor", (A, A), "0:word"),
        ("eq", (A, A), "1:bool"),
        ("add_overflows", (A, Const(0, WORD)), "0:bool"),
        ("mul", (Const(2, INT), Const(3, INT)), "int.mul(2, 3)"),
        ("add", (Const("text", INT), Const(0, INT)), "int.add('text', 0)"),
        ("is_none", (Const(None, INT),), "1:bool"),
        ("is_int", (Const("text", INT),), "0:bool"),
        ("wrap", (I,), "int.wrap(i)"),
        ("select", (Const(0, BOOL), A, B), "b"),
        ("select", (FLAG, A, A), "a"),
        ("select", (FLAG, A, B), "word.select(flag, a, b)"),
    ],
)
def test_folding(name, operands, expected):
    assert Printer().format_expression(apply_operation(name, *operands)) == expected


@pytest.mark.parametrize(
    ("name", "operands"), [("wrap", (I, I)), ("select", (A, A, B)), ("select", (FLAG, A, I))]
)
def test_the_builder_rejects_wrong_operands(name, operands):
    with pytest.raises(TypeError, match=f"there is no `{name}` of "):
        apply_operation(name, *operands)


@pytest.mark.parametrize(
    "operation",
    [operation for operation in OPERATIONS.values() if len(operation.operand_types) == 2],
    ids=lambda operation: operation.qualified_name,
)
def test_declared_properties_hold(operation):
    values = SAMPLE_VALUES[operation.operand_types[0]]
    if operation.can_trap:
        with pytest.raises(ZeroDivisionError):
            evaluate_operation(operation, 1, 0)
        return
    results = {(a, b): evaluate_operation(operation, a, b) for a in values for b in values}
    assert operation.is_commutative == all(results[a, b] == results[b, a] for a, b in results)
    for value in values:
        assert not operation.has_zero_identity or results[value, 0] == value
        assert not operation.is_absorbed_by_zero or results[value, 0] == results[0, value] == 0
        assert operation.equal_operands_result in (None, results[value, value])
