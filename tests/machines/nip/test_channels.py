"""File and console channels, and the confinement of files to the allowed directory."""

import os
import resource
import subprocess

import pytest
from support.nip import GAME_PATH, assemble_main
from support.project import TICKWORK_COMMAND

import tickwork
from tickwork.machines.nip.literals import format_string_literal


def test_no_file_outside_the_allowed_directory_can_be_opened(tmp_path):
    allowed_directory = tmp_path / "saves"
    secret = tmp_path / "saves-secret"
    (allowed_directory / "deeper").mkdir(parents=True)
    secret.write_text("mine")
    for name, target in {
        "link": secret,
        "up": tmp_path,
        "new": tmp_path / "made",
        "loop": "loop",
        "near": "deeper/a",
    }.items():
        (allowed_directory / name).symlink_to(target)
    os.mkfifo(allowed_directory / "pipe")

    def can_open(name, directory=allowed_directory):
        source = f'start "file", {format_string_literal(os.fsencode(name))}, a; out a, "x"; ret a'
        return assemble_main(source).run(allow_dir=directory).result == "<channel>"

    outside = ["../saves-secret", secret, "link", "up/saves-secret", "new", "deeper/../../made", "../made"]
    invalid = ["loop", "pipe", "", ".", "deeper", "a\0b", b"\xff", "x" * 9999, "no/file"]
    assert not any(map(can_open, outside + invalid))
    assert secret.read_text() == "mine"
    assert not (tmp_path / "made").exists()
    assert not can_open("a", None)
    assert all(map(can_open, ["größe.sav", "deeper/../b", allowed_directory / "c", "near"]))
    with pytest.raises(tickwork.UsageError, match="needs a directory"):
        can_open("a", secret)


def test_file_is_truncated_only_by_a_control_request(tmp_path):
    (tmp_path / "f").write_text("0123456789")
    seek = 'start "file", "f", a; dict b; put b, 1, 1; put b, 2, 3; ctrl a, b, c; out a, "ab"'
    assert assemble_main(f"{seek}; string 2, c; in a, c, b; ret c").run(allow_dir=tmp_path).result == "56"
    assert (tmp_path / "f").read_text() == "012ab56789"
    assert assemble_main(f"{seek}; dict b; put b, 1, 3; ctrl a, b, arg").run(allow_dir=tmp_path).result == 5
    assert (tmp_path / "f").read_text() == "012ab"


def test_failed_write_gives_a_warning(write_file):
    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (4, 4))

    process = subprocess.run(
        [TICKWORK_COMMAND, "run", GAME_PATH, "--allow-dir", "."],
        input=b"save\n",
        capture_output=True,
        preexec_fn=limit_file_size,
    )
    assert b"warning: the write failed: File too large" in process.stderr
    assert b"could not be saved" in process.stdout


def test_console_handles_long_lines_any_line_ending_and_split_utf8():
    echo = assemble_main(
        'l: apply read_line, 0, a; cbtm a, "end"; apply print_line, a, a; cnt l', "include standard"
    )
    text = "ü" * 70_000 + "\n\nno line break"
    assert echo.run(text).output == text + "\n"
    assert echo.run("a\rb\r\n\r\nc\r").output == "a\nb\n\nc\n"
    assert (
        assemble_main('start "console", "stdout", a; out a, "\\xC3"; out a, "\\xBC\\xFF"').run().output
        == "ü\ufffd"
    )
