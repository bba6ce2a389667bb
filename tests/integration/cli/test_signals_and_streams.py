"""Signals, pipes and terminals. The timeouts are long, and only turn a hang into a failure."""

import json
import os
import pty
import re
import signal
import subprocess
from contextlib import contextmanager
from pathlib import Path
from subprocess import PIPE

import pytest
from support.project import TICKWORK_COMMAND

# The loop accesses memory, which keeps it from being reported as an infinite loop.
SILENT_LOOP = 'sysout "started"\nloop: ldd sp t0 0\njmp loop'
PRINTING_LOOP = 'loop: sysout "started"\njmp loop'
BLOCKING_READ = 'sysout "started"\nsysin t0\nsysout t0\nsysterm'


@contextmanager
def start_run(*arguments, **streams):
    """Yield a process for `tickwork run arguments`. A standard stream that is not in `streams` is a pipe."""
    streams = {"stdin": PIPE, "stdout": PIPE, "stderr": PIPE, **streams}
    signal.alarm(60)
    with subprocess.Popen([TICKWORK_COMMAND, "run", *arguments], text=True, **streams) as process:
        try:
            yield process
        finally:
            process.kill()
            signal.alarm(0)


@pytest.mark.parametrize("source", [SILENT_LOOP, PRINTING_LOOP, BLOCKING_READ])
def test_sigint_stops_a_run_and_reports_the_location(source, engine, write_file):
    with start_run(write_file(source), "--engine", engine) as process:
        assert process.stdout.readline() == "started\n"
        process.send_signal(signal.SIGINT)
        process.stdout.read()
        assert process.wait() == 130
        assert re.match(r"p.ourMIPS:[123]:\d: note: interrupted\n", process.stderr.read())


@pytest.mark.parametrize("source", [SILENT_LOOP, PRINTING_LOOP, BLOCKING_READ])
def test_timeout_stops_a_run(source, engine, write_file):
    with start_run(
        write_file(source), "--engine", engine, "--timeout", "0.2", stdout=subprocess.DEVNULL
    ) as process:
        assert process.wait() == 4
        assert "time limit of 0.2 s" in process.stderr.read()


def test_json_output_capture_reaches_the_output_limit(write_file):
    with start_run(write_file(f'loop: sysout "{"x" * 999}"\njmp loop'), "--json") as process:
        result = json.load(process.stdout)
        assert (process.wait(), result["status"], len(result["output"])) == (4, "limit", 2**26 // 1000 * 1000)


def test_broken_pipe_exits_with_141_and_no_message(engine, write_file):
    with start_run(write_file(PRINTING_LOOP), "--engine", engine) as process:
        process.stdout.readline()
        process.stdout.close()
        assert (process.wait(), process.stderr.read()) == (141, "")


@pytest.mark.parametrize(
    "arguments",
    ["run p.ourMIPS", "run p.nip", "asm p.nip", "debug p.nip", "grade s.toml p.nip p.ourMIPS", "--version"],
)
def test_full_disk_is_reported(write_file, arguments):
    write_file(PRINTING_LOOP)
    write_file(
        'function main\nslot s\nstring 99999, s\nstart "console", "stdout", arg\nout arg, s\nend', "p.nip"
    )
    write_file('machine = "nip"\n[[case]]\noutput = "1"', "s.toml")
    with Path("/dev/full").open("w") as full_device:
        process = subprocess.run(
            [TICKWORK_COMMAND, *arguments.split()], input=b"c", stdout=full_device, stderr=PIPE, timeout=60
        )
    assert process.returncode == 2
    assert process.stderr.endswith(b"error: cannot write the output: No space left on device\n")


def test_closed_stdin_is_treated_as_empty_input(write_file):
    process = subprocess.run(
        [TICKWORK_COMMAND, "run", write_file(BLOCKING_READ)],
        capture_output=True,
        preexec_fn=lambda: os.close(0),
    )
    assert b"the input has ended" in process.stderr


def test_terminal_gets_the_prompt_before_a_read_and_a_retry_after_invalid_input(engine, write_file):
    controller_fd, terminal_fd = pty.openpty()
    with start_run(write_file(BLOCKING_READ), "--engine", engine, stdin=terminal_fd) as process:
        assert process.stdout.readline() == "started\n"
        os.write(controller_fd, b"seven 8\n")
        assert process.stderr.readline() == "the input `seven` is not an integer; try again\n"
        os.write(controller_fd, b"7\n")
        assert (process.stdout.read(), process.wait()) == ("7\n", 0)
    os.close(controller_fd)
    os.close(terminal_fd)
