"""A program under another machine's extension gets an error that names its machine."""

import pytest
from support.project import PROJECT_ROOT

import tickwork
from tickwork import machines
from tickwork.language import Document

EXTENSIONS = {"ourmips": ".ourMIPS", "register": ".rm", "stack": ".asm", "nip": ".nip"}
EXAMPLES = [
    path
    for name in EXTENSIONS
    for path in sorted((PROJECT_ROOT / "examples" / name).glob("*.*"))
    if path.suffix in (*EXTENSIONS.values(), ".stack") and 'include "' not in path.read_text(encoding="utf-8")
]


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda path: path.name)
def test_example_is_recognized_under_every_other_extension(example, tmp_path):
    expected = machines.detect_machine(example, example.read_bytes)
    for name, extension in EXTENSIONS.items():
        if name != expected:
            path = tmp_path / f"program{extension}"
            path.write_bytes(example.read_bytes())
            assert f"--machine {expected}" in (tickwork.check(path)[0].hint or ""), extension


def test_program_with_a_mistake_of_its_own_is_recognized(tmp_path):
    path = tmp_path / "program.asm"
    path.write_text("sysin t0\nadi t0 t0 1\naddi t0 t0 1\nsysout t0\nsysterm\n")
    assert "`ourmips`" in tickwork.check(path)[0].message


def test_editor_gets_no_command_line_advice():
    diagnostics = Document("sysin t0\nsysterm", "stack", name="program.asm").diagnostics()
    assert diagnostics[0]["hint"] == "rename the file so that it ends in `.ourMIPS`"


@pytest.mark.parametrize(
    ("name", "source"),
    [
        ("program.asm", "psh 1\nint 0\n"),
        ("program.asm", "# only a comment\n"),
        ("program.asm", ".text\nmain: li $v0, 10\nla $a0, text\nsyscall\n"),
        ("program.ourMIPS", "li t0 1\nli t1 2\nmul t0 t0 t1\n"),
        ("program.ourMIPS", "halt\n"),
        ("program.nip", "; nothing yet\n"),
    ],
)
def test_own_mistakes_are_not_blamed_on_the_extension(name, source, tmp_path):
    path = tmp_path / name
    path.write_text(source)
    assert "looks like" not in tickwork.check(path)[0].message
