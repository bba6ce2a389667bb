"""The interface of guest memory. `memory` implements it for words, and `byte_memory` for bytes."""

from collections.abc import Mapping, Set
from typing import NamedTuple, Protocol

from tickwork.ir.address_space import Region
from tickwork.ir.nodes import Load, StopReason, Store
from tickwork.runtime.paging import DirectMappedRegion

# A part of guest memory that native code accesses with one bounds check.
type MemoryRegion = DirectMappedRegion | Region


class MemorySnapshot(NamedTuple):
    """A snapshot of guest memory. The default is an empty memory."""

    # Which addresses `chunks` hold, in a format that the memory defines.
    mapping: bytes = b""
    chunks: tuple[bytes, ...] = ()
    # None unless the snapshot was taken from a `PageStore`.
    region_page_counts: Mapping[DirectMappedRegion, int] | None = None


class GuestMemory(Protocol):
    """What the interpreter, the engine and the debugger need of a memory. Addresses are signed words."""

    # The memory limit.
    max_bytes: int
    # The difference between the addresses of two consecutive words.
    word_stride: int
    # Whether the host's read of an undefined byte pauses the run, if there is shadow memory.
    checks_host_reads: bool

    @property
    def allocated_bytes(self) -> int:
        """The guest bytes that have host memory."""

    @property
    def snapshot_bytes(self) -> int:
        """The size of a snapshot that shares nothing, including any shadows."""

    @property
    def python_page_count(self) -> int:
        """The number of pages that Python code has accessed. Each of them has cost some work."""

    @property
    def undefined_loads(self) -> Set[Load]:
        """Some loads that have read undefined bits, as a hint for the compiler."""

    def execute_load(self, load: Load, address: int) -> tuple[int, ...] | StopReason:
        """Execute `load` at `address`, and return the values of its results, as `get_results` orders them."""

    def execute_store(self, store: Store, address: int, value: int, *shadows: int) -> StopReason | None:
        """Execute `store` with the values `address`, `value` and `shadows` of its operands."""

    def retract_load(self) -> None:
        """Make the most recent load repeatable, because its step has been aborted."""

    def peek_value(self, load: Load, address: int) -> int | StopReason:
        """Return the value that `load` would read at `address`, without any side effect."""

    def peek_word(self, address: int) -> int:
        """Return the word at the signed or unsigned `address`, without any side effect."""

    def is_defined(self, address: int, width: int = 4) -> bool:
        """Return whether the shadow memory marks all `width` bytes at `address` as defined."""

    def initialize_word(self, address: int, value: int) -> StopReason | None:
        """Set the word at `address` to the defined `value`, before the run starts."""

    def find_access_region(self, address: int) -> MemoryRegion | None:
        """Return the region that can include `address`, if any."""

    def create_snapshot(self, previous: MemorySnapshot) -> MemorySnapshot:
        """Return a snapshot that shares its unchanged chunks with the snapshot `previous`."""

    def restore_snapshot(self, snapshot: MemorySnapshot) -> None:
        """Reset the allocated addresses and their content to `snapshot`."""

    def move_to(self, store: None) -> None:
        """Move the content out of a WebAssembly runtime. An implementation also accepts its own `store`."""
