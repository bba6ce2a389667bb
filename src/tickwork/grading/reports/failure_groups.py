"""Groups the students who fail in the same way, so that a lecturer can address each mistake once."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from tickwork.grading.results import CaseOutcome, GradedSubmission, Verdict

# The parts of a message that differ between programs with the same mistake: numbers and quoted names.
_PROGRAM_DETAIL = re.compile(r"\b\d[\w,]*|`[^`]*`")


class FailureGroup(NamedTuple):
    """The `students` who fail the same `case_count` cases in the same way. `note` is that of the first."""

    students: list[str]
    case_count: int
    note: str


def find_failure_groups(results: Iterable[GradedSubmission]) -> list[FailureGroup]:
    """Return the groups of at least two of `results`, the largest first."""
    groups: dict[object, FailureGroup] = {}
    for graded in results:
        if graded.points is not None and (failures := graded.failures):
            key = tuple(map(_get_signature, failures))
            groups.setdefault(key, FailureGroup([], len(failures), graded.note)).students.append(
                graded.student
            )
    shared = (group for group in groups.values() if len(group.students) > 1)
    return sorted(shared, key=lambda group: -len(group.students))


def _get_signature(outcome: CaseOutcome) -> tuple[str, Verdict, str]:
    """Return what two outcomes must share to be the same failure. Wrong answers must be equal."""
    summary = outcome.summary
    return (
        outcome.name,
        outcome.status,
        summary if outcome.status is Verdict.WRONG else _PROGRAM_DETAIL.sub("", summary),
    )
