"""The execution profile that guides compilation. It affects only speed, and never results.

The interpreter collects it during the warm-up, from the first executions of each step, and later in samples.
A branch's misprediction rate is estimated with an ideal two-level predictor: for each local history of
outcomes, the predictor is assumed to choose the more frequent outcome.
"""

from collections import Counter, defaultdict
from collections.abc import Mapping, Set
from typing import NamedTuple

from tickwork.ir.address_space import Region
from tickwork.ir.nodes import Step
from tickwork.runtime.guest_memory import MemoryRegion

# An edge count below this is too small to base a decision on.
MIN_EDGE_SAMPLES = 8
_HISTORY_BITS = 3
# A pattern is a history, followed by the outcome as the lowest bit.
_PATTERN_COUNT = 2 << _HISTORY_BITS


class ExecutionProfile(NamedTuple):
    """A snapshot of the profile. Steps that have not been sampled are absent."""

    # The execution count of each CFG edge, by source and target address.
    edge_counts: Mapping[tuple[int, int], int]
    # The estimated misprediction rate of each branch, by address.
    misprediction_rates: Mapping[int, float]
    # The region in which a step's accesses are expected, or None if there is none, by address.
    memory_regions: Mapping[int, MemoryRegion | None]
    # The regions that any step has accessed.
    accessed_regions: Set[MemoryRegion | None] = frozenset()
    # How often the samples have executed each step. Unlike an edge count, this excludes the warm-up.
    sample_counts: Mapping[int, int] = {}
    # The steps that have accessed more than one region.
    polymorphic_accesses: Set[int] = frozenset()
    # By address: a guarded variant that is to replace the step, because it is selected more often.
    preferred_variants: Mapping[int, Step] = {}


class ProfileCollector:
    """Collects the profile from sampled steps."""

    def __init__(self) -> None:
        self._edge_counts: dict[tuple[int, int], int] = {}
        # How often the samples have executed each step.
        self.sample_counts: Counter[int] = Counter()
        self._last_patterns: dict[int, int] = {}
        self._pattern_counts: dict[int, Counter[int]] = defaultdict(Counter)
        self._memory_regions: dict[int, MemoryRegion | None] = {}
        self._polymorphic_accesses: set[int] = set()
        self._accessed_regions: set[MemoryRegion | None] = set()

    def record_edge(self, source: int, target: int) -> None:
        """Count one transfer of control from the address `source` to the address `target`."""
        edge = source, target
        self._edge_counts[edge] = self._edge_counts.get(edge, 0) + 1

    def record_branch(self, address: int, is_taken: bool) -> None:
        """Record the outcome `is_taken` of the branch at `address`."""
        pattern = (self._last_patterns.get(address, 0) << 1 | is_taken) % _PATTERN_COUNT
        self._last_patterns[address] = pattern
        self._pattern_counts[address][pattern] += 1

    def record_access(self, address: int, memory_region: MemoryRegion | None) -> None:
        """Record that the step at `address` accessed `memory_region`, or memory outside all regions."""
        self._accessed_regions.add(memory_region)
        previous = self._memory_regions.get(address, memory_region)
        if previous is not memory_region:
            self._polymorphic_accesses.add(address)
        # An access to byte-addressed memory tries the other regions too, so it expects the most recent one.
        # The exception is a device, which is tried only where it is expected.
        if isinstance(previous, Region) and previous.is_device:
            return
        is_consistent = previous is memory_region or isinstance(previous, Region)
        self._memory_regions[address] = memory_region if is_consistent else None

    def build_profile(self, min_branch_samples: int) -> ExecutionProfile:
        """Return a snapshot, with a rate for each branch that has at least `min_branch_samples` outcomes."""
        misprediction_rates = {}
        # The list is a copy, because a run in another thread may add branches.
        for address, counts in list(self._pattern_counts.items()):
            if (sample_count := counts.total()) >= min_branch_samples:
                histories = range(0, _PATTERN_COUNT, 2)
                miss_count = sum(min(counts[history], counts[history + 1]) for history in histories)
                misprediction_rates[address] = miss_count / sample_count
        return ExecutionProfile(
            dict(self._edge_counts),
            misprediction_rates,
            dict(self._memory_regions),
            set(self._accessed_regions),
            dict(self.sample_counts),
            set(self._polymorphic_accesses),
        )
