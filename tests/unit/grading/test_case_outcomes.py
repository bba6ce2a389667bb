"""The outcome that one program gets from one case."""

import json

import pytest
from support.grading_specs import DOUBLE_SOURCE, grade_case, grade_first_case, parse_spec

from tickwork.grading.reports.feedback import format_failure

NIP_PRINT_TEMPLATE = 'include standard\nfunction main\napply print, "{}", arg\nend'


@pytest.mark.parametrize(
    ("machine", "source", "case", "message"),
    [
        ("ourmips", DOUBLE_SOURCE, 'input = "21"\noutput = "42\\n"', ""),
        ("ourmips", DOUBLE_SOURCE, "input = 21\noutput = 42", ""),
        ("ourmips", DOUBLE_SOURCE, 'input = [21]\noutput = "42 \\r\\n\\n"', ""),
        (
            "ourmips",
            DOUBLE_SOURCE,
            'input = 2\noutput = "4"\ncompare = "exact"',
            r'expected "4", but got "4\n"',
        ),
        ("ourmips", DOUBLE_SOURCE, 'input = 2\noutput = "4\\n5"', 'line 2: expected "5", but got nothing'),
        ("ourmips", DOUBLE_SOURCE, 'input = 2\noutput = ""', 'line 1: expected nothing, but got "4"'),
        ("ourmips", DOUBLE_SOURCE, "input = -1\nregisters = { v0 = 0xFFFFFFFE, R8 = -1 }", ""),
        (
            "ourmips",
            DOUBLE_SOURCE,
            "input = 1\nregisters = { v0 = 3 }",
            "register `v0`: expected 3, but got 2",
        ),
        (
            "ourmips",
            "sto a0 a0 1\nsysterm",
            "set = { a0 = 8 }\nmemory = { 8 = 5 }\nwords = { 8 = [5, 8] }",
            "",
        ),
        (
            "ourmips",
            "systerm",
            "memory = { 8 = 5 }\nwords = { 0x8 = 6 }",
            "word at 0x8: expected 6, but got 5",
        ),
        ("ourmips", DOUBLE_SOURCE, "output = 1", "the input has ended"),
        (
            "register",
            "r1- -> 1, 2\nr0+ -> 0\nhalt",
            'set = { R1 = "10^5" }\nregisters = { R0 = 1e5, r7 = 0 }',
            "",
        ),
        ("register", 'halt "odd"', 'reason = "even"', 'halting: expected "even", but got "odd"'),
        ("register", "halt", "registers = { sum = 0 }", "the program has no register `sum`"),
        ("register", "halt", "set = { a = 1 }\nregisters = { r0 = 0 }", "cannot start: the program has no"),
        ("register", "r0+", "registers = { r0 = 1 }", "erroneous halt"),
        ("stack", 'push 1\npush "1"', 'stack = ["1", 1]', ""),
        ("stack", "push 1\npush 2", "stack = [2]", "value 2 from the top: expected nothing, but got 1"),
        ("stack", "push 0x10000000000000000", 'stack = [{ number = "2^64" }]', ""),
        ("stack", "hcf", "stack = []", "fire"),
        ("nip", "function main\nadd arg, 1, arg\nend", "set = { arg = 4 }\nresult = 5", ""),
        ("nip", "function main\nret bottom\nend", 'result = "<bottom>"', ""),
        ("nip", 'function main\nret "5"\nend', "result = 5", 'the result: expected 5, but got "5"'),
        ("nip", "function main\ntime arg\nget arg, 1, arg\nend", "result = 2000", ""),
    ],
)
def test_outcome_reports_the_first_mismatch(machine, source, case, message, engine):
    outcome = grade_case(case, source, machine, engine)
    assert (outcome.passed, outcome.points) == (not message, 0 if message else 1)
    assert message in outcome.message
    json.dumps(outcome.to_json())


@pytest.mark.parametrize(
    ("machine", "source", "should_pass"),
    [
        ("ourmips", 'sysout "Enter 2 numbers for r1:"\naddi zero t0 -42\nsysout t0\nsysterm', True),
        ("ourmips", 'sysout "-42?"\nsysout zero\nsysterm', False),
        ("nip", NIP_PRINT_TEMPLATE.format("r1 is now -042."), True),
        ("nip", NIP_PRINT_TEMPLATE.format("Zahl 1?\\n-42"), True),
        ("nip", NIP_PRINT_TEMPLATE.format("1-42"), False),
        ("nip", NIP_PRINT_TEMPLATE.format("-42 -42"), False),
    ],
)
def test_numbers_mode_compares_only_the_numbers_in_the_output(machine, source, should_pass):
    assert grade_case('output = "Result: -42"\ncompare = "numbers"', source, machine).passed == should_pass


@pytest.mark.parametrize(("number", "should_pass"), [(-2, True), (2, False)])
def test_numbers_mode_accepts_a_unicode_minus_sign(number, should_pass):
    assert (
        grade_case(f'input = {number}\noutput = "\u22124"\ncompare = "numbers"', DOUBLE_SOURCE).passed
        is should_pass
    )


def test_long_line_is_truncated_around_the_mismatch():
    message = grade_case(
        f'output = "{"a" * 500}b"', NIP_PRINT_TEMPLATE.format("a" * 500 + "c"), "nip"
    ).message
    assert message == f'output, line 1: expected ..."{"a" * 20}b", but got ..."{"a" * 20}c"'


@pytest.mark.parametrize("seed", range(6))
def test_uninitialized_value_never_passes(seed):
    prologue = "addi zero t1 1\nand t0 t1 v0\nsto zero v0 9\n"
    for bit in (0, 1):
        for case in (f"registers = {{ v0 = {bit} }}", f"words = {{ 9 = {bit} }}", f"output = {bit}"):
            print_statement = "sysout v0\n" if case.startswith("output") else ""
            outcome = grade_case(f"seed = {seed}\n{case}", f"{prologue}{print_statement}systerm")
            assert not outcome.passed and "never written" in outcome.message


@pytest.mark.parametrize(
    ("machine", "source", "reason"),
    [
        ("ourmips", "again: jmp again", "1,000,000 steps"),
        ("register", "r0+ -> 0", "1,000,000 steps"),
        ("stack", "push 0\nagain: push 1\nadd\njmp again", "1,000,000 steps"),
        ("ourmips", "again: sysout zero\njmp again", "10,040 characters"),
        ("ourmips", "again: sto sp zero 0\nsubi sp sp 999\njmp again", "16 MiB"),
        ("nip", 'function main\nslot s = "x"\nagain: join s, s, s\ncnt again\nend', "16 MiB"),
    ],
)
def test_default_limits_stop_a_run_at_the_same_step_on_every_engine(machine, source, reason):
    first, *others = (
        grade_case("output = 1", source, machine, engine) for engine in ("auto", "python", "native")
    )
    assert first.status == "limit" and reason in first.message
    assert others == [first, first]


@pytest.mark.parametrize(
    ("header", "machine", "source", "status", "message"),
    [
        ('forbid = "ADD"', "ourmips", "systerm\n" + DOUBLE_SOURCE, "refused", "line 3: `add` is not allowed"),
        ('forbid = ["add"]', "ourmips", "macro m\nadd t0 t0 t0\nendmacro\nm\nm", "refused", "line 2: `add`"),
        ('forbid = ["mul"]', "stack", "push 1\ndup\nmultiply", "refused", "line 3: `mul`"),
        ('forbid = ["eval"]', "register", 'eval "" r0 ::= 6 * 7;\nhalt', "refused", "line 1: `eval`"),
        (
            'forbid = ["multiply"]',
            "register",
            "r0+\nMultiply(r1, r2, r0)\nhalt",
            "refused",
            "line 2: `multiply`",
        ),
        ('forbid = ["print"]', "nip", NIP_PRINT_TEMPLATE.format("x"), "refused", "`print` is not allowed"),
        ("max_instructions = 3", "ourmips", DOUBLE_SOURCE, "refused", "4 instructions, and at most 3"),
        ('dialect = "yapjoma"', "ourmips", "alias x = t0\nsysterm", "invalid", "line 1"),
    ],
)
def test_program_that_violates_a_restriction_scores_zero(header, machine, source, status, message):
    outcome = grade_case("output = 1", source, machine, header=header)
    assert (outcome.status, outcome.points) == (status, 0)
    assert message in outcome.message


def test_program_that_meets_the_restrictions_passes():
    assert grade_case(
        "input = 1\noutput = 2", DOUBLE_SOURCE, header='max_instructions = 4\nforbid = ["addi"]'
    ).passed
    user_macro = "macro multiply(a)\na+\nendmacro\nmultiply(r0)\nhalt"
    assert grade_case("registers = { r0 = 1 }", user_macro, "register", header='forbid = ["multiply"]').passed
    assert grade_case(
        'output = "x"', NIP_PRINT_TEMPLATE.format("x"), "nip", header='forbid = ["out", "print_line"]'
    ).passed


def test_output_limit_scales_with_the_reference_output():
    template = "sysin t0\nagain: {}sysout t0\nsubi t0 t0 1\nbgt t0 zero again\nsysterm"
    spec = parse_spec(
        'reference = "r.ourMIPS"\ncompare = "numbers"\n[[case]]\ninput = 9000', r_ourMIPS=template.format("")
    )
    assert grade_first_case(spec, template.format('sysout "And the next number is:"\n'), "ourmips").passed


def test_feedback_shows_the_initial_memory():
    spec = parse_spec("[[case]]\nmemory = { 0x100 = [2, 9, -1] }\nwords = { 0x101 = -1 }", "ourmips")
    outcome = grade_first_case(spec, "systerm", "ourmips")
    assert format_failure(spec.cases[0], outcome).startswith("given: from 0x100 on: 2 9 -1\n")
