"""Emits the loads and stores of word-addressed memory.

A step that is expected to stay in a direct-mapped region (see `runtime.paging`) needs one bounds check, and
deoptimizes if that fails. Any other step looks up the address in its inline TLB, a per-step cache of one
range of pages, and in the page table on a miss.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from tickwork.analysis.addresses import AddressAnalysis, BaseOffset
from tickwork.backends.wasm import layout
from tickwork.backends.wasm.context import ContextAccessor
from tickwork.backends.wasm.encoding import I32, FunctionBody, Local, Op, encode_access, i32_const, i64_const
from tickwork.backends.wasm.layout import MARGIN_WORDS, ContextField, TlbField
from tickwork.backends.wasm.memory import (
    MAX_AVAILABLE_CHECKS,
    AddressRange,
    AddressTranslator,
    AvailableChecks,
    EmitDeoptimization,
    MemoryRegionMap,
    ValueEncoder,
    encode_addition,
)
from tickwork.ir.nodes import Load, Step, Store
from tickwork.runtime.guest_memory import MemoryRegion
from tickwork.runtime.paging import PAGE_BITS, DirectMappedRegion

# The byte offset of a word's shadow from the word.
_SHADOW_OFFSET = 4


class _Check(NamedTuple):
    """A range that has passed its check. Its first word is at the linear address `pointer + offset`."""

    addresses: AddressRange
    pointer: Local
    offset: int


def encode_page_table_offset(address: bytes) -> bytes:
    """Return code that computes the byte offset of the page table entry for the guest `address`."""
    return address + i32_const(PAGE_BITS) + Op.I32_SHR_U + i32_const(2) + Op.I32_SHL


class WordTranslator(AddressTranslator):
    """Emits the accesses of one function. A step without an expected region uses the page table."""

    max_hoisted_offset = MARGIN_WORDS

    def __init__(
        self,
        body: FunctionBody,
        accessor: ContextAccessor,
        values: ValueEncoder,
        memory_regions: MemoryRegionMap,
        bytes_per_word: int,
    ) -> None:
        super().__init__(body, accessor, values, memory_regions)
        self._bytes_per_word = bytes_per_word
        self._guest_address = body.add_local(I32)
        self._page_entry = body.add_local(I32)
        # For an access of the current block: the offsets, relative to it, that its check should cover.
        self._check_extents: dict[int, tuple[int, int]] = {}

    def describe_access(self, step_address: int, access: Load | Store, address: BaseOffset) -> AddressRange:
        """Return the range of `access`, which the step at `step_address` makes at `address`."""
        return AddressRange(address, 0, step_address)

    def plan_block_checks(self, steps: Sequence[Step]) -> None:
        """Plan to widen each bounds check in the basic block `steps`, so that it covers later accesses."""
        self._check_extents = {}
        if sum(step.address in self.memory_regions for step in steps) <= 1:
            return
        analysis = AddressAnalysis()
        earlier_accesses: list[tuple[int, BaseOffset]] = []
        for step in steps:
            for action in step.actions:
                if isinstance(action, Load | Store) and (region := self.memory_regions[step.address]):
                    address, analysis = analysis.evaluate_expression(action.address)
                    # Only the most recent accesses are examined, which keeps the search linear.
                    for earlier_step, earlier_address in earlier_accesses[-2 * MAX_AVAILABLE_CHECKS :]:
                        if (
                            earlier_address.base == address.base
                            and self.memory_regions[earlier_step] is region
                        ):
                            self._widen_check(earlier_step, address.get_offset_from(earlier_address))
                    earlier_accesses.append((step.address, address))
            analysis = analysis.apply_writes(step.writes)

    def _widen_check(self, step_address: int, offset: int) -> None:
        """Extend the check of the step at `step_address` to `offset`, unless it would exceed the margin."""
        offsets = *self._check_extents.get(step_address, (0, 0)), offset
        if max(offsets) - min(offsets) <= MARGIN_WORDS:
            self._check_extents[step_address] = min(offsets), max(offsets)

    def emit_access(
        self, step_address: int, access: Load | Store, deoptimize: EmitDeoptimization, predicate: Local | None
    ) -> None:
        """Emit `access` of the step at `step_address`, with a check unless one is available."""
        is_speculative = predicate is not None
        address, analysis = self.available.analysis.evaluate_expression(access.address)
        check = self.available.find_check(self.describe_access(step_address, access, address))
        if check is None:
            code = self._values.encode_expression(access.address)
            low, high = (0, 0) if is_speculative else self._check_extents.get(step_address, (0, 0))
            addresses = AddressRange(address.add_offset(low), high - low, step_address)
            if region := self.memory_regions[step_address]:
                start = code + encode_addition(low)
                check = self._emit_bounds_check(addresses, region, start, deoptimize, is_speculative)
            else:
                check = self._emit_page_lookup(addresses, code, deoptimize)
        assert isinstance(check, _Check)
        self.available = AvailableChecks(analysis, self.available.checks).mark_used(
            check, MAX_AVAILABLE_CHECKS
        )
        offset = check.offset + self._bytes_per_word * address.get_offset_from(check.addresses.start)
        if isinstance(access, Load):
            self._emit_load(access, check.pointer, offset)
        else:
            self._emit_store(access, check.pointer, offset, predicate)

    def emit_hoisted_check(
        self, addresses: AddressRange, start: bytes, emit_failure: Callable[[], None]
    ) -> _Check:
        """Check `addresses`, which start at the value of the code `start`, or run `emit_failure`."""
        if region := self.memory_regions[addresses.step_address]:
            return self._emit_bounds_check(
                addresses, region, start, lambda prologue=b"": emit_failure(), is_speculative=False
            )
        self._emit_tlb_lookup(addresses, start, emit_failure)
        return self._emit_pointer(addresses)

    def _emit_load(self, load: Load, pointer: Local, offset: int) -> None:
        """Emit `load` from the linear address `pointer + offset`."""
        self._body.emit_code(
            pointer.get, encode_access(Op.I32_LOAD, offset), self._values.get_local(load.result).set
        )
        if load.shadow:
            instruction = encode_access(Op.I64_LOAD, offset + _SHADOW_OFFSET)
            self._body.emit_code(pointer.get, instruction, self._values.get_local(load.shadow).set)

    def _emit_store(self, store: Store, pointer: Local, offset: int, predicate: Local | None) -> None:
        """Emit `store` to the linear address `pointer + offset`. A false `predicate` keeps the old value."""
        fields = [(store.value, offset, Op.I32_LOAD, Op.I32_STORE)]
        if store.shadow:
            fields.append((store.shadow, offset + _SHADOW_OFFSET, Op.I64_LOAD, Op.I64_STORE))
        for expression, field_offset, load_opcode, store_opcode in fields:
            value = self._values.encode_expression(expression)
            if predicate:
                old_value = pointer.get + encode_access(load_opcode, field_offset)
                value += old_value + predicate.get + Op.SELECT
            self._body.emit_code(pointer.get, value, encode_access(store_opcode, field_offset))

    def _emit_bounds_check(
        self,
        addresses: AddressRange,
        region: MemoryRegion,
        start: bytes,
        deoptimize: EmitDeoptimization,
        is_speculative: bool,
    ) -> _Check:
        """Check that `addresses`, from `start` upward, are in the direct-mapped `region`, or `deoptimize`.

        The region has a margin beyond its bound, so it suffices to check the address that is nearest to the
        region's fixed end. The returned range includes the whole margin.
        """
        body = self._body
        accessor = self._accessor
        address = self._guest_address.get
        if region is DirectMappedRegion.LOW:
            checked_offset = 0
            words_below = 0
            is_outside = address + accessor.load_field(ContextField.LOW_BOUND) + Op.I32_GE_U
            static_offset = accessor.base_address + layout.DIRECT_REGION_BASE
        else:
            checked_offset = addresses.max_offset
            words_below = MARGIN_WORDS
            is_outside = address + accessor.load_field(ContextField.TOP_BOUND) + Op.I32_LE_S
            # A static offset is unsigned and does not wrap, so most of the displacement goes in the pointer.
            static_offset = accessor.base_address + self._bytes_per_word * MARGIN_WORDS
        body.emit_code(start, encode_addition(checked_offset), self._guest_address.set)
        with body.emit_if(is_outside, is_cold=True):
            deoptimize(
                accessor.store_field(
                    ContextField.REGION_MISS_ADDRESS, address + Op.I64_EXTEND_I32_U, Op.I64_STORE
                )
            )

        pointer = body.add_local(I32)
        displacement = accessor.base_address + layout.DIRECT_REGION_BASE - static_offset
        value = address + i32_const(self._bytes_per_word) + Op.I32_MUL + encode_addition(displacement)
        if is_speculative:
            value = i32_const(0) + value + is_outside + Op.SELECT
        body.emit_code(value, pointer.set)
        covered = AddressRange(
            addresses.start.add_offset(checked_offset - words_below), MARGIN_WORDS, addresses.step_address
        )
        return _Check(covered, pointer, static_offset - self._bytes_per_word * words_below)

    def _emit_page_lookup(
        self, addresses: AddressRange, start: bytes, deoptimize: EmitDeoptimization
    ) -> _Check:
        """Translate the single address `start` by the TLB or the page table. `deoptimize` at a page fault."""
        body = self._body
        accessor = self._accessor
        address = self._guest_address.get
        end_label = object()

        def emit_page_table_walk() -> None:
            # Bit 32 distinguishes a miss at guest address 0 from no miss.
            miss_record = address + Op.I64_EXTEND_I32_U + i64_const(2**32) + Op.I64_OR
            body.emit_code(
                accessor.store_field(
                    _get_tlb_field(addresses, TlbField.MISS_ADDRESS), miss_record, Op.I64_STORE
                )
            )
            body.emit_code(
                encode_page_table_offset(address), accessor.encode_access(Op.I32_LOAD, layout.PAGE_TABLE)
            )
            body.emit_code(self._page_entry.tee)
            body.emit_branch(end_label, Op.BR_IF)
            with body.emit_cold_block():
                deoptimize(
                    accessor.store_field(
                        ContextField.PAGE_FAULT_ADDRESS, address + Op.I64_EXTEND_I32_U, Op.I64_STORE
                    )
                )

        body.begin_block(end_label)
        self._emit_tlb_lookup(addresses, start, emit_page_table_walk)
        body.end_block(end_label)
        return self._emit_pointer(addresses)

    def _emit_tlb_lookup(self, addresses: AddressRange, start: bytes, emit_miss: Callable[[], None]) -> None:
        """Load the page entry for `addresses`, from `start` upward, from the TLB. `emit_miss` must branch."""

        def load_field(field: TlbField, opcode: bytes = Op.I32_LOAD) -> bytes:
            return self._accessor.load_field(_get_tlb_field(addresses, field), opcode)

        first_index = start + self._guest_address.tee + load_field(TlbField.START_ADDRESS) + Op.I32_SUB
        last_index = first_index + Op.I64_EXTEND_I32_U + i64_const(addresses.max_offset) + Op.I64_ADD
        with self._body.emit_if(
            last_index, load_field(TlbField.WORD_COUNT, Op.I64_LOAD), Op.I64_GE_U, is_cold=True
        ):
            emit_miss()
        self._body.emit_code(load_field(TlbField.PAGE_ENTRY), self._page_entry.set)

    def _emit_pointer(self, addresses: AddressRange) -> _Check:
        """Compute the pointer to `addresses` from the guest address and page entry of the last lookup."""
        pointer = self._body.add_local(I32)
        scaled_address = self._guest_address.get + i32_const(self._bytes_per_word) + Op.I32_MUL
        self._body.emit_code(scaled_address, self._page_entry.get, Op.I32_ADD, pointer.set)
        return _Check(addresses, pointer, 0)


def _get_tlb_field(addresses: AddressRange, field: TlbField) -> int:
    """Return the index in the layout of `field`, in the TLB of the step that accesses `addresses`."""
    return layout.get_tlb_offset(addresses.step_address) // 8 + field
