"""Invalid semantics functions are rejected when their step is built."""

import pytest
from support.toy_machine import A, W

from tickwork.isa.cpu import Cpu


def test_guest_value_cannot_be_a_python_condition_or_mix_types():
    with pytest.raises(TypeError, match=r"cpu\.branch"):
        bool(A > 0)
    with pytest.raises(TypeError, match="no `add` of int and word"):
        A + W


def test_step_cannot_have_two_side_effects():
    cpu = Cpu(0)
    cpu.print("once")
    cpu.store(0, 0)
    with pytest.raises(TypeError, match="cannot be undone"):
        cpu.finish()
