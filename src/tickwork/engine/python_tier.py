"""The tier that every run starts in. It interprets, compiles warm code to Python, and collects a profile.

A step is warm after `Tuning.python_tier_threshold` interpreted visits. `hot_addresses` is a separate notion:
the steps that a native module should include, because they have run twice or are in compiled Python code.
"""

__lazy_modules__ = [
    "tickwork.backends.python.trace_trees",
    "tickwork.engine.branch_prediction",
    "tickwork.runtime.exception_delivery",
]

from collections import Counter, defaultdict
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from tickwork.backends.profile import ProfileCollector
from tickwork.backends.python.trace_trees import (
    MAX_TREE_STEPS,
    TraceTree,
    compile_linked_trees,
    compile_trace_tree,
)
from tickwork.engine import tuning
from tickwork.engine.branch_prediction import GlobalHistoryPredictor
from tickwork.engine.loop_solver import LoopSolver, SearchDepth, SearchResult
from tickwork.engine.tuning import Tuning
from tickwork.engine.variant_profile import VariantProfile
from tickwork.ir.nodes import (
    Action,
    Apply,
    ArrayLoad,
    Branch,
    Code,
    Const,
    IndirectJump,
    Print,
    Read,
    Step,
    StopReason,
)
from tickwork.ir.operations import WORD
from tickwork.ir.stream_formats import PrintFormat
from tickwork.loop_acceleration.interruptible import Interruptible
from tickwork.runtime.exception_delivery import interpret_with_exceptions
from tickwork.runtime.integer_memory import MAX_SMALL_BITS, get_bit_length
from tickwork.runtime.interpreter import evaluate_before_step, interpret_within_limits
from tickwork.runtime.state import State
from tickwork.support.integers import LARGE_BITS, format_quantity, in_compiled_code

# The steps that compiled code runs without interruption. A step on large integers can take a millisecond.
_CHUNK_STEPS = 1024
_CHUNK_TREES_ON_LARGE_INTEGERS = 2
# In one call of compiled code, a product may exceed the largest initial operand by this many bits.
_MAX_PRODUCT_GROWTH_BITS = LARGE_BITS
# The accelerator at a shared header applies on only one of an iteration's passes, which a trace that loops
# there could always miss. So the header is interpreted this many times after each skip, and in each slice.
_INTERPRETED_PASSES_AT_SHARED_HEADER = 32
# A slice ends early when it has done this much work, which takes a few milliseconds.
_MAX_SLICE_WORK = 60_000


class SliceResult(NamedTuple):
    """Why the run stops, if it does, and the `work` that native code might have saved."""

    stop: StopReason | None
    work: int


class _CompiledTrace:
    """A trace tree of `code` that is compiled to Python, with the properties that its caller needs."""

    def __init__(self, code: Code, tree: TraceTree) -> None:
        self.run = tree.run
        self.addresses = tree.addresses
        steps = [code.get_step(address) for address in tree.addresses]
        variables = {variable for step in steps for variable in step.get_used_variables()}
        actions = [action for step in steps for action in step.actions]
        expressions = [node for step in steps for node in step.walk_expressions()]
        constants = (node for node in expressions if isinstance(node, Const))
        self.used_slots = [variable.slot for variable in variables]
        self.written_slots = {variable.slot for step in steps for variable, _ in step.writes}
        self.max_constant_bits = max((get_bit_length(constant.value) for constant in constants), default=0)
        # Whether it can read integers from outside its variables.
        self.loads_integers = code.holds_objects or any(isinstance(action, ArrayLoad) for action in actions)
        # Python emulates the wraparound of words, which about doubles the cost of a step.
        base_work = 2 if any(variable.type is WORD for variable in variables) else 1
        float_operation_count = sum(
            isinstance(node, Apply) and node.operation.function is not None for node in expressions
        )
        extra_work = (
            sum(map(_estimate_action_work, actions)) + tuning.FLOAT_OPERATION_WORK * float_operation_count
        )
        self.work_per_step = base_work + round(extra_work / len(steps))


def _estimate_action_work(action: Action) -> int:
    """Return the work that compiled Python code does for `action`."""
    match action:
        case Print(format=PrintFormat.MEMORY):
            return tuning.STRING_OUTPUT_WORK
        case Print() | Read():
            return tuning.STREAM_ACCESS_WORK
    return 1


class PythonTier:
    """The interpreter's profile and the compiled Python code of `code`, which all of its runs share."""

    def __init__(self, code: Code, tuning: Tuning) -> None:
        self._code = code
        self._tuning = tuning
        # By entry address. None records that nothing can be compiled from there.
        self._traces: dict[int, _CompiledTrace | None] = {}
        # For each address in a compiled loop: the roots of such loops.
        self._enclosing_roots: dict[int, set[int]] = {}
        self._written_slots = frozenset[int]()
        self._visit_counts: Counter[int] = Counter()
        # How often the trace at each address was entered from another, and where linking has been tried.
        self._transition_counts: defaultdict[int, int] = defaultdict(int)
        self._linked_addresses: set[int] = set()
        self._searched_addresses: set[int] = set()
        # The visits after which a step is warm.
        self.warm_threshold = tuning.python_tier_threshold
        self.solver = LoopSolver(code)
        self.hot_addresses: set[int] = set()
        self.collector = ProfileCollector()
        self.variants = VariantProfile()
        # The steps with a call hint that have been interpreted, by address.
        self.calls: dict[int, Step] = {}
        # For each indirect jump: the targets that it has taken.
        self.jump_targets: defaultdict[int, set[int]] = defaultdict(set)

    def run_slice(self, state: State, fuel: int) -> Interruptible[SliceResult]:
        """Execute up to `fuel` steps on `state`. Skipped iterations take no fuel."""
        integer_memory = state.integer_memory
        written_bytes_before = integer_memory.written_bytes
        fuel = initial_fuel = state.clamp_to_limit(fuel)
        work = 0
        stop = None
        passes_since_skip: Counter[int] = Counter()
        step_count = len(self._code)
        while 0 <= (address := state.address) < step_count:
            integer_work = (
                integer_memory.written_bytes - written_bytes_before
            ) // tuning.INTEGER_BYTES_PER_WORK_UNIT
            if work + integer_work > _MAX_SLICE_WORK:
                break
            may_run_trace = True
            if address in self.solver.accelerators:
                work += tuning.LOOP_SKIP_WORK
                steps_before = state.steps
                if stop := (yield from self.solver.apply_accelerators(state)):
                    break
                fuel = state.clamp_to_limit(fuel)
                if address in self.solver.shared_headers:
                    passes_since_skip[address] = (
                        0 if state.steps > steps_before else passes_since_skip[address] + 1
                    )
                    may_run_trace = passes_since_skip[address] > _INTERPRETED_PASSES_AT_SHARED_HEADER
            steps_before = state.steps
            if may_run_trace and self._traces.get(address):
                if fuel < MAX_TREE_STEPS < initial_fuel - fuel:
                    # Interpreting the rest would make the next slice start, and compile, inside the loop.
                    break
                if self._should_link(address):
                    work += self._link_traces(state)
                trace_work = self._run_traces(state, state.clamp_to_budget(min(fuel, _CHUNK_STEPS)))
                # A trace of hidden steps moves the run without any work.
                if trace_work or state.address != address:
                    work += trace_work
                    fuel -= state.steps - steps_before
                    yield
                    continue
            elif self._is_warm(address) and fuel > MAX_TREE_STEPS:
                work += yield from self._compile_trace_tree(state)
                continue
            if self._code.get_step(address).cost > fuel:
                break
            if stop := self.interpret_step(state):
                break
            fuel -= state.steps - steps_before
            work += self._get_step_work(address)
            yield
        if not integer_memory.is_exact:
            integer_memory.measure_variables(state.values, self._written_slots)
        return SliceResult(stop, work)

    def _get_step_work(self, address: int) -> int:
        """Return the work of interpreting `address`. Compilation gains nothing on a step that runs once."""
        return tuning.INTERPRETED_STEP_WORK if address in self.hot_addresses else 0

    def _run_traces(self, state: State, fuel: int) -> int:
        """Run compiled code for up to `fuel` steps, or to a solved loop. Return the work, if any."""
        traces = self._traces
        accelerators = self.solver.accelerators
        values = state.values
        integer_memory = state.integer_memory
        address = state.address
        work = 0
        steps = 0
        transition_counts = self._transition_counts
        integer_memory.max_product_bits = MAX_SMALL_BITS
        token = in_compiled_code.set(True)
        try:
            while trace := traces.get(address):
                is_exact = integer_memory.is_exact or trace.max_constant_bits > LARGE_BITS
                trace_fuel = self._get_safe_fuel(trace, state, fuel) if is_exact else fuel
                if trace_fuel < 0:
                    break
                address, remaining_fuel, last_address = trace.run(address, values, trace_fuel, state)
                if last_address is not None:
                    state.previous_address = last_address
                    self.jump_targets[last_address].add(address)
                elif remaining_fuel == trace_fuel:
                    break
                trace_steps = trace_fuel - remaining_fuel
                steps += trace_steps
                fuel -= trace_steps
                work += tuning.TRACE_TREE_CALL_WORK + trace_steps * trace.work_per_step
                if is_exact:
                    integer_memory.measure_variables(values, trace.written_slots)
                if is_exact or address in accelerators or fuel < MAX_TREE_STEPS:
                    break
                transition_counts[address] += 1
        finally:
            in_compiled_code.reset(token)
        state.address = address
        state.steps += steps
        return work

    def _get_safe_fuel(self, trace: _CompiledTrace, state: State, fuel: int) -> int:
        """Return how much of `fuel` `trace` may use, or -1 if it might exceed a limit on integers.

        Also set the size up to which it may compute products.
        """
        integer_memory = state.integer_memory
        if trace.loads_integers:
            operand_bits = integer_memory.peak_bits
        else:
            operand_bits = max((get_bit_length(state.values[slot]) for slot in trace.used_slots), default=0)
        operand_bits = max(operand_bits, trace.max_constant_bits, LARGE_BITS)
        if operand_bits > 16 * LARGE_BITS:
            fuel = min(fuel, _CHUNK_TREES_ON_LARGE_INTEGERS * MAX_TREE_STEPS)
        variable_count = len(trace.written_slots & integer_memory.slots)
        max_product_bits = operand_bits + _MAX_PRODUCT_GROWTH_BITS
        if not integer_memory.can_hold(variable_count, max_product_bits + fuel):
            return -1
        integer_memory.max_product_bits = max_product_bits
        return fuel

    def interpret_until(
        self, state: State, max_steps: int, is_done: Callable[[State], bool]
    ) -> Interruptible[SliceResult]:
        """Interpret up to `max_steps` steps, with loop acceleration, until `is_done` holds after one."""
        accelerators = self.solver.accelerators
        work = 0
        stop = (yield from self.solver.apply_accelerators(state)) if state.address in accelerators else None
        for _ in range(max_steps):
            if stop or not 0 <= state.address < len(self._code) or not state.has_step_budget(self._code):
                break
            address = state.address
            stop = self.interpret_step(state)
            if not stop and state.address in accelerators:
                stop = yield from self.solver.apply_accelerators(state)
            work += self._get_step_work(address)
            if stop or is_done(state):
                break
            yield
        return SliceResult(stop, work)

    def take_sample(
        self, state: State, max_steps: int, predictor: GlobalHistoryPredictor | None = None
    ) -> Interruptible[StopReason | None]:
        """Interpret `max_steps` steps, and record them in the profile, and their branches in `predictor`."""
        collector = self.collector

        def record_step(state: State) -> bool:
            step = self._code.get_step(state.previous_address or 0)
            collector.sample_counts[step.address] += 1
            if self._visit_counts[step.address] > self._tuning.python_tier_threshold:
                self._record_execution(step, state)
            if isinstance(step.terminator, Branch):
                is_taken = state.address == step.terminator.taken
                collector.record_branch(step.address, is_taken)
                if predictor:
                    predictor.record_branch(step.address, is_taken)
            return False

        return (yield from self.interpret_until(state, max_steps, record_step)).stop

    def interpret_step(self, state: State) -> StopReason | None:
        """Interpret the next step of `state`. Its first executions are added to the profile."""
        address = state.address
        step = self._code.get_step(address)
        visit_count = self._visit_counts[address] = self._visit_counts.get(address, 0) + 1
        if visit_count > 1:
            self.hot_addresses.add(address)
        if step.return_address is not None:
            self.calls[address] = step
        if step.select_variant:
            self.variants.record_selection(step, partial(evaluate_before_step, values=state.values))
        if dispatcher := state.exception_dispatcher:
            stop = interpret_with_exceptions(self._code, step, state, dispatcher)
        else:
            stop = interpret_within_limits(step, state)
        if stop or state.previous_address != address:
            return stop
        if isinstance(step.terminator, IndirectJump):
            self.jump_targets[address].add(state.address)
        if visit_count <= self._tuning.python_tier_threshold:
            self._record_execution(step, state)
        return None

    def _record_execution(self, step: Step, state: State) -> None:
        """Add the edge and the memory access of `step`, which has just led to `state`, to the profile."""
        self.collector.record_edge(step.address, state.address)
        if step.actions and step.uses_memory():
            region = state.memory.find_access_region(state.last_memory_address)
            self.collector.record_access(step.address, region)

    def search_for_loops(
        self, state: State, max_moves: int, depth: SearchDepth = SearchDepth.QUICK
    ) -> Interruptible[SearchResult]:
        """Search for loops from `state`, and discard compiled code that would bypass a new accelerator."""
        if not self._tuning.solves_loops:
            return SearchResult(set(), 0, 0)
        result = yield from self.solver.search_for_loops(state, max_moves, depth)
        if result.headers:
            for entry, trace in list(self._traces.items()):
                if trace and not trace.addresses.isdisjoint(result.headers - {entry}):
                    self._traces.pop(entry, None)
        return result

    def _is_warm(self, address: int) -> bool:
        """Return whether Python code should be compiled from `address`."""
        visit_count = self._visit_counts.get(address, 0)
        if visit_count < self.warm_threshold or address in self._traces:
            return False
        # The steps of a loop all get warm together, but its one trace tree usually serves for all of them.
        return address not in self._enclosing_roots or visit_count >= 2 * self.warm_threshold

    def _compile_trace_tree(self, state: State) -> Interruptible[int]:
        """Compile from the address of `state`, unless a loop is solved first. Return the work."""
        address = state.address
        if address not in self._searched_addresses:
            self._searched_addresses.add(address)
            search = yield from self.search_for_loops(state, self._tuning.loop_search_steps)
            if search.headers:
                # With its loop solved, this step may never become warm again.
                self._visit_counts[address] = 1
                return search.work
        # A tree that starts inside a compiled loop leads back to that loop, and does not copy a part of it.
        stop_addresses = {*self.solver.accelerators, *self._enclosing_roots.get(address, ())}
        tree = compile_trace_tree(self._code, address, stop_addresses, self.jump_targets)
        if tree is None:
            self._traces[address] = None
            return 0
        return self._install_tree(tree, state)

    def _should_link(self, address: int) -> bool:
        """Return whether transitions to the trace at `address` have cost about as much as linking it."""
        return (
            self._transition_counts[address] >= self._tuning.trace_link_threshold
            and address not in self._linked_addresses
        )

    def _link_traces(self, state: State) -> int:
        """Compile the hot cycles through the address of `state` to one function. Return the work."""
        self._linked_addresses.add(state.address)
        allowed_addresses = self.hot_addresses.difference(self.solver.accelerators)
        tree = compile_linked_trees(self._code, state.address, allowed_addresses, self.jump_targets)
        if tree is None:
            return 0
        self._linked_addresses.update(tree.roots)
        # The older trees in these cycles would pass the new roots without entering them.
        for address in tree.addresses:
            self._traces.pop(address, None)
        return self._install_tree(tree, state)

    def _install_tree(self, tree: TraceTree, state: State) -> int:
        """Use `tree` at each of its roots, log that for the run with `state`, and return the work."""
        trace = _CompiledTrace(self._code, tree)
        self._written_slots |= trace.written_slots
        self._traces.update(dict.fromkeys(tree.roots, trace))
        if tree.has_loop:
            for address in tree.addresses:
                self._enclosing_roots.setdefault(address, set()).update(tree.roots)
        self.hot_addresses |= trace.addresses
        if state.jit_log:
            message = f"compiled {format_quantity(len(trace.addresses), 'step')} to Python"
            if len(tree.roots) > 1:
                message += f", as {len(tree.roots)} linked trees"
            state.jit_log.record_event(state.steps, state.address, message)
        return tuning.PYTHON_COMPILATION_WORK * len(trace.addresses)
