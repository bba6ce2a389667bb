"""The native tier: runs compiled code on the state of a run.

Variables and stream positions are copied to and from the VM context around each call. Guest memory and
arrays are shared in place. Other modules import this one on first use, because it imports wasmtime.
"""

__lazy_modules__ = ["tickwork.engine.native_byte_memory", "tickwork.runtime.byte_memory"]

import sys
from collections.abc import Callable

from tickwork.backends.wasm import layout
from tickwork.backends.wasm.layout import ContextField
from tickwork.backends.wasm.linkage import ExitReason
from tickwork.engine.linker import Linker
from tickwork.engine.native_byte_memory import NativeByteMemory
from tickwork.engine.native_code import NativeCode
from tickwork.engine.native_memory import NativeMemory, NativeWordMemory
from tickwork.engine.native_streams import NativeStreams
from tickwork.ir.operations import INT, to_word
from tickwork.runtime.byte_memory import ByteMemory
from tickwork.runtime.memory import Memory
from tickwork.runtime.state import State

if sys.platform == "emscripten":
    from tickwork.engine.browser_runtime import CONTEXT_ACCESSOR, WasmRuntime
else:
    from tickwork.engine.wasmtime_runtime import CONTEXT_ACCESSOR, WasmRuntime


class NativeTier:
    """The WebAssembly runtime of the run with `state`, into which that run's guest memory is moved."""

    def __init__(self, state: State) -> None:
        self._state = state
        self._arrays = state.arrays
        self._create_runtime()

    def _create_runtime(self) -> None:
        """Create a WebAssembly runtime, and move the guest memory into it."""
        self._runtime = WasmRuntime(self._state)
        self._context = self._runtime.layout_view.cast("q")
        # The 32-bit fields and variables of the VM context have the even indices of this view.
        self._context_words = self._runtime.layout_view.cast("i")
        self._linker = Linker(self._runtime)
        self._linked_code: NativeCode | None = None
        self._streams = NativeStreams(self._state, self._runtime.layout_view)
        memory = self._state.memory
        self._memory: NativeMemory
        if isinstance(memory, Memory):
            self._memory = NativeWordMemory(memory, self._runtime, CONTEXT_ACCESSOR)
        else:
            assert isinstance(memory, ByteMemory)
            self._memory = NativeByteMemory(memory, self._runtime, CONTEXT_ACCESSOR)

    def clamp_fuel(self, native: NativeCode, fuel: int) -> int:
        """Return how much of `fuel` `native` may get. Half of the step budget is reserved for its skips."""
        budget = self._state.clamp_to_budget(layout.MAX_SKIPPED_STEPS) - native.max_overrun
        return min(fuel, layout.MAX_FUEL, (budget + 1) // 2 if native.has_loop_summaries else budget)

    def run_module(self, native: NativeCode, fuel: int) -> int:
        """Run `native` with `fuel` from `clamp_fuel`, and return the fuel spent. `can_enter` must hold."""
        if self._runtime.is_evicted:
            self._create_runtime()
        if native is not self._linked_code:
            self._link_code(native)
        state = self._state
        context = self._context
        budget = state.clamp_to_budget(layout.MAX_SKIPPED_STEPS) - native.max_overrun
        self._write_context(native)
        self._memory.prepare_call(native.context.byte_memory)
        context[ContextField.FUEL] = fuel
        context[ContextField.SKIP_BUDGET] = budget - fuel

        self._run_dispatcher()

        remaining_fuel = context[ContextField.FUEL]
        state.steps += budget - context[ContextField.SKIP_BUDGET] - remaining_fuel
        self._read_context(native)
        self._handle_exit(native, remaining_fuel)
        return fuel - remaining_fuel

    def get_exit_slot(self, native: NativeCode) -> int | None:
        """Return the slot of the function of `native` in which the last call of `run_module` has ended."""
        if self._context[ContextField.EXIT_REASON] == ExitReason.DEOPTIMIZATION:
            # The step may have been inlined there.
            return self._context[ContextField.EXIT_SLOT]
        return native.step_slots.get(self._state.address)

    def _link_code(self, native: NativeCode) -> None:
        """Install the functions of `native`, and list where the VM context has its variables."""
        self._run_dispatcher: Callable[[], object] = self._linker.link_code(native)
        self._linked_code = native
        first_field = ContextField.VARIABLES.value
        self._used_fields = [
            (variable.slot, first_field + variable.slot) for variable in native.used_variables
        ]
        self._written_fields = [
            (variable.slot, self._context, first_field + variable.slot)
            if variable.type is INT
            else (variable.slot, self._context_words, 2 * (first_field + variable.slot))
            for variable in native.written_variables
        ]

    def _handle_exit(self, native: NativeCode, remaining_fuel: int) -> None:
        """Record the assumption of `native` that has failed, if any. It has exited with `remaining_fuel`."""
        state = self._state
        context = self._context
        reason = context[ContextField.EXIT_REASON]
        slot = context[ContextField.EXIT_SLOT]
        if reason == ExitReason.DEOPTIMIZATION:
            state.previous_address = None
        if (miss_address := context[ContextField.REGION_MISS_ADDRESS]) >= 0:
            function = native.functions[slot]
            self._memory.handle_region_miss(function, state.address, to_word(miss_address))
            if function.region_misses:
                native.mark_stale(slot, "an access left its memory region")
        elif remaining_fuel < 0:
            self._memory.finish_slice(native.tlb_offsets)
        elif reason == ExitReason.FAILED_ASSUMPTION:
            function = native.functions[slot]
            for address in (state.address, *function.region.list_clones(state.address)):
                native.record_failed_assumptions(
                    slot, state.address, function.find_failed_assumptions(address, state.values)
                )
        elif reason == ExitReason.DEOPTIMIZATION and context[ContextField.PAGE_FAULT_ADDRESS] < 0:
            function = native.functions[slot]
            if state.address in function.region.speculated_loads:
                function.failed_shadow_guards.add(state.address)
                native.mark_stale(slot, "a shadow guard failed")

    def _write_context(self, native: NativeCode) -> None:
        """Copy the parts of the state that `native` uses into the VM context."""
        state = self._state
        context = self._context
        values = state.values
        for slot, field in self._used_fields:
            context[field] = values[slot]
        for array in self._arrays:
            address = to_word(self._runtime.get_array_address(array))
            # The high 32 bits are the array's linear address, and the low 32 bits its length.
            context[ContextField.VARIABLES + array.declaration.slot] = address << 32 | array.allocated_length
        self._streams.write_context()
        context[ContextField.REGION_MISS_ADDRESS] = -1
        context[ContextField.ADDRESS] = state.address

    def _read_context(self, native: NativeCode) -> None:
        """Copy what `native` has changed from the VM context into the state, and write its output."""
        state = self._state
        values = state.values
        for slot, view, index in self._written_fields:
            values[slot] = view[index]
        state.address = self._context_words[2 * ContextField.ADDRESS]
        last_address = self._context_words[2 * ContextField.LAST_ADDRESS]
        state.previous_address = None if last_address < 0 else last_address
        self._streams.read_context(native.templates)
