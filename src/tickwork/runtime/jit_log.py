"""The JIT log: what was compiled, and why native code was left. It contains step counts, never times."""

from collections import Counter
from collections.abc import Callable

from tickwork.support.integers import format_approximate_count, format_quantity


class JitLog:
    """Passes lines to `write`. `describe_address` returns the source location of an address."""

    def __init__(self, write: Callable[[str], object], describe_address: Callable[[int], str]) -> None:
        self._write = write
        self._describe_address = describe_address
        self._exit_counts: Counter[str] = Counter()
        self._logged_exits: set[tuple[int, str]] = set()

    def record_event(self, steps: int, address: int, message: str) -> None:
        """Log `message` for a run that is at `address` after `steps` steps."""
        self._write(
            f"jit: step {format_approximate_count(steps, 20)}, {self._describe_address(address)}: {message}\n"
        )

    def record_exit(self, steps: int, address: int, reason: str) -> None:
        """Count an exit from native code. Only the first one with this `address` and `reason` is logged."""
        self._exit_counts[reason] += 1
        if (address, reason) not in self._logged_exits:
            self._logged_exits.add((address, reason))
            self.record_event(steps, address, f"left native code: {reason}")

    def record_slice_end(self) -> None:
        """Count a regular exit from native code, at the end of a slice."""
        self._exit_counts["the slice ended"] += 1

    def write_summary(self) -> None:
        """Log the number of exits from native code for each reason."""
        for reason, count in self._exit_counts.most_common():
            self._write(f"jit: {format_quantity(count, 'exit')} from native code: {reason}\n")
