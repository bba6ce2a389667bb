"""The module through which installed plug-in machines reach the page."""

import json
from base64 import b64decode
from pathlib import Path

MACHINE_SOURCE = """\
from tickwork.machines.stack import StackMachine
class Forth(StackMachine):
    name = "forth"
MACHINE = Forth()
"""
ENTRY_POINTS = "[tickwork.machines]\nforth = extras.forth:MACHINE\nbroken = absent:MACHINE\n"


def test_site_has_each_working_plugin_and_loses_it_when_it_is_uninstalled(run_cli, write_file, tmp_path):
    for directory in ("extras", "extras-1.dist-info"):
        (tmp_path / directory).mkdir()
    write_file(MACHINE_SOURCE, "extras/forth.py")
    write_file("not for publication", "extras/.env")
    write_file("Name: extras\nVersion: 1\n", "extras-1.dist-info/METADATA")
    write_file(ENTRY_POINTS, "extras-1.dist-info/entry_points.txt")

    process = run_cli("site", "public", PYTHONPATH=str(tmp_path))
    assert process.returncode == 0
    assert "lacks the machine `broken`" in process.stderr
    module_path = Path("public/plugins.js")
    plugins = json.loads(module_path.read_text().removeprefix("export default ").removesuffix(";\n"))
    assert [(machine["name"], machine["extensions"]) for machine in plugins["machines"]] == [
        ("forth", [".forth"])
    ]
    assert [name for name in plugins["files"] if name.startswith("extras/")] == ["extras/forth.py"]
    assert b64decode(plugins["files"]["extras/forth.py"]).decode() == MACHINE_SOURCE

    run_cli("site", "public")
    assert "forth" not in module_path.read_text()
