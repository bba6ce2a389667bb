"""Shares byte-addressed memory with native code, through the table that `window_table` describes.

Under wasmtime the windows move into the linear memory. In a browser they are in it already, because modules
import Python's own memory.
"""

import ctypes
from collections.abc import Sequence

from tickwork.backends.wasm.byte_memory import ByteMemoryPlan
from tickwork.backends.wasm.context import ContextAccessor
from tickwork.backends.wasm.window_table import (
    ENTRY_BYTES,
    FIXED_DISPLACEMENT,
    DescriptorField,
    get_bound_offset,
    get_descriptor_offset,
    is_region_fixed,
)
from tickwork.engine.native_memory import MemoryAccesses
from tickwork.engine.page_heap import LinearMemoryOwner
from tickwork.ir.address_space import Growth, Region
from tickwork.ir.operations import WORD_MASK
from tickwork.runtime.byte_memory import ByteMemory
from tickwork.runtime.windows import ORIGIN_BYTES, Plane, get_initial_range

# Buffers start at the beginning of a cache line.
_BUFFER_ALIGNMENT = 64
# Many buffers have a large power of two as their size. This gap keeps equal offsets in two of them from
# conflicting in the processor's cache.
_BUFFER_GAP_BYTES = 2**17 + 5 * _BUFFER_ALIGNMENT


class NativeByteMemory:
    """Implements `NativeMemory` for byte-addressed memory."""

    def __init__(self, memory: ByteMemory, runtime: LinearMemoryOwner, accessor: ContextAccessor) -> None:
        """Make `memory` accessible in `runtime`, whose layout `accessor` locates."""
        self._memory = memory
        self._runtime = runtime
        self._accessor = accessor
        self._entries = runtime.layout_view.cast("I")
        # The bounds that the table has now, and the mapping version that they are for.
        self._written_shapes: object = None
        self._written_version = -1
        # The mapping version at the last miss of each step.
        self._miss_versions: dict[int, int] = {}
        if not accessor.has_relocatable_arrays:
            self._reserve_fixed_regions()
            memory.move_to(self._reserve_planes)

    def prepare_call(self, plan: ByteMemoryPlan | None) -> None:
        """Write the descriptors, and the bounds that `plan` lists, unless they are up to date."""
        memory = self._memory
        assert plan
        if plan.shape_indices is self._written_shapes and memory.mapping_version == self._written_version:
            return
        self._written_shapes = plan.shape_indices
        self._written_version = memory.mapping_version
        linear_start = _get_host_address(self._runtime.linear_memory)
        for window in memory.windows:
            fields = {DescriptorField.LOW: window.low, DescriptorField.LENGTH: window.high - window.low}
            for index, plane in enumerate(window.planes):
                low_offset = ORIGIN_BYTES * (window.low // 4) if index == Plane.ORIGINS else window.low
                fields[DescriptorField(index)] = _get_host_address(plane) - linear_start - low_offset
            for field, value in fields.items():
                self._entries[get_descriptor_offset(window.region) // ENTRY_BYTES + field] = value & WORD_MASK
        for shape, index in plan.shape_indices.items():
            window = memory.windows[shape.region.number]
            bound_offset = get_bound_offset(len(memory.windows), index)
            self._entries[bound_offset // ENTRY_BYTES] = shape.compute_bound(window.low, window.high)

    def finish_slice(self, tlb_offsets: set[int]) -> None:
        """Do nothing for `tlb_offsets`, because this memory uses no inline TLBs."""

    def handle_region_miss(self, native: MemoryAccesses, step_address: int, address: int) -> None:
        """Record in `native` if the step at `step_address` needs another check, to access `address`.

        Most misses need none: the interpreter grows a window, calls a device, or reports a fault.
        """
        plan = native.byte_memory
        assert plan
        expected_region = native.memory_regions[step_address]
        region = self._memory.find_access_region(address)
        if region is None or expected_region is None:
            return
        has_tried_region = region in plan.fallback_regions and step_address not in plan.monomorphic_steps
        if region != expected_region and not has_tried_region:
            native.region_misses[step_address] = region
        elif not region.is_device and self._miss_versions.get(step_address) == self._memory.mapping_version:
            # No window has grown since the last miss, so the check may cover accesses that fail or are apart.
            native.region_misses[step_address] = None
        self._miss_versions[step_address] = self._memory.mapping_version

    def _is_fixed(self, region: Region) -> bool:
        return is_region_fixed(region, self._accessor, self._memory.has_shadow_memory)

    def _reserve_fixed_regions(self) -> None:
        """Allocate the linear addresses of the fixed regions. Only the accessed pages are ever committed."""
        if fixed_regions := list(filter(self._is_fixed, self._memory.address_space.regions)):
            allocated_bytes = self._runtime.allocate_bytes(0)
            if allocated_bytes > FIXED_DISPLACEMENT:
                raise MemoryError
            self._runtime.allocate_bytes(FIXED_DISPLACEMENT + fixed_regions[-1].max_end - allocated_bytes)

    def _reserve_planes(self, region: Region) -> Sequence[memoryview]:
        """Return a buffer in linear memory for each plane of the largest window that `region` can have."""
        linear_memory = self._runtime.linear_memory
        if self._is_fixed(region):
            return [linear_memory[FIXED_DISPLACEMENT + region.start : FIXED_DISPLACEMENT + region.max_end]]
        max_capacity = min(
            region.max_end - region.start, self._memory.max_bytes + len(get_initial_range(region))
        )
        buffers = []
        for plane in Plane if self._memory.has_shadow_memory else [Plane.DATA]:
            size = plane.get_size(max_capacity)
            address = self._runtime.allocate_bytes(size + _BUFFER_GAP_BYTES)
            fixed_end = address + size if region.growth is Growth.DOWN else address
            address += -fixed_end % _BUFFER_ALIGNMENT
            buffers.append(linear_memory[address : address + size])
        return buffers


def _get_host_address(buffer: memoryview) -> int:
    """Return the address of the first byte of `buffer` in this process."""
    return ctypes.addressof((ctypes.c_char * 0).from_buffer(buffer))
