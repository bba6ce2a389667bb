"""Selects the machine of `.s`, `.asm` and ELF files by their content, and assembles several files."""

import subprocess
import sys
from pathlib import Path

import pytest
from support.project import PROJECT_ROOT

import tickwork
from tickwork import machines

MAIN = "jal get\nli $v0, 1\nsyscall\nli $v0, 10\nsyscall\n"
LIBRARY = ".globl get\nget: lw $a0, 4($gp)\njr $ra\n"


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("p.asm", "", "stack"),
        ("p.asm", "psuh 1\nhalt", "stack"),
        ("p.asm", 'push "li $v0, 10" ; syscall\n.data: call a0\necall: jmp t0\na0 : t0: ret', "stack"),
        ("p.asm", "# li $v0, 1\n[:push, 1]", "stack"),
        ("p.ASM", "main: li $v0, 10\nsyscal", "mips32"),
        ("p.asm", ".data\nx: .word 1", "mips32"),
        ("p.asm", "ADDI A0, X0, 1 # costs $5\nret", "rv32"),
        ("p.asm", ".data\n" + ".word 1\n" * 3000 + ".text\necall\n.data\n" + ".word 1\n" * 3000, "rv32"),
        ("p.s", "", "mips32"),
        ("p.S", "call main\nmain: ret", "rv32"),
        ("a.out", "\x7fELF", "rv32"),
        ("p.mips", "ecall", "mips32"),
    ],
    ids=lambda value: value[:20],
)
def test_content_selects_the_machine(name, content, expected):
    assert machines.detect_machine(Path(name), content.encode) == expected


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_every_example_is_detected_as_an_asm_file(encoding):
    paths = [
        path
        for path in PROJECT_ROOT.glob("examples/*/*")
        if path.suffix in (".asm", ".stack", ".mips", ".rv32")
    ]
    assert paths
    for path in paths:
        data = path.read_text("utf-8").replace("\n", "\r\n").encode(encoding, "replace")
        assert machines.detect_machine(Path("p.asm"), lambda data=data: data) == path.parent.name, path


def test_detection_imports_only_the_selected_machine(write_file):
    code = "import sys, tickwork; tickwork.load(sys.argv[1]); print(*sys.modules)"
    command = [sys.executable, "-c", code, write_file("halt", "p.asm")]
    modules = subprocess.run(command, check=True, capture_output=True, text=True).stdout.split()
    assert [name for name in modules if name.startswith(("tickwork.risc", "tickwork.assembler"))] == []


def test_failure_names_the_assumed_machine(write_file):
    error, note = tickwork.check(write_file("li $v0, 10\nsyscal\n", "p.asm"))
    assert "syscall" in error.hint
    assert note.message == "p.asm was read as a program for `mips32`"


def test_run_links_files_and_steps_by_words(run_cli, write_file):
    files = write_file(MAIN, "main.s"), write_file(LIBRARY, "library.s")
    process = run_cli(
        "run", *files, files[0], "--words", "0x10008000=6,7", "--dump", "0x10008000..0x10008004"
    )
    assert process.stdout == "7[0x10008000] = 6\n[0x10008004] = 7\n"


def test_check_links_files_only_if_that_helps(run_cli, write_file):
    assert run_cli("check", write_file(MAIN, "main.s"), write_file(LIBRARY, "library.s")).returncode == 0
    assert run_cli("check", "library.s", write_file(LIBRARY, "copy.s")).returncode == 0
    assert run_cli("check", "main.s").returncode == 3


def test_machine_that_cannot_link_refuses_several_files(run_cli, write_file):
    process = run_cli("run", write_file("halt", "a.stack"), write_file("halt", "b.stack"))
    assert process.returncode == 2
    assert "is one file, but 2 were given" in process.stderr


def test_words_and_dump_accept_data_labels(run_cli, write_file):
    path = write_file(".data\npair: .space 8\nnext: .word 9\n.text\nnop", "p.s")
    process = run_cli("run", path, "--words", "pair=6,7", "--dump", "pair", "--dump", "pc")
    assert process.stdout == "pc = 4194308 (0x400004)\n[0x10010000] = 6\n[0x10010004] = 7\n"
    assert "neither an address nor a data label" in run_cli("run", path, "--words", "piar=1").stderr
