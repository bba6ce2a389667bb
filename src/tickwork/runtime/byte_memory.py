"""Byte-addressed, little-endian guest memory: its loads and stores, its devices, and access by host code.

Every method accepts signed and unsigned addresses. A method that returns a stop reason has changed no byte.
"""

__lazy_modules__ = ["tickwork.runtime.memory_faults"]

from array import array
from collections.abc import Sequence
from typing import Protocol

from tickwork.ir.address_space import AddressSpace
from tickwork.ir.nodes import FaultCause, Load, Status, StopReason, Store
from tickwork.ir.operations import WORD_MASK
from tickwork.runtime.guest_memory import MemorySnapshot
from tickwork.runtime.mapped_memory import MappedMemory
from tickwork.runtime.memory_faults import (
    create_alignment_fault,
    create_mapping_fault,
    create_permission_fault,
)
from tickwork.runtime.page_views import SIGNED_FORMATS, UNSIGNED_FORMATS, add_page_view, create_page_views
from tickwork.runtime.stops import create_memory_limit_stop
from tickwork.runtime.windows import ORIGIN_BYTES, Plane, Window

_STRING_SCAN_BYTES = 256


class Device(Protocol):
    """The registers behind a device segment. Addresses are absolute, and they and all values are unsigned."""

    def load(self, address: int, width: int) -> int | StopReason:
        """Return the `width` bytes at `address`. A stop reason aborts the step, which may be retried."""

    def store(self, address: int, width: int, value: int) -> StopReason | None:
        """Write `value` to the `width` bytes at `address`. A stop reason aborts the step."""

    def peek(self, address: int, width: int) -> int:
        """Return what `load` would return for `address` and `width`, without any side effect."""


class ByteMemory(MappedMemory):
    """Implements `GuestMemory` for bytes, and gives host code checked access to them."""

    word_stride = 4
    checks_host_reads = True

    def __init__(self, address_space: AddressSpace, max_bytes: int, has_shadow_memory: bool = False) -> None:
        super().__init__(address_space, max_bytes, has_shadow_memory)
        # The caches that generated Python code tries before it calls `try_load` or `try_store`.
        self.load_views = create_page_views()
        self.store_views = create_page_views()
        self.validity_views = create_page_views()
        # The loads that have read an undefined bit in Python. Native code does not expect them to be clean.
        self.undefined_loads: set[Load] = set()
        # If present, it receives the addresses of each interpreted or host access, and whether that stores.
        self.access_log: list[tuple[range, bool]] | None = None
        self._devices: dict[str, Device] = {}
        # The address, width and value of the most recent load, if a device served it, and of a retracted one.
        self._device_load: tuple[int, ...] = ()
        self._retracted_load: tuple[int, ...] = ()

    @property
    def python_page_count(self) -> int:
        """Always 0, because no page has to be filled."""
        return 0

    # Access by host code

    def attach_device(self, segment_name: str, device: Device) -> None:
        """Pass the accesses to the segment `segment_name` to `device`. Without one, they are unmapped."""
        self._devices[self.address_space.get_segment(segment_name).name] = device

    def publish_polled_segment(self, segment_name: str, data: bytes) -> StopReason | None:
        """Let loads read `data` from the polled segment `segment_name`, and no longer from its device."""
        start = self.address_space.get_segment(segment_name).start
        return self.extend_segment(segment_name, start + len(data)) or self.poke_bytes(start, data)

    def withdraw_polled_segment(self, segment_name: str) -> None:
        """Undo `publish_polled_segment` for `segment_name`, so that its device serves loads again."""
        start = self.address_space.get_segment(segment_name).start
        if window := self._find_window(start):
            window.set_end(start)
            self._invalidate_views()

    def read_bytes(self, address: int, byte_count: int) -> bytes | StopReason:
        """Return `byte_count` bytes at `address`. The sanitizer counts this as a use of them."""
        if fault := self.check_range(address, byte_count, is_store=False):
            return fault
        if byte_count > max(self.max_bytes, self.allocated_bytes):
            return create_memory_limit_stop(self.max_bytes)
        pause = self._check_definedness(address & WORD_MASK, byte_count)
        self._log_access(address, byte_count, is_store=False)
        return pause or self.peek_bytes(address, byte_count)

    def read_c_string(self, address: int, max_bytes: int = WORD_MASK) -> bytes | StopReason:
        """Return the bytes from `address` up to the first 0, but at most `max_bytes` of them."""
        address &= WORD_MASK
        length = 0
        while length < max_bytes:
            window = self._find_window(address + length)
            if window is None:
                return create_mapping_fault(self.address_space, (address + length) & WORD_MASK, False)
            scan_bytes = min(
                max(length, _STRING_SCAN_BYTES), max_bytes - length, window.end - address - length
            )
            zero_index = self.peek_bytes(address + length, scan_bytes).find(0)
            if zero_index >= 0:
                # The terminator is used too.
                data = self.read_bytes(address, length + zero_index + 1)
                return data if isinstance(data, StopReason) else data[:-1]
            length += scan_bytes
        return self.read_bytes(address, length)

    def write_bytes(self, address: int, data: bytes) -> StopReason | None:
        """Write `data` at `address`, as the program could, and mark the bytes as defined."""
        self._log_access(address, len(data), is_store=True)
        return self.check_range(address, len(data), is_store=True) or self.poke_bytes(address, data)

    def peek_bytes(self, address: int, byte_count: int) -> bytes:
        """Return `byte_count` bytes at `address`, without any side effect. An unmapped byte is 0."""
        address &= WORD_MASK
        window = self._find_window(address)
        if window and window.low <= address <= window.high - byte_count:
            return bytes(window.planes[Plane.DATA][address - window.low :][:byte_count])
        data = self._copy_plane(Plane.DATA, address, byte_count)
        for name, device in self._devices.items():
            segment = self.address_space.get_segment(name)
            if not segment.is_polled:
                for byte_address in range(
                    max(address, segment.start), min(address + byte_count, segment.end)
                ):
                    data[byte_address - address] = device.peek(byte_address, 1) & 0xFF
        return bytes(data)

    # Access by steps

    def execute_load(self, load: Load, address: int) -> tuple[int, ...] | StopReason:
        """Execute `load` at `address`, and return the values of its results, as `get_results` orders them."""
        address &= WORD_MASK
        self._device_load = ()
        self._log_access(address, load.width, is_store=False)
        target = self._resolve_access(load, address)
        if isinstance(target, Window):
            return self._load_from_window(load, target, address)
        if isinstance(target, StopReason):
            return target
        if target is None:
            return self._load_across_regions(load, address)
        is_repeated = self._retracted_load[:2] == (address, load.width)
        value = self._retracted_load[2] if is_repeated else target.load(address, load.width)
        if isinstance(value, StopReason):
            return value
        self._retracted_load = ()
        value = _decode_value(load, _encode_value(value, load.width))
        self._device_load = address, load.width, value
        return (value, -1, 0) if load.shadow else (value,)

    def execute_store(self, store: Store, address: int, value: int, *shadows: int) -> StopReason | None:
        """Execute `store` with the values `address`, `value` and `shadows` of its operands."""
        address &= WORD_MASK
        self._log_access(address, store.width, is_store=True)
        target = self._resolve_access(store, address)
        if isinstance(target, Window):
            self._store_in_window(store, target, address, value, shadows)
            return None
        if isinstance(target, StopReason):
            return target
        if target is None:
            self._store_across_regions(store, address, value, shadows)
            return None
        return target.store(address, store.width, value % (1 << 8 * store.width))

    def retract_load(self) -> None:
        """Keep the value of the most recent load for the retry of its step, if a device has served it."""
        self._retracted_load = self._device_load or self._retracted_load

    def try_load(self, load: Load, address: int) -> tuple[int, ...] | None:
        """Like `execute_load`, but return None for a fault or a device. It adds to `load_views`."""
        window = self._resolve_access(load, address & WORD_MASK)
        if not isinstance(window, Window):
            return None
        formats = SIGNED_FORMATS if load.is_signed else UNSIGNED_FORMATS
        add_page_view(self.load_views, formats[load.width], window, Plane.DATA, address)
        self._add_validity_view(load, window, address)
        return self._load_from_window(load, window, address & WORD_MASK)

    def try_store(self, store: Store, address: int, value: int, *shadows: int) -> bool:
        """Like `execute_store`, but return False for a fault or a device. It adds to `store_views`."""
        window = self._resolve_access(store, address & WORD_MASK)
        if not isinstance(window, Window):
            return False
        add_page_view(self.store_views, UNSIGNED_FORMATS[store.width], window, Plane.DATA, address)
        self._add_validity_view(store, window, address)
        self._store_in_window(store, window, address & WORD_MASK, value, shadows)
        return True

    # The rest of `GuestMemory`

    def peek_value(self, load: Load, address: int) -> int | StopReason:
        """Return the value that `load` would read at `address`, without any side effect."""
        address &= WORD_MASK
        if address % load.alignment:
            return create_alignment_fault(address, load.alignment, is_store=False)
        if not self._find_device(address) and (
            fault := self.check_range(address, load.width, is_store=False)
        ):
            return fault
        return _decode_value(load, self.peek_bytes(address, load.width))

    def peek_word(self, address: int) -> int:
        """Return the word at `address`, without any side effect. An unmapped byte is 0."""
        return int.from_bytes(self.peek_bytes(address, 4), "little", signed=True)

    def initialize_word(self, address: int, value: int) -> StopReason | None:
        """Set the word at `address` to the defined `value`, before the run starts."""
        return self.write_bytes(address, _encode_value(value, 4))

    def create_snapshot(self, previous: MemorySnapshot) -> MemorySnapshot:
        """Return a snapshot that shares its unchanged chunks with the snapshot `previous`."""
        snapshot = super().create_snapshot(previous)
        return snapshot._replace(mapping=snapshot.mapping + array("q", self._retracted_load).tobytes())

    def restore_snapshot(self, snapshot: MemorySnapshot) -> None:
        """Reset the windows, their content and any retracted load to `snapshot`."""
        super().restore_snapshot(snapshot)
        self._retracted_load = tuple(array("q", snapshot.mapping)[2 * len(self.windows) :])

    # Address resolution

    def _log_access(self, address: int, byte_count: int, is_store: bool) -> None:
        """Append the access of `byte_count` bytes at `address` to `access_log`, if there is one."""
        if self.access_log is not None:
            start = address & WORD_MASK
            self.access_log.append((range(start, start + byte_count), is_store))

    def _find_device(self, address: int) -> Device | None:
        """Return the device whose segment contains the unsigned `address`, if there is one."""
        segment = self.address_space.find_segment(address)
        return self._devices.get(segment.name) if segment else None

    def _resolve_access(self, access: Load | Store, address: int) -> Window | Device | StopReason | None:
        """Return what serves `access` at the unsigned `address`, or its fault. Windows are grown for it.

        Return None if its bytes are in several regions, which only a misaligned access can be.
        """
        is_store = isinstance(access, Store)
        if address % access.alignment:
            return create_alignment_fault(address, access.alignment, is_store)
        end = address + access.width
        window = self._find_window(address)
        if window and end <= window.end and (window.region.is_writable or not is_store):
            return self._allocate_range(window, address, end) or window
        if device := self._find_device(address):
            return device
        fault = self.check_range(address, access.width, is_store)
        if fault is None:
            return self._allocate_parts(address, access.width)
        if fault.cause is FaultCause.READ_ONLY_STORE:
            return create_permission_fault(address)
        return create_mapping_fault(self.address_space, address, is_store)

    def _invalidate_views(self) -> None:
        super()._invalidate_views()
        for views in (self.load_views, self.store_views, self.validity_views):
            for pages in views.values():
                pages.clear()

    # Planes

    def _add_validity_view(self, access: Load | Store, window: Window, address: int) -> None:
        """Add the page of the signed `address` in `window` to `validity_views`, if `access` has a shadow."""
        if access.shadow:
            add_page_view(self.validity_views, SIGNED_FORMATS[access.width], window, Plane.VALIDITY, address)

    def _load_from_window(self, load: Load, window: Window, address: int) -> tuple[int, ...]:
        """Return the results of `load` at the unsigned `address`, which `window` includes."""
        position = slice(address - window.low, address - window.low + load.width)
        value = _decode_value(load, window.planes[Plane.DATA][position])
        if not load.shadow:
            return (value,)
        validity = int.from_bytes(window.planes[Plane.VALIDITY][position], "little", signed=True)
        if validity != -1:
            self.undefined_loads.add(load)
        return value, validity, window.load_origin(address)

    def _store_in_window(
        self, store: Store, window: Window, address: int, value: int, shadows: Sequence[int]
    ) -> None:
        """Write the `value` and `shadows` of `store` at the unsigned `address`, which `window` includes."""
        position = slice(address - window.low, address - window.low + store.width)
        window.planes[Plane.DATA][position] = _encode_value(value, store.width)
        if shadows:
            validity, origin = shadows
            window.planes[Plane.VALIDITY][position] = _encode_value(validity, store.width)
            if origin:
                offset = window.get_origin_offset(address)
                origins = _encode_value(origin, ORIGIN_BYTES) * store.origin_count
                window.planes[Plane.ORIGINS][offset : offset + len(origins)] = origins

    def _load_across_regions(self, load: Load, address: int) -> tuple[int, ...]:
        """Return the results of `load` at the unsigned `address`, from several allocated windows."""
        value = _decode_value(load, self._copy_plane(Plane.DATA, address, load.width))
        window = self._find_window(address)
        if not (load.shadow and window):
            return (value,)
        validity = int.from_bytes(
            self._copy_plane(Plane.VALIDITY, address, load.width), "little", signed=True
        )
        return value, validity, window.load_origin(address)

    def _store_across_regions(self, store: Store, address: int, value: int, shadows: Sequence[int]) -> None:
        """Write the `value` and `shadows` of `store` at the unsigned `address`, one byte at a time."""
        byte_store = store._replace(width=1, alignment=1)
        for index in range(store.width):
            byte_shadows = (shadows[0] >> 8 * index, shadows[1]) if shadows else ()
            self.execute_store(byte_store, address + index, value >> 8 * index, *byte_shadows)

    def _check_definedness(self, address: int, byte_count: int) -> StopReason | None:
        """Return the sanitizer's pause if it checks this read of `byte_count` bytes at `address`."""
        if not (self.has_shadow_memory and self.checks_host_reads):
            return None
        undefined_address = self._find_undefined_byte(address, byte_count)
        if undefined_address is None:
            return None
        window = self._find_window(undefined_address)
        origin = 0
        if window and window.low <= undefined_address < window.high:
            origin = window.load_origin(undefined_address)
        # An origin without a site number is only an address.
        return StopReason(
            Status.PAUSED, "is read by this system call", reported_value=origin or undefined_address
        )


def _decode_value(load: Load, data: bytes | bytearray | memoryview) -> int:
    """Return the result of `load` for the bytes `data`. A word is always signed."""
    return int.from_bytes(data, "little", signed=load.is_signed or load.width >= 4)


def _encode_value(value: int, width: int) -> bytes:
    """Return the lowest `width` bytes of `value`."""
    return (value % (1 << 8 * width)).to_bytes(width, "little")
