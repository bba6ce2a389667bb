"""No writer replaces an input or a source file, and every writer may replace its own earlier output."""

import zipfile
from pathlib import Path

import pytest

import tickwork

ECHO = "sysin a0\nsysout a0\nsysterm\n"
FILES = {
    "a.ourMIPS": ECHO,
    "b.ourMIPS": "systerm\n",
    "program.txt": ECHO,
    "a.rm": "r0+\nhalt\n",
    "b.rm": "halt\n",
    "a.asm": "push 1\nhalt\n",
    "b.s": "li $v0, 10\nsyscall\n",
    "main.nip": 'include "library.nip"\nfunction main\n apply f, 1, arg\nend\n',
    "library.nip": "function f\n add arg, 1, arg\nend\n",
    "input.dot": "6\n",
    "spec.toml": 'machine = "ourmips"\n[[case]]\ninput = "6"\noutput = "6"\n',
    "class/anna.ourMIPS": ECHO,
    "class/bob.txt": "sysin a0\nsysout\n",
    "class/notes.csv": "name,remark\n",
}


@pytest.fixture(autouse=True)
def working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("class").mkdir()
    for name, text in FILES.items():
        Path(name).write_text(text)
    with zipfile.ZipFile("class.zip", "w") as archive:
        archive.writestr("class/a.ourMIPS", ECHO)
    Path("hard.lst").hardlink_to("library.nip")
    Path("link.dot").symlink_to("b.rm")
    Path("link.csv").symlink_to("class/bob.txt")


def read_all_files():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    ("command", "reason"),
    [
        ("asm class.zip/class/a.ourMIPS -o class.zip", "a file that this command reads"),
        ("asm main.nip -o library.nip", "a file that this command reads"),
        ("asm main.nip -o hard.lst", "a file that this command reads"),
        ("asm a.ourMIPS --format expanded -o class/../a.ourMIPS", "a file that this command reads"),
        ("graph a.ourMIPS --profile --input input.dot -o input.dot", "a file that this command reads"),
        ("grade spec.toml class.zip --xlsx class.zip", "a file that this command reads"),
        ("asm a.ourMIPS -o b.ourMIPS", "a source file"),
        ("asm a.ourMIPS --format hex -o b.ourMIPS", "a source file"),
        ("asm a.ourMIPS --format expanded -o b.rm", "a source file"),
        ("asm a.rm -o b.rm", "a source file"),
        ("asm a.asm -o program.txt", "a source file"),
        ("asm a.ourMIPS -o b.s", "a source file"),
        ("asm a.ourMIPS -o spec.toml", "a source file"),
        ("asm a.ourMIPS -o class.zip", "a source file"),
        ("graph a.rm -o link.dot", "a source file"),
        ("graph --lexer nip -o link.dot", "a source file"),
        ("grade spec.toml class --html program.txt", "a source file"),
        ("grade spec.toml --export b.rm", "a source file"),
        ("grade spec.toml class --csv class/bob.txt", "a directory that this command reads"),
        ("grade spec.toml class --csv class/notes.csv", "a directory that this command reads"),
        ("grade spec.toml class --csv link.csv", "a directory that this command reads"),
        ("grade spec.toml class --csv same --html ./same", "the csv output"),
    ],
)
def test_destructive_output_is_refused(run_cli, command, reason):
    before = read_all_files()
    process = run_cli(*command.split())
    assert process.returncode == 2
    assert reason in process.stderr
    assert read_all_files() == before


@pytest.mark.parametrize(
    ("source_name", "output_name", "format_name"),
    [
        ("a.ourMIPS", "out.txt", None),
        ("a.ourMIPS", "out.bytecode", None),
        ("a.ourMIPS", "out.ourMIPS", "expanded"),
        ("a.rm", "out.txt", None),
        ("a.asm", "out.stack", "cells"),
        ("main.nip", "out.nipx", None),
    ],
)
def test_program_output_replaces_its_earlier_version(source_name, output_name, format_name):
    tickwork.load(source_name).save(output_name, format_name)
    earlier_output = Path(output_name).read_bytes()
    Path(source_name).write_text(FILES[source_name].replace("a0", "a1").replace("1", "2").replace("r0", "r3"))
    tickwork.load(source_name).save(output_name, format_name)
    assert Path(output_name).read_bytes() != earlier_output


def test_reports_replace_their_earlier_versions_in_the_graded_directory(run_cli):
    options = [f"--{name}=class/report.{name}" for name in ("csv", "xlsx", "junit", "html", "feedback")]
    first, second = (run_cli("grade", "spec.toml", "class", "--json", *options) for _ in range(2))
    assert "anna" in first.stdout
    assert (second.returncode, second.stdout) == (first.returncode, first.stdout)


def test_library_writers_are_guarded():
    before = read_all_files()
    with pytest.raises(tickwork.UsageError, match="this command reads"):
        tickwork.load("main.nip").save("library.nip")
    with pytest.raises(tickwork.UsageError, match="this command reads"):
        tickwork.grade("spec.toml", "class").save_csv("class/bob.txt")
    assert read_all_files() == before


def test_formatting_keeps_hard_links(run_cli):
    Path("untidy.ourMIPS").write_text("sysin      a0\n\n\n\n\nsysterm            \n")
    Path("other.ourMIPS").hardlink_to("untidy.ourMIPS")
    assert run_cli("fmt", "untidy.ourMIPS").returncode == 0
    assert Path("other.ourMIPS").samefile("untidy.ourMIPS")
    assert run_cli("fmt", "--check", "other.ourMIPS").returncode == 0


def test_listing_does_not_overwrite_a_memory_file(run_cli, write_file, tmp_path):
    content = '{"first": {"entry_mem": {"0x100": 6}}}'
    process = run_cli("asm", write_file("systerm"), "-o", write_file(content, "memory.json"))
    assert process.returncode == 2
    assert (tmp_path / "memory.json").read_text() == content
