"""Computes the summary statistics of a report."""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from tickwork.grading.results import GradedSubmission, Verdict
from tickwork.grading.spec import Spec, sum_points
from tickwork.support.integers import format_quantity

_STATUS_ORDER = "passed", "failed", *Verdict


class Tally(NamedTuple):
    """The totals of a report. As a string, it is a one-line summary."""

    status_counts: Counter[str]
    # For each case, the number of submissions that passed it.
    pass_counts: list[int]
    # The points of each submission that has a score.
    scores: list[float]

    def __str__(self) -> str:
        text = format_quantity(self.status_counts.total(), "submission")
        if statuses := sorted(self.status_counts, key=_STATUS_ORDER.index):
            text += ": " + ", ".join(f"{self.status_counts[status]:,} {status}" for status in statuses)
        if self.scores:
            text += f"; mean {sum_points(self.scores) / len(self.scores):.1f} points"
        return text


def compute_tally(spec: Spec, results: Iterable[GradedSubmission]) -> Tally:
    """Return the totals of `results`, which have an outcome for each case of `spec`."""
    tally = Tally(Counter(), [0] * len(spec.cases), [])
    for graded in results:
        tally.status_counts[graded.status] += 1
        for index, outcome in enumerate(graded.cases):
            if outcome.passed:
                tally.pass_counts[index] += 1
        if (points := graded.points) is not None:
            tally.scores.append(points)
    return tally
