"""The tiering policy. It sees only counters, so two runs of a program make the same decisions."""

from collections import Counter
from typing import NamedTuple

from tickwork import limits
from tickwork.engine.tuning import Tuning

_MIN_SLICE_STEPS = 100
_MAX_BACKOFF_STEPS = 2**20
# Compiled Python code takes no more work than this for a step. A slower slice was still being interpreted.
_MAX_PYTHON_WORK_PER_STEP = 6
_MAX_SAMPLE_INTERVAL = 2**28
# The sample interval is this many times as long in code that has a profile.
_PROFILED_INTERVAL_FACTOR = 16
# With more guest memory than this, steps may miss the processor's cache, so native slices are shorter.
_MAX_CACHED_BYTES = 16 * limits.MIB
_UNCACHED_SLICE_DIVISOR = 8
# A search for loops looks this many steps further for each slice that has ended at its address.
_SEARCH_STEPS_PER_SLICE = 48
# Each failed search lengthens later ones as much as this many slices do.
_SLICES_PER_FAILED_SEARCH = 4
# Slices that end at one address after which it is tested for a loop without an exit.
_EXIT_TEST_THRESHOLD = 4


class LoopSearchPlan(NamedTuple):
    """The parameters of one search for loops."""

    # The length of the search. `loop_solver` defines moves, and what a thorough search tries.
    max_moves: int
    is_thorough: bool
    # Whether to test the control-flow graph for a loop without an exit, if no loop is solved.
    tests_for_exit: bool


class TieringPolicy:
    """Decides, for one run, when to sample, compile, enter native code and search for loops."""

    def __init__(self, parameters: Tuning) -> None:
        self._tuning = parameters
        # The work since the last compilation that a new module might have saved.
        self._tier_up_counter = 0
        # After a short native run, Python executes `_backoff_steps` steps, and twice as many the next time.
        self._backoff_steps = 0
        self._backoff_remaining = 0
        self._python_work_per_step = 1
        # Native slices start short, and double in length up to the maximum.
        self._native_slice_steps = parameters.native_slice_steps // 16 + _MIN_SLICE_STEPS
        self._sample_interval = parameters.sample_interval
        self._native_steps = 0
        self._native_steps_since_sample = 0
        self._has_sampled = False
        # By address: the number of slices that have ended there.
        self._slice_counts: Counter[int] = Counter()
        self._failed_search_count = 0
        self._work_until_loop_search = 0

    def get_compilation_budget(self, is_first_module: bool) -> int:
        """Return the work so far, less the fixed part of a module's threshold. It may be negative."""
        budget = self._tier_up_counter - self._tuning.module_threshold
        return budget - self._tuning.first_module_threshold if is_first_module else budget

    def should_instantiate(self) -> bool:
        """Return whether the work so far justifies instantiating a module from an earlier run."""
        return self._tier_up_counter > self._tuning.instantiation_threshold

    def should_sample(self, will_compile: bool, has_profile: bool) -> bool:
        """Return whether to take a sample: before the first compilation, and periodically in native code.

        `has_profile` is whether the current address has been sampled often enough.
        """
        interval = self._sample_interval * (_PROFILED_INTERVAL_FACTOR if has_profile else 1)
        if self._native_steps_since_sample >= interval:
            self._native_steps_since_sample = 0
            self._sample_interval = min(self._sample_interval * 7 // 5, _MAX_SAMPLE_INTERVAL)
        elif self._has_sampled or not will_compile:
            return False
        self._has_sampled = True
        return True

    def should_take_long_sample(self) -> bool:
        """Return whether the run has been in native code long enough to review if-conversion."""
        return self._native_steps >= self._tuning.long_sample_threshold

    def should_enter_native_code(self) -> bool:
        """Return whether the backoff after a short native run has expired."""
        return self._backoff_remaining <= 0

    def get_python_fuel(self) -> int:
        """Return the number of steps for a slice in the Python tier."""
        if self._backoff_remaining > 0:
            return min(self._backoff_remaining, self._tuning.python_slice_steps)
        return self._tuning.python_slice_steps

    def get_native_fuel(self, memory_bytes: int) -> int:
        """Return the number of steps for a native slice, for a run with `memory_bytes` of guest memory."""
        max_steps = self._tuning.native_slice_steps
        if memory_bytes > _MAX_CACHED_BYTES:
            max_steps = max_steps // _UNCACHED_SLICE_DIVISOR + 1
        return min(self._native_slice_steps, max_steps)

    def record_work(self, work: int) -> None:
        """Count `work` units that were done outside native code."""
        self._tier_up_counter += work
        self._work_until_loop_search -= work

    def record_python_slice(self, fuel: int, steps: int, work: int) -> None:
        """Count a Python slice that was given `fuel`, and took `work` units for `steps` steps."""
        self._backoff_remaining -= fuel
        if steps:
            self._python_work_per_step = min(max(work // steps, 1), _MAX_PYTHON_WORK_PER_STEP)
        self.record_work(work)

    def record_full_native_slice(self, steps: int, work: int, is_function_slow: bool) -> None:
        """Count a native slice that used up its fuel in `steps` steps, which took `work` units."""
        self._native_steps += steps
        self._native_steps_since_sample += steps
        self._native_slice_steps = min(2 * self._native_slice_steps, self._tuning.native_slice_steps)
        self._backoff_steps = 0
        self._work_until_loop_search -= work
        if is_function_slow:
            self._tier_up_counter += work

    def record_native_exit(self, steps: int, interpreter_work: int, can_reenter: bool) -> None:
        """Count an early exit from native code after `steps` steps, and the `interpreter_work` after it."""
        min_steps = self._tuning.min_native_steps
        self._native_steps += steps
        self._native_steps_since_sample += steps
        self.record_work(interpreter_work + min_steps)
        if steps * self._python_work_per_step >= min_steps:
            self._backoff_steps = 0
        elif steps or not can_reenter:
            self._backoff_remaining = self._backoff_steps
            self._backoff_steps = min(2 * self._backoff_steps + min_steps // 8, _MAX_BACKOFF_STEPS)

    def record_compilation(self, remaining_work: int) -> None:
        """Reset the counters after a module has been compiled. `remaining_work` counts toward the next."""
        self._tier_up_counter = remaining_work
        self.reset_backoff()

    def postpone_compilation(self) -> None:
        """Discard the work that has been counted toward a compilation."""
        self._tier_up_counter = 0

    def reset_backoff(self) -> None:
        """Allow native code to be entered at once."""
        self._backoff_steps = 0
        self._backoff_remaining = 0

    def plan_loop_search(self, address: int) -> LoopSearchPlan | None:
        """Count a slice that has ended at `address`, and return the search for loops that is due, if any.

        A slice probably ends in hot code. The more slices end there, the rarer and longer the searches are.
        """
        if self._work_until_loop_search > 0:
            return None
        self._slice_counts[address] += 1
        count = self._slice_counts[address]
        threshold = self._tuning.thorough_search_threshold
        is_thorough = count % threshold == 0
        # Any other search is due when `count` is a power of two.
        if not is_thorough and count.bit_count() > 1:
            return None
        # In a long loop, slices end at many addresses, so every failed search lengthens the next one too.
        effective_count = min(count + _SLICES_PER_FAILED_SEARCH * self._failed_search_count, threshold)
        max_moves = self._tuning.loop_search_steps + _SEARCH_STEPS_PER_SLICE * effective_count
        return LoopSearchPlan(max_moves, is_thorough, count >= _EXIT_TEST_THRESHOLD)

    def record_failed_loop_search(self, work: int) -> None:
        """Delay the next search for loops in proportion to the `work` of one that has found nothing."""
        self._failed_search_count += 1
        self._work_until_loop_search = work * self._tuning.loop_search_backoff_factor
