"""`debug` and `graph` treat `--dump` and `--set` consistently with `run`."""

import json

import pytest

STORE_WORD = "addi zero v0 -2\nsto zero v0 256\nsysterm"


def test_debug_dumps_the_same_values_as_run(run_cli, write_file):
    options = write_file(STORE_WORD), "--dump", "0x100", "--dump", "v0"
    expected = "v0 = -2 (0xfffffffe)\n[0x100] = -2 (0xfffffffe)\n"
    assert run_cli("run", *options).stdout == expected
    assert run_cli("debug", *options, stdin="continue").stdout == expected
    assert json.loads(run_cli("debug", *options, "--json", stdin="continue").stdout)["memory"] == {"256": -2}


def test_debug_dumps_the_state_at_which_the_user_quits(run_cli, write_file):
    process = run_cli("debug", write_file(STORE_WORD), "--dump", "256", stdin="continue\ngoto 1\nquit")
    assert process.stdout.startswith("[256] = ")
    assert process.stdout.endswith("uninitialized)\n")


@pytest.mark.parametrize(
    ("command", "message"), [("debug", "is not a register"), ("graph", "No such option")]
)
def test_dump_that_cannot_be_shown_is_refused(run_cli, write_file, command, message):
    process = run_cli(command, write_file(STORE_WORD), "--dump", "t99")
    assert process.returncode == 2
    assert message in process.stderr


@pytest.mark.parametrize("command", [["debug"], ["graph", "--profile"]])
def test_unused_register_gets_one_warning(run_cli, write_file, command):
    process = run_cli(*command, write_file(STORE_WORD), "--set", "t3=1", "--set", "v0=1")
    assert process.returncode == 0
    assert process.stderr.count("never uses that register") == 1
    assert "`t3` is given a value" in process.stderr
