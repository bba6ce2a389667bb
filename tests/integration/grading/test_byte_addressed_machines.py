"""The grader on MIPS32 and RV32: detection, several files, memory, prompts, rules and replay."""

import shlex
import subprocess
import sys

import pytest
from support.risc_grading import EXIT, READ_TWO, grade_class, grade_source, print_items, write_files

from tickwork import UsageError, grading
from tickwork.grading.specs.exporter import format_spec

ANSWER_SPEC = '[[case]]\noutput = "42"'
MIPS_ANSWER = "main: li $a0, 42\nli $v0, 1\nsyscall\n" + EXIT
RV32_ANSWER = "main: li a0, 42\nli a7, 1\necall\nli a7, 10\necall\n"
MAIN_WITH_CALL = ".globl main\nmain: jal answer\n" + print_items("$v0") + EXIT
LIBRARY = ".globl answer\nanswer: li $v0, 42\njr $ra\n"
SUM = "add $t2, $t0, $t1\n"
SUM_SPEC = 'compare = "numbers"\n[[case]]\ninput = "12 18"\noutput = [30]'


def get_statuses(rows):
    return {student: row.status for student, row in rows.items()}


@pytest.mark.parametrize("extension", ["asm", "s", "S"])
def test_machine_is_inferred_from_content(tmp_path, extension):
    sources = {"anna": RV32_ANSWER, "bob": RV32_ANSWER.replace("42", "41"), "carl": MIPS_ANSWER}
    files = {f"class/{name}.{extension}": source for name, source in sources.items()}
    rows = grade_class(tmp_path, ANSWER_SPEC, files)
    assert get_statuses(rows) == {"anna": "passed", "bob": "failed", "carl": "refused"}
    assert "--machine rv32" in rows["bob"].cases[0].replay


def test_files_are_linked_and_included_only_within_a_submission(tmp_path):
    files = {
        "class/anna/main.asm": MAIN_WITH_CALL,
        "class/anna/answer.asm": LIBRARY,
        "class/bob/main.asm": MAIN_WITH_CALL + '.include "lib\\\\functions.asm"',
        "class/bob/lib/functions.asm": "answer: li $v0, 42\njr $ra\n",
        "class/carl/main.asm": MAIN_WITH_CALL + '.include "../anna/answer.asm"',
        "class/dora/main.asm": MAIN_WITH_CALL,
        "class/emil/main.asm": f'.include "{tmp_path}/class/anna/answer.asm"\n' + MAIN_WITH_CALL,
    }
    assert get_statuses(grade_class(tmp_path, f'machine = "mips32"\n{ANSWER_SPEC}', files)) == {
        "anna": "passed",
        "bob": "passed",
        "carl": "invalid",
        "dora": "invalid",
        "emil": "invalid",
    }
    assert grading.grade(tmp_path / "spec.toml", tmp_path / "class/anna/main.asm", jobs=1).passed


def test_classmate_in_the_same_directory_cannot_be_included(tmp_path):
    files = {"class/anna.asm": MIPS_ANSWER.removeprefix("main:"), "class/bob.asm": '.include "anna.asm"'}
    rows = grade_class(tmp_path, f'machine = "mips32"\n{ANSWER_SPEC}', files)
    assert get_statuses(rows) == {"anna": "passed", "bob": "invalid"}


@pytest.mark.parametrize("name", ["t0", "'$t0'", "'$8'"])
def test_register_spellings(name):
    [outcome] = grade_source(
        f"[[case]]\nset = {{ {name} = 5 }}\nregisters = {{ {name} = 6 }}", "addi $t0, $t0, 1"
    )
    assert outcome.passed


SWAP = (
    ".data\npad: .word 0\npair: .space 8\n.text\nla $a0, pair\nlw $t0, ($a0)\nlw $t1, 4($a0)\nsw $t1, ($a0)\n"
)


@pytest.mark.parametrize("location", ["pair", "0x10010004", "'pad+4'"])
def test_words_step_by_four(location):
    source = (
        SWAP.replace("pad: .word 0\npair: .space 8", "pad: .space 12\n.eqv pair pad+4")
        if "+" in location
        else SWAP
    )
    spec = f"[[case]]\nmemory = {{ {location} = [1, 2] }}\nwords = {{ {location} = [2, 1] }}"
    assert grade_source(spec, source + "sw $t0, 4($a0)")[0].passed
    assert "expected 1, but got 2" in grade_source(spec, source)[0].message


def test_missing_or_short_label_fails():
    spec = "[[case]]\nmemory = { pair = [1, 2, 3] }\nexit_code = 0"
    assert "reserves 2 there" in grade_source(spec, SWAP)[0].message
    assert "no data label `pair`" in grade_source(spec, EXIT)[0].message


def test_export_keeps_labels_and_settings():
    text = """reference = "r.asm"
    [[case]]
    generate = 2
    memory = { pair = "2 of 0..99" }
    check = ["pair", "0x10010000..0x10010008", "exit_code"]
    arguments = ["a b"]
    dcache = { size = 64 }
    pipeline = true
    sanitize = true
    """
    spec = grading.read_spec(text, files={"r.asm": SWAP.encode()})
    assert grading.read_spec(format_spec(spec)).cases == spec.cases
    assert list(spec.cases[0].expected["words"]) == [0x10010000, 0x10010004, 0x10010008]


def test_undefined_values_matter_only_with_sanitize():
    source = "addi $t0, $t0, 42\n" + print_items("$t0")
    assert grade_source(ANSWER_SPEC, source)[0].passed
    assert "never written" in grade_source(f"sanitize = true\n{ANSWER_SPEC}", source)[0].message


def test_check_calls():
    source = MAIN_WITH_CALL + "answer: li $s0, 42\nmove $v0, $s0\njr $ra"
    assert grade_source(ANSWER_SPEC, source)[0].passed
    assert "$s0 changed" in grade_source(f"check_calls = true\n{ANSWER_SPEC}", source)[0].message


def test_arguments_exit_code_and_virtual_clock():
    source = "move $t0, $a0\nli $a0, 3600000\nli $v0, 32\nsyscall\nmove $a0, $t0\nli $v0, 17\nsyscall"
    outcomes = grade_source('exit_code = 2\n[[case]]\narguments = ["a", "b"]\n[[case]]', source)
    assert [outcome.message for outcome in outcomes] == ["", "the exit code: expected 2, but got 0"]


@pytest.mark.parametrize(
    ("prompt", "items", "passes"),
    [
        ("Enter 2 numbers: ", ["$t2"], True),
        ("", ["The sum is", "$t2"], True),
        ("", ["The sum of ", "$t0", " and ", "$t1", " is ", "$t2", "."], True),
        ("", ["$t0", " + ", "$t1", " = ", "$t2"], True),
        ("", ["Sum of the 2 numbers: ", "$t2"], True),
        ("", ["The sum is 30"], True),
        ("Enter 30 numbers: ", [], False),
        ("", ["$t2", " ", "$t2"], False),
        ("", ["$t0", " ", "$t1", " ", "$t2"], False),
        ("", ["-", "$t2"], False),
        ("", ["The sum is ", "$t1"], False),
    ],
)
def test_numbers_among_prompts(prompt, items, passes):
    [outcome] = grade_source(SUM_SPEC, print_items(prompt) + READ_TWO + SUM + print_items(*items))
    assert outcome.passed == passes
    assert outcome.passed == (not outcome.message)


def test_reference_supplies_only_its_results():
    reference = print_items("Enter 2 numbers: ") + READ_TWO + SUM
    reference += print_items("The sum of ", "$t0", " and ", "$t1", " is ", "$t2")
    text = 'reference = "r.asm"\ncompare = "numbers"\n[[case]]\ninput = "12 18"'
    assert grading.read_spec(text, files={"r.asm": reference.encode()}).cases[0].expected == {
        "output": "30\n"
    }


@pytest.mark.parametrize(("value", "passes"), [("3.0500002", True), ("3.5", False)])
def test_floats_are_compared_with_a_tolerance(value, passes):
    source = f".data\nx: .float {value}\n.text\nl.s $f12, x\nli $v0, 2\nsyscall"
    assert grade_source('[[case]]\ncompare = "numbers"\noutput = "3.05"', source)[0].passed == passes


def test_after_input_ignores_prompts():
    spec = '[[case]]\ncompare = "after-input"\ninput = "1 2"\noutput = "yes"'
    assert grade_source(spec, print_items("Numbers? ") + READ_TWO + print_items("\\nyes\\n"))[0].passed
    assert not grade_source(spec, print_items("yes") + READ_TWO + print_items("no"))[0].passed


@pytest.mark.parametrize(
    ("machine", "name", "statement", "is_refused"),
    [
        ("mips32", "div", "rem $t0, $t1, $t2", True),
        ("mips32", "mult", "nop\n.word 0x01090018", True),
        ("mips32", "blt", "x: blt $t0, $t1, x", True),
        ("mips32", "pseudo-instructions", "add $t0, $t0, 5", True),
        ("mips32", "pseudo-instructions", "addi $t0, $t0, 5\nnop", False),
        ("mips32", "sll", "nop", False),
        ("rv32", "addi", "li t0, 5", False),
        ("rv32", "sub", "neg t0, t1", True),
    ],
)
def test_forbid(machine, name, statement, is_refused):
    [outcome] = grade_source(f'forbid = ["{name}"]\n[[case]]\nexit_code = 0', statement, machine)
    assert (outcome.status == "refused") == is_refused


@pytest.mark.parametrize(
    ("machine", "case", "message"),
    [
        ("mips32", "words = { 0x10010001 = 1 }", "multiple of 4"),
        ("ourmips", "words = { array = 1 }", "no data labels"),
        ("ourmips", "exit_code = 1", "means nothing"),
        ("stack", "output = 1\ndcache = true", "means nothing"),
        ("rv32", 'output = 1\ndcache = "size=3"', "size"),
    ],
)
def test_invalid_specs(machine, case, message):
    with pytest.raises(UsageError, match=message):
        grading.read_spec(f'machine = "{machine}"\n[[case]]\n{case}')


def test_replay_command_reproduces_the_case(tmp_path):
    spec = """machine = "mips32"
    dialect = "mars"
    [[case]]
    arguments = ["-x"]
    pipeline = true
    set = { "$t3" = 1 }
    memory = { pair = [1, 2] }
    words = { pair = [2, 1] }
    """
    write_files(tmp_path, {"class/anna/answer.asm": LIBRARY})
    rows = grade_class(tmp_path, spec, {"class/anna/main.asm": "main: jal answer\n" + SWAP + EXIT})
    arguments = shlex.split(rows["anna"].cases[0].replay)
    process = subprocess.run([sys.executable, "-m", *arguments], capture_output=True, text=True, check=True)
    assert process.stdout.endswith("[0x10010004] = 2\n[0x10010008] = 2\n")
