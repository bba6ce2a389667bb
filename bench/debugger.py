"""Compares the debugger with plain runs, over a billion steps."""

import sys
import time
from statistics import median

from measurement import PROGRAM_DIRECTORY, TICKWORK, measure_peak_megabytes

import tickwork

STEP_COUNT = 10**9
PROGRAM_INPUTS = {
    "sieve": "200000 2000",
    "fib": "41",
    "collatz": "100000 80",
    "sort": "70000",
    "crc": "50000000",
    "calls": "10000",
}


def time_reverse_step(program, input_text):
    """Return the seconds of the slowest of several single steps back from `STEP_COUNT`."""
    debugger = tickwork.Debugger(program, input_text)
    samples = []
    debugger.goto(STEP_COUNT).wait()
    for distance in range(1, 6):
        start_time = time.perf_counter()
        debugger.back().wait()
        samples.append(time.perf_counter() - start_time)
        if debugger.steps != STEP_COUNT - distance:
            sys.exit(f"going back ended at step {debugger.steps}")
    return max(samples)


def time_forward_runs(program, input_text, line):
    """Return the seconds of a plain run, a debugger run, and one with a false condition on `line`."""

    def run_debugger(condition):
        debugger = tickwork.Debugger(program, input_text, max_steps=STEP_COUNT)
        if condition:
            debugger.add_breakpoint(line, condition)
        debugger.resume().wait()
        return debugger.steps

    samples = []
    for run in (
        lambda: program.run(input_text, max_steps=STEP_COUNT).steps,
        lambda: run_debugger(""),
        lambda: run_debugger("sp == 5"),
    ):
        start_time = time.perf_counter()
        if run() != STEP_COUNT:
            sys.exit("a run ended early")
        samples.append(time.perf_counter() - start_time)
    return samples


def run_suite(repeat_count, work_directory):
    print(
        f"{'The debugger':<12}{'plain s':>9}{'x plain':>9}{'condition x':>13}{'back ms':>9}{'history MB':>12}"
    )
    rows = []
    for name, input_text in PROGRAM_INPUTS.items():
        path = PROGRAM_DIRECTORY / f"{name}.ourMIPS"
        lines = tickwork.load(path).run(input_text, max_steps=10**7, profile=True).profile.lines
        hottest_line = max(lines, key=lambda line: line.steps).line
        times = [
            time_forward_runs(tickwork.load(path), input_text, hottest_line) for _ in range(repeat_count)
        ]
        plain, debugged, conditional = map(median, zip(*times, strict=True))
        command = [TICKWORK, "debug", path, "--input-text", input_text]
        with_history, without_history = (
            measure_peak_megabytes(command, b"%d" % steps, b"goto %d\nprint steps" % steps)
            for steps in (STEP_COUNT, 0)
        )
        back_seconds = time_reverse_step(tickwork.load(path), input_text)
        row = (debugged / plain, conditional / debugged, 1000 * back_seconds, with_history - without_history)
        rows.append(row)
        print(f"{name:<12}{plain:>9.2f}" + "{:>9.2f}{:>13.2f}{:>9.0f}{:>12.0f}".format(*row))
    slowdown, condition_slowdown, back_ms, history_mb = map(max, zip(*rows, strict=True))
    return {
        f"the debugger with its sanitizer takes under 3 times a plain run: {slowdown:.2f}": slowdown < 3,
        f"a condition that never holds costs under 2 times: {condition_slowdown:.2f}": condition_slowdown < 2,
        f"a step back takes under 50 ms: {back_ms:.0f}": back_ms < 50,
        f"history takes under 200 MB: {history_mb:.0f}": history_mb < 200,
    }
