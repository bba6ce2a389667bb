"""Measures how much the cache, predictor and pipeline models slow a MIPS32 run down."""

from measurement import TICKWORK, time_interleaved
from mips32 import copy_source, format_input
from ourmips import HEADLINE_BENCHMARKS

MODEL_OPTIONS = "--dcache", "--predictor=2bit", "--pipeline"
MAX_TIME_RATIO = 8


def run_suite(repeat_count, work_directory):
    targets = {}
    print(f"{'program':<10} {'plain s':>8} {'models s':>9} {'ratio':>6}")
    for benchmark in HEADLINE_BENCHMARKS:
        command = [TICKWORK, "run", copy_source(benchmark, work_directory)]
        expected_output = str(benchmark.answer).encode()
        candidates = [(command, expected_output), ([*command, *MODEL_OPTIONS], expected_output)]
        plain_seconds, model_seconds = time_interleaved(candidates, repeat_count, format_input(benchmark))
        ratio = model_seconds / plain_seconds
        print(f"{benchmark.name:<10} {plain_seconds:>8.2f} {model_seconds:>9.2f} {ratio:>6.1f}", flush=True)
        targets[f"{benchmark.name} takes {ratio:.1f} x as long with models, at most {MAX_TIME_RATIO}"] = (
            ratio <= MAX_TIME_RATIO
        )
    return targets
