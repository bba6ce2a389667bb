"""The report of a sheet, with one row for each student. It merges the reports of the exercises."""

from collections.abc import Iterator, Sequence

from tickwork.api.outputs import create_output_guard
from tickwork.grading.reports.report import Report
from tickwork.grading.results import CaseOutcome, GradedSubmission, Verdict
from tickwork.grading.spec import sum_points
from tickwork.grading.specs.sheets import Sheet
from tickwork.grading.submissions.discovery import Discovery
from tickwork.grading.submissions.model import IgnoredFile, Submission
from tickwork.support.files.reader import StrPath


class SheetReport(Report):
    """The results of `sheet`, from the `reports` of its first exercises. The others were not graded."""

    def __init__(self, sheet: Sheet, reports: Sequence[Report], input_paths: Sequence[StrPath]) -> None:
        """No output may overwrite `input_paths`."""
        submissions: dict[str, Submission] = {}
        for report in reports:
            for submission in report.submissions:
                submissions.setdefault(submission.student, submission)
        discovery = Discovery(sheet.merge_specs(), list(submissions.values()), [], [])
        super().__init__(discovery, create_output_guard(input_paths))
        self._reports = reports
        self._row_indices = [
            {submission.student: index for index, submission in enumerate(report.submissions)}
            for report in reports
        ]
        self._used_paths = set[str]().union(*(report.list_used_paths() for report in reports))
        self.is_interrupted = reports[-1].is_interrupted
        self.pool_error = reports[-1].pool_error
        if len(reports) == len(sheet.exercises):
            for row_index, submission in enumerate(self.submissions):
                parts = list(self._iterate_parts(submission))
                if not any(part.status == Verdict.INTERRUPTED for part in parts):
                    self.add_result(row_index, self._merge_parts(submission, parts))

    def _iterate_rows_of(self, student: str) -> Iterator[tuple[Report, int]]:
        """Yield each report that has a row for `student`, and the index of that row."""
        for report, row_indices in zip(self._reports, self._row_indices, strict=True):
            if student in row_indices:
                yield report, row_indices[student]

    def _iterate_parts(self, submission: Submission) -> Iterator[GradedSubmission]:
        """Yield the result of the student of `submission` in each exercise."""
        for report, row_indices in zip(self._reports, self._row_indices, strict=True):
            if submission.student in row_indices:
                yield report.get_result(row_indices[submission.student])
            else:
                yield GradedSubmission.from_problem(
                    "", submission.student, report.spec, Verdict.UNREADABLE, "nothing was submitted"
                )

    def _merge_parts(self, submission: Submission, parts: Sequence[GradedSubmission]) -> GradedSubmission:
        """Return the row for `submission`, whose results in the exercises are `parts`."""
        paths = ", ".join(dict.fromkeys(part.submission for part in parts if part.submission))
        for part in parts:
            if part.points is None:
                return GradedSubmission.from_problem(
                    paths, part.student, self.spec, Verdict.UNGRADED, part.problem
                )
        outcomes: list[CaseOutcome] = []
        for part in parts:
            first, *others = part.cases
            outcomes += first._replace(message=part.problem or first.message), *others
        outcomes = [
            outcome._replace(name=case.name) for outcome, case in zip(outcomes, self.spec.cases, strict=True)
        ]
        merged = GradedSubmission(paths, submission.student, outcomes)
        notes = [part.override_note for part in parts if part.overridden_points is not None]
        if not notes:
            return merged
        points = sum_points(part.points or 0 for part in parts)
        return merged._replace(overridden_points=points, override_note="; ".join(filter(None, notes)))

    def _add_replay_commands(self, row_index: int, graded: GradedSubmission) -> None:
        """The exercises' results already have them."""

    def create_links(self, workbench_url: str, row_index: int) -> list[str | None]:
        student = self.submissions[row_index].student
        links: list[str | None] = []
        for report, row_indices in zip(self._reports, self._row_indices, strict=True):
            is_present = student in row_indices
            links += (
                report.create_links(workbench_url, row_indices[student])
                if is_present
                else [None] * len(report.spec.cases)
            )
        return links + [None] * (len(self.spec.cases) - len(links))

    def list_ignored_files(self, row_index: int) -> list[IgnoredFile]:
        rows = self._iterate_rows_of(self.submissions[row_index].student)
        files = {file.path: file for report, index in rows for file in report.list_ignored_files(index)}
        return [file for file in files.values() if file.path not in self._used_paths]

    @property
    def ignored_files(self) -> list[IgnoredFile]:
        files = {file.path: file for report in self._reports for file in report.ignored_files}
        return [file for file in files.values() if file.path not in self._used_paths]

    def list_grading_remarks(self, ignored_files: list[IgnoredFile]) -> list[str]:
        lines = super().list_grading_remarks(ignored_files)
        for report in self._reports:
            lines += [f"{report.spec.title}: {line}" for line in report.list_grading_remarks([])]
        return lines

    def list_similar_rows(self, row_index: int) -> list[dict[str, object]] | None:
        if not self._reports[0].similarity:
            return None
        rows = self._iterate_rows_of(self.submissions[row_index].student)
        return [match for report, index in rows for match in report.list_similar_rows(index) or ()]

    def generate_similarity_html(self) -> Iterator[str]:
        for report in self._reports:
            yield from report.generate_similarity_html()
