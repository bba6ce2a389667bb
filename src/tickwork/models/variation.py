"""Expands the setting that a sweep varies, such as `dcache.block=4..256`, into the options of each run."""

from collections.abc import Iterable, Mapping

from tickwork import limits
from tickwork.errors import UsageError
from tickwork.models.names import MODEL_NAMES, ModelOption
from tickwork.models.settings import parse_model_settings, parse_quantity, split_pairs

# A range of one of these keys doubles its value at each step. Any other range counts up by 1.
_DOUBLING_KEYS = "size", "block", "ways", "entries"


def parse_values(setting: str, text: str) -> list[str]:
    """Return the values of `setting` in `text`, which is a list with commas or the range `FIRST..LAST`."""
    if ".." not in text:
        return [value.strip() for value in text.split(",") if value.strip()]
    first, last = map(parse_quantity, text.split("..", 1))
    is_doubling = setting.lower().endswith(_DOUBLING_KEYS)
    if first is None or last is None or first > last or (is_doubling and first == 0):
        raise UsageError(f"`{text}` is not a range of {setting}; write it as in `4..256`, or list the values")
    values: list[str] = []
    # One value too many is enough for `vary_options` to refuse the range.
    while first <= last and len(values) <= limits.MAX_SWEEP_RUNS:
        values.append(str(first))
        first = 2 * first if is_doubling else first + 1
    return values


def vary_options(
    options: Mapping[str, ModelOption], setting: str, values: Iterable[object]
) -> dict[str, dict[str, ModelOption]]:
    """Return a copy of the models' `options` for each of `values`, in which `setting` has that value.

    The setting's model is switched on. Raise `UsageError` if any of the copies is invalid.
    """
    model, _, key = setting.strip().lower().partition(".")
    if model not in MODEL_NAMES or not key:
        raise UsageError(f"`{setting}` is not a setting; write MODEL.KEY, such as `dcache.block`")
    pairs = dict(split_pairs(model, options.get(model)))
    variants: dict[str, dict[str, ModelOption]] = {}
    for value in values:
        variants[str(value)] = {**options, model: pairs | {key: value}}
        if len(variants) > limits.MAX_SWEEP_RUNS:
            raise UsageError(f"a sweep can have at most {limits.MAX_SWEEP_RUNS} values of {setting}")
        parse_model_settings(variants[str(value)])
    if not variants:
        raise UsageError(f"a sweep needs at least one value of {setting}")
    return variants
