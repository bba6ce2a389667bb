"""The compiled functions of a program. Other modules import this one on first use, because it needs wasmtime.

Each compilation adds one module, whose functions are new or replace earlier ones. The result is a new
`NativeCode`, so a run in another thread can continue with the previous one.
"""

import sys
from collections.abc import Collection, Mapping, Sequence
from functools import cache, cached_property
from itertools import filterfalse

from tickwork.backends.profile import MIN_EDGE_SAMPLES, ExecutionProfile
from tickwork.backends.wasm import layout
from tickwork.backends.wasm.byte_memory import ByteMemoryPlan
from tickwork.backends.wasm.call_sites import has_new_inlining_candidate
from tickwork.backends.wasm.linkage import TABLE_SLOT_COUNT
from tickwork.backends.wasm.module import FunctionInterface, compile_module
from tickwork.backends.wasm.pipeline import build_optimized_region, find_profitable_hammocks
from tickwork.backends.wasm.region import CompilationRegion, CompilerInput, FunctionPlan
from tickwork.backends.wasm.region_prediction import plan_byte_memory
from tickwork.backends.wasm.steps import ModuleContext
from tickwork.backends.wasm.trip_counts import LoopEdges, find_short_loops, has_long_loop
from tickwork.ir.nodes import Var
from tickwork.ir.operations import INT, fits_i64
from tickwork.runtime.guest_memory import MemoryRegion
from tickwork.runtime.paging import get_bytes_per_word
from tickwork.runtime.state import State

if sys.platform == "emscripten":
    from tickwork.engine.browser_runtime import CONTEXT_ACCESSOR, compile_binary
else:
    from tickwork.engine.wasmtime_runtime import CONTEXT_ACCESSOR, compile_binary

# A function is stale if more than this share of its edges were not in the profile that it was compiled for.
_MAX_NEW_EDGE_SHARE = 0.1


class NativeModule:
    """The machine code for `binary`, which stores its functions in the table `slots`."""

    def __init__(self, binary: bytes, slots: Collection[int]) -> None:
        self.executable = compile_binary(binary)
        self.slots = slots


class NativeFunction:
    """The function of `module` that is compiled from `region`, and the ways in which it has failed."""

    def __init__(
        self,
        region: CompilationRegion,
        interface: FunctionInterface,
        module: NativeModule,
        byte_memory: ByteMemoryPlan | None,
    ) -> None:
        """`interface` tells how to run it, and `byte_memory` which regions its accesses try."""
        self.region = region
        self.interface = interface
        self.module = module
        monomorphic_steps = set(map(region.get_origin, region.monomorphic_accesses))
        self.byte_memory = byte_memory and byte_memory._replace(monomorphic_steps=monomorphic_steps)
        addresses = region.plan.addresses
        # The steps that belong to it, and to no other function.
        self.addresses = addresses - region.plan.copied_addresses
        self._inlined_addresses = set(region.origins.values())
        self.memory_regions = {
            region.get_origin(address): expected for address, expected in region.memory_regions.items()
        }
        self.converted_branches = set(map(region.get_origin, region.hammocks))
        # The steps that may continue in another function, other than by a call.
        self.boundary_steps = [
            step
            for step in map(region.inputs.code.get_step, addresses)
            if not step.targets or not addresses.issuperset(region.inputs.flow.predict_successors(step))
        ]
        self._get_assumptions = cache(region.propagation.get_assumptions)

        # Why a new function would be faster although this one does not exit, and the work done in it since.
        self.slow_reason = "it continues another function" if region.plan.is_fragment else None
        self.slow_work = 0
        # Why it should be replaced. Each reason is a key.
        self.stale_reasons: dict[str, None] = {}
        # The variables that did not have the value that the function speculates on.
        self.failed_constant_guards: set[Var] = set()
        # The entries at which a constant has failed that the function itself assigns on every known path.
        self.failed_entries: set[int] = set()
        # The addresses of the loads that speculated on a clean shadow, and deoptimized.
        self.failed_shadow_guards: set[int] = set()
        # For each step that accessed memory outside its expected region: the region it accessed, if any.
        self.region_misses: dict[int, MemoryRegion | None] = {}

    def has_step(self, address: int) -> bool:
        """Return whether the step at `address` belongs to this function, or is inlined into it."""
        return address in self.addresses or address in self._inlined_addresses

    def find_failed_assumptions(self, address: int, values: Sequence[object]) -> list[Var]:
        """Return the variables whose `values` differ from the constants that are assumed at `address`."""
        assumptions = self._get_assumptions(address)
        return [variable for variable, value in assumptions.items() if values[variable.slot] != value]

    def matches_profile(self, profile: ExecutionProfile) -> bool:
        """Return whether `profile` calls for the same optimizations, and has few edges that are new."""
        region = self.region
        if has_new_inlining_candidate(region, profile) or has_long_loop(
            self._short_loops, profile.edge_counts
        ):
            return False
        if (
            find_profitable_hammocks(region, profile, self.converted_branches).keys()
            != region.hammocks.keys()
        ):
            return False
        old_counts = region.inputs.profile.edge_counts
        counts = {edge: profile.edge_counts.get(edge, 0) for edge in self._static_edges}
        new_edge_count = sum(
            count
            for edge, count in counts.items()
            if (old_count := old_counts.get(edge, 0)) < MIN_EDGE_SAMPLES and 2 * old_count < count
        )
        return new_edge_count <= _MAX_NEW_EDGE_SHARE * sum(counts.values())

    @cached_property
    def _short_loops(self) -> list[LoopEdges]:
        return find_short_loops(self.region)

    @cached_property
    def _static_edges(self) -> list[tuple[int, int]]:
        """The source and target address of each edge from its steps, except those of indirect jumps."""
        get_step = self.region.inputs.code.get_step
        return [(source, target) for source in self.addresses for target in get_step(source).targets]


class NativeCode:
    """The current `functions` of a program, by table slot. The runs of the program share it."""

    def __init__(
        self,
        functions: Mapping[int, NativeFunction],
        context: ModuleContext,
        previous: NativeCode | None,
    ) -> None:
        """`context` has the templates and checks that the functions use. This code succeeds `previous`."""
        self.functions = functions
        self.context = context
        # Identifies this code and all of its successors, which can share a function table.
        self.lineage: _Lineage = previous.lineage if previous else _Lineage()
        # The slot of the function that has each step, and of the one that can start at each entry.
        self.step_slots: dict[int, int] = {}
        self.entry_slots: dict[int, int] = {}
        for slot, function in functions.items():
            self.step_slots |= dict.fromkeys(function.addresses, slot)
            self.entry_slots |= dict.fromkeys(function.interface.entries, slot)
        interfaces = [function.interface for function in functions.values()]
        regions = [function.region for function in functions.values()]
        self.max_overrun = max((interface.max_overrun for interface in interfaces), default=0)
        self.used_variables = set[Var]().union(*(interface.used_variables for interface in interfaces))
        self.written_variables = set[Var]().union(*(interface.written_variables for interface in interfaces))
        self.has_loop_summaries = any(region.loop_summaries for region in regions)
        # The guest addresses of the inlined calls.
        self._inlined_calls = {address for region in regions for address in region.inlined_calls}
        self.has_hammocks = any(region.hammocks for region in regions)
        self.tlb_offsets = {
            layout.get_tlb_offset(address) for region in regions for address in region.paged_accesses
        }
        # The templates that the records in the output buffer refer to by index.
        self.templates = list(context.template_indices)
        self._integer_slots = [variable.slot for variable in self.used_variables if variable.type is INT]
        # The functions that have a reason in `stale_reasons`, by slot.
        self.stale_functions = {
            slot: function for slot, function in functions.items() if function.stale_reasons
        }

    def find_function(self, address: int) -> NativeFunction | None:
        """Return the function that has the step at `address`, if there is one."""
        slot = self.step_slots.get(address)
        return None if slot is None else self.functions[slot]

    def mark_stale(self, slot: int, reason: str) -> None:
        """Record that the function in `slot` should be replaced, for `reason`."""
        self.functions[slot].stale_reasons[reason] = None
        self.stale_functions[slot] = self.functions[slot]

    def can_enter(self, state: State) -> bool:
        """Return whether a function can start from `state`, and record any constant guard that fails."""
        slot = self.entry_slots.get(state.address)
        # The callee of an inlined call would return to an address that is not an entry.
        if slot is None or state.previous_address in self._inlined_calls:
            return False
        if failed_variables := self.functions[slot].find_failed_assumptions(state.address, state.values):
            self.record_failed_assumptions(slot, state.address, failed_variables)
            return False
        return all(map(fits_i64, map(state.values.__getitem__, self._integer_slots)))

    def record_failed_assumptions(self, slot: int, address: int, variables: Collection[Var]) -> None:
        """Record that `variables` lack the values that the function in `slot` assumes at `address`."""
        function = self.functions[slot]
        function.failed_constant_guards.update(variables)
        if not function.region.plan.unspeculated_variables.isdisjoint(variables):
            function.failed_entries.add(address)
        self.mark_stale(slot, "a constant guard failed")


class _Lineage:
    """An identity that can be the key of a weak dictionary."""


def compile_functions(
    inputs: CompilerInput,
    plans: Sequence[FunctionPlan],
    previous: NativeCode | None,
    replaced_slots: Collection[int],
) -> tuple[NativeCode, list[NativeFunction]]:
    """Compile `plans` with `inputs`, and return the resulting code and its new functions.

    The code keeps the functions of `previous` that are not in `replaced_slots`. Plans for which the function
    table has no room are ignored.
    """
    old_functions = previous.functions if previous else {}
    functions = {slot: function for slot, function in old_functions.items() if slot not in replaced_slots}
    free_slots = filterfalse(functions.__contains__, range(1, TABLE_SLOT_COUNT))
    regions = {
        slot: build_optimized_region(inputs, plan) for plan, slot in zip(plans, free_slots, strict=False)
    }
    context = _create_context(inputs, previous.context if previous else None)
    binary, interfaces = compile_module(regions, context)
    module = NativeModule(binary, list(regions))
    new_functions = {
        slot: NativeFunction(region, interfaces[slot], module, context.byte_memory)
        for slot, region in regions.items()
    }
    return NativeCode(functions | new_functions, context, previous), list(new_functions.values())


def _create_context(inputs: CompilerInput, previous: ModuleContext | None) -> ModuleContext:
    """Return the context for a module of `inputs`, which keeps the indices that `previous` has assigned."""
    byte_memory = plan_byte_memory(inputs)
    if byte_memory and previous and previous.byte_memory:
        byte_memory.shape_indices.update(previous.byte_memory.shape_indices)
    return ModuleContext(
        CONTEXT_ACCESSOR,
        get_bytes_per_word(inputs.code.has_shadow_memory),
        memory_regions={},
        template_indices=dict(previous.template_indices) if previous else {},
        byte_memory=byte_memory,
    )
