"""The assembler agrees with GNU as on machine code, and runs the output of `gcc -S`."""

import pytest
from support.generators.rv32 import generate_c_program
from support.rv32 import FREESTANDING_OPTIONS, LIBRARY_OPTIONS, compile_source, run_qemu

import tickwork
from tickwork.assembler.notation import format_instruction
from tickwork.isa.declarations import Kind
from tickwork.machines.rv32.encoding import MODE
from tickwork.machines.rv32.instructions import INSTRUCTIONS

# GNU as accepts no rounding mode on these exact conversions, and no longer has `uret` in every version.
EXCLUDED_MNEMONICS = "fcvt.d.s", "fcvt.d.w", "fcvt.d.wu", "uret"
# The forms that RARS lacks, and whose expansion is therefore that of GNU as.
GNU_STATEMENTS = """
lla t0, target; move t0, t1; jr -2048(t0); jalr 2047(t0); jalr t0, t1; jalr t0, (t1); call t2, target
jump target, t2; fence; unimp; fsrmi t0, 4; fsrmi 1; fsflagsi t0, 31; fsflagsi 0; csrw fcsr, t0
csrs frm, 3; csrc fflags, t1; csrrw t0, fcsr, 31; add t0, t1, -2048; sltu t0, t1, 2047; sra t0, t1, 31
lui t0, 0xfffff; 1: auipc t0, %pcrel_hi(target); lw t1, %pcrel_lo(1b)(t0); sw t0, target, t1
lw t2, %pcrel_lo(1b + 4)(t0)
"""


def list_boundary_statements():
    """Yield each instruction twice, with the lowest and the highest value of every operand."""
    for declaration in INSTRUCTIONS:
        if declaration.mnemonic in EXCLUDED_MNEMONICS:
            continue
        for position in (0, -1):
            values = []
            for operand in declaration.operands:
                is_named = operand is MODE or operand.name in ("pred", "succ")
                choices = sorted(operand.names.canonical_names) if is_named else operand.value_range
                values.append(0 if operand.kind is Kind.LABEL else choices[position])
            yield format_instruction(declaration, values, lambda address: "target")


@pytest.mark.parametrize(
    "statements", ["\n".join(list_boundary_statements()), GNU_STATEMENTS], ids=["basic", "pseudo"]
)
def test_machine_code_equals_that_of_gnu_as(statements, tmp_path):
    source = f".globl _start\n_start: nop\ntarget:\n{statements}\n"
    options = "-march=rv32imfd_zifencei", *FREESTANDING_OPTIONS
    executable = tickwork.load(compile_source(tmp_path / "program.s", source, *options))
    assert tickwork.assemble(source, "rv32").show("hex").split() == executable.show("hex").split()


@pytest.mark.parametrize(
    ("seed", "options"), [(0, ["-O0", "-g"]), (1, ["-O2"]), (2, ["-Os", "-mcmodel=medany"])]
)
def test_compiler_output_runs_as_its_executable_does(seed, options, tmp_path):
    source = generate_c_program(seed, iteration_count=8, uses_library=False)
    options = [*options, "-w", "-fwrapv", "-fno-math-errno", "-ffreestanding"]
    _, expected_exit_code = run_qemu(compile_source(tmp_path / "p.c", source, *options, *LIBRARY_OPTIONS))
    assembly_path = compile_source(tmp_path / "p.c", source, *options, "-S", output_suffix=".s")
    result = tickwork.load(assembly_path).run(max_steps=10**6)
    assert (result.status, result.registers["a0"] % 256) == ("halted", expected_exit_code)
