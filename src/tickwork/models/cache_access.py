"""Explains the last access to a cache, from the records of the steps before the current one."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from tickwork.models.cache_content import CacheContent, CacheLine
from tickwork.models.observer import ObservedStep
from tickwork.models.settings import CacheSettings, ModelSettings

_CAUSES = {
    "compulsory": "this is the first access to the block",
    "capacity": "a fully associative cache of this size would not hold the block either",
    "conflict": "another block has replaced it in its set, although a fully associative cache would hold it",
}


class CacheAccess(NamedTuple):
    """The last access of `step` to a cache. A step can make several accesses only to the second level."""

    step: ObservedStep
    byte_address: int
    is_write: bool
    access_count: int
    # The cause of each miss of the step.
    miss_causes: Sequence[str]
    # The line that holds the block afterwards. It is None if a write miss has not allocated one.
    line_index: int | None
    evicted_line: CacheLine | None


def find_last_access(
    name: str, settings: ModelSettings, steps: Sequence[ObservedStep], content: CacheContent
) -> CacheAccess | None:
    """Return the last access in `steps` to the cache `name` of `settings`, which has `content` after them."""
    step = next((step for step in reversed(steps) if _count_accesses(step, name)), None)
    if step is None:
        return None
    increments = step.increments
    is_write = name == "dcache" and increments["dcache.writes"] > 0
    is_data_access = name == "dcache"
    if name == "l2" and settings.dcache:
        is_write = settings.dcache.write == "through" and increments["dcache.writes"] > 0
        is_data_access = is_write or increments["dcache.misses"] > 0
    byte_address = step.data_address if is_data_access else step.fetch_address
    assert byte_address is not None
    line_index = content.find_line_index(byte_address)
    evicted_line = None
    if line_index is not None:
        old_line = step.contents_before[name].get_line(line_index)
        if old_line.block not in (None, content.get_line(line_index).block):
            evicted_line = old_line
    causes = [cause for cause in _CAUSES for _ in range(increments[f"{name}.{cause}"])]
    access_count = _count_accesses(step, name)
    return CacheAccess(step, byte_address, is_write, access_count, causes, line_index, evicted_line)


def explain_access(access: CacheAccess, settings: CacheSettings, format_block: Callable[[int], str]) -> str:
    """Return why `access` to a cache with `settings` hit or missed. `format_block` names a block number."""
    causes = access.miss_causes
    if access.access_count > 1:
        misses = f"{len(causes)} missed ({', '.join(causes)})" if causes else "none missed"
        sentences = [f"This is the last of {access.access_count} accesses of the step, of which {misses}."]
    elif causes:
        sentences = [f"It is a {causes[0]} miss: {_CAUSES[causes[0]]}."]
    else:
        sentences = []
    if access.line_index is None:
        sentences.append("A write-through cache allocates no line for a write.")
    else:
        set_index, way = divmod(access.line_index, settings.ways)
        location = f"set {set_index:,}" + (f", way {way:,}" if settings.ways > 1 else "")
        sentences.append(f"The block is {'now ' if causes else ''}in {location}.")
    if (line := access.evicted_line) and line.block is not None:
        state = "was dirty and has been written back" if line.is_dirty else "was clean"
        sentences.append(f"It evicted the block at {format_block(line.block)}, which {state}.")
    elif causes and access.line_index is not None and access.access_count == 1:
        sentences.append("That line was invalid, so nothing was evicted.")
    return " ".join(sentences)


def _count_accesses(step: ObservedStep, name: str) -> int:
    """Return the number of accesses that `step` made to the cache `name`."""
    return step.increments[f"{name}.reads"] + step.increments[f"{name}.writes"]
