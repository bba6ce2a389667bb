"""How the commands read standard input, on every machine."""

import json
import subprocess

import pexpect
import pytest
from support.project import TICKWORK_COMMAND
from support.samples import SAMPLES, SUM_SOURCES


@pytest.mark.parametrize("extension", SAMPLES)
@pytest.mark.parametrize("command", [["run"], ["debug"], ["graph", "--profile"]])
def test_assembly_error_exits_without_reading_stdin(write_file, extension, command):
    arguments = [TICKWORK_COMMAND, *command, write_file(SAMPLES[extension].invalid_source, f"p.{extension}")]
    with subprocess.Popen(arguments, stdin=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        assert process.wait(60) == 3


@pytest.mark.parametrize("name", SUM_SOURCES)
@pytest.mark.parametrize("command", ["run", "debug"])
def test_terminal_input_handles_pasted_lines_and_end_of_file(write_file, monkeypatch, name, command):
    monkeypatch.setenv("PROMPT_TOOLKIT_NO_CPR", "1")
    monkeypatch.setenv("TERM", "xterm")
    is_debugged = command == "debug"
    pasted = "\x1b[200~1000\r200\r34\r0\x1b[201~\r" if is_debugged else "1000\n200\n34\n0\n"
    for keys, expected in ((pasted, "1234"), ("\x04", "0\r\n" if name == "p.nip" else "the input has ended")):
        with pexpect.spawn(
            TICKWORK_COMMAND, [command, write_file(SUM_SOURCES[name], name)], encoding="utf-8", timeout=60
        ) as child:
            if is_debugged:
                child.expect_exact("(tickwork)")
                child.send("continue\r")
                child.expect_exact("input>")
            child.send(keys)
            child.expect_exact(expected)
            if is_debugged:
                child.expect_exact("(tickwork)")
                child.send("quit\r")
            child.expect(pexpect.EOF)


@pytest.mark.parametrize("name", SUM_SOURCES)
def test_every_graded_case_has_its_own_input_and_never_blocks(run_cli, write_file, name):
    inputs = "1000\\r\\n234\\r\\n0", "", "1000\\r234\\r0\\r"
    spec = write_file("".join(f'[[case]]\ninput = "{text}"\noutput = "1234"\n' for text in inputs), "s.toml")
    [submission] = json.loads(run_cli("grade", spec, write_file(SUM_SOURCES[name], name), "--json").stdout)
    assert [case["passed"] for case in submission["cases"]] == [True, False, True]
