"""Shares a run's guest memory with native code, and handles the exits of accesses that miss their region."""

from typing import Protocol

from tickwork.backends.wasm import layout
from tickwork.backends.wasm.byte_memory import ByteMemoryPlan
from tickwork.backends.wasm.context import ContextAccessor
from tickwork.engine.inline_tlb import InlineTlb
from tickwork.engine.page_heap import LinearMemoryOwner, PageHeap
from tickwork.runtime.guest_memory import MemoryRegion
from tickwork.runtime.memory import Memory
from tickwork.runtime.paging import PAGE_BITS, PAGE_WORDS, DirectMappedRegion


class MemoryAccesses(Protocol):
    """What a compiled function assumes about guest memory."""

    byte_memory: ByteMemoryPlan | None
    # The expected region of each step that accesses memory.
    memory_regions: dict[int, MemoryRegion | None]
    # The steps that need another expected region when the function is compiled again.
    region_misses: dict[int, MemoryRegion | None]


class NativeMemory(Protocol):
    """The guest memory of one run, as the modules of its WebAssembly runtime access it."""

    def prepare_call(self, plan: ByteMemoryPlan | None) -> None:
        """Update what native code with `plan` reads about the mapping."""

    def finish_slice(self, tlb_offsets: set[int]) -> None:
        """Adapt to the accesses of native code with `tlb_offsets`, which has used up its fuel."""

    def handle_region_miss(self, native: MemoryAccesses, step_address: int, address: int) -> None:
        """Handle the exit of `native` before the step at `step_address`, which accesses `address`."""


class NativeWordMemory:
    """Implements `NativeMemory` for word-addressed memory."""

    def __init__(self, memory: Memory, runtime: LinearMemoryOwner, accessor: ContextAccessor) -> None:
        """Move the pages of `memory` into `runtime`, whose layout `accessor` locates."""
        self._memory = memory
        heap = PageHeap(runtime, accessor.base_address, memory)
        memory.move_to(heap)
        self._tlb = InlineTlb(runtime.layout_view, heap, memory)

    def prepare_call(self, plan: ByteMemoryPlan | None) -> None:
        """Do nothing for `plan`, because the page table is always up to date."""

    def finish_slice(self, tlb_offsets: set[int]) -> None:
        """Refill the inline TLBs at `tlb_offsets`."""
        self._tlb.handle_misses(tlb_offsets)

    def handle_region_miss(self, native: MemoryAccesses, step_address: int, address: int) -> None:
        """Grow the region of the step at `step_address` to include `address`, or tell `native` of a miss."""
        memory = self._memory
        page = address >> PAGE_BITS
        expected_region = native.memory_regions[step_address]
        assert isinstance(expected_region, DirectMappedRegion)
        actual_region = memory.find_region(page)
        margin_page = page + expected_region.direction * layout.MARGIN_WORDS // PAGE_WORDS
        if actual_region is expected_region is memory.find_region(margin_page):
            memory.load(margin_page << PAGE_BITS)
        else:
            native.region_misses[step_address] = None if actual_region is expected_region else actual_region
