"""The settings of the models, which every front end takes as `key=value` pairs."""

import re
from collections.abc import Collection, Mapping
from typing import NamedTuple

from tickwork import limits
from tickwork.errors import UsageError
from tickwork.models.names import CACHE_NAMES, ModelOption

WORD_BYTES = 4
PREDICTOR_KINDS = "not-taken", "taken", "btfn", "1bit", "2bit", "gshare"
# The values of each key that is not a number.
CHOICES_BY_KEY = {
    "replace": ("lru", "fifo", "random"),
    "write": ("back", "through"),
    "kind": PREDICTOR_KINDS,
    "forwarding": ("on", "off"),
    "branch": ("id", "ex", "mem"),
}
_NUMBER = re.compile(r"([0-9]{1,12}) *(?:([km])(?:i?b)?|b)?")
_UNIT_FACTORS = {None: 1, "k": 2**10, "m": 2**20}


class CacheSettings(NamedTuple):
    """The geometry and the policies of a cache. The field names are the keys, and sizes are in bytes."""

    size: int = 1024
    block: int = 16
    ways: int = 1
    replace: str = "lru"
    write: str = "back"
    # The cycles that a miss adds in the pipeline model.
    penalty: int = 0

    @property
    def line_count(self) -> int:
        return self.size // self.block

    @property
    def set_count(self) -> int:
        return self.line_count // self.ways


class PredictorSettings(NamedTuple):
    """A branch predictor: its kind, the size of its table, and the number of outcomes that `gshare` uses."""

    kind: str = "2bit"
    entries: int = 1024
    history: int = 8


class PipelineSettings(NamedTuple):
    """Whether the pipeline forwards results, and the stage in which it resolves a branch."""

    forwarding: str = "on"
    branch: str = "ex"


class ModelSettings(NamedTuple):
    """The settings of each model, or None if it is off."""

    dcache: CacheSettings | None = None
    icache: CacheSettings | None = None
    l2: CacheSettings | None = None
    predictor: PredictorSettings | None = None
    pipeline: PipelineSettings | None = None


class _Pairs:
    """The `key=value` pairs of the model `name`. Each error names the model and the key."""

    def __init__(self, name: str, option: ModelOption, keys: Collection[str]) -> None:
        """Split `option`, which may only have `keys`."""
        self._name = name
        self._values: dict[str, str] = {}
        for key, value in split_pairs(name, option):
            if key not in keys:
                raise UsageError(f"{name} has no key `{key}`; its keys are {', '.join(keys)}")
            if key in self._values:
                raise UsageError(f"{name}: `{key}` is given twice")
            self._values[key] = value

    def create_error(self, key: str, problem: str) -> UsageError:
        return UsageError(f"{self._name}: `{key}` {problem}")

    def has_value(self, key: str, value: str) -> bool:
        return self._values.get(key) == value

    def parse_choice(self, key: str, default: str) -> str:
        """Return the value of `key`, which must be one of its choices, or else `default`."""
        choices = CHOICES_BY_KEY[key]
        value = self._values.get(key, default)
        if value not in choices:
            raise self.create_error(key, f"must be one of {', '.join(choices)}, not `{value}`")
        return value

    def parse_number(self, key: str, default: int, minimum: int, maximum: int) -> int:
        """Return the value of `key` or else `default`, which must be from `minimum` to `maximum`."""
        text = self._values.get(key, str(default))
        number = parse_quantity(text)
        if number is None or not minimum <= number <= maximum:
            raise self.create_error(key, f"must be a number from {minimum:,} to {maximum:,}, not `{text}`")
        return number

    def parse_power_of_two(self, key: str, default: int, minimum: int, maximum: int) -> int:
        """Like `parse_number`, for a value that must be a power of two."""
        number = self.parse_number(key, default, minimum, maximum)
        if number.bit_count() != 1:
            raise self.create_error(key, f"must be a power of two, not {number}")
        return number


def parse_quantity(text: str) -> int | None:
    """Return the number in `text`, which may have a binary unit such as `KiB`, or None if it has none."""
    match = _NUMBER.fullmatch(text.strip().lower())
    return int(match[1]) * _UNIT_FACTORS[match[2]] if match else None


def split_pairs(name: str, option: ModelOption) -> list[tuple[str, str]]:
    """Return the keys and values of `option`, which is for the model `name`, in lower case."""
    if isinstance(option, Mapping):
        switches = {"True": "on", "False": "off"}
        items = [f"{key}={switches.get(str(value), value)}" for key, value in option.items()]
    elif isinstance(option, str):
        items = [item for item in option.split(",") if item.strip()]
    elif option in (True, False, None):
        items = []
    else:
        raise UsageError(f"{name} must be `key=value` pairs, a mapping or true, not {option!r}")
    pairs = []
    for item in items:
        key, separator, value = item.lower().partition("=")
        if not separator and name != "predictor":
            raise UsageError(f"{name} takes `key=value` pairs with commas between them, not `{item.strip()}`")
        pairs.append((key.strip(), value.strip()) if separator else ("kind", key.strip()))
    return pairs


def parse_model_settings(options: Mapping[str, ModelOption]) -> ModelSettings:
    """Return the settings for `options`, which has each model that is on. Raise `UsageError` if invalid."""
    caches = {name: _parse_cache(name, options[name]) for name in CACHE_NAMES if name in options}
    if second_level := caches.get("l2"):
        if len(caches) == 1:
            raise UsageError("l2 sees only the misses of dcache and icache, so it needs one of them")
        for name, cache in caches.items():
            if cache.block > second_level.block:
                raise UsageError(
                    f"l2: `block` must be at least that of {name}, {cache.block}, not {second_level.block}"
                )
    return ModelSettings(
        dcache=caches.get("dcache"),
        icache=caches.get("icache"),
        l2=caches.get("l2"),
        predictor=_parse_predictor(options["predictor"]) if "predictor" in options else None,
        pipeline=_parse_pipeline(options["pipeline"]) if "pipeline" in options else None,
    )


def _parse_cache(name: str, option: ModelOption) -> CacheSettings:
    """Return the settings in `option` for the cache `name`."""
    pairs = _Pairs(name, option, CacheSettings._fields)
    defaults = CacheSettings()
    size = pairs.parse_power_of_two("size", defaults.size, WORD_BYTES, limits.MAX_CACHE_BYTES)
    block = pairs.parse_power_of_two("block", defaults.block, WORD_BYTES, limits.MAX_CACHE_BYTES)
    if block > size:
        raise pairs.create_error("block", f"is {block} bytes, which exceeds the `size` of {size}")
    line_count = size // block
    if line_count > limits.MAX_CACHE_LINES:
        problem = f"gives {line_count:,} blocks of {block} bytes, and the limit is {limits.MAX_CACHE_LINES:,}"
        raise pairs.create_error("size", problem)
    is_fully_associative = pairs.has_value("ways", "full")
    return CacheSettings(
        size=size,
        block=block,
        ways=line_count if is_fully_associative else pairs.parse_power_of_two("ways", 1, 1, line_count),
        replace=pairs.parse_choice("replace", defaults.replace),
        write=pairs.parse_choice("write", defaults.write),
        penalty=pairs.parse_number("penalty", defaults.penalty, 0, limits.MAX_MISS_PENALTY),
    )


def _parse_predictor(option: ModelOption) -> PredictorSettings:
    """Return the predictor settings in `option`."""
    pairs = _Pairs("predictor", option, PredictorSettings._fields)
    defaults = PredictorSettings()
    return PredictorSettings(
        kind=pairs.parse_choice("kind", defaults.kind),
        entries=pairs.parse_number("entries", defaults.entries, 1, limits.MAX_PREDICTOR_ENTRIES),
        history=pairs.parse_number("history", defaults.history, 0, limits.MAX_PREDICTOR_HISTORY),
    )


def _parse_pipeline(option: ModelOption) -> PipelineSettings:
    """Return the pipeline settings in `option`."""
    pairs = _Pairs("pipeline", option, PipelineSettings._fields)
    defaults = PipelineSettings()
    return PipelineSettings(
        forwarding=pairs.parse_choice("forwarding", defaults.forwarding),
        branch=pairs.parse_choice("branch", defaults.branch),
    )
