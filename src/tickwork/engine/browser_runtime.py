"""The WebAssembly runtime under Pyodide. Modules run on the browser's engine, in Python's own linear memory.

Arrays are therefore accessed in place, and no address space is reserved for pages. The layout has one fixed
address, so that runs share their modules and a single page table. Only one run can use it at a time: a new
runtime evicts the pages of the previous one. `wasmtime_runtime` has the same interface.
"""

import ctypes
import weakref
from array import array
from collections.abc import Callable
from typing import ClassVar

from js import WebAssembly  # type: ignore[import-not-found]
from pyodide.ffi import to_js  # type: ignore[import-not-found]
from pyodide_js import _module as emscripten  # type: ignore[import-not-found]

from tickwork.backends.wasm import layout
from tickwork.backends.wasm.context import ContextAccessor
from tickwork.runtime.arrays import ArrayStorage
from tickwork.runtime.state import State

_ALIGNMENT_BYTES = 8
# The longest aligned memoryview that a 32-bit Python can create.
_MAX_VIEW_BYTES = 2**31 - _ALIGNMENT_BYTES

# A `WebAssembly.Module` and a `WebAssembly.Table`.
Executable = object
Table = object


def _reserve_zeroed_memory(byte_count: int) -> int:
    """Return the aligned address of `byte_count` zero bytes, which are never freed.

    Memory from `sbrk` is zero without being written, unlike that from `malloc`, so it stays uncommitted.
    """
    address: int = ctypes.CDLL(None).sbrk(byte_count + _ALIGNMENT_BYTES)
    if not 0 < address < _MAX_VIEW_BYTES - byte_count:
        raise MemoryError
    return address + -address % _ALIGNMENT_BYTES


CONTEXT_ACCESSOR = ContextAccessor(_reserve_zeroed_memory(layout.SIZE), has_relocatable_arrays=True)


def compile_binary(binary: bytes) -> Executable:
    """Compile the WebAssembly module `binary`, which any runtime can instantiate."""
    # `new` is how Pyodide calls a JavaScript constructor.
    executable: Executable = WebAssembly.Module.new(to_js(binary))
    return executable


class WasmRuntime:
    """One run's use of the shared layout, and the buffers that it has allocated."""

    # A weak reference to the runtime that uses the layout now.
    _get_active_runtime: ClassVar[Callable[[], WasmRuntime | None]] = lambda: None

    def __init__(self, state: State) -> None:
        """Take over the layout for the run with `state`."""
        if previous_runtime := WasmRuntime._get_active_runtime():
            previous_runtime._evict_pages()
        WasmRuntime._get_active_runtime = weakref.ref(self)
        self.is_evicted = False
        self._get_guest_memory = weakref.ref(state.memory)
        self._allocations: list[array[int]] = []
        buffer = (ctypes.c_ubyte * _MAX_VIEW_BYTES).from_address(0)
        # This reference keeps the allocations alive as long as any view of them.
        buffer.owner = self._allocations  # type: ignore[attr-defined]
        self.linear_memory = memoryview(buffer).cast("B")
        self.layout_view = self.linear_memory[CONTEXT_ACCESSOR.base_address :][: layout.SIZE]
        # The entry map may still refer to the function table of an earlier run.
        ctypes.memset(CONTEXT_ACCESSOR.base_address + layout.ENTRY_MAP, 0, 2 * layout.ENTRY_MAP_SIZE)

    def allocate_bytes(self, byte_count: int) -> int:
        """Allocate `byte_count` bytes, a multiple of 8, and return their linear address."""
        allocation = array("q", [0]) * (byte_count // _ALIGNMENT_BYTES)
        self._allocations.append(allocation)
        address = allocation.buffer_info()[0]
        if address + byte_count > _MAX_VIEW_BYTES:
            raise MemoryError
        return address

    def get_array_address(self, storage: ArrayStorage) -> int:
        """Return the linear address of the first element of `storage`. It may change when the array grows."""
        elements = storage.pack_elements()
        assert isinstance(elements, array)
        return elements.buffer_info()[0]

    def instantiate_dispatcher(self, executable: Executable) -> tuple[Callable[[], object], Table]:
        """Link the dispatcher's `executable` to the only memory, and return its entry point and table."""
        exports = WebAssembly.Instance.new(executable, to_js({"host": {"memory": emscripten.memory}})).exports
        return exports.run, exports.table

    def instantiate_module(self, executable: Executable, table: Table) -> None:
        """Link `executable` to the only memory, which stores its functions in `table`."""
        WebAssembly.Instance.new(executable, to_js({"host": {"memory": emscripten.memory, "table": table}}))

    def _evict_pages(self) -> None:
        """Move the guest memory of this runtime's run back to Python, and release the layout."""
        memory = self._get_guest_memory()
        if memory is not None:
            memory.move_to(None)
        self._allocations.clear()
        self.is_evicted = True
