"""A plain run that does not halt shows its calls and its cause, and repeats no side effect."""

import pytest
from support.risc_statements import EXIT, POP, PUSH, RV32_EXIT, assemble_statements

# The assembler cannot follow these calls, so that only the run can find the mistake.
LOST_LINK = f"la $t0, f; jalr $t0; {EXIT}; end: jr $ra; f: la $t0, g; jalr $t0; j end; g: jr $ra"


def list_callers(result):
    """Return the line and the repeat count of each entry in the backtrace of `result`."""
    return [(caller.span and caller.span.line, caller.times) for caller in result.diagnostics[-1].callers]


@pytest.mark.parametrize("check_calls", [False, True])
@pytest.mark.parametrize(
    ("source", "line", "message"),
    [
        (
            '.data; s: .asciiz "Hello"; .text; lw $a0, s; jal f; f: li $v0, 4; syscall',
            4,
            "value that is stored",
        ),
        (".data; b: .space 8; .text; lw $a0, b; li $a1, 8; li $v0, 8; syscall", 4, "stored at `b`"),
        (".data; a: .word 1; .text; lw a0, a; li t1, 4; add t0, a0, t1; lw a0, (t0)", 4, "stored at `a`"),
        ('.data; .asciiz "ab"; b: .space 8; .text; la $t0, b; sw $t0, 4($t0)', 3, "needs a multiple of 4"),
        (f"jal f; {RV32_EXIT}; f: sw ra, -4(sp); lw ra, -8(sp); ret", 5, "not a return address"),
    ],
)
def test_fault_has_a_warning_at_its_cause(source, line, message, check_calls):
    warning, error = assemble_statements(source).run("text\n", check_calls=check_calls).diagnostics
    assert warning.span.line == line
    assert message in warning.message
    assert f"line {line}" in error.hint


@pytest.mark.parametrize(
    ("source", "hint"),
    [
        ("lw $t0, 4($t1)", "$t1 is 0, a null pointer: nothing has written it"),
        ("lw $t1, ($sp); jal f; f: lw $t0, ($t1)", "`lw $t1, ($sp)` on line 1 wrote it"),
        ("li $v0, 5; syscall; syscall", "`syscall` on line 2 left its result in $v0"),
        ("li a7, 99; ecall", "`li a7, 99` on line 1 wrote a7"),
        (".data; i: .word 1; a: .word 0; .text; lw $t0, i; lw $t1, a($t0)", "multiply an array index"),
    ],
)
def test_hint_names_the_source_of_a_bad_value(source, hint):
    (error,) = assemble_statements(source).run("77").diagnostics
    assert hint in error.hint


def test_unbalanced_callee_is_the_cause_of_a_bad_return():
    source = f"jal f; {EXIT}; f: {PUSH}; jal g; {POP}; jr $ra; g: addi $sp, $sp, -8; jr $ra"
    warning, error = assemble_statements(source).run().diagnostics
    assert (warning.span.line, error.span.line) == (11, 9)
    assert "$sp 8 bytes lower than at its call, `jal g` on line 6" in warning.message


@pytest.mark.parametrize(
    "settings", [{"max_steps": 10_000}, {"timeout": 0}, {"watch": lambda step_count: step_count > 100}]
)
def test_endless_run_names_the_lost_return_address(settings):
    warning, _ = assemble_statements(LOST_LINK).run(**settings).diagnostics
    assert warning.span.line == 7
    assert "overwrites $ra" in warning.message


def test_loop_that_is_proved_infinite_names_the_lost_return_address():
    warning, error = assemble_statements(LOST_LINK).run().diagnostics
    assert "never ends" in error.message
    assert "overwrites $ra" in warning.message


def test_backtrace_merges_repeated_calls():
    source = f"li $v0, 5; syscall; jal f; f: {PUSH}; beqz $v0, end; addi $v0, $v0, -1; jal f; end: break"
    assert list_callers(assemble_statements(source).run("3")) == [(8, 3), (3, 1)]


def test_backtrace_of_a_stack_overflow_ends_with_the_outermost_call():
    result = assemble_statements(f"jal f; {EXIT}; f: addi $sp, $sp, -128; sw $ra, ($sp); jal f").run()
    assert "stack overflow" in result.reason
    innermost, omitted, outermost = list_callers(result)
    assert (innermost[0], omitted[0], outermost) == (6, None, (1, 1))
    assert innermost[1] + omitted[1] + 1 == result.steps // 3 + 1


def test_replay_repeats_no_side_effect(tmp_path):
    source = (
        '.data; name: .asciiz "log"; .text; li $v0, 30; syscall; li $v0, 5; syscall; move $a0, $v0; '
        "li $v0, 1; syscall; la $a0, name; li $a1, 9; li $v0, 13; syscall; move $a0, $v0; "
        "la $a1, name; li $a2, 3; li $v0, 15; syscall; jal f; f: break"
    )
    numbers = iter([7, 8])
    result = assemble_statements(source).run(numbers, allow_dir=tmp_path)
    assert list_callers(result) == [(20, 1)]
    assert (result.output, (tmp_path / "log").read_text(), list(numbers)) == ("7", "log", [8])
