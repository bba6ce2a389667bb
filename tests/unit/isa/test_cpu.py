"""The steps that `Cpu` records."""

from support.ir_text import format_steps, get_variable

from tickwork.isa.cpu import Cpu, relocate_step
from tickwork.isa.values import Value

A, B, COUNTER = (Value(get_variable(name)) for name in "abi")


def test_a_truncated_product_is_one_multiplication():
    cpu = Cpu(0)
    cpu[A] = (A.as_integer() * B.as_integer()).as_word()
    assert format_steps([cpu.finish()]) == [
        "0: %0 = int.mul(word.widen(a), word.widen(b)); a = int.wrap(%0); goto 1"
    ]


def test_an_integer_operation_inside_a_word_operation_is_checked_for_overflow():
    cpu = Cpu(0)
    cpu[A] = ((COUNTER + COUNTER) // 3).as_word() + 1
    assert format_steps([cpu.finish()]) == [
        "0: %0 = int.add(i, i); %1 = int.div(%0, 3); a = word.add(int.wrap(%1), 1); goto 1"
    ]


def test_a_guarded_decrement_needs_no_check_and_can_be_relocated():
    cpu = Cpu(0)
    cpu.only_if(COUNTER > 0, otherwise=5)
    cpu[COUNTER] = COUNTER - 1
    assert format_steps([relocate_step(cpu.finish(), 10, lambda target: target + 10)]) == [
        "10: i = int.sub(i, 1) if taken; if int.gt(i, 0) goto 11 else 15"
    ]
