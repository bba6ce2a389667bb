"""Floating-point corner cases, and the delivery of exceptions through coprocessor 0."""

import pytest

import tickwork

MAX_WORD = 2**31 - 1
# Copies Cause, EPC, the bad address and Status to `$s0` to `$s3`, and exits.
HANDLER = """
.ktext 0x80000180
mfc0 $s0, $13; mfc0 $s1, $14; mfc0 $s2, $8; mfc0 $s3, $12
li $v0, 10; syscall
"""


def run_source(source, engine="python", text="", **options):
    """Return the result of running `source` on `engine` with the input `text`. `options` assemble it."""
    return tickwork.assemble(source, machine="mips32", **options).run(text, engine=engine, max_steps=10_000)


@pytest.mark.parametrize("precision", ["s", "d"])
@pytest.mark.parametrize(
    ("dividend", "divisor", "expected"),
    [
        (-5, 2, [-2, -2, -2, -2, -3]),
        (7, 2, [3, 4, 3, 4, 3]),
        (0, 0, [0, *[MAX_WORD] * 4]),
        (-1, 0, [-MAX_WORD - 1, *[MAX_WORD] * 4]),
        (-2147483648, 1, [-MAX_WORD - 1] * 5),
    ],
)
def test_conversions_to_a_word_give_the_results_of_mars(precision, dividend, divisor, expected, engine):
    source = f"li.{precision} $f0, {dividend}; li.{precision} $f2, {divisor}; div.{precision} $f0, $f0, $f2\n"
    for index, stem in enumerate(["cvt", "round", "trunc", "ceil", "floor"]):
        source += f"{stem}.w.{precision} $f4, $f0; mfc1 $s{index}, $f4\n"
    registers = run_source(source, engine).registers
    assert [registers[f"s{index}"] for index in range(5)] == expected


@pytest.mark.parametrize("statement", ["add.d $f0, $f2, $f31", "l.d $f31, ($gp)", "cvt.d.w $f31, $f0"])
def test_double_in_an_odd_register_faults_only_if_it_runs(statement):
    assert "$f31 is odd" in run_source(statement).reason
    assert run_source(f"j end\n{statement}\nend: nop").status == "halted"


def test_double_needs_8_byte_alignment_only_in_the_mars_dialect():
    assert run_source("s.d $f0, 4($gp)").status == "halted"
    assert run_source("s.d $f0, 4($gp)", dialect="mars").status == "fault"


@pytest.mark.parametrize(
    ("statement", "code", "bad_address"),
    [
        ("lh $t0, 1($gp)", 4, 0x1000_8001),
        ("lw $t0, 8($zero)", 4, 8),
        ("sw $t0, 2($gp)", 5, 0x1000_8002),
        ("syscall", 8, 0),
        ("break 3", 9, 0),
        ("add $t0, $sp, $sp", 12, 0),
        ("tlti $zero, 1", 13, 0),
        ("tgeu $sp, $gp", 13, 0),
    ],
)
def test_handler_sees_the_cause_and_the_addresses(statement, code, bad_address, engine):
    registers = run_source(f"nop\n{statement}{HANDLER}", engine).registers
    actual = [registers[name] for name in ("s0", "s1", "s2", "s3")]
    assert actual == [code << 2, 0x0040_0004, bad_address, 0xFF13]


@pytest.mark.parametrize(
    ("mnemonic", "expected"),
    [("teq", "010"), ("tne", "101"), ("tlt", "100"), ("tge", "011"), ("tltu", "000"), ("tgeu", "111")],
)
def test_trap_faults_if_its_comparison_holds(mnemonic, expected):
    for statement in f"{mnemonic} $t0, $zero", f"{mnemonic[:3]}i{mnemonic[3:]} $t0, 0":
        statuses = [run_source(f"li $t0, {value}; {statement}").status for value in (-1, 0, 1)]
        assert statuses == ["fault" if digit == "1" else "halted" for digit in expected]


def test_exception_in_a_delay_slot_reports_the_branch():
    registers = run_source(
        f"nop; j end; break; end: nop{HANDLER}", rules={"delayed-branches": "on"}
    ).registers
    assert (registers["s0"] % 2**32, registers["s1"]) == (0x8000_0000 | 9 << 2, 0x0040_0004)


@pytest.mark.parametrize(("status", "expected"), [(0xFF11, ("halted", 0x100)), (0xFF10, ("limit", 0))])
def test_keyboard_interrupts_only_if_status_enables_it(status, expected, engine):
    source = f"li $t0, {status}; mtc0 $t0, $12; li $t0, 2; sw $t0, 0xffff0000; wait: b wait{HANDLER}"
    result = run_source(source, engine, "x")
    assert (result.status, result.registers["s0"]) == expected


def test_sanitizer_accepts_a_division_before_hi_and_lo_are_written():
    source = "li $t0, 7; li $t1, 2; div $a0, $t0, $t1; li $v0, 1; syscall; mfhi $a0; syscall"
    result = tickwork.assemble(source, machine="mips32").run(sanitize=True)
    assert (result.status, result.output) == ("halted", "31")
