"""Drawing reports a wasmtime that cannot be loaded, and DOT output still works."""

import pytest


@pytest.mark.parametrize(
    "failure", ["ImportError", "OSError('wrong ELF class')", "RuntimeError('architecture')"]
)
def test_svg_is_refused_with_a_message(run_cli, write_file, tmp_path, failure):
    write_file(f"raise {failure}", "wasmtime.py")
    write_file("halt", "program.rm")
    result = run_cli("graph", "program.rm", "-o", "graph.svg", PYTHONPATH=".")
    assert (result.returncode, "needs wasmtime" in result.stderr) == (2, True)
    assert "Traceback" not in result.stderr
    assert not (tmp_path / "graph.svg").exists()
    assert run_cli("graph", "program.rm", "-o", "graph.dot", PYTHONPATH=".").returncode == 0
