"""The client's breakpoints. They may precede the launch, and they outlive each run."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, count
from pathlib import Path
from typing import NamedTuple

from tickwork.dap.sources import SourceTable
from tickwork.dap.transport import JsonObject
from tickwork.debugger import Breakpoint, Debugger, Watchpoint
from tickwork.errors import UsageError


class BreakpointRequest(NamedTuple):
    """What the client has asked for. `location` is as for `add_breakpoint`, or a watched expression."""

    location: str
    condition: str
    hit_condition: str
    log_message: str = ""
    # The kind of access for a data breakpoint, and None for any other.
    watch_kind: str | None = None


class BreakpointGroup(NamedTuple):
    """The breakpoints that one request replaces together. `stop_reason` is the protocol's term for a hit."""

    stop_reason: str
    # The source file, for breakpoints on lines.
    file_name: str | None = None


@dataclass
class BreakpointEntry:
    """The client's breakpoint `identifier`. `point` is its counterpart in the debugger, if it is valid."""

    identifier: int
    group: BreakpointGroup
    request: BreakpointRequest
    point: Breakpoint | Watchpoint | None = None


class BreakpointTable:
    """Mirrors the client's breakpoints in the current debugger. `sources` converts their locations."""

    def __init__(self, sources: SourceTable) -> None:
        self._sources = sources
        self._debugger: Debugger | None = None
        self._entries: dict[BreakpointGroup, list[BreakpointEntry]] = {}
        self._identifiers = count(1)

    def replace_group(
        self, group: BreakpointGroup, requests: Iterable[BreakpointRequest]
    ) -> list[JsonObject]:
        """Replace the breakpoints of `group` with `requests`, and return a description of each."""
        for entry in self._entries.get(group, ()):
            if self._debugger and entry.point:
                self._debugger.delete_breakpoint(entry.point.number)
        entries = [BreakpointEntry(next(self._identifiers), group, request) for request in requests]
        self._entries[group] = entries
        return list(map(self._install_entry, entries))

    def bind_debugger(self, debugger: Debugger | None) -> list[JsonObject]:
        """Add all breakpoints to the new `debugger`, if there is one, and return a description of each."""
        self._debugger = debugger
        return list(map(self._install_entry, chain(*self._entries.values())))

    def find_entries(self, numbers: Sequence[int]) -> list[BreakpointEntry]:
        """Return the entries of the debugger's breakpoints with `numbers`."""
        entries = chain(*self._entries.values())
        return [entry for entry in entries if entry.point and entry.point.number in numbers]

    def _install_entry(self, entry: BreakpointEntry) -> JsonObject:
        """Add `entry` to the debugger, and return the protocol's `Breakpoint` for it."""
        entry.point = None
        description: JsonObject = {"id": entry.identifier, "verified": False}
        if self._debugger is None:
            return description | {"message": "no program is being debugged"}
        try:
            entry.point = _add_point(self._debugger, entry)
        except UsageError as error:
            return description | {"message": str(error)}
        description["verified"] = True
        if isinstance(entry.point, Breakpoint):
            source, line = self._debugger.resolve_line(entry.request.location)
            description["source"] = self._sources.describe_source(source)
            description["line"] = self._sources.encode_line(line)
        return description


def _add_point(debugger: Debugger, entry: BreakpointEntry) -> Breakpoint | Watchpoint:
    """Add the request of `entry` to `debugger`. Raise `UsageError` if it is invalid."""
    location, condition, hit_condition, log_message, watch_kind = entry.request
    if watch_kind:
        return debugger.add_watchpoint(location, watch_kind, condition=condition, hit_condition=hit_condition)
    # An editor sends the breakpoints of all its files, and the debugger accepts any file with the base name.
    file_name = entry.group.file_name
    if file_name and not _is_same_file(debugger.resolve_line(location)[0].name, file_name):
        raise UsageError(f"{file_name} is not a part of the program")
    return debugger.add_breakpoint(location, condition, hit_condition=hit_condition, log_message=log_message)


def _is_same_file(first_name: str, second_name: str) -> bool:
    with suppress(OSError, ValueError):
        return Path(first_name).samefile(second_name)
    return first_name == second_name
