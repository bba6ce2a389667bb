"""The RPC service for the Pipeline, Cache and Predictor panes.

A view is None while its model is off in the run, as it is until a change of the settings has been applied.
"""

from collections.abc import Mapping

from tickwork.api.instrumented_program import parse_models
from tickwork.models.instrument import Models
from tickwork.models.summary import format_summary
from tickwork.web.page.cache_view import CacheView, CacheViews, HitRatePlot
from tickwork.web.page.pipeline_view import PipelineView, PipelineViews
from tickwork.web.page.predictor_view import PredictorView, create_predictor_view
from tickwork.web.page.rpc import register_method
from tickwork.web.page.runs import get_run


@register_method
def check_options(options: Mapping[str, str]) -> None:
    """Raise `UsageError` if `options`, which has the text of each model that is on, are invalid."""
    parse_models(options)


@register_method
def get_summary(run_id: int, name: str) -> str:
    """Return the settings and the counts of the model `name` in the run `run_id`, or "" if it is off."""
    models = _get_models(run_id)
    if models is None or name not in models.counters:
        return ""
    results = models.read_results(get_run(run_id).debugger.model_inspector.values)
    return format_summary(models.settings, {name: results[name]})


@register_method
def get_pipeline_view(run_id: int, column_offset: int | None) -> PipelineView | None:
    """Return the pipeline of the run `run_id`, in the column at `column_offset` of the current step."""
    views = _create_pipeline_views(run_id, column_offset)
    return views.create_view() if views else None


@register_method
def export_pipeline_picture(run_id: int, column_offset: int | None, is_datapath: bool) -> str | None:
    """Return the datapath of `get_pipeline_view` as an SVG file if `is_datapath`, or else its diagram."""
    views = _create_pipeline_views(run_id, column_offset)
    return views.export_picture(is_datapath) if views else None


@register_method
def get_cache_view(run_id: int, name: str, page_index: int | None) -> CacheView | None:
    """Return the cache `name` of the run `run_id`, with the lines at `page_index` or at the last access."""
    views = _create_cache_views(run_id, name)
    return views.create_view(page_index) if views else None


@register_method
def plot_hit_rate(run_id: int, name: str) -> HitRatePlot | None:
    """Return the hit rate of the cache `name` over the run `run_id`."""
    views = _create_cache_views(run_id, name)
    return views.plot_hit_rate() if views else None


@register_method
def get_predictor_view(run_id: int) -> PredictorView | None:
    """Return the branches of the run `run_id`."""
    models = _get_models(run_id)
    if models is None or models.predictor is None:
        return None
    return create_predictor_view(get_run(run_id).debugger, models.predictor)


def _get_models(run_id: int) -> Models | None:
    return get_run(run_id).debugger.model_inspector.models


def _create_pipeline_views(run_id: int, column_offset: int | None) -> PipelineViews | None:
    """Return the views of the run `run_id` at `column_offset`, or None before its first step."""
    debugger = get_run(run_id).debugger
    settings = debugger.model_inspector.pipeline_settings
    return PipelineViews(debugger, settings, column_offset) if settings and debugger.steps else None


def _create_cache_views(run_id: int, name: str) -> CacheViews | None:
    models = _get_models(run_id)
    caches = [cache for cache in models.caches if cache.name == name] if models else []
    return CacheViews(get_run(run_id).debugger, caches[0]) if caches else None
