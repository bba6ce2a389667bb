"""Inline TLB entries, through which native code accesses an array outside the direct-mapped regions.

Each access site has one entry, which maps a range of guest pages that are contiguous in the heap too. The
site tests its entry before it uses the page table, and records the address on a miss. If it keeps missing,
its entry is invalidated so that it always misses, because a processor predicts that, but not a mixture.
"""

from collections import Counter
from collections.abc import Callable, Iterable
from itertools import takewhile

from tickwork.backends.wasm import layout
from tickwork.backends.wasm.layout import TlbField
from tickwork.engine.page_heap import PageHeap
from tickwork.ir.operations import WORD_MASK
from tickwork.runtime.memory import Memory
from tickwork.runtime.paging import PAGE_BITS, PAGE_WORDS

# Sorting the heap copies every page, so a larger heap needs more misses first.
_MAX_SORTED_PAGES = 2**15
_SORTED_PAGES_PER_MISS = 1024


class InlineTlb:
    """Refills the entries in `layout_view`, for the guest `memory` that is stored in `heap`."""

    def __init__(self, layout_view: memoryview, heap: PageHeap, memory: Memory) -> None:
        self._layout_view = layout_view
        self._heap = heap
        self._memory = memory
        self._miss_counts: Counter[int] = Counter()
        # The number of sparse pages after the last native run, and when the heap was last sorted.
        self._last_page_count = 0
        self._sorted_page_count = 0

    def handle_misses(self, offsets: Iterable[int]) -> None:
        """Invalidate each entry at one of `offsets` that has missed. Refill it with exponential backoff."""
        for offset in offsets:
            entry = self._layout_view[offset : offset + layout.TLB_BYTES].cast("q")
            if missed_address := entry[TlbField.MISS_ADDRESS]:
                self._miss_counts[offset] += 1
                entry[TlbField.MISS_ADDRESS] = 0
                entry[TlbField.WORD_COUNT] = 0
                # Refill when the miss count is a power of two.
                if self._miss_counts[offset].bit_count() == 1:
                    page = (missed_address & WORD_MASK) >> PAGE_BITS
                    self._refill_entry(entry, page, self._miss_counts[offset])
        self._last_page_count = self._heap.sparse_page_count

    def _refill_entry(self, entry: memoryview, page: int, miss_count: int) -> None:
        """Map the contiguous pages around `page` in `entry`, after sorting the heap if that is profitable."""
        heap = self._heap
        table = heap.page_table
        if not table[page]:
            return
        pages = self._find_page_range(page, table[page].__eq__)
        has_stopped_growing = self._sorted_page_count < heap.sparse_page_count == self._last_page_count
        is_small_enough = heap.sparse_page_count <= min(
            _MAX_SORTED_PAGES, _SORTED_PAGES_PER_MISS * miss_count
        )
        if has_stopped_growing and is_small_enough and pages != self._find_page_range(page, bool):
            # This drops only the cached views of the pages, which sorting invalidates.
            self._memory.clear()
            heap.sort_sparse_pages()
            self._sorted_page_count = heap.sparse_page_count
            self._miss_counts.clear()
            pages = self._find_page_range(page, table[page].__eq__)
        entry[TlbField.START_ADDRESS] = pages.start * PAGE_WORDS
        entry[TlbField.WORD_COUNT] = len(pages) * PAGE_WORDS
        entry[TlbField.PAGE_ENTRY] = table[page]

    def _find_page_range(self, page: int, predicate: Callable[[int], bool]) -> range:
        """Return the longest range around `page` whose page table entries all satisfy `predicate`."""
        table = self._heap.page_table
        count_below = len(list(takewhile(predicate, table[:page][::-1])))
        count_from_page = len(list(takewhile(predicate, table[page:])))
        return range(page - count_below, page + count_from_page)
