"""Resolves the operand of `watch` to locations, and to an expression that denotes them in any run."""

import re
from contextlib import suppress
from typing import NamedTuple

from tickwork.debugger.expressions import DebugExpression
from tickwork.debugger.function_table import Function
from tickwork.debugger.inspector import Inspector
from tickwork.errors import UsageError
from tickwork.isa.assembly import Assembly
from tickwork.isa.locations import Location
from tickwork.syntax.diagnostics import quote

_SCOPED_EXPRESSION = re.compile(r"(.*\S)\s+in\s+(\S+)", re.DOTALL)


class WatchTarget(NamedTuple):
    """The locations that a watchpoint observes."""

    # Independent of the execution point, such as `t0`, `[0x65]` or `total in main`.
    expression: str
    # A local has several locations if its function is lowered both for direct and for indirect calls.
    locations: tuple[Location, ...]


class WatchTargetResolver:
    """Resolves the operand of `watch` at the current point of `inspector`."""

    def __init__(self, assembly: Assembly, inspector: Inspector) -> None:
        self._assembly = assembly
        self._inspector = inspector

    def resolve_target(self, text: str) -> WatchTarget:
        """Resolve `text`, which is `X` or `X in FUNCTION`.

        Without a function, `X` is resolved at the current point, or else in the only function that has it.
        """
        match = _SCOPED_EXPRESSION.fullmatch(text.strip())
        name = match[1] if match else text.strip()
        expression = self._inspector.parse_expression(name)
        if match:
            return self._resolve_in_function(name, expression, self._find_function(match[2]))
        address = self._inspector.address
        try:
            location = self._resolve_at_address(name, expression, address)
        except UsageError:
            if target := self._search_functions(name, expression):
                return target
            raise
        if location.is_local:
            function = self._inspector.function_table.get_function(
                self._assembly.get_instruction_index(address)
            )
            if function:
                return self._resolve_in_function(name, expression, function)
        return WatchTarget(location.name, (location,))

    def _find_function(self, scope: str) -> Function:
        """Return the function called `scope`, or the one that contains that line or label."""
        table = self._inspector.function_table
        function = table.find_function(scope)
        function = function or table.get_function(
            self._inspector.line_table.resolve_location(scope).indices[0]
        )
        if function is None:
            raise UsageError(f"{quote(scope)} is not in a function")
        return function

    def _search_functions(self, name: str, expression: DebugExpression) -> WatchTarget | None:
        """Return the local that `expression` denotes, if exactly one function has it."""
        targets: list[WatchTarget] = []
        for function in (
            self._inspector.function_table.functions if self._assembly.call_depth_variable else ()
        ):
            with suppress(UsageError):
                targets.append(self._resolve_in_function(name, expression, function))
        if len(targets) > 1:
            examples = " or ".join(quote(target.expression) for target in targets[:2])
            raise UsageError(f"several functions have {quote(name)}; name one, as in {examples}")
        return targets[0] if targets else None

    def _resolve_in_function(self, name: str, expression: DebugExpression, function: Function) -> WatchTarget:
        addresses = sorted(self._inspector.line_table.get_addresses([function.entry_index]))
        if not addresses:
            raise UsageError(f"{quote(name)} cannot be watched, because its function is never called")
        locations = tuple(self._resolve_at_address(name, expression, address) for address in addresses)
        scope = self._format_scope(function) if locations[0].is_local else None
        return WatchTarget(f"{locations[0].name} in {scope}" if scope else locations[0].name, locations)

    def _format_scope(self, function: Function) -> str | None:
        """Return what follows `in`. A run starts in the main function, so that needs no name."""
        if function.name or function.entry_index == self._assembly.start_index:
            return function.name
        span, _ = self._assembly.get_source_location(function.entry_index)
        return str(span.line)

    def _resolve_at_address(self, name: str, expression: DebugExpression, address: int) -> Location:
        location, has_uninitialized_address = self._inspector.resolve_location(expression, address)
        if not (location.name and location.can_be_watched):
            raise UsageError(f"{quote(name)} cannot be watched: name a register, a word, a local or a slot")
        if has_uninitialized_address and self._inspector.executable is None:
            raise UsageError(
                f"{quote(name)} cannot be watched yet: its address is uninitialized at this step; "
                "add the watchpoint after the address has been computed"
            )
        return location
