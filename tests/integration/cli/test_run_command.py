"""The `tickwork run` command."""

import json
import subprocess
import sys

import pytest

DOUBLE_SOURCE = "sysin t0\nadd t0 t0 t0\nsysout t0\nsysterm\n"


def test_run_prints_only_the_program_output(run_cli, write_file):
    process = run_cli("run", write_file(DOUBLE_SOURCE, "P.OURMIPS"), stdin="21")
    assert (process.returncode, process.stdout, process.stderr) == (0, "42\n", "")


def test_json_contains_every_result_field(run_cli, write_file):
    result = json.loads(
        run_cli("run", write_file(DOUBLE_SOURCE), "--json", "--seed", 2**60, stdin="-4").stdout
    )
    registers = result.pop("registers")
    assert result == {
        "status": "halted",
        "steps": 4,
        "output": "-8\n",
        "seed": str(2**60),
        "reason": "systerm",
        "diagnostics": [],
    }
    assert list(registers) == [f"r{number}" for number in range(32)]
    assert (registers["r0"], registers["r8"], registers["r29"]) == (0, -8, 0x7FFFFFFF)


def test_json_reports_assembly_errors(run_cli, write_file):
    process = run_cli("run", write_file("systerm\n  adi t0 t0 1"), "--json")
    result = json.loads(process.stdout)
    assert (process.returncode, result["status"], result["steps"]) == (3, "invalid", 0)
    [diagnostic] = result["diagnostics"]
    assert (diagnostic["line"], diagnostic["column"], diagnostic["length"]) == (2, 3, 3)
    assert process.stderr == (
        "p.ourMIPS:2:3: error: unknown instruction `adi`\n"
        "   2 |   adi t0 t0 1\n"
        "     |   ^^^\n"
        "     = help: did you mean `addi`?\n"
    )


def test_set_initializes_a_register_and_suppresses_the_warning(run_cli, write_file):
    name = write_file("sysout a0\nsysterm")
    assert "warning" in run_cli("run", name).stderr
    process = run_cli("run", name, "--set", "$A0=0xFFFFFFFE")
    assert (process.stdout, process.stderr) == ("-2\n", "")


def test_trace_prints_every_step_with_its_writes(run_cli, write_file):
    source = "addi sp t0 1\nsto zero sp 16\nsysterm"
    assert [line.split() for line in run_cli("run", write_file(source), "--trace").stderr.splitlines()] == [
        ["1", "line", "1", "addi", "sp", "t0", "1", "t0", "=", "-2147483648,", "overflow", "=", "1"],
        ["2", "line", "2", "sto", "zero", "sp", "16", "[0x10]", "=", "2147483647"],
        ["3", "line", "3", "systerm"],
    ]


@pytest.mark.parametrize("exception_name", ["ImportError", "OSError", "RuntimeError"])
def test_run_stays_in_python_if_wasmtime_fails_to_load(run_cli, write_file, exception_name):
    write_file(f"raise {exception_name}", "wasmtime.py")
    arguments = "run", write_file("l: sto zero t0 0\njmp l"), "--max-steps", "3e6"
    assert "limit of 3,000,000 steps" in run_cli(*arguments, PYTHONPATH=".").stderr
    assert "needs wasmtime" in run_cli(*arguments, "--engine", "native", PYTHONPATH=".").stderr


def test_short_run_does_not_import_wasmtime(write_file):
    command = [sys.executable, "-X", "importtime", "-m", "tickwork", "run", write_file(DOUBLE_SOURCE)]
    process = subprocess.run(command, input="1", capture_output=True, text=True, check=True)
    assert "tickwork.engine.engines" in process.stderr
    assert "wasmtime" not in process.stderr
