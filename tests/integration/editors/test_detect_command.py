"""`tickwork detect` recognizes our programs, and not those for other processors."""

import pytest

from tickwork.machine_detection import recognize_machine

MIPS_WITH_TYPO = "main:\n li $a0, 1\n li $v0, 1\n syscal\n li $v0, 10\n syscall\n"
NASM_SOURCE = "section .text\nglobal _start\n_start:\n mov eax, 60\n xor edi, edi\n syscall\n"


@pytest.mark.parametrize(
    ("name", "source", "expected"),
    [
        ("p.asm", MIPS_WITH_TYPO, "mips32"),
        ("p.S", "li a7, 10\necall\n", "rv32"),
        ("p.asm", "[:push, 6, :push, 7, :mul]", "stack"),
        ("p.rm", "anything", "register"),
        ("p.asm", NASM_SOURCE, None),
        ("p.asm", "f:\n push rbp\n call g\n pop rbp\n ret\n", None),
        ("p.s", ".text\n.globl main\nmain:\n movl $0, %eax\n ret\n", None),
        ("p.s", "f:\n stp x29, x30, [sp, -16]!\n add x0, x1, x2\n ldp x29, x30, [sp], 16\n ret\n", None),
        ("p.asm", "loop: lda #1\n sta $0200\n jmp loop\n", None),
        ("p.s", "", None),
    ],
)
def test_content_decides_whether_a_shared_extension_is_recognized(name, source, expected, tmp_path):
    (tmp_path / name).write_text(source)
    assert recognize_machine(tmp_path / name) == expected


def test_command_prints_the_machine_or_exits_with_1(run_cli, write_file):
    assert run_cli("detect", write_file(MIPS_WITH_TYPO, "p.asm")).stdout == "mips32\n"
    process = run_cli("detect", write_file(NASM_SOURCE, "p.asm"))
    assert (process.returncode, process.stdout) == (1, "")
