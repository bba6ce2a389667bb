"""The passes that decide how each call of a region is compiled: inlined, as a jump, or as a function call."""

from collections.abc import Collection
from functools import cache, partial
from heapq import heappop, heappush
from typing import NamedTuple

from tickwork.analysis.calls import is_unconditional_call
from tickwork.backends.profile import MIN_EDGE_SAMPLES, ExecutionProfile
from tickwork.backends.wasm.region import CompilationRegion, InlinedCall
from tickwork.ir.nodes import Goto, IndirectJump, Step
from tickwork.passes.dead_flags import eliminate_dead_flag_writes
from tickwork.passes.inlining import (
    InlinableProcedure,
    Inliner,
    can_test_target,
    find_base_case,
    find_inlinable_procedure,
)

# Cloning a step takes about as long as 20,000 calls. So only a procedure of this size is inlined at any call
# site. A larger one, or one with a loop, needs a site that the samples have found hot.
_MAX_TINY_STEPS = 12
# A hot indirect call is inlined if it has had at most this many targets.
_MAX_INLINED_TARGETS = 8
# Inlining may add this many steps for each step of the region, and as many as this many callees can have.
_MAX_GROWTH_FACTOR = 2
_MIN_BUDGET_CALLEES = 4
# This bounds the steps that the interpreter must execute to reach an entry.
_MAX_CLONES_BETWEEN_ENTRIES = 64
# A return compares its target with each local return address, so this bounds their number.
_MAX_LOCAL_CALLS = 4


class _Candidate(NamedTuple):
    """A call that can be inlined. The best one compares lowest."""

    steps_per_call: float
    address: int
    callee: InlinableProcedure
    # The share of the callee's executions that come from this call.
    share: float


def inline_calls(region: CompilationRegion) -> None:
    """Inline the small procedures that `region` calls, those with the most calls for each step first."""
    code = region.inputs.code
    inliner = Inliner(region.steps, region.successors, region.origins)
    finder = _CandidateFinder(region, region.inputs.profile)
    budget = _MAX_GROWTH_FACTOR * len(region.steps) + _MIN_BUDGET_CALLEES * region.inputs.max_inlined_steps
    candidates = sorted(filter(None, map(finder.find_candidate, region.steps.values())))
    while candidates:
        _, address, callee, share = heappop(candidates)
        if len(callee.addresses) > budget:
            continue
        budget -= len(callee.addresses)
        call = region.steps[address]
        assert call.return_address is not None
        callee_steps = [eliminate_dead_flag_writes(code, origin) for origin in callee.addresses]
        clone_addresses = inliner.inline_call(address, callee_steps)
        region.clone_shares |= dict.fromkeys(clone_addresses, share)
        region.inlined_calls[address] = InlinedCall(
            call.return_address, callee.addresses[0], len(clone_addresses)
        )
        new_calls = [
            step for step in map(region.steps.__getitem__, clone_addresses) if is_unconditional_call(step)
        ]
        # After an exit from the clones, the callee's own function runs, and returns through the dispatcher.
        if new_calls or callee.has_loop:
            region.return_entries.add(call.return_address)
        new_candidates = list(map(finder.find_candidate, new_calls))
        if isinstance(call.terminator, IndirectJump):
            remaining_call = region.steps[region.steps[address].targets[1]]
            new_candidates.append(finder.find_candidate(remaining_call))
        for candidate in filter(None, new_candidates):
            heappush(candidates, candidate)


def has_new_inlining_candidate(region: CompilationRegion, profile: ExecutionProfile) -> bool:
    """Return whether the newer `profile` makes a call of the compiled `region` worth inlining."""
    calls = list(filter(is_unconditional_call, region.steps.values()))
    old_finder = _CandidateFinder(region, region.inputs.profile)
    new_finder = _CandidateFinder(region, profile)
    return any(
        new_finder.is_hot(call) and new_finder.find_candidate(call) and not old_finder.find_candidate(call)
        for call in calls
    )


class _CandidateFinder:
    """Finds the calls of `region` that are worth inlining according to `profile`."""

    def __init__(self, region: CompilationRegion, profile: ExecutionProfile) -> None:
        self._region = region
        self._profile = profile
        self._find_procedure = cache(partial(find_inlinable_procedure, region.inputs.code))
        # A summary applies on the edges into its header, which a clone would bypass.
        self._summarized_headers = {summary.header for summary in region.inputs.loop_summaries}

    def is_hot(self, call: Step) -> bool:
        """Return whether the samples have often executed `call`."""
        sample_count = self._profile.sample_counts.get(self._region.get_origin(call.address), 0)
        return sample_count * self._region.clone_shares.get(call.address, 1) >= MIN_EDGE_SAMPLES

    def find_candidate(self, step: Step) -> _Candidate | None:
        """Return the candidate for `step`, or None if that is not a call to inline."""
        if not is_unconditional_call(step):
            return None
        candidates = (self._evaluate_callee(step, callee) for callee in self._predict_callees(step))
        return min(filter(None, candidates), default=None)

    def _evaluate_callee(self, call: Step, entry: int) -> _Candidate | None:
        """Return the candidate for `call` and its target `entry`, or None if that is not to be inlined."""
        region = self._region
        edge_counts = self._profile.edge_counts
        call_count = edge_counts.get((region.get_origin(call.address), entry), 0)
        if entry in region.plan.addresses or (not call_count and edge_counts):
            return None
        is_hot = self.is_hot(call)
        max_steps = region.inputs.max_inlined_steps
        callee = self._find_procedure(entry, max_steps if is_hot else min(max_steps, _MAX_TINY_STEPS))
        if callee is None or (callee.has_loop and not is_hot):
            return None
        if not self._summarized_headers.isdisjoint(callee.addresses):
            return None
        entry_step = region.inputs.code.get_step(entry)
        entry_count = sum(edge_counts.get((entry, target), 0) for target in entry_step.targets)
        share = region.clone_shares.get(call.address, 1)
        return _Candidate(
            len(callee.addresses) / (call_count * share + 1),
            call.address,
            callee,
            share * call_count / max(entry_count, call_count, 1),
        )

    def _predict_callees(self, call: Step) -> Collection[int]:
        """Return the target of `call`. If it has a few, return those that are not inlined yet."""
        if isinstance(call.terminator, Goto):
            return (call.terminator.target,)
        region = self._region
        origin = region.get_origin(call.address)
        targets = set(region.inputs.flow.jump_targets.get(origin, ()))
        if len(targets) > (_MAX_INLINED_TARGETS if self.is_hot(call) else 1) or not can_test_target(call):
            return ()
        return targets - {
            inlined.callee
            for address, inlined in region.inlined_calls.items()
            if region.get_origin(address) == origin and inlined.return_address == call.return_address
        }


def convert_recursion_to_jumps(region: CompilationRegion) -> None:
    """Compile the calls within `region` as jumps if there are few, and inline a short base case."""
    calls = [
        step
        for step in region.steps.values()
        if is_unconditional_call(step)
        and isinstance(step.terminator, Goto)
        and step.terminator.target in region.steps
    ]
    if not 0 < len(calls) <= _MAX_LOCAL_CALLS:
        return
    return_addresses = {address for call in calls for address in region.successors[call.address]}
    inliner = Inliner(region.steps, region.successors, region.origins)
    guest_steps = {address: region.steps[address] for address in region.plan.addresses}
    for call in calls:
        if base_case := find_base_case(guest_steps, call.targets[0], _MAX_TINY_STEPS):
            clone_addresses = inliner.inline_call(
                call.address, [guest_steps[address] for address in base_case]
            )
            region.clone_shares |= dict.fromkeys(clone_addresses, 1 / len(calls))
        else:
            region.steps[call.address] = call._replace(return_address=None)
            region.successors[call.address] = call.targets
    for address in region.plan.addresses:
        step = region.steps[address]
        if step.is_return and isinstance(step.terminator, IndirectJump):
            region.successors[address] = tuple(sorted(return_addresses.union(region.successors[address])))
    region.return_entries |= return_addresses


def add_return_entries(region: CompilationRegion) -> None:
    """Make the return address of each call of `region` an entry, and those of some inlined calls."""
    clone_count = 0
    for _, call in sorted(region.inlined_calls.items()):
        clone_count += call.step_count
        if clone_count >= _MAX_CLONES_BETWEEN_ENTRIES:
            region.return_entries.add(call.return_address)
            clone_count = 0
    for step in region.steps.values():
        if is_unconditional_call(step):
            region.return_entries.update(region.successors[step.address])
