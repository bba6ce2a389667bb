"""Assembles a module from optimized regions, each of which becomes one function.

Instantiating the module stores its functions in the function table that it imports from the `dispatcher`.
"""

from collections.abc import Mapping
from typing import NamedTuple

from tickwork.backends.wasm.encoding import FunctionBody, encode_module
from tickwork.backends.wasm.floats.variables import choose_representations
from tickwork.backends.wasm.function import FunctionEmitter
from tickwork.backends.wasm.linkage import TABLE_SLOT_COUNT
from tickwork.backends.wasm.operations import can_share_quotients
from tickwork.backends.wasm.region import CompilationRegion
from tickwork.backends.wasm.steps import ModuleContext
from tickwork.ir.nodes import Var


class FunctionInterface(NamedTuple):
    """What the engine must know to run a function."""

    # The guest addresses at which it can start.
    entries: frozenset[int]
    # An upper bound on how far the fuel can fall below 0.
    max_overrun: int
    # The variables that must be copied into the VM context before a call, and out of it afterwards.
    used_variables: frozenset[Var]
    written_variables: frozenset[Var]


def compile_module(
    regions: Mapping[int, CompilationRegion], context: ModuleContext
) -> tuple[bytes, dict[int, FunctionInterface]]:
    """Return the binary of a module with `regions`, and their interfaces. Both are keyed by table slot.

    `context` is completed for each function, and receives the output templates and checks that they use.
    """
    bodies: list[FunctionBody] = []
    interfaces = {}
    for slot, region in regions.items():
        function_context = context._replace(
            memory_regions=region.memory_regions,
            byte_memory=context.byte_memory
            and context.byte_memory._replace(monomorphic_steps=region.monomorphic_accesses),
            shares_quotients=can_share_quotients(region.steps.values()),
            float_representations=choose_representations(region.steps.values()),
        )
        emitter = FunctionEmitter(region, function_context, slot, function_index=len(bodies))
        emitter.emit_function()
        bodies.append(emitter.body)
        variables = emitter.variables
        # A type test emits no read. It relies on the engine's check that every used variable is an integer.
        read_variables = (step.get_read_variables() for step in region.steps.values())
        interfaces[slot] = FunctionInterface(
            frozenset(emitter.entries),
            emitter.max_overrun,
            frozenset(variables.used_variables.union(variables.written_variables, *read_variables)),
            frozenset(variables.written_variables),
        )
    return encode_module(bodies, list(regions), TABLE_SLOT_COUNT), interfaces
