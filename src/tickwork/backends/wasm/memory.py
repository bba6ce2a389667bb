"""The elimination of redundant memory checks, which `word_memory` and `byte_memory` share.

A check covers a range of neighbouring addresses. The checks that are available at the current point are
tracked along the emitted paths, as in available expression analysis, and a covered access reuses its check.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import NamedTuple, Protocol

from tickwork.analysis.addresses import AddressAnalysis, BaseOffset
from tickwork.backends.wasm.context import ContextAccessor
from tickwork.backends.wasm.encoding import FunctionBody, Local, Op, i32_const
from tickwork.ir.nodes import Expression, Load, Step, Store, Temp, Var
from tickwork.runtime.guest_memory import MemoryRegion

# Each available check keeps a pointer live in a host register, so only the most recently used are kept.
MAX_AVAILABLE_CHECKS = 4

# For the address of each step that accesses memory: its expected region, or None for none.
type MemoryRegionMap = Mapping[int, MemoryRegion | None]


class EmitDeoptimization(Protocol):
    """A callback to which the address of the current step and the pending fuel are bound."""

    def __call__(self, prologue: bytes = b"") -> None:
        """Emit the code `prologue`, and then an exit that leaves the current step unexecuted."""


class ValueEncoder(Protocol):
    """The part of a step's emitter that an access needs for its operands and its results."""

    def encode_expression(self, expression: Expression) -> bytes:
        """Return the code that computes `expression`."""

    def get_local(self, variable: Temp) -> Local:
        """Return the local that holds `variable`."""


class AddressRange(NamedTuple):
    """The guest addresses from `start` to `start + max_offset`, inclusive."""

    start: BaseOffset
    max_offset: int
    # The address of a step that accesses the range.
    step_address: int
    # `start` must be a multiple of this.
    alignment: int = 1
    # Whether the range must be writable.
    has_store: bool = False

    def covers_range(self, other: AddressRange) -> bool:
        """Return whether `other` is known to be valid if this range is."""
        offset = other.start.get_offset_from(self.start)
        return (
            other.start.base == self.start.base
            and 0 <= offset <= self.max_offset - other.max_offset
            and other.alignment <= self.alignment
            and offset % other.alignment == 0
            and (self.has_store or not other.has_store)
        )

    def merge_with(self, other: AddressRange, max_offset: int) -> AddressRange | None:
        """Return a range that covers this one and `other`, which has the same base.

        Return None if that would exceed `max_offset`, or if the two cannot both be aligned.
        """
        most_aligned, least_aligned = (self, other) if self.alignment >= other.alignment else (other, self)
        offset = least_aligned.start.get_offset_from(most_aligned.start)
        low = min(0, offset - offset % most_aligned.alignment)
        high = max(most_aligned.max_offset, offset + least_aligned.max_offset)
        if offset % least_aligned.alignment or high - low > max_offset:
            return None
        has_store = self.has_store or other.has_store
        start = most_aligned.start.add_offset(low)
        return AddressRange(start, high - low, self.step_address, most_aligned.alignment, has_store)


class CheckedRange(Protocol):
    """A range that has passed its check. Each translator adds what it needs to locate the range."""

    @property
    def addresses(self) -> AddressRange:
        """The guest addresses."""


class AvailableChecks(NamedTuple):
    """The checks that have been made on every path to a program point. It is immutable."""

    analysis: AddressAnalysis = AddressAnalysis()
    # The most recently used is last.
    checks: tuple[CheckedRange, ...] = ()

    def intersect_with(self, other: AvailableChecks) -> AvailableChecks:
        """Return the checks available in both this state and `other`, for a merge of control flow."""
        common_checks = tuple(check for check in self.checks if check in other.checks)
        return AvailableChecks(self.analysis.intersect_with(other.analysis), common_checks)

    def invalidate_variables(self, variables: Collection[Var]) -> AvailableChecks:
        """Return the state in which the values of `variables` are unknown."""
        return AvailableChecks(self.analysis.invalidate_variables(variables), self.checks)

    def find_check(self, addresses: AddressRange) -> CheckedRange | None:
        """Return the most recently used check that covers `addresses`, if there is one."""
        return next(
            (check for check in reversed(self.checks) if check.addresses.covers_range(addresses)), None
        )

    def mark_used(self, check: CheckedRange, max_others: int) -> AvailableChecks:
        """Return the state in which `check` is the most recently used, and follows at most `max_others`."""
        others = [other for other in self.checks if other != check]
        return AvailableChecks(self.analysis, (*others[-max_others:], check))


class AddressTranslator(ABC):
    """Emits the loads and stores of one function, and the checks of their addresses."""

    # The largest `AddressRange.max_offset` of a hoisted check.
    max_hoisted_offset: int

    def __init__(
        self,
        body: FunctionBody,
        accessor: ContextAccessor,
        values: ValueEncoder,
        memory_regions: MemoryRegionMap,
    ) -> None:
        """Emit into `body`. `accessor` locates the layout, and `values` encodes operands and results."""
        self._body = body
        self._accessor = accessor
        self._values = values
        self.memory_regions = memory_regions
        self.max_available_checks = MAX_AVAILABLE_CHECKS
        # The state at the current point. The emitter of control flow saves, merges and restores it.
        self.available = AvailableChecks()

    def track_writes(self, writes: Sequence[tuple[Var | Temp, Expression]]) -> None:
        """Update the address analysis after the parallel assignment `writes`."""
        if self.memory_regions:
            self.available = AvailableChecks(
                self.available.analysis.apply_writes(writes), self.available.checks
            )

    @abstractmethod
    def describe_access(self, step_address: int, access: Load | Store, address: BaseOffset) -> AddressRange:
        """Return the range of `access`, which the step at `step_address` makes at `address`."""

    @abstractmethod
    def plan_block_checks(self, steps: Sequence[Step]) -> None:
        """Plan to widen each check in the basic block `steps`, so that it covers later accesses."""

    @abstractmethod
    def emit_access(
        self, step_address: int, access: Load | Store, deoptimize: EmitDeoptimization, predicate: Local | None
    ) -> None:
        """Emit `access` of the step at `step_address`, with a check unless one is available.

        With a `predicate` the step is speculative: `deoptimize` may fall through, a load then gives an
        arbitrary value, and a store has no effect unless `predicate` is true.
        """

    @abstractmethod
    def emit_hoisted_check(
        self, addresses: AddressRange, start: bytes, emit_failure: Callable[[], None]
    ) -> CheckedRange:
        """Check `addresses`, whose first address the code `start` computes, before they are accessed.

        The accesses may never happen, so a failure records no miss: it only runs the code of `emit_failure`.
        """


def encode_addition(number: int) -> bytes:
    """Return code that adds `number` to the `i32` on the stack."""
    return i32_const(number) + Op.I32_ADD if number else b""
