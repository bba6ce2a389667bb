"""The setting `check_calls` reports each breach of the calling convention, and nothing in correct code."""

import pytest
from support.risc_statements import EXIT, POP, PRINT, PUSH, RV32_EXIT, assemble_statements

import tickwork

ENGINES = "python", "native"


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize(
    ("source", "line", "message", "hint"),
    [
        (f"jal f; {EXIT}; f: li $s3, 2; jr $ra", 5, "$s3 changed", "`li $s3, 2` on line 4"),
        (f"jal f; {EXIT}; f: li $gp, 2; jr $ra", 5, "$gp changed", "line 4"),
        (f"jal f; {EXIT}; f: move $fp, $sp; jr $ra", 5, "$fp changed", "line 4"),
        (f"jal f; {EXIT}; f: mtc1 $sp, $f0; cvt.d.w $f20, $f0; jr $ra", 6, "$f20 changed", "line 5"),
        (f"jal f; {EXIT}; f: addi $sp, $sp, -4; jr $ra", 5, "$sp 4 bytes lower", "line 4"),
        (f"jal f; {EXIT}; f: addi $ra, $ra, 4; jr $ra", 5, "returns to line 3", "line 4"),
        (f"jal f; {EXIT}; f: jal g; jr $ra; g: jr $ra", 5, "not to its call, `jal f`", "save $ra"),
        ("jal f; f: jr $ra", 2, "no call is active", "exit system call"),
        (f"jal f; {EXIT}; f: move $s0, $ra; jr $s0", 5, "$s0 changed", "line 4"),
        (f"li $t0, 1; jal f; move $a0, $t0; {PRINT}; f: jr $ra", 5, "preserve $t0", "`li $t0, 1` on line 1"),
        (f"li $a0, 1; jal f; {PRINT}; f: jr $ra", 4, "`jal f` on line 2 need not preserve $a0", "line 1"),
        ("jal f; sw $t1, ($sp); lw $s0, ($sp); beqz $s0, f; f: li $t1, 3; jr $ra", 4, "$t1", "line 5"),
        (
            f"jal f; {EXIT}; f: {PUSH}; li $s0, 1; jal g; {POP}; jr $ra; "
            "g: sw $s0, -4($sp); li $s0, 2; lw $s0, -4($sp); jr $ra",
            10,
            "`jal f` on line 1",
            "`li $s0, 1` on line 6",
        ),
        (f"call f; {RV32_EXIT}; f: li s11, 1; ret", 5, "s11 changed", "line 4"),
        (f"call f; {RV32_EXIT}; f: fcvt.d.w fs1, sp; ret", 5, "fs1 changed", "line 4"),
        ("li a2, 1; jal f; beqz a2, f; f: ret", 3, "need not preserve a2", "line 1"),
    ],
)
def test_breach_names_the_register_the_call_and_the_writer(source, line, message, hint, engine):
    result = assemble_statements(source).run(check_calls=True, engine=engine, max_steps=1000)
    assert result.status == "fault"
    diagnostic = result.diagnostics[-1]
    assert diagnostic.span.line == line
    assert message in diagnostic.message
    assert hint in diagnostic.hint


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize(
    "source",
    [
        pytest.param(f"main: {PUSH}; li $s0, 1; jal f; {POP}; jr $ra; f: jr $ra", id="main returns"),
        pytest.param(f"jal f; {EXIT}; f: j g; g: jr $ra", id="tail call"),
        pytest.param(f"jal f; sw $t0, ($sp); lw $t0, ($sp); {EXIT}; f: jr $ra", id="saved temporary"),
        pytest.param(f"lw $a0, -8($sp); add $a0, $a0, $t0; {PRINT}", id="never written"),
        pytest.param(f"li $t0, -1; bgezal $t0, f; bltzal $t0, f; {EXIT}; f: jr $ra", id="conditional call"),
        pytest.param(f"la $ra, back; j f; back: {EXIT}; f: jr $ra", id="manual link"),
        pytest.param(f"la $t0, f; jalr $s0, $t0; {EXIT}; f: jr $s0", id="other link register"),
        pytest.param(
            f"li $a0, 7; teq $0, $0; {PRINT}; jal f; {EXIT}; f: teq $0, $0; jr $ra; "
            ".ktext 0x80000180; move $k1, $ra; jal count; move $ra, $k1; addi $s7, $s7, 1; "
            "mfc0 $k0, $14; addi $k0, $k0, 4; mtc0 $k0, $14; eret; count: jr $ra",
            id="handler",
        ),
        pytest.param(
            f"jal f; {RV32_EXIT}; f: fsw fs0, -4(sp); fcvt.s.w fs0, sp; flw fs0, -4(sp); ret",
            id="saved single",
        ),
        pytest.param(
            f"jal f; {RV32_EXIT}; f: jal t0, save; jal g; j restore; g: ret; "
            "save: addi sp, sp, -4; sw ra, (sp); jr t0; restore: lw ra, (sp); addi sp, sp, 4; ret",
            id="save and restore routines",
        ),
    ],
)
def test_correct_code_has_no_report(source, engine):
    result = assemble_statements(source).run(check_calls=True, engine=engine, max_steps=1000)
    assert (result.status, result.diagnostics) == ("halted", [])


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize(
    ("slot", "status"), [("addi $sp, $sp, 8", "halted"), ("addi $sp, $sp, 4", "fault"), ("nop", "fault")]
)
def test_delay_slots_belong_to_their_call_and_return(slot, status, engine):
    source = f"jal f; li $s0, 1; {EXIT}; f: addi $sp, $sp, -8; jr $ra; {slot}"
    program = assemble_statements(source, rules={"delayed-branches": "on"})
    assert program.run(check_calls=True, engine=engine).status == status


@pytest.mark.parametrize(("last_statement", "status"), [("nop", "halted"), ("li $s0, 1", "fault")])
def test_recursion_a_million_deep_is_checked_natively(last_statement, status):
    source = (
        f"li $a0, 1000000; jal outer; {EXIT}; outer: {PUSH}; jal f; {POP}; {last_statement}; jr $ra; "
        f"f: beqz $a0, done; {PUSH}; addi $a0, $a0, -1; jal f; {POP}; done: jr $ra"
    )
    result = assemble_statements(source).run(check_calls=True)
    assert result.status == status
    assert result.native_steps > 0.9 * result.steps > 7_000_000


def test_machine_without_a_calling_convention_rejects_the_setting():
    with pytest.raises(tickwork.UsageError, match="no calling convention"):
        tickwork.assemble("", "ourmips").run(check_calls=True)


def test_debugger_pauses_at_a_breach_and_can_continue():
    program = assemble_statements(f"jal f; {EXIT}; f: li $s0, 1; jr $ra")
    debugger = tickwork.Debugger(program, check_calls=True)
    assert "$s0 changed" in debugger.resume().wait().message
    debugger.resume().wait()
    assert debugger.result().status == "halted"


def test_sanitizer_accepts_the_registers_of_the_command_line():
    program = assemble_statements("beqz $a0, end; lw $a0, ($a1); li $v0, 4; syscall; end: nop")
    result = program.run(sanitize=True, arguments=["word"])
    assert (result.status, result.output) == ("halted", "word")
