"""What `gradebook` must know about the table of a platform."""

from abc import ABC, abstractmethod

from tickwork.errors import UsageError
from tickwork.grading.upload.csv_files import CsvTable
from tickwork.grading.upload.students import StudentScore, get_name_key
from tickwork.syntax.diagnostics import quote


class GradebookLayout(ABC):
    """The meaning of the cells of `table`. A row is identified by its index below the headings."""

    # The column that receives the grades, and the cell that has their maximum.
    grade_column: int
    maximum_cell: str
    # A description of the student in each row that has one.
    students: dict[int, str]

    def __init__(self, table: CsvTable) -> None:
        self.table = table
        self._rows_by_name: dict[tuple[str, ...], set[int]] = {}
        for row_index, row in enumerate(table.rows[1:]):
            for cell in row:
                self._rows_by_name.setdefault(get_name_key(cell), set()).add(row_index)

    @abstractmethod
    def find_rows(self, score: StudentScore) -> list[int]:
        """Return the rows that receive `score`: one for a student, and several for a group."""

    def is_locked(self, row_index: int) -> bool:
        """Return whether the grade in the row `row_index` must not be replaced."""
        return False

    def find_rows_with_name(self, name: str) -> set[int]:
        """Return the rows of students in which some cell is `name`."""
        key = get_name_key(name)
        return self._rows_by_name.get(key, set()) & self.students.keys() if key else set()

    def find_row_by_label(self, score: StudentScore) -> list[int]:
        """Return the row that has the name or login of `score`, which has no id here, if it is unique."""
        identity = score.identity
        label = identity.login or identity.name if identity else None
        rows = self.find_rows_with_name(label or score.student.rpartition("/")[2])
        return list(rows) if len(rows) == 1 else []

    def select_column(self, candidates: list[int], heading: str | None) -> int:
        """Return the only column in `candidates`, or the one with `heading`, whose id may be omitted."""
        headings = [cell.strip() for cell in self.table.rows[0]]
        selected = candidates
        if heading is not None:
            selected = [
                index for index, text in enumerate(headings) if heading in (text, text.rpartition(" (")[0])
            ]
        if len(selected) != 1:
            names = ", ".join(quote(headings[index]) for index in candidates or range(len(headings)))
            raise UsageError(
                f"cannot tell which column takes the grades; name one of these headings: {names}"
            )
        return selected[0]
