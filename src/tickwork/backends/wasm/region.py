"""The input of a compilation, and the state of one function that the passes of the `pipeline` transform."""

from collections.abc import Mapping, Sequence, Set
from typing import NamedTuple

from tickwork.analysis.control_flow import ObservedFlow
from tickwork.backends.profile import ExecutionProfile
from tickwork.backends.wasm import layout
from tickwork.backends.wasm.blocks import BasicBlock
from tickwork.ir.loop_summary import LoopSummary
from tickwork.ir.nodes import Code, Var
from tickwork.passes.constant_propagation import PropagationResult
from tickwork.passes.if_conversion import Hammock
from tickwork.runtime.guest_memory import MemoryRegion


class CompilerInput(NamedTuple):
    """What all functions of a module are compiled from. Equal inputs and plans give equal modules."""

    code: Code
    # The address of the next step, and the current value of each variable that fits in 64 bits. Both seed
    # speculation. A module outlives its run, so the input must not refer to the run's other objects.
    entry_address: int
    variable_values: Mapping[Var, int]
    # The variables that are expected to have their current values in every procedure.
    invariant_variables: Set[Var]
    # The maximum number of pages in the top direct-mapped region.
    max_top_region_pages: int
    flow: ObservedFlow
    loop_summaries: Sequence[LoopSummary]
    profile: ExecutionProfile
    # The variables whose values are objects or exceed 64 bits. The steps that use them are left to Python.
    boxed_variables: Set[Var]
    # The addresses of the loads whose shadow must not be assumed clean.
    unspeculated_loads: Set[int]
    # The misprediction rate at which if-conversion pays for one step of a hammock. Infinity disables it.
    min_mispredictions_per_step: float
    # The size of the largest procedure that is inlined.
    max_inlined_steps: int


class FunctionPlan(NamedTuple):
    """The steps of one function, and what was learned from the functions that it replaces."""

    addresses: frozenset[int]
    # The addresses at which other functions call it or jump into it.
    entries: Set[int]
    # Those of `addresses` that are copies of another function's steps. The function has no entry at them.
    copied_addresses: Set[int] = frozenset()
    # Whether it continues a function that was too large to be compiled again for these steps.
    is_fragment: bool = False
    # The variables that must not be assumed to keep their current values.
    unspeculated_variables: Set[Var] = frozenset()
    # The addresses of the branches that were if-converted.
    converted_branches: Set[int] = frozenset()
    # The number of times that its steps were compiled again without any new step.
    generation: int = 0
    # Whether its accesses have repeatedly left their expected regions, so that each must try the others too.
    has_missed_region: bool = False


class InlinedCall(NamedTuple):
    """A call that continues in `step_count` clones of the procedure at `callee`, then at `return_address`."""

    return_address: int
    callee: int
    step_count: int


class CompilationRegion:
    """The steps of one function, their control-flow graph, and the results of the passes."""

    def __init__(self, inputs: CompilerInput, plan: FunctionPlan) -> None:
        """Start with the steps of `inputs` that `plan` lists."""
        code = inputs.code
        self.inputs = inputs
        self.plan = plan
        self.steps = {address: code.get_step(address) for address in sorted(plan.addresses)}
        # The CFG. A step that a pass removes from `steps` keeps its entry here.
        self.successors = {
            address: inputs.flow.predict_successors(step) for address, step in self.steps.items()
        }
        # The variables that native code cannot hold: boxed ones, and those that do not fit in the layout.
        self.excluded_variables = {*inputs.boxed_variables, *code.variables[layout.MAX_VARIABLES :]}
        addresses = set(plan.addresses).union(*self.successors.values())
        self.loop_summaries = [
            summary
            for summary in inputs.loop_summaries
            if summary.header in addresses and self.excluded_variables.isdisjoint(summary.variables)
        ]

        # The passes assign the remaining attributes.
        # The guest address of each step that inlining has cloned.
        self.origins: dict[int, int] = {}
        # The share of its origin's executions that each clone is expected to have.
        self.clone_shares: dict[int, float] = {}
        self.inlined_calls: dict[int, InlinedCall] = {}
        # The addresses that a return can reach through the dispatcher, after the host stack was discarded.
        self.return_entries: set[int] = set()
        # The guest addresses of the loads that deoptimize unless their shadow is clean.
        self.speculated_loads: set[int] = set()
        # The assumptions that must be checked when the function is entered, and after each call.
        self.propagation = PropagationResult({}, {}, set())
        # The excluded variables because of which a step was removed.
        self.excluded_uses: set[Var] = set()
        # For each step that accesses memory: its expected region, or None for none.
        self.memory_regions: dict[int, MemoryRegion | None] = {}
        # Those among them that are expected to access no other region.
        self.monomorphic_accesses: set[int] = set()
        self.hammocks: Mapping[int, Hammock] = {}
        self.blocks: dict[int, BasicBlock] = {}

    def get_origin(self, address: int) -> int:
        """Return the guest address of the step at `address`, which may be a clone."""
        return self.origins.get(address, address)

    def list_clones(self, origin: int) -> list[int]:
        """Return the addresses of the clones of the step at the guest address `origin`."""
        return [address for address, clone_origin in self.origins.items() if clone_origin == origin]

    @property
    def paged_accesses(self) -> set[int]:
        """The addresses of the steps that use the page table. Execution resumes at one after a page fault."""
        if self.inputs.code.address_space:
            return set()
        return {address for address, region in self.memory_regions.items() if region is None}

    @property
    def required_entries(self) -> set[int]:
        """The addresses at which the function must be able to start, besides its loop headers."""
        return {*self.plan.entries, *self.return_entries, *self.paged_accesses} - self.origins.keys()
