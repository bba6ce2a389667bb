"""A run of a failed case pauses at the instruction that prints its first wrong output."""

import pytest
from support.page import execute_command, get_console_text, start_run

# It prints a prompt, and then the input and the two numbers below it, each after a label.
MIPS_SOURCE = """.data
prompt: .asciiz "Enter 1 number: "
label: .asciiz "\\nvalue "
.text
la $a0, prompt
li $v0, 4
syscall
li $v0, 5
syscall
move $s0, $v0
addiu $s1, $s0, -3
next: la $a0, label
li $v0, 4
syscall
move $a0, $s0
li $v0, 1
syscall
addiu $s0, $s0, -1
bne $s0, $s1, next
"""
PROMPT = "Enter 1 number: "

pytestmark = pytest.mark.usefixtures("page_workspace")


def run_case(case_text, name="p.mips", source=MIPS_SOURCE, machine="mips32"):
    spec = f'machine = "{machine}"\n[[case]]\ninput = "2"\n{case_text}\n'
    start_run({name: source, "spec.toml": spec}, test={"spec": "spec.toml", "index": 0})
    return execute_command("resume")


@pytest.mark.parametrize(
    ("case_text", "expected_output"),
    [
        ('compare = "numbers"\noutput = "2 7 0"', f"{PROMPT}\nvalue 2\nvalue "),
        ('compare = "numbers"\noutput = "2 1"', f"{PROMPT}\nvalue 2\nvalue 1\nvalue "),
        (f'compare = "exact"\noutput = "{PROMPT}\\nvalue 2\\nvalue 3"', f"{PROMPT}\nvalue 2\nvalue "),
        ('compare = "after-input"\noutput = "value 2\\nresult 1\\nvalue 0"', f"{PROMPT}\nvalue 2"),
        ('compare = "exact"\noutput = "Type a number"', ""),
    ],
)
def test_run_pauses_before_the_first_wrong_output(case_text, expected_output):
    view = run_case(case_text)
    assert (view["status"], get_console_text(view).replace("\n", "")) == (
        "paused",
        expected_output.replace("\n", ""),
    )
    assert "first output that the case does not expect" in view["message"]
    assert len(get_console_text(execute_command("step_instruction"))) > len(get_console_text(view))
    assert execute_command("resume")["status"] == "halted"


def test_run_of_a_word_addressed_machine_pauses_too():
    source = "sysin t0\nsysout t0\naddi t0 t0 1\nsysout t0\nsysout t0\nsysterm\n"
    view = run_case('output = "2\\n4\\n3"', "p.ourMIPS", source, "ourmips")
    assert (view["status"], view["step"]) == ("paused", "3")
    assert view["message"].endswith(': "3"')


@pytest.mark.parametrize(
    "case_text",
    [
        'compare = "numbers"\noutput = "2 1 0"',
        'compare = "numbers"\noutput = "2 1 0 -1"',
        'compare = "numbers"\noutput = "2 7 0"\nhidden = true',
    ],
)
def test_run_ends_if_no_output_is_wrong_or_the_case_is_hidden(case_text):
    assert run_case(case_text)["status"] == "halted"
