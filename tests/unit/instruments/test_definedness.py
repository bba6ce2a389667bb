"""The sanitizer's rules agree with a model that tries every value of the undefined bits."""

from itertools import product
from random import Random

import pytest

import tickwork
from tickwork.instruments.definedness import MaskedValue, propagate_mask
from tickwork.instruments.shadows import Shadow, decode_origin, encode_origin, pack_shadow, unpack_shadow
from tickwork.ir.nodes import Apply, Const, Var
from tickwork.ir.operations import BOOL, INT, OPERATIONS, WORD, WORD_MASK, evaluate_operation, to_word
from tickwork.isa.values import Value

EXACT_OPERATIONS = {"and", "or", "xor", "add", "sub", "eq", "ne", "gt"}
WORD_OPERATIONS = [operation for operation in OPERATIONS.values() if INT not in operation.operand_types]
EDGE_VALUES = [0, 1, -1, 2**31 - 1, -(2**31), 31, 32, 255]


def evaluate_expression(expression, values):
    if isinstance(expression, Apply):
        operands = [evaluate_expression(operand, values) for operand in expression.operands]
        return evaluate_operation(expression.operation, *operands)
    return values[expression.slot] if isinstance(expression, Var) else expression.value


def draw_operand(rng, operand_type):
    """Return a value, the mask of its undefined bits, and all values that it could have."""
    if operand_type is BOOL:
        value = rng.randrange(2)
        return rng.choice([(value, 0, [value]), (value, -1, [0, 1])])
    value = rng.choice([*EDGE_VALUES, to_word(rng.getrandbits(32))]) ^ rng.choice([0, 0, 1, 2, 6])
    bits = {1 << rng.choice([0, 1, 2, 5, 30, 31, rng.randrange(32)]) for _ in range(rng.randrange(4))}
    flips = product(*[(0, bit) for bit in bits])
    return value, to_word(sum(bits)), [to_word(value ^ sum(flip)) for flip in flips]


@pytest.mark.parametrize("operation", WORD_OPERATIONS, ids=lambda operation: operation.name)
def test_rule_marks_every_bit_that_can_vary(operation):
    operands = [
        MaskedValue(Value(Var("value", 2 * index, operand_type)), Value(Var("mask", 2 * index + 1, WORD)))
        for index, operand_type in enumerate(operation.operand_types)
    ]
    rule = propagate_mask(operation, operands).expression
    rng = Random(operation.name)
    for _ in range(400):
        drawn = [draw_operand(rng, operand_type) for operand_type in operation.operand_types]
        mask = (
            evaluate_expression(rule, [number for value, mask, _ in drawn for number in (value, mask)])
            & WORD_MASK
        )
        all_operands = product(*[possible_values for _, _, possible_values in drawn])
        if operation.can_trap and 0 in drawn[-1][2]:
            continue
        first, *others = [int(evaluate_operation(operation, *values)) for values in all_operands]
        varying_bits = 0
        for other in others:
            varying_bits |= (first ^ other) & WORD_MASK
        if operation.result_type is not WORD:
            varying_bits = WORD_MASK if varying_bits else 0
        assert varying_bits & ~mask == 0, drawn
        if operation.name in EXACT_OPERATIONS:
            assert mask == varying_bits, drawn


def test_operation_without_a_rule_is_conservative():
    operation = OPERATIONS["and", WORD, WORD]._replace(name="unknown")
    zero = Value(Const(0, WORD))
    for mask, expected in [(0, 0), (4, -1)]:
        operands = [MaskedValue(zero, Value(Const(mask, WORD))), MaskedValue(zero, zero)]
        assert propagate_mask(operation, operands).expression == Const(expected, WORD)


@pytest.mark.parametrize(("mask", "expected_address"), [(-1, -5), (1, None), (-(2**31), None), (-2, None)])
def test_shadow_survives_memory(mask, expected_address):
    shadow = Shadow(Value(Const(mask, WORD)), Value(Const(encode_origin(77) | -5 & WORD_MASK, INT)))
    for _ in range(2):
        shadow = unpack_shadow(pack_shadow(shadow), 99, Value(Const(1, WORD)))
        assert shadow.mask.expression.value == mask
        assert decode_origin(shadow.origin.expression.value) == (77, expected_address)


def run_sanitized(statements, engine):
    program = tickwork.assemble(statements.replace("; ", "\n") + "\nend: systerm", "ourmips")
    return program.run("6", sanitize=True, engine=engine)


REVERSE_BITS = (
    "sysin a0; addi zero t0 32; addi zero t2 1; l: {}; and a0 t2 t1; or v0 t1 v0; shri a0 a0 1; "
    "subi t0 t0 1; bgt t0 zero l; sysout v0"
)


@pytest.mark.parametrize(
    ("statements", "expected_output"),
    [
        (REVERSE_BITS.format("shli v0 v0 1"), "1610612736\n"),
        (REVERSE_BITS.format("add v0 v0 v0"), "1610612736\n"),
        (REVERSE_BITS.format("shli v0 v0 1; sto sp v0 0; ldd sp v0 0"), "1610612736\n"),
        ("shli t0 t0 8; addi t0 t0 300; addi zero t1 255; and t0 t1 t0; sysout t0", "44\n"),
        ("ldd zero t0 9; addi zero t1 -1; or t0 t1 t0; sysout t0", "-1\n"),
        ("addi zero t1 1; or t0 t1 t0; beq t0 zero end; sysout t1", "1\n"),
        ("shri t0 t0 28; addi zero t1 16; bgt t0 t1 end; sysout t1", "16\n"),
        ("shri t0 t0 2; addi t0 t0 1; bo end; sysout zero", "0\n"),
    ],
)
def test_undefined_bits_that_do_not_matter_are_not_reported(statements, expected_output, engine):
    result = run_sanitized(statements, engine)
    assert (result.status, result.output) == ("halted", expected_output)


@pytest.mark.parametrize(
    ("statements", "expected_reason"),
    [
        ("shli t3 t0 31; sto zero t0 5; ldd zero t1 5; sysout t1", "`t3` was never written"),
        ("ldd zero t0 9; shri t0 t0 31; beq t0 zero end", "the word at address 9 (0x9) was never written"),
        ("ldd zero t0 9; shri t0 t0 31; sto zero t0 5; ldd zero t1 5; sysout t1", "a word of memory was"),
        ("addi zero t1 1; or t0 t1 t0; beq t0 zero end; sysout t0", "`t0` was never written"),
        ("shli t0 t0 16; shli t0 t0 16; add t0 t4 t1; sysout t1", "`t4` was never written"),
        ("addi zero t1 1; shl t1 t0 t1; sysout t1", "`t0` was never written"),
    ],
)
def test_one_undefined_bit_is_reported_with_its_origin(statements, expected_reason, engine):
    assert run_sanitized(statements, engine).reason.startswith(expected_reason)


def test_sanitized_loop_is_still_solved():
    text = "addi zero v0 0\nl: addi v0 v0 3\nsubi a0 a0 1\nbgt a0 zero l\nsysout v0\nsysterm"
    program = tickwork.assemble(text, "ourmips")
    result = program.run(set={"a0": 7 * 10**8}, sanitize=True, engine="python", timeout=60)
    assert result.output == "2100000000\n"
