"""Argument errors, wildcard expansion, help texts and shell completion."""

import json
import re
import shlex
import subprocess
from pathlib import Path

import pytest
from support.project import PROJECT_ROOT, copy_examples, create_command_environment

COMMAND_NAMES = sorted(path.stem for path in PROJECT_ROOT.glob("src/tickwork/cli/commands/[a-z]*.py"))
DOUBLE_SOURCE = "sysin t0\nadd t0 t0 t0\nsysout t0\nsysterm\n"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("run missing.ourMIPS", "cannot read missing.ourMIPS"),
        ("run . --machine ourmips", "cannot read ."),
        ("run p.txt", ".ourMIPS or .bytecode"),
        ("run p.ourMIPS --machine z80", "the choices are: ourmips, register, stack, nip"),
        ("tokens p.ourMIPS --dialect mars", "philos, yapjoma"),
        ("check p.ourMIPS --rule case=loud", "closest, matters, ignored"),
        ("run p.ourMIPS --set t0", "NAME=VALUE"),
        ("run p.ourMIPS --set t0=4294967296", "32 bits"),
        ("run p.ourMIPS --set zero=1", "always holds 0"),
        ("run p.ourMIPS --max-steps -1", "--max-steps"),
        ("run p.ourMIPS --timeout nan", "timeout"),
        ("run p.ourMIPS --env a", "no --memory"),
        ("asm p.ourMIPS --format cells", "listing, bits, hex"),
        ("asm p.ourMIPS -o p.ourMIPS", "overwrite a file that this command reads"),
        ("asm p.ourMIPS -o p.bytecode --format hex", "holds the format `bits`"),
        ("asm p.ourMIPS -o no/where.txt", "cannot write"),
    ],
)
def test_usage_error_exits_with_2_and_leaves_the_source_unchanged(arguments, message, run_cli, write_file):
    write_file(DOUBLE_SOURCE)
    process = run_cli(*arguments.split())
    assert (process.returncode, process.stdout) == (2, "")
    assert message in process.stderr
    assert Path("p.ourMIPS").read_text() == DOUBLE_SOURCE


def test_wildcards_and_tilde_are_expanded_without_a_shell(run_cli, write_file):
    for name in ("a[1].rm", "a1.rm", "b[1].rm"):
        write_file("oops", name)
    home = dict.fromkeys(("HOME", "USERPROFILE"), str(Path.cwd()))
    for pattern, expected in {"?[1].rm": "a[1].rm b[1].rm", "a[1].rm": "a[1].rm", "~/a?.rm": "a1.rm"}.items():
        diagnostics = json.loads(run_cli("check", pattern, "--json", **home).stdout)
        assert sorted({Path(diagnostic["file"]).name for diagnostic in diagnostics}) == expected.split()
    assert "cannot read *.asm" in run_cli("check", "*.asm").stderr
    assert "`*` is not an integer" in run_cli("run", write_file(DOUBLE_SOURCE), "--input-text", "*").stderr


@pytest.mark.parametrize("name", COMMAND_NAMES)
def test_examples_in_the_help_text_succeed(name, run_cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    examples = re.findall(r"^ +tickwork (.*)", run_cli(name, "--help").stdout, re.MULTILINE)
    assert examples
    copy_examples(tmp_path)
    # A server would never exit, so its example is only parsed.
    extra_arguments = ["--help"] if name in ("serve", "lsp", "dap") else []
    for example in examples:
        process = run_cli(*shlex.split(example), *extra_arguments)
        assert process.returncode == 0, process.stderr


@pytest.mark.parametrize(
    ("prefix", "expected"),
    [
        ("de", "debug decode detect"),
        ("run --san", "--sanitize"),
        ("asm --machine o", "ourmips"),
        ("run p.", "p.rm"),
    ],
)
def test_bash_completion_offers_commands_options_values_and_files(prefix, expected, write_file):
    write_file("halt", "p.rm")
    words = ["tickwork", *prefix.split()]
    script = f"""
        eval "$(_TICKWORK_COMPLETE=bash_source tickwork)"
        compopt() {{ COMPREPLY=($(compgen -f "${{COMP_WORDS[COMP_CWORD]}}")); }}
        COMP_WORDS=({" ".join(words)}) COMP_CWORD={len(words) - 1}
        _tickwork_completion tickwork
        echo "${{COMPREPLY[@]}}"
    """
    process = subprocess.run(
        ["bash", "-c", script], env=create_command_environment(), capture_output=True, text=True
    )
    assert process.stdout.strip() == expected
