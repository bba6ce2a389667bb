"""Finds the similar pairs in a class, in time that is linear in the number of submissions.

A fingerprint weighs more the fewer submissions have it, and nothing if the template or most of the class has
it. Each submission is compared only with a few candidates: those that share most of its rarest fingerprints.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from heapq import nsmallest
from math import log, sqrt
from typing import NamedTuple

from tickwork.grading.similarity.fingerprints import Fingerprints

# A pair is reported if it has this score, and shares this many fingerprints that have a weight.
_MIN_SCORE = 0.45
_MIN_SHARED_FINGERPRINTS = 10
# A fingerprint is common if more than this share of the class has it, and more than this many submissions.
_COMMON_SHARE = 0.5
_COMMON_COUNT = 3
# The search for candidates: the fingerprints that it follows, and the submissions that it visits for each.
_PROBED_FINGERPRINTS = 40
_PROBED_SUBMISSIONS = 16
_MAX_CANDIDATES = 10


class SimilarPair(NamedTuple):
    """Two submissions, by their indices, and the evidence that one is a copy of the other."""

    first: int
    second: int
    # The shared weight, divided by the geometric mean of the two programs' weights. It is from 0 to 1.
    score: float
    shared_hashes: frozenset[int]


class SimilaritySearch:
    """Collects the `programs` of a class by index, and then compares them. `templates` are ignored code."""

    def __init__(self, templates: Sequence[Fingerprints]) -> None:
        self._templates = templates
        self.programs: dict[int, Fingerprints] = {}

    @cached_property
    def pairs(self) -> list[SimilarPair]:
        """The similar pairs, the most similar first."""
        return find_similar_pairs(self.programs, self._templates)

    @cached_property
    def matches(self) -> dict[int, list[tuple[int, float]]]:
        """The index and the score of each submission that is similar to a given one."""
        matches: dict[int, list[tuple[int, float]]] = {}
        for first, second, score, _ in self.pairs:
            matches.setdefault(first, []).append((second, score))
            matches.setdefault(second, []).append((first, score))
        return matches


def find_similar_pairs(
    programs: Mapping[int, Fingerprints], templates: Iterable[Fingerprints]
) -> list[SimilarPair]:
    """Return the similar pairs among `programs`, the most similar first. Code in `templates` is ignored."""
    owners: defaultdict[int, list[int]] = defaultdict(list)
    for index in sorted(programs):
        for fingerprint in set(programs[index].hashes):
            owners[fingerprint].append(index)
    for template in templates:
        for fingerprint in template.hashes:
            owners.pop(fingerprint, None)
    max_owner_count = max(_COMMON_COUNT, _COMMON_SHARE * len(programs))
    # A fingerprint of one submission weighs as much as one of a pair, since a copy would turn it into that.
    weights = {
        fingerprint: log(1 + len(programs) / max(2, len(indices)))
        for fingerprint, indices in owners.items()
        if len(indices) <= max_owner_count
    }
    hashes = {
        index: frozenset(filter(weights.__contains__, program.hashes)) for index, program in programs.items()
    }
    totals = {index: sum(map(weights.__getitem__, hashes[index])) for index in programs}

    candidates = {
        (min(index, other), max(index, other))
        for index in programs
        for other in _find_candidates(index, hashes[index], owners)
    }
    pairs = []
    for first, second in candidates:
        shared = hashes[first] & hashes[second]
        score = sum(map(weights.__getitem__, shared)) / sqrt(totals[first] * totals[second])
        if score >= _MIN_SCORE and len(shared) >= _MIN_SHARED_FINGERPRINTS:
            pairs.append(SimilarPair(first, second, round(score, 3), shared))
    return sorted(pairs, key=lambda pair: (-pair.score, -len(pair.shared_hashes), pair.first, pair.second))


def _find_candidates(index: int, hashes: Iterable[int], owners: Mapping[int, list[int]]) -> list[int]:
    """Return the submissions that most often have one of the rarest `hashes` of the submission `index`."""
    shared = (
        (len(owners[fingerprint]), fingerprint) for fingerprint in hashes if len(owners[fingerprint]) > 1
    )
    counts = Counter[int]()
    for _, fingerprint in nsmallest(_PROBED_FINGERPRINTS, shared):
        # All members of a large group of copies find its first members, so the group stays connected.
        counts.update(owners[fingerprint][:_PROBED_SUBMISSIONS])
    del counts[index]
    return [other for other, _ in counts.most_common(_MAX_CANDIDATES)]
