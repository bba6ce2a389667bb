"""Only interpreted steps that repeat count toward a compilation."""

import tickwork

HOT_LOOP = """
    addi zero t0 0
    addi zero t1 1
    roli t1 t1 20
again: xor t2 t0 t2
    roli t2 t2 3
    addi t0 t0 1
    bgt t1 t0 again
"""
SHORT_LOOP = """
    addi zero t4 3
short: subi t4 t4 1
    bgt t4 zero short
"""


def count_modules(source):
    log_lines = []
    result = tickwork.assemble(source, "ourmips").run(seed=1, jit_log=log_lines.append)
    assert result.status == "halted"
    return sum("compiled module" in line for line in log_lines)


def test_steps_that_run_once_after_a_hot_loop_cause_no_compilation():
    straight_line_steps = "    addi t5 t5 1\n" * 500
    source = HOT_LOOP + straight_line_steps + SHORT_LOOP + 2 * straight_line_steps + "    systerm\n"
    assert count_modules(source) == 1
