"""Makes the step at which a predicted stop is reported a function of the program, its input and settings.

The executor can predict that a loop is infinite, or will exceed a limit on integers. When it notices that
depends on the tier and on the code cache. So a run saves its variables at fixed step counts. After a
prediction, a prover with an empty cache and a fixed amount of work is run from each checkpoint in order.
The run ends in the state where the first successful prover stops. A prover executes only pure steps, so
going back to that state undoes no output and no store.
"""

__lazy_modules__ = ["tickwork.analysis.control_flow"]

from tickwork.analysis.control_flow import is_infinite_loop
from tickwork.engine.loop_solver import LoopSolver, SearchDepth
from tickwork.ir.nodes import Code, StopReason
from tickwork.loop_acceleration.interruptible import Interruptible
from tickwork.runtime.interpreter import interpret_within_limits
from tickwork.runtime.state import State
from tickwork.runtime.stops import INFINITE_LOOP, INTEGER_TOO_LARGE

# The step counts of the checkpoints. Up to 2^40 they are dense, because a run may have to reach the next one
# without loop acceleration.
_CHECKPOINT_STEPS = tuple(2**exponent for exponent in (12, *range(16, 42, 2), 64, 128))

# A prover alternates between a search for loops and execution, for as long as it solves new loops.
_MAX_PROVER_ROUNDS = 32
_PROVER_MOVES = 1700
# A program without a reachable exit runs at least this long, since it may compute a result and then spin.
_MIN_STEPS_WITHOUT_EXIT = 2**16


def is_predictable(stop: StopReason, state: State) -> bool:
    """Return whether `stop` is of a kind that can be reported before the step that causes it."""
    return stop is INFINITE_LOOP or stop is INTEGER_TOO_LARGE or stop is state.integer_memory.limit_stop


class Checkpoints:
    """The checkpoints of the run with `state`. The first one is its current state."""

    def __init__(self, state: State) -> None:
        self._state = state
        self._schedule = iter(_CHECKPOINT_STEPS)
        # The checkpoints from which the prover has not been run yet, the earliest first.
        self._pending: list[State] = []
        self.save_checkpoint()

    def save_checkpoint(self) -> None:
        """Save the current state, and schedule the next checkpoint."""
        self._pending.append(self._state.create_fork())
        self._state.checkpoint_step = next(
            (step for step in self._schedule if step > self._state.steps), None
        )

    def holds_too_much_memory(self) -> bool:
        """Return whether the saved integers take more than the limit, so that they should be released."""
        integer_memory = self._state.integer_memory
        if not integer_memory.is_exact:
            return False
        values = (saved.values[slot] for saved in self._pending for slot in integer_memory.slots)
        bit_lengths = {id(value): value.bit_length() for value in values if isinstance(value, int)}
        return sum(bit_lengths.values()) > 8 * integer_memory.max_bytes

    def prove_stop(self, code: Code) -> Interruptible[StopReason | None]:
        """Run the prover on `code` from each pending checkpoint. On success, move the run to its stop."""
        while self._pending:
            proof_state = self._pending.pop(0)
            if proof_state.steps_to_interrupt is not None:
                # The prover would not see the interrupt that ends a loop.
                continue
            proof_state.max_steps = self._state.max_steps
            if stop := (yield from _prove_stop(code, proof_state)):
                state = self._state
                state.values[:] = proof_state.values
                state.address = proof_state.address
                state.previous_address = proof_state.previous_address
                state.steps = proof_state.steps
                return stop
        return None


def _prove_stop(code: Code, state: State) -> Interruptible[StopReason | None]:
    """Execute pure steps of `code` on `state`, and return the predictable stop that they lead to, if any."""
    state.integer_memory.measure_variables(state.values, state.integer_memory.slots)
    may_test_for_exit = state.max_steps is None and state.steps >= _MIN_STEPS_WITHOUT_EXIT
    solver = LoopSolver(code)
    for _ in range(_MAX_PROVER_ROUNDS):
        search = yield from solver.search_for_loops(state, _PROVER_MOVES, SearchDepth.THOROUGH)
        for _ in range(_PROVER_MOVES):
            if not _can_replay_step(code, state):
                break
            stop = yield from solver.apply_accelerators(state)
            if not stop and state.has_step_budget(code):
                stop = interpret_within_limits(code.get_step(state.address), state)
            if stop:
                return stop if is_predictable(stop, state) else None
            yield
        if not search.headers:
            break
    return INFINITE_LOOP if may_test_for_exit and is_infinite_loop(code, state.address) else None


def _can_replay_step(code: Code, state: State) -> bool:
    """Return whether the next step is pure, and reads no object that may have changed since `state`."""
    if not 0 <= state.address < len(code) or not state.has_step_budget(code):
        return False
    step = code.get_step(state.address)
    if not step.is_pure():
        return False
    operands = (state.values[variable.slot] for variable in step.get_read_variables())
    return all(isinstance(operand, int | str | bytes | None) for operand in operands)
