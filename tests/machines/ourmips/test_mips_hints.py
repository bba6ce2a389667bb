"""Code that a hint or a quick fix suggests assembles in every dialect, and computes what MIPS computes."""

import operator
import random
import re

import pytest
from support.quick_fixes import apply_edits, get_errors, get_quick_fixes

import tickwork
from tickwork.machines.ourmips.registers import REGISTER_NAMES

DIALECTS = [None, "philos", "yapjoma"]
REGISTERS = ["t0", "t1", "t2", "zero", "at"]
WORDS = [0, 1, -1, 5, 31, 32, 0x7FFF, 0x8000, 0xFFFF, 0x10000, -0x8000, -0x8001, 100000]
WORDS += [0x7FFFFFFF, -0x80000000, 0x7FFF8000, 0xFFFF8000, 0xFFFFFFFF, 0xDEADBEEF]
SAMPLE_COUNT = 12


def to_unsigned(value):
    return value % 2**32


def to_signed(value):
    return (value + 2**31) % 2**32 - 2**31


def rotate_left(value, count):
    return to_unsigned(value) << count % 32 | to_unsigned(value) >> 32 - count % 32


# For each group of mnemonics: its source operands (register, word, shift count or halfword), and its result.
OPERATIONS = {
    "li": ("w", lambda a: a),
    "mov": ("w", lambda a: a),
    "lui": ("h", lambda a: a << 16),
    "move mv": ("r", lambda a: a),
    "neg negu": ("r", operator.neg),
    "not": ("r", operator.invert),
    "addu": ("rr", operator.add),
    "subu": ("rr", operator.sub),
    "nor": ("rr", lambda a, b: ~(a | b)),
    "nand": ("rr", lambda a, b: ~(a & b)),
    "add addiu": ("rw", operator.add),
    "sub subiu": ("rw", operator.sub),
    "and andi": ("rw", operator.and_),
    "or ori": ("rw", operator.or_),
    "xor xori": ("rw", operator.xor),
    "sll shl": ("rs", operator.lshift),
    "srl shr": ("rs", lambda a, b: to_unsigned(a) >> b),
    "sra": ("rs", operator.rshift),
    "rotr": ("rs", lambda a, b: rotate_left(a, -b)),
    "rotl": ("rs", rotate_left),
    "sllv": ("rr", lambda a, b: a << b % 32),
    "srlv": ("rr", lambda a, b: to_unsigned(a) >> b % 32),
    "srav": ("rr", lambda a, b: a >> b % 32),
}
COMPARISONS = {
    "beq": operator.eq,
    "bne": operator.ne,
    "bgt": operator.gt,
    "blt": operator.lt,
    "bge": operator.ge,
    "ble": operator.le,
}


def generate_operand(generator, kind, registers):
    """Return the text of a random operand of `kind`, and its signed value."""
    if kind == "r":
        name = generator.choice(REGISTERS)
        return f"${name}", registers[name]
    value = generator.choice({"w": WORDS, "s": [0, 1, 16, 31], "h": [0, 1, 0x8000, 0xFFFF]}[kind])
    return generator.choice([str, hex])(value), to_signed(value)


def generate_registers(generator):
    return {name: to_signed(generator.choice(WORDS)) for name in REGISTERS} | {"zero": 0}


def run_suggestion(line, rest, registers, dialect):
    """Run the code that the hint for `line` suggests, and return the hint and the result, or None."""
    source = f"{line}\n{rest}"
    [error] = get_errors(source, "ourmips", dialect=dialect)
    suggestion = re.search(r"write (`\w+ [^`]+`(?:, then `[^`]+`)*)", error.hint)
    if suggestion is None:
        assert not get_quick_fixes(source, "ourmips", dialect=dialect)
        return None
    corrected = "\n".join([*re.findall("`([^`]+)`", suggestion[1]), rest])
    for quick_fix in get_quick_fixes(source, "ourmips", dialect=dialect):
        assert apply_edits(source, [quick_fix]) == corrected
        assert ("overwrites `at`" in quick_fix["title"]) == ("overwrites `at`" in error.hint)
    initial = {name: value for name, value in registers.items() if name != "zero"}
    program = tickwork.assemble(corrected, "ourmips", dialect=dialect)
    return error.hint, program.run(set=initial, seed=1, engine="python", sanitize=False)


def assert_registers(result, expected, hint):
    baseline = tickwork.assemble("systerm", "ourmips").run(seed=1).registers
    expected = (
        dict(baseline)
        | {f"r{REGISTER_NAMES.index(name)}": value for name, value in expected.items()}
        | {"r0": 0}
    )
    for name, value in result.registers.items():
        if name != "r1" or "overwrites `at`" not in hint:
            assert value == expected[name], (name, hint)


@pytest.mark.parametrize(
    ("mnemonic", "kinds", "compute"),
    [(name, *operation) for names, operation in OPERATIONS.items() for name in names.split()],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_suggestion_computes_the_mips_result(mnemonic, kinds, compute):
    generator = random.Random(mnemonic)
    suggestion_count = 0
    for index in range(SAMPLE_COUNT):
        registers = generate_registers(generator)
        destination = generator.choice(REGISTERS)
        texts, values = zip(*(generate_operand(generator, kind, registers) for kind in kinds), strict=True)
        line = f"{mnemonic} ${destination}, {', '.join(texts)}"
        outcome = run_suggestion(line, "systerm", registers, DIALECTS[index % 3])
        if outcome is None:
            assert "$at" in line
            continue
        suggestion_count += 1
        hint, result = outcome
        assert_registers(result, registers | {destination: to_signed(compute(*values))}, hint)
    assert suggestion_count


@pytest.mark.parametrize("kinds", ["rr", "rw", "r"])
@pytest.mark.parametrize("mnemonic", COMPARISONS)
def test_suggested_branch_is_taken_as_in_mips(mnemonic, kinds):
    generator = random.Random(mnemonic + kinds)
    for index in range(SAMPLE_COUNT):
        registers = generate_registers(generator)
        texts, values = zip(*(generate_operand(generator, kind, registers) for kind in kinds), strict=True)
        line = f"{mnemonic}{'z' if kinds == 'r' else ''} {', '.join(texts)}, end"
        rest = 'sysout "not taken"\nend: systerm'
        if mnemonic in ("beq", "bgt") and kinds == "rr":
            continue  # This is valid OurMIPS.
        outcome = run_suggestion(line, rest, registers, DIALECTS[index % 3])
        if outcome is None:
            assert "$at" in line or ", 0," in line
            continue
        hint, result = outcome
        assert (result.output == "") == COMPARISONS[mnemonic](*[*values, 0][:2]), line
        assert_registers(result, registers, hint)


@pytest.mark.parametrize("dialect", DIALECTS)
def test_quick_fixes_translate_a_program_with_calls_and_memory(dialect):
    source = """\
main:   li $a0, 100000
        sw $a0, -4($sp)
        jal sub
        sysout $v0
        systerm
sub:    lw $v0, -0x4($sp)
        sra $v0, $v0, 1
        jr $ra
"""
    corrected = apply_edits(source, get_quick_fixes(source, "ourmips", dialect=dialect))
    assert tickwork.assemble(corrected, "ourmips", dialect=dialect).run().output == "50000\n"
    assert all(line.startswith(("main:", "sub:", " " * 8)) for line in corrected.splitlines())


@pytest.mark.parametrize(
    "line",
    [
        *("slt t0 t1 t2", "sltu t0 t1 t2", "bgtu t0 t1 end", "mul t0 t1 t2", "la t0 end", "sar t0 1"),
        *("lb t0, 0(t1)", "sb t0, 0(t1)", "lw t0, 0x8000(t1)", "lw t0, end(t1)", 'sysout("text")'),
        *("sll t0 t1 32", "li t0 0x100000000", "li t0 end", "li 5 t0", "jalr ra", "sra at t0 1", "j 5"),
        "macro load reg0 const0\nli reg0 const0\nendmacro\nload t0 0xFFFF",
        "alias mask = 0xFFFF\nli t0 mask",
    ],
)
def test_no_replacement_is_offered_where_none_is_exact(line):
    source = f"{line}\nend: systerm"
    assert not get_quick_fixes(source, "ourmips")
    assert all(error.hint and "did you mean" not in error.hint for error in get_errors(source, "ourmips"))


def test_aliases_keep_their_names():
    source = "alias count = t0\nalias size = 10\nli count size\nsysterm"
    assert [edit["text"] for edit in get_quick_fixes(source, "ourmips")] == ["addi zero count size"]


@pytest.mark.parametrize("dialect", DIALECTS)
@pytest.mark.parametrize("number", ["100000", "-40000", "0xDEADBEEF", "0x10000"])
def test_hint_for_a_large_immediate_loads_it(number, dialect):
    [error] = get_errors(f"addi zero t0 {number}", "ourmips", dialect=dialect)
    lines = re.findall(r"`(\w+ [^`]+)`", error.hint)
    result = tickwork.assemble("\n".join([*lines, "systerm"]), "ourmips", dialect=dialect).run()
    assert result.registers["r25"] == to_signed(int(number, 0))


def test_word_of_ones_becomes_minus_one():
    source = "addi zero t0 0xFFFFFFFF\nsysterm"
    assert apply_edits(source, get_quick_fixes(source, "ourmips")) == "addi zero t0 -1\nsysterm"


@pytest.mark.parametrize("line", ["addi zero t0 FFh", "addi zero t0 size", "aliass n = 1", "endmacroo"])
def test_hints_respect_the_dialect(line):
    hints = " ".join(error.hint or "" for error in get_errors(line, "ourmips", dialect="yapjoma"))
    assert not re.search("`0FFh`|`alias`|alias size|`endmacro`", hints)
