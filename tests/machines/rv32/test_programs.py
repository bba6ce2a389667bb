"""The examples, the system call conventions, the control registers and the traps of assembled programs."""

import pytest
from support.project import EXAMPLES_DIRECTORY

import tickwork
from tickwork import Debugger
from tickwork.machines.rv32.registers import FFLAGS

TRAP_PROGRAM = """
        la t0, handler
        csrw t0, utvec
        csrsi ustatus, 1
        la s0, fault
        csrwi frm, 5
fault:  {}
handler:
        csrr s1, ucause
        csrr s2, uepc
        csrr s3, ustatus
"""


def run_source(source, engine="auto", **assembler_options):
    return tickwork.assemble(source, "rv32", **assembler_options).run(engine=engine, max_steps=100_000)


@pytest.mark.parametrize(
    ("name", "input_text", "expected_output"),
    [
        ("hello", "Zoë\n", "Your name? Hello, Zoë\n"),
        ("fibonacci", "15", "610\n"),
        ("newton", "4", "4.0\n2.5\n2.05\n2.000609756097561\n2.0000000929222947\n2.000000000000002\n2.0\n"),
        ("trap", "", "Trap with cause 4 at address 0x10010002\nThe program continues.\n"),
    ],
)
def test_example_prints_its_result(name, input_text, expected_output, engine):
    result = tickwork.load(EXAMPLES_DIRECTORY / f"rv32/{name}.rv32").run(input_text, engine=engine)
    assert (result.status, result.output, result.diagnostics) == ("halted", expected_output, [])


@pytest.mark.parametrize(
    ("source", "dialect", "expected_output"),
    [
        ("li a0, 1; li a1, 5; ecall", None, "5"),
        ("li a0, 1; li a1, 5; li a7, 1; ecall", None, "1"),
        # A store has bits of its offset where other instructions have the destination.
        ("li a0, 1; li a1, 5; sb a0, 17(sp); ecall", None, "5"),
        ("li a0, 1; li a1, 5; li a7, 1; ecall", "venus", "5"),
        ("li a0, 0x3fc00000; li a7, 2; ecall", "ripes", "1.5"),
    ],
)
def test_program_or_dialect_selects_the_system_calls(source, dialect, expected_output):
    assert run_source(source, dialect=dialect).output == expected_output


@pytest.mark.parametrize(
    ("dialect", "expected_status"), [(None, "fault"), ("rars", "fault"), ("venus", "halted")]
)
def test_dialect_decides_whether_a_misaligned_access_faults(dialect, expected_status):
    assert run_source("lw t0, -3(sp)", dialect=dialect).status == expected_status


def test_rars_dialect_rejects_the_forms_of_gnu_as():
    assert run_source("add t0, t0, 7").registers["t0"] == 7
    with pytest.raises(tickwork.AssemblyError):
        run_source("add t0, t0, 7", dialect="rars")


@pytest.mark.parametrize(
    ("statement", "expected_cause"),
    [
        ("jalr zero, 2(s0)", 0),
        ("unimp", 2),
        (".word 0", 2),
        ("csrr t0, 0x123", 2),
        ("fadd.s f0, f0, f0", 2),
        ("lh t0, 1(gp)", 4),
        ("lw t0, 0(zero)", 5),
        ("sw t0, 2(gp)", 6),
        ("sw t0, 0(s0)", 7),
        ("ecall", 8),
    ],
)
def test_trap_records_its_cause_and_address(statement, expected_cause, engine):
    registers = run_source(TRAP_PROGRAM.format(statement), engine).registers
    assert (registers["s1"], registers["s2"], registers["s3"]) == (expected_cause, registers["s0"], 0x10)


def test_fault_ends_the_run_while_traps_are_disabled():
    result = run_source(TRAP_PROGRAM.format("unimp").replace("csrsi ustatus, 1", ""))
    assert (result.status, result.reason) == ("fault", "`cycle` is read-only")


def test_counters_count_steps_and_system_calls(engine):
    source = "li t0, 1000; li a7, 11; 1: ecall; addi t0, t0, -1; bnez t0, 1b; rdcycle s0; rdinstreth s1"
    registers = run_source(source, engine).registers
    assert (registers["s0"], registers["s1"]) == (3002, 0)


def test_flags_are_computed_only_if_they_can_be_observed():
    source = "fcvt.s.w f0, zero; fdiv.s f0, f0, f0"
    program = tickwork.assemble(source, "rv32")
    assert FFLAGS not in dict(program.assembly.get_step(1).writes)
    assert run_source(f"{source}; frflags s0").registers["s0"] == 0x10
    debugger = Debugger(program)
    debugger.resume().wait()
    assert debugger.evaluate("fflags") == 0x10


def test_preset_rounding_mode_applies_although_the_program_never_sets_one(engine):
    program = tickwork.assemble("li t0, 0x40200000; fmv.w.x f0, t0; fcvt.w.s s0, f0", "rv32")
    results = [program.run(set={"frm": mode}, engine=engine) for mode in (0, 3)]
    assert [result.registers["s0"] for result in results] == [2, 3]


def test_ebreak_pauses_only_the_debugger():
    program = tickwork.assemble("ebreak; li t0, 1; ebreak; li t0, 2", "rv32")
    assert (program.run().status, program.run().registers["t0"]) == ("halted", 2)
    debugger = Debugger(program)
    commands = debugger.resume, debugger.resume, debugger.resume, debugger.reverse
    stops = [(command().wait().reason, debugger.evaluate("steps")) for command in commands]
    assert stops == [("breakpoint", 0), ("breakpoint", 2), ("halted", 4), ("breakpoint", 2)]


@pytest.mark.parametrize("vector_mode", [0, 1])
def test_keyboard_interrupt_enters_the_handler(vector_mode, engine):
    source = f"""
            la t0, handler - 32 * {vector_mode} + {vector_mode}; csrw t0, utvec
            li t0, 0x100; csrw t0, uie; csrsi ustatus, 1
            li s0, 0xffff0000; li t0, 2; sw t0, (s0)
    idle:   wfi; beqz s1, idle
            li a7, 10; ecall
    handler: lw s1, 4(s0); csrr s2, ucause; csrr s3, utval; uret
    """
    registers = tickwork.assemble(source, "rv32").run("k", engine=engine, max_steps=10**5).registers
    assert (registers["s1"], registers["s2"] % 2**32, registers["s3"]) == (ord("k"), 0x80000008, 0x40)


def test_time_registers_hold_the_milliseconds_since_1970():
    registers = run_source("rdtimeh s1; rdtime s0").registers
    year_2020_milliseconds = 1_577_836_800_000
    assert (registers["s1"] << 32) + registers["s0"] % 2**32 > year_2020_milliseconds
