"""Accounts for the memory of the integers in a run's variables.

A run stops before the first step that would raise their total size above the limit. Sizes follow from the
values alone, and a copy counts again, so that step is the same on every tier.

Native code holds only 64-bit integers, which count as 0 bytes. In compiled Python code, a product has at most
`max_product_bits` bits, a sum adds at most one bit, and no other operation creates a large integer (see
`integers.in_compiled_code`). So while all integers are small, the limit cannot be reached, and sizes are
measured only once in a slice. Otherwise the accounting is exact: compiled code runs only if its worst case
fits, and the interpreter checks all other steps.
"""

from collections import Counter
from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence
from copy import copy
from typing import Any

from tickwork import limits
from tickwork.ir.nodes import StopReason
from tickwork.runtime.stops import INTEGER_TOO_LARGE, create_memory_limit_stop
from tickwork.support.integers import LARGE_BITS, get_byte_size

# Accounting becomes exact when an integer exceeds this size. One slice adds fewer bits than this again.
MAX_SMALL_BITS = 2 * LARGE_BITS
# The size test of a multiplication admits a product of this size.
_MAX_BITS = limits.MAX_INTEGER_BITS + 1
# Near the limit, a loop is skipped only once in this many arrivals at its header.
_SKIP_INTERVAL_NEAR_LIMIT = 4


def get_bit_length(value: object) -> int:
    """Return the bit length of `value`, or 0 if it is not an integer."""
    return value.bit_length() if isinstance(value, int) else 0


class IntegerMemory:
    """The sizes of the integers in the variables with the given `slots`, which may total `max_bytes`."""

    def __init__(self, slots: Iterable[int], max_bytes: int) -> None:
        self.slots = frozenset(slots)
        self.max_bytes = max_bytes
        self.limit_stop = create_memory_limit_stop(max_bytes)
        # Whether every write is measured. That starts at once if small integers could approach the limit.
        self.is_exact = 2 * len(self.slots) * get_byte_size(2 * MAX_SMALL_BITS) > max_bytes
        # The bit length of the largest integer so far, which may also be in an array or on a heap by now.
        self.peak_bits = 0
        # The total size of all integers written so far, which is a measure of the work done on them.
        self.written_bytes = 0
        # Compiled Python code deoptimizes before it computes a larger product. It reads this by name.
        self.max_product_bits = MAX_SMALL_BITS
        self._used_bytes = 0
        # By slot, for the sizes that are not 0.
        self._sizes: dict[int, int] = {}
        self._arrivals_near_limit: Counter[Hashable] = Counter()

    def create_fork(self) -> IntegerMemory:
        """Return an independent copy."""
        forked = copy(self)
        forked._sizes = dict(self._sizes)
        forked._arrivals_near_limit = Counter()
        return forked

    def measure_variables(self, values: Sequence[Any], slots: Iterable[int]) -> None:
        """Update the sizes of the variables in `slots` from their `values`."""
        for slot in self.slots.intersection(slots):
            bits = get_bit_length(values[slot])
            if bits > self.peak_bits:
                self.peak_bits = bits
            size = get_byte_size(bits)
            self._used_bytes += size - self._sizes.pop(slot, 0)
            if size:
                self._sizes[slot] = size
                self.written_bytes += size
        if self.peak_bits > MAX_SMALL_BITS and not self.is_exact:
            self.is_exact = True
            self.measure_variables(values, self.slots)

    def check_step(self, values: list[Any], old_values: Mapping[int, object]) -> StopReason | None:
        """Account for a step that has overwritten `old_values`, by slot. At a limit, restore them."""
        used_before = self._used_bytes
        self.measure_variables(values, old_values)
        if self._used_bytes > max(self.max_bytes, used_before):
            stop = self.limit_stop
        elif self.peak_bits > _MAX_BITS and any(
            get_bit_length(values[slot]) > max(_MAX_BITS, get_bit_length(old_value))
            for slot, old_value in old_values.items()
        ):
            stop = INTEGER_TOO_LARGE
        else:
            return None
        for slot, old_value in old_values.items():
            values[slot] = old_value
        self.measure_variables(values, old_values)
        return stop

    def get_available_bytes(self, slots: Collection[int]) -> int:
        """Return the total size that the variables in `slots` may have, given the sizes of all others."""
        free_bytes = max(0, self.max_bytes - self._used_bytes)
        return free_bytes + sum(self._sizes.get(slot, 0) for slot in slots) if self._sizes else free_bytes

    def can_hold(self, variable_count: int, bits: int) -> bool:
        """Return whether `variable_count` more integers of `bits` bits are within both limits."""
        required_bytes = variable_count * get_byte_size(bits)
        return bits <= limits.MAX_INTEGER_BITS and self._used_bytes + required_bytes <= self.max_bytes

    def should_defer_skip(self, loop: Hashable, variable_count: int) -> bool:
        """Return whether to execute an iteration of `loop`, which has `variable_count` variables, normally.

        A skip hides the temporary values inside an iteration. If these could exceed the limit, the first
        iterations are executed in every run, and not only in a run that has yet to solve the loop.
        """
        if self._used_bytes + variable_count * get_byte_size(self.peak_bits) <= self.max_bytes:
            return False
        self._arrivals_near_limit[loop] += 1
        return self._arrivals_near_limit[loop] % _SKIP_INTERVAL_NEAR_LIMIT != 0
