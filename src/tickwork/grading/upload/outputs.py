"""Writes the files that a lecturer uploads. What a platform cannot receive becomes a remark of the report."""

from tickwork.api.outputs import create_output_guard
from tickwork.errors import UsageError
from tickwork.grading.output_files import save_output
from tickwork.grading.reports.feedback import format_feedback
from tickwork.grading.reports.report import Report
from tickwork.grading.spec import Spec
from tickwork.grading.upload.feedback_archive import create_archive, get_feedback_name
from tickwork.grading.upload.gradebook import Gradebook
from tickwork.grading.upload.gradescope import create_autograder, format_results
from tickwork.grading.upload.students import StudentScore
from tickwork.support.files.reader import StrPath


def save_gradebook(report: Report, gradebook: Gradebook, path: StrPath) -> None:
    """Write a copy of `gradebook` with the scores of `report` to `path`."""
    create_output_guard([gradebook.path]).check_output(path, lambda existing: True)
    scores = (
        StudentScore(graded.student, identity, graded.points, graded.possible)
        for identity, graded in report.iterate_rows()
    )
    content, unmatched = gradebook.fill_in_scores(scores)
    for reason, students in unmatched.items():
        report.add_remark(reason, students)
    report.save_output(path, "gradebook", [content])


def save_feedback_zip(report: Report, path: StrPath) -> None:
    """Write the feedback of `report` to `path`, as a zip file that Moodle or Canvas accepts."""
    feedback_by_name = {}
    unreachable_students = []
    for identity, graded in report.iterate_rows():
        name = get_feedback_name(identity)
        if name is None or graded.points is None:
            unreachable_students.append(graded.student)
        else:
            feedback_by_name[name] = format_feedback(report.spec, graded)
    if not feedback_by_name:
        raise UsageError(
            f"cannot write {path}: no graded submission has the ids of a Moodle or Canvas download"
        )
    report.add_remark("Not in the feedback zip file, for lack of an id or a score", unreachable_students)
    report.save_output(path, "feedback-zip", [create_archive(feedback_by_name.items())])


def save_gradescope_results(report: Report, path: StrPath) -> None:
    """Write Gradescope's results to `path`. All rows of `report` are one student's, and the best counts."""
    results = (graded for _, graded in report.iterate_rows())
    best = max(results, key=lambda graded: -1 if graded.points is None else graded.points)
    report.save_output(path, "gradescope", [format_results(report.spec, best)])


def save_autograder(spec: Spec, path: StrPath) -> None:
    """Write a Gradescope autograder for `spec` to `path`, as a zip file."""
    guard = create_output_guard([spec.name, *spec.dependency_paths])
    save_output(path, "autograder", [create_autograder(spec)], guard)
