"""The result of one case, and of all cases of one submission."""

from enum import StrEnum
from typing import Any, NamedTuple

from tickwork.api.result import map_large_integers
from tickwork.grading.similarity.fingerprints import Fingerprints
from tickwork.grading.spec import Spec, sum_points
from tickwork.support.integers import format_decimal


class Verdict(StrEnum):
    """The status of a graded case."""

    PASSED = "passed"
    # The program has halted with a result other than the expected one.
    WRONG = "wrong"
    # The program has met some of the expectations of a case with `partial`.
    PARTIAL = "partial"
    # The program is correct, but has missed the best band of `efficiency`.
    INEFFICIENT = "inefficient"
    FAULT = "fault"
    LIMIT = "limit"
    # The program does not assemble.
    INVALID = "invalid"
    # The program breaks a rule of the spec, or is for another machine.
    REFUSED = "refused"
    UNREADABLE = "unreadable"
    # These two say nothing about the program, so the submission gets no score.
    UNGRADED = "ungraded"
    INTERRUPTED = "interrupted"


class CaseOutcome(NamedTuple):
    """The result of one case for one program."""

    # The name of the case.
    name: str
    status: Verdict
    # The points that the case is worth.
    possible: float
    # Why the case has failed. The first line is a summary.
    message: str = ""
    steps: int = 0
    # The source line at which a fault or a limit has stopped the run.
    line: int | None = None
    # The shell command that reproduces the failure.
    replay: str | None = None
    # Whether the sanitizer reports something that has not decided the status. A replay then runs without it.
    has_false_positive: bool = False
    # The zeroed inputs of the case that the program has no register for. A replay must not set them.
    unknown_inputs: tuple[str, ...] = ()
    # The points of a case that has not been passed.
    partial_points: float = 0

    @property
    def passed(self) -> bool:
        """Whether the program has passed the case."""
        return self.status is Verdict.PASSED

    @property
    def points(self) -> float:
        """The points that the program gets."""
        return self.possible if self.passed else self.partial_points

    @property
    def summary(self) -> str:
        """The first line of `message`."""
        return self.message.partition("\n")[0]

    def to_json(self) -> dict[str, Any]:
        """Return the documented fields as a JSON object."""
        return {
            "name": self.name,
            "passed": self.passed,
            "points": self.points,
            "status": str(self.status),
            "possible": self.possible,
            "message": self.message,
            "steps": map_large_integers(format_decimal, self.steps),
            "line": self.line,
            "replay": self.replay,
        }


class GradedSubmission(NamedTuple):
    """The outcomes of all cases for one submission."""

    # The path of the graded file, which may lead into a zip file.
    submission: str
    student: str
    cases: list[CaseOutcome]
    # Why no case could run, or "" if they could.
    problem: str = ""
    # Only for a search for similar submissions, and only until the report has taken them.
    fingerprints: Fingerprints | None = None
    # The score that the lecturer has set in place of the computed one, and the reason.
    overridden_points: float | None = None
    override_note: str = ""

    @classmethod
    def from_problem(
        cls, submission: str, student: str, spec: Spec, status: Verdict, problem: str
    ) -> GradedSubmission:
        """Return a result for `submission` in which every case of `spec` has `status`, due to `problem`."""
        summary = problem.partition("\n")[0]
        outcomes = [CaseOutcome(case.name, status, case.points, summary) for case in spec.cases]
        return cls(submission, student, outcomes, problem)

    @property
    def failures(self) -> list[CaseOutcome]:
        """The outcomes of the cases that the submission has not passed."""
        return [outcome for outcome in self.cases if not outcome.passed]

    @property
    def status(self) -> str:
        """`passed` or `failed`, or the status of all cases if none could run."""
        if self.problem:
            return str(self.cases[0].status)
        return "failed" if self.failures else "passed"

    @property
    def points(self) -> float | None:
        """The sum of the points, or None if the submission has no score."""
        if self.overridden_points is not None:
            return self.overridden_points
        if self.status in (Verdict.UNGRADED, Verdict.INTERRUPTED):
            return None
        return sum_points(outcome.points for outcome in self.cases)

    @property
    def possible(self) -> float:
        """The points that all cases together are worth."""
        return sum_points(outcome.possible for outcome in self.cases)

    @property
    def score(self) -> str:
        """The score as text, such as `3 / 5`."""
        return f"{'-' if self.points is None else self.points} / {self.possible}"

    @property
    def override_description(self) -> str:
        """The statement that the lecturer has set the score, or "" if that is not so."""
        if self.overridden_points is None:
            return ""
        return ": ".join(filter(None, ["the lecturer has set the score", self.override_note]))

    @property
    def note(self) -> str:
        """A one-line summary of an override or of the first failure, or "" if there is neither."""
        if self.override_description:
            return self.override_description
        failures = self.failures
        if not failures:
            return ""
        first = failures[0]
        return first.summary if self.problem else f"{first.name}: {first.summary}"

    def to_json(self) -> dict[str, Any]:
        """Return the documented fields as a JSON object."""
        return {
            "submission": self.submission,
            "student": self.student,
            "status": self.status,
            "points": self.points,
            "possible": self.possible,
            "problem": self.problem,
            **({} if self.overridden_points is None else {"override": self.override_note}),
            "cases": [outcome.to_json() for outcome in self.cases],
        }
