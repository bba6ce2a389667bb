"""Grades programs against a spec: one in this process, or a whole class on all cores or on a cluster.

A spec describes an exercise and its test cases. A class is the set of all students' submissions.

`specs` reads a `spec`, and `submissions` finds each student's program. `attempt` scores one program, and
`evaluation` decides each case. `scheduler` submits the programs as `jobs` to `pools` of processes, and
collects their `results`, which `reports` formats.
"""

from tickwork.grading.attempt import Attempt
from tickwork.grading.reports.report import Report
from tickwork.grading.results import CaseOutcome, GradedSubmission, Verdict
from tickwork.grading.scheduler import grade
from tickwork.grading.spec import Case, Spec
from tickwork.grading.specs.exporter import export
from tickwork.grading.specs.reader import load_spec, read_spec
from tickwork.grading.submissions.single_file import prepare_submission

__all__ = [
    "Attempt",
    "Case",
    "CaseOutcome",
    "GradedSubmission",
    "Report",
    "Spec",
    "Verdict",
    "export",
    "grade",
    "load_spec",
    "prepare_submission",
    "read_spec",
]
