"""Times register programs whose loops are solved, and compares others with a switch interpreter in C."""

import json
import subprocess

from measurement import (
    BENCH_DIRECTORY,
    PROGRAM_DIRECTORY,
    TICKWORK,
    require_executables,
    time_interleaved,
    time_process,
)

import tickwork
from tickwork.machines.register.goedel import number_instructions

EXAMPLE_DIRECTORY = BENCH_DIRECTORY.parent / "examples" / "register"
MULTIPLICAND = 10**29 + 12345
MULTIPLIER = 7 * 10**29 + 321
MIN_SPEEDUP_OVER_C = 2
UNSOLVED_PROGRAM_INPUTS = {"shift": 150_000_000, "clocks": 200_000_000}


def generate_solved_jobs():
    """Yield each job's name, program, initial registers, expected R0 and time limit in seconds."""
    for name, directory in (("universal", EXAMPLE_DIRECTORY), ("plain universal", PROGRAM_DIRECTORY)):
        for simulated, arguments, answer, max_seconds in (
            ("add", [7, 5], 12, 1),
            ("multiply", [3, 4], 12, 3),
        ):
            assignments = f"r1=@{EXAMPLE_DIRECTORY / simulated}.rm", f"r2={arguments}"
            yield (
                f"{name}: {simulated} {arguments}",
                directory / "universal.rm",
                assignments,
                answer,
                max_seconds,
            )
    yield (
        "multiply 30 digits by 30",
        EXAMPLE_DIRECTORY / "multiply.rm",
        (f"r1={MULTIPLICAND}", f"r2={MULTIPLIER}"),
        MULTIPLICAND * MULTIPLIER,
        0.3,
    )
    yield "2 to the power 10,000", EXAMPLE_DIRECTORY / "power.rm", ("r2=10000",), 2**10_000, None
    yield "primes up to 100,000", EXAMPLE_DIRECTORY / "primes.rm", ("r1=100000",), 9592, None


def build_command(program, *assignments):
    return [TICKWORK, "run", program, "--json", *(f"--set={assignment}" for assignment in assignments)]


def create_result_check(r0, steps=None):
    """Return a predicate that a JSON result has the value `r0` and, unless it is None, `steps` steps."""

    def is_expected_result(stdout):
        result = json.loads(stdout)
        return int(result["registers"]["r0"]) == r0 and steps in (None, result["steps"])

    return is_expected_result


def compare_with_c(name, input_value, repeat_count, interpreter):
    """Print the table row for the program `name`, and return Tickwork's speedup over `interpreter`."""
    source = PROGRAM_DIRECTORY / f"{name}.rm"
    code = number_instructions(tickwork.load(source).assembly.expanded_program)
    fields = [
        field for register, successors in code for field in (len(successors), register, *successors, 0, 0)[:4]
    ]
    stdin = " ".join(map(str, [len(code), *fields, input_value])).encode()
    answer = time_process([interpreter], stdin).stdout
    steps, r0 = map(int, answer.split())
    tickwork_seconds, c_seconds = time_interleaved(
        [
            (build_command(source, f"r1={input_value}"), create_result_check(r0, steps)),
            ([interpreter], answer),
        ],
        repeat_count,
        stdin,
    )
    speedup = c_seconds / tickwork_seconds
    print(f"{name:<10} {steps:>14,} {tickwork_seconds:>10.2f} {c_seconds:>8.2f} {speedup:>10.2f}", flush=True)
    return speedup


def run_suite(repeat_count, work_directory):
    require_executables("gcc", "gcc")
    targets = {}
    print(f"{'job':<36} {'tickwork s':>10}")
    for name, program, assignments, r0, max_seconds in generate_solved_jobs():
        [seconds] = time_interleaved(
            [(build_command(program, *assignments), create_result_check(r0))], repeat_count
        )
        print(f"{name:<36} {seconds:>10.2f}", flush=True)
        if max_seconds:
            targets[f"{name} {seconds:.2f} s, under {max_seconds}"] = seconds < max_seconds

    subprocess.run(["gcc", "-O2", "-o", work_directory / "switch", BENCH_DIRECTORY / "switch.c"], check=True)
    print(f"\n{'program':<10} {'steps':>14} {'tickwork s':>10} {'C s':>8} {'speed x C':>10}")
    for name, input_value in UNSOLVED_PROGRAM_INPUTS.items():
        speedup = compare_with_c(name, input_value, repeat_count, work_directory / "switch")
        targets[f"{name} {speedup:.2f} x a C switch interpreter, at least {MIN_SPEEDUP_OVER_C}"] = (
            speedup >= MIN_SPEEDUP_OVER_C
        )
    return targets
