"""Parsing, generating and exporting the cases of a grading spec."""

import json
import tomllib

import pytest
from support.grading_specs import DOUBLE_SOURCE, EXTENSIONS, parse_spec

import tickwork
from tickwork.grading.specs.exporter import format_spec


def test_top_level_settings_are_defaults_for_every_case():
    spec = parse_spec(
        'points = 0.1\nset = { a0 = 1, a1 = 2 }\nmemory = "m.json"\nenv = 1\noutput = 0\n'
        '[[case]]\n[[case]]\nset = { a1 = 3 }\nenv = "b"\n[[case]]',
        m_json='{"1": {"entry_mem": {"0x10": 1}}, "b": {"entry_mem": {"0x10": 2}}}',
    )
    assert [(case.name, case.set["a0"], case.set["a1"], case.memory) for case in spec.cases[:2]] == [
        ("case 1", 1, 2, {16: 1}),
        ("case 2", 1, 3, {16: 2}),
    ]
    assert spec.possible == 0.3


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[[case]]\nouptut = 1", "case 1: unknown key `ouptut`; did you mean `output`?"),
        ("max_step = 1\n[[case]]\noutput = 1", "unknown key `max_step`; did you mean `max_steps`?"),
        ("[[cases]]\noutput = 1", "unknown key `cases`; did you mean `case`?"),
        ("[case]\noutput = 1", "start each with the line `[[case]]`"),
        ("", "it has no cases"),
        ('[[case]]\nname = "a"\ninput = 1', "case `a`: it expects nothing"),
        ("[[case]]\nregisters = {}", "it expects nothing"),
        ("[[case]]\noutput = 1\nforbid = []", "put it above the first"),
        ("version = 2\nnew = 1", "update Tickwork"),
        pytest.param(f"version = 0x{'f' * 5000}", "update Tickwork", id="huge version"),
        ("[[case]]\noutput = “1”", "U+201C"),
        (f"[[case]]\noutput = {'9' * 5000}", "put the number in quotes"),
        ("[[case]]\noutput = 1\npoints = -1", "`points`: it must be"),
        ("[[case]]\noutput = 1\npoints = nan", "`points`: it must be"),
        ("[[case]]\noutput = 1\nmax_steps = true", "`max_steps`: expected a whole number, but found `true`"),
        ("[[case]]\noutput = 1\nset = { t99 = 1 }", "`set`: `t99` is not a register"),
        ("[[case]]\nregisters = { v9 = 1 }", "`registers`: `v9` is not a register"),
        ("[[case]]\nstack = [1]", "`stack` means nothing on the machine ourmips"),
        ('forbid = ["mul"]\n[[case]]\noutput = 1', "no instruction `mul`"),
        ('dialect = "philo"\n[[case]]\noutput = 1', "unknown dialect"),
        ('[[case]]\noutput = 1\nmemory = "gone.json"', "`memory`: cannot read gone.json"),
        ('[[case]]\noutput = 1\nenv = "a"', "there is no `memory"),
        ('[[case]]\noutput = "yes"\ncompare = "numbers"', "no numbers to compare"),
        ('output = 1\n[[case]]\nname = "a"\n[[case]]\nname = "a"', "the same name"),
        ('[[case]]\noutput = 1\nset = { a0 = "1..9" }', "a case that has `generate`"),
        ('[[case]]\noutput = 1\ngenerate = 2\ninput = "9..1"', "is empty"),
        ('[[case]]\noutput = 1\ngenerate = 2\ninput = "7"', "needs a range"),
        ('[[case]]\noutput = 1\ngenerate = 2\ninput = "99999999 of 1..2"', "at most 1,000,000 numbers"),
        ('[[case]]\ncheck = "v0"', "name one at the top"),
        (
            'reference = "r.ourMIPS"\n[[case]]\ninput = 1\noutput = 3',
            'the reference fails it with the input "1"',
        ),
        (
            'reference = "r.ourMIPS"\n[[case]]\ninput = 1\ncheck = "t5"',
            "leaves an uninitialized value in `t5`",
        ),
        ('reference = "quiet.ourMIPS"\n[[case]]', "prints nothing to compare"),
    ],
)
def test_invalid_spec_raises_usage_error_with_the_file_name(text, message):
    with pytest.raises(tickwork.UsageError) as raised:
        parse_spec(text, "ourmips", r_ourMIPS=DOUBLE_SOURCE, quiet_ourMIPS="systerm")
    assert message in str(raised.value) and str(raised.value).startswith("spec.toml: ")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("max_steps = 100.000", "could mean 100 or 100_000"),
        ("points = 1,5", "write a fraction as 1.5"),
        ("input = 6 7", "put the value in double quotes"),
        ("name = first", "put the value in double quotes"),
        ('memory = "C:\\Users\\m.json"', "write a path with `/`"),
        ('input = "1..9"', "add `generate = 1`"),
    ],
)
def test_common_toml_error_gets_a_hint(line, message):
    with pytest.raises(tickwork.UsageError, match=message):
        parse_spec(f"[[case]]\noutput = 1\n{line}", "ourmips")


def test_generated_cases_are_determined_by_name_and_seed():
    text = 'reference = "r.ourMIPS"\n{}[[case]]\nname = "any"\ngenerate = 40\ninput = "-2..2"'
    cases = parse_spec(text.format(""), r_ourMIPS=DOUBLE_SOURCE).cases
    assert {(case.input, case.expected["output"]) for case in cases} == {
        (str(number), f"{2 * number}\n") for number in range(-2, 3)
    }
    # These values must be the same in every release.
    assert [case.input for case in cases[:6]] == ["-1", "-1", "-1", "-2", "2", "1"]
    assert parse_spec(text.format("[[case]]\ninput = 1\n"), r_ourMIPS=DOUBLE_SOURCE).cases[1:] == cases
    reseeded = parse_spec(text.format("seed = 1\n"), r_ourMIPS=DOUBLE_SOURCE).cases
    assert [case.input for case in reseeded] != [case.input for case in cases]


def test_top_level_expectation_is_merged_with_the_reference_output():
    spec = parse_spec(
        'reference = "r.ourMIPS"\nreason = "systerm"\n[[case]]\ninput = 4', r_ourMIPS=DOUBLE_SOURCE
    )
    assert spec.cases[0].expected == {"output": "8\n", "reason": "systerm"}


@pytest.mark.parametrize(
    ("machine", "source", "case", "expected"),
    [
        ("register", "r1- -> 1, 2\nr0+ -> 0\nhalt", 'set = { r1 = "7..7" }', {"registers": {"r0": 7}}),
        ("stack", 'int 1\ndup\nmul\npush "\\t"', 'input = "10^20..10^20"', {"stack": ["\t", 10**40]}),
        ("nip", "function main\nend", 'set = { arg = "-3..-3" }', {"result": -3}),
        (
            "ourmips",
            "ldd zero v0 2\nsysterm",
            'memory = { 1 = [9, "2 of 4..4"] }\ncheck = ["v0", "1..3"]\nregisters = { sp = 0x7FFFFFFF }',
            {"registers": {"v0": 4, "sp": 2**31 - 1}, "words": {1: 9, 2: 4, 3: 4}},
        ),
    ],
)
def test_reference_supplies_expectations_and_the_export_is_self_contained(machine, source, case, expected):
    name = f"r.{EXTENSIONS[machine]}"
    spec = parse_spec(f'reference = "{name}"\n[[case]]\ngenerate = 1\n{case}', **{name: source})
    assert spec.cases[0].expected == expected
    json.dumps(spec.cases[0].to_json())
    exported = format_spec(spec)
    assert "reference" not in tomllib.loads(exported)
    assert parse_spec(exported) == spec._replace(dependency_paths=())


@pytest.mark.parametrize(
    ("name", "expected_names"), [("r", ["r #1", "r #2"]), ("r #2", ["r #2"]), ("rest", ["rest"])]
)
def test_generated_cases_are_selected_by_group_or_individually(name, expected_names):
    spec = parse_spec(
        'output = 1\n[[case]]\nname = "r"\ngenerate = 2\ninput = "1..9"\n[[case]]\nname = "rest"'
    )
    assert [case.name for case in spec.select_cases([name]).cases] == expected_names
