"""Exercises beyond whole programs: functions, drivers, requirements, efficiency, and hidden cases."""

import pytest
from support.risc_grading import EXIT, grade_class, grade_source, print_items

from tickwork import UsageError, grading
from tickwork.grading.reports.feedback import format_feedback
from tickwork.grading.specs.exporter import format_spec

SUM_SPEC = 'call = "sum"\n[[case]]\nargs = [[3, 4, -2], { length_of = 1 }]\nreturns = 5\n'
SUM = """sum: li $v0, 0
loop: beqz $a1, done
lw $t0, ($a0)
add $v0, $v0, $t0
addi $a0, $a0, 4
addi $a1, $a1, -1
j loop
done: jr $ra
"""
RECURSIVE = {
    "mips32": "f: li $v0, 0\nbeqz $a0, e\naddi $sp, $sp, -4\nsw $ra, ($sp)\naddi $a0, $a0, -1\njal f\n"
    "addi $v0, $v0, 2\nlw $ra, ($sp)\naddi $sp, $sp, 4\ne: jr $ra",
    "rv32": "f: beqz a0, e\naddi sp, sp, -4\nsw ra, (sp)\naddi a0, a0, -1\ncall f\naddi a0, a0, 2\n"
    "lw ra, (sp)\naddi sp, sp, 4\ne: ret",
    "ourmips": "f: addi zero v0 0\nbeq a0 zero e\nsto sp ra 0\nsubi sp sp 1\nsubi a0 a0 1\nldpc ra\n"
    "addi ra ra 3\njmp f\naddi v0 v0 2\naddi sp sp 1\nldd sp ra 0\ne: stpc ra",
    "stack": "f: dup\njz e\npush -1\nadd\ncall f\npush 2\nadd\ne: ret",
}
DIRECT = {
    "mips32": "f: add $v0, $a0, $a0\njr $ra\ndead: jal dead",
    "rv32": "f: add a0, a0, a0\nret",
    "ourmips": "f: add a0 a0 v0\nstpc ra",
    "stack": "f: dup\nadd\nret",
    "nip": "function f\nadd arg, arg, arg\nend",
}
DOUBLE_SPEC = '[[case]]\ncall = "f"\nargs = [3]\nreturns = 6'


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (SUM, ""),
        ("main: j main\n" + SUM, ""),
        ("main: li $v0, 5\njr $ra", "no function `sum`"),
        (SUM.replace("li $v0, 0", "nop"), "the returned value: expected 5"),
        (SUM.replace("$t0", "$s0"), "`$s0` changed"),
        (SUM.replace("done:", "done: addi $sp, $sp, -4\n"), "`$sp` changed by -4"),
        (SUM.replace("jr $ra", "nop"), "must return"),
        (SUM.replace("jr $ra", EXIT), "must return"),
        (SUM.replace("beqz", "bltz").replace("add $v0", "addu $v0"), "expected 5"),
        (SUM.replace("done:", "done: sw $zero, ($a0)\n"), "past the end of argument 1"),
        (SUM.replace("done:", "done: sw $zero, 16($sp)\n"), "frame of its caller"),
    ],
)
def test_function_must_return_and_keep_the_convention(source, message):
    [outcome] = grade_source(SUM_SPEC, source)
    assert outcome.passed == (not message)
    assert message.replace("`$", "").replace("`", "") in outcome.message.replace("$", "").replace("`", "")


@pytest.mark.parametrize("machine", DIRECT)
def test_call_on_all_machines(machine):
    assert grade_source(DOUBLE_SPEC, DIRECT[machine], machine)[0].passed
    assert grade_source(DOUBLE_SPEC.replace("6", "7"), DIRECT[machine], machine)[0].status == "wrong"
    assert (
        grade_source(f'require = ["recursion"]\n{DOUBLE_SPEC}', DIRECT[machine], machine)[0].status
        == "refused"
    )


@pytest.mark.parametrize("machine", RECURSIVE)
def test_required_recursion(machine):
    [outcome] = grade_source(f'require = ["recursion"]\n{DOUBLE_SPEC}', RECURSIVE[machine], machine, "native")
    assert outcome.passed, outcome.message


def test_required_instruction_must_run():
    spec = f'require = ["sll"]\n{DOUBLE_SPEC}'
    assert grade_source(spec, "f: sll $v0, $a0, 1\njr $ra")[0].passed
    assert grade_source(spec, DIRECT["mips32"] + "\nsll $t0, $t0, 1")[0].status == "refused"


@pytest.mark.parametrize(
    ("machine", "case", "source"),
    [
        ("mips32", "args = [1.5, 2.0]\nreturns = 3.5", "f: add.s $f0, $f12, $f14\njr $ra"),
        (
            "mips32",
            "args = [{ double = 0.1 }]\nreturns = { double = 0.2 }",
            "f: add.d $f0, $f12, $f12\njr $ra",
        ),
        ("rv32", "args = [[0.5, 2.0], 1.0]\nreturns = 3.0", "f: flw ft0, 4(a0)\nfadd.s fa0, fa0, ft0\nret"),
        ("mips32", "args = [1, 2, 3, 4, 5]\nreturns = 5", "f: lw $v0, 16($sp)\njr $ra"),
        ("rv32", 'args = ["abc"]\nreturns = "a"\nargs_after = { 1 = "a" }', "f: sb zero, 1(a0)\nret"),
        ("ourmips", 'args = [7]\nreturns = 7\nconvention = { args = ["t0"], result = "t0" }', "f: stpc ra"),
        ("stack", 'args = [1, "a"]\nreturns = "a"', "f: swap\ndrop\nret"),
    ],
)
def test_argument_types(machine, case, source):
    text = f'machine = "{machine}"\n[[case]]\ncall = "f"\n{case}'
    [outcome] = grade_source(text.partition("\n")[2], source, machine)
    assert outcome.passed, outcome.message
    spec = grading.read_spec(text)
    assert grading.read_spec(format_spec(spec)).cases == spec.cases


def test_driver_has_its_own_labels():
    driver = ".globl main\nmain: li $a0, 21\nloop: jal f\nmul $t0, $v0, 1\n" + print_items("$t0") + EXIT
    spec = 'driver = "d.asm"\nforbid = ["mul"]\nmax_instructions = 4\n[[case]]\noutput = "42"'
    assert grade_source(spec, ".globl main\nmain: loop: j loop\n" + DIRECT["mips32"], d_asm=driver)[0].passed
    assert grade_source(spec, "main: " + print_items("42") + EXIT, d_asm=driver)[0].status == "invalid"


def test_efficiency_bands_and_partial_credit():
    spec = 'reference = "r.asm"\nefficiency = [{ steps = "1x", points = 2 }, { cycles = "9x", points = 1 }]\n'
    [fast], [slow] = (
        grade_source(spec + DOUBLE_SPEC, sources["mips32"], r_asm=DIRECT["mips32"])
        for sources in (DIRECT, {"mips32": "f: nop\nadd $v0, $a0, $a0\njr $ra"})
    )
    assert (fast.points, slow.points, slow.status) == (3, 2, "inefficient")
    [outcome] = grade_source(
        "[[case]]\npoints = 4\npartial = true\nregisters = { t0 = 1, t1 = 2 }", "li $t0, 1"
    )
    assert (outcome.points, outcome.status) == (2, "partial")


def test_register_machine_halting_rules():
    assert grade_source("[[case]]\nhalts = false", "L0: R0+ -> L0", "register")[0].passed
    assert grade_source("[[case]]\nhalts = false", "L0: HALT", "register")[0].status == "wrong"
    case = "[[case]]\nregisters = { r0 = 1 }"
    assert grade_source(case, "L0: R0+ -> L7", "register")[0].status == "fault"
    assert grade_source(f"erroneous_halt = true\n{case}", "L0: R0+ -> L7", "register")[0].passed
    assert grade_source(f'forbid = "gadgets"\n{case}', "add(r1, r0)\nhalt", "register")[0].status == "refused"


def test_files_and_bitmaps():
    source = (
        '.data\nname: .asciiz "o.txt"\n.text\nla $a0, name\nli $a1, 1\nli $v0, 13\nsyscall\nmove $a0, $v0\n'
        "la $a1, name\nli $a2, 3\nli $v0, 15\nsyscall\nli $t0, 255\nsw $t0, 4($gp)"
    )
    spec = 'reference = "r.asm"\n[[case]]\ncheck = ["files", "bitmap"]\n'
    spec += "bitmap = { base = 0x10008000, width = 2, height = 2 }"
    assert grade_source(spec, source, r_asm=source)[0].passed
    assert "`o.txt`, line 1" in grade_source(spec, source.replace("a2, 3", "a2, 2"), r_asm=source)[0].message
    assert "cell (1, 0)" in grade_source(spec, source.replace("255", "1"), r_asm=source)[0].message
    parsed = grading.read_spec(spec, files={"r.asm": source.encode()})
    assert grading.read_spec(format_spec(parsed)).cases == parsed.cases


def test_generators():
    text = """output = ""
    [[case]]
    generate = 5
    input = [{ length = "2..4", characters = "a-c" }, { length = "1..3", of = "7..7", counted = true }]
    set = { r1 = { encode = "list", of = "2 of 0..0" } }
    """
    for case in grading.read_spec(text).cases:
        word, count, *items = case.input.split()
        assert set(word) <= set("abc")
        assert items == ["7"] * int(count)
        assert case.set == {"r1": 3}


def test_hidden_cases_reach_neither_the_export_nor_the_feedback(tmp_path):
    spec = """reference = "solution.asm"
    call = "sum"
    [[case]]
    generate = 2
    args = [{ length = "1..5", of = "1..9" }, { length_of = 1 }]
    [[case]]
    name = "secret"
    hidden = true
    hint = "try negative numbers"
    args = [[-77], 1]
    """
    files = {
        "solution.asm": SUM,
        "class/anna.asm": ".globl sum\n" + SUM,
        "class/bob.asm": SUM.replace("lw", "lbu"),
    }
    rows = grade_class(tmp_path, spec, files)
    assert (rows["anna"].points, rows["bob"].points) == (3, 2)
    parsed = grading.load_spec(tmp_path / "spec.toml")
    grading.export(parsed, tmp_path / "students.toml")
    feedback = format_feedback(parsed, rows["bob"])
    assert "try negative numbers" in feedback
    for text in (feedback.replace(str(tmp_path), ""), (tmp_path / "students.toml").read_text()):
        assert "secret" not in text
        assert "77" not in text
    assert grading.load_spec(tmp_path / "students.toml").cases == parsed.cases[:2]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('machine = "mips32"\n[[case]]\nreturns = 1', "name it"),
        ('machine = "stack"\n[[case]]\ncall = "f"\nargs = [1.5]\nreturns = 1', "no float"),
        ('machine = "rv32"\n[[case]]\ncall = "f"\nargs = [1]\nargs_after = { 1 = [1] }', "no string or list"),
        ('[[case]]\noutput = 1\nefficiency = [{ steps = "2x", points = 1 }]', "needs a `reference`"),
        ("[[case]]\nhalts = false\noutput = 1", "has no result"),
        ('[[case]]\noutput = 1\nfiles = { "../x" = "" }', "file name"),
    ],
)
def test_invalid_specs(text, message):
    with pytest.raises(UsageError, match=message):
        grading.read_spec(text)


def test_version_1_input_keeps_its_meaning():
    [case] = grading.read_spec(
        'version = 1\n[[case]]\ngenerate = 1\ninput = "3..3 of 7..7"\noutput = 1'
    ).cases
    assert (case.input, case.points, case.max_steps) == ("3 of 7", 1, 1_000_000)


def test_ourmips_driver():
    driver = "addi zero a0 3\nldpc ra\naddi ra ra 3\njmp f\njmp e\nsysout zero\ne: sysout v0\nsysterm"
    spec = 'driver = "d.ourMIPS"\n[[case]]\noutput = "6"'
    [outcome] = grade_source(spec, "systerm\n" + RECURSIVE["ourmips"], "ourmips", d_ourMIPS=driver)
    assert outcome.passed, outcome.message
    [outcome] = grade_source(spec, 'sysout "6"\nsysterm', "ourmips", d_ourMIPS=driver)
    assert "no function `f`" in outcome.message
