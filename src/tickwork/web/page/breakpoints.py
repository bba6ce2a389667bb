"""Keeps the breakpoints and watchpoints of a run equal to those that the page stores."""

from collections.abc import Mapping, Sequence
from typing import Literal, NotRequired, TypedDict

from tickwork import debugger as core
from tickwork.errors import UsageError

type WatchpointKind = Literal["write", "read", "access"]


class Breakpoint(TypedDict):
    """A breakpoint on the one-based `line`. An empty `condition` is always true.

    It passes its first `ignoreCount` hits. If it `isTemporary`, it is deleted when it stops the run.
    """

    line: int
    condition: str
    ignoreCount: NotRequired[int]
    isTemporary: NotRequired[bool]


class Watchpoint(TypedDict):
    """A watchpoint for the accesses of `kind` to `expression`. `Breakpoint` describes the other keys."""

    expression: str
    kind: WatchpointKind
    condition: str
    ignoreCount: int


class BreakpointSynchronizer:
    """Applies the page's definitions to `debugger`. Hits that were ignored stay counted across updates."""

    def __init__(self, debugger: core.Debugger) -> None:
        self._debugger = debugger
        # The keys are a file name and a line.
        self._breakpoints: dict[tuple[str, int], tuple[Breakpoint, core.Breakpoint]] = {}
        self._watchpoints: dict[str, tuple[Watchpoint, core.Watchpoint]] = {}

    def replace_all(
        self,
        breakpoints: Mapping[str, Sequence[Breakpoint]],
        watchpoints: Sequence[Watchpoint],
        symbols: Sequence[str],
    ) -> list[str]:
        """Replace all `breakpoints`, `watchpoints` and breakpoints at `symbols`. Return the errors."""
        # An unchanged watchpoint is not resolved again, since its expression may mean something else by now.
        self._watchpoints = {key: pair for key, pair in self._watchpoints.items() if pair[0] in watchpoints}
        retained_points = [point for _, point in self._watchpoints.values()]
        for point in self._debugger.breakpoints:
            if point not in retained_points:
                self._debugger.delete_breakpoint(point.number)
        errors = self._add_breakpoints(breakpoints)
        for symbol in symbols:
            try:
                self._debugger.add_breakpoint(symbol)
            except UsageError as error:
                errors.append(f"the breakpoint at `{symbol}` is ignored: {error}")
        return errors + self._add_watchpoints(watchpoints)

    def take_deleted_breakpoints(self) -> list[tuple[str, int]]:
        """Return the file name and the line of each temporary breakpoint that was hit since the last call."""
        active_points = self._debugger.breakpoints
        keys = [key for key, (_, point) in self._breakpoints.items() if point not in active_points]
        for key in keys:
            del self._breakpoints[key]
        return keys

    def _add_breakpoints(self, breakpoints: Mapping[str, Sequence[Breakpoint]]) -> list[str]:
        """Add `breakpoints`, which are listed by file name, and return the errors."""
        previous_breakpoints = self._breakpoints
        self._breakpoints = {}
        errors = []
        for file_name, entries in breakpoints.items():
            for entry in entries:
                line = entry["line"]
                try:
                    point = self._debugger.add_breakpoint(
                        f"{file_name}:{line}",
                        entry["condition"],
                        is_temporary=entry.get("isTemporary", False),
                    )
                except UsageError as error:
                    errors.append(f"the breakpoint on line {line} is ignored: {error}")
                    continue
                ignore_count = entry.get("ignoreCount", 0)
                previous = previous_breakpoints.get((file_name, line))
                if previous and previous[0] == entry:
                    ignore_count = previous[1].ignore_count
                self._debugger.set_ignore_count(point.number, ignore_count)
                self._breakpoints[file_name, line] = entry, point
        return errors

    def _add_watchpoints(self, watchpoints: Sequence[Watchpoint]) -> list[str]:
        """Add those of `watchpoints` that do not exist yet, and return the errors."""
        errors = []
        for entry in watchpoints:
            expression = entry["expression"]
            if expression in self._watchpoints:
                continue
            try:
                point = self._debugger.add_watchpoint(expression, entry["kind"], condition=entry["condition"])
            except UsageError as error:
                errors.append(f"`{expression}` is not watched: {error}")
                continue
            self._debugger.set_ignore_count(point.number, entry["ignoreCount"])
            self._watchpoints[expression] = entry, point
        return errors
