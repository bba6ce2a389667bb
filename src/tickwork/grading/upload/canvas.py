"""Canvas's gradebook: the name, the user id, further identifiers, and then a column for each assignment."""

import re

from tickwork.errors import UsageError
from tickwork.grading.upload.csv_files import CsvTable, parse_decimal
from tickwork.grading.upload.layout import GradebookLayout
from tickwork.grading.upload.students import StudentScore

_ID_COLUMN = 1
_ASSIGNMENT_HEADING = re.compile(r"(?P<title>.*) \([0-9]+\)", re.DOTALL)
_EXCUSED = "EX"


def is_canvas_gradebook(table: CsvTable) -> bool:
    """Return whether `table` has user ids in its second column, and a heading of an assignment."""
    ids = list(filter(None, table.get_column(_ID_COLUMN)))
    has_assignment = any(_ASSIGNMENT_HEADING.fullmatch(heading.strip()) for heading in table.rows[0])
    return has_assignment and bool(ids) and all(map(str.isdigit, ids))


class CanvasLayout(GradebookLayout):
    """The gradebook `table`. Of several assignments, `heading` or else `title` selects one."""

    def __init__(self, table: CsvTable, heading: str | None, title: str) -> None:
        super().__init__(table)
        ids = table.get_column(_ID_COLUMN)
        names = table.get_column(0)
        self._rows_by_id = {user_id: row_index for row_index, user_id in enumerate(ids) if user_id}
        self.students = {
            row_index: f"{names[row_index]} ({user_id})" for user_id, row_index in self._rows_by_id.items()
        }
        matches = (_ASSIGNMENT_HEADING.fullmatch(cell.strip()) for cell in table.rows[0])
        titles = {index: match["title"] for index, match in enumerate(matches) if match}
        same_title = [index for index in titles if titles[index].casefold() == title.casefold()]
        self.grade_column = self.select_column(same_title or list(titles), heading)
        self._grades = table.get_column(self.grade_column)
        # The row "Points Possible" has no id.
        maxima = [
            cell
            for user_id, cell in zip(ids, self._grades, strict=True)
            if not user_id and parse_decimal(cell)
        ]
        if not maxima:
            raise UsageError("the gradebook has no row with the points that the assignment is worth")
        self.maximum_cell = maxima[0]

    def find_rows(self, score: StudentScore) -> list[int]:
        if not (score.identity and score.identity.platform == "canvas"):
            return self.find_row_by_label(score)
        row_index = self._rows_by_id.get(score.identity.id or "")
        return [] if row_index is None else [row_index]

    def is_locked(self, row_index: int) -> bool:
        return self._grades[row_index].upper() == _EXCUSED
