"""Fills the scores into a downloaded Moodle worksheet or Canvas gradebook, and changes no other cell."""

from collections.abc import Iterable
from decimal import ROUND_HALF_UP, Decimal
from typing import NamedTuple

from tickwork.errors import UsageError
from tickwork.grading.upload.canvas import CanvasLayout, is_canvas_gradebook
from tickwork.grading.upload.csv_files import read_csv_table
from tickwork.grading.upload.layout import GradebookLayout
from tickwork.grading.upload.moodle import MoodleLayout, find_identifier_column
from tickwork.grading.upload.students import StudentScore
from tickwork.support.files.reader import StrPath
from tickwork.syntax.render import mask_control_characters

_GRADE_PRECISION = Decimal("0.01")


class FilledGradebook(NamedTuple):
    """The `content` of a gradebook with the scores, and who has not been given one, by the reason."""

    content: bytes
    unmatched: dict[str, list[str]]


class Gradebook:
    """A table that was downloaded from Moodle or Canvas."""

    def __init__(self, path: StrPath, heading: str | None = None, title: str = "") -> None:
        """Read the CSV file at `path`, or raise `UsageError`.

        `heading` names the column for the grades. Without it, Canvas's column with `title` is preferred.
        """
        self.path = path
        table = read_csv_table(path)
        self._layout: GradebookLayout
        try:
            for number, row in enumerate(table.rows, 1):
                if any(row[len(table.rows[0]) :]):
                    raise UsageError(f"row {number} has more cells than there are headings")
            if is_canvas_gradebook(table):
                self._layout = CanvasLayout(table, heading, title)
            elif (identifier_column := find_identifier_column(table)) is not None:
                self._layout = MoodleLayout(table, identifier_column, heading)
            else:
                raise UsageError(
                    "it is neither a Moodle grading worksheet nor a Canvas gradebook with students"
                )
        except UsageError as error:
            raise UsageError(mask_control_characters(f"cannot fill in {path}: {error}")) from None

    def fill_in_scores(self, scores: Iterable[StudentScore]) -> FilledGradebook:
        """Return the table with `scores`, scaled to its maximum."""
        layout = self._layout
        scores_by_row: dict[int, list[StudentScore]] = {}
        unknown_students = []
        for score in scores:
            row_indices = layout.find_rows(score)
            if not row_indices:
                unknown_students.append(score.student)
            for row_index in row_indices:
                scores_by_row.setdefault(row_index, []).append(score)

        rows = [list(row) for row in layout.table.rows]
        unmatched = {"Graded, but not in the gradebook": unknown_students}
        for row_index, student in layout.students.items():
            match scores_by_row.get(row_index, []):
                case []:
                    reason = "without a submission"
                case [_] if layout.is_locked(row_index):
                    reason = "excused"
                case [StudentScore(points=None)]:
                    reason = "without a score"
                case [score]:
                    row = rows[row_index + 1]
                    row += [""] * (layout.grade_column + 1 - len(row))
                    row[layout.grade_column] = self._format_grade(score)
                    continue
                case _:
                    reason = "with several submissions"
            unmatched.setdefault(f"Left unchanged in the gradebook, {reason}", []).append(student)
        content = layout.table._replace(rows=rows).encode_rows()
        return FilledGradebook(content, {reason: names for reason, names in unmatched.items() if names})

    def _format_grade(self, score: StudentScore) -> str:
        """Return `score` as a share of the maximum grade, with the decimal sign that the table uses."""
        maximum_cell = self._layout.maximum_cell
        maximum = Decimal(maximum_cell.replace(",", "."))
        share = Decimal(str(score.points)) / Decimal(str(score.possible)) if score.possible else 0
        grade = min(maximum, (share * maximum).quantize(_GRADE_PRECISION, ROUND_HALF_UP))
        # Both platforms accept a point in every language.
        return str(grade).replace(".", "," if "," in maximum_cell else ".")
