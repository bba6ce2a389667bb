"""Measures the time, the precision and the recall of `grade --similarity` on generated MIPS32 classes."""

import json
import sys
from random import Random

from measurement import BENCH_DIRECTORY, TICKWORK, time_process

sys.path.append(str(BENCH_DIRECTORY.parent / "tests"))
from support.disguises import disguise_source, generate_functions

CLASS_SIZES = 250, 1000
CASE_COUNT = 20
COPY_SHARE = 0.1
# The share of a copy's lines after which a useless instruction is inserted.
INSERTION_RATE = 0.05
MAX_GROWTH = 1.5
MIN_PRECISION_AND_RECALL = 0.95


def write_class(size, directory):
    """Write `size` submissions to `directory`, and return the pairs of students of which one has copied."""
    rng = Random(size)
    given_code = "main: li $v0, 10\nsyscall\n" + generate_functions(rng, "given", 2)
    copy_count = int(size * COPY_SHARE)
    sources = [given_code + generate_functions(rng, "own", 6) for _ in range(size - copy_count)]
    copies = {(f"s{index:04}", f"s{len(sources) + index:04}") for index in range(copy_count)}
    sources += [disguise_source(source, rng, INSERTION_RATE) for source in sources[:copy_count]]
    directory.mkdir()
    for index, source in enumerate(sources):
        (directory / f"s{index:04}.mips").write_text(source)
    return copies


def run_suite(repeat_count, work_directory):
    spec = work_directory / "similarity.toml"
    spec.write_text('machine = "mips32"\n' + '[[case]]\noutput = ""\n' * CASE_COUNT)
    print(f"{'class':>6} {'grading s':>10} {'added s':>8} {'precision':>10} {'recall':>7}")
    seconds_per_submission = []
    for size in CLASS_SIZES:
        directory = work_directory / f"similarity{size}"
        copies = write_class(size, directory)
        command = [TICKWORK, "grade", spec, directory, "--json"]
        grading_seconds = min(time_process(command).seconds for _ in range(repeat_count))
        seconds, stdout = min(time_process([*command, "--similarity"]) for _ in range(repeat_count))
        pairs = {
            tuple(sorted((row["student"], match["student"])))
            for row in json.loads(stdout)
            for match in row["similar"]
        }
        precision = len(pairs & copies) / max(1, len(pairs))
        recall = len(pairs & copies) / len(copies)
        seconds_per_submission.append(seconds / size)
        times = f"{grading_seconds:>10.2f} {seconds - grading_seconds:>8.2f}"
        print(f"{size:>6} {times} {precision:>10.2f} {recall:>7.2f}")
    ratio = seconds / grading_seconds - 1
    growth = seconds_per_submission[-1] / seconds_per_submission[0]
    return {
        f"similarity adds {ratio:.2f} x the time of grading, at most 1": ratio <= 1,
        f"its time for each submission grows {growth:.2f} x, at most {MAX_GROWTH}": growth <= MAX_GROWTH,
        f"precision {precision:.2f} and recall {recall:.2f}, at least {MIN_PRECISION_AND_RECALL}": (
            min(precision, recall) >= MIN_PRECISION_AND_RECALL
        ),
    }
