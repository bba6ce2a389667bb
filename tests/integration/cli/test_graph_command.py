"""The `tickwork graph` command."""

from pathlib import Path


def test_graph_writes_dot_and_svg_and_rejects_invalid_arguments(run_cli, write_file):
    name = write_file("a+ halt", "p.rm")
    assert run_cli("graph", name, "-o", "out.SVG").returncode == 0
    assert run_cli("graph", name, "-o", "out.dot").returncode == 0
    assert "<svg" in Path("out.SVG").read_text()
    assert Path("out.dot").read_text() == run_cli("graph", name).stdout
    assert run_cli("graph", "--lexer", "register").stdout.startswith("digraph")
    for invalid_arguments in [
        (),
        (name, "--lexer", "register"),
        (name, "-o", name),
        (name, "-o", "no/out.dot"),
        ("--lexer", "x"),
    ]:
        assert run_cli("graph", *invalid_arguments).returncode == 2
    assert (
        "the limit for a picture"
        in run_cli("graph", write_file("a+ " * 5000, "big.rm"), "-o", "big.svg").stderr
    )
