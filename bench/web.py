"""Compares the workbench in Chromium with the command line, and a repeat visit with the first."""

import json
import subprocess
import sys
from contextlib import contextmanager
from statistics import geometric_mean, median

from measurement import (
    BENCH_DIRECTORY,
    PROGRAM_DIRECTORY,
    TICKWORK,
    require_executables,
    time_interleaved,
    time_process,
)
from ourmips import HEADLINE_BENCHMARKS

EVENT_DEADLINES = {
    "editor": ("the editor is usable", 0.5),
    "firstRun": ("the first run has ended", 4),
    "pause": ("a loop that prints for ever has paused", 0.1),
}
# The time of the first run on a repeat visit, as a share of that with an empty cache.
MAX_REPEAT_VISIT_RATIO = 0.5
MIN_RELATIVE_SPEED = 0.8
# The page's sanitizer is on unless it is switched off, and the command line's is off.
COMPARISONS = "without the sanitizer", "both with the sanitizer", "only the page with the sanitizer"


@contextmanager
def serve_workbench():
    """Run `tickwork serve` on a free port, and yield its URL."""
    command = [TICKWORK, "serve", "--no-browser", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
        try:
            yield server.stdout.readline().split()[-1]
        finally:
            server.terminate()


def measure_page_visit(url, source, input_text, expected):
    """Open `url` in a new browser, run the first example and then `source`, and return the timings."""
    job = json.dumps({"address": url, "source": source.read_text(), "input": input_text})
    times = json.loads(
        time_process(["node", BENCH_DIRECTORY.parent / "web/tools/measure.mjs"], job.encode()).stdout
    )
    if {times["plain"]["output"], times["sanitized"]["output"]} != {expected}:
        sys.exit(f"{source.name} printed a wrong answer in the page")
    return times


def compare_with_command_line(url, benchmark, repeat_count):
    """Print a table row, and return each visit's timings and the page's relative speed in `COMPARISONS`."""
    source = PROGRAM_DIRECTORY / f"{benchmark.name}.ourMIPS"
    expected = f"{benchmark.answer}\n"
    input_text = " ".join(map(str, benchmark.inputs))
    visits = [measure_page_visit(url, source, input_text, expected) for _ in range(repeat_count)]
    page_seconds, sanitized_page_seconds = (
        median(visit[kind]["seconds"] for visit in visits) for kind in ("plain", "sanitized")
    )
    candidates = [
        ([TICKWORK, "run", source, *options], expected.encode()) for options in ([], ["--sanitize"])
    ]
    cli_seconds, sanitized_cli_seconds = time_interleaved(candidates, repeat_count, input_text.encode())
    page_columns = f"{page_seconds:>8.2f} {sanitized_page_seconds:>10.2f}"
    print(
        f"{benchmark.name:<10} {page_columns} {cli_seconds:>15.2f} {sanitized_cli_seconds:>10.2f}", flush=True
    )
    return visits, (
        cli_seconds / page_seconds,
        sanitized_cli_seconds / sanitized_page_seconds,
        cli_seconds / sanitized_page_seconds,
    )


def run_suite(repeat_count, work_directory):
    require_executables("nodejs", "node")
    print(f"{'program':<10} {'page s':>8} {'sanitized':>10} {'command line s':>15} {'sanitized':>10}")
    with serve_workbench() as url:
        visits, relative_speeds = zip(
            *(compare_with_command_line(url, benchmark, repeat_count) for benchmark in HEADLINE_BENCHMARKS),
            strict=True,
        )
    targets = {}
    for name, (event, max_seconds) in EVENT_DEADLINES.items():
        seconds = median(visit[name] for group in visits for visit in group)
        targets[f"{event} after {seconds:.2f} s, within {max_seconds}"] = seconds <= max_seconds
    first_seconds, repeat_seconds = (
        median(visit[name] for group in visits for visit in group) for name in ("firstRun", "repeatRun")
    )
    description = f"on a repeat visit, the first run has ended after {repeat_seconds:.2f} s"
    targets[f"{description}, within {MAX_REPEAT_VISIT_RATIO} of {first_seconds:.2f}"] = (
        repeat_seconds <= MAX_REPEAT_VISIT_RATIO * first_seconds
    )
    for comparison, mean in zip(
        COMPARISONS, map(geometric_mean, zip(*relative_speeds, strict=True)), strict=True
    ):
        description = f"the page has {mean:.2f} of the command line's speed, {comparison}"
        targets[f"{description}, at least {MIN_RELATIVE_SPEED}"] = mean >= MIN_RELATIVE_SPEED
    return targets
