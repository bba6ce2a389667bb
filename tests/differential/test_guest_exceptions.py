"""Exceptions and interrupts arrive at the same step on every tier and in a replay."""

import random

import pytest
from support.random_runs import build_stress_program

import tickwork

# The handler sums EPC and Cause, so that the result depends on where each exception was taken.
FAULTING_LOOP = """
        li    $s0, 400
loop:   andi  $t1, $s0, 5
        addu  $t1, $t1, $gp
        addiu $s0, $s0, -1
        lw    $t2, ($t1)
        sll   $t3, $s0, 23
        add   $t3, $t3, $t3
        bnez  $s0, loop
        nop
.ktext 0x80000180
        mfc0  $k0, $13
        addu  $s1, $s1, $k0
        mfc0  $k0, $14
        addu  $s1, $s1, $k0
        addiu $k0, $k0, 4
        mtc0  $k0, $14
        eret
"""
# The main loop has no exit. The handler ends the program at the third key.
INTERRUPTED_LOOP = """
        lui   $s7, 0xffff
        li    $t0, 2
        sw    $t0, ($s7)
loop:   addiu $s0, $s0, 3
        addiu $s2, $s2, 1
        j     loop
        nop
.ktext 0x80000180
        lw    $a0, 4($s7)
        li    $v0, 11
        syscall
        mfc0  $k0, $14
        addu  $s1, $s1, $k0
        addu  $s1, $s1, $s0
        addiu $s3, $s3, 1
        bne   $s3, 3, resume
        nop
        li    $v0, 10
        syscall
resume: eret
"""
PROGRAMS = pytest.mark.parametrize(
    ("source", "output"), [(FAULTING_LOOP, ""), (INTERRUPTED_LOOP, "abc")], ids=["faults", "interrupts"]
)


def summarize_result(result):
    return result.status, result.steps, result.output, result.registers


@PROGRAMS
@pytest.mark.parametrize("delayed_branches", ["off", "on"])
def test_tiers_agree_with_the_interpreter(source, output, delayed_branches):
    program = tickwork.assemble(source, "mips32", rules={"delayed-branches": delayed_branches})
    expected = program.run("abcd", trace=lambda step: None, max_steps=10**5)
    assert (expected.status, expected.output) == ("halted", output)
    assert expected.registers["s1"]
    rng = random.Random(1)
    for engine in "python", "native", "auto", "auto":
        stressed = build_stress_program(program, rng, solves_loops=engine != "native")
        assert summarize_result(stressed.run("abcd", engine=engine)) == summarize_result(expected)


@PROGRAMS
def test_replay_reaches_the_states_of_a_limited_run(source, output):
    program = tickwork.assemble(source, "mips32")
    debugger = tickwork.Debugger(program, input="abcd", sanitize=False)
    debugger.resume().wait()
    final_result = debugger.result()
    assert final_result.output == output
    for step_count in 4097, 4096, 9, 4095, 5, final_result.steps - 1:
        debugger.goto(step_count).wait()
        assert debugger.result().registers == program.run("abcd", max_steps=step_count).registers


def test_handled_instruction_counts_as_one_step():
    program = tickwork.assemble("break\n.ktext 0x80000180\nli $v0, 10\nsyscall", "mips32")
    result = program.run(profile=True)
    assert (result.status, result.steps, result.profile.counts) == ("halted", 3, [1, 1, 1])
