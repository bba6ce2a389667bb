"""The JIT's parameters. Each counts events, never time, and none of them changes the result of a run.

Costs are measured in work units. One unit is a simple step of compiled Python code, about 50 ns. A tier is
compiled when the slower tier has done about as much work as the compilation will take, so a run never takes
much longer than it would with the best choice.
"""

from typing import NamedTuple

# The work of one event of each kind.
INTERPRETED_STEP_WORK = 80
TRACE_TREE_CALL_WORK = 10
LOOP_SKIP_WORK = 250
LOOP_SEARCH_MOVE_WORK = 80
PAGE_ALLOCATION_WORK = 100
FLOAT_OPERATION_WORK = 50
STREAM_ACCESS_WORK = 20
STRING_OUTPUT_WORK = 200
# For each step that is compiled to Python, or executed symbolically.
PYTHON_COMPILATION_WORK = 600
SYMBOLIC_STEP_WORK = 3_000
NATIVE_STEPS_PER_WORK_UNIT = 200
INTEGER_BYTES_PER_WORK_UNIT = 100

# New hot code is compiled after a fraction of the work that this takes, because it probably stays hot and
# would be compiled to Python meanwhile. The threshold for replacing a function is this many times as high.
_REPLACEMENT_FACTOR = 8


class Tuning(NamedTuple):
    """Thresholds of the tiering policy. Tests lower them to reach every path."""

    # The maximum number of steps between two decisions of the policy, in each tier.
    python_slice_steps: int = 20_000
    native_slice_steps: int = 2**25

    # Interpreted visits of a step after which Python code is compiled from there.
    python_tier_threshold: int = 24
    # Transitions from compiled Python code to one trace tree, after which the trees around it are linked.
    trace_link_threshold: int = 8000

    solves_loops: bool = True
    # Steps that a search for loops looks ahead, before Python code is compiled.
    loop_search_steps: int = 100
    # Slices that end at one address after which a thorough search for loops starts there.
    thorough_search_threshold: int = 32
    # Work of execution between two searches for loops, as a multiple of the work of the one that failed.
    loop_search_backoff_factor: int = 50

    # Work in the slower tiers after which a module is compiled: a fixed part, and a part for each step in it.
    module_threshold: int = 60_000
    module_threshold_per_step: int = 250
    # More work before a program's first module, which may have to import the WebAssembly runtime.
    first_module_threshold: int = 200_000
    # Work in the slower tiers after which a module from an earlier run is instantiated.
    instantiation_threshold: int = 10_000
    # Cold steps that are compiled into a module along with the hot ones.
    max_cold_steps: int = 200
    # Steps in one WebAssembly function.
    max_function_steps: int = 1_000
    # Steps of the largest procedure that is inlined.
    max_inlined_steps: int = 60
    # Steps of a native run below which the policy backs off, because the transition cost more than it gained.
    # A step counts several times if it takes several work units in Python.
    min_native_steps: int = 1_000

    # Steps that are interpreted for one sample of the execution profile.
    sample_steps: int = 350
    # Native steps after which the first sample is taken. The interval then grows geometrically.
    sample_interval: int = 2**22
    # Sampled outcomes of a branch after which its misprediction rate is estimated.
    min_branch_outcomes: int = 24
    # Estimated mispredictions, for each step in its arms, from which a branch is if-converted.
    min_mispredictions_per_step: float = 0.033
    # Native steps after which one long sample tests whether the if-converted branches are periodic.
    long_sample_threshold: int = 2**26
    # Steps that are interpreted for that sample.
    long_sample_steps: int = 4_000

    def get_replacement_threshold(self, step_count: int, generation: int) -> int:
        """Return the work after which a stale function of `step_count` steps is compiled again.

        It doubles with each `generation`, which limits recompilation.
        """
        per_step_threshold = _REPLACEMENT_FACTOR * self.module_threshold_per_step * step_count
        return ((self.module_threshold + per_step_threshold) << generation) - self.module_threshold
