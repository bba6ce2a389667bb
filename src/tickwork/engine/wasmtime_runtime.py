"""The WebAssembly runtime outside a browser. It compiles modules with wasmtime, and links them to a memory.

`browser_runtime` has the same interface for Pyodide.
"""

import ctypes
from collections.abc import Callable
from functools import cache, partial

from tickwork.backends.wasm import layout
from tickwork.backends.wasm.context import ContextAccessor
from tickwork.runtime.arrays import ArrayStorage
from tickwork.runtime.state import State

try:
    import wasmtime
    from wasmtime import _ffi
except (OSError, RuntimeError) as error:
    # The package installs on any platform, but a 32-bit Python or an old system cannot load its library.
    raise ImportError(str(error)) from error

_WASM_PAGE_BYTES = 2**16
_ADDRESS_SPACE_BYTES = 2**32
_ARRAY_ELEMENT_BYTES = 8
_MAX_INSTANCES = 2**31 - 1

CONTEXT_ACCESSOR = ContextAccessor(base_address=0, has_relocatable_arrays=False, has_fused_multiply_add=True)

Executable = wasmtime.Module
Table = wasmtime.Table


@cache
def _get_engine() -> wasmtime.Engine:
    """Return the wasmtime engine that all modules and stores of this process share."""
    config = wasmtime.Config()
    # Python keeps views of the memory while it grows.
    config.memory_may_move = False
    config.memory_reservation = _ADDRESS_SPACE_BYTES
    # A constant offset below the guard size needs no bounds check, and arrays have large offsets.
    config.memory_guard_size = 2**30
    # This makes `relaxed_madd` a fused multiply-add on every processor.
    config.wasm_relaxed_simd_deterministic = True
    # Branch hints move cold paths out of hot loops. The bindings have no property for this option.
    _ffi.wasmtime_config_wasm_branch_hinting_set(config.ptr(), True)
    return wasmtime.Engine(config)


def compile_binary(binary: bytes) -> Executable:
    """Compile the WebAssembly module `binary` to machine code, which any runtime can instantiate."""
    return wasmtime.Module(_get_engine(), binary)


class WasmRuntime:
    """The wasmtime store and the linear memory of one run."""

    # Only the browser's runtimes share a memory, and evict each other from it.
    is_evicted = False

    def __init__(self, state: State) -> None:
        """Create the memory, and move the arrays of `state` into it. Raise `MemoryError` on failure."""
        self._store = wasmtime.Store(_get_engine())
        # Each module of each code variant is an instance, so a long debugging session may exceed the default.
        self._store.set_limits(instances=_MAX_INSTANCES, tables=_MAX_INSTANCES)
        try:
            self._memory = wasmtime.Memory(self._store, wasmtime.MemoryType(wasmtime.Limits(1, None)))
        except wasmtime.WasmtimeError as error:
            raise MemoryError from error
        host_address = ctypes.addressof(self._memory.data_ptr(self._store).contents)
        buffer = (ctypes.c_ubyte * _ADDRESS_SPACE_BYTES).from_address(host_address)
        # This reference keeps the memory alive as long as any view of it.
        buffer.owner = self._store  # type: ignore[attr-defined]
        # It spans the whole reservation, but only the allocated part may be accessed.
        self.linear_memory = memoryview(buffer).cast("B")
        self.layout_view = self.linear_memory[: layout.SIZE]
        self._allocated_bytes = 0
        element_count = max((storage.declaration.end for storage in state.arrays), default=0)
        self.allocate_bytes(layout.SIZE + _ARRAY_ELEMENT_BYTES * element_count)
        for storage in state.arrays:
            elements = self.linear_memory[self.get_array_address(storage) :].cast("q")
            storage.move_to(elements[: storage.declaration.capacity])

    def get_array_address(self, storage: ArrayStorage) -> int:
        """Return the linear address of the first element of `storage`."""
        return layout.SIZE + _ARRAY_ELEMENT_BYTES * storage.declaration.start

    def allocate_bytes(self, byte_count: int) -> int:
        """Allocate `byte_count` bytes of linear memory, and return their address."""
        address = self._allocated_bytes
        self._allocated_bytes += byte_count
        required_pages = (self._allocated_bytes + _WASM_PAGE_BYTES - 1) // _WASM_PAGE_BYTES
        missing_pages = required_pages - self._memory.size(self._store)
        if missing_pages > 0:
            try:
                self._memory.grow(self._store, missing_pages)
            except wasmtime.WasmtimeError as error:
                raise MemoryError from error
        return address

    def instantiate_dispatcher(self, executable: Executable) -> tuple[Callable[[], object], Table]:
        """Link the dispatcher's `executable` to this runtime's memory. Return its entry point and table."""
        exports = wasmtime.Instance(self._store, executable, [self._memory]).exports(self._store)
        entry_point = exports["run"]
        table = exports["table"]
        assert isinstance(entry_point, wasmtime.Func)
        assert isinstance(table, Table)
        return partial(_call_entry_point, self._store, entry_point), table

    def instantiate_module(self, executable: Executable, table: Table) -> None:
        """Link `executable` to this runtime's memory, which stores its functions in `table`."""
        wasmtime.Instance(self._store, executable, [self._memory, table])


def _call_entry_point(store: wasmtime.Store, function: wasmtime.Func) -> None:
    """Call `function` of `store`, which has no parameters and no results.

    `Func.__call__` looks up the function's type each time, which takes several times as long as this.
    """
    trap = ctypes.POINTER(_ffi.wasm_trap_t)()
    error = _ffi.wasmtime_func_call(
        store._context(), ctypes.byref(function._func), None, 0, None, 0, ctypes.byref(trap)
    )
    if error:
        raise wasmtime.WasmtimeError._from_ptr(error)
    if trap:
        raise wasmtime.Trap._from_ptr(trap)
