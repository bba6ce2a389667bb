"""Executes a run in slices, on the tiers that the tiering policy chooses.

A slice ends after a number of steps or an amount of work, never after a time. It is a generator, and the
clock decides only where `Executor.advance_slice` suspends it, so that timeouts and interrupts are noticed.
The next call resumes it, so the clock affects no decision and no result.
"""

__lazy_modules__ = ["tickwork.analysis.control_flow"]

import operator
import time
from collections.abc import Callable
from typing import TYPE_CHECKING

from tickwork import limits
from tickwork.analysis.control_flow import is_infinite_loop
from tickwork.engine.checkpoints import Checkpoints, is_predictable
from tickwork.engine.code_cache import CodeCache
from tickwork.engine.engines import Engine
from tickwork.engine.loop_solver import SearchDepth
from tickwork.engine.tiering import TieringPolicy
from tickwork.engine.tuning import NATIVE_STEPS_PER_WORK_UNIT, PAGE_ALLOCATION_WORK
from tickwork.errors import UsageError
from tickwork.ir.nodes import StopReason
from tickwork.ir.operations import INT
from tickwork.isa.assembly import Assembly
from tickwork.loop_acceleration.interruptible import Interruptible
from tickwork.runtime.integer_memory import IntegerMemory
from tickwork.runtime.state import State
from tickwork.runtime.stops import INFINITE_LOOP, create_step_limit_stop

# At run time this is imported on first use, because a browser reserves memory when it is imported.
if TYPE_CHECKING:
    from tickwork.engine.native_code import NativeCode
    from tickwork.engine.native_tier import NativeTier

_SUSPEND_AFTER_SECONDS = 0.03
_TRACED_SLICE_STEPS = 500
# The steps that are interpreted after an exit from native code, to reach an entry point.
_MAX_STEPS_TO_REENTER = 200
# The steps that are interpreted after a checkpoint, to return to the accelerator that it has interrupted.
_MAX_STEPS_AFTER_CHECKPOINT = 1000
# A skip of more steps saves more time than it takes to interpret up to its loop header.
_MIN_STEPS_WORTH_SKIPPING = 2**20
# A result with no more memory than this gets a copy of it, and does not keep the WebAssembly runtime alive.
_MAX_COPIED_BYTES = limits.MIB


class Executor:
    """Runs `assembly` on `state` with the code in `cache`, on the tiers that `engine` allows.

    `max_memory` limits the bytes of the integers in variables. `clock` returns a time in seconds.
    """

    def __init__(
        self,
        assembly: Assembly,
        cache: CodeCache,
        state: State,
        engine: Engine,
        max_memory: int,
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        self._assembly = assembly
        self._cache = cache
        self._state = state
        self._engine = engine
        self._clock = clock
        self._policy = TieringPolicy(cache.tuning)
        self._native_tier: NativeTier | None = None
        self._checkpoints: Checkpoints | None = None
        self._suspended_slice: Interruptible[StopReason | None] | None = None
        # The state when control last returned to the caller. A debugger may change it between two calls.
        self._last_position: tuple[object, ...] = ()
        self._values_at_suspension: list[object] = []
        # If set, the run stays in the interpreter, and this is called with the address of each step done.
        self.after_step: Callable[[int], None] | None = None
        self.native_steps = 0
        state.exception_dispatcher = assembly.exception_dispatcher
        integer_slots = (variable.slot for variable in assembly.variables if variable.type is INT)
        state.integer_memory = IntegerMemory(integer_slots, max_memory)

    def enable_checkpoints(self) -> None:
        """Report predicted stops at reproducible steps. The caller must not change the state from now on."""
        state = self._state
        # With a step limit, only the limits on integers can be predicted.
        if not self.after_step and (state.max_steps is None or state.integer_memory.slots):
            self._checkpoints = Checkpoints(state)

    def advance_slice(self) -> StopReason | None:
        """Run to the end of a slice or for `_SUSPEND_AFTER_SECONDS`. Return the stop reason, if any."""
        self._detect_external_changes()
        current_slice = self._suspended_slice or self._run_slice()
        self._suspended_slice = None
        clock = self._clock
        deadline = clock() + _SUSPEND_AFTER_SECONDS
        stop: StopReason | None = None
        try:
            next(current_slice)
            while clock() < deadline:
                next(current_slice)
        except StopIteration as end:
            stop = end.value
        else:
            self._suspended_slice = current_slice
            self._values_at_suspension = list(self._state.values)
        self._last_position = self._get_position()
        self._state.flush()
        return self._explain_fault(stop)

    def run_single_step(self) -> StopReason | None:
        """Interpret one step of the IR."""
        self._detect_external_changes()
        self._suspended_slice = None
        stop = self._check_position() or self._interpret_step()
        self._last_position = self._get_position()
        return self._explain_fault(stop)

    def switch_code(self, cache: CodeCache) -> None:
        """Continue with the code in `cache`, which must have the same variables and addresses."""
        if cache is not self._cache:
            self._cache = cache
            self._suspended_slice = None
            self._policy.reset_backoff()

    def close(self) -> None:
        """Release the WebAssembly runtime, unless it holds much of the guest memory."""
        if self._native_tier and self._state.memory.allocated_bytes <= _MAX_COPIED_BYTES:
            self._state.memory.move_to(None)
        self._native_tier = None
        self._checkpoints = None
        self._state.checkpoint_step = None

    def _explain_fault(self, stop: StopReason | None) -> StopReason | None:
        """Return `stop` in the machine's wording if it is a fault with a cause, and otherwise unchanged."""
        return self._assembly.explain_fault(stop, self._state) if stop and stop.cause else stop

    def _get_position(self) -> tuple[object, ...]:
        """Return the fields that show whether the caller has moved the run or changed its step limit."""
        return self._state.steps, self._state.address, self._state.max_steps

    def _detect_external_changes(self) -> None:
        """If the caller has changed the state, abandon the suspended slice and measure the integers again."""
        state = self._state
        has_changed = self._get_position() != self._last_position
        if self._suspended_slice and not has_changed:
            has_changed = not all(map(operator.is_, state.values, self._values_at_suspension, strict=True))
        self._values_at_suspension = []
        if has_changed:
            self._suspended_slice = None
            state.integer_memory.measure_variables(state.values, state.integer_memory.slots)

    def _check_position(self) -> StopReason | None:
        """Return a stop if the run has left the program or reached its step limit."""
        state = self._state
        if not 0 <= state.address < len(self._assembly):
            return self._assembly.get_exit_reason(state.previous_address, state.address)
        if (
            state.max_steps is not None
            and state.steps + self._assembly.get_step(state.address).cost > state.max_steps
        ):
            return create_step_limit_stop(state.steps)
        return None

    def _interpret_step(self) -> StopReason | None:
        """Interpret the next step, and call `after_step` if it was completed."""
        state = self._state
        steps_before = state.steps
        stop = self._cache.python.interpret_step(state)
        if self.after_step and (not stop or state.steps > steps_before):
            # After an exception, the completed step is its entry step.
            assert state.previous_address is not None
            self.after_step(state.previous_address)
        return stop

    def _run_slice(self) -> Interruptible[StopReason | None]:
        """Run one slice, or handle a checkpoint. A predicted stop is moved to its reproducible step."""
        if self.after_step:
            return (yield from self._run_traced_slice())
        if stop := self._check_position():
            return stop
        state = self._state
        checkpoints = self._checkpoints
        if checkpoints is None:
            return (yield from self._run_chosen_tier())

        if state.has_step_budget(self._assembly):
            stop = yield from self._run_chosen_tier()
        else:
            # The step limit was checked above, so the budget has ended at a checkpoint.
            checkpoints.save_checkpoint()
            is_proof_due = not state.allows_predictions or checkpoints.holds_too_much_memory()
            if is_proof_due and (stop := (yield from checkpoints.prove_stop(self._cache.code))):
                return stop
            was_skipping = state.steps > _MIN_STEPS_WORTH_SKIPPING and self.native_steps < state.steps // 2
            if not (was_skipping and self._native_tier and self._cache.python.solver.shared_headers):
                return None
            stop = yield from self._interpret_to_accelerator(_MAX_STEPS_AFTER_CHECKPOINT)
        if stop is None or not is_predictable(stop, state):
            return stop
        if proved_stop := (yield from checkpoints.prove_stop(self._cache.code)):
            return proved_stop
        is_repeatable = self._assembly.get_step(state.address).is_pure()
        if is_repeatable and state.allows_predictions and state.checkpoint_step is not None:
            # Continue to the next checkpoint, or to the step that causes the stop.
            state.allows_predictions = False
            return None
        return stop

    def _run_traced_slice(self) -> Interruptible[StopReason | None]:
        """Interpret one slice, so that `after_step` sees every step."""
        for _ in range(_TRACED_SLICE_STEPS):
            if stop := self._check_position() or self._interpret_step():
                return stop
            yield
        return None

    def _run_chosen_tier(self) -> Interruptible[StopReason | None]:
        """Take a sample, or run one slice in native code or in Python."""
        state = self._state
        policy = self._policy
        should_compile = self._should_compile()
        if policy.should_sample(should_compile, self._cache.has_profile(state.address)):
            return (yield from self._cache.take_sample(state))
        if policy.should_take_long_sample() and self._cache.needs_long_sample():
            return (yield from self._cache.take_long_sample(state))
        if self._engine is Engine.NATIVE and self._cache.native is None:
            yield from self._cache.python.search_for_loops(state, self._cache.tuning.loop_search_steps)
        native = self._prepare_native_code(should_compile)
        pages_before = state.memory.python_page_count
        # Native code tests its fuel only at loop headers, so the budget must exceed its overrun.
        min_budget = native.max_overrun + 1 if native else 0
        if native and policy.should_enter_native_code() and state.clamp_to_budget(min_budget) == min_budget:
            stop = yield from self._run_native_slice(native)
        else:
            stop = yield from self._run_python_slice()
        policy.record_work(PAGE_ALLOCATION_WORK * (state.memory.python_page_count - pages_before))
        return stop

    def _should_compile(self) -> bool:
        """Return whether the engine and the tiering policy allow a compilation now."""
        return self._engine is not Engine.PYTHON and self._cache.is_compilation_due(
            self._state, self._get_compilation_budget()
        )

    def _get_compilation_budget(self) -> int:
        """Return the work that counts toward the thresholds of the next compilation's tasks."""
        return self._policy.get_compilation_budget(is_first_module=self._cache.native is None)

    def _run_python_slice(self) -> Interruptible[StopReason | None]:
        """Run one slice in the Python tier, and then any search for loops that is due."""
        fuel = self._policy.get_python_fuel()
        steps_before = self._state.steps
        stop, work = yield from self._cache.python.run_slice(self._state, fuel)
        self._policy.record_python_slice(fuel, self._state.steps - steps_before, work)
        return stop or (yield from self._search_for_loops()) or (yield from self._test_native_suitability())

    def _test_native_suitability(self) -> Interruptible[StopReason | None]:
        """Postpone the first compilation if native code would deoptimize within the next steps."""
        cache = self._cache
        state = self._state
        if self._engine is not Engine.AUTO or cache.native or not cache.has_integers:
            return None
        if not self._should_compile():
            return None
        max_steps = cache.tuning.min_native_steps // 2
        result = yield from cache.python.interpret_until(state, max_steps, cache.needs_python)
        # A checkpoint can end the test before it has seen anything.
        if cache.needs_python(state) or not state.has_step_budget(cache.code):
            self._policy.postpone_compilation()
        return result.stop

    def _run_native_slice(self, native: NativeCode) -> Interruptible[StopReason | None]:
        """Run one slice in `native`. After an early exit, interpret up to its next entry point."""
        assert self._native_tier
        state = self._state
        python = self._cache.python
        steps_before = state.steps
        fuel = self._policy.get_native_fuel(state.memory.allocated_bytes)
        fuel = self._native_tier.clamp_fuel(native, fuel)
        has_entered = native.can_enter(state)
        spent_fuel = self._native_tier.run_module(native, fuel) if has_entered else 0
        self.native_steps += state.steps - steps_before
        # A last step without static targets is an indirect jump, whose target the next module needs.
        if (
            spent_fuel
            and state.previous_address is not None
            and not self._assembly.get_step(state.previous_address).targets
        ):
            python.jump_targets[state.previous_address].add(state.address)

        if spent_fuel >= fuel:
            if state.jit_log:
                state.jit_log.record_slice_end()
            work = spent_fuel // NATIVE_STEPS_PER_WORK_UNIT + 1
            is_slow = self._cache.record_native_work(native, self._native_tier.get_exit_slot(native), work)
            self._policy.record_full_native_slice(spent_fuel, work, is_slow)
            stop = yield from self._search_for_loops()
            if stop or not python.solver.accelerators:
                return stop
            # Native code lacks some accelerators, and tries the others only on entering a loop.
            return (yield from python.run_slice(state, _MAX_STEPS_TO_REENTER)).stop
        if has_entered and state.previous_address is not None:
            self._cache.record_missing_entry(native, state.address)
        if state.jit_log and has_entered:
            reason = self._cache.explain_exit(native, state)
            state.jit_log.record_exit(state.steps, state.address, reason)
        return (yield from self._interpret_to_entry(native, spent_fuel))

    def _interpret_to_entry(self, native: NativeCode, spent_fuel: int) -> Interruptible[StopReason | None]:
        """Interpret up to an entry point of `native`, which has exited early after `spent_fuel` steps."""
        state = self._state
        addresses: list[int] = []
        can_enter = False

        def test_entry(state: State) -> bool:
            nonlocal can_enter
            addresses.append(state.address)
            can_enter = native.can_enter(state)
            return can_enter

        stop, work = yield from self._cache.python.interpret_until(state, _MAX_STEPS_TO_REENTER, test_entry)
        # A cycle through returns, such as that of a lost return address, may have no entry.
        if not can_enter and addresses.count(state.address) > 1 and not native.stale_functions:
            self._cache.record_missing_entry(native, state.address)
        self._policy.record_native_exit(spent_fuel, work, can_enter)
        return stop

    def _search_for_loops(self) -> Interruptible[StopReason | None]:
        """Search for loops to solve, and for a loop without an exit, if the policy says so."""
        state = self._state
        plan = self._policy.plan_loop_search(state.address)
        if plan is None:
            return None
        depth = SearchDepth.THOROUGH if plan.is_thorough else SearchDepth.EXTENDED
        result = yield from self._cache.python.search_for_loops(state, plan.max_moves, depth)
        if not result.headers:
            self._policy.record_failed_loop_search(result.work)
        if result.headers or result.steps > _MIN_STEPS_WORTH_SKIPPING:
            return (yield from self._interpret_to_accelerator(plan.max_moves))
        if (
            plan.tests_for_exit
            and state.may_predict_stop
            and is_infinite_loop(self._cache.code, state.address)
        ):
            return INFINITE_LOOP
        return None

    def _interpret_to_accelerator(self, max_steps: int) -> Interruptible[StopReason | None]:
        """Interpret up to `max_steps` steps, until many steps have been skipped.

        Compiled code can loop past a header many times. If an iteration passes its header more than once,
        the accelerator applies at only one of these passes, which compiled code may always miss.
        """
        target_steps = self._state.steps + _MIN_STEPS_WORTH_SKIPPING
        result = yield from self._cache.python.interpret_until(
            self._state, max_steps, lambda state: state.steps > target_steps
        )
        return result.stop

    def _prepare_native_code(self, should_compile: bool) -> NativeCode | None:
        """Compile a module and create the native tier when each is due. Return the module if it can run."""
        cache = self._cache
        state = self._state
        if self._engine is Engine.PYTHON:
            return None
        is_needed_now = self._engine is Engine.NATIVE
        try:
            if is_needed_now and cache.native is None:
                cache.compile_eagerly(state)
            elif should_compile and (
                (remaining_work := cache.compile_due_functions(state, self._get_compilation_budget()))
                is not None
            ):
                self._policy.record_compilation(remaining_work)
                is_needed_now = True
            if (
                self._native_tier is None
                and cache.native
                and (is_needed_now or self._policy.should_instantiate())
            ):
                # A browser reserves memory when this is imported, and Pyodide has no lazy imports yet.
                from tickwork.engine.native_tier import NativeTier

                self._native_tier = NativeTier(state)
        except (ImportError, MemoryError) as error:
            requirement = "wasmtime" if isinstance(error, ImportError) else "6 GiB of address space"
            if self._engine is Engine.NATIVE:
                raise UsageError(
                    f"the native engine needs {requirement}, which it cannot get here"
                ) from error
            if state.jit_log:
                state.jit_log.record_event(state.steps, state.address, f"native code needs {requirement}")
            self._engine = Engine.PYTHON
        return cache.native if self._native_tier else None
