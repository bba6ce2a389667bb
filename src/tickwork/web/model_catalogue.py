"""Describes the settings of the models, from which the page builds its controls."""

from typing import TypedDict

from tickwork.models.settings import CHOICES_BY_KEY, CacheSettings, PipelineSettings, PredictorSettings
from tickwork.models.summary import CACHE_TITLES


class ModelKey(TypedDict):
    """A key of a model's option. It takes a number unless it has `choices`."""

    name: str
    defaultValue: str
    choices: list[str]


class ModelDescription(TypedDict):
    """A cache, the branch predictor or the pipeline. `name` is that of its option."""

    name: str
    title: str
    keys: list[ModelKey]


def describe_models() -> list[ModelDescription]:
    """Return every model with its keys."""
    return [
        _describe_model("pipeline", "Pipeline", PipelineSettings()),
        _describe_model("predictor", "Branch predictor", PredictorSettings()),
        *(_describe_model(name, title, CacheSettings()) for name, title in CACHE_TITLES.items()),
    ]


def _describe_model(
    name: str, title: str, defaults: CacheSettings | PipelineSettings | PredictorSettings
) -> ModelDescription:
    """Return the model `name` with `title`, whose keys are the fields of `defaults`."""
    keys: list[ModelKey] = [
        {"name": key, "defaultValue": str(value), "choices": list(CHOICES_BY_KEY.get(key, ()))}
        for key, value in defaults._asdict().items()
    ]
    return {"name": name, "title": title, "keys": keys}
