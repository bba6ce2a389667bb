"""The word and boolean operators of `Value` have the expected results, and fold to cheaper expressions."""

from itertools import product

import pytest
from support.toy_machine import A, W, X

from tickwork.ir.nodes import Const
from tickwork.ir.operations import WORD, WORD_MAX, WORD_MIN, to_word
from tickwork.isa.cpu import Cpu
from tickwork.isa.floats import DOUBLE, SINGLE, box_single, unbox_single
from tickwork.isa.values import Value

EDGE_VALUES = [0, 1, -1, 2, 7, -7, 33, 0x80, 0x8000, 123456789, WORD_MAX, WORD_MIN]


def to_unsigned(word):
    return word % 2**32


def divide_truncating(a, b):
    return abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)


# Each symbolic operation, and its model on Python integers.
MODELS = {
    "mul": (lambda a, b: a * b, lambda a, b: a * b),
    "mulh": (Value.multiply_high, lambda a, b: a * b // 2**32),
    "mulhu": (lambda a, b: a.multiply_high(b, False), lambda a, b: to_unsigned(a) * to_unsigned(b) // 2**32),
    "mulhsu": (lambda a, b: a.multiply_high(b, True, False), lambda a, b: a * to_unsigned(b) // 2**32),
    "mulhus": (lambda a, b: a.multiply_high(b, False, True), lambda a, b: to_unsigned(a) * b // 2**32),
    "div": (Value.divide, lambda a, b: divide_truncating(a, b) if b else -1),
    "rem": (Value.remainder, lambda a, b: a - divide_truncating(a, b) * b if b else a),
    "divu": (lambda a, b: a.divide(b, False), lambda a, b: to_unsigned(a) // to_unsigned(b) if b else -1),
    "remu": (lambda a, b: a.remainder(b, False), lambda a, b: to_unsigned(a) % to_unsigned(b) if b else a),
    "sar": (Value.shift_right_arithmetic, lambda a, b: a // 2 ** (b % 32)),
    "ltu": (Value.is_less_unsigned, lambda a, b: to_unsigned(a) < to_unsigned(b)),
    "geu": (Value.is_greater_or_equal_unsigned, lambda a, b: to_unsigned(a) >= to_unsigned(b)),
    "le": (lambda a, b: a <= b, lambda a, b: a <= b),
    "logic": (lambda a, b: ~(a > 0) & (b >= 0) ^ (a == b), lambda a, b: (a <= 0 <= b) != (a == b)),
    "clz": (lambda a, _: a.count_leading_zeros(), lambda a, _: f"{to_unsigned(a):032b}1".index("1")),
    "extend8": (lambda a, _: a.sign_extend(8), lambda a, _: to_word(a << 24) >> 24),
    "extend16": (lambda a, _: a.sign_extend(16), lambda a, _: to_word(a << 16) >> 16),
    "reflected": (lambda a, b: 5 - a + 3 * -b + (1 << a), lambda a, b: 5 - a - 3 * b + 2 ** (a % 32)),
    "pack": (lambda a, b: a.pack_with_high(b).get_high_word() - a, lambda a, b: b - a),
}


@pytest.mark.parametrize("name", MODELS)
def test_operation_agrees_with_its_model(name):
    build, model = MODELS[name]
    for a, b in product(EDGE_VALUES, repeat=2):
        result = build(Value(Const(a, WORD)), Value(Const(b, WORD))).as_word()
        assert result.expression == Const(to_word(model(a, b)), WORD), (a, b)


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        (W * 1, W),
        (8 * W, W << 3),
        (W * WORD_MIN, W << 31),
        (~(W > X), X >= W),
        (~(W == X), W != X),
        (~W.is_less_unsigned(X), W.is_greater_or_equal_unsigned(X)),
        ((W < X).as_word() != 0, W < X),
        ((W < X).as_word() == 0, W >= X),
        ((W < X) & 1, W < X),
        (W.pack_with_high(X).as_word(), W),
        (W.pack_with_high(X).get_high_word(), X),
        (unbox_single(box_single(W)), W),
        (DOUBLE.copy_sign(A, A), A),
        (SINGLE.xor_sign(W, W), SINGLE.clear_sign(W)),
    ],
)
def test_folding(value, expected):
    assert value.expression == expected.expression


def test_a_float_operand_of_the_wrong_width_is_rejected():
    with pytest.raises(TypeError, match=r"there is no `f64\.neg` of word"):
        DOUBLE.negate(W)


def test_both_words_of_a_double_come_from_one_operation():
    cpu = Cpu(0)
    product = DOUBLE.multiply(A, A).value
    cpu[W] = product.as_word()
    cpu[X] = product.get_high_word()
    assert len(cpu.finish().actions) == 1
