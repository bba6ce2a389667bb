"""A failed case can be reproduced even if the program lacks a register that only other cases set."""

import json
import shlex

from tickwork import grading

SPEC = """
machine = "register"

[[case]]
name = "without extra"
set = { r1 = 2 }
registers = { r0 = 99 }

[[case]]
name = "with extra"
set = { extra = 1 }
registers = { r0 = 1 }
"""
WITHOUT_EXTRA = "L0: R1- -> L1, L2\nL1: R0+ -> L0\nL2: HALT\n"
WITH_EXTRA = "L0: extra- -> L1, L2\nL1: R0+ -> L0\nL2: HALT\n"


def test_replay_sets_only_the_inputs_that_the_program_has(run_cli, write_file):
    paths = write_file(WITHOUT_EXTRA, "anna.rm"), write_file(WITH_EXTRA, "bob.rm")
    rows = json.loads(run_cli("grade", write_file(SPEC, "spec.toml"), *paths, "--json", "-j1").stdout)
    outcomes = [row["cases"][0] for row in rows]
    assert ["--set extra=0" in outcome["replay"] for outcome in outcomes] == [False, True]
    for outcome in outcomes:
        process = run_cli(*shlex.split(outcome["replay"])[1:], "--json")
        assert (process.returncode, json.loads(process.stdout)["steps"]) == (0, outcome["steps"])


def test_run_options_of_an_attempt_omit_an_unknown_input():
    spec = grading.read_spec(SPEC)
    attempt = grading.Attempt(spec, "anna.rm", {"anna.rm": WITHOUT_EXTRA.encode()})
    assert attempt.program.run(**attempt.get_run_options(spec.cases[0])).registers["r0"] == 2
