"""The pseudo-instructions compute what their manual says, and each dialect accepts only its own forms."""

import operator

import pytest

import tickwork

IMMEDIATES = [0, 1, -1, 32767, 32768, -32768, -32769, 65535, 65536, 0x12348765, 0x7FFFFFFE]
ORDERS = {"lt": operator.lt, "le": operator.le, "gt": operator.gt, "ge": operator.ge}


def run_source(source, **options):
    """Return the result of running `source`, assembled with `options`."""
    return tickwork.assemble(source, machine="mips32", **options).run(engine="python")


def count_instructions(source, **rules):
    """Return the number of basic instructions that `source` expands to under `rules`."""
    return len(tickwork.assemble(source, machine="mips32", rules=rules).show("hex").split())


@pytest.mark.parametrize("suffix", ["", "u"])
@pytest.mark.parametrize("order", ORDERS)
def test_branch_compares_with_an_immediate_of_each_width(order, suffix):
    pairs = [(immediate + offset, immediate) for immediate in IMMEDIATES for offset in (-1, 0, 1)]
    source = "li $v0, 1\n" + "".join(
        f"li $t0, {a}; li $a0, 1; b{order}{suffix} $t0, {b}, 1f; li $a0, 0; 1: syscall\n" for a, b in pairs
    )
    if suffix:
        pairs = [(a % 2**32, b % 2**32) for a, b in pairs]
    assert run_source(source).output == "".join(str(int(ORDERS[order](a, b))) for a, b in pairs)


@pytest.mark.parametrize(
    ("statements", "expected"),
    [
        ("addu $t0, 5", 17),
        ("addi $t0, -5", 7),
        ("subu $t0, 0x10000", 12 - 0x10000),
        ("and $t0, $t0, -8", 8),
        ("or $t0, 0x10000", 0x1000C),
        ("nor $t0, $t0, 3", ~15),
        ("slt $t0, $t0, 13", 1),
        ("sltu $t0, 0x80000000", 1),
        ("sllv $t0, $t0, 2", 48),
        ("li $t1, 34; sra $t0, $t0, $t1", 3),
        ("la $t1, 1f; j $t1; li $t0, 0; 1: nop", 12),
        ("bal 1f; 1: subu $t0, $ra, 0x400000", 8),
        ("li.s $f1, -2; mfc1 $t0, $f1", -0x4000_0000),
        ("li.d $f2, 0.1; mfc1.d $t0, $f2; xor $t0, $t0, $t1", (0x9999999A ^ 0x3FB99999) - 2**32),
    ],
)
def test_spim_form_is_accepted_except_in_the_mars_dialect(statements, expected):
    source = "li $t0, 12\n" + statements.replace("; ", "\n").replace("1f", "next").replace("1:", "next:")
    assert run_source(source).registers["t0"] == expected
    assert run_source(f"main: {source}", dialect="spim").registers["t0"] == expected
    with pytest.raises(tickwork.AssemblyError):
        run_source(source, dialect="mars")


@pytest.mark.parametrize("statement", ["subi $t0, $t0, 1", "mulu $t0, $t0, $t0", "addi $t0, $t0, 70000"])
def test_mars_form_is_rejected_in_the_spim_dialect(statement):
    assert run_source(statement, dialect="mars").status == "halted"
    with pytest.raises(tickwork.AssemblyError):
        run_source(f"main: {statement}", dialect="spim")


@pytest.mark.parametrize("setting", ["off", "on"])
@pytest.mark.parametrize(
    ("mnemonic", "operand", "expected"),
    [
        ("div", 7, 10_000),
        ("remu", 9, 7),
        ("mulo", -2, -140_000),
        ("mulou", 60_000, 4_200_000_000 - 2**32),
        ("rem", 0, "division by zero"),
        ("mulo", 60_000, "overflow"),
        ("mulou", 70_000, "overflow"),
    ],
)
def test_checked_operation_faults_only_if_its_check_fails(mnemonic, operand, expected, setting):
    source = f"li $t1, 70000; li $t2, {operand}; {mnemonic} $t0, $t1, $t2"
    result = run_source(source, rules={"delayed-branches": setting})
    if isinstance(expected, str):
        assert result.status == "fault"
        assert expected in result.reason
    else:
        assert (result.status, result.registers["t0"]) == ("halted", expected)


@pytest.mark.parametrize("statement", ["la $t0, item", "lw $t0, item", "s.d $f0, item($t1)"])
def test_label_is_an_immediate_in_a_compact_layout(statement):
    source = f".data\nitem: .word 0\n.text\n{statement}"
    assert count_instructions(source, memory="text-at-zero") == 1 < count_instructions(source)
