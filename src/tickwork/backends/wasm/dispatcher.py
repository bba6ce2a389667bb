"""Assembles the module that Python calls: the dispatcher, the page fault handler, and the function table.

The dispatcher is a trampoline. It calls the function that has an entry at the current address, handles a page
fault if there was one, and repeats until Python has to take over. The module depends on no program.
"""

from tickwork.backends.wasm import layout
from tickwork.backends.wasm.context import ContextAccessor
from tickwork.backends.wasm.encoding import (
    I32,
    I64,
    FunctionBody,
    Local,
    Op,
    encode_access,
    encode_call,
    encode_indirect_call,
    encode_module,
    i32_const,
    i64_const,
)
from tickwork.backends.wasm.layout import ContextField
from tickwork.backends.wasm.linkage import (
    STACK_BUDGET_BYTES,
    TABLE_SLOT_COUNT,
    ExitReason,
    Linkage,
    create_function_body,
    encode_slot_lookup,
)
from tickwork.backends.wasm.steps import ModuleContext
from tickwork.backends.wasm.word_memory import encode_page_table_offset
from tickwork.ir.operations import to_word
from tickwork.runtime.paging import PAGE_BITS, PAGE_COUNT, PAGE_WORDS, SCRAMBLE_MULTIPLIER

_PAGE_FAULT_HANDLER_INDEX = 1
_DISPATCHER_INDEX = 2


def compile_dispatcher(accessor: ContextAccessor, bytes_per_word: int) -> bytes:
    """Return the module's binary. `accessor` locates the layout, and a guest word has `bytes_per_word`."""
    missing_entry = create_function_body()
    Linkage(missing_entry, accessor, slot=0, function_index=0).emit_exit(ExitReason.MISSING_ENTRY)
    page_fault_handler = _emit_page_fault_handler(ModuleContext(accessor, bytes_per_word, {}, {}))
    bodies = [missing_entry, page_fault_handler, _emit_dispatcher(accessor)]
    return encode_module(bodies, [0], TABLE_SLOT_COUNT, _DISPATCHER_INDEX)


def _emit_dispatcher(accessor: ContextAccessor) -> FunctionBody:
    """Return the dispatcher, which uses the VM context that `accessor` locates."""
    body = FunctionBody()
    address = body.add_local(I32)
    fuel = body.add_local(I64)
    has_fuel = fuel.get + i64_const(0) + Op.I64_GE_S
    body.emit_code(accessor.load_field(ContextField.FUEL, Op.I64_LOAD), fuel.set)

    body.begin_block("resume", Op.LOOP)
    body.emit_code(
        accessor.store_field(ContextField.EXIT_REASON, i32_const(ExitReason.NONE)),
        accessor.store_field(ContextField.PAGE_FAULT_ADDRESS, i64_const(-1), Op.I64_STORE),
        accessor.store_field(ContextField.LAST_ADDRESS, i32_const(-1)),
        accessor.load_field(ContextField.ADDRESS),
        address.set,
    )
    body.begin_block("dispatch", Op.LOOP)
    body.emit_code(fuel.get, address.get, i64_const(STACK_BUDGET_BYTES))
    body.emit_code(encode_slot_lookup(accessor, address.get), encode_indirect_call(Op.CALL_INDIRECT))
    body.emit_code(address.set, fuel.set)
    with body.emit_if(accessor.load_field(ContextField.EXIT_REASON), Op.I32_EQZ):
        body.emit_code(has_fuel)
        body.emit_branch("dispatch", Op.BR_IF)
        body.emit_code(accessor.store_field(ContextField.ADDRESS, address.get))
    body.end_block("dispatch")
    has_page_fault = (
        accessor.load_field(ContextField.PAGE_FAULT_ADDRESS, Op.I64_LOAD) + i64_const(-1) + Op.I64_NE
    )
    with body.emit_if(has_page_fault):
        body.emit_code(
            accessor.load_field(ContextField.PAGE_FAULT_ADDRESS), encode_call(_PAGE_FAULT_HANDLER_INDEX)
        )
        body.emit_code(has_fuel, Op.I32_AND)
        body.emit_branch("resume", Op.BR_IF)
    body.end_block("resume")
    body.emit_code(accessor.store_field(ContextField.FUEL, fuel.get, Op.I64_STORE))
    return body


def _emit_page_fault_handler(context: ModuleContext) -> FunctionBody:
    """Return a function that allocates, fills and maps the page of a guest address, and returns 1.

    It returns 0 if the page belongs to a direct-mapped region or the heap is full, which Python handles. Only
    the dispatcher calls it, because even a cold call in a loop forces the loop's variables out of registers.
    """
    body = FunctionBody(parameter_types=[I32], result_types=[I32])
    accessor = context.accessor
    page_bytes = i32_const(PAGE_WORDS * context.bytes_per_word)
    [address] = body.parameters
    heap_index, page_number, page_start = (body.add_local(I32) for _ in range(3))

    body.emit_code(address.get, i32_const(PAGE_BITS), Op.I32_SHR_U)
    is_in_low_region = page_number.tee + accessor.load_field(ContextField.LOW_PAGE_CAPACITY) + Op.I32_LT_U
    # The top region grows downward from the last page with a positive address.
    top_region_index = i32_const(PAGE_COUNT // 2 - 1) + page_number.get + Op.I32_SUB
    is_in_top_region = top_region_index + accessor.load_field(ContextField.TOP_PAGE_CAPACITY) + Op.I32_LT_U
    is_heap_full = (
        accessor.load_field(ContextField.HEAP_PAGE_COUNT)
        + heap_index.tee
        + accessor.load_field(ContextField.HEAP_PAGE_CAPACITY)
        + Op.I32_GE_U
    )
    with body.emit_if(is_in_low_region, is_in_top_region, Op.I32_OR, is_heap_full, Op.I32_OR):
        body.emit_code(i32_const(0), Op.RETURN)

    # Allocate the next heap page, and record its guest page number.
    body.emit_code(
        accessor.store_field(ContextField.HEAP_PAGE_COUNT, heap_index.get + i32_const(1) + Op.I32_ADD)
    )
    body.emit_code(heap_index.get, i32_const(2), Op.I32_SHL)
    body.emit_code(page_number.get, accessor.encode_access(Op.I32_STORE, layout.PAGE_NUMBERS))
    body.emit_code(
        heap_index.get,
        page_bytes,
        Op.I32_MUL,
        accessor.load_field(ContextField.HEAP_BASE),
        Op.I32_ADD,
        page_start.set,
    )

    _emit_page_fill(body, context, page_number, page_start)

    page_entry = page_start.get + page_number.get + page_bytes + Op.I32_MUL + Op.I32_SUB
    body.emit_code(encode_page_table_offset(address.get), page_entry)
    body.emit_code(accessor.encode_access(Op.I32_STORE, layout.PAGE_TABLE), i32_const(1))
    return body


def _emit_page_fill(
    body: FunctionBody, context: ModuleContext, page_number: Local, page_start: Local
) -> None:
    """Emit a loop into `body` that fills the page at `page_start` with pseudorandom words.

    Each word is that of the fill pattern in `context`, XORed with a multiplicative hash of `page_number`.
    """
    offset = body.add_local(I32)
    page_hash = body.add_local(I32)
    body.emit_code(page_number.get, i32_const(to_word(SCRAMBLE_MULTIPLIER)), Op.I32_MUL, page_hash.set)
    body.begin_block("fill", Op.LOOP)
    for field_offset in range(0, context.bytes_per_word, 4):
        value = offset.get + context.accessor.encode_access(Op.I32_LOAD, layout.PATTERN + field_offset)
        if field_offset == 0:
            # The hash applies to the word, but not to its shadow.
            value += page_hash.get + Op.I32_XOR
        body.emit_code(
            page_start.get, offset.get, Op.I32_ADD, value, encode_access(Op.I32_STORE, field_offset)
        )
    body.emit_code(offset.get, i32_const(context.bytes_per_word), Op.I32_ADD, offset.tee)
    body.emit_code(i32_const(PAGE_WORDS * context.bytes_per_word), Op.I32_NE)
    body.emit_branch("fill", Op.BR_IF)
    body.end_block("fill")
