"""The run-time storage of the IR's arrays: 64-bit elements that every tier accesses in place.

A value that does not fit in an element is boxed: the element holds a sentinel, and the value is in a side
table. Native code deoptimizes when it loads the sentinel.
"""

from array import array
from collections.abc import Iterable, Iterator, Sequence
from sys import getsizeof
from typing import Any, NamedTuple

from tickwork.ir.nodes import Array

# The sentinel in an element whose value is boxed.
BOXED = -(2**63)

_ELEMENT_BYTES = 8
_INITIAL_LENGTH = 1024
_SNAPSHOT_CHUNK_LENGTH = 8192
# A longer list would take much more memory than the quota accounts for.
_MAX_LIST_LENGTH = 8192
# The charge for a boxed object other than an integer or a string. Its machine accounts for its contents.
_BOXED_OBJECT_BYTES = 250
_MEASURED_TYPES = int, str


class MemoryQuota:
    """The memory quota that the arrays of one run share, in bytes."""

    def __init__(self, max_bytes: int) -> None:
        self.max_bytes = max_bytes
        self.remaining_bytes = max_bytes

    def try_reserve(self, byte_count: int) -> bool:
        """Subtract `byte_count`, which may be negative, if that much remains. Return whether it did."""
        if byte_count > self.remaining_bytes:
            return False
        self.remaining_bytes -= byte_count
        return True


class ArraySnapshot(NamedTuple):
    """A snapshot of one array's storage."""

    chunks: tuple[bytes, ...]
    boxed_values: dict[int, object]
    remaining_quota: int


class ArrayStorage:
    """The storage of one array. Source that the Python back end generates uses its attributes by name."""

    def __init__(self, declaration: Array, content: array[int] | list[int] | None = None) -> None:
        """Create the storage for `declaration`, with a copy of the elements in `content`.

        Python accesses a list several times faster than an `array`. If `content` is a list, the elements stay
        in one until they are many, or until `pack_elements` is called.
        """
        self.declaration = declaration
        self.elements: array[int] | list[int] | memoryview = (
            content.copy() if isinstance(content, list) else array("q", content or ())
        )
        # The allocated length. Only Python can increase it, so native code deoptimizes beyond it.
        self.allocated_length = len(self.elements)
        # The boxed values by index. An entry is stale if its element no longer holds the sentinel.
        self.boxed_values: dict[int, object] = {}
        self.quota = MemoryQuota(0)

    def load_value(self, index: int) -> object:
        """Return the value at `index`."""
        element = self.elements[index]
        return self.boxed_values[index] if element == BOXED else element

    def get_prefix(self, count: int) -> list[object]:
        """Return the first `count` values."""
        values: list[Any] = list(self.elements[:count])
        for index, value in self.boxed_values.items():
            if index < count and values[index] == BOXED:
                values[index] = value
        return values

    def collect_boxed_values(self, count: int) -> list[object]:
        """Return the boxed values among the first `count` elements, and free all other boxed values."""
        dead_indices = [
            index for index in self.boxed_values if index >= count or self.elements[index] != BOXED
        ]
        for index in dead_indices:
            # The amount is negative, so this releases memory. `store_values` also uses 0 as the baseline.
            self.quota.try_reserve(_estimate_size(0) - _estimate_size(self.boxed_values.pop(index)))
        return list(self.boxed_values.values())

    def store_values(self, index: int, *values: object) -> bool:
        """Store `values` from `index` upward. Return False if the capacity or the quota is exceeded."""
        if index + len(values) > self.allocated_length and not self._try_grow(index + len(values)):
            return False
        for value in values:
            if not self.store_value(index, value):
                return False
            index += 1
        return True

    def store_value(self, index: int, value: object) -> bool:
        """Store `value` at `index`, which must be allocated. Return False if the quota is exceeded."""
        if isinstance(value, int) and BOXED < value < -BOXED:
            self.elements[index] = value
            return True
        old_value = self.boxed_values.get(index, 0)
        # A recursion mostly replaces one object by another, which leaves the charge unchanged.
        may_change_charge = type(value) in _MEASURED_TYPES or type(old_value) in _MEASURED_TYPES
        if may_change_charge and not self.quota.try_reserve(
            _estimate_size(value) - _estimate_size(old_value)
        ):
            return False
        self.elements[index] = BOXED
        self.boxed_values[index] = value
        return True

    def pack_elements(self) -> array[int] | memoryview:
        """Convert the elements to 64-bit integers if they are in a list, and return them."""
        if isinstance(self.elements, list):
            self.elements = array("q", self.elements)
        return self.elements

    def move_to(self, buffer: memoryview) -> None:
        """Move the elements to `buffer`, which must be as long as the array's capacity."""
        buffer[: self.allocated_length] = memoryview(self.pack_elements())[: self.allocated_length]
        self.elements = buffer

    def create_snapshot(self, previous: ArraySnapshot | None) -> ArraySnapshot:
        """Return a snapshot that shares its unchanged chunks with the snapshot `previous`."""
        packed_elements = array("q", self.elements) if isinstance(self.elements, list) else self.elements
        with memoryview(packed_elements)[: self.allocated_length] as elements:
            starts = range(0, self.allocated_length, _SNAPSHOT_CHUNK_LENGTH)
            chunks = (elements[start : start + _SNAPSHOT_CHUNK_LENGTH].tobytes() for start in starts)
            shared_chunks = tuple(share_unchanged_chunks(chunks, previous.chunks if previous else ()))
        return ArraySnapshot(shared_chunks, dict(self.boxed_values), self.quota.remaining_bytes)

    def restore_snapshot(self, snapshot: ArraySnapshot) -> None:
        """Reset the elements, the boxed values and the quota to `snapshot`."""
        content = array("q", b"".join(snapshot.chunks))
        self.allocated_length = len(content)
        self.boxed_values = dict(snapshot.boxed_values)
        self.quota.remaining_bytes = snapshot.remaining_quota
        if isinstance(self.elements, memoryview):
            self.elements[: self.allocated_length] = memoryview(content)
        else:
            self.elements = content

    def _try_grow(self, required_length: int) -> bool:
        """Grow geometrically to at least `required_length` elements. Return False if a limit prevents it."""
        max_length = min(
            self.declaration.capacity, self.allocated_length + self.quota.remaining_bytes // _ELEMENT_BYTES
        )
        new_length = min(max_length, max(required_length, _INITIAL_LENGTH, self.allocated_length * 3 // 2))
        if new_length < required_length:
            return False
        added_bytes = _ELEMENT_BYTES * (new_length - self.allocated_length)
        self.quota.try_reserve(added_bytes)
        if new_length > _MAX_LIST_LENGTH:
            self.pack_elements()
        if isinstance(self.elements, list):
            self.elements += [0] * (new_length - self.allocated_length)
        elif isinstance(self.elements, array):
            self.elements.frombytes(bytes(added_bytes))
        self.allocated_length = new_length
        return True


def share_unchanged_chunks(chunks: Iterable[bytes], previous_chunks: Sequence[bytes]) -> Iterator[bytes]:
    """Yield `chunks`, reusing the object at the same index of `previous_chunks` wherever it is equal."""
    for index, chunk in enumerate(chunks):
        is_unchanged = index < len(previous_chunks) and previous_chunks[index] == chunk
        yield previous_chunks[index] if is_unchanged else chunk


def _estimate_size(value: object) -> int:
    """Return the number of bytes that boxing `value` is charged."""
    return getsizeof(value) if isinstance(value, _MEASURED_TYPES) else _BOXED_OBJECT_BYTES
