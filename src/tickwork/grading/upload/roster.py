"""Compares a list of the enrolled students with the submissions."""

import re
from collections.abc import Iterable, Iterator
from io import BytesIO
from itertools import permutations
from pathlib import Path

from tickwork import limits
from tickwork.errors import UsageError
from tickwork.grading.submissions.model import Submission
from tickwork.grading.upload.csv_files import read_csv_table
from tickwork.grading.upload.students import get_name_key
from tickwork.support.files.reader import StrPath, read_bytes

type NameKey = tuple[str, ...]

_HEADING_WORD = re.compile(r"name|student|login|user|mail|matrikel|\bid\b|identifier", re.IGNORECASE)
# Only these first columns are compared, and the first few of them describe a student.
_MAX_COLUMNS = 8
_DESCRIBED_COLUMNS = 3


class Roster:
    """A table with a row for each student. Any columns may hold the name, its parts, a login or an id."""

    def __init__(self, path: StrPath) -> None:
        """Read the workbook, CSV file or list of lines at `path`, or raise `UsageError`."""
        rows = _read_workbook(path) if Path(path).suffix.lower() == ".xlsx" else read_csv_table(path).rows
        cell_lists = ([cell.strip() for cell in row[:_MAX_COLUMNS] if cell.strip()] for row in rows)
        self._rows = list(filter(None, cell_lists))

    def compare_submissions(self, submissions: Iterable[Submission]) -> dict[str, list[str]]:
        """Return the students who are on one side only, or who are ambiguous, by a description of that."""
        rows_by_key: dict[NameKey, set[int]] = {}
        for row_index, cells in enumerate(self._rows):
            for key in _iterate_row_keys(cells):
                rows_by_key.setdefault(key, set()).add(row_index)
        matched_rows: set[int] = set()
        ambiguous_rows: set[int] = set()
        unknown_students = []
        for submission in submissions:
            for student, labels in _iterate_members(submission):
                matches = [
                    rows_by_key[key] for key in map(get_name_key, labels) if key and key in rows_by_key
                ]
                if not matches:
                    unknown_students.append(student)
                    continue
                rows = min(matches, key=len)
                (matched_rows if len(rows) == 1 else ambiguous_rows).update(rows)
        if self._rows and any(map(_HEADING_WORD.search, self._rows[0])) and "@" not in "".join(self._rows[0]):
            matched_rows.add(0)

        def describe_rows(row_indices: set[int]) -> list[str]:
            return [
                " ".join(self._rows[index][:_DESCRIBED_COLUMNS])
                for index in sorted(row_indices - matched_rows)
            ]

        return {
            "On the roster, but handed in nothing": describe_rows(
                set(range(len(self._rows))) - ambiguous_rows
            ),
            "On the roster, and not told apart by a submission": describe_rows(ambiguous_rows),
            "Handed in, but not on the roster": unknown_students,
        }


def _iterate_row_keys(cells: list[str]) -> Iterator[NameKey]:
    """Yield the keys by which a submission may name the student with `cells`."""
    yield from (get_name_key(cell.partition("@")[0]) for cell in cells)
    for name in (*cells, *map(" ".join, permutations(cells, 2))):
        yield get_name_key(name)
        # Canvas writes the last name and the first name as one word.
        yield get_name_key(re.sub(r"\W", "", name))


def _iterate_members(submission: Submission) -> Iterator[tuple[str, list[str]]]:
    """Yield each student who has handed in `submission`, with the labels that may identify them."""
    identity = submission.identity
    if identity is None:
        yield submission.student, [submission.student.rpartition("/")[2]]
        return
    for member in identity.members or [identity]:
        # Moodle's participant id belongs to one assignment, so it could equal an unrelated number.
        user_id = None if member.platform == "moodle" else member.id
        student = submission.student if member is identity else f"{member.name} in {submission.student}"
        yield student, [label for label in (member.login, member.name, user_id) if label]


def _read_workbook(path: StrPath) -> list[list[str]]:
    """Return the cells of the first sheet of the workbook at `path`, as text."""
    # The page's Python has neither lazy imports nor this library.
    import openpyxl

    data = read_bytes(path)
    try:
        sheet = openpyxl.load_workbook(BytesIO(data), read_only=True, data_only=True).worksheets[0]
        rows = sheet.iter_rows(max_row=limits.MAX_CLASS_FILES, max_col=_MAX_COLUMNS, values_only=True)
        return [["" if value is None else str(value) for value in row] for row in rows if any(row)]
    except Exception as error:  # openpyxl has no common base class for its errors about damaged files.
        raise UsageError(f"cannot read {path} as a workbook; save it as CSV") from error
