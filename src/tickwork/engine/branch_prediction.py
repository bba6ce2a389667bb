"""A model of a branch predictor with a long global history.

The execution profile estimates misprediction rates from a few outcomes of each branch. A processor also
learns patterns that repeat after hundreds of outcomes, and if-converting such a branch makes it slower.
"""

from collections import Counter

_HISTORY_MASK = 2**24 - 1
_MIN_OUTCOMES = 16
_MAX_MISPREDICTION_RATE = 0.02


class GlobalHistoryPredictor:
    """Predicts that a branch does what it did last time after the same outcomes of all branches."""

    def __init__(self) -> None:
        self._history = 0
        self._last_outcomes: dict[tuple[int, int], bool] = {}
        self._outcome_counts: Counter[int] = Counter()
        self._miss_counts: Counter[int] = Counter()

    def record_branch(self, address: int, is_taken: bool) -> None:
        """Score and train the prediction for the branch at `address`. An unknown history is a miss."""
        context = address, self._history
        self._outcome_counts[address] += 1
        if self._last_outcomes.get(context) != is_taken:
            self._miss_counts[address] += 1
        self._last_outcomes[context] = is_taken
        self._history = (self._history << 1 | is_taken) & _HISTORY_MASK

    def reset_counts(self) -> None:
        """End the training period: keep what was learned, and discard the counts."""
        self._outcome_counts.clear()
        self._miss_counts.clear()

    def get_predictable_branches(self) -> set[int]:
        """Return the addresses of the branches that were almost never mispredicted."""
        return {
            address
            for address, count in self._outcome_counts.items()
            if count >= _MIN_OUTCOMES and self._miss_counts[address] <= _MAX_MISPREDICTION_RATE * count
        }
