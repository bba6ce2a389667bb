"""Measures the time and the peak memory of whole processes, and checks their output."""

import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median
from typing import NamedTuple

BENCH_DIRECTORY = Path(__file__).parent
PROGRAM_DIRECTORY = BENCH_DIRECTORY / "programs"
TICKWORK = Path(sys.executable).with_name("tickwork")
# Two measurements of the same work can differ by this factor.
NOISE_FACTOR = 1.05

# A child's peak resident size is never less than its parent's, so this small process starts the command.
_PEAK_MEMORY_SCRIPT = """
import resource, subprocess, sys
exit_code = subprocess.call(sys.argv[1:])
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
sys.exit(exit_code)
"""


class Measurement(NamedTuple):
    seconds: float
    stdout: bytes


def require_executables(debian_packages, *executables):
    """Exit with the advice to install `debian_packages` if any of `executables` is not on the path."""
    if missing := [name for name in executables if not shutil.which(name)]:
        sys.exit(f"{', '.join(missing)} not found; on Debian: apt install {debian_packages}")


def time_process(command, stdin=b"", exit_code=0):
    """Run `command` with `stdin`, and return its wall-clock time and output. It must end with `exit_code`."""
    with tempfile.TemporaryFile() as input_file, tempfile.TemporaryFile() as output_file:
        input_file.write(stdin)
        input_file.seek(0)
        start_time = time.perf_counter()
        process = subprocess.run(command, stdin=input_file, stdout=output_file, stderr=subprocess.PIPE)
        seconds = time.perf_counter() - start_time
        if process.returncode != exit_code:
            sys.exit(f"{command} ended with exit code {process.returncode}: {process.stderr.decode()}")
        output_file.seek(0)
        return Measurement(seconds, output_file.read())


def measure_peak_megabytes(command, expected_suffix, stdin=b"", exit_code=0):
    """Return the peak resident size of `command`, whose last line must end with `expected_suffix`."""
    measurement = time_process([sys.executable, "-c", _PEAK_MEMORY_SCRIPT, *command], stdin, exit_code)
    *lines, peak_kibibytes = measurement.stdout.splitlines()
    if not lines[-1].endswith(expected_suffix):
        sys.exit(f"{command} printed a wrong answer: {lines[-1]}")
    return int(peak_kibibytes) * 1024 / 1e6


def time_interleaved(candidates, repeat_count, stdin=b""):
    """Return the median seconds of each candidate. The runs are interleaved, so that noise affects all alike.

    A candidate is a command, paired with its expected output or with a predicate on its output.
    """
    samples = [[] for _ in candidates]
    for _ in range(repeat_count):
        for candidate_samples, (command, expected) in zip(samples, candidates, strict=True):
            seconds, stdout = time_process(command, stdin)
            is_correct = expected(stdout) if callable(expected) else stdout == expected
            if not is_correct:
                sys.exit(f"{command} printed a wrong answer: {stdout[:200]}")
            candidate_samples.append(seconds)
    return [median(candidate_samples) for candidate_samples in samples]
