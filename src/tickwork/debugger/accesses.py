"""Executes one step, and determines which watched locations it has actually read or written.

A compiled test only shows that a step may access a location: a system call's range depends on its input, and
a step may enter the exception handler instead of completing.
"""

from collections.abc import Sequence
from typing import NamedTuple

from tickwork.debugger.history import ExecutionPoint
from tickwork.debugger.inspector import Inspector, Observation
from tickwork.debugger.replay import ReplayEngine, Slices
from tickwork.debugger.stop_conditions import AccessCondition, StopCondition, WatchKind, Watchpoint
from tickwork.debugger.typed_locations import MemoryRange, are_overlapping
from tickwork.ir.nodes import Step, StopReason
from tickwork.isa.locations import Location


class Hit(NamedTuple):
    """A point at which `condition` has triggered."""

    condition: StopCondition
    # The point just before `step`.
    point: ExecutionPoint
    step: Step
    # Only for a watchpoint. There is no old value for a read, or if the write passes an argument or a result.
    old_value: Observation | None = None
    new_value: Observation | None = None
    # The name of what was accessed, which may be one element of a watched block.
    location_name: str = ""
    is_read: bool = False


class _Candidate(NamedTuple):
    """The watched `location` of `condition`, with its value and the results of its tests before a step."""

    condition: AccessCondition
    location: Location
    old_value: Observation
    may_write: bool
    may_read: bool


class AccessObserver:
    """Executes steps on `engine`, and reads the locations through `inspector`."""

    def __init__(self, engine: ReplayEngine, inspector: Inspector) -> None:
        self._engine = engine
        self._inspector = inspector

    def execute_step(
        self, step: Step, conditions: Sequence[AccessCondition], is_interactive: bool
    ) -> Slices[tuple[list[Hit], StopReason | None]]:
        """Execute the next step, which is `step`. Return the hits of `conditions` and any stop reason."""
        engine = self._engine
        point = engine.current_point
        candidates = [self._create_candidate(condition, step) for condition in conditions]
        with engine.record_memory_accesses() as accesses:
            stop = yield from engine.execute_step(is_interactive)
        if engine.current_point == point:
            return [], stop
        executed_address = engine.state.previous_address
        if executed_address is not None and executed_address != step.address:
            # The entry of the exception handler has run in its place.
            step = engine.assembly.get_step(executed_address)
            accesses.clear()
            candidates = [
                candidate._replace(may_write=bool(candidate.location.find_write(step)), may_read=False)
                for candidate in candidates
            ]
        hits = (self._find_hit(candidate, point, step, accesses) for candidate in candidates)
        return list(filter(None, hits)), stop

    def _create_candidate(self, condition: AccessCondition, step: Step) -> _Candidate:
        inspector = self._inspector
        location = condition.find_location(step)
        may_write = False
        may_read = False
        if not isinstance(location, MemoryRange) and condition.is_triggered(step, inspector):
            may_write = condition.is_write_triggered(step, inspector)
            may_read = not may_write
        needs_value = may_write or may_read or inspector.executable
        is_observed = needs_value and isinstance(condition, Watchpoint)
        old_value = inspector.observe_location(location) if is_observed else Observation(None, False)
        return _Candidate(condition, location, old_value, may_write, may_read)

    def _find_hit(
        self, candidate: _Candidate, point: ExecutionPoint, step: Step, accesses: Sequence[tuple[range, bool]]
    ) -> Hit | None:
        """Return the hit of `candidate` at `point`, now that `step` has made the memory `accesses`."""
        condition, location, old_value, is_written, is_read = candidate
        accessed_addresses = range(0)
        if isinstance(location, MemoryRange):
            for addresses, is_store in accesses:
                if addresses and are_overlapping(addresses, location.addresses):
                    accessed_addresses = addresses
                    is_written |= is_store
                    is_read |= not is_store
        if not isinstance(condition, Watchpoint):
            return Hit(condition, point, step) if is_written else None
        is_written &= condition.kind is not WatchKind.READ
        is_read &= condition.kind is not WatchKind.WRITE and not is_written
        if not (is_written or is_read) or not condition.is_condition_true(self._inspector):
            return None
        if is_read and not isinstance(location, MemoryRange):
            return Hit(condition, point, step, None, old_value, location.name, is_read=True)
        if isinstance(location, MemoryRange) and isinstance(old_value.value, bytes):
            offset = location.addresses.start
            location = location.select_part(accessed_addresses)
            data = old_value.value[location.addresses.start - offset : location.addresses.stop - offset]
            old_value = old_value._replace(value=location.decode_bytes(data))
        new_value = self._inspector.observe_location(location)
        hit = Hit(condition, point, step, None, new_value, location.name, is_read)
        write = None if isinstance(location, MemoryRange) else location.find_write(step)
        if is_read or (write and write.value is None):
            return hit
        if not self._inspector.are_equal(old_value.value, new_value.value):
            return hit._replace(old_value=old_value)
        return hit if condition.kind is WatchKind.ACCESS else None
