"""The services that move the heap's break. That is native code within the part of the heap that is mapped."""

from tickwork.ir.operations import WORD_MASK, to_word
from tickwork.isa.values import Value
from tickwork.syscalls.convention import Call, FastPath, declare_service
from tickwork.syscalls.process import HEAP_SEGMENT, Process, check_result, create_fault, host_function


def _map_heap(process: Process, required_end: int) -> int:
    """Map the heap of `process` beyond `required_end`, and return the new end. It grows geometrically."""
    heap = process.heap
    end = min(2 * required_end - heap.start, heap.stop, heap.start + process.memory.max_bytes)
    end = max(end, required_end)
    check_result(process.memory.extend_segment(HEAP_SEGMENT, end))
    return to_word(end)


def _get_free_bytes(call: Call) -> Value:
    """Return the number of mapped bytes after the break of `call`."""
    return Value(call.variables.heap_limit) - Value(call.variables.heap_break)


def _get_aligned_size(call: Call) -> Value:
    """Return the size argument of `call`, rounded up to whole words."""
    return (call.arguments[0] + 3) & -4


def _is_size_mapped(call: Call) -> Value:
    """Return whether the mapped part of the heap has room for the size argument of `call`."""
    return (call.arguments[0] >= 0) & _get_free_bytes(call).is_greater_or_equal_unsigned(
        _get_aligned_size(call)
    )


def _emit_allocation(call: Call) -> None:
    heap_break = Value(call.variables.heap_break)
    call.set_result(heap_break)
    call.cpu[heap_break] = heap_break + _get_aligned_size(call)


@host_function
def reserve_bytes(process: Process, byte_count: int, heap_break: int) -> tuple[int]:
    """Map `byte_count` bytes after `heap_break` in `process`, and return the end of the mapped part."""
    if byte_count < 0:
        raise create_fault(f"sbrk cannot allocate a negative number of bytes ({byte_count})")
    required_end = (heap_break & WORD_MASK) + (byte_count + 3 & -4)
    if required_end > process.heap.stop:
        allocated_bytes = (heap_break & WORD_MASK) - process.heap.start
        raise create_fault(
            f"the heap has no room for {byte_count:,} more bytes, after {allocated_bytes:,}",
            "is the size right, and does the loop that allocates end?",
        )
    return (_map_heap(process, required_end),)


@declare_service(
    "sbrk",
    "Allocates {0} bytes of the heap, rounded up to whole words, and returns their address in {result}.",
    FastPath(_is_size_mapped, _emit_allocation),
)
def sbrk_service(call: Call) -> None:
    results = call.call_host(reserve_bytes, call.arguments[0], Value(call.variables.heap_break))
    call.cpu[Value(call.variables.heap_limit)] = results.get_word()
    _emit_allocation(call)


def _is_break_mapped(call: Call) -> Value:
    """Return whether the address argument of `call` is 0, or is mapped and not below the break."""
    increment = call.arguments[0] - Value(call.variables.heap_break)
    return (call.arguments[0] == 0) | _get_free_bytes(call).is_greater_or_equal_unsigned(increment)


def _emit_break_move(call: Call) -> None:
    heap_break = Value(call.variables.heap_break)
    new_break = (call.arguments[0] == 0).select(heap_break, call.arguments[0])
    call.set_result(new_break)
    call.cpu[heap_break] = new_break


@host_function
def move_break(process: Process, address: int, heap_break: int, heap_limit: int) -> tuple[int, int]:
    """Return `heap_break` and `heap_limit` after moving the break to `address`, if `process` allows that."""
    heap = process.heap
    end = address & WORD_MASK
    if not heap.start <= end <= min(heap.stop, heap.start + process.memory.max_bytes):
        return heap_break, heap_limit
    if end > heap_break & WORD_MASK:
        return address, _map_heap(process, end)
    # `calloc` relies on released memory being 0 when it is allocated again.
    process.write_bytes(end, bytes((heap_break & WORD_MASK) - end))
    return address, heap_limit


@declare_service(
    "brk",
    "Moves the end of the heap to the address in {0} if it can, and returns that end in {result}.",
    FastPath(_is_break_mapped, _emit_break_move),
)
def brk_service(call: Call) -> None:
    heap_break = Value(call.variables.heap_break)
    heap_limit = Value(call.variables.heap_limit)
    results = call.call_host(move_break, call.arguments[0], heap_break, heap_limit)
    call.set_result(results.get_word(0))
    call.cpu[heap_break] = results.get_word(0)
    call.cpu[heap_limit] = results.get_word(1)
