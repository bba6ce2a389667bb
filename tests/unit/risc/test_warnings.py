"""The assembler warns of evident mistakes at their lines, and not of similar code that is correct."""

import pytest
from support.risc_statements import EXIT, POP, PRINT, PUSH, RV32_EXIT, assemble_statements

PRINT_STRING = "li $v0, 4; syscall"


@pytest.mark.parametrize(
    ("source", "line", "message"),
    [
        (f"main: jal f; {PRINT}; f: jr $ra", 3, "falls through into the function `f`"),
        ("main: li a0, 1; call f; f: ret", 2, "falls through into the function `f`"),
        (f"main: j f; {EXIT}; f: jr $ra", 1, "`j` sets no return address"),
        (f"jal f; {RV32_EXIT}; f: li a0, 1", 4, "`f` never returns"),
        ("loop: jal f; bnez $v0, loop; f: jr $ra", 2, "falls through"),
        (f"jal f; {EXIT}; f: jal g; nop; jr $ra; g: jr $ra", 4, "overwrites $ra, so `jr $ra` on line 6"),
        (f"jal f; {EXIT}; f: {PUSH}; jal g; addi $sp, $sp, 8; jr $31; g: jr $ra", 6, "overwrites $ra"),
        (f"jal f; {RV32_EXIT}; f: beqz a0, end; jal f; end: ret", 5, "overwrites ra"),
        ("main: jal f; jr $ra; f: jr $ra", 1, "overwrites $ra"),
        (f"jal f; {EXIT}; f: {PUSH}; lw $ra, 4($sp); jr $ra", 7, "$sp 8 bytes lower"),
        (f"jal f; {EXIT}; f: subi $sp, $sp, 4; addi $sp, $sp, 8; jr $ra", 6, "$sp 4 bytes higher"),
        (f".data; n: .word 7; .text; la $a0, n; {PRINT}", 4, "prints that address"),
        (".data; c: .byte 65; .text; li a7, 11; la a0, c; ecall", 5, "prints that address"),
        (f'.data; s: .ascii "a"; t: .asciiz "b"; .text; la $a0, s; {PRINT_STRING}', 2, "no zero byte"),
    ],
)
def test_mistake_gets_one_warning(source, line, message):
    (warning,) = assemble_statements(source).diagnostics
    assert (warning.severity, warning.span.line) == ("warning", line)
    assert message in warning.message


@pytest.mark.parametrize(
    "source",
    [
        pytest.param(f"jal f; jal quit; f: jr $ra; quit: {EXIT}", id="call that never returns"),
        pytest.param(f"jal f; {EXIT}; f: jal quit; jr $ra; quit: {EXIT}", id="return that is never reached"),
        pytest.param(f"jal f; {EXIT}; f: move $s0, $ra; jal g; jr $s0; g: jr $ra", id="link in a register"),
        pytest.param(f"jal f; {EXIT}; f: {PUSH}; jal g; {POP}; g: jr $ra", id="tail call by falling through"),
        pytest.param("j end; li $t0, 1; end: jr $ra", id="skipped code"),
        pytest.param("jal end; li $t0, 1; end:", id="call of the end of the text"),
        pytest.param("jal f; move $v0, $s0; syscall; f: jr $ra", id="computed service number"),
        pytest.param(
            f"jal push; jal pop; {EXIT}; push: addi $sp, $sp, -4; sw $a0, ($sp); jr $ra; "
            "pop: lw $v0, ($sp); addi $sp, $sp, 4; jr $ra",
            id="push and pop routines",
        ),
        pytest.param(
            f"addi $sp, $sp, -4; jal f; {EXIT}; f: {PUSH}; lw $ra, 4($sp); addi $sp, $sp, 12; jr $ra",
            id="callee removes its argument",
        ),
        pytest.param(f".data; n: .word 7; .text; la $a0, n; lw $a0, ($a0); {PRINT}", id="dereference"),
        pytest.param(f'.data; s: .ascii "a"; .asciiz "b"; .text; la $a0, s; {PRINT_STRING}', id="two pieces"),
        pytest.param(f'.data; s: .ascii "a"; t: .space 8; .text; la $a0, s; {PRINT_STRING}', id="prefix"),
    ],
)
def test_correct_code_gets_no_warning(source):
    assert assemble_statements(source).diagnostics == []


def test_delay_slots_belong_to_their_function():
    rules = {"delayed-branches": "on"}
    correct = (
        f"jal f; nop; {EXIT}; f: {PUSH}; jal g; nop; lw $ra, 4($sp); jr $ra; addi $sp, $sp, 8; g: jr $ra; nop"
    )
    assert assemble_statements(correct, rules=rules).diagnostics == []
    (warning,) = assemble_statements("jal f; nop; f: jr $ra; nop", rules=rules).diagnostics
    assert "falls through" in warning.message
