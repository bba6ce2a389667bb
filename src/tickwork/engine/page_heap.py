"""The page store that keeps guest memory inside a WebAssembly linear memory.

The pages of a direct-mapped region are contiguous at a fixed linear address, and their number doubles when
the region grows. Sparse pages are bump-allocated from arenas, which native code does by itself until the
current arena is full. The page table maps both kinds. `backends/wasm/layout.py` defines its entries.
"""

from array import array
from collections.abc import Iterator, Mapping
from typing import Protocol

from tickwork.backends.wasm import layout
from tickwork.backends.wasm.layout import ContextField
from tickwork.ir.operations import WORD_MASK, WORD_MAX
from tickwork.runtime.memory import SNAPSHOT_CHUNK_PAGES, Memory, Page
from tickwork.runtime.paging import PAGE_BYTES, PAGE_COUNT, PAGE_WORDS, DirectMappedRegion

_ARENA_PAGES = 4096
_MIN_REGION_GROWTH_PAGES = 8
_PAGE_NUMBER_BYTES = 4
_MISALIGNMENT_BYTES = 8


class LinearMemoryOwner(Protocol):
    """The part of a WebAssembly runtime that a heap uses."""

    linear_memory: memoryview
    # The part of `linear_memory` that `layout` describes.
    layout_view: memoryview

    def allocate_bytes(self, byte_count: int) -> int:
        """Allocate `byte_count` bytes of linear memory, and return their address."""


class PageHeap:
    """Implements `PageStore`. Its counters are fields of the VM context, which native code updates too."""

    def __init__(self, runtime: LinearMemoryOwner, base_address: int, memory: Memory) -> None:
        """Create an empty heap in `runtime`, with the limits and the fill pattern of the guest `memory`.

        The layout starts at `base_address`. It may still hold an earlier heap, whose pages are unmapped.
        """
        self._runtime = runtime
        # The page table entry of every page in a direct-mapped region.
        self._region_entry = base_address + layout.DIRECT_REGION_BASE
        self._pattern = memory.pattern
        self._page_bytes = memory.page_bytes
        self._max_region_pages = memory.max_region_pages
        self._max_sparse_pages = memory.max_sparse_pages
        self._context = context = runtime.layout_view.cast("q")
        self._sparse_page_numbers = runtime.layout_view[layout.PAGE_NUMBERS : layout.PAGE_TABLE].cast("I")
        self.page_table = runtime.layout_view[layout.PAGE_TABLE : layout.DIRECT_REGIONS].cast("I")
        self._arena_addresses: list[int] = []
        self.region_page_counts = {
            DirectMappedRegion.LOW: context[ContextField.LOW_PAGE_COUNT],
            DirectMappedRegion.TOP: context[ContextField.TOP_PAGE_COUNT],
        }
        self.reset_mapping(dict.fromkeys(DirectMappedRegion, 0), b"")
        context[ContextField.LOW_PAGE_CAPACITY] = memory.max_region_pages[DirectMappedRegion.LOW]
        context[ContextField.TOP_PAGE_CAPACITY] = memory.max_region_pages[DirectMappedRegion.TOP]
        runtime.layout_view[layout.PATTERN : layout.PATTERN + memory.page_bytes] = memory.pattern.base_page

    @property
    def sparse_page_count(self) -> int:
        """The number of allocated pages outside the regions."""
        return self._context[ContextField.HEAP_PAGE_COUNT]

    def get_page_numbers(self) -> bytes:
        """Return the uint32 numbers of the regions' pages, then of the sparse ones in allocation order."""
        regions = (
            array("I", region.get_page_numbers(count)) for region, count in self.region_page_counts.items()
        )
        return b"".join([*regions, self._sparse_page_numbers[: self.sparse_page_count]])

    def iterate_chunks(self) -> Iterator[memoryview]:
        """Yield the pages in the order of `get_page_numbers`, up to `SNAPSHOT_CHUNK_PAGES` at a time."""
        for region, page_count in self.region_page_counts.items():
            page_numbers = region.get_page_numbers(page_count)
            for page_number in page_numbers[::SNAPSHOT_CHUNK_PAGES]:
                yield self._view_pages(
                    page_number, min(SNAPSHOT_CHUNK_PAGES, page_numbers.stop - page_number)
                )
        # The pages of a chunk are contiguous, because an arena is a whole number of chunks.
        for index in range(0, self.sparse_page_count, SNAPSHOT_CHUNK_PAGES):
            page_count = min(SNAPSHOT_CHUNK_PAGES, self.sparse_page_count - index)
            yield self._view_pages(self._sparse_page_numbers[index], page_count)

    def find_page(self, page_number: int) -> Page | None:
        """Return the page with `page_number`, or None if it is not allocated."""
        is_mapped = self.page_table[page_number % PAGE_COUNT] != 0
        return self._view_pages(page_number).cast("i") if is_mapped else None

    def allocate_page(self, page_number: int, region: DirectMappedRegion | None) -> Page:
        """Allocate the uninitialized page with `page_number` in `region`, or as a sparse page for None."""
        if region is None:
            self._map_sparse_page(page_number % PAGE_COUNT)
            new_pages = [page_number]
        else:
            old_pages = region.get_page_numbers(self.region_page_counts[region])
            page_count = max(
                region.get_page_index(page_number) + _MIN_REGION_GROWTH_PAGES, 2 * len(old_pages)
            )
            page_count = min(page_count, self._max_region_pages[region])
            self._resize_region(region, page_count)
            new_pages = [number for number in region.get_page_numbers(page_count) if number not in old_pages]
        for number in new_pages:
            self._view_pages(number)[:] = self._pattern.create_page(number)
        return self._view_pages(page_number).cast("i")

    def reset_mapping(
        self, region_page_counts: Mapping[DirectMappedRegion, int], page_numbers: bytes
    ) -> None:
        """Map exactly `page_numbers`, as `get_page_numbers` returns them. The caller fills the pages.

        A region that is not in `region_page_counts` is unchanged, and `page_numbers` omits its pages.
        """
        for region, page_count in region_page_counts.items():
            self._resize_region(region, page_count)
        new_numbers = page_numbers[_PAGE_NUMBER_BYTES * sum(region_page_counts.values()) :]
        # A replay allocates the same pages in the same order, so one list is usually a prefix of the other.
        old_prefix = self._sparse_page_numbers[: self.sparse_page_count].tobytes()[: len(new_numbers)]
        kept_count = len(old_prefix) // _PAGE_NUMBER_BYTES if new_numbers.startswith(old_prefix) else 0
        for page_number in self._sparse_page_numbers[kept_count : self.sparse_page_count]:
            self.page_table[page_number] = 0
        # Invalidate every inline TLB.
        self._runtime.layout_view[layout.TLBS : layout.PATTERN] = bytes(layout.PATTERN - layout.TLBS)
        self._context[ContextField.HEAP_PAGE_COUNT] = kept_count
        self._select_arena()
        for page_number in array("I", new_numbers[_PAGE_NUMBER_BYTES * kept_count :]):
            self._map_sparse_page(page_number)

    def sort_sparse_pages(self) -> None:
        """Store the sparse pages in the order of their guest addresses. This invalidates views of them."""
        page_numbers = array("I", sorted(self._sparse_page_numbers[: self.sparse_page_count]))
        contents = [self._view_pages(page_number).tobytes() for page_number in page_numbers]
        self.reset_mapping({}, page_numbers.tobytes())
        for page_number, content in zip(page_numbers, contents, strict=True):
            self._view_pages(page_number)[:] = content

    def _resize_region(self, region: DirectMappedRegion, page_count: int) -> None:
        """Map `page_count` pages of `region`, and update the bound that native code checks."""
        self._set_page_table_entries(region.get_page_numbers(self.region_page_counts[region]), 0)
        self._set_page_table_entries(region.get_page_numbers(page_count), self._region_entry)
        self.region_page_counts[region] = page_count
        word_count = max(0, page_count * PAGE_WORDS - layout.MARGIN_WORDS)
        if region is DirectMappedRegion.LOW:
            self._context[ContextField.LOW_PAGE_COUNT] = page_count
            self._context[ContextField.LOW_BOUND] = word_count
        else:
            self._context[ContextField.TOP_PAGE_COUNT] = page_count
            self._context[ContextField.TOP_BOUND] = WORD_MAX - word_count

    def _set_page_table_entries(self, page_numbers: range, entry: int) -> None:
        entries = array("I", [entry]) * len(page_numbers)
        self.page_table[page_numbers.start : page_numbers.stop] = memoryview(entries)

    def _map_sparse_page(self, page_number: int) -> None:
        """Map the unsigned `page_number` to the next free page of the current arena."""
        index = self.sparse_page_count
        if index == self._context[ContextField.HEAP_PAGE_CAPACITY]:
            self._select_arena()
        entry = self._context[ContextField.HEAP_BASE] + (index - page_number) * self._page_bytes
        self.page_table[page_number] = entry & WORD_MASK
        self._sparse_page_numbers[index] = page_number
        self._context[ContextField.HEAP_PAGE_COUNT] = index + 1

    def _view_pages(self, page_number: int, page_count: int = 1) -> memoryview:
        """Return the bytes of `page_count` pages of linear memory, from the mapped page `page_number` on."""
        start = (self.page_table[page_number % PAGE_COUNT] + page_number * self._page_bytes) & WORD_MASK
        return self._runtime.linear_memory[start : start + page_count * self._page_bytes]

    def _select_arena(self) -> None:
        """Make the arena for the next sparse page the current one, and allocate it if necessary."""
        arena_index = self.sparse_page_count // _ARENA_PAGES
        arena_bytes = _ARENA_PAGES * self._page_bytes
        if arena_index == len(self._arena_addresses):
            self._arena_addresses.append(self._allocate_arena(arena_bytes))
        self._context[ContextField.HEAP_BASE] = self._arena_addresses[arena_index] - arena_index * arena_bytes
        self._context[ContextField.HEAP_PAGE_CAPACITY] = min(
            (arena_index + 1) * _ARENA_PAGES, self._max_sparse_pages
        )

    def _allocate_arena(self, byte_count: int) -> int:
        """Return the address of `byte_count` new bytes that are not aligned to a page.

        An aligned page could get the page table entry 0, which means unmapped. The first attempt has no
        padding, so that consecutive arenas are contiguous and one inline TLB entry can span them.
        """
        address = self._runtime.allocate_bytes(byte_count)
        if address % PAGE_BYTES == 0:
            address = self._runtime.allocate_bytes(byte_count + _MISALIGNMENT_BYTES)
            if address % PAGE_BYTES == 0:
                address += _MISALIGNMENT_BYTES
        return address
