"""Compares MIPS32 source with the same instructions under QEMU."""

import shutil

from measurement import TICKWORK, time_interleaved
from ourmips import GROUPS
from qemu import MIPS32_DIRECTORY, build_mips32_candidate, compare_groups, print_comparison, print_header

MIN_SPEEDUP_OVER_QEMU = 2.5


def copy_source(benchmark, work_directory):
    """Copy the program of `benchmark` to `work_directory`, and return its path there."""
    # Each program includes `start.s`, which holds all of its system calls.
    shutil.copy(MIPS32_DIRECTORY / "mars_start.s", work_directory / "start.s")
    return shutil.copy(MIPS32_DIRECTORY / f"{benchmark.name}.s", work_directory)


def format_input(benchmark):
    """Return the standard input for `benchmark`, whose program always reads two numbers."""
    return "".join(f"{value}\n" for value in (*benchmark.inputs, 0)).encode()


def run_suite(repeat_count, work_directory):
    def measure_speedup(benchmark):
        source = copy_source(benchmark, work_directory)
        candidates = [
            ([TICKWORK, "run", source], str(benchmark.answer).encode()),
            build_mips32_candidate(benchmark, work_directory),
        ]
        stdin = format_input(benchmark)
        return print_comparison(benchmark.name, *time_interleaved(candidates, repeat_count, stdin))

    print_header()
    return compare_groups("MIPS32", GROUPS, measure_speedup, MIN_SPEEDUP_OVER_QEMU)
