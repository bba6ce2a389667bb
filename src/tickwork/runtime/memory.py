"""Word-addressed guest memory: a sparse, paged address space of 2^32 words.

A page is allocated on its first access, and filled with a pseudorandom pattern that stands for uninitialized
memory. Pages are Python arrays at first. When a run reaches native code, they move to a `PageStore` inside
the WebAssembly memory, where all tiers access them in place. A page that is in no direct-mapped region (see
`paging`) is called sparse.
"""

__lazy_modules__ = ["hashlib"]

from array import array
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from hashlib import shake_128
from itertools import chain
from struct import Struct
from typing import Any, Protocol

from tickwork import limits
from tickwork.ir.nodes import Load, StopReason, Store
from tickwork.ir.operations import WORD_MASK, to_word
from tickwork.runtime.arrays import share_unchanged_chunks
from tickwork.runtime.guest_memory import MemorySnapshot
from tickwork.runtime.paging import (
    PAGE_BITS,
    PAGE_BYTES,
    PAGE_COUNT,
    PAGE_WORDS,
    SCRAMBLE_MULTIPLIER,
    DirectMappedRegion,
    get_bytes_per_word,
)
from tickwork.runtime.stops import create_memory_limit_stop

# Snapshots are copied, compared and shared in chunks of up to this many pages.
SNAPSHOT_CHUNK_PAGES = 32

_WORD_BYTES = 4
_DEFINED_SHADOW = -1
_SHADOW_FORMAT = Struct("<q")


class Page(Protocol):
    """The signed 32-bit elements of one page. With shadow memory, a word's shadow takes two more."""

    def __getitem__(self, offset: int, /) -> int: ...

    def __setitem__(self, offset: int, value: int, /) -> None: ...

    def __buffer__(self, flags: int, /) -> memoryview: ...


class PageStore(Protocol):
    """A backing store for pages that native code can access too."""

    @property
    def region_page_counts(self) -> Mapping[DirectMappedRegion, int]:
        """The number of allocated pages in each direct-mapped region. They are contiguous."""

    @property
    def sparse_page_count(self) -> int:
        """The number of allocated pages outside the regions."""

    def get_page_numbers(self) -> bytes:
        """Return the uint32 numbers of the regions' pages, then of the sparse ones in allocation order."""

    def iterate_chunks(self) -> Iterator[memoryview]:
        """Yield the pages in the order of `get_page_numbers`, up to `SNAPSHOT_CHUNK_PAGES` at a time."""

    def find_page(self, page_number: int) -> Page | None:
        """Return the page with `page_number`, or None if it is not allocated."""

    def allocate_page(self, page_number: int, region: DirectMappedRegion | None) -> Page:
        """Allocate the uninitialized page with `page_number` in `region`, or as a sparse page for None."""

    def reset_mapping(
        self, region_page_counts: Mapping[DirectMappedRegion, int], page_numbers: bytes
    ) -> None:
        """Map exactly `page_numbers`, as `get_page_numbers` returns them. The caller fills the pages."""


class _SeededWords(Sequence[int]):
    """The pseudorandom words of a seed. They are hashed on first use, because loading OpenSSL is slow."""

    def __init__(self, seed: int, start: int, length: int) -> None:
        """Represent the `length` words from the index `start` in the stream of `seed`."""
        self._seed = seed
        self._start = start
        self._length = length

    @cached_property
    def words(self) -> array[int]:
        """All of the words."""
        random_bytes = shake_128(hex(self._seed).encode()).digest(_WORD_BYTES * (self._start + self._length))
        return array("i", random_bytes)[self._start :]

    def __len__(self) -> int:
        return self._length

    def __getitem__(self, index: Any) -> Any:
        return self.words[index]


class UninitializedPattern:
    """The content of uninitialized registers and memory, as a pure function of a seed and the address."""

    def __init__(self, seed: int, register_count: int, has_shadow_memory: bool = False) -> None:
        """Derive `register_count` register values and one page of words from `seed`. Shadows are 0."""
        self._seed = seed
        self.registers: Sequence[int] = _SeededWords(seed, PAGE_WORDS, register_count)
        self.bytes_per_word = get_bytes_per_word(has_shadow_memory)

    @cached_property
    def base_page(self) -> bytes:
        """The page from which all others are derived."""
        elements = array("i", bytes(self.bytes_per_word * PAGE_WORDS))
        elements[:: self.bytes_per_word // _WORD_BYTES] = _SeededWords(self._seed, 0, PAGE_WORDS).words
        return elements.tobytes()

    @cached_property
    def _base_page_bits(self) -> int:
        """`base_page` as one long integer, so that a single XOR changes all of its words."""
        return int.from_bytes(self.base_page, "little")

    @cached_property
    def _one_in_every_word(self) -> int:
        return int.from_bytes((1).to_bytes(self.bytes_per_word, "little") * PAGE_WORDS, "little")

    def create_page(self, page_number: int) -> bytes:
        """Return the initial content of a page: `base_page`, XORed with a hash of `page_number`."""
        key = page_number % PAGE_COUNT * SCRAMBLE_MULTIPLIER & WORD_MASK
        return (self._base_page_bits ^ key * self._one_in_every_word).to_bytes(len(self.base_page), "little")


class Memory(dict[int, Page]):
    """Maps signed page numbers to pages. A lookup allocates the page, or raises `KeyError` at the limit.

    It is a `dict` so that generated Python code accesses a word without a method call. With a `PageStore`,
    the entries are only a cache of views into that store. Addresses are signed words.

    It implements `GuestMemory`. The mapping of a snapshot is the uint32 number of each page in its chunks.
    """

    word_stride = 1
    checks_host_reads = False
    undefined_loads = frozenset[Load]()

    def __init__(self, pattern: UninitializedPattern, max_bytes: int) -> None:
        """Create an empty memory whose new pages hold `pattern`. Its words may total `max_bytes`."""
        self.pattern = pattern
        # The size of a page in the host's memory, including any shadows.
        self.page_bytes = pattern.bytes_per_word * PAGE_WORDS
        self._elements_per_word = pattern.bytes_per_word // _WORD_BYTES
        self.max_bytes = min(max_bytes, limits.MAX_MEMORY_BYTES // self._elements_per_word)
        self.max_region_pages = {
            region: min(
                region.get_max_bytes(max_bytes) // PAGE_BYTES, region.get_max_bytes() // self.page_bytes
            )
            for region in DirectMappedRegion
        }
        self.max_sparse_pages = self.max_bytes // PAGE_BYTES - sum(self.max_region_pages.values())
        self._store: PageStore | None = None
        # This count is used only without a store, since native code adds pages to a store by itself.
        self._sparse_page_count = 0
        # The content after the pages have left a store. It is split into pages on the next access.
        self._pending_snapshot: MemorySnapshot | None = None

    def __missing__(self, page_number: int) -> Page:
        page = self._find_page(page_number)
        if page is None:
            page = self._allocate_page(page_number)
        self[page_number] = page
        return page

    @property
    def page_count(self) -> int:
        """The number of allocated pages."""
        if self._store is None:
            return len(self)
        return self._store.sparse_page_count + sum(self._store.region_page_counts.values())

    @property
    def allocated_bytes(self) -> int:
        """The guest bytes that count against the memory limit."""
        return self.page_count * PAGE_BYTES

    @property
    def snapshot_bytes(self) -> int:
        """The size of a snapshot that shares nothing, including any shadows."""
        return self.page_count * self.page_bytes

    @property
    def python_page_count(self) -> int:
        """The number of pages that Python code has accessed."""
        return len(self)

    def find_access_region(self, address: int) -> DirectMappedRegion | None:
        """Return the direct-mapped region that can include `address`, if any."""
        return self.find_region(address >> PAGE_BITS)

    def find_region(self, page_number: int) -> DirectMappedRegion | None:
        """Return the direct-mapped region that can include `page_number`, if any."""
        for region, max_pages in self.max_region_pages.items():
            if 0 <= region.get_page_index(page_number) < max_pages:
                return region
        return None

    def execute_load(self, load: Load, address: int) -> tuple[int, ...] | StopReason:
        """Return the word at `address`, and its shadow if `load` has one, or the stop at the limit."""
        try:
            value = self.load(address)
        except KeyError:
            return create_memory_limit_stop(self.max_bytes)
        return (value, self.load_shadow(address)) if load.shadow else (value,)

    def execute_store(self, store: Store, address: int, value: int, *shadows: int) -> StopReason | None:
        """Write the `value` and any `shadows` of `store` at `address`, or return the stop at the limit."""
        return self._store_with_shadows(address, value, *shadows)

    def retract_load(self) -> None:
        """Do nothing, because a load has no side effect."""

    def initialize_word(self, address: int, value: int) -> StopReason | None:
        """Set the word at `address` to the defined `value`, or return the stop at the limit."""
        shadows = [_DEFINED_SHADOW] if self._elements_per_word > 1 else []
        return self._store_with_shadows(address, value, *shadows)

    def load(self, address: int) -> int:
        """Return the word at `address`."""
        return self[address >> PAGE_BITS][address % PAGE_WORDS * self._elements_per_word]

    def store(self, address: int, value: int) -> None:
        """Set the word at `address` to `value`."""
        self[address >> PAGE_BITS][address % PAGE_WORDS * self._elements_per_word] = value

    def load_shadow(self, address: int) -> int:
        """Return the shadow of the word at `address`."""
        offset = address % PAGE_WORDS * self.pattern.bytes_per_word + _WORD_BYTES
        shadow: int = _SHADOW_FORMAT.unpack_from(self[address >> PAGE_BITS], offset)[0]
        return shadow

    def store_shadow(self, address: int, shadow: int) -> None:
        """Set the shadow of the word at `address` to `shadow`."""
        offset = address % PAGE_WORDS * self.pattern.bytes_per_word + _WORD_BYTES
        _SHADOW_FORMAT.pack_into(self[address >> PAGE_BITS], offset, shadow)

    def is_defined(self, address: int, width: int = _WORD_BYTES) -> bool:
        """Return whether the word at `address` is defined, whatever `width` is. This allocates no page."""
        return (
            self._find_page(address >> PAGE_BITS) is not None and self.load_shadow(address) == _DEFINED_SHADOW
        )

    def peek_value(self, load: Load, address: int) -> int:
        """Return the word that `load` would read at `address`, without allocating its page."""
        return self.peek_word(address)

    def peek_word(self, address: int) -> int:
        """Return the word at the signed or unsigned `address`, without allocating its page."""
        page_number = to_word(address) >> PAGE_BITS
        page = self._find_page(page_number) or array("i", self.pattern.create_page(page_number))
        return page[address % PAGE_WORDS * self._elements_per_word]

    def move_to(self, store: PageStore | None) -> None:
        """Move all pages into `store`. With None, they become Python arrays again on the next access."""
        snapshot = self.create_snapshot(MemorySnapshot())
        self._store = store
        self.clear()
        self._pending_snapshot = snapshot
        if store is not None:
            self.restore_snapshot(snapshot)

    def create_snapshot(self, previous: MemorySnapshot) -> MemorySnapshot:
        """Return a snapshot that shares its unchanged chunks with the snapshot `previous`."""
        if self._pending_snapshot:
            return self._pending_snapshot
        if self._store is None:
            page_numbers = array("I", [page_number % PAGE_COUNT for page_number in self]).tobytes()
            pages = list(self.values())
            starts = range(0, len(pages), SNAPSHOT_CHUNK_PAGES)
            chunks = (b"".join(pages[start : start + SNAPSHOT_CHUNK_PAGES]) for start in starts)
            region_page_counts = None
        else:
            page_numbers = self._store.get_page_numbers()
            chunks = (chunk.tobytes() for chunk in self._store.iterate_chunks())
            region_page_counts = dict(self._store.region_page_counts)
        page_numbers, *shared_chunks = share_unchanged_chunks(
            chain([page_numbers], chunks), (previous.mapping, *previous.chunks)
        )
        return MemorySnapshot(page_numbers, tuple(shared_chunks), region_page_counts)

    def restore_snapshot(self, snapshot: MemorySnapshot) -> None:
        """Reset the set of allocated pages and their content to `snapshot`."""
        store = self._store
        self.clear()
        self._sparse_page_count = 0
        self._pending_snapshot = None
        if store is not None and snapshot.region_page_counts is not None:
            store.reset_mapping(snapshot.region_page_counts, snapshot.mapping)
            for chunk, content in zip(store.iterate_chunks(), snapshot.chunks, strict=True):
                chunk[:] = content
            return
        if store is not None:
            store.reset_mapping(dict.fromkeys(DirectMappedRegion, 0), b"")
        contents = (
            chunk[start : start + self.page_bytes]
            for chunk in snapshot.chunks
            for start in range(0, len(chunk), self.page_bytes)
        )
        for page_number, content in zip(array("I", snapshot.mapping), contents, strict=True):
            signed_page_number = to_word(page_number << PAGE_BITS) >> PAGE_BITS
            memoryview(self[signed_page_number]).cast("B")[:] = content

    def _store_with_shadows(self, address: int, value: int, *shadows: int) -> StopReason | None:
        """Write `value`, and the shadow in `shadows` if any, at `address`. Return the stop at the limit."""
        try:
            self.store(address, value)
        except KeyError:
            return create_memory_limit_stop(self.max_bytes)
        if shadows:
            self.store_shadow(address, *shadows)
        return None

    def _find_page(self, page_number: int) -> Page | None:
        """Return the page with `page_number`, or None if it is not allocated."""
        if self._pending_snapshot:
            self.restore_snapshot(self._pending_snapshot)
        return self.get(page_number) if self._store is None else self._store.find_page(page_number)

    def _allocate_page(self, page_number: int) -> Page:
        """Return a new page for `page_number`, or raise `KeyError` at the memory limit."""
        store = self._store
        region = self.find_region(page_number)
        if region is None:
            sparse_page_count = self._sparse_page_count if store is None else store.sparse_page_count
            if sparse_page_count >= self.max_sparse_pages:
                raise KeyError(page_number)
            self._sparse_page_count += 1
        if store is None:
            return array("i", self.pattern.create_page(page_number))
        return store.allocate_page(page_number, region)
