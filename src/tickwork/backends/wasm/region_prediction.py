"""Guesses the memory region of an access that the profile has not sampled. A wrong guess only costs speed."""

from collections.abc import Iterator

from tickwork.backends.wasm.byte_memory import ByteMemoryPlan
from tickwork.backends.wasm.region import CompilerInput
from tickwork.ir.address_space import AddressSpace, Growth, Region
from tickwork.ir.nodes import Const, Load, Step, Store, Var, walk_expressions
from tickwork.ir.operations import WORD, WORD_MASK
from tickwork.runtime.guest_memory import MemoryRegion
from tickwork.runtime.paging import PAGE_BITS, DirectMappedRegion


def predict_memory_region(step: Step, inputs: CompilerInput) -> MemoryRegion | None:
    """Return the stack if a variable in the address of `step` points into it now, or else the data."""
    address_space = inputs.code.address_space
    if address_space is None:
        page_indices = (
            DirectMappedRegion.TOP.get_page_index(value >> PAGE_BITS)
            for value in _iterate_address_values(step, inputs)
        )
        is_in_stack = any(0 <= index < inputs.max_top_region_pages for index in page_indices)
        return DirectMappedRegion.TOP if is_in_stack else DirectMappedRegion.LOW
    for action in step.actions:
        if isinstance(action, Load | Store) and isinstance(action.address, Const):
            return address_space.find_region(action.address.value & WORD_MASK)
    for value in _iterate_address_values(step, inputs):
        region = address_space.find_region(value & WORD_MASK)
        if region and region.growth is Growth.DOWN:
            return region
    return _find_data_region(address_space)


def plan_byte_memory(inputs: CompilerInput) -> ByteMemoryPlan | None:
    """Return the plan for the memory of `inputs`, or None if that is word-addressed.

    Any pointer may refer to the data, the heap, the stack, or another region that has been accessed.
    """
    address_space = inputs.code.address_space
    if address_space is None:
        return None
    used_regions = {_find_data_region(address_space), *inputs.profile.accessed_regions}
    fallback_regions = [
        region
        for region in address_space.regions
        if not region.is_device and (region in used_regions or region.growth is not Growth.NONE)
    ]
    return ByteMemoryPlan(address_space, inputs.code.has_shadow_memory, fallback_regions, shape_indices={})


def _find_data_region(address_space: AddressSpace) -> Region | None:
    """Return the first writable region of `address_space`, if there is one."""
    return next((region for region in address_space.regions if region.is_writable), None)


def _iterate_address_values(step: Step, inputs: CompilerInput) -> Iterator[int]:
    """Yield the value in `inputs` of each word variable in the addresses that `step` accesses."""
    addresses = (action.address for action in step.actions if isinstance(action, Load | Store))
    for node in walk_expressions(addresses):
        if isinstance(node, Var) and node.type is WORD:
            yield inputs.variable_values[node]
