"""Runs the cases of each `conformance.toml` through the installed command, on every engine."""

import json
import re
import tomllib
from functools import reduce
from operator import getitem
from pathlib import Path

import pytest
from support.project import PROJECT_ROOT

RESULT_KEYS = {"status", "steps", "output", "reason"}
# Every other key of a case is an expectation.
SETUP_KEYS = {
    "name",
    "peer",
    "file",
    "source",
    "encoding",
    "files",
    "command",
    "args",
    "stdin",
    "engines",
    "seconds",
}


def load_cases():
    """Yield a parameter set for each case and engine."""
    for path in sorted(PROJECT_ROOT.glob("tests/machines/*/conformance.toml")):
        suite = tomllib.loads(path.read_text(encoding="utf-8"))
        for case in suite["case"]:
            engines = [None] if case.get("command", "run") != "run" else case.get("engines")
            for engine in engines or ("auto", "python", "native"):
                case_id = f"{path.parent.name}-{case['name']}-{engine}"
                yield pytest.param({"file": suite["file"], "exit": 0, **case}, engine, id=case_id)


def assert_expectation(process, key, expected):
    """Assert that the exited `process` meets the expectation `key`, whose value in the case is `expected`."""
    match key:
        case "exit":
            assert process.returncode == expected, process.stderr
        case _ if key in RESULT_KEYS:
            assert str(json.loads(process.stdout)[key]) == str(expected)
        case "registers":
            registers = json.loads(process.stdout)["registers"]
            actual = {name: str(registers[name]) for name in expected}
            assert actual == {name: str(value) for name, value in expected.items()}
        case "stack":
            assert list(map(str, json.loads(process.stdout)["stack"])) == list(map(str, expected))
        case "result":
            assert str(json.loads(process.stdout)[key]) == ("None" if expected == "null" else str(expected))
        case "image_has":
            assert bytes.fromhex(expected) in Path("out.nipx").read_bytes()
        case "json":
            fields = json.loads(process.stdout)
            assert {path: reduce(getitem, path.split("."), fields) for path in expected} == expected
        case "stdout_json":
            assert json.loads(process.stdout) == expected
        case "stdout":
            assert process.stdout.strip() == expected.strip()
        case "stdout_has" | "stderr_has":
            text = getattr(process, key.removesuffix("_has")).lower()
            assert all(substring.lower() in text for substring in expected)
        case "error_lines":
            assert set(expected) <= set(map(int, re.findall(r":(\d+):\d+: error", process.stderr)))
        case _:
            pytest.fail(f"unknown key `{key}` in a conformance case")


@pytest.mark.parametrize(("case", "engine"), list(load_cases()))
def test_conformance_case(case, engine, run_cli, write_file):
    for name, text in case.get("files", {}).items():
        write_file(text, name)
    arguments = [case.get("command", "run")]
    if "source" in case:
        arguments.append(write_file(case["source"].encode(case.get("encoding", "utf-8")), case["file"]))
    arguments += case.get("args", [])
    if engine:
        arguments += ["--json", "--engine", engine]
    process = run_cli(*arguments, stdin=case.get("stdin", ""))

    for key in sorted(case.keys() - SETUP_KEYS):
        assert_expectation(process, key, case[key])
