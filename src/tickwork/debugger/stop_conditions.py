"""IR passes that stop a run before a step. They are compiled with the program, and so run natively."""

from abc import ABC, abstractmethod
from collections.abc import Collection
from dataclasses import dataclass, field
from enum import StrEnum

from tickwork.debugger.expressions import DebugExpression
from tickwork.debugger.inspector import Inspector
from tickwork.debugger.integer_arithmetic import emit_equality
from tickwork.debugger.replay import ReplayEngine
from tickwork.debugger.typed_locations import MemoryRange
from tickwork.errors import UsageError
from tickwork.instruments.instrumentation import StepInstrumenter, count_pure_actions
from tickwork.ir.nodes import Expression, Goto, Status, Step, Temp, Var, walk_expressions
from tickwork.isa.assembly import Assembly
from tickwork.isa.locations import ALWAYS, Location, Write
from tickwork.isa.values import Value


class StopCondition(ABC):
    """An instrumentation pass that adds a conditional pause to the steps that it applies to."""

    # Whether the condition concerns what a step reads or writes, and not the arrival at the step.
    is_on_access = False

    @abstractmethod
    def emit_test(self, builder: StepInstrumenter) -> Value | None:
        """Emit whether to stop at the step of `builder`. Return None if the run never stops there."""

    def __call__(self, step: Step) -> Step:
        builder = StepInstrumenter(step)
        if (test := self.emit_test(builder)) is None:
            return step
        builder.pause_if(test)
        return builder.build_step(self._get_insertion_index(step))

    def is_triggered(self, step: Step, inspector: Inspector) -> bool:
        """Return whether the condition holds for `step` in the current state."""
        actions = self(step).actions
        added_count = len(actions) - len(step.actions)
        if not added_count:
            return False
        test_actions = actions[: self._get_insertion_index(step) + added_count]
        stop, _, _ = inspector.simulate_step(Step(step.address, test_actions, (), Goto(step.address)))
        return stop is not None and stop.status is Status.PAUSED

    def _get_insertion_index(self, step: Step) -> int:
        """Return how many of the actions of `step` precede the test."""
        return count_pure_actions(step) if self.is_on_access else 0


class AccessCondition(StopCondition):
    """Triggers where a step may access a location. `accesses.AccessObserver` confirms each hit."""

    is_on_access = True

    @abstractmethod
    def find_location(self, step: Step) -> Location:
        """Return the location that `step` may access, or any of the locations if there is none."""

    def is_write_triggered(self, step: Step, inspector: Inspector) -> bool:
        """Return whether the condition, which holds for `step`, does so because of a write."""
        return True


@dataclass(eq=False, kw_only=True)
class UserCondition(StopCondition):
    """A breakpoint or watchpoint. A hit is an occurrence at which its `condition` holds."""

    number: int
    # The condition as the user wrote it, or an empty string.
    condition_text: str = ""
    condition: DebugExpression | None = field(default=None, repr=False)
    # Whether it is deleted when it has stopped a command.
    is_temporary: bool = False
    is_enabled: bool = True
    # How many of the next hits, in either direction, do not stop.
    ignore_count: int = 0
    # If present, only the hits with these numbers stop. The first hit of the run has the number 1.
    hit_numbers: range | None = None


@dataclass(eq=False, kw_only=True)
class Breakpoint(UserCondition):
    """Triggers before the instructions of `line` in `file`, if its condition holds."""

    file: str
    line: int
    # The byte address of its first instruction, if code has byte addresses.
    pc: int | None
    # If it is not empty, a hit logs this text and does not stop.
    log_message: str
    addresses: frozenset[int] = field(repr=False)
    inspector: Inspector = field(repr=False)

    def emit_test(self, builder: StepInstrumenter) -> Value | None:
        address = builder.step.address
        if address not in self.addresses:
            return None
        if self.condition is None:
            return ALWAYS
        return self.inspector.create_scope(builder, address, is_condition=True).emit_condition(self.condition)


@dataclass(frozen=True)
class CountdownCondition(StopCondition):
    """Decrements `variable` at each hit of `breakpoint`, and triggers at the hit that finds it at 0."""

    breakpoint: Breakpoint
    variable: Var

    def emit_test(self, builder: StepInstrumenter) -> Value | None:
        is_hit = self.breakpoint.emit_test(builder)
        if is_hit is None:
            return None
        remaining_count = Value(self.variable)
        builder[remaining_count] = remaining_count - is_hit.as_integer()
        return is_hit & (remaining_count == 0)


class WatchKind(StrEnum):
    """The accesses that trigger a watchpoint. The values are part of the public interface."""

    # A write that changes the value.
    WRITE = "write"
    READ = "read"
    # Any read or write.
    ACCESS = "access"


@dataclass(eq=False, kw_only=True)
class Watchpoint(UserCondition, AccessCondition):
    """Triggers where an access of `kind` may happen. A value from input can only be compared afterwards."""

    # `Debugger.add_watchpoint` recreates the watchpoint from this, at any point of any run.
    expression: str
    kind: WatchKind
    locations: tuple[Location, ...] = field(repr=False)
    assembly: Assembly = field(repr=False)

    @property
    def name(self) -> str:
        return self.locations[0].name

    def find_location(self, step: Step) -> Location:
        accessed = (
            location
            for location in self.locations
            if self._find_write(location, step) or self._find_read(location, step) is not None
        )
        return next(accessed, self.locations[0])

    def is_write_triggered(self, step: Step, inspector: Inspector) -> bool:
        location = self.find_location(step)
        if self.kind is not WatchKind.ACCESS:
            return self.kind is WatchKind.WRITE
        return bool(self._find_write(location, step)) and WriteCondition(location, None).is_triggered(
            step, inspector
        )

    def is_condition_true(self, inspector: Inspector) -> bool:
        """Return whether its condition holds at the point of `inspector`. An error counts as false."""
        condition = self.condition
        try:
            return condition is None or bool(
                inspector.compute_value(
                    lambda cpu: inspector.create_scope(
                        cpu, inspector.address, is_condition=True
                    ).emit_condition(condition)
                )
            )
        except UsageError:
            return False

    def emit_test(self, builder: StepInstrumenter) -> Value | None:
        step = builder.step
        location = self.find_location(step)
        write = self._find_write(location, step)
        if self.kind is not WatchKind.WRITE:
            is_read = self._find_read(location, step)
            if write is None:
                return is_read
            return write.condition if is_read is None else write.condition | is_read
        if write is None:
            return None
        if write.value is None or not _is_available_before_effects(write.value, step):
            return write.condition
        if isinstance(location, MemoryRange):
            return location.emit_change_test(builder, step, write)
        is_unchanged = emit_equality(builder, location.read(builder), Value(write.value))
        return write.condition & ~is_unchanged

    def _find_write(self, location: Location, step: Step) -> Write | None:
        """Return how `step` writes `location`, if such a write concerns this watchpoint."""
        write = None if self.kind is WatchKind.READ else location.find_write(step)
        return write if write and not write.is_default else None

    def _find_read(self, location: Location, step: Step) -> Value | None:
        """Return the condition under which the instruction of `step` reads `location`, if that matters."""
        if self.kind is WatchKind.WRITE or not self.assembly.is_instruction(step.address):
            return None
        # The reads that instruments have added to `step` do not count. A variant has no plain counterpart.
        plain_step = self.assembly.get_step(step.address)
        return location.find_read(step if plain_step.select_variant else plain_step)


@dataclass(frozen=True, eq=False)
class WriteCondition(AccessCondition):
    """Triggers at every write of `location`."""

    location: Location
    # If present: the call depth variable, and the value that it must have after the write.
    depth: tuple[Var, int] | None

    def find_location(self, step: Step) -> Location:
        return self.location

    def emit_test(self, builder: StepInstrumenter) -> Value | None:
        write = self.location.find_write(builder.step)
        if write is None or self.depth is None:
            return write and write.condition
        variable, expected_depth = self.depth
        new_depth = Value(dict(builder.step.writes).get(variable, variable))
        return write.condition.as_integer() & (new_depth == expected_depth).as_integer() != 0


@dataclass(frozen=True)
class StepRangeCondition(StopCondition):
    """Triggers at an instruction below the call depth `depth`, or at that depth and outside `indices`."""

    engine: ReplayEngine
    indices: Collection[int]
    # None ignores the call depth.
    depth: int | None
    # Whether it passes over the instructions that have no source text.
    needs_source: bool = False

    def emit_test(self, builder: StepInstrumenter) -> Value | None:
        assembly, depth_variable = self.engine.assembly, self.engine.depth_variable
        address = builder.step.address
        if not assembly.is_instruction(address):
            return None
        index = assembly.get_instruction_index(address)
        if self.needs_source and assembly.get_source_location(index)[0].source.is_generated:
            return None
        is_outside = index not in self.indices
        if self.depth is None or depth_variable is None:
            return ALWAYS if is_outside else None
        return Value(depth_variable) < (self.depth + 1 if is_outside else self.depth)


@dataclass(frozen=True)
class BreakInstructionCondition(StopCondition):
    """Triggers before the program's own break instructions, which are at `addresses`."""

    addresses: frozenset[int]

    def emit_test(self, builder: StepInstrumenter) -> Value | None:
        return ALWAYS if builder.step.address in self.addresses else None


@dataclass(frozen=True)
class ArrivalCondition(StopCondition):
    """Triggers at `addresses`."""

    addresses: frozenset[int]
    # If present: the call depth variable, and the value that it must have.
    depth: tuple[Var, int] | None

    def emit_test(self, builder: StepInstrumenter) -> Value | None:
        if builder.step.address not in self.addresses:
            return None
        return ALWAYS if self.depth is None else Value(self.depth[0]) == self.depth[1]


def _is_available_before_effects(value: Expression, step: Step) -> bool:
    """Return whether `value` can be computed before the first side effect of `step`."""
    pure_prefix = step._replace(
        actions=step.actions[: count_pure_actions(step)], writes=(), terminator=Goto(0)
    )
    available = set(pure_prefix.walk_expressions())
    return all(operand in available for operand in walk_expressions([value]) if isinstance(operand, Temp))
