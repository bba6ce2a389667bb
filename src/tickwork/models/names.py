"""The names of the models. A run without a model imports only this module of the package."""

from collections.abc import Mapping
from typing import cast

CACHE_NAMES = "dcache", "icache", "l2"
MODEL_NAMES = *CACHE_NAMES, "predictor", "pipeline"

# The text `key=value,...`, a mapping of the same pairs, or true for the defaults. None and false mean off.
type ModelOption = str | Mapping[str, object] | bool | None


def select_model_options(settings: Mapping[str, object]) -> dict[str, ModelOption]:
    """Return the option of each model that the run `settings` switch on."""
    options = {name: cast(ModelOption, settings.get(name)) for name in MODEL_NAMES}
    return {name: option for name, option in options.items() if option is not None and option is not False}
