"""C programs can use files, and programs for Ripes find the symbols of its devices."""

import pytest
from support.rv32 import FREESTANDING_OPTIONS, LIBRARY_OPTIONS, compile_source, run_qemu

import tickwork

FILE_PROGRAM = r"""
#include <stdio.h>
int main(void) {
    FILE *file = fopen("numbers.txt", "w");
    fprintf(file, "12 34");
    fclose(file);
    file = fopen("numbers.txt", "a");
    fputs(" 56", file);
    fclose(file);
    int second, third;
    file = fopen("numbers.txt", "r");
    fseek(file, -5, SEEK_END);
    fscanf(file, "%d %d", &second, &third);
    printf("%d %d %ld %d\n", second, third, ftell(file), fopen("missing.txt", "r") == NULL);
}
"""
NEWLIB_SEEK_PROGRAM = """
.globl _start
_start: li a0, -100; la a1, name; li a2, 0; li a7, 56; ecall
_lseek: li a1, -1; li a2, 2; li a7, 62; ecall
        li a7, 93; ecall
name:   .string "p.txt"
"""


def test_c_program_uses_files_as_under_qemu(tmp_path, monkeypatch):
    path = compile_source(tmp_path / "p.c", FILE_PROGRAM, *LIBRARY_OPTIONS)
    monkeypatch.chdir(tmp_path)
    assert tickwork.load(path).run(allow_dir=tmp_path).output == "34 56 8 1\n"
    assert run_qemu(path) == ("34 56 8 1\n", 0)


def test_executable_with_newlib_seeks_with_three_arguments(tmp_path):
    (tmp_path / "p.txt").write_text("12345")
    path = compile_source(tmp_path / "p.s", NEWLIB_SEEK_PROGRAM, *FREESTANDING_OPTIONS)
    assert tickwork.load(path).run(allow_dir=tmp_path).state["exit_code"] == 4


def test_ripes_devices_are_memory(engine):
    text = """
        li t0, LED_MATRIX_0_BASE
        li t1, LED_MATRIX_0_WIDTH
        lw t2, D_PAD_0_DOWN
        sw t2, 4(t0)
        lw t3, LED_MATRIX_0_BASE + 4
    """
    registers = tickwork.assemble(text, "rv32").run(words={0xFFFF0204: 1}, engine=engine).registers
    assert (registers["t1"], registers["t3"]) == (35, 1)


def test_program_may_define_a_ripes_symbol():
    result = tickwork.assemble("li t0, SWITCHES_0_N\n.equ SWITCHES_0_N, 3", "rv32").run()
    assert result.registers["t0"] == 3


def test_rars_lacks_the_ripes_symbols():
    with pytest.raises(tickwork.AssemblyError, match="D_PAD_0_UP"):
        tickwork.assemble("la t0, D_PAD_0_UP", "rv32", dialect="rars")
