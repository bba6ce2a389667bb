"""Reads the spec key `efficiency`, and adapts a case to its bands."""

import math
import re
from collections.abc import Mapping

from tickwork.errors import UsageError, parse_choice
from tickwork.grading.efficiency import MODELS_BY_MEASURE, SLOW_RUN_FACTOR
from tickwork.grading.spec import Band, Case, sum_points
from tickwork.grading.specs.values import create_bounded_integer_parser, parse_points, require_type

_FACTOR = re.compile(r"([0-9]{1,9}(?:\.[0-9]{1,6})?) ?x")
# This absorbs the rounding error in a product such as 1.15 * 100.
_FACTOR_DECIMALS = 6


def parse_bands(value: object) -> tuple[Band, ...]:
    """Return the bands in the TOML list `value`."""
    bands = []
    for item in require_type(value, list):
        table = dict(require_type(item, dict))
        if "points" not in table or len(table) < 2:
            raise UsageError("a band needs `points` and a limit, as in `{ steps = 100, points = 1 }`")
        points = parse_points(table.pop("points"))
        limits = {
            parse_choice("measure", name, MODELS_BY_MEASURE): _parse_limit(limit)
            for name, limit in table.items()
        }
        bands.append(Band(points, limits))
    return tuple(bands)


def _parse_limit(value: object) -> int | float:
    match = _FACTOR.fullmatch(value) if isinstance(value, str) else None
    return float(match[1]) if match else create_bounded_integer_parser(0)(value)


def has_relative_limit(case: Case) -> bool:
    """Return whether a band of `case` refers to the reference."""
    return any(isinstance(limit, float) for band in case.efficiency for limit in band.limits.values())


def apply_bands(case: Case) -> Case:
    """Return `case` with the points of its best band added, and with the models that its bands need."""
    if not case.efficiency:
        return case
    names = (MODELS_BY_MEASURE[name] for band in case.efficiency for name in band.limits)
    models = {name: "2bit" if name == "predictor" else "" for name in names if name} | dict(case.models)
    return case._replace(
        points=sum_points([case.points, max(band.points for band in case.efficiency)]), models=models
    )


def resolve_limits(case: Case, reference_measures: Mapping[str, int]) -> Case:
    """Return `case`, in which each relative limit has been multiplied by its one of `reference_measures`."""

    def resolve_limit(name: str, limit: int | float) -> int:
        if isinstance(limit, int):
            return limit
        return math.floor(round(limit * reference_measures[name], _FACTOR_DECIMALS))

    bands = (
        Band(points, {name: resolve_limit(name, limit) for name, limit in limits.items()})
        for points, limits in case.efficiency
    )
    return case._replace(efficiency=tuple(bands))


def widen_step_limit(case: Case) -> Case:
    """Return `case` with a step limit far above its bands, so that a slow run does not look endless."""
    band_steps = [band.limits.get(name, 0) for band in case.efficiency for name in ("steps", "cycles")]
    return case._replace(max_steps=max(case.max_steps, SLOW_RUN_FACTOR * int(max(band_steps, default=0))))
