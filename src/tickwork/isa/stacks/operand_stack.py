"""Reads the operand stack of a run, whose top entries are cached in variables and the rest in an array."""

from collections.abc import Sequence
from itertools import islice
from typing import Any

from tickwork.isa.stacks.lowering import StackLowering
from tickwork.runtime.arrays import ArrayStorage


class OperandStackReader:
    """Implements `OperandStack`. A parameter `values` is the state before the step at `address`."""

    name = "stack"

    def __init__(self, lowering: StackLowering) -> None:
        self._lowering = lowering

    def read_all(self, values: Sequence[Any], address: int) -> list[object]:
        """Return all entries, from the top down."""
        lowering = self._lowering
        storage: ArrayStorage = values[lowering.stack.slot]
        entries: list[object] = storage.get_prefix(values[lowering.height.slot])
        entries += reversed(self._read_cached(values, address))
        entries.reverse()
        return entries

    def read_top(self, values: Sequence[Any], address: int, max_count: int) -> tuple[list[object], int]:
        """Return up to `max_count` entries from the top down, and the size of the stack."""
        cached = self._read_cached(values, address)
        spilled_count = values[self._lowering.height.slot]
        storage: ArrayStorage = values[self._lowering.stack.slot]
        spilled = map(storage.load_value, range(spilled_count - 1, -1, -1))
        return [*cached, *islice(spilled, max_count)][:max_count], len(cached) + spilled_count

    def get_entry_name(self, depth: int) -> str:
        """Return the debugger expression for the entry at `depth` below the top."""
        return f"{self.name}[{depth}]" if depth else "top"

    def _read_cached(self, values: Sequence[Any], address: int) -> list[object]:
        """Return the entries that are in variables, from the top down."""
        variables = self._lowering.cache_variables[: self._lowering.get_dataflow_state(address).cached_depth]
        return [values[variable.slot] for variable in reversed(variables)]
