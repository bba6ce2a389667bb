"""Formats the values that an embedded machine abbreviates, without the abbreviation."""

from collections.abc import Iterator

from tickwork.debugger import Debugger
from tickwork.ir.printer import format_value
from tickwork.support.integers import format_abbreviated, format_decimal

# About 1.2 million decimal digits. A browser needs several seconds to lay out more.
_MAX_INTEGER_BITS = 4_000_000
_MAX_STACK_VALUES = 100


def format_abbreviated_values(debugger: Debugger) -> str:
    """Return a `name = value` line for each value of `debugger` whose usual text is abbreviated."""
    lines = []
    for name, value in _list_values(debugger):
        if isinstance(value, int) and value.bit_length() > _MAX_INTEGER_BITS:
            lines.append(f"{name} = {format_abbreviated(value)}, which is too long to show in full")
        elif isinstance(value, int):
            if (text := format_decimal(value)) != format_abbreviated(value):
                lines.append(f"{name} = {text}")
        elif not debugger.has_ended:
            if (text := debugger.format_value(value)) != debugger.format_value(value, brief=True):
                lines.append(f"{name} = {text}")
        elif (text := format_value(value, format_decimal)) != format_value(value):
            lines.append(f"{name} = {text}")
    return "\n".join(lines) or "No value is abbreviated."


def _list_values(debugger: Debugger) -> Iterator[tuple[str, object]]:
    """Yield the name and value of the result, the registers or locals, and the top of the stack."""
    if debugger.has_ended:
        state = debugger.result().state
        if state.get("result") is not None:
            yield "result", state["result"]
            return
        yield from state.get("registers", {}).items()
        stack = state.get("stack", [])[:_MAX_STACK_VALUES]
    else:
        yield from debugger.values().items()
        stack, _ = debugger.stack(_MAX_STACK_VALUES) or ([], 0)
    for depth, value in enumerate(stack):
        yield f"stack[{depth}]", value
