"""Measures how the cost of a call grows with the number of hot call sites."""

import json

from measurement import TICKWORK, time_interleaved

CALL_COUNT = 400_000_000
SMALL_SITE_COUNT = 60
LARGE_SITE_COUNT = 1000
SITES_PER_FUNCTION = 10
MAX_TIME_RATIO = 3


def generate_program(site_count):
    """Return an OurMIPS loop over `site_count` calls. It reads its trip count, and prints a checksum."""
    function_count = site_count // SITES_PER_FUNCTION
    lines = ["sysin s0", "addi zero s1 1", "addi zero s2 0", "again:"]
    for site in range(site_count):
        lines += ["ldpc ra", "addi ra ra 3", f"jmp function{site * 7 % function_count}"]
    lines += ["subi s0 s0 1", "bgt s0 zero again", "sysout s2", "systerm"]
    for function in range(function_count):
        lines += [
            f"function{function}:",
            f"addi s1 s1 {function + 1}",
            "xor s2 s1 s2",
            "roli s2 s2 1",
            "stpc ra",
        ]
    return "\n".join(lines)


def create_candidate(site_count, work_directory):
    """Return the command that makes `CALL_COUNT` calls among `site_count` sites, and a test of its output."""
    path = work_directory / f"sites{site_count}.ourMIPS"
    path.write_text(generate_program(site_count))
    trip_count = CALL_COUNT // site_count
    expected_steps = 3 + trip_count * (7 * site_count + 2) + 2
    command = [TICKWORK, "run", path, "--json", f"--input-text={trip_count}"]
    return command, lambda stdout: int(json.loads(stdout)["steps"]) == expected_steps


def run_suite(repeat_count, work_directory):
    site_counts = SMALL_SITE_COUNT, LARGE_SITE_COUNT
    candidates = [create_candidate(site_count, work_directory) for site_count in site_counts]
    small_seconds, large_seconds = time_interleaved(candidates, repeat_count)
    print(f"{CALL_COUNT:,} calls: {small_seconds:.2f} s among {SMALL_SITE_COUNT} sites, ", end="")
    print(f"{large_seconds:.2f} s among {LARGE_SITE_COUNT}")
    ratio = large_seconds / small_seconds
    description = f"calls among {LARGE_SITE_COUNT} sites take {ratio:.2f} x the time of {SMALL_SITE_COUNT}"
    return {f"{description}, at most {MAX_TIME_RATIO}": ratio <= MAX_TIME_RATIO}
