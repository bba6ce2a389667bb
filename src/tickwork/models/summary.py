"""Formats the results of the models for a reader."""

from collections.abc import Iterator, Mapping

from tickwork.models.settings import CacheSettings, ModelSettings, PipelineSettings, PredictorSettings
from tickwork.support.integers import format_quantity

type Counts = Mapping[str, int | float]

CACHE_TITLES = {"dcache": "Data cache", "icache": "Instruction cache", "l2": "L2 cache"}
_REPLACEMENT_NAMES = {"lru": "LRU", "fifo": "FIFO", "random": "random"}


def format_summary(settings: ModelSettings, results: Mapping[str, Counts]) -> str:
    """Return a paragraph for each model in `results`, with its `settings`."""
    lines: list[str] = []
    for name in results:
        match model := getattr(settings, name):
            case CacheSettings():
                description = describe_cache(model) + ("" if name == "icache" else f", write-{model.write}")
                lines += f"{CACHE_TITLES[name]}: {description}", *_format_cache(results[name])
            case PredictorSettings():
                lines += f"Branch predictor: {describe_predictor(model)}", _format_predictor(results[name])
            case PipelineSettings():
                lines += f"Pipeline: {describe_pipeline(model)}", *_format_pipeline(results[name])
    return "".join(f"{line}\n" for line in lines)


def describe_cache(settings: CacheSettings) -> str:
    """Return the geometry and the replacement policy in `settings` as a phrase."""
    organization = "fully associative" if settings.set_count == 1 else f"{settings.ways} ways"
    organization += f", {_REPLACEMENT_NAMES[settings.replace]} replacement"
    if settings.ways == 1:
        organization = "direct-mapped"
    size = f"{settings.size // 1024:,} KiB" if settings.size >= 1024 else f"{settings.size} bytes"
    return f"{size}, {settings.block}-byte blocks, {organization}"


def describe_predictor(settings: PredictorSettings) -> str:
    """Return the kind and the sizes in `settings` as a phrase."""
    if settings.kind == "gshare":
        return f"gshare, {settings.entries:,} entries, {format_quantity(settings.history, 'bit')} of history"
    return (
        f"{settings.kind}, {settings.entries:,} entries" if settings.kind.endswith("bit") else settings.kind
    )


def describe_pipeline(settings: PipelineSettings) -> str:
    """Return `settings` as a phrase."""
    return f"5 stages, forwarding {settings.forwarding}, branches resolved in {settings.branch.upper()}"


def _format_cache(counts: Counts) -> Iterator[str]:
    """Yield the lines for the `counts` of a cache."""
    access_count = counts["reads"] + counts["writes"]
    yield f"  accesses     {access_count:,} ({counts['reads']:,} reads, {counts['writes']:,} writes)"
    yield f"  hits         {_format_share(counts['hits'], access_count)}"
    causes = ", ".join(f"{counts[cause]:,} {cause}" for cause in ("compulsory", "capacity", "conflict"))
    yield f"  misses       {_format_share(counts['misses'], access_count)}: {causes}"
    if counts["writes"]:
        yield f"  writebacks   {counts['writebacks']:,}"


def _format_predictor(counts: Counts) -> str:
    """Return the line for the `counts` of a predictor."""
    share = _format_share(counts["mispredictions"], counts["branches"])
    return f"  mispredicted {share} of {counts['branches']:,} branches"


def _format_pipeline(counts: Counts) -> Iterator[str]:
    """Yield the lines for the `counts` of the pipeline."""
    instructions = format_quantity(int(counts["instructions"]), "instruction")
    yield f"  cycles       {counts['cycles']:,} for {instructions}, CPI {counts['cpi']:.2f}"
    causes = ", ".join(f"{counts[f'{cause}_stalls']:,} {cause}" for cause in ("data", "control", "memory"))
    yield f"  stalls       {causes}"


def _format_share(count: float, total: float) -> str:
    """Return `count`, followed by its percentage of `total` unless that is 0."""
    return f"{count:,} ({count / total:.1%})" if total else f"{count:,}"
