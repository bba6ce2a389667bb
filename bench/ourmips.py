"""Compares OurMIPS with an equivalent MIPS32 program under QEMU, and with a translation to C."""

import subprocess
from functools import partial
from typing import NamedTuple

from c_translation import translate_to_c
from measurement import (
    PROGRAM_DIRECTORY,
    TICKWORK,
    measure_peak_megabytes,
    require_executables,
    time_interleaved,
)
from qemu import build_mips32_candidate, compare_groups

import tickwork

MIN_SPEEDUP_OVER_QEMU = 3
MAX_SCATTERED_MEGABYTES = 150


class Benchmark(NamedTuple):
    name: str
    inputs: tuple[int, ...]
    answer: int


HEADLINE_BENCHMARKS = [
    Benchmark("sieve", (200_000, 2000), 17984),
    Benchmark("fib", (41,), 165580141),
    Benchmark("collatz", (100_000, 80), 10753712),
    Benchmark("sort", (70_000,), -465229015),
    Benchmark("crc", (50_000_000,), -1553814863),
]
TUNED_BENCHMARKS = [
    Benchmark("queens", (14,), 365596),
    Benchmark("lcs", (25_000,), 16350),
    Benchmark("hashing", (600_000, 200), 200224037),
    Benchmark("products", (12_000,), 2012209028),
    Benchmark("gcd", (8_000_000,), 62360880),
    Benchmark("quicksort", (100_000, 300), 210756968),
    Benchmark("calls", (10_000,), -517355451),
    Benchmark("bubble", (3000, 250), 1167135629),
    Benchmark("chains", (40_000, 4000), 40237732),
]
# These show how the engine does on unseen programs, so it must not be tuned on them.
HELD_OUT_BENCHMARKS = [
    Benchmark("knapsack", (30_000, 50_000), 7809626),
    Benchmark("search", (65_536, 20_000_000), -777501047),
    Benchmark("life", (40_000,), 18909738),
    Benchmark("subsets", (40, 140), 5161318),
    Benchmark("digits", (2_000_000,), 81514790),
]
GROUPS = {
    "the first five": HEADLINE_BENCHMARKS,
    "nine more": TUNED_BENCHMARKS,
    "five held out": HELD_OUT_BENCHMARKS,
}
SOLVED_BENCHMARK = Benchmark("divisors", (200_000_000,), 90)


def compare_with_peers(benchmark, repeat_count, work_directory):
    """Print the table row for `benchmark`, and return Tickwork's speedup over QEMU."""
    name, inputs, answer = benchmark
    source = PROGRAM_DIRECTORY / f"{name}.ourMIPS"
    c_executable = work_directory / name
    c_source = translate_to_c(tickwork.load(source).assembly).encode()
    subprocess.run(["gcc", "-O2", "-x", "c", "-o", c_executable, "-"], input=c_source, check=True)

    expected_output = f"{answer}\n".encode()
    candidates = [
        ([TICKWORK, "run", source], expected_output),
        build_mips32_candidate(benchmark, work_directory),
        ([c_executable], expected_output),
    ]
    tickwork_seconds, qemu_seconds, c_seconds = time_interleaved(
        candidates, repeat_count, " ".join(map(str, inputs)).encode()
    )
    speedup = qemu_seconds / tickwork_seconds
    times = f"{tickwork_seconds:>10.2f} {qemu_seconds:>8.2f} {c_seconds:>8.2f}"
    print(f"{name:<10} {times} {speedup:>12.2f} {c_seconds / tickwork_seconds:>9.2f}", flush=True)
    return speedup


def run_suite(repeat_count, work_directory):
    require_executables("gcc", "gcc")
    peak_megabytes = measure_peak_megabytes(
        [TICKWORK, "run", PROGRAM_DIRECTORY / "scattered.ourMIPS"], b"500500", b"1000 10000"
    )
    print(f"{'program':<10} {'tickwork s':>10} {'QEMU s':>8} {'C s':>8} {'speed x QEMU':>12} {'x C':>9}")
    measure_speedup = partial(compare_with_peers, repeat_count=repeat_count, work_directory=work_directory)
    targets = compare_groups("OurMIPS", GROUPS, measure_speedup, MIN_SPEEDUP_OVER_QEMU)
    measure_speedup(SOLVED_BENCHMARK)
    description = f"1,000 scattered addresses take {peak_megabytes:.0f} MB, under {MAX_SCATTERED_MEGABYTES}"
    targets[description] = peak_megabytes < MAX_SCATTERED_MEGABYTES
    return targets
