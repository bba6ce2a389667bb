"""The `tickwork debug` command, with a script on standard input and in a terminal."""

import json

import pexpect
import pytest
from support.project import EXAMPLES_DIRECTORY, PROJECT_ROOT, TICKWORK_COMMAND

from tickwork.cli.debugger.commands import COMMANDS

HANOI_PATH = EXAMPLES_DIRECTORY / "ourmips/hanoi.ourMIPS"
ARBITRARY_OPERANDS = [
    "",
    "3",
    "0",
    "-1",
    "top",
    "arg",
    "r0",
    "[sp]",
    "t0 = 1",
    "/x",
    "if",
    '"',
    "\x1b[2J",
    "9" * 5000,
    "x:1",
]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_stdout_has_only_program_output_and_printed_values(run_cli, write_file, encoding):
    script = "# größer\r\nB 41\r\nc\r\n\r\np sp - 2^31\r\np/x t9 * 0 - 1\r\nbogus\r\np/b 5\r\nq\r\np 1"
    process = run_cli(
        "debug", HANOI_PATH, "--input", write_file("2", "in.txt"), stdin=script.encode(encoding)
    )
    assert (process.returncode, process.stdout) == (0, "How many discs?\n-3\n0xffffffff\n0b101\n")
    assert "error: `bogus` is no command" in process.stderr


def test_script_supplies_input_to_a_blocked_program(run_cli, write_file):
    script = "continue\nprint count\ninput 4\nback 9\ncontinue\n"
    process = run_cli("debug", EXAMPLES_DIRECTORY / "nip/sum.nip", stdin=script)
    assert process.stdout == "bottom\n10\n"
    assert "waits for input" in process.stderr
    source = 'function main\nslot out\nstart "console", "stdout", out\nout out, "no end"\ndict arg\nend'
    assert run_cli("debug", write_file(source, "p.nip"), stdin="step 2\nprint 7").stdout == "no end\n7\n"


def test_debug_accepts_the_options_of_run(run_cli):
    options = "--set", "r1=10^20", "--max-steps", "5", "--json", "--profile", "--trace", "--stats"
    process = run_cli(
        "debug", PROJECT_ROOT / "examples/register/add.rm", *options, stdin="continue\nback\nprint r0"
    )
    result = json.loads(process.stdout)
    assert (result["steps"], result["registers"]["r0"], result["profile"]["unreached"]) == (4, 2, [7, 8, 9])
    assert process.stderr.count("line 6    R0+") == 2
    assert "stopped at the limit of 5 steps" in process.stderr


@pytest.mark.parametrize(
    "name", ["ourmips/hanoi.ourMIPS", "register/power.rm", "stack/fibonacci.stack", "nip/sum.nip"]
)
def test_no_command_raises_before_or_after_the_program_ends(run_cli, name):
    names = [command.name for command in COMMANDS if command.name not in ("quit", "continue")]
    commands = "".join(f"{command} {operand}\n" for command in names for operand in ARBITRARY_OPERANDS)
    script = f"{commands}delete\ncontinue\ncontinue\n{commands}"
    process = run_cli(
        "debug", EXAMPLES_DIRECTORY / name, "--input-text", "3", "--max-steps", "9999", stdin=script
    )
    assert (process.returncode, "\x1b" in process.stdout + process.stderr) == (0, False)


def test_terminal_session_has_completion_history_and_interrupt(write_file, monkeypatch):
    monkeypatch.setenv("NO_COLOR", "1")
    monkeypatch.setenv("PROMPT_TOOLKIT_NO_CPR", "1")
    monkeypatch.setenv("TERM", "xterm")
    program = write_file("sysin t0\nagain: roli t0 t0 1\nsto zero t0 0\njmp again")
    with pexpect.spawn(TICKWORK_COMMAND, ["debug", program], encoding="utf-8", timeout=30) as child:

        def send_and_expect(keys, *expected):
            child.send(keys)
            for text in expected:
                child.expect_exact(text)

        send_and_expect("", ">   1 | sysin t0", "(tickwork)")
        send_and_expect("b ag\t", "ain")
        send_and_expect("\r", "breakpoint 1 at line 2", "(tickwork)")
        send_and_expect("c\r", "input>")
        send_and_expect("five\r", "is not an integer", "input>")
        send_and_expect("5\r", "*>   2 |", "t0 = 5", "(tickwork)")
        send_and_expect("\r", "t0 = 10", "(tickwork)")
        send_and_expect("\x1b[A\r", "t0 = 20", "(tickwork)")
        send_and_expect("delete\r", "(tickwork)")
        send_and_expect("continue\r", "Ctrl-C stops")
        send_and_expect("\x03", "interrupted", "(tickwork)")
        send_and_expect("goto 1\r", "step 1, before line 2", "(tickwork)")
        send_and_expect("\x04")
        child.expect(pexpect.EOF)
    assert child.exitstatus == 0
