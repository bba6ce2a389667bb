"""The compiled code and the profile of one program, which its runs share. They affect only speed."""

__lazy_modules__ = [
    "tickwork.analysis.control_flow",
    "tickwork.engine.branch_prediction",
    "tickwork.ir.loop_summary",
]

from collections.abc import Collection, Sequence, Set
from typing import TYPE_CHECKING

from tickwork.analysis.control_flow import ObservedFlow
from tickwork.backends.profile import ExecutionProfile
from tickwork.engine.branch_prediction import GlobalHistoryPredictor
from tickwork.engine.python_tier import PythonTier
from tickwork.engine.tuning import Tuning
from tickwork.ir.loop_summary import LoopSummary
from tickwork.ir.nodes import ArrayStore, Code, Load, Print, Read, StopReason, Store, Var
from tickwork.ir.operations import INT, fits_i64
from tickwork.loop_acceleration.interruptible import Interruptible
from tickwork.runtime.paging import PAGE_BYTES, DirectMappedRegion
from tickwork.runtime.state import State
from tickwork.support.allocation import suspend_gc

# At run time these are imported on first use, because a browser reserves memory when they are imported.
if TYPE_CHECKING:
    from tickwork.engine.compilation_planner import CompilationPlanner, CompilationTask
    from tickwork.engine.native_code import NativeCode, NativeFunction

# The cold steps that the native engine compiles at once. The rest of a program follows when it becomes hot.
_EAGER_COLD_STEPS = 20_000
# Once a program has native code, new hot steps soon get some too, so they are compiled to Python later.
_WARM_THRESHOLD_FACTOR = 4
# After a function has been replaced this often, a failed shadow guard disables all of its shadow speculation.
_MAX_FAILED_GENERATIONS = 4

# Why native code most likely exits before a compiled step that has an action of each type.
_EXIT_REASONS_BY_ACTION = {
    Read: "the input buffer is empty, or holds no plain number",
    Print: "the output buffer is full",
    ArrayStore: "an array must grow",
    Load: "a memory access needs the interpreter",
    Store: "a memory access needs the interpreter",
}


class CodeCache:
    """The Python tier and the native functions of `code`. `shadow_variables` are expected to be 0."""

    def __init__(self, code: Code, tuning: Tuning, shadow_variables: Collection[Var] = ()) -> None:
        self.code = code
        self.tuning = tuning
        self.python = PythonTier(code, tuning)
        self.native: NativeCode | None = None
        self._shadow_variables = shadow_variables
        self._module_count = 0
        self._flow: ObservedFlow | None = None
        # The addresses that another function has failed to enter.
        self._required_entries: set[int] = set()
        # The variables that compiled steps write, or that have failed a constant guard.
        self._changing_variables: set[Var] = set()
        # The threshold of the cheapest task, and what it was computed from.
        self._min_threshold: float = 0
        self._threshold_key: object = None
        self._known_summaries: Sequence[LoopSummary] = []
        self._known_variants = self.python.variants.preferred_variants
        # The branches that a long sample has found to be periodic, once it has been taken.
        self._predictable_branches: set[int] | None = None
        self._unspeculated_loads: set[int] = set()
        # The slots of the variables that a step reads, by address, once it is known not to need Python.
        self._native_operand_slots: dict[int, list[int]] = {}
        self._integer_variables = {variable for variable in code.variables if variable.type is INT}
        # The variables whose values did not fit in 64 bits at the last two checks, and at the last one.
        self._boxed_variables: set[Var] = set()
        self._last_boxed_variables = self._integer_variables

    @property
    def has_integers(self) -> bool:
        """Whether any variable has unbounded integers, which may not fit in native code."""
        return bool(self._integer_variables)

    def needs_python(self, state: State) -> bool:
        """Return whether native code cannot execute the next step with the values of `state`."""
        if not 0 <= state.address < len(self.code):
            return True
        if state.address not in self._native_operand_slots:
            variant = self.python.variants.preferred_variants.get(state.address)
            step = variant or self.code.get_step(state.address)
            if step.needs_python():
                return True
            self._native_operand_slots[state.address] = [read.slot for read in step.get_read_variables()]
        return not all(fits_i64(state.values[slot]) for slot in self._native_operand_slots[state.address])

    def has_profile(self, address: int) -> bool:
        """Return whether the samples have reached `address` often enough to describe it."""
        return self.python.collector.sample_counts[address] >= self.tuning.min_branch_outcomes

    def record_native_work(self, native: NativeCode, slot: int | None, work: int) -> bool:
        """Count a slice of `work` that has ended in `slot` of `native`. Return whether that function is slow.

        A slow function becomes stale when it has done as much work as replacing it will take.
        """
        self._review_loop_summaries()
        if slot is None:
            return False
        function = native.functions[slot]
        if function.slow_reason is None:
            return False
        function.slow_work += work
        if function.slow_work >= self._get_replacement_threshold(function):
            native.mark_stale(slot, function.slow_reason)
        return True

    def is_compilation_due(self, state: State, budget: int) -> bool:
        """Return whether the work `budget` may reach the threshold of a compilation for `state`."""
        if budget < 0:
            return False
        self._record_boxed_variables(state)
        self._review_loop_summaries()
        self._review_variants()
        if self._threshold_key != self._get_threshold_key():
            self._threshold_key = self._get_threshold_key()
            stale_functions = list(self.native.stale_functions.values()) if self.native else []
            thresholds = list(map(self._get_replacement_threshold, stale_functions))
            if hot_addresses := self._get_uncompiled_addresses():
                thresholds.append(self.tuning.module_threshold_per_step * len(hot_addresses))
            self._min_threshold = min(thresholds, default=float("inf"))
        return budget >= self._min_threshold

    def explain_exit(self, native: NativeCode, state: State) -> str:
        """Return why `native` has exited before its fuel was used up, given the `state` after the exit."""
        address = state.address
        if not 0 <= address < len(self.code) or isinstance(
            self.code.get_step(address).terminator, StopReason
        ):
            return "the program ends"
        if state.clamp_to_budget(native.max_overrun + 1) <= native.max_overrun:
            return "a checkpoint or the step limit is near"
        step = self.code.get_step(address)
        if step.needs_python():
            return "the step needs Python"
        if not self._boxed_variables.isdisjoint(step.get_used_variables()):
            return "a variable holds an object or exceeds 64 bits"
        function = native.find_function(address)
        if function is None:
            return "the step is not compiled"
        if state.previous_address is not None and address not in native.entry_slots:
            return "a jump has a new target"
        if address in function.failed_shadow_guards:
            return "a shadow guard failed"
        if address in function.region_misses:
            return "an access left its memory region"
        for action in step.actions:
            if reason := _EXIT_REASONS_BY_ACTION.get(type(action)):
                return reason
        return "a guard failed, an integer exceeds 64 bits, or a skip is left to Python"

    def record_missing_entry(self, native: NativeCode, address: int) -> None:
        """Record that a function of `native` has jumped to `address`, where no function can start."""
        slot = native.step_slots.get(address)
        if (
            slot is not None
            and address not in native.entry_slots
            and address in native.functions[slot].region.steps
        ):
            self._required_entries.add(address)
            native.mark_stale(slot, "a jump has a new target")

    def take_sample(self, state: State) -> Interruptible[StopReason | None]:
        """Interpret some steps on `state`, and add them to the execution profile."""
        first_address = state.address
        stop = yield from self.python.take_sample(state, self.tuning.sample_steps)
        if native := self.native:
            self._review_profile(native, {first_address, state.address})
        return stop

    def needs_long_sample(self) -> bool:
        """Return whether there are if-converted branches that have not been tested for periodicity."""
        return self._predictable_branches is None and self.native is not None and self.native.has_hammocks

    def take_long_sample(self, state: State) -> Interruptible[StopReason | None]:
        """Exempt the branches from if-conversion that a processor can predict from a long history."""
        predictor = GlobalHistoryPredictor()
        max_steps = self.tuning.long_sample_steps
        test_steps = max_steps // 3
        stop = yield from self.python.take_sample(state, max_steps - test_steps, predictor)
        predictor.reset_counts()
        stop = stop or (yield from self.python.take_sample(state, test_steps, predictor))
        self._predictable_branches = predictor.get_predictable_branches()
        if native := self.native:
            self._review_profile(native, self._predictable_branches)
        return stop

    def compile_eagerly(self, state: State) -> None:
        """Compile the hot steps and the code that is reachable from `state`, for the native engine."""
        self._record_boxed_variables(state)
        planner = self._create_planner()
        hot_addresses = {state.address, *self._get_uncompiled_addresses()}
        tasks = planner.list_tasks(hot_addresses, _EAGER_COLD_STEPS, follows_calls=True)
        self._compile_tasks(state, planner, tasks, "the engine is native")

    def compile_due_functions(self, state: State, budget: int) -> int | None:
        """Compile the tasks whose thresholds fit in the work `budget`, specialized for `state`.

        Return the part of `budget` that counts toward the remaining tasks, or None if no task is due.
        """
        planner = self._create_planner()
        hot_addresses = self._get_uncompiled_addresses()
        max_cold_steps = min(self.tuning.max_cold_steps, 4 * len(hot_addresses)) + len(hot_addresses) // 8
        tasks = planner.list_tasks(hot_addresses, max_cold_steps, follows_calls=False)
        due_tasks = []
        for task in tasks:
            if task.threshold > budget:
                break
            due_tasks.append(task)
            budget -= task.threshold
        if not due_tasks:
            self._min_threshold = tasks[0].threshold if tasks else float("inf")
            return None
        self._compile_tasks(state, planner, due_tasks, self._explain_tasks(due_tasks))
        return budget if len(due_tasks) < len(tasks) else 0

    def _create_planner(self) -> CompilationPlanner:
        """Return a planner that knows all calls that have been interpreted or compiled."""
        # A browser reserves memory when the native tier is imported, and Pyodide has no lazy imports yet.
        from tickwork.engine.compilation_planner import CompilationPlanner

        # The targets are copied, because runs in other threads add to them.
        jump_targets = {source: list(targets) for source, targets in list(self.python.jump_targets.items())}
        flow = self._flow._replace(jump_targets=jump_targets) if self._flow else ObservedFlow(jump_targets)
        return CompilationPlanner(
            self.code, self.tuning, self.native, flow.add_calls(list(self.python.calls.values()))
        )

    def _explain_tasks(self, tasks: Sequence[CompilationTask]) -> str:
        """Return why `tasks` are compiled, for the JIT log."""
        if self.native is None:
            return "the code is hot"
        reasons: dict[str, None] = {}
        for task in tasks:
            if task.new_addresses:
                reasons["more steps are hot"] = None
            for slot in sorted(task.replaced_slots & self.native.stale_functions.keys()):
                reasons |= self.native.stale_functions[slot].stale_reasons
        return ", and ".join(reasons)

    @suspend_gc()
    def _compile_tasks(
        self, state: State, planner: CompilationPlanner, tasks: Sequence[CompilationTask], reason: str
    ) -> None:
        """Compile the `tasks` of `planner` to one module, specialized for `state`. Log the `reason`."""
        from tickwork.backends.wasm.region import CompilerInput
        from tickwork.engine.compilation_planner import merge_tasks
        from tickwork.engine.native_code import compile_functions

        task = merge_tasks(tasks)
        previous = planner.native
        for slot in task.replaced_slots:
            assert previous
            self._record_guard_failures(previous.functions[slot])
        self._record_undefined_loads(state.memory.undefined_loads)
        for address in task.new_addresses:
            self._changing_variables.update([variable for variable, _ in self.code.get_step(address).writes])
        values = ((variable, state.values[variable.slot]) for variable in self.code.variables)
        variable_values = {variable: value for variable, value in values if fits_i64(value)}
        clean_shadows = {
            variable for variable in self._shadow_variables if variable_values.get(variable) == 0
        }
        self._flow = planner.flow
        inputs = CompilerInput(
            code=self.code,
            entry_address=state.address,
            variable_values=variable_values,
            invariant_variables=(variable_values.keys() - self._changing_variables) | clean_shadows,
            max_top_region_pages=DirectMappedRegion.TOP.get_max_bytes(state.memory.max_bytes) // PAGE_BYTES,
            flow=planner.flow,
            loop_summaries=self.python.solver.loop_summaries,
            profile=self._get_profile(),
            boxed_variables=self._boxed_variables,
            unspeculated_loads=self._unspeculated_loads,
            min_mispredictions_per_step=self.tuning.min_mispredictions_per_step,
            max_inlined_steps=self.tuning.max_inlined_steps,
        )
        plans = planner.plan_functions(task, self._required_entries, inputs.profile.edge_counts)
        self.native, functions = compile_functions(inputs, plans, previous, task.replaced_slots)
        self._module_count += 1
        self.python.warm_threshold = _WARM_THRESHOLD_FACTOR * self.tuning.python_tier_threshold
        if state.jit_log:
            message = (
                f"compiled module {self._module_count} ({_summarize_functions(functions)}), because {reason}"
            )
            state.jit_log.record_event(state.steps, state.address, message)

    def _get_replacement_threshold(self, function: NativeFunction) -> int:
        return self.tuning.get_replacement_threshold(len(function.addresses), function.region.plan.generation)

    def _get_uncompiled_addresses(self) -> set[int]:
        return self.python.hot_addresses.difference(self.native.step_slots if self.native else ())

    def _get_threshold_key(self) -> object:
        """Return a value that changes whenever the set of tasks may have changed."""
        stale_count = len(self.native.stale_functions) if self.native else 0
        return self._module_count, len(self.python.hot_addresses), stale_count

    def _record_undefined_loads(self, loads: Set[Load]) -> None:
        """Exclude the hot steps that have one of `loads` from shadow speculation, before they deoptimize."""
        if loads:
            self._unspeculated_loads.update(
                address
                for address in list(self.python.hot_addresses)
                for action in self.code.get_step(address).actions
                if isinstance(action, Load) and action in loads
            )

    def _record_guard_failures(self, function: NativeFunction) -> None:
        """Exclude the failed guards of `function` from speculation in later compilations."""
        self._changing_variables |= function.failed_constant_guards
        self._required_entries |= function.failed_entries
        self._unspeculated_loads |= function.failed_shadow_guards
        if function.failed_shadow_guards and function.region.plan.generation >= _MAX_FAILED_GENERATIONS:
            self._unspeculated_loads |= function.region.speculated_loads
        for address, region in list(function.region_misses.items()):
            self.python.collector.record_access(address, region)

    def _record_boxed_variables(self, state: State) -> None:
        """Record the variables of `state` that do not fit in 64 bits, and mark the affected functions.

        A variable is excluded from native code only if it did not fit at the previous call either.
        """
        boxed = {
            variable for variable in self._integer_variables if not fits_i64(state.values[variable.slot])
        }
        previous_variables = self._boxed_variables
        self._boxed_variables = boxed & self._last_boxed_variables
        self._last_boxed_variables = boxed
        if self._boxed_variables == previous_variables or not (native := self.native):
            return
        for slot, function in native.functions.items():
            has_new_steps = not function.region.excluded_uses <= self._boxed_variables
            if has_new_steps or not function.interface.used_variables.isdisjoint(self._boxed_variables):
                native.mark_stale(slot, "other variables exceed 64 bits")

    def _review_loop_summaries(self) -> None:
        """Mark the functions that have the header of a loop whose summaries have changed."""
        summaries = self.python.solver.loop_summaries
        if summaries == self._known_summaries or not (native := self.native):
            return
        self._known_summaries = summaries
        for slot, function in native.functions.items():
            compiled_summaries, current_summaries = (
                [summary for summary in candidates if function.has_step(summary.header)]
                for candidates in (function.region.inputs.loop_summaries, summaries)
            )
            if compiled_summaries != current_summaries:
                function.slow_reason = "a loop was solved"
                native.mark_stale(slot, function.slow_reason)

    def _review_variants(self) -> None:
        """Mark the functions that have a step whose preferred variant has changed."""
        variants = self.python.variants.preferred_variants
        if variants is self._known_variants or not (native := self.native):
            return
        self._known_variants = variants
        for slot, function in native.functions.items():
            compiled_variants = function.region.inputs.profile.preferred_variants
            for address in filter(function.has_step, variants):
                if compiled_variants.get(address) is not variants[address]:
                    native.mark_stale(slot, "a step has another variant")

    def _review_profile(self, native: NativeCode, addresses: Set[int]) -> None:
        """Mark the functions of `native` with steps at `addresses` that would now be compiled differently."""
        functions = [
            function
            for function in native.functions.values()
            if function.slow_reason is None and any(map(function.has_step, addresses))
        ]
        if functions:
            profile = self._get_profile()
            for function in functions:
                if not function.matches_profile(profile):
                    function.slow_reason = "the profile has changed"

    def _get_profile(self) -> ExecutionProfile:
        """Return the profile, in which branches with a periodic pattern count as predicted."""
        profile = self.python.collector.build_profile(self.tuning.min_branch_outcomes)
        return profile._replace(
            preferred_variants=self.python.variants.preferred_variants,
            misprediction_rates={
                **profile.misprediction_rates,
                **dict.fromkeys(self._predictable_branches or (), 0.0),
            },
        )


def _summarize_functions(functions: Sequence[NativeFunction]) -> str:
    """Return the sizes of `functions`, and the optimizations that they have, for the JIT log."""
    regions = [function.region for function in functions]
    counts = {
        "steps": sum(len(function.addresses) for function in functions),
        "functions": len(functions),
        "inlined calls": sum(len(region.inlined_calls) for region in regions),
        "solved loops": sum(len(region.loop_summaries) for region in regions),
        "if-conversions": sum(len(region.hammocks) for region in regions),
    }
    return ", ".join(f"{name}: {count}" for name, count in counts.items())
