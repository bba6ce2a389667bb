"""Compares RV32 executables from `gcc -O2` with the same files under QEMU."""

import subprocess
from typing import NamedTuple

from measurement import BENCH_DIRECTORY, TICKWORK, require_executables, time_interleaved
from qemu import compare_groups, print_comparison, print_header

MIN_SPEEDUP_OVER_QEMU = 2.5
COMPILER = "riscv64-unknown-elf-gcc"
COMPILER_OPTIONS = ["-march=rv32imfd", "-mabi=ilp32d", "--specs=picolibc.specs", "-nostartfiles", "-O2"]
RUNTIME_SOURCE = BENCH_DIRECTORY.parent / "examples/rv32/c/runtime.c"


class Benchmark(NamedTuple):
    name: str
    # The program's input. QEMU takes two to three seconds for it.
    size: int
    checksum: int


TUNED_BENCHMARKS = [
    Benchmark("compress", 100, 2399377567),
    Benchmark("json", 10_000, 2768347248),
    Benchmark("bytecode", 12, 10195992),
    Benchmark("avl_tree", 2_500_000, 3168065809),
    Benchmark("word_count", 300, 417360288),
    Benchmark("strings", 250_000, 395201164),
    Benchmark("record_sort", 90, 1236081046),
    Benchmark("gravity", 30_000, 1076182057),
    Benchmark("matrices", 280, 3035684812),
    Benchmark("rules", 50_000, 295570583),
]
# These show how the engine does on unseen programs, so it must not be tuned on them.
HELD_OUT_BENCHMARKS = [
    Benchmark("huffman", 600, 1408749597),
    Benchmark("patterns", 50, 1309370789),
    Benchmark("expressions", 280_000, 996149735),
    Benchmark("shortest_paths", 400, 1395257709),
    Benchmark("spheres", 700, 1304840563),
]
GROUPS = {"ten programs": TUNED_BENCHMARKS, "five held out": HELD_OUT_BENCHMARKS}


def compile_benchmark(name, work_directory):
    """Compile the C program `name`, and return the path of its executable."""
    (source,) = (BENCH_DIRECTORY / "c").rglob(f"{name}.c")
    executable = work_directory / f"{name}.elf"
    subprocess.run([COMPILER, *COMPILER_OPTIONS, "-o", executable, source, RUNTIME_SOURCE], check=True)
    return executable


def run_suite(repeat_count, work_directory):
    def measure_speedup(benchmark):
        executable = compile_benchmark(benchmark.name, work_directory)
        expected_output = f"{benchmark.checksum}\n".encode()
        candidates = [
            ([TICKWORK, "run", executable], expected_output),
            (["qemu-riscv32", executable], expected_output),
        ]
        stdin = f"{benchmark.size}\n".encode()
        return print_comparison(benchmark.name, *time_interleaved(candidates, repeat_count, stdin))

    require_executables(
        "qemu-user gcc-riscv64-unknown-elf picolibc-riscv64-unknown-elf", "qemu-riscv32", COMPILER
    )
    print_header()
    return compare_groups("RV32", GROUPS, measure_speedup, MIN_SPEEDUP_OVER_QEMU)
