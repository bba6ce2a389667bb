"""Random RV32 programs give the same output on every tier as under qemu-riscv32."""

import pytest
from support.generators.rv32 import generate_assembly_program, generate_c_program
from support.random_runs import get_program_count
from support.rv32 import FREESTANDING_OPTIONS, LIBRARY_OPTIONS, compile_source, run_qemu

import tickwork

OPTIMIZATION_OPTIONS = "-O2", "-O0", "-Os", "-O3"


def assert_all_tiers_match(path, expected, input_text=""):
    """Assert that the executable at `path` gives the `expected` output and exit code on every tier."""
    program = tickwork.load(path)
    python_result, native_result = (program.run(input_text, engine=engine) for engine in ("python", "native"))
    for result in (python_result, native_result):
        assert (result.output, result.state["exit_code"]) == expected, result.reason
    assert python_result.steps == native_result.steps
    assert native_result.native_steps > 0


@pytest.mark.parametrize("seed", range(get_program_count() // 130))
def test_random_instructions_match_qemu(seed, tmp_path):
    source_path = tmp_path / "program.s"
    executable_path = compile_source(source_path, generate_assembly_program(seed), *FREESTANDING_OPTIONS)
    output, exit_code = run_qemu(executable_path)
    assert_all_tiers_match(executable_path, (output, exit_code))
    assert tickwork.load(source_path).run(engine="python").output == output


@pytest.mark.parametrize("seed", range(get_program_count() // 200))
def test_random_c_program_matches_qemu(seed, tmp_path):
    optimization = OPTIMIZATION_OPTIONS[seed % len(OPTIMIZATION_OPTIONS)]
    source = generate_c_program(seed, iteration_count=400)
    path = compile_source(tmp_path / "program.c", source, optimization, "-fwrapv", "-w", *LIBRARY_OPTIONS)
    assert_all_tiers_match(path, run_qemu(path, f"{seed}\n"), f"{seed}\n")
