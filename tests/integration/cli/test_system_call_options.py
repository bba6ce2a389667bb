"""The command line passes arguments and keys to a program, and returns its exit code and its picture."""

import json
import os
import pty
import struct
import termios
from pathlib import Path

import pytest

from tickwork.cli.input_reader import InputReader


def test_arguments_and_exit_code(run_cli, write_file):
    path = write_file("lw $a0, 4($a1)\nli $v0, 4\nsyscall\nli $a0, 263\nli $v0, 17\nsyscall\n", "p.mips")
    process = run_cli("run", path, "--arg", "a", "--arg", "-b c", "--json")
    result = json.loads(process.stdout)
    assert (process.returncode, result["status"], result["exit_code"], result["output"]) == (
        7,
        "halted",
        263,
        "-b c",
    )


@pytest.mark.parametrize(
    ("options", "size"), [((), (64, 32)), (("--bitmap", "base=0x10008000,width=16,height=8,cell=8"), (16, 8))]
)
def test_screenshot_takes_its_settings_from_the_option_or_the_comments(run_cli, write_file, options, size):
    path = write_file("# Display width: 64\n# Display height: 32\nnop\n", "p.mips")
    assert run_cli("run", path, "--screenshot", "out.png", *options).returncode == 0
    assert struct.unpack(">II", Path("out.png").read_bytes()[16:24]) == size


@pytest.mark.parametrize(
    "arguments",
    [
        ("p.mips", "--bitmap", "width=8"),
        ("p.mips", "--screenshot", "p.mips"),
        ("p.mips", "--screenshot", "out.png", "--bitmap", "width"),
        ("p.rm", "--screenshot", "out.png"),
        ("p.ourMIPS", "--arg", "a"),
    ],
)
def test_invalid_option_is_a_usage_error(run_cli, write_file, arguments):
    write_file("nop\n", "p.mips")
    write_file("HALT\n", "p.rm")
    write_file("systerm\n")
    assert run_cli("run", *arguments).returncode == 2
    assert not Path("out.png").exists()


def test_polled_terminal_delivers_single_keys_and_is_restored(monkeypatch):
    controller_descriptor, terminal_descriptor = pty.openpty()
    with (
        os.fdopen(controller_descriptor, "wb", buffering=0) as controller,
        os.fdopen(terminal_descriptor) as terminal,
    ):
        monkeypatch.setattr("sys.stdin", terminal)
        original_attributes = termios.tcgetattr(terminal)
        reader = InputReader()
        with reader.allow_single_keys():
            assert not reader.has_text()
            controller.write(b"w")
            assert any(reader.has_text() for _ in range(10**6))
            assert reader.read_text() == "w"
        assert termios.tcgetattr(terminal) == original_attributes
