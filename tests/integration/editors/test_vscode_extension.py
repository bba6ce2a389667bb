"""The VS Code extension that `tickwork vscode` writes."""

import json
import shutil
import subprocess
from pathlib import Path
from xml.etree import ElementTree
from zipfile import ZipFile

import jsonschema
import pytest

from tickwork import machines
from tickwork.vscode.archive import write_extension


@pytest.fixture(scope="module")
def archive_path(tmp_path_factory):
    path = tmp_path_factory.mktemp("extension") / "tickwork.vsix"
    write_extension(path)
    return path


def read_member(archive_path, name):
    with ZipFile(archive_path) as archive:
        return archive.read(name)


def read_json(archive_path, name):
    return json.loads(read_member(archive_path, f"extension/{name}"))


def describe_elements(xml):
    return {
        (element.tag, frozenset(element.items()), (element.text or "").strip())
        for element in ElementTree.fromstring(xml).iter()
    }


def test_archive_has_the_layout_and_the_manifests_that_vsce_writes(archive_path, tmp_path):
    with ZipFile(archive_path) as archive:
        archive.extractall(tmp_path)
        names = set(archive.namelist())
    command = [shutil.which("npx"), "--yes", "@vscode/vsce@4.1.1", "package", "--no-dependencies"]
    command += ["--allow-missing-repository", "--out", tmp_path / "expected.vsix"]
    subprocess.run(command, cwd=tmp_path / "extension", check=True, capture_output=True)
    with ZipFile(tmp_path / "expected.vsix") as expected:
        assert names == set(expected.namelist())
        for name in ("[Content_Types].xml", "extension.vsixmanifest"):
            # vsce also writes the properties that only a marketplace reads, and `xml:space`.
            elements = describe_elements(read_member(archive_path, name))
            extra_tags = [tag for tag, _, _ in elements - describe_elements(expected.read(name))]
            assert [tag for tag in extra_tags if not tag.endswith("}Description")] == []


def test_every_machine_has_a_language_and_no_language_takes_a_shared_extension(archive_path):
    contributions = read_json(archive_path, "package.json")["contributes"]
    language_ids = [language["id"] for language in contributions["languages"]]
    assert language_ids == [f"tickwork-{name}" for name in machines.BUILT_IN_CAPABILITIES]
    assert contributions["debuggers"][0]["languages"] == language_ids
    for language in contributions["languages"]:
        assert read_json(archive_path, language["configuration"])["comments"]
        for extension in language["extensions"]:
            assert not machines.list_sharing_machines(extension)
            assert language["id"] == "tickwork-" + machines.detect_machine(Path("p" + extension), bytes)


def test_launch_schema_describes_the_run_settings(archive_path):
    [debugger] = read_json(archive_path, "package.json")["contributes"]["debuggers"]
    validator = jsonschema.Draft202012Validator(debugger["configurationAttributes"]["launch"])
    assert validator.is_valid(
        {"program": ["a.s"], "set": {"t0": "10^3"}, "dcache": True, "stopOnEntry": True}
    )
    assert not validator.is_valid({"program": "a.s", "check_calls": "yes"})


def test_recorded_command_runs_this_installation_without_a_search_path(archive_path, tmp_path):
    (tmp_path / "click.py").write_text("raise SystemExit(9)")
    command = [*read_json(archive_path, "installation.json")["commandLine"], "--version"]
    process = subprocess.run(command, cwd=tmp_path, env={"PATH": ""}, capture_output=True, text=True)
    assert read_json(archive_path, "package.json")["version"] in process.stdout


def test_command_needs_no_npm_and_replaces_only_a_vsix_file(run_cli, write_file):
    path = write_file("halt", "p.rm")
    assert run_cli("vscode", PATH="").returncode == 0
    assert read_json("tickwork.vsix", "package.json")["name"] == "tickwork"
    assert "must end in .vsix" in run_cli("vscode", path).stderr
    assert Path(path).read_text() == "halt"
