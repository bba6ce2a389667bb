"""Installs the plug-in package of docs/extending.md, and runs that page's commands with it."""

import re
import shlex
import subprocess
import sys
from pathlib import Path

from support.project import PROJECT_ROOT

PAGE = (PROJECT_ROOT / "docs" / "extending.md").read_text(encoding="utf-8")


def test_plugin_package_installs_and_its_commands_print_the_documented_output(run_cli, write_file, tmp_path):
    (tmp_path / "extras").mkdir()
    for name, content in re.findall(r"^`(\S+)`:\n\n```\w+\n(.*?)```", PAGE, re.DOTALL | re.MULTILINE):
        write_file(content, name)
    pip = [sys.executable, "-m", "pip", "install", "--no-index", "--no-deps", "--no-build-isolation"]
    subprocess.run([*pip, "--target", "installed", "."], check=True, capture_output=True)
    environment = {"PYTHONPATH": str(tmp_path / "installed")}

    commands = re.findall(r"^\$ tickwork (.*)\n((?:[^$`].*\n)*)", PAGE, re.MULTILINE)
    assert len(commands) == 7
    for arguments, expected_output in commands:
        process = run_cli(*shlex.split(arguments), **environment)
        assert (process.returncode, process.stdout, process.stderr) == (0, expected_output, "")
    assert "again" in Path("squares.svg").read_text()
    assert "did you mean `show`?" in run_cli("check", write_file("shwo", "p.tally"), **environment).stderr
    assert (
        "unknown instruction `over`"
        in run_cli("check", "sum.forth", "--machine", "stack", **environment).stderr
    )
    assert run_cli("run", "sum.forth").returncode == 2
