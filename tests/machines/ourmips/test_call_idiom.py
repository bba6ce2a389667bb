"""The call and return hints that OurMIPS derives from instruction sequences."""

import pytest

import tickwork


@pytest.mark.parametrize(
    ("instructions", "expected_hint"),
    [
        (["ldpc r1", "addi r1, r1, 3", "jmp start"], (3, False)),
        (["ldpc r1", "addi r1, r1, 3", "stpc r2"], (3, False)),
        (["ldpc r1", "add r1, r3, r2", "stpc r2"], (None, False)),
        (["ldpc r1", "beq r1, r2, start", "jmp start"], (None, False)),
        (["ldpc r1", "jmp start", "stpc r1"], (None, True)),
    ],
    ids=["call", "function pointer", "jump table", "after a branch", "return"],
)
def test_the_hint_of_a_jump(instructions, expected_hint):
    program = tickwork.assemble("start: " + "\n".join([*instructions, "systerm"]), machine="ourmips")
    step = program.assembly.get_step(2)
    assert (step.return_address, step.is_return) == expected_hint
