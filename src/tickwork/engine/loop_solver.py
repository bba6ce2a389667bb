"""Finds the loops of a program that can be solved, and applies their accelerators.

A search executes ahead on a fork of the state, using the known accelerators. A path that has led from a
header back to it twice in a row is a candidate for `solve_loop`. So inner loops are solved first.

A path is a sequence of moves. A move is one executed step, or one application of an accelerator.
"""

__lazy_modules__ = [
    "tickwork.engine.accelerators",
    "tickwork.ir.loop_summary",
    "tickwork.loop_acceleration.solver",
    "tickwork.passes.dead_flags",
]

from collections import defaultdict
from collections.abc import Iterable, Iterator
from enum import Enum, auto
from typing import Any, NamedTuple

from tickwork.engine.accelerators import LoopAccelerator, create_accelerator
from tickwork.engine.tuning import LOOP_SEARCH_MOVE_WORK, SYMBOLIC_STEP_WORK
from tickwork.ir.loop_summary import LoopEffect, LoopSummary
from tickwork.ir.nodes import Apply, Code, Expression, StopReason
from tickwork.loop_acceleration.interruptible import Interruptible
from tickwork.loop_acceleration.solver import solve_loop
from tickwork.passes.dead_flags import eliminate_dead_flag_writes
from tickwork.runtime.interpreter import interpret_within_limits
from tickwork.runtime.state import State

# The address of a step, or an accelerator that was applied before the next step.
type Move = int | LoopAccelerator
type Path = tuple[Move, ...]

# One iteration may pass its header several times, if inner loops share it. Periods of up to this many
# passes are tested on every arrival. Longer ones are tested each time that the path has grown by half.
_MAX_SHORT_PERIOD = 6
_MIN_MOVES_FOR_LONG_PERIODS = 128
# In an extended search, the first visits to each address are not counted, in a path of up to this length.
_UNCOUNTED_VISITS = 2
_MAX_UNCOUNTED_MOVES = 20_000
_MAX_ACCELERATORS_PER_HEADER = 8
_MAX_FAILED_PATHS = 1000
# Each nonpolynomial operation adds guards, so a longer path that has one takes very long and rarely pays.
_MAX_NONPOLYNOMIAL_MOVES = 256
# Any path may repeat by chance. A solution that holds only for the current values must gain much more.
_MIN_TRIP_COUNT = 3
_MIN_CONCRETIZED_TRIP_COUNT = 64


class SearchDepth(Enum):
    """What a search for loops tries."""

    # Only the shortest path that repeats.
    QUICK = auto()
    # Also longer periods, and loops whose body is longer than the search would otherwise go.
    EXTENDED = auto()
    # Also paths that have failed before, or have nonpolynomial operations.
    THOROUGH = auto()


class SearchResult(NamedTuple):
    """The `headers` of the loops that a search has solved, its `work`, and the `steps` that it executed."""

    headers: set[int]
    work: int
    steps: int


class LoopSolver:
    """The accelerators of `code`. They test their own preconditions, so all runs share them."""

    def __init__(self, code: Code) -> None:
        self.code = code
        # By header, the newest first: where loops share a header, that is the outermost one.
        self.accelerators: dict[int, tuple[LoopAccelerator, ...]] = {}
        # The headers that one iteration of a solved loop passes more than once.
        self.shared_headers: set[int] = set()
        # The paths that had no new solution. Only a thorough search tries them again.
        self.failed_paths: set[Path] = set()
        # The solutions that skipped too few iterations when last tried. A later search reuses them.
        self.unprofitable_accelerators: dict[Path, LoopAccelerator] = {}
        self._is_polynomial: dict[int, bool] = {}

    @property
    def loop_summaries(self) -> list[LoopSummary]:
        """The solutions that native code can run."""
        groups = list(self.accelerators.values())
        return [
            accelerator.loop_summary for group in groups for accelerator in group if accelerator.loop_summary
        ]

    def apply_accelerators(self, state: State) -> Interruptible[StopReason | None]:
        """Skip the iterations of the loops at the address of `state`, or return a predicted stop."""
        integer_memory = state.integer_memory
        for accelerator in self.accelerators.get(state.address, ()):
            if not self.holds_integers(accelerator.slots, state.values):
                continue
            if integer_memory.is_exact and integer_memory.should_defer_skip(
                accelerator, len(accelerator.slots)
            ):
                continue
            skip = yield from accelerator.skip_iterations(state)
            if isinstance(skip, StopReason):
                return skip
            if skip:
                _apply_skip(skip, state)
        return None

    def search_for_loops(
        self, state: State, max_moves: int, depth: SearchDepth
    ) -> Interruptible[SearchResult]:
        """Search to the given `depth` for loops within about `max_moves` moves. `state` is unchanged."""
        if depth is SearchDepth.THOROUGH or len(self.failed_paths) > _MAX_FAILED_PATHS:
            self.failed_paths = set()
        if depth is SearchDepth.THOROUGH or len(self.unprofitable_accelerators) > _MAX_FAILED_PATHS:
            self.unprofitable_accelerators = {}
        result = yield from _LoopSearch(self, state, depth).run_search(max_moves)
        if state.jit_log:
            for header in sorted(result.headers):
                state.jit_log.record_event(state.steps, header, "solved a loop")
        return result

    def add_accelerator(self, header: int, accelerator: LoopAccelerator) -> None:
        """Make `accelerator` the first one to be tried at `header`, evicting others if there are too many."""
        others = self.accelerators.get(header, ())
        if len(others) == _MAX_ACCELERATORS_PER_HEADER:
            others = tuple(other for other in others if not other.solution.is_concretized)
        if len(others) == _MAX_ACCELERATORS_PER_HEADER:
            others = ()
        self.accelerators[header] = (accelerator, *others)

    def holds_integers(self, slots: Iterable[int], values: list[Any]) -> bool:
        """Return whether the `values` in `slots` are all integers."""
        return not self.code.holds_objects or all(isinstance(values[slot], int) for slot in slots)

    def is_polynomial(self, address: int) -> bool:
        """Return whether the step at `address` can be executed with polynomial operations alone."""
        if address not in self._is_polynomial:
            expressions = self.code.get_step(address).get_root_expressions()
            self._is_polynomial[address] = all(map(_can_be_polynomial, expressions))
        return self._is_polynomial[address]


def _can_be_polynomial(expression: Expression) -> bool:
    """Return whether `expression` has only polynomial operations, for some outcome of its selects.

    Symbolic execution evaluates only the selected operand. The sanitizer's bit operations, for example, are
    selected only if a value is undefined.
    """
    if not isinstance(expression, Apply):
        return True
    if expression.operation.name == "select":
        condition, *alternatives = expression.operands
        return _can_be_polynomial(condition) and any(map(_can_be_polynomial, alternatives))
    return expression.operation.is_polynomial and all(map(_can_be_polynomial, expression.operands))


def _apply_skip(skip: LoopEffect, state: State) -> None:
    """Write the values of `skip` to `state`, and add its steps."""
    for slot, value in skip.values.items():
        state.values[slot] = value
    state.steps += skip.cost
    if state.integer_memory.slots:
        state.integer_memory.measure_variables(state.values, skip.values)


class _LoopSearch:
    """One search, which adds accelerators to `solver`. It executes on a fork of `state`."""

    def __init__(self, solver: LoopSolver, state: State, depth: SearchDepth) -> None:
        self._solver = solver
        self._code = solver.code
        self._depth = depth
        self._state = state.create_fork()
        self._state.max_steps = None
        self._work = 0
        # The paths whose solutions have skipped too few iterations in this search.
        self._unprofitable_paths: set[Path] = set()
        self._reset_path()

    def _reset_path(self) -> None:
        """Start an empty path at the current address."""
        self._path: list[Move] = []
        # For each address: the indices in the path at which execution was there.
        self._visits: defaultdict[int, list[int]] = defaultdict(list)
        self._visits[self._state.address].append(0)
        # The values on each arrival by a back edge, by index in the path.
        self._snapshots: dict[int, list[Any]] = {}
        self._written_bytes_at_eviction = self._state.integer_memory.written_bytes
        self._next_long_period_test = _MIN_MOVES_FOR_LONG_PERIODS

    def run_search(self, max_moves: int) -> Interruptible[SearchResult]:
        """Execute `max_moves` moves, and restart with 90% of that limit after each loop that is solved."""
        state = self._state
        headers: set[int] = set()
        initial_steps = state.steps
        remaining_moves = max_moves
        while remaining_moves > 0 and (moves := (yield from self._execute_next_step())):
            weight = sum(1 if isinstance(move, int) else move.weight for move in moves)
            self._work += weight * LOOP_SEARCH_MOVE_WORK
            self._path += moves
            header = state.address
            self._visits[header].append(len(self._path))
            if self._is_move_counted():
                remaining_moves -= weight
            yield
            # Every cycle has a back edge.
            if state.previous_address is None or header > state.previous_address:
                continue
            for start in self._find_repetitions(header):
                if start in self._snapshots and (yield from self._try_to_solve(header, start)):
                    headers.add(header)
                    remaining_moves = max_moves = max_moves * 9 // 10
                    self._reset_path()
                    break
            self._save_snapshot()
        return SearchResult(headers, self._work, state.steps - initial_steps)

    def _is_move_counted(self) -> bool:
        """Return whether the move that has just been made counts toward the length of the search."""
        if self._depth is SearchDepth.QUICK or len(self._path) > _MAX_UNCOUNTED_MOVES:
            return True
        return len(self._visits[self._state.address]) > _UNCOUNTED_VISITS

    def _execute_next_step(self) -> Interruptible[list[Move]]:
        """Apply the accelerators and then the step at the current address. Return no moves if that fails."""
        state = self._state
        address = state.address
        if not 0 <= address < len(self._code) or not self._code.get_step(address).is_pure():
            return []
        if self._depth is not SearchDepth.THOROUGH and not self._solver.is_polynomial(address):
            return []
        moves: list[Move] = []
        for accelerator in self._solver.accelerators.get(address, ()):
            if self._solver.holds_integers(accelerator.slots, state.values):
                skip = yield from accelerator.preview_skip(state)
                if isinstance(skip, StopReason):
                    return []
                if skip:
                    _apply_skip(skip, state)
                    moves.append(accelerator)
        return [] if interpret_within_limits(self._code.get_step(address), state) else [*moves, address]

    def _find_repetitions(self, header: int) -> Iterator[int]:
        """Yield the index of each suffix of the path that starts at `header` and occurs twice in a row.

        The shortest comes first. A suffix that only repeats a shorter one is left out.
        """
        path = self._path
        visits = self._visits[header]
        max_period = (len(visits) - 1) // 2
        if len(path) < self._next_long_period_test or max_period <= _MAX_SHORT_PERIOD:
            max_period = min(max_period, _MAX_SHORT_PERIOD)
        else:
            self._next_long_period_test = len(path) * 3 // 2
        repeated_suffixes: list[list[Move]] = []
        for period in range(1, max_period + 1):
            start = visits[-1 - period]
            previous_start = visits[-1 - 2 * period]
            if start - previous_start != len(path) - start:
                continue
            suffix = path[start:]
            if suffix == path[previous_start:start] and not any(
                suffix == shorter * (len(suffix) // len(shorter)) for shorter in repeated_suffixes
            ):
                repeated_suffixes.append(suffix)
                yield start
                if self._depth is SearchDepth.QUICK:
                    return

    def _save_snapshot(self) -> None:
        """Record the current values. If old snapshots hold much memory, keep only each header's latest."""
        self._snapshots[len(self._path)] = list(self._state.values)
        integer_memory = self._state.integer_memory
        if integer_memory.written_bytes - self._written_bytes_at_eviction > integer_memory.max_bytes:
            self._written_bytes_at_eviction = integer_memory.written_bytes
            latest_visits = {visits[-1] for visits in self._visits.values()}
            self._snapshots = {
                index: self._snapshots[index] for index in latest_visits & self._snapshots.keys()
            }

    def _try_to_solve(self, header: int, start: int) -> Interruptible[bool]:
        """Add an accelerator for the loop whose iteration is the path from the index `start`, if possible."""
        solver = self._solver
        path = tuple(self._path[start:])
        values = self._snapshots[start]
        if path in solver.failed_paths or path in self._unprofitable_paths:
            return False
        addresses = (move for move in path if isinstance(move, int))
        if len(path) > _MAX_NONPOLYNOMIAL_MOVES and not all(map(solver.is_polynomial, addresses)):
            return False
        slots = frozenset(slot for move in set(path) for slot in self._get_slots(move))
        if not solver.holds_integers(slots, values):
            return False

        start_state = self._state.create_fork()
        start_state.values = values
        start_state.integer_memory.measure_variables(values, slots)
        accelerator = solver.unprofitable_accelerators.pop(path, None)
        skip = (yield from accelerator.preview_skip(start_state)) if accelerator else None
        if accelerator is None or skip is None:
            accelerator = yield from self._solve_path(header, path, values, slots)
            skip = (yield from accelerator.preview_skip(start_state)) if accelerator else None
        if accelerator is None or any(
            other.solution == accelerator.solution for other in solver.accelerators.get(header, ())
        ):
            solver.failed_paths.add(path)
            return False

        is_concretized = accelerator.solution.is_concretized
        min_trip_count = _MIN_CONCRETIZED_TRIP_COUNT if is_concretized else _MIN_TRIP_COUNT
        if skip is None or (isinstance(skip, LoopEffect) and skip.iteration_count < min_trip_count):
            self._unprofitable_paths.add(path)
            solver.unprofitable_accelerators[path] = accelerator
            return False
        solver.add_accelerator(header, accelerator)
        if path.count(header) > 1:
            solver.shared_headers.add(header)
        return True

    def _solve_path(
        self, header: int, path: Path, values: list[Any], slots: frozenset[int]
    ) -> Interruptible[LoopAccelerator | None]:
        """Return an accelerator for the iteration `path` from `header`, which uses `slots`, or None.

        `values` are the variables' values at the start of the iteration.
        """
        self._work += len(path) * SYMBOLIC_STEP_WORK
        elements = [
            eliminate_dead_flag_writes(self._code, move) if isinstance(move, int) else move.solution
            for move in path
        ]
        solution = yield from solve_loop(header, elements, self._code.variables, values.__getitem__)
        if solution is None:
            return None
        latch = path[-1]
        assert isinstance(latch, int)
        return create_accelerator(solution, header, latch, self._code.variables, slots)

    def _get_slots(self, move: Move) -> Iterable[int]:
        """Return the slots of the variables that `move` reads or writes."""
        if isinstance(move, int):
            return [variable.slot for variable in self._code.get_step(move).get_used_variables()]
        return move.slots
