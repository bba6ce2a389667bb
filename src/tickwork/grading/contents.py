"""Chooses the initial contents of uninitialized registers and memory with which a case is run again.

Some contents are fixed. The others are derived from what the program compares an undefined value with, as
in a fuzzer's input-to-state stage: if `t0 + 5` was 12 too small to equal `a0`, then `t0` starts 12 higher.
"""

from collections import Counter
from collections.abc import Iterator
from heapq import heappop, heappush
from itertools import count
from typing import NamedTuple

from tickwork.instruments.sanitizer import describe_word
from tickwork.ir.nodes import Var
from tickwork.ir.operations import WORD_MASK, WORD_MAX, WORD_MIN, to_word
from tickwork.isa.assembly import Assembly
from tickwork.syntax.diagnostics import quote

# The fixed contents: each of these values in all uninitialized locations, and then other random seeds.
_FILL_VALUES = 0, -1, 1, WORD_MAX, WORD_MIN
_OTHER_SEED_COUNT = 11
_WORD_BITS = 32
# Each earlier comparison at the same address adds this to the priority number. The lowest is tried first.
_REPETITION_PENALTY = 2

# A register, the address of a word, or None for all uninitialized registers and words together.
type Location = Var | int | None


class InitialContents(NamedTuple):
    """The values of the registers and memory words that neither the case nor the machine initializes."""

    seed: int
    # The value of every uninitialized location. With None, the values are pseudorandom, from `seed`.
    fill_value: int | None = None
    # Pairs of a register or an address, and the value that it has instead.
    overrides: tuple[tuple[Var | int, int], ...] = ()

    def replace_value(self, location: Location, value: int) -> InitialContents:
        """Return these contents with `value` at `location`."""
        if location is None:
            return self._replace(fill_value=value)
        return self._replace(overrides=tuple((dict(self.overrides) | {location: value}).items()))

    def format_condition(self, assembly: Assembly) -> str:
        """Describe these contents as a phrase that starts with "if" or "with"."""
        conditions = []
        for location, value in self.overrides:
            name = (
                quote(assembly.debug_info.get_variable_name(location))
                if isinstance(location, Var)
                else describe_word(location)
            )
            conditions.append(f"{name} starts as {value}")
        if self.fill_value is not None:
            subject = "every other" if conditions else "every"
            conditions.append(f"{subject} uninitialized value is {self.fill_value}")
        return f"if {' and '.join(conditions)}" if conditions else "with random initial values"


class Comparison(NamedTuple):
    """Two values whose relation depended on undefined bits during a run."""

    left: int
    right: int
    # The undefined bits of the registers that the values were computed from.
    mask: int
    # Where those bits came from, and what that location held at the start.
    location: Location
    initial_value: int
    # The address of the step that made the comparison.
    step_address: int

    def derive_values(self) -> Iterator[int]:
        """Yield initial values for `location` that may change the relation, the most promising first."""
        difference = self.right - self.left
        differing_bits = (self.left ^ self.right) & WORD_MASK
        yield self.initial_value + difference
        yield self.initial_value - difference
        yield self.initial_value ^ differing_bits
        for offset in (1, -1):
            yield self.initial_value + difference + offset
            yield self.initial_value - difference + offset
        # A shift has left as many defined bits at one end of the mask as it has moved the value.
        if self.mask:
            leading_zero_count = _WORD_BITS - self.mask.bit_length()
            trailing_zero_count = (self.mask & -self.mask).bit_length() - 1
            yield self.initial_value ^ (differing_bits << leading_zero_count)
            yield self.initial_value ^ (differing_bits >> trailing_zero_count)
        yield ~self.initial_value


class ContentsQueue:
    """A priority queue of the initial contents that remain to be tried. Its order is deterministic."""

    def __init__(self, seed: int) -> None:
        self._heap: list[tuple[int, int, InitialContents]] = []
        self._sequence_numbers = count()
        self._comparison_counts: Counter[int] = Counter()
        self._seen = {InitialContents(seed)}
        for fill_value in _FILL_VALUES:
            self._push_contents(InitialContents(seed, fill_value), priority=0)
        for offset in range(1, _OTHER_SEED_COUNT + 1):
            self._push_contents(InitialContents(seed + offset), priority=0)

    def add_derived_contents(self, contents: InitialContents, comparisons: list[Comparison]) -> None:
        """Enqueue the variations of `contents` that may change the outcome of one of `comparisons`."""
        for comparison in comparisons:
            # An instruction that compares often must not use up the replays that the others need.
            penalty = _REPETITION_PENALTY * self._comparison_counts[comparison.step_address]
            self._comparison_counts[comparison.step_address] += 1
            for priority, value in enumerate(comparison.derive_values(), 1 + penalty):
                self._push_contents(contents.replace_value(comparison.location, to_word(value)), priority)

    def pop_contents(self) -> InitialContents | None:
        """Remove and return the most promising contents, or return None if none are left."""
        return heappop(self._heap)[-1] if self._heap else None

    def _push_contents(self, contents: InitialContents, priority: int) -> None:
        if contents not in self._seen:
            self._seen.add(contents)
            heappush(self._heap, (priority, next(self._sequence_numbers), contents))
