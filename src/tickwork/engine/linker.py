"""Installs compiled functions in the function table and the entry map of one run's WebAssembly runtime."""

import sys
from collections.abc import Callable, Mapping
from functools import cache
from weakref import WeakKeyDictionary

from tickwork.backends.wasm import layout
from tickwork.backends.wasm.dispatcher import compile_dispatcher
from tickwork.engine.native_code import NativeCode, NativeModule

if sys.platform == "emscripten":
    from tickwork.engine.browser_runtime import CONTEXT_ACCESSOR, Executable, WasmRuntime, compile_binary
else:
    from tickwork.engine.wasmtime_runtime import CONTEXT_ACCESSOR, Executable, WasmRuntime, compile_binary


@cache
def _get_dispatcher(bytes_per_word: int) -> Executable:
    """Return the dispatcher's module for guest words of `bytes_per_word`, which is compiled once."""
    return compile_binary(compile_dispatcher(CONTEXT_ACCESSOR, bytes_per_word))


class _FunctionTable:
    """An instance of the `dispatcher` in `runtime`, and the content of its table."""

    def __init__(self, runtime: WasmRuntime, dispatcher: Executable) -> None:
        self._runtime = runtime
        self.run_dispatcher, self._table = runtime.instantiate_dispatcher(dispatcher)
        self._modules_by_slot: dict[int, NativeModule] = {}

    def install_functions(self, native: NativeCode) -> None:
        """Instantiate the modules of `native` whose functions are not in the table."""
        # The functions are in the order of compilation. So a module that also writes the slots of its
        # replaced functions is instantiated before the modules that have reused those slots.
        for slot, function in native.functions.items():
            module = function.module
            if self._modules_by_slot.get(slot) is not module:
                self._runtime.instantiate_module(module.executable, self._table)
                self._modules_by_slot |= dict.fromkeys(module.slots, module)


class Linker:
    """Links code into `runtime`. Each variant of a program has its own table, but all share the entry map."""

    def __init__(self, runtime: WasmRuntime) -> None:
        self._runtime = runtime
        self._entry_map = runtime.layout_view[layout.ENTRY_MAP :][: 2 * layout.ENTRY_MAP_SIZE].cast("H")
        self._tables = WeakKeyDictionary[object, _FunctionTable]()
        self._entry_slots: Mapping[int, int] = {}

    def link_code(self, native: NativeCode) -> Callable[[], object]:
        """Make `native` the current code, and return the function that runs its dispatcher."""
        table = self._tables.get(native.lineage)
        if table is None:
            dispatcher = _get_dispatcher(native.context.bytes_per_word)
            table = self._tables[native.lineage] = _FunctionTable(self._runtime, dispatcher)
        table.install_functions(native)
        for address in self._entry_slots.keys() - native.entry_slots.keys():
            self._entry_map[address % layout.ENTRY_MAP_SIZE] = 0
        for address, slot in native.entry_slots.items() - self._entry_slots.items():
            self._entry_map[address % layout.ENTRY_MAP_SIZE] = slot
        self._entry_slots = native.entry_slots
        return table.run_dispatcher
