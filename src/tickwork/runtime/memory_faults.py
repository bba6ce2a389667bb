"""The faults of byte-addressed memory. A machine may reword them from their cause and their address."""

from tickwork import limits
from tickwork.ir.address_space import AddressSpace, Growth
from tickwork.ir.nodes import FaultCause, Status, StopReason

# An unmapped address up to this far below a stack is a stack overflow.
_STACK_GUARD_BYTES = 16 * limits.MIB


def create_alignment_fault(address: int, alignment: int, is_store: bool) -> StopReason:
    """Return the fault of a load, or with `is_store` a store, whose `address` lacks `alignment`."""
    cause = FaultCause.MISALIGNED_STORE if is_store else FaultCause.MISALIGNED_LOAD
    reason = f"{_describe_access(address, is_store)}, which is misaligned: not a multiple of {alignment}"
    return _create_fault(cause, reason, address)


def create_mapping_fault(address_space: AddressSpace, address: int, is_store: bool) -> StopReason:
    """Return the fault of a load, or with `is_store` a store, at an `address` that is not mapped."""
    access = _describe_access(address, is_store)
    for segment in address_space.segments:
        if segment.growth is Growth.DOWN and 0 < segment.start - address <= _STACK_GUARD_BYTES:
            reason = f"stack overflow: {access}, which is below the lowest address of the stack"
            fault = _create_fault(FaultCause.STACK_OVERFLOW, reason, address)
            return fault._replace(hint="is there a recursion that never ends?")
    cause = FaultCause.UNMAPPED_STORE if is_store else FaultCause.UNMAPPED_LOAD
    return _create_fault(cause, f"{access}, which is not mapped", address)


def create_permission_fault(address: int) -> StopReason:
    """Return the fault of a store at the read-only `address`."""
    reason = f"{_describe_access(address, is_store=True)}, which is read-only"
    return _create_fault(FaultCause.READ_ONLY_STORE, reason, address)


def _describe_access(address: int, is_store: bool) -> str:
    """Return the start of the message for a load, or with `is_store` a store, at `address`."""
    return f"cannot {'store to' if is_store else 'load from'} address {address:#010x}"


def _create_fault(cause: FaultCause, reason: str, address: int) -> StopReason:
    """Return a fault with `cause` and `reason` that reports `address`."""
    return StopReason(Status.FAULT, reason, reported_value=address, cause=cause)
