"""The contents of the Cache pane."""

from typing import Literal, TypedDict

from tickwork.debugger import Debugger
from tickwork.display.rate_plot import RateSample, draw_rate_plot
from tickwork.display.svg import PAGE_PALETTE
from tickwork.models.cache import Cache
from tickwork.models.cache_access import CacheAccess, explain_access, find_last_access
from tickwork.models.cache_content import CacheContent, split_address
from tickwork.models.settings import WORD_BYTES
from tickwork.web.page.rpc import SLICE_SECONDS

_LINES_PER_PAGE = 16
# How far back the pane looks for the last access.
_SEARCHED_STEP_COUNT = 40
_ADDRESS_BITS = 32
_SAMPLING_SECONDS = 4 * SLICE_SECONDS


class AddressField(TypedDict):
    """The tag, the index or the offset of an address, as binary digits and as a number."""

    name: str
    bits: str
    value: str


class AccessView(TypedDict):
    """The last access. `summary` says which instruction made it, and `explanation` why it hit or missed."""

    outcome: Literal["hit", "miss"]
    summary: str
    explanation: str
    fields: list[AddressField]


class CacheLineView(TypedDict):
    """One line. `tag` and `block` are empty unless it `isValid`."""

    setIndex: int
    way: int
    isValid: bool
    isDirty: bool
    tag: str
    block: str
    isAccessed: bool


class CacheView(TypedDict):
    """The page `pageIndex` of a cache's `lines`. `access` is None if there was no recent one."""

    access: AccessView | None
    searchedStepCount: int
    lines: list[CacheLineView]
    pageIndex: int
    pageCount: int
    linesPerPage: int
    setCount: int
    wayCount: int
    occupancy: str


class HitRatePlot(TypedDict):
    """A plot as `svg`. Unless it `isComplete`, a further request adds samples to it."""

    svg: str
    isComplete: bool


class CacheViews:
    """Creates the views of `cache` at the current step of `debugger`."""

    def __init__(self, debugger: Debugger, cache: Cache) -> None:
        self._debugger = debugger
        self._debug_info = debugger.program.assembly.debug_info
        self._cache = cache
        self._settings = cache.settings

    def create_view(self, page_index: int | None) -> CacheView:
        """Return the page at `page_index`, or for None the page with the last access."""
        inspector = self._debugger.model_inspector
        settings = self._settings
        assert inspector.models
        step_count = self._debugger.steps
        steps = inspector.observe_steps(range(step_count + 1 - _SEARCHED_STEP_COUNT, step_count + 1))
        content = self._cache.read_content(inspector.values)
        access = find_last_access(self._cache.name, inspector.models.settings, steps, content)
        accessed_index = access.line_index if access else None
        if page_index is None:
            first_index = content.get_set_range(access.byte_address).start if access else 0
            page_index = (first_index if accessed_index is None else accessed_index) // _LINES_PER_PAGE
        pages = range(0, settings.line_count, _LINES_PER_PAGE)
        page_index = max(0, min(page_index, len(pages) - 1))
        indices = range(settings.line_count)[pages[page_index] :][:_LINES_PER_PAGE]
        return {
            "access": access and self._create_access_view(access),
            "searchedStepCount": _SEARCHED_STEP_COUNT,
            "lines": [self._create_line_view(content, index, index == accessed_index) for index in indices],
            "pageIndex": page_index,
            "pageCount": len(pages),
            "linesPerPage": _LINES_PER_PAGE,
            "setCount": settings.set_count,
            "wayCount": settings.ways,
            "occupancy": f"{content.count_valid_lines():,} of {settings.line_count:,} lines valid",
        }

    def plot_hit_rate(self) -> HitRatePlot:
        """Return the hit rate from the start of the run to the current step."""
        samples, is_complete = self._debugger.model_inspector.sample_counts(_SAMPLING_SECONDS)
        hits = f"{self._cache.name}.hits"
        misses = f"{self._cache.name}.misses"
        rates = [RateSample(step, counts[hits], counts[hits] + counts[misses]) for step, counts in samples]
        return {"svg": draw_rate_plot(rates, "Hit rate", PAGE_PALETTE), "isComplete": is_complete}

    def _convert_address(self, byte_address: int) -> int:
        """Return `byte_address` as the program knows it, which on some machines is in words."""
        return byte_address * self._debugger.program.capabilities.word_stride // WORD_BYTES

    def _format_address(self, byte_address: int) -> str:
        return self._debug_info.format_memory_address(self._convert_address(byte_address))

    def _name_block(self, block: int) -> str:
        """Return the start of `block` relative to a symbol, or else as a number."""
        address = self._convert_address(block * self._settings.block)
        return self._debug_info.find_symbol(address) or f"{address:#x}"

    def _format_block(self, block: int) -> str:
        return self._format_address(block * self._settings.block)

    def _create_line_view(self, content: CacheContent, index: int, is_accessed: bool) -> CacheLineView:
        """Return the view of the line at `index` of `content`, which may be the one that `is_accessed`."""
        block, is_dirty = content.get_line(index)
        set_index, way = divmod(index, self._settings.ways)
        return {
            "setIndex": set_index,
            "way": way,
            "isValid": block is not None,
            "isDirty": is_dirty,
            "tag": "" if block is None else f"{block // self._settings.set_count:#x}",
            "block": "" if block is None else self._name_block(block),
            "isAccessed": is_accessed,
        }

    def _create_access_view(self, access: CacheAccess) -> AccessView:
        settings = self._settings
        tag, set_index, offset = split_address(settings, access.byte_address)
        digits = f"{access.byte_address:0{_ADDRESS_BITS}b}"
        offset_start = len(digits) - (settings.block.bit_length() - 1)
        index_start = offset_start - (settings.set_count.bit_length() - 1)
        fields: list[AddressField] = [
            {"name": "Tag", "bits": digits[:index_start], "value": f"{tag:#x}"},
            {"name": "Index", "bits": digits[index_start:offset_start], "value": f"{set_index:,}"},
            {"name": "Offset", "bits": digits[offset_start:], "value": f"{offset:,}"},
        ]
        address = self._format_address(access.byte_address)
        if self._debugger.program.capabilities.word_stride != WORD_BYTES:
            address += f", which is byte {access.byte_address:#x}"
        verb = "wrote" if access.is_write else "read"
        step = access.step
        summary = f"Step {step.number:,}: `{step.label.text}` {verb} {address}."
        if self._cache.name == "icache":
            summary = f"Step {step.number:,}: `{step.label.text}` was fetched from {address}."
        return {
            "outcome": "miss" if access.miss_causes else "hit",
            "summary": summary,
            "explanation": explain_access(access, settings, self._format_block),
            "fields": [field for field in fields if field["bits"]],
        }
