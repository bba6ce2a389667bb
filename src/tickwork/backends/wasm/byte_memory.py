"""Emits the loads and stores of byte-addressed memory.

One comparison tests that a range of addresses is aligned and inside the window of the region that the profile
expects (see `window_table`). If it fails, a cold path tries the other regions that the program uses and then
rejoins, so a step may see pointers into any of them. Only if none matches does the step deoptimize. That
path doubles the code and hinders register allocation, so a step that has seen only one region omits it.

A region that is fixed in linear memory needs no translation: the guest's base register is the pointer, and
the rest is a static offset. Any other region has its displacement in a descriptor.
"""

from collections.abc import Callable, Container, Sequence
from typing import NamedTuple

from tickwork.analysis.addresses import AddressAnalysis, BaseOffset
from tickwork.backends.wasm import layout
from tickwork.backends.wasm.context import ContextAccessor
from tickwork.backends.wasm.encoding import I32, FunctionBody, Local, Op, encode_access, i32_const
from tickwork.backends.wasm.layout import ContextField
from tickwork.backends.wasm.memory import (
    AddressRange,
    AddressTranslator,
    AvailableChecks,
    EmitDeoptimization,
    MemoryRegionMap,
    ValueEncoder,
    encode_addition,
)
from tickwork.backends.wasm.window_table import (
    ENTRY_BYTES,
    FIXED_DISPLACEMENT,
    CheckShape,
    DescriptorField,
    get_bound_offset,
    get_descriptor_offset,
    is_region_fixed,
)
from tickwork.ir.address_space import AddressSpace, Growth, Region
from tickwork.ir.nodes import Apply, Const, Expression, Load, Step, Store
from tickwork.ir.operations import WORD_MASK, to_word
from tickwork.runtime.windows import ORIGIN_BYTES, get_initial_range

# The largest distance between accesses of one block that share a check. It is that of RISC-V's offsets.
_MAX_MERGED_OFFSET = 2**12
# A check of a fixed region occupies no register, so this only bounds the time to search them.
_MAX_FIXED_CHECKS = 16

# The opcodes for a value, by width and for a load also by signedness.
_LOADS = {
    (1, True): Op.I32_LOAD8_S,
    (1, False): Op.I32_LOAD8_U,
    (2, True): Op.I32_LOAD16_S,
    (2, False): Op.I32_LOAD16_U,
    (4, True): Op.I32_LOAD,
    (4, False): Op.I32_LOAD,
    (8, True): Op.I64_LOAD,
    (8, False): Op.I64_LOAD,
}
_STORES = {1: Op.I32_STORE8, 2: Op.I32_STORE16, 4: Op.I32_STORE, 8: Op.I64_STORE}
# The opcodes for a shadow, which is an `i64`.
_SHADOW_LOADS = {1: Op.I64_LOAD8_S, 2: Op.I64_LOAD16_S, 4: Op.I64_LOAD32_S, 8: Op.I64_LOAD}
_SHADOW_STORES = {1: Op.I64_STORE8, 2: Op.I64_STORE16, 4: Op.I64_STORE32, 8: Op.I64_STORE}


class ByteMemoryPlan(NamedTuple):
    """What all functions of a module know about its byte-addressed memory."""

    address_space: AddressSpace
    has_shadow_memory: bool
    # The regions that an access tries if it is not in its expected region.
    fallback_regions: Sequence[Region]
    # The index of each bound in the window table. Emitting a check adds to it.
    shape_indices: dict[CheckShape, int]
    # The steps of the current function that try only their expected region.
    monomorphic_steps: Container[int] = ()


class _Check(NamedTuple):
    """A range that has passed its check."""

    addresses: AddressRange
    # The lowest address of the regions that it may be in.
    min_address: int
    # Unless they are all fixed: the linear addresses of the range's start and of its region's descriptor.
    pointer: Local | None = None
    descriptor: Local | None = None
    # For a speculative access: whether the check has failed, in an arm that the guest does not execute.
    has_failed: Local | None = None


class _Location(NamedTuple):
    """A linear address: the value of the code `pointer`, plus the static `offset`."""

    pointer: bytes
    offset: int = 0

    def encode_load(self, opcode: bytes) -> bytes:
        """Return the code that loads from here with `opcode`."""
        return self.pointer + encode_access(opcode, self.offset)

    def encode_store(self, opcode: bytes, value: bytes) -> bytes:
        """Return the code that stores `value` here with `opcode`."""
        return self.pointer + value + encode_access(opcode, self.offset)


class ByteTranslator(AddressTranslator):
    """Emits the accesses of one function. A step without an expected region shares its check with none."""

    # A hoisted check is exact, so it may be as wide as the stride of a loop over the rows of a matrix.
    max_hoisted_offset = 2**20

    def __init__(
        self,
        body: FunctionBody,
        accessor: ContextAccessor,
        values: ValueEncoder,
        memory_regions: MemoryRegionMap,
        plan: ByteMemoryPlan,
    ) -> None:
        super().__init__(body, accessor, values, memory_regions)
        self._plan = plan
        self._start_address = body.add_local(I32)
        # For an access of the current block: the range to check, with its start relative to the access.
        self._planned_ranges: dict[tuple[int, Load | Store], AddressRange] = {}
        if any(map(self._is_fixed, plan.address_space.regions)):
            self.max_available_checks = _MAX_FIXED_CHECKS

    def describe_access(self, step_address: int, access: Load | Store, address: BaseOffset) -> AddressRange:
        """Return the range of `access`, which the step at `step_address` makes at `address`."""
        return AddressRange(
            address, access.width - 1, step_address, access.alignment, isinstance(access, Store)
        )

    def plan_block_checks(self, steps: Sequence[Step]) -> None:
        """Plan to widen each check in the basic block `steps`, so that it covers the later accesses."""
        self._planned_ranges = {}
        access_indices = [index for index, step in enumerate(steps) if step.address in self.memory_regions]
        if not access_indices:
            return
        analysis = AddressAnalysis()
        accesses: list[tuple[Load | Store, AddressRange]] = []
        # The steps before a single access cannot relate it to another one.
        first_index = 0 if len(access_indices) > 1 else access_indices[0]
        for step in steps[first_index : access_indices[-1] + 1]:
            for action in step.actions:
                if isinstance(action, Load | Store) and self.memory_regions[step.address]:
                    address, analysis = analysis.evaluate_expression(action.address)
                    accesses.append((action, self.describe_access(step.address, action, address)))
            analysis = analysis.apply_writes(step.writes)
        later_ranges: dict[object, AddressRange] = {}
        for access, own_range in reversed(accesses):
            group = own_range.start.base, self.memory_regions[own_range.step_address]
            merged = own_range.merge_with(later_ranges.get(group, own_range), _MAX_MERGED_OFFSET) or own_range
            later_ranges[group] = merged
            relative_start = merged.start._replace(offset=merged.start.get_offset_from(own_range.start))
            self._planned_ranges[own_range.step_address, access] = merged._replace(start=relative_start)

    def emit_access(
        self, step_address: int, access: Load | Store, deoptimize: EmitDeoptimization, predicate: Local | None
    ) -> None:
        """Emit `access` of the step at `step_address`, with a check unless one is available."""
        address, analysis = self.available.analysis.evaluate_expression(access.address)
        addresses = self.describe_access(step_address, access, address)
        proof = self._prove_range(addresses)
        check = proof or self.available.find_check(addresses)
        if check is None:
            code = self._values.encode_expression(access.address)
            if not predicate and (planned := self._planned_ranges.get((step_address, access))):
                addresses = planned._replace(start=address.add_offset(planned.start.offset))
            start = code + encode_addition(addresses.start.get_offset_from(address))
            record_miss = self._accessor.store_field(
                ContextField.REGION_MISS_ADDRESS, code + Op.I64_EXTEND_I32_U, Op.I64_STORE
            )
            check = self._emit_check(addresses, start, lambda: deoptimize(record_miss), predicate is not None)
        assert isinstance(check, _Check)
        self.available = AvailableChecks(analysis, self.available.checks)
        if not proof:
            self.available = self.available.mark_used(check, self.max_available_checks)
        if isinstance(access, Load):
            self._emit_load(access, address, check)
        else:
            self._emit_store(access, address, check, predicate)

    def emit_hoisted_check(
        self, addresses: AddressRange, start: bytes, emit_failure: Callable[[], None]
    ) -> _Check:
        """Check `addresses`, which start at the value of the code `start`, or run `emit_failure`."""
        return self._prove_range(addresses) or self._emit_check(
            addresses, start, emit_failure, is_speculative=False
        )

    def emit_copy_from_guest(
        self,
        address: bytes,
        max_count: Local,
        stops_at_zero: bool,
        destination: Local,
        count: Local,
        deoptimize: Callable[[], None],
    ) -> None:
        """Copy up to `max_count` bytes from the guest `address` to the linear address `destination`.

        With `stops_at_zero`, the copy ends before a byte that is 0. `count` receives the number of bytes. If
        one is outside the window of the first, or is undefined, the code runs `deoptimize`.
        """
        body = self._body
        descriptor, remaining, offset, byte = (body.add_local(I32) for _ in range(4))
        body.emit_code(address, self._start_address.set, i32_const(0), remaining.tee, count.set)
        for region in self._plan.address_space.regions:
            length = self._load_descriptor_field(region, DescriptorField.LENGTH)
            body.emit_code(self._start_address.get, self._load_descriptor_field(region, DescriptorField.LOW))
            with body.emit_if(Op.I32_SUB, offset.tee, length, Op.I32_LT_U):
                body.emit_code(length, offset.get, Op.I32_SUB, remaining.set)
                body.emit_code(self._encode_descriptor(region), descriptor.set)

        def load_byte(plane: DescriptorField) -> bytes:
            start = self._start_address.get + _encode_field_load(descriptor, plane) + Op.I32_ADD
            return _Location(start + count.get + Op.I32_ADD).encode_load(Op.I32_LOAD8_U)

        end_label = object()
        loop_label = object()
        body.begin_block(end_label)
        body.begin_block(loop_label, Op.LOOP)
        body.emit_code(count.get, max_count.get, Op.I32_GE_U)
        body.emit_branch(end_label, Op.BR_IF)
        with body.emit_if(count.get, remaining.get, Op.I32_GE_U, is_cold=True):
            deoptimize()
        if self._plan.has_shadow_memory:
            with body.emit_if(load_byte(DescriptorField.VALIDITY), i32_const(0xFF), Op.I32_NE, is_cold=True):
                deoptimize()
        body.emit_code(load_byte(DescriptorField.DATA), byte.set)
        if stops_at_zero:
            body.emit_code(byte.get, Op.I32_EQZ)
            body.emit_branch(end_label, Op.BR_IF)
        body.emit_code(
            _Location(destination.get + count.get + Op.I32_ADD).encode_store(Op.I32_STORE8, byte.get)
        )
        body.emit_code(count.get, encode_addition(1), count.set)
        body.emit_branch(loop_label)
        body.end_block(loop_label)
        body.end_block(end_label)

    # Checks

    def _is_fixed(self, region: Region) -> bool:
        return is_region_fixed(region, self._accessor, self._plan.has_shadow_memory)

    def _prove_range(self, addresses: AddressRange) -> _Check | None:
        """Return a check without any test if `addresses` are constant, and accessible in every run."""
        if not isinstance(addresses.start.base, Const):
            return None
        start = (addresses.start.base.value + addresses.start.offset) & WORD_MASK
        region = self._plan.address_space.find_region(start)
        if region is None or start % addresses.alignment or (addresses.has_store and not region.is_writable):
            return None
        initial_range = get_initial_range(region)
        if start not in initial_range or start + addresses.max_offset not in initial_range:
            return None
        self._body.emit_code(i32_const(to_word(start)), self._start_address.set)
        return self._emit_pointer(self._begin_check(addresses, [region]))

    def _list_candidates(self, addresses: AddressRange) -> list[Region]:
        """Return the regions in which to look for `addresses`, with the likeliest first."""
        expected = self.memory_regions[addresses.step_address]
        if isinstance(expected, Region) and addresses.step_address in self._plan.monomorphic_steps:
            regions = [expected]
        elif isinstance(expected, Region):
            regions = list(dict.fromkeys([expected, *self._plan.fallback_regions]))
        else:
            regions = list(self._plan.address_space.regions)
        return [region for region in regions if region.is_writable or not addresses.has_store]

    def _emit_check(
        self, addresses: AddressRange, start: bytes, emit_failure: Callable[[], None], is_speculative: bool
    ) -> _Check:
        """Test `addresses`, from the value of the code `start` upward, against each candidate region.

        `emit_failure` must branch, unless the access `is_speculative`.
        """
        body = self._body
        regions = self._list_candidates(addresses)
        body.emit_code(start, self._start_address.set)
        check = self._begin_check(addresses, regions)
        if is_speculative:
            has_failed = body.add_local(I32)
            body.emit_code(i32_const(0), has_failed.set)
            check = check._replace(has_failed=has_failed)
        end_label = object()
        body.begin_block(end_label)
        is_outside = self._encode_test(addresses, regions[0], Op.I32_GE_U) if regions else i32_const(1)
        with body.emit_if(is_outside, is_cold=True):
            if len(regions) > 1:
                self._emit_fallback(check, regions[1:], end_label)
            with body.emit_cold_block():
                if check.has_failed:
                    body.emit_code(i32_const(1), check.has_failed.set)
                emit_failure()
        body.end_block(end_label)
        return self._emit_pointer(check)

    def _emit_fallback(self, check: _Check, regions: Sequence[Region], success_label: object) -> None:
        """Branch to `success_label`, with the descriptor set, if the range of `check` is in `regions`."""
        tests = [self._encode_test(check.addresses, region, Op.I32_LT_U) for region in regions]
        if check.descriptor:
            descriptor = self._encode_descriptor(regions[0])
            for region, test in zip(regions[1:], tests[1:], strict=True):
                descriptor = self._encode_descriptor(region) + descriptor + test + Op.SELECT
            self._body.emit_code(descriptor, check.descriptor.set)
        self._body.emit_code(tests[0], *(test + Op.I32_OR for test in tests[1:]))
        self._body.emit_branch(success_label, Op.BR_IF)

    def _begin_check(self, addresses: AddressRange, regions: Sequence[Region]) -> _Check:
        """Return the check of `addresses` in `regions`. Its descriptor, if any, is that of the first one."""
        addresses = addresses._replace(has_store=all(region.is_writable for region in regions))
        check = _Check(addresses, min((region.start for region in regions), default=0))
        if regions and all(map(self._is_fixed, regions)):
            return check
        descriptor = self._body.add_local(I32)
        if regions:
            self._body.emit_code(self._encode_descriptor(regions[0]), descriptor.set)
        return check._replace(descriptor=descriptor)

    def _emit_pointer(self, check: _Check) -> _Check:
        """Return `check` with a pointer to the address that was tested last, if it has a descriptor."""
        if check.descriptor is None:
            return check
        pointer = self._body.add_local(I32)
        displacement = _encode_field_load(check.descriptor, DescriptorField.DATA)
        self._body.emit_code(self._start_address.get, displacement, Op.I32_ADD, pointer.set)
        return check._replace(pointer=pointer)

    def _encode_test(self, addresses: AddressRange, region: Region, comparison: bytes) -> bytes:
        """Return the `comparison` of the rotated distance of `addresses` with its bound in `region`."""
        shape = CheckShape(region, addresses.alignment, addresses.max_offset + 1)
        shape_index = self._plan.shape_indices.setdefault(shape, len(self._plan.shape_indices))
        bound_offset = get_bound_offset(len(self._plan.address_space.regions), shape_index)
        bound = i32_const(0) + self._accessor.encode_access(Op.I32_LOAD, bound_offset)
        if shape.is_complemented:
            return bound + self._start_address.get + encode_addition(to_word(-shape.anchor - 1)) + comparison
        if region.growth is Growth.DOWN:
            # This is `anchor - address`. As a minuend, the constant would occupy a register in a loop.
            complement = self._start_address.get + i32_const(-1) + Op.I32_XOR
            distance = complement + encode_addition(to_word(shape.anchor + 1))
        else:
            distance = self._start_address.get + encode_addition(to_word(-shape.anchor))
        if shape.alignment > 1:
            distance += i32_const(shape.alignment.bit_length() - 1) + Op.I32_ROTR
        return distance + bound + comparison

    def _encode_descriptor(self, region: Region) -> bytes:
        """Return the code for the linear address of the descriptor of `region`."""
        return i32_const(to_word(self._accessor.base_address + get_descriptor_offset(region)))

    def _load_descriptor_field(self, region: Region, field: DescriptorField) -> bytes:
        """Return the code that loads `field` from the descriptor of `region`."""
        return _Location(self._encode_descriptor(region), ENTRY_BYTES * field).encode_load(Op.I32_LOAD)

    # Loads and stores

    def _emit_load(self, load: Load, address: BaseOffset, check: _Check) -> None:
        """Emit `load` from `address`, which `check` covers."""
        get_local = self._values.get_local
        data = self._locate_data(load.address, address, check)
        self._body.emit_code(data.encode_load(_LOADS[load.width, load.is_signed]), get_local(load.result).set)
        if load.shadow and load.origin:
            validity, origin = self._locate_shadows(load.address, check)
            self._body.emit_code(validity.encode_load(_SHADOW_LOADS[load.width]), get_local(load.shadow).set)
            self._body.emit_code(origin.encode_load(Op.I64_LOAD), get_local(load.origin).set)

    def _emit_store(self, store: Store, address: BaseOffset, check: _Check, predicate: Local | None) -> None:
        """Emit `store` to `address`, which `check` covers. A false `predicate` keeps the old values."""
        encode = self._values.encode_expression

        def emit_write(location: _Location, opcodes: tuple[bytes, bytes], value: bytes) -> None:
            load_opcode, store_opcode = opcodes
            if predicate:
                value += location.encode_load(load_opcode) + predicate.get + Op.SELECT
            self._body.emit_code(location.encode_store(store_opcode, value))

        width = store.width
        data = self._locate_data(store.address, address, check)
        emit_write(data, (_LOADS[width, False], _STORES[width]), encode(store.value))
        if not (store.shadow and store.origin):
            return
        validity, first_origin = self._locate_shadows(store.address, check)
        emit_write(validity, (_SHADOW_LOADS[width], _SHADOW_STORES[width]), encode(store.shadow))
        if isinstance(store.origin, Const) and not store.origin.value:
            return
        new_origin = encode(store.origin)
        for index in range(store.origin_count):
            origin = first_origin._replace(offset=ORIGIN_BYTES * index)
            value = origin.encode_load(Op.I64_LOAD) + new_origin + new_origin + Op.I64_EQZ + Op.SELECT
            emit_write(origin, (Op.I64_LOAD, Op.I64_STORE), value)

    def _locate_data(self, expression: Expression, address: BaseOffset, check: _Check) -> _Location:
        """Return the location of the guest address `expression`, which is `address` in `check`."""
        if check.pointer:
            location = _Location(check.pointer.get, address.get_offset_from(check.addresses.start))
            return self._redirect_failure(location, check)
        match expression:
            # A static offset does not wrap, so the base must be known not to be negative.
            case Apply(operation, (base, Const(offset))) if operation.name == "add" and abs(offset) <= min(
                check.min_address, FIXED_DISPLACEMENT // 2
            ):
                location = _Location(self._values.encode_expression(base), FIXED_DISPLACEMENT + offset)
            case _:
                location = _Location(self._values.encode_expression(expression), FIXED_DISPLACEMENT)
        return self._redirect_failure(location, check)

    def _locate_shadows(self, expression: Expression, check: _Check) -> tuple[_Location, _Location]:
        """Return the locations of the validity and of the origin for the address `expression` in `check`."""
        assert check.descriptor
        address = self._values.encode_expression(expression)
        origin_offset = address + i32_const(2) + Op.I32_SHR_U + i32_const(ORIGIN_BYTES) + Op.I32_MUL
        validity = address + _encode_field_load(check.descriptor, DescriptorField.VALIDITY) + Op.I32_ADD
        origin = origin_offset + _encode_field_load(check.descriptor, DescriptorField.ORIGINS) + Op.I32_ADD
        return (
            self._redirect_failure(_Location(validity), check),
            self._redirect_failure(_Location(origin), check),
        )

    def _redirect_failure(self, location: _Location, check: _Check) -> _Location:
        """Return `location`, or one that is in the scratch space if the speculative `check` has failed."""
        if check.has_failed is None:
            return location
        scratch = i32_const(to_word(self._accessor.base_address + layout.ACCESS_SCRATCH))
        pointer = location.pointer + encode_addition(location.offset)
        return _Location(scratch + pointer + check.has_failed.get + Op.SELECT)


def _encode_field_load(descriptor: Local, field: DescriptorField) -> bytes:
    """Return the code that loads `field` from the descriptor at the linear address `descriptor`."""
    return _Location(descriptor.get, ENTRY_BYTES * field).encode_load(Op.I32_LOAD)
