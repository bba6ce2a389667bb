"""Tests the native fast paths of multiplication and division at the edges of their operand ranges."""

from itertools import product

from support.toy_machine import A, B, Toy

from tickwork import Program
from tickwork.backends.wasm.operations import can_share_quotients
from tickwork.engine.tuning import Tuning
from tickwork.ir.operations import INT

EDGE_VALUES = [1, -1, 7, -7, 2**31 - 1, 2**31, -(2**31), -(2**31) - 1, 2**32 - 1, 2**32, 3 * 2**32, 1 - 2**63]
OPERAND_PAIRS = list(product(EDGE_VALUES, repeat=2))


def read_left(cpu):
    cpu[A] = cpu.read(INT)


def read_right(cpu):
    cpu[B] = cpu.read(INT)


def print_quotient(cpu):
    cpu.print(" ", A // B)


def print_remainder(cpu):
    cpu.print(" ", A % B)


def print_product(cpu):
    cpu.print(" ", A * B)


def compute_natively(*semantics):
    """Return the numbers that `semantics` print for each of `OPERAND_PAIRS`."""
    input_text = "".join(f"{left} {right} " for left, right in OPERAND_PAIRS)
    code = Toy(read_left, read_right, *semantics, lambda cpu: cpu.jump(0))
    result = Program("toy", code, [], Tuning(min_native_steps=0)).run(input_text, engine="native")
    assert result.native_steps > result.steps / 3
    return list(map(int, result.output.split()))


def test_a_shared_division_gives_the_floored_quotient_and_remainder():
    expected = [number for left, right in OPERAND_PAIRS for number in divmod(left, right)]
    assert compute_natively(print_quotient, print_remainder) == expected


def test_a_division_is_shared_only_if_both_results_are_used():
    code = Toy(print_quotient, print_remainder, lambda cpu: cpu.print(" ", A % 10))
    quotient, remainder, constant_remainder = map(code.get_step, range(3))
    assert can_share_quotients([quotient, remainder])
    assert not can_share_quotients([remainder])
    assert not can_share_quotients([quotient, constant_remainder])


def test_products_are_exact_on_both_sides_of_32_bits():
    assert compute_natively(print_product) == [left * right for left, right in OPERAND_PAIRS]
