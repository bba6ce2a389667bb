"""Measures a correct run, and finds the band of the spec key `efficiency` that it reaches."""

from collections.abc import Mapping

from tickwork.api.program import Program
from tickwork.api.result import Result
from tickwork.grading.exercise_program import count_own_instructions
from tickwork.grading.spec import Band, Case

# The model that each measure needs, if any.
MODELS_BY_MEASURE = {
    "steps": None,
    "size": None,
    "cycles": "pipeline",
    "misses": "dcache",
    "mispredictions": "predictor",
}
# The default step limit is at least this multiple of a band's steps, so that a slow program still finishes.
SLOW_RUN_FACTOR = 100


def measure_run(case: Case, program: Program, result: Result) -> dict[str, int]:
    """Return each measure that a band of `case` limits, for the `result` of `program`."""
    names = dict.fromkeys(name for band in case.efficiency for name in band.limits)
    return {name: _read_measure(name, program, result) for name in names}


def _read_measure(name: str, program: Program, result: Result) -> int:
    if model := MODELS_BY_MEASURE[name]:
        return int(result.models[model][name])
    return int(result.steps) if name == "steps" else count_own_instructions(program)


def score_efficiency(case: Case, measures: Mapping[str, int]) -> tuple[float, str]:
    """Return the points of the best band of `case` that `measures` meet, and what the next takes, or ""."""

    def list_exceeded(band: Band) -> list[str]:
        return [name for name, limit in band.limits.items() if measures[name] > limit]

    points = max((band.points for band in case.efficiency if not list_exceeded(band)), default=0)
    better_bands = [band for band in case.efficiency if band.points > points]
    if not better_bands:
        return points, ""
    next_band = min(better_bands, key=lambda band: band.points)
    excesses = (
        f"{measures[name]:,} {'instructions' if name == 'size' else name}, "
        f"and at most {next_band.limits[name]:,} earn more points"
        for name in list_exceeded(next_band)
    )
    return points, f"the answer is correct, but it takes {'; and '.join(excesses)}"
