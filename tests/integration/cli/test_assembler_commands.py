"""The `check`, `tokens`, `asm` and `disasm` commands."""

import json
from pathlib import Path


def test_check_processes_every_file_and_exits_with_the_right_code(run_cli, write_file):
    valid = write_file("sysin t0\nadd t0 t0 t0\nsysout t0\nsysterm\n", "good.ourMIPS")
    invalid = write_file("oops t0", "bad.ourMIPS")
    assert run_cli("check", valid).returncode == 0
    assert run_cli("check", invalid, valid).returncode == 3
    process = run_cli("check", "missing.ourMIPS", invalid, "--json")
    assert process.returncode == 2
    assert [diagnostic["file"] for diagnostic in json.loads(process.stdout)] == [invalid]


def test_rule_option_overrides_the_dialect(run_cli, write_file):
    name = write_file("alias n = t0\nsysterm")
    assert run_cli("check", name, "--rule", "aliases=forbidden").returncode == 3
    assert run_cli("check", name, "--dialect", "yapjoma", "--rule", "aliases=allowed").returncode == 0


def test_every_assembler_stage_has_an_output_format(run_cli, write_file):
    name = write_file('macro wait\nl: jmp l\nendmacro\n\ntop: wait # why\nsysout "a b"\n')
    expected_tokens = [
        ["macro", "wait"],
        ["l", ":", "jmp", "l"],
        ["endmacro"],
        [],
        ["top", ":", "wait"],
        ["sysout", '"a b"'],
    ]
    assert json.loads(run_cli("tokens", name, "--json").stdout) == expected_tokens
    assert run_cli("tokens", name).stdout.splitlines()[2].split() == ["2:1", "name", "l"]
    assert run_cli("asm", name, "--format", "hex").stdout == "80000000\n04000001\n"
    assert (
        "jmp top                      # line 2, in wait at 5"
        in run_cli("asm", name, "--format", "expanded").stdout
    )
    assert [line.split()[:2] for line in run_cli("asm", name, "--format", "labels").stdout.splitlines()] == [
        ["0", "top"],
        ["0", "l_1"],
    ]
    assert "0  80000000  100000 0000000000 0000000000000000" in run_cli("asm", name).stdout
    assert run_cli("asm", name, "--format", "ir").stdout.startswith("0: overflow = 0; goto 0\n")


def test_bytecode_is_written_run_and_disassembled(run_cli, write_file):
    assert (
        run_cli("asm", write_file('sysout "Größe"\nsysout "b"\nsysterm'), "-o", "out.bytecode").returncode
        == 0
    )
    assert Path("out.strings").read_bytes() == "Größe\\0b\\0".encode()
    assert run_cli("run", "out.bytecode").stdout == "Größe\nb\n"
    assert run_cli("disasm", "out.bytecode").stdout == '    sysout "Größe"\n    sysout "b"\n    systerm\n'


def test_diagnostics_contain_no_escape_sequence_from_the_source(run_cli, write_file):
    assert "\x1b" not in run_cli("check", write_file('sysout "\x1b[2J" \x1b')).stderr
