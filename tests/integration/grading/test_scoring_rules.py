"""The rules that decide whether a case passes, and what its feedback says."""

import pytest

import tickwork
from tickwork import grading
from tickwork.grading.reports.feedback import format_failure
from tickwork.grading.reports.replay import ReplayFormatter
from tickwork.grading.specs.exporter import format_spec

EXTENSIONS = {"ourmips": "ourMIPS", "register": "rm", "stack": "asm", "nip": "nip"}
ECHO_CASE = '[[case]]\ninput = "600"\noutput = "600"'
XOR_SWAP = "sysin a0; xor a0 t0 a0; xor a0 t0 t0; xor a0 t0 a0; sysout t0; systerm"


def encode_source(source):
    return source.replace("; ", "\n").encode()


def read_spec(text, machine="ourmips", reference=None):
    name = f"reference.{EXTENSIONS[machine]}"
    if reference is None:
        return grading.read_spec(text, machine=machine)
    return grading.read_spec(f'reference = "{name}"\n{text}', files={name: encode_source(reference)})


def grade_case(spec, source, index=0, engine="auto"):
    name = f"p.{EXTENSIONS[spec.machine]}"
    return grading.Attempt(spec, name, {name: encode_source(source)}, engine).grade(spec.cases[index])


def create_nip_program(statements):
    return f"include standard; function main; {statements}; end"


@pytest.mark.parametrize(
    "source",
    [
        XOR_SWAP,
        "sysin a0; beq t0 zero on; on: sysout a0; systerm",
        "sysin a0; add a0 t0 a0; sub a0 t0 a0; sysout a0; systerm",
        "sysin a0; ldd zero t0 9; ldd zero t1 9; bneq t0 t1 end; sysout a0; end: systerm",
        "sysin a0; sto t0 a0 0; ldd t0 a1 0; sysout a1; systerm",
    ],
)
def test_result_that_no_uninitialized_value_changes_passes(source, engine):
    assert grade_case(read_spec(ECHO_CASE), source, engine=engine).message == ""


@pytest.mark.parametrize(
    "skip_condition",
    [
        "beq t0 zero end",
        "beq t0 a0 end",
        "beq t0 t1 end",
        "addi t0 t0 77; beq t0 a0 end",
        "sub sp t0 t0; beq a0 t0 end",
        "shri t0 t0 4; beq t0 a0 end",
        "xor t0 sp t0; beq t0 a0 end",
        "bgt t0 a0 on; subi a0 t1 3; bgt t0 t1 end",
        "addi t0 t0 1; bo end",
        "beq t0 zero next; next: beq t0 a0 end",
        "bneq t0 a0 on; addi a0 t2 9; beq t1 t2 end",
        "ldd zero t0 9; beq t0 a0 end",
        "ldd zero t0 9; ldd zero t1 10; or t0 t1 t0; beq t0 zero end",
        "ldd zero t0 9; shri t0 t0 1; sto zero t0 5; ldd zero t0 5; beq t0 a0 end",
        "sto zero a0 300; sto t0 zero 0; ldd zero a0 300",
        "addi zero t1 99; l: bgt t3 t1 m; m: subi t1 t1 1; bgt t1 zero l; beq t0 a0 end",
    ],
)
def test_result_that_some_initial_contents_change_fails(skip_condition):
    source = f"sysin a0; {skip_condition}; on: sysout a0; end: systerm"
    outcome = grade_case(read_spec(ECHO_CASE), source)
    assert outcome.status == "fault"
    assert "was never written" in outcome.summary
    assert "\nfor example, if " in outcome.message


def test_every_engine_finds_the_same_counterexample(engine):
    outcome = grade_case(
        read_spec(ECHO_CASE), "sysin a0; beq t0 a0 end; sysout a0; end: systerm", engine=engine
    )
    expected = 'for example, if `t0` starts as 600: output, line 1: expected "600", but got nothing'
    assert outcome.message.splitlines()[-1] == expected


def test_wrong_answer_is_not_blamed_on_a_false_positive():
    spec = read_spec('[[case]]\ninput = "6"\noutput = "7"')
    outcome = grade_case(spec, XOR_SWAP)
    assert (outcome.status, outcome.message) == ("wrong", 'output, line 1: expected "7", but got "6"')
    assert "--sanitize" not in ReplayFormatter(spec).format_command("p.ourMIPS", spec.cases[0], outcome)


def test_expected_register_and_reference_may_come_from_an_xor_swap():
    spec = read_spec('[[case]]\ninput = "6"\ncheck = ["output", "t0"]', reference=XOR_SWAP)
    assert spec.cases[0].expected == {"output": "6\n", "registers": {"t0": 6}}
    assert grade_case(spec, XOR_SWAP.replace("sysout t0", 'sysout "6"')).passed


def test_reference_must_not_depend_on_uninitialized_values():
    with pytest.raises(tickwork.UsageError, match=r"the reference fails it.*`t0` was never written"):
        read_spec("[[case]]", reference="beq t0 zero end; sysout zero; end: systerm")


def test_sanitize_key_switches_the_check_off_and_is_exported():
    spec = read_spec(f"sanitize = false\n{ECHO_CASE}\n{ECHO_CASE}\nsanitize = true")
    source = "sysin a0; beq t0 zero end; sysout a0; end: systerm"
    assert [grade_case(spec, source, index).passed for index in (0, 1)] == [True, False]
    assert [case.sanitize for case in grading.read_spec(format_spec(spec)).cases] == [False, True]
    with pytest.raises(tickwork.UsageError, match="`sanitize`: expected `true` or `false`"):
        read_spec(f'sanitize = "no"\n{ECHO_CASE}')


@pytest.mark.parametrize(
    ("machine", "name", "source", "is_refused"),
    [
        ("stack", "call", "call f; f: ret", True),
        ("stack", "call", "[:call_to, :f, :label, :f, :return]", True),
        ("stack", "call", "push f; call; f: ret", True),
        ("stack", "call_to", "CALL f; f: ret", True),
        ("stack", "call_to", "push f; call; f: ret", False),
        ("stack", ":multiply", "push 1; dup; mul", True),
        ("stack", "return", "ret", True),
        ("stack", "int", "push 1; int 0", True),
        ("stack", ":int, 0", "[:push, 1, :int, 0]", True),
        ("stack", "int 1", "push 1; int 0", False),
        ("ourmips", "sysout", 'SYSOUT "a"; systerm', True),
        ("ourmips", "add", "addi zero t0 1; systerm", False),
        ("register", "copy", "macro m(a); COPY(a, r2); endmacro; m(r1); halt", True),
        ("register", "add", "multiply(r1, r2, r0); halt", False),
        ("register", "-", "multiply(r1, r2, r0); halt", False),
        ("nip", "mul", create_nip_program("MUL.4 1, 2, arg"), True),
        ("nip", "ret", create_nip_program("ret 1"), True),
        ("nip", "store", create_nip_program("ret 1"), False),
        ("nip", "integer_text", create_nip_program("apply print_line, 5, arg"), False),
        ("nip", "integer_text", create_nip_program("store Integer_Text, arg"), True),
        ("nip", "length", create_nip_program("slot f = length; apply f, 0, arg"), True),
        ("nip", "length", create_nip_program("slot length; store 1, length"), False),
        ("nip", "length", create_nip_program("apply length, 0, arg; end; function length; ret 1"), False),
    ],
)
def test_forbid_covers_every_spelling_of_what_the_student_wrote(machine, name, source, is_refused):
    outcome = grade_case(read_spec(f'forbid = ["{name}"]\n[[case]]\noutput = ""', machine), source)
    assert outcome.status != "invalid"
    assert (outcome.status == "refused") == is_refused
    assert (f"`{name}` is not allowed" in outcome.message) == is_refused


def create_dialog(*pieces):
    """Return a NIP program that prints each piece, and reads a line between any two."""
    statements = [f'apply print, "{piece}", arg' for piece in pieces]
    return create_nip_program("; apply read_line, 0, arg; ".join(statements))


@pytest.mark.parametrize(
    ("expected", "pieces", "message"),
    [
        ("6", ["Enter 2 numbers\\n", "", "gcd = 6"], ""),
        ("6", ["Number 1: ", "Number 2: ", "gcd = 6\\n"], ""),
        ("2 4", ["Number 1: ", "is 2\\nNumber 2: ", "is 4"], ""),
        ("2 4", ["Number 1: ", "is 2\\nNumber 2: ", "is 4\\nNumber 3: ", ""], ""),
        ("6", ["Enter 2 numbers\\n", "", "gcd = 7"], "number 1: expected 6, but got 7"),
        ("6", ["Enter 2 numbers\\n", "", "gcd = 6, lcm = 36"], "number 2: expected nothing, but got 36"),
        ("6", ["Enter 2 numbers\\n", "", "6\\n7\\n", ""], "number 2: expected nothing, but got 7"),
        ("6", ["Enter 2 numbers\\n", "", "done"], "number 1: expected 6, but got nothing"),
        ("6", ["4 5 6 7\\n", "", ""], "number 1: expected 6, but got nothing"),
    ],
)
def test_numbers_before_a_read_may_be_prompts(expected, pieces, message, engine):
    spec = read_spec(f'[[case]]\ncompare = "numbers"\ninput = "12\\n18\\n"\noutput = "{expected}"', "nip")
    outcome = grade_case(spec, create_dialog(*pieces), engine=engine)
    assert outcome.message.removeprefix("output, ") == message


def test_bare_number_before_a_read_may_be_a_prompt(engine):
    spec = read_spec('[[case]]\ncompare = "numbers"\ninput = "5 6"\noutput = "6"')
    source = "sysin a0; sysout a0; sysin a0; sysout a0; {}systerm"
    assert grade_case(spec, source.format(""), engine=engine).passed
    assert not grade_case(spec, source.format("sysout a0; "), engine=engine).passed


def test_prompts_of_the_reference_are_not_expected():
    reference = create_dialog("Enter 2 numbers\\n", "is 3\\nNumber 2: ", "gcd = 6")
    spec = read_spec('[[case]]\ncompare = "numbers"\ninput = "12\\n18"', "nip", reference)
    assert spec.cases[0].expected == {"output": "3\n6\n"}


ADD_REGISTERS = "init r2 4; a: r1- -> , b; r0+ -> a; b: r2- -> , c; r0+ -> b; c: halt"
TWO_INPUTS = "[[case]]\nset = { R1 = 2, R2 = 1 }\nregisters = { r0 = 3 }\n[[case]]\nset = { r1 = 7 }\n"


def test_register_that_another_case_sets_starts_at_zero():
    spec = read_spec(TWO_INPUTS + "registers = { r0 = 7 }", "register")
    assert grade_case(spec, ADD_REGISTERS, index=1).passed
    assert grading.read_spec(format_spec(spec)).cases == spec.cases
    assert grade_case(grading.read_spec(format_spec(spec.select_cases(["case 2"]))), ADD_REGISTERS).passed
    assert "`R2` is an input, because another case sets it" in grade_case(spec, "halt", index=1).message


def test_inputs_are_identified_by_register_and_the_stack_pointer_keeps_its_value():
    spec = read_spec("output = 1\n[[case]]\nset = { a0 = 1, a1 = 2, sp = 99 }\n[[case]]\nset = { r4 = 3 }")
    assert spec.cases[1].set == {"a1": 0, "r4": 3}


def test_program_need_not_have_an_input_that_only_other_cases_set():
    spec = read_spec("registers = { a = 1 }\n[[case]]\nset = { b = 1 }\n[[case]]", "register")
    assert grade_case(spec, "a+; halt", index=1).passed


@pytest.mark.parametrize(
    ("machine", "source", "expectation", "message"),
    [
        ("ourmips", "addi zero v0 -2", "registers = { v0 = 0xFFFFFFFF }", "0xffffffff, but got 0xfffffffe"),
        ("ourmips", "addi zero v0 2", "registers = { v0 = 0b101 }", "expected 0b101, but got 0b10"),
        (
            "ourmips",
            "sto zero zero 256",
            "words = { 256 = 0x1F } # 0x2",
            "at 256: expected 0x1f, but got 0x0",
        ),
        ("ourmips", "sto zero zero 31", "words = { 0x1F = 31 }", "at 0x1f: expected 31, but got 0"),
        ("ourmips", "sto zero zero 1", 'words.0x1 = ["0xFF"]', "at 0x1: expected 0xff, but got 0x0"),
        ("stack", 'push 17; push "0x10"', 'stack = ["0x10", 0x10]', "expected 0x10, but got 0x11"),
    ],
)
def test_feedback_uses_the_base_of_the_spec(machine, source, expectation, message):
    spec = read_spec(f"[[case]]\n{expectation}", machine)
    source += "; systerm" if machine == "ourmips" else ""
    assert message in grade_case(spec, source).message
    assert message in grade_case(grading.read_spec(format_spec(spec)), source).message


def test_feedback_and_replay_show_the_memory_of_a_case():
    spec = read_spec(
        "[[case]]\nset.a0 = 0x100\nmemory = { 0x100 = [0xFF, 9] }\nwords = { 0x100 = [9, 0xFF] }"
    )
    outcome = grade_case(spec, "systerm")
    assert format_failure(spec.cases[0], outcome).startswith("given: a0 = 0x100, from 0x100 on: 0xff 9\n")
    assert " --dump 0x100..0x101 " in ReplayFormatter(spec).format_command(
        "p.ourMIPS", spec.cases[0], outcome
    )


@pytest.mark.parametrize(
    ("machine", "source", "hint"),
    [
        ("ourmips", "sysout zero; sysout zero; systerm", "it halts after 3 steps, which is 1 step too many"),
        ("register", "r0+; r0+; r0+; r0+; halt", "it halts after 4 steps, which is 2 steps too many"),
        ("ourmips", "l: jmp l", "an infinite loop or an infinite recursion"),
    ],
)
def test_step_limit_blames_a_loop_only_if_the_program_does_not_halt(machine, source, hint, engine):
    outcome = grade_case(read_spec("[[case]]\nmax_steps = 2\noutput = 0", machine), source, engine=engine)
    assert (outcome.status, outcome.steps) == ("limit", 2)
    assert outcome.message.endswith(hint)
