"""A wheel that is built from the sdist works outside the checkout."""

import os
import re
import shutil
import subprocess
import sys
import tarfile
from urllib.request import ProxyHandler, build_opener
from zipfile import ZipFile

import pytest
from support.project import PROJECT_ROOT, TICKWORK_COMMAND

# The last two examples need the macro library and the standard library, which are data files.
EXPECTED_OUTPUTS = {
    "ourmips/multiply.ourMIPS --input-text 6\\n7": "42",
    "stack/factorial.asm --input-text 5": "120",
    "register/power.rm --set r1=2 --set r2=10": "r0 = 1024",
    "nip/sum.nip --input-text 100": "5050",
}


def build_distribution(project, target, output_directory, **environment):
    """Build the `target` "sdist" or "wheel" of `project` in `output_directory`, and return its path."""
    command = [
        sys.executable,
        "-m",
        "hatchling",
        "build",
        "--target",
        target,
        "--directory",
        output_directory,
    ]
    subprocess.run(command, cwd=project, env=os.environ | environment, check=True, capture_output=True)
    return next(output_directory.iterdir())


@pytest.mark.parametrize("directory", ["web", "editors/vscode"])
def test_lock_file_has_no_registry_urls(directory):
    assert '"resolved"' not in (PROJECT_ROOT / directory / "package-lock.json").read_text()


@pytest.mark.parametrize("has_npm", [True, False])
def test_wheel_is_complete_and_includes_the_site_if_npm_is_available(tmp_path, monkeypatch, run_cli, has_npm):
    with tarfile.open(build_distribution(PROJECT_ROOT, "sdist", tmp_path / "sdist")) as sdist:
        assert not [name for name in sdist.getnames() if re.search(r"node_modules|/static/|\.venv", name)]
        sdist.extractall(tmp_path / "project", filter="data")
    [project] = (tmp_path / "project").iterdir()
    search_path = os.environ["PATH"] if has_npm else ""
    with ZipFile(build_distribution(project, "wheel", tmp_path / "wheel", PATH=search_path)) as wheel:
        wheel.extractall(tmp_path / "installed")
    shutil.rmtree(project)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "installed"))
    monkeypatch.chdir(tmp_path)

    assert [run_cli("examples").returncode for _ in range(2)] == [0, 2]
    for arguments, expected in EXPECTED_OUTPUTS.items():
        assert expected in run_cli("run", *f"examples/{arguments}".split()).stdout
    assert "1 passed" in run_cli("grade", "exercise/spec.toml", "exercise/class", "--html", "r.html").stdout
    if not has_npm:
        assert "install Node.js" in run_cli("serve", "--no-browser").stderr
        assert "install Node.js" in run_cli("vscode").stderr
        return
    assert run_cli("vscode", PATH="").returncode == 0
    with ZipFile("tickwork.vsix") as extension:
        assert "extension/extension.js" in extension.namelist()
    assert (tmp_path / "installed/tickwork/web/static/index.html").exists()
    command = [TICKWORK_COMMAND, "serve", "--no-browser", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            with build_opener(ProxyHandler({})).open(server.stdout.readline().split()[-1]) as page:
                assert b"Tickwork" in page.read()
        finally:
            server.kill()
