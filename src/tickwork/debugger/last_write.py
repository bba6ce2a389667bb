"""Implements `why`: finds the last write of a location, and traces a missing value back to its origin."""

from tickwork.debugger.accesses import Hit
from tickwork.debugger.history import ExecutionPoint
from tickwork.debugger.inspector import Inspector
from tickwork.debugger.replay import ReplayEngine, Slices
from tickwork.debugger.search import HitFinder
from tickwork.debugger.stop_conditions import ArrivalCondition, WriteCondition
from tickwork.debugger.typed_locations import MemoryRange, are_overlapping
from tickwork.ir.nodes import Var
from tickwork.isa.locations import Location


class LastWriteFinder:
    """Searches backward from the current point for the write that gave a location its value."""

    def __init__(self, engine: ReplayEngine, inspector: Inspector, hit_finder: HitFinder) -> None:
        self._engine = engine
        self._inspector = inspector
        self._hit_finder = hit_finder

    def find_last_write(self, location: Location, value_text: str) -> Slices[tuple[ExecutionPoint, str]]:
        """Return the point of the write that gave `location` the value `value_text`, and a message."""
        engine = self._engine
        name = location.name
        start = engine.current_point
        is_missing = self._inspector.observe_location(location).value is None
        while True:
            identity, call_depth = self.get_location_key(location)
            assigned_points = [
                assignment.point
                for assignment in engine.assignments
                if assignment.point <= engine.current_point
                and assignment.location_key[1] == call_depth
                and are_overlapping(assignment.location_key[0], identity)
            ]
            depth = None
            if location.is_local and engine.depth_variable:
                depth = engine.depth_variable, self._inspector.depth
            hit = yield from self._hit_finder.find_last_hit(
                [WriteCondition(location, depth)], max([engine.initial_point, *assigned_points])
            )
            if hit is None and assigned_points:
                return assigned_points[-1], f"you set {location.name} to {value_text} here"
            if hit is None:
                return start, f"no instruction has written {name}"
            yield from engine.seek_to(hit.point)
            operand = self._find_missing_operand(hit, location) if is_missing else None
            if operand is None:
                break
            location = operand

        point = yield from self._find_instruction_point(hit, depth)
        write = location.find_write(hit.step)
        if not (engine.assembly.is_instruction(hit.step.address) or hit.point.steps):
            return point, f"{location.name} is {value_text} from the start"
        if write and write.is_default:
            return (
                point,
                f"{location.name} starts as {value_text} in this call, and nothing has written it since",
            )
        if isinstance(location, MemoryRange) and not location.data_type.width:
            return point, f"this is the last write to {name}, which holds {value_text}"
        if is_missing:
            return point, f"the {engine.capabilities.missing_value_name} in {name} is born here"
        return point, f"this gives {name} its value, {value_text}"

    def get_location_key(self, location: Location) -> tuple[object, int | None]:
        """Return a key that identifies `location`, and for a local also the current call."""
        return location.identity, self._inspector.depth if location.is_local else None

    def _find_missing_operand(self, hit: Hit, location: Location) -> Location | None:
        """Return the operand from which the step of `hit` propagates a missing value to `location`."""
        written_value = dict(hit.step.writes).get(location.variable) if location.variable else None
        for operand in hit.step.find_sources(written_value) if written_value else ():
            if isinstance(operand, Var) and self._engine.state.values[operand.slot] is None:
                return self._engine.assembly.debug_info.get_location(operand)
        return None

    def _find_instruction_point(self, hit: Hit, depth: tuple[Var, int] | None) -> Slices[ExecutionPoint]:
        """Return the point before the instruction that is responsible for the step of `hit`.

        A hidden step that stores a call's result belongs to the call, and any other to the last instruction.
        """
        assembly = self._engine.assembly
        if assembly.is_instruction(hit.step.address):
            return hit.point
        if depth and self._inspector.depth > depth[1]:
            addresses = self._inspector.line_table.get_addresses(
                [assembly.get_instruction_index(hit.step.address)]
            )
            condition = ArrivalCondition(addresses, depth)
            if call := (yield from self._hit_finder.find_last_hit([condition], self._engine.initial_point)):
                return call.point
        return ExecutionPoint.after_steps(max(0, hit.point.steps - 1))
