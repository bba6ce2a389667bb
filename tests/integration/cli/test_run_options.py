"""`run --dump`, and the warning about `--set`."""

import json

import pytest

STORE_WORDS = "addi zero v0 -2\nsto zero v0 256\nsto zero zero -1\nsysterm"


def test_dump_shows_registers_and_words(run_cli, write_file):
    arguments = "run", write_file(STORE_WORDS), "--dump", "0x100..0x101", "--dump", "-1", "--dump", "v0"
    lines = run_cli(*arguments, "--sanitize").stdout.splitlines()
    assert lines[:2] == ["v0 = -2 (0xfffffffe)", "[0x100] = -2 (0xfffffffe)"]
    assert lines[2].startswith("[0x101] = ") and lines[2].endswith(", uninitialized)")
    assert lines[3:] == ["[4294967295] = 0"]
    memory = json.loads(run_cli(*arguments, "--json").stdout)["memory"]
    assert (list(memory), memory["256"]) == (["256", "257", "4294967295"], -2)


@pytest.mark.parametrize(
    ("file_name", "target", "message"),
    [
        ("p.ourMIPS", "9..1", "put the lower address first"),
        ("p.ourMIPS", "1..", "write ADDRESS or FIRST..LAST"),
        ("p.ourMIPS", "0..0x7FFFFFFF", "more than 1,048,576 words"),
        ("p.ourMIPS", "2^32", "does not fit in 32 bits"),
        ("p.ourMIPS", "t99", "is not a register"),
        ("p.rm", "1", "has no addressable memory"),
    ],
)
def test_invalid_dump_target_is_a_usage_error(run_cli, write_file, file_name, target, message):
    source = "halt" if file_name == "p.rm" else "systerm"
    completed = run_cli("run", write_file(source, file_name), "--dump", target)
    assert completed.returncode == 2
    assert message in completed.stderr


@pytest.mark.parametrize(
    ("file_name", "source", "used_name", "unused_name"),
    [("p.rm", "R+\nhalt", "R", "r1"), ("p.ourMIPS", "sysout a0\nsysterm", "r4", "a1")],
)
def test_set_warns_of_a_register_that_is_never_used(
    run_cli, write_file, file_name, source, used_name, unused_name
):
    completed = run_cli(
        "run", write_file(source, file_name), "--set", f"{used_name}=1", "--set", f"{unused_name}=5"
    )
    assert completed.returncode == 0
    assert completed.stderr.count("warning") == 1
    assert f"`{unused_name}` is given a value, but the program never uses" in completed.stderr
