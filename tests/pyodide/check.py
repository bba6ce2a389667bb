"""Checks that the page's modules import under Pyodide, and that hot code runs as WebAssembly there.

run.mjs mounts the project and its site-packages directory, and then runs this file.
"""

import gc
import importlib
import sys
from pathlib import Path
from random import Random

PROJECT_MOUNT = Path("/mounted/0")
SITE_PACKAGES_MOUNT = Path("/mounted/1")
sys.dont_write_bytecode = True
sys.path += [str(PROJECT_MOUNT / "src"), str(PROJECT_MOUNT / "tests"), str(SITE_PACKAGES_MOUNT)]
assert sys.platform == "emscripten"
sys.modules["wasmtime"] = None

import pyodide_js  # noqa: E402
from support.byte_machine import LAYOUTS, create_byte_program  # noqa: E402
from support.generators import byte_machine, ourmips  # noqa: E402

import tickwork  # noqa: E402

DESKTOP_ONLY_MODULES = tuple(
    f"tickwork.{name}"
    for name in (
        *("cli", "__main__", "dap", "lsp", "notebook", "vscode"),
        *("engine.wasmtime_runtime", "graphs.graphviz", "grading.cluster", "web.server"),
    )
)
STRIDED_ACCESS_SOURCE = """
    addi zero t0 0
    addi zero t2 0
    sysin t3
again:
    sto t0 t0 0
    ldd t0 t1 1
    add t2 t1 t2
    addi t0 t0 97
    bgt t3 t0 again
    sysout t2
    systerm
"""
# Fills an array at 2^28 from its end, so its pages are allocated out of order, then updates it in a loop.
DISTANT_ARRAY_SOURCE = """
    addi zero s0 1
    shli s0 s0 28
    sysin s1
    sysin s2
    add zero s1 t0
fill:
    add s0 t0 t1
    sto t1 t0 -1
    subi t0 t0 1
    bgt t0 zero fill
round:
    addi zero t0 0
raise:
    add s0 t0 t1
    ldd t1 t2 0
    add t2 s2 t2
    sto t1 t2 0
    addi t0 t0 1
    bgt s1 t0 raise
    subi s2 s2 1
    bgt s2 zero round
    systerm
"""
FLOAT_PRINTING_SOURCE = """
    li t0, 200000
    li t1, 3
    fcvt.d.w f1, t1
    fcvt.d.w fa0, zero
again:
    fmadd.d fa0, f1, f1, fa0
    fcvt.s.d f2, fa0
    fmadd.s f2, f2, f2, f2
    li a0, '*'
    li a7, 11
    ecall
    addi t0, t0, -1
    bnez t0, again
    li a7, 3
    ecall
"""


def check_imports():
    for path in (PROJECT_MOUNT / "src").rglob("*.py"):
        name = ".".join(path.relative_to(PROJECT_MOUNT / "src").with_suffix("").parts).removesuffix(
            ".__init__"
        )
        if not name.startswith(DESKTOP_ONLY_MODULES):
            importlib.import_module(name)


def check_hot_code_is_compiled():
    result = tickwork.load(PROJECT_MOUNT / "examples/ourmips/primes.ourMIPS").run("1000000")
    assert (result.status, result.output.split()[-1]) == ("halted", "999983")
    assert result.native_steps > result.steps / 2


def check_tiers_give_equal_results():
    programs = [
        tickwork.load(path) for path in sorted((PROJECT_MOUNT / "bench/programs").glob("*.[an][si][mp]"))
    ]
    for seed in range(40):
        source = ourmips.format_source(ourmips.generate_program(Random(seed)))
        programs.append(tickwork.assemble(source, "ourmips"))
    native_steps = 0
    for program in programs:
        options = {"input": "20\n" * 50, "seed": 1, "max_steps": 20_000}
        native = program.run(engine="native", **options)
        assert native.to_json() == program.run(engine="python", **options).to_json(), program
        native_steps += native.native_steps
    assert native_steps > 200_000


def check_models_run_natively():
    program = tickwork.load(PROJECT_MOUNT / "examples/mips32/matrix.mips")
    models = {
        "dcache": "ways=2,penalty=9",
        "icache": True,
        "l2": True,
        "predictor": "gshare",
        "pipeline": True,
    }
    native, python = (program.run(engine=engine, **models) for engine in ("native", "python"))
    assert native.models == python.models
    assert native.native_steps > 0.9 * native.steps


def check_floats_and_printing_stay_native():
    program = tickwork.assemble(FLOAT_PRINTING_SOURCE, "rv32")
    result = program.run(sanitize=True)
    assert result.output == "*" * 200_000 + "1800000.0"
    assert result.native_steps > 0.8 * result.steps


def check_arrays_outside_the_direct_mapped_regions():
    for size in (300_000, 1_500_000):
        memory = tickwork.assemble(DISTANT_ARRAY_SOURCE, "ourmips").run([size, 100]).memory
        assert all(memory[2**28 + index] == index + 1 + 5050 for index in range(0, size, 97))


def check_nested_runs_are_isolated():
    program = tickwork.assemble(STRIDED_ACCESS_SOURCE, "ourmips")
    expected = [program.run([size], seed=size, engine="python").output for size in (5_000_000, 3000)]
    nested_results = []

    def start_nested_run(_):
        nested_results.append(program.run([3000], seed=3000, engine="native"))

    outer_result = program.run([5_000_000], seed=5_000_000, engine="native", watch=start_nested_run)
    assert len(nested_results) > 3
    start_nested_run(None)
    assert (outer_result.output, outer_result.memory[97 * 50_000]) == (expected[0], 97 * 50_000)
    assert {(result.output, result.memory[970]) for result in nested_results} == {(expected[1], 970)}


def check_memory_is_released():
    program = tickwork.assemble(STRIDED_ACCESS_SOURCE, "ourmips")
    memory_sizes = []
    for _ in range(12):
        assert program.run([10_000_000], engine="native").native_steps
        gc.collect()
        memory_sizes.append(pyodide_js._module.memory.buffer.byteLength)
    assert memory_sizes[1] == memory_sizes[-1] < 300 * 2**20, memory_sizes


# This comes last, because its runs have 64 MiB of stack, and a WebAssembly memory never shrinks.
def check_byte_addressed_memory():
    native_steps = 0
    for seed, layout_name in enumerate([*LAYOUTS] * 8):
        sanitize = seed % 2 == 1
        code = byte_machine.generate_program(Random(seed), layout_name, only_copies=sanitize)
        program = create_byte_program(code, layout_name)
        native, python = (program.run(engine=engine, sanitize=sanitize) for engine in ("native", "python"))
        assert (native.steps, native.reason, native.garbage) == (
            python.steps,
            python.reason,
            python.garbage,
        ), seed
        assert all(native.registers[f"r{number}"] == python.registers[f"r{number}"] for number in range(8)), (
            seed
        )
        native_steps += native.native_steps
    assert native_steps > 5000
    assert pyodide_js._module.memory.buffer.byteLength < 1.5 * 2**30


for check in [value for name, value in globals().items() if name.startswith("check_")]:
    check()
sys.stdout.write(f"All checks passed under Pyodide, with Python {sys.version.split()[0]}\n")
