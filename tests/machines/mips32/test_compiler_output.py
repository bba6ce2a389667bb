"""The output of `gcc -S` runs, with its delay slots."""

import subprocess

import pytest
from support.assembler import assemble_words

import tickwork

C_PROGRAM = r"""
static void invoke(int number, int argument) {
    register int v0 __asm__("$2") = number;
    register int a0 __asm__("$4") = argument;
    __asm__ volatile("syscall" : "+r"(v0) : "r"(a0) : "memory");
}
static void print_int(int value) { invoke(1, value); invoke(11, ' '); }
struct { unsigned low : 3, middle : 7, high : 12; } fields = {1, 2, 3};
volatile int seven = 7;
volatile double real = 2.5;
int fibonacci(int n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }
int main(void) {
    print_int(fibonacci(seven));
    print_int(100 / seven);
    fields.middle = seven;
    print_int(fields.middle + fields.high);
    print_int(real > seven ? 65536 : (int)(real * seven));
    invoke(4, (int)"\033!");
    return 0;
}
"""


@pytest.mark.parametrize("optimization", ["-O0", "-O2"])
def test_compiled_program_runs(tmp_path, optimization, engine):
    command = [
        "mipsel-linux-gnu-gcc",
        "-S",
        optimization,
        "-fno-pic",
        "-mno-abicalls",
        "-xc",
        "-",
        "-o",
        "p.s",
    ]
    subprocess.run(command, input=C_PROGRAM, text=True, cwd=tmp_path, check=True)
    program = tickwork.load(tmp_path / "p.s")
    result = program.run(engine=engine)
    assert (result.status, result.output, program.diagnostics) == ("halted", "13 14 10 17 \033!", [])


def test_assembler_fills_delay_slots_unless_the_program_does():
    words = assemble_words("jr $ra\n.set noreorder\njr $ra\nli $2, 65536\n.set reorder\nnop", dialect="gnu")
    assert words == [0x03E00008, 0, 0x03E00008, 0x3C020001, 0]


def test_noreorder_has_no_effect_in_a_handwritten_program():
    result = tickwork.assemble(".set noreorder\nj end\nli $t0, 1\nend:", "mips32").run()
    assert result.registers["t0"] == 0


def test_encodings_are_those_of_the_architecture():
    words = assemble_words("ext $2, $3, 10, 12\nins $2, $4, 3, 7\nteq $2, $0, 7")
    assert words == [0x7C625A80, 0x7C8248C4, 0x004001F4]


@pytest.mark.parametrize(("position", "size"), [(0, 1), (0, 32), (31, 1), (4, 28), (5, 9)])
def test_bit_fields(position, size, engine):
    text = f"li $t0, 0x9abcdef1\nli $t2, 0x55555555\next $t1, $t0, {position}, {size}\n"
    registers = (
        tickwork.assemble(f"{text}ins $t2, $t0, {position}, {size}", "mips32").run(engine=engine).registers
    )
    mask = 2**size - 1
    assert registers["t1"] % 2**32 == 0x9ABCDEF1 >> position & mask
    assert registers["t2"] % 2**32 == 0x55555555 & ~(mask << position) | (0x9ABCDEF1 & mask) << position


@pytest.mark.parametrize(
    ("text", "explanation"),
    [
        ("ext $2, $3, 30, 3", "no 3 bits from the bit 30"),
        ("ins $2, $3, 0, 0", "takes 1 to 32"),
        (".set noreorder\njr $ra\nli $2, 100000", "a delay slot holds one"),
        ("lw $2, %got(x)($28)", "needs a linker"),
    ],
)
def test_invalid_statement_is_an_error(text, explanation):
    with pytest.raises(tickwork.AssemblyError, match=explanation):
        tickwork.assemble(text, "mips32", dialect="gnu")
