"""Programs of several files: how the page links them, and imports them from a directory or a zip file."""

import zipfile
from base64 import b64encode
from io import BytesIO

import pytest
from support.page import create_descriptor, execute_command, get_console_text, start_run

from tickwork import UsageError, limits
from tickwork.web.content import decode_content
from tickwork.web.page import editor, files, projects

MAIN = '.include "lib/macros.inc"\n.globl main\nmain: li $a0, 21\njal double\nfinish\n'
MACROS = ".macro finish\nli $v0, 1\nsyscall\nli $v0, 10\nsyscall\n.end_macro\n"
DOUBLE = ".globl double\ndouble: move $a1, $a0\nj add_up\n"
ADD_UP = ".globl add_up\nadd_up: add $a0, $a0, $a1\njr $ra\n"
PROGRAM = {"p/start.asm": MAIN, "p/lib/macros.inc": MACROS, "p/double.s": DOUBLE, "p/add.mips": ADD_UP}

pytestmark = pytest.mark.usefixtures("page_workspace")


def decode_zip(contents):
    """Return the project of a zip file named game.zip with `contents`."""
    buffer = BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in contents.items():
            archive.writestr(name, content)
    return projects.decode_archive("game.zip", b64encode(buffer.getvalue()).decode())


def test_program_is_linked_with_the_files_that_export_its_undefined_names():
    file_names = start_run(PROGRAM | {"p/other.asm": ".globl main\nmain: jr $ra\n"})
    assert sorted(file_names) == sorted(PROGRAM)
    assert get_console_text(execute_command("resume")) == "42"
    assert editor.analyse_program(create_descriptor("p/start.asm"), "")["diagnostics"] == []


def test_name_with_two_exporters_stays_undefined():
    files.write_files(PROGRAM | {"p/double 2.s": DOUBLE})
    [diagnostic] = editor.analyse_program(create_descriptor("p/start.asm"), "")["diagnostics"]
    assert "double" in diagnostic["message"]


def test_local_definition_is_preferred_to_an_export():
    assert start_run({"a.s": "jal double\ndouble: li $t0, 1\n", "double.s": DOUBLE}) == ["a.s"]


def test_archive_opens_at_its_main_program():
    project = decode_zip(PROGRAM | {"__MACOSX/p/x": "", "p/.git/config": "", "../escape.s": ""})
    names = [file["name"] for file in project["files"]]
    assert (names[0], sorted(names)) == ("p/start.asm", sorted(PROGRAM))


def test_archive_keeps_only_the_binary_files_that_a_program_names():
    picture = bytes(range(256))
    source = '.data\nname: .asciiz "sprite.bin"\n.text\nli $t0, 1'
    project = decode_zip({"main.s": source, "sprite.bin": picture, "photo.png": picture})
    assert [file["name"] for file in project["files"]] == ["game/main.s", "game/sprite.bin"]
    assert decode_content(project["files"][1]["text"]) == picture
    assert project["skippedNames"] == ["game/photo.png"]


@pytest.mark.parametrize(
    "create_contents",
    [
        lambda: {"a.txt": bytes(limits.MAX_PROJECT_BYTES + 1)},
        lambda: {f"{index}.txt": "" for index in range(limits.MAX_PROJECT_FILES + 1)},
    ],
    ids=["bytes", "files"],
)
def test_oversized_archive_is_refused(create_contents):
    with pytest.raises(UsageError, match="at most 500 files and 32 MiB"):
        decode_zip(create_contents())


def test_damaged_or_empty_archive_is_refused():
    with pytest.raises(UsageError, match="damaged"):
        projects.decode_archive("game.zip", b64encode(b"PK\3\4 truncated").decode())
    with pytest.raises(UsageError, match="no program"):
        decode_zip({})
