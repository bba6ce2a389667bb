"""Decides which functions to compile next. Compilation is incremental: an unaffected function is kept.

New hot steps form new functions. If they continue a small function, that one is compiled again with them. If
they continue a large one, they form a fragment, which copies its steps up to its next entries. A stale
function is compiled again together with its fragments. Each such task has a threshold, and is done when the
slower tiers have done that much work. The cheapest tasks come first.
"""

from collections.abc import Iterator, Mapping, Sequence, Set
from typing import NamedTuple

from tickwork.analysis.control_flow import ObservedFlow, select_region
from tickwork.backends.wasm.partitioning import group_by_procedure, partition_steps
from tickwork.backends.wasm.region import FunctionPlan
from tickwork.engine.native_code import NativeCode, NativeFunction
from tickwork.engine.tuning import Tuning
from tickwork.ir.nodes import Code, Var

# After this many recompilations that added no step, a function whose guard fails speculates on no constant.
_MAX_FAILED_GENERATIONS = 4
# New steps form a fragment if the functions that they continue are this many times as large.
_MIN_FRAGMENT_RATIO = 4


class CompilationTask(NamedTuple):
    """Compiles `new_addresses` together with the steps of the functions in `replaced_slots`."""

    new_addresses: Set[int]
    replaced_slots: Set[int]
    # The work after which it is due.
    threshold: int


def merge_tasks(tasks: Sequence[CompilationTask]) -> CompilationTask:
    """Return one task that does all of `tasks`."""
    return CompilationTask(
        set[int]().union(*(task.new_addresses for task in tasks)),
        set[int]().union(*(task.replaced_slots for task in tasks)),
        sum(task.threshold for task in tasks),
    )


class CompilationPlanner:
    """Plans the successor of `native`, which is None before the first compilation of `code`."""

    def __init__(self, code: Code, tuning: Tuning, native: NativeCode | None, flow: ObservedFlow) -> None:
        """`tuning` has the thresholds. `flow` is extended by the calls that are found."""
        self._code = code
        self._tuning = tuning
        self._functions: Mapping[int, NativeFunction] = native.functions if native else {}
        self._step_slots = native.step_slots if native else {}
        self._stale_slots = list(native.stale_functions) if native else []
        self.native = native
        self.flow = flow

    def list_tasks(
        self, hot_addresses: Set[int], max_cold_steps: int, follows_calls: bool
    ) -> list[CompilationTask]:
        """Return the tasks for the uncompiled `hot_addresses` and the stale functions, cheapest first.

        They include about `max_cold_steps` other steps. With `follows_calls`, those can be in any procedure.
        """
        new_addresses = select_region(
            self._code, hot_addresses, max_cold_steps, self.flow, self._step_slots, follows_calls
        )
        self.flow = self.flow.add_calls(map(self._code.get_step, new_addresses))
        # An existing function is one node, the complement of its slot.
        nodes = {*new_addresses, *(~slot for slot in self._functions)}
        tasks = []
        independent_addresses: set[int] = set()
        merged_slots: set[int] = set()
        for group in group_by_procedure(nodes, self._iterate_new_edges(new_addresses), self.flow):
            slots = {~node for node in group if node < 0}
            addresses = group & new_addresses
            old_step_count = sum(len(self._functions[slot].addresses) for slot in slots)
            if (
                not slots
                or old_step_count > _MIN_FRAGMENT_RATIO * len(addresses) + self._tuning.max_cold_steps
            ):
                independent_addresses |= addresses
            elif addresses:
                threshold = self._tuning.module_threshold_per_step * (len(addresses) + old_step_count)
                tasks.append(CompilationTask(addresses, slots, threshold))
                merged_slots |= slots
        if independent_addresses:
            threshold = self._tuning.module_threshold_per_step * len(independent_addresses)
            tasks.append(CompilationTask(independent_addresses, set(), threshold))
        if stale_slots := set(self._stale_slots) - merged_slots:
            tasks += self._list_replacements(stale_slots)
        return sorted(tasks, key=lambda task: task.threshold)

    def _list_replacements(self, stale_slots: Set[int]) -> Iterator[CompilationTask]:
        """Yield a task for each function in `stale_slots`, together with those that fragments link it to."""
        functions = self._functions
        edges = (
            (slot, target_slot)
            for slot, function in functions.items()
            for target in self._find_exit_targets(function) - self.flow.procedure_entries
            if (target_slot := self._step_slots.get(target)) is not None
            and (function.region.plan.is_fragment or functions[target_slot].region.plan.is_fragment)
        )
        for slots in group_by_procedure(functions, edges, ObservedFlow({})):
            if not slots.isdisjoint(stale_slots):
                step_count = sum(len(functions[slot].addresses) for slot in slots)
                generation = min(functions[slot].region.plan.generation for slot in slots)
                yield CompilationTask(
                    set(), slots, self._tuning.get_replacement_threshold(step_count, generation)
                )

    def _find_exit_targets(self, function: NativeFunction) -> set[int]:
        """Return the addresses outside `function` that it is predicted to jump to."""
        successors = map(self.flow.predict_successors, function.boundary_steps)
        return set[int]().union(*successors) - function.region.plan.addresses

    def _iterate_new_edges(self, new_addresses: Set[int]) -> Iterator[tuple[int, int]]:
        """Yield the edges within procedures that start or end at `new_addresses`, between nodes."""
        flow = self.flow
        for address in new_addresses:
            for target in flow.predict_successors(self._code.get_step(address)):
                if target in new_addresses:
                    yield address, target
                elif target in self._step_slots and target not in flow.procedure_entries:
                    yield address, ~self._step_slots[target]
        for slot, function in self._functions.items():
            yield from ((~slot, target) for target in self._find_exit_targets(function) & new_addresses)

    def plan_functions(
        self, task: CompilationTask, required_entries: Set[int], edge_counts: Mapping[tuple[int, int], int]
    ) -> list[FunctionPlan]:
        """Return the functions for `task`. Each has the `required_entries` that are among its steps.

        `edge_counts` is the profile, which decides how a large procedure is divided.
        """
        code = self._code
        flow = self.flow
        replaced = [self._functions[slot] for slot in task.replaced_slots]
        addresses = set(task.new_addresses).union(*(function.addresses for function in replaced))
        groups = partition_steps(code, addresses, flow, edge_counts, self._tuning.max_function_steps)
        kept_functions = {
            slot: function for slot, function in self._functions.items() if slot not in task.replaced_slots
        }
        old_targets = set[int]().union(*map(self._find_exit_targets, kept_functions.values()))
        copies = [self._find_copied_addresses(group, kept_functions) for group in groups]
        entries = {*flow.procedure_entries, *required_entries, *old_targets}
        for group, copied_addresses in zip(groups, copies, strict=True):
            steps = map(code.get_step, group | copied_addresses)
            entries |= set[int]().union(*map(flow.predict_successors, steps)) - group
        # Only new steps can form a fragment. Those of a divided procedure are connected too.
        continued_addresses = (old_targets - flow.procedure_entries) & task.new_addresses
        return [
            self._plan_function(group, entries & group)._replace(
                addresses=frozenset(group | copied_addresses),
                copied_addresses=copied_addresses,
                is_fragment=bool(copied_addresses) or not group.isdisjoint(continued_addresses),
            )
            for group, copied_addresses in zip(groups, copies, strict=True)
        ]

    def _find_copied_addresses(self, group: Set[int], functions: Mapping[int, NativeFunction]) -> set[int]:
        """Return the steps of `functions` that lie between the steps of `group` and their next entries."""
        copied_addresses: set[int] = set()
        worklist = sorted(group) if functions else []
        while worklist and len(copied_addresses) < self._tuning.max_cold_steps:
            for target in self.flow.predict_successors(self._code.get_step(worklist.pop())):
                owner = functions.get(self._step_slots.get(target, 0))
                if owner and target not in owner.interface.entries and target not in copied_addresses:
                    copied_addresses.add(target)
                    worklist.append(target)
        return copied_addresses

    def _plan_function(self, addresses: set[int], entries: set[int]) -> FunctionPlan:
        """Return the plan for `addresses` and `entries`, which inherits from the functions that had them."""
        slots = set(map(self._step_slots.get, addresses))
        unspeculated_variables: set[Var] = set()
        converted_branches: set[int] = set()
        generation = 0
        has_missed_region = False
        for function in (self._functions[slot] for slot in slots if slot is not None):
            plan = function.region.plan
            unspeculated_variables |= {*plan.unspeculated_variables, *function.failed_constant_guards}
            if function.failed_constant_guards and plan.generation >= _MAX_FAILED_GENERATIONS:
                unspeculated_variables.update(self._code.variables)
            if plan.has_missed_region or (function.region_misses and plan.generation > 0):
                has_missed_region = True
            converted_branches |= function.converted_branches
            generation = max(generation, plan.generation + 1 if len(slots) == 1 else plan.generation)
        return FunctionPlan(
            frozenset(addresses),
            entries,
            unspeculated_variables=unspeculated_variables,
            converted_branches=converted_branches,
            generation=generation,
            has_missed_region=has_missed_region,
        )
