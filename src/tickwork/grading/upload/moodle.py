"""Moodle's offline grading worksheet. Its headings are translated, so the cells identify the columns."""

import re

from tickwork.errors import UsageError
from tickwork.grading.upload.csv_files import CsvTable, parse_decimal
from tickwork.grading.upload.layout import GradebookLayout
from tickwork.grading.upload.students import StudentScore, get_name_key

# A word such as `Participant`, and the participant id.
_IDENTIFIER = re.compile(r"(?P<word>\D*[^\W\d]\D*)(?P<id>[0-9]+)")


def find_identifier_column(table: CsvTable) -> int | None:
    """Return the first column of `table` whose cells are all one word and different numbers, if any."""
    for index in range(len(table.rows[0])):
        matches = [_IDENTIFIER.fullmatch(cell) for cell in table.get_column(index) if cell]
        words = {match and match["word"] for match in matches}
        if (
            len(words) == 1
            and None not in words
            and len({match and match[0] for match in matches}) == len(matches)
        ):
            return index
    return None


class MoodleLayout(GradebookLayout):
    """The worksheet `table`, with ids in `identifier_column`. `heading` may name the grades' column."""

    def __init__(self, table: CsvTable, identifier_column: int, heading: str | None) -> None:
        super().__init__(table)
        identifiers = table.get_column(identifier_column)
        self._name_column = identifier_column + 1
        names = table.get_column(self._name_column)
        self.students = {
            row_index: f"{names[row_index]} ({identifier})"
            for row_index, identifier in enumerate(identifiers)
            if identifier
        }
        matches = {row_index: _IDENTIFIER.fullmatch(identifiers[row_index]) for row_index in self.students}
        self._rows_by_id = {match["id"]: row_index for row_index, match in matches.items() if match}
        self._anonymous_name = next(match["word"] for match in matches.values() if match)

        maximum_columns = [index for index in range(len(table.rows[0])) if self._is_maximum_column(index)]
        if not maximum_columns:
            raise UsageError("the worksheet has no column with the maximum grade; a scale is not supported")
        # Moodle puts the grade before its maximum. If everyone has one grade, that looks like a maximum too.
        candidates = [index - 1 for index in maximum_columns if index + 1 not in maximum_columns]
        self.grade_column = self.select_column(list(filter(self._is_grade_column, candidates)), heading)
        other_columns = [index for index in maximum_columns if index != self.grade_column]
        maximum_column = min(
            other_columns, key=lambda index: abs(index - self.grade_column - 1), default=None
        )
        if maximum_column is None or not self._is_grade_column(self.grade_column):
            raise UsageError(f"the column `{heading}` does not hold grades")
        self.maximum_cell = self._get_cells(maximum_column)[0]

    def find_rows(self, score: StudentScore) -> list[int]:
        identity = score.identity
        if not (identity and identity.platform == "moodle" and identity.name):
            return self.find_row_by_label(score)
        # A group's id can equal an unrelated participant id, so the name must agree too.
        row_index = self._rows_by_id.get(identity.id or "")
        if row_index is not None and self._is_same_person(identity.name, row_index):
            return [row_index]
        # It may be a group. A person of that name has another id, as in another assignment's worksheet.
        named_rows = self.find_rows_with_name(identity.name)
        return sorted(index for index in named_rows if not self._is_same_person(identity.name, index))

    def _is_same_person(self, name: str, row_index: int) -> bool:
        """Return whether `name`, from a download, is the participant in the row `row_index`."""
        key = get_name_key(name)
        if key == get_name_key(self._anonymous_name):
            return True
        row = self.table.rows[row_index + 1]
        full_name = get_name_key(row[self._name_column]) if self._name_column < len(row) else ()
        # Before Moodle 4.1, each member of a group has a copy that is named `GROUP-MEMBER`.
        suffixes = (name[match.end() :] for match in re.finditer("^|-", name))
        return any(get_name_key(suffix) == full_name for suffix in suffixes)

    def _get_cells(self, column: int) -> list[str]:
        """Return the students' cells in `column`."""
        cells = self.table.get_column(column)
        return [cells[row_index] for row_index in self.students]

    def _is_maximum_column(self, column: int) -> bool:
        """Return whether every student has the same positive number in `column`."""
        numbers = set(map(parse_decimal, self._get_cells(column)))
        return len(numbers) == 1 and (numbers.pop() or 0) > 0

    def _is_grade_column(self, column: int) -> bool:
        """Return whether each student's cell in `column` is empty or a number."""
        return column >= 0 and all(
            not cell or parse_decimal(cell) is not None for cell in self._get_cells(column)
        )
