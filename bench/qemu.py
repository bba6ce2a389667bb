"""Builds the executables that QEMU runs, and checks speedups over QEMU against their targets."""

import subprocess
from statistics import geometric_mean

from measurement import BENCH_DIRECTORY, require_executables

MIPS32_DIRECTORY = BENCH_DIRECTORY / "mips32"
MIN_SPEEDUP_OF_ANY_PROGRAM = 1.2


def build_mips32_candidate(benchmark, work_directory):
    """Link the MIPS32 program of `benchmark`, and return QEMU's command and its expected output."""
    require_executables("qemu-user binutils-mipsel-linux-gnu", "qemu-mipsel", "mipsel-linux-gnu-as")
    name, inputs, answer = benchmark
    object_file = work_directory / f"{name}.o"
    executable = work_directory / f"{name}.elf"
    symbols = [f"--defsym=ARG{index}={value}" for index, value in enumerate((*inputs, 0)[:2])]
    assembler_command = ["mipsel-linux-gnu-as", "-mips32r2", "-O2", *symbols, "-o", object_file, f"{name}.s"]
    subprocess.run(assembler_command, cwd=MIPS32_DIRECTORY, check=True)
    subprocess.run(["mipsel-linux-gnu-ld", "-o", executable, object_file], check=True)
    return ["qemu-mipsel", executable], answer.to_bytes(4, "little", signed=True)


def print_comparison(name, seconds, qemu_seconds):
    """Print the table row for the program `name`, and return Tickwork's speedup over QEMU."""
    speedup = qemu_seconds / seconds
    print(f"{name:<16} {seconds:>10.2f} {qemu_seconds:>8.2f} {speedup:>12.2f}", flush=True)
    return speedup


def print_header():
    print(f"{'program':<16} {'tickwork s':>10} {'QEMU s':>8} {'speed x QEMU':>12}")


def compare_groups(machine, groups, measure_speedup, min_mean_speedup):
    """Call `measure_speedup` on each benchmark in `groups`, print the means, and return the targets."""
    targets = {}
    speedups = {}
    for group, benchmarks in groups.items():
        speedups |= {benchmark.name: measure_speedup(benchmark) for benchmark in benchmarks}
        mean = geometric_mean(speedups[benchmark.name] for benchmark in benchmarks)
        print(f"geometric mean of {group}: {mean:.2f}")
        targets[f"{machine}, {group}: {mean:.2f} x QEMU, at least {min_mean_speedup}"] = (
            mean >= min_mean_speedup
        )
    print(f"geometric mean of all: {geometric_mean(speedups.values()):.2f}")
    slowest = min(speedups, key=speedups.get)
    description = f"{machine}, the slowest, {slowest}: {speedups[slowest]:.2f} x QEMU"
    targets[f"{description}, at least {MIN_SPEEDUP_OF_ANY_PROGRAM}"] = (
        speedups[slowest] >= MIN_SPEEDUP_OF_ANY_PROGRAM
    )
    return targets
