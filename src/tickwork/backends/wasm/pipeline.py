"""The optimization pipeline: `PASSES` lists the passes, which transform a `CompilationRegion` in place.

Most of them apply a function of the package `passes` to the region. The optimizations that depend on the
final loop structure happen later, during emission: unrolling, loop predication and bounds check elimination.
"""

from collections.abc import Callable, Container

from tickwork.analysis.calls import is_unconditional_call
from tickwork.backends.profile import ExecutionProfile
from tickwork.backends.wasm.blocks import build_basic_blocks
from tickwork.backends.wasm.call_sites import add_return_entries, convert_recursion_to_jumps, inline_calls
from tickwork.backends.wasm.region import CompilationRegion, CompilerInput, FunctionPlan
from tickwork.backends.wasm.region_prediction import predict_memory_region
from tickwork.ir.nodes import Branch, Const, Goto, IndirectJump, Step, Var
from tickwork.passes.call_sinking import sink_kernel_calls
from tickwork.passes.constant_propagation import propagate_constants, speculate_clean_shadow
from tickwork.passes.dead_flags import eliminate_dead_flag_writes
from tickwork.passes.if_conversion import Hammock, find_hammock
from tickwork.passes.peepholes import convert_masks_to_selects, fuse_comparisons

# Constant propagation takes time proportional to steps times constants. Above this, it assumes fewer.
_MAX_PROPAGATION_COST = 400_000
# The cost of the selects at the end of a hammock, in steps.
_HAMMOCK_OVERHEAD = 3
# A branch stays if-converted down to this share of the rate that converts it. Sampled rates fluctuate, and
# without this hysteresis one near the threshold would cause a recompilation after each sample.
_HYSTERESIS_FACTOR = 0.75


def remove_dead_flag_writes(region: CompilationRegion) -> None:
    """Remove the flag writes in `region` that no successor reads. This pass must be the first."""
    region.steps = {
        address: eliminate_dead_flag_writes(region.inputs.code, address) for address in region.steps
    }


def substitute_variants(region: CompilationRegion) -> None:
    """Replace each specialized step of `region` by the variant that the profile prefers, if there is one."""
    if variants := region.inputs.profile.preferred_variants:
        for address, step in region.steps.items():
            if step.select_variant and (variant := variants.get(region.get_origin(address))):
                region.steps[address] = variant.copy_to(address, step.terminator)


def speculate_shadows(region: CompilationRegion) -> None:
    """Assume that the loads of `region` read initialized memory, so that shadows become constants."""
    if not region.inputs.code.has_shadow_memory:
        return
    for address, step in region.steps.items():
        if region.get_origin(address) not in region.inputs.unspeculated_loads:
            region.steps[address] = speculate_clean_shadow(step)
            if region.steps[address] is not step:
                region.speculated_loads.add(region.get_origin(address))


def speculate_constants(region: CompilationRegion) -> None:
    """Propagate constants through `region`, starting from the current values of some of its variables."""
    inputs = region.inputs
    plan = region.plan
    calls = list(filter(is_unconditional_call, region.steps.values()))
    candidates = set[Var]().union(*(step.get_read_variables() for step in region.steps.values()))
    candidates.update([variable for step in region.steps.values() for variable, _ in step.writes])
    # Only code that neither calls nor is called can expect every variable to keep its value.
    if plan.entries or calls or len(candidates) * len(region.steps) > _MAX_PROPAGATION_COST:
        candidates &= inputs.invariant_variables
    entry_constants = {
        variable: Const(int(inputs.variable_values[variable]), variable.type)
        for variable in candidates - plan.unspeculated_variables - region.excluded_variables
        if variable in inputs.variable_values and not variable.transient
    }
    # A loop summary may be applied on any edge into its loop header.
    clobbered_variables: dict[int, set[Var]] = {}
    for summary in region.loop_summaries:
        clobbered_variables.setdefault(summary.header, set()).update(
            variable for variable, _ in summary.writes
        )
    region.propagation = propagate_constants(
        region.steps,
        region.successors,
        sorted(plan.entries) or [inputs.entry_address],
        entry_constants,
        clobbered_variables,
        region.excluded_variables,
    )
    region.steps = region.propagation.steps


def resolve_constant_jumps(region: CompilationRegion) -> None:
    """Replace each jump of `region` whose target is constant by a goto, and remove the unreachable clones."""
    for address, step in region.steps.items():
        match step.terminator:
            case IndirectJump(Const(target)) if step.return_address is not None:
                region.steps[address] = step._replace(terminator=Goto(target))
                continue
            case IndirectJump(Const(target)):
                targets = [node for node in region.successors[address] if region.get_origin(node) == target]
            case Branch(Const(is_taken), taken, not_taken, has_conditional_writes=False):
                targets = [taken if is_taken else not_taken]
            case _:
                continue
        if targets:
            region.steps[address] = step._replace(
                terminator=Goto(targets[0]), return_address=None, is_return=False
            )
            region.successors[address] = (targets[0],)
    reachable = {
        target
        for address in region.plan.addresses
        for target in region.successors[address]
        if target in region.origins
    }
    worklist = list(reachable)
    while worklist:
        for target in region.successors[worklist.pop()]:
            if target in region.origins and target not in reachable:
                reachable.add(target)
                worklist.append(target)
    for address in region.origins.keys() - reachable:
        del region.steps[address]


def remove_unsupported_steps(region: CompilationRegion) -> None:
    """Remove the steps of `region` that only Python can execute. An edge to one becomes a side exit."""
    supported_steps = {}
    for address, step in region.steps.items():
        if step.needs_python():
            continue
        if (
            excluded_uses := region.excluded_variables
            and region.excluded_variables & step.get_used_variables()
        ):
            region.excluded_uses |= excluded_uses
        else:
            supported_steps[address] = step
    region.steps = supported_steps


def assign_memory_regions(region: CompilationRegion) -> None:
    """Choose how each memory access of `region` is translated: by the profile, or else by a heuristic."""
    profiled_regions = region.inputs.profile.memory_regions
    region.memory_regions = {
        address: profiled_regions[origin]
        if (origin := region.get_origin(address)) in profiled_regions
        else predict_memory_region(step, region.inputs)
        for address, step in region.steps.items()
        if step.uses_memory()
    }


def speculate_monomorphic_accesses(region: CompilationRegion) -> None:
    """Assume that each access of `region` that the profile has seen in only one memory region stays there."""
    profile = region.inputs.profile
    if not region.plan.has_missed_region:
        region.monomorphic_accesses = {
            address
            for address in region.memory_regions
            if (origin := region.get_origin(address)) in profile.memory_regions
            and origin not in profile.polymorphic_accesses
        }


def convert_hammocks(region: CompilationRegion) -> None:
    """Choose the branches of `region` to if-convert."""
    region.hammocks = find_profitable_hammocks(region, region.inputs.profile, region.plan.converted_branches)


def form_basic_blocks(region: CompilationRegion) -> None:
    """Group the steps of `region` into basic blocks. Later passes work on the blocks."""
    leaders = region.required_entries | {summary.header for summary in region.loop_summaries}
    region.blocks = build_basic_blocks(
        region.steps, region.successors, region.hammocks, leaders, _estimate_edge_counts(region)
    )


def _estimate_edge_counts(region: CompilationRegion) -> dict[tuple[int, int], int]:
    """Return the count of each edge of `region`. That of a call is the count of its return."""
    profiled_counts = region.inputs.profile.edge_counts
    get_origin = region.get_origin

    def count_calls(origin: int) -> int:
        callees = region.inputs.code.get_step(origin).targets or region.inputs.flow.jump_targets.get(
            origin, ()
        )
        return sum(profiled_counts.get((origin, callee), 0) for callee in callees)

    edge_counts = {}
    for address, step in region.steps.items():
        origin = get_origin(address)
        share = region.clone_shares.get(address, 1)
        for target in region.successors[address]:
            if is_unconditional_call(step):
                count = count_calls(origin)
            elif address in region.inlined_calls and get_origin(target) == origin:
                # This step tests the target of an inlined indirect call.
                count = profiled_counts.get((origin, region.inlined_calls[address].callee), 0)
                if target != step.targets[0]:
                    count = count_calls(origin) - count
            else:
                count = profiled_counts.get((origin, get_origin(target)), 0)
            edge_counts[address, target] = round(count * share)
    return edge_counts


def sink_calls_onto_edges(region: CompilationRegion) -> None:
    """Move the last kernel calls of each branch of `region` onto its edges, where its outcome is known."""
    for address, block in region.blocks.items():
        last_step, edge_calls = sink_kernel_calls(block.steps[-1])
        if edge_calls and not block.hammock:
            region.blocks[address] = block._replace(
                steps=[*block.steps[:-1], last_step], edge_calls=edge_calls
            )


def apply_peepholes(region: CompilationRegion) -> None:
    """Apply the peephole optimizations to each basic block of `region`."""
    region.blocks = {
        address: block._replace(steps=fuse_comparisons(convert_masks_to_selects(block.steps)))
        for address, block in region.blocks.items()
    }


PASSES: tuple[Callable[[CompilationRegion], None], ...] = (
    remove_dead_flag_writes,
    inline_calls,
    convert_recursion_to_jumps,
    substitute_variants,
    speculate_shadows,
    speculate_constants,
    resolve_constant_jumps,
    add_return_entries,
    remove_unsupported_steps,
    assign_memory_regions,
    speculate_monomorphic_accesses,
    convert_hammocks,
    form_basic_blocks,
    sink_calls_onto_edges,
    apply_peepholes,
)


def build_optimized_region(inputs: CompilerInput, plan: FunctionPlan) -> CompilationRegion:
    """Run all passes on the steps of `inputs` that `plan` lists. `module.compile_module` takes the result."""
    region = CompilationRegion(inputs, plan)
    for run_pass in PASSES:
        run_pass(region)
    return region


def find_profitable_hammocks(
    region: CompilationRegion, profile: ExecutionProfile, converted_branches: Container[int]
) -> dict[int, Hammock]:
    """Return the hammocks of `region`, by address, whose misprediction rate in `profile` is high.

    The threshold is lower for the guest addresses in `converted_branches`.
    """

    def can_speculate_access(step: Step) -> bool:
        return region.memory_regions[step.address] is not None

    hammocks = {}
    for address, step in region.steps.items():
        if type(step.terminator) is not Branch:
            continue
        origin = region.get_origin(address)
        misprediction_rate = profile.misprediction_rates.get(origin)
        if misprediction_rate is None:
            continue
        rate_per_step = region.inputs.min_mispredictions_per_step
        if origin in converted_branches:
            rate_per_step *= _HYSTERESIS_FACTOR
        if misprediction_rate < rate_per_step:
            continue
        hammock = find_hammock(step, region.steps, can_speculate_access)
        # Leaving the program reports the last step that was executed, which a hammock does not track.
        if hammock is None or hammock.join_address not in region.successors:
            continue
        if misprediction_rate >= rate_per_step * (hammock.weight + _HAMMOCK_OVERHEAD):
            hammocks[address] = hammock
    return hammocks
