"""Formats the scores as a table, in CSV or as an Excel workbook. No name in it becomes a formula."""

import csv
import re
from collections.abc import Iterable, Iterator
from io import BytesIO, StringIO
from typing import Any

from tickwork.grading.results import GradedSubmission
from tickwork.grading.spec import Spec
from tickwork.syntax.render import mask_control_characters

type Row = tuple[str | float | None, ...]

# A spreadsheet treats text that starts with one of these, also in full width, as a formula (CSV injection).
_FORMULA = re.compile(r"\s*[=+\-@\uff1d\uff0b\uff0d\uff20]")
_NAME_COLUMN_WIDTH = 32
_SCORE_COLUMN_WIDTH = 11


def generate_rows(spec: Spec, results: Iterable[GradedSubmission]) -> Iterator[Row]:
    """Yield the headings for `spec`, and then a row for each of `results`."""
    yield "student", "submission", "points", "possible", "status", *(case.name for case in spec.cases), "note"
    for graded in results:
        points = graded.points
        case_points = (None if points is None else case.points for case in graded.cases)
        yield (
            graded.student,
            graded.submission,
            points,
            graded.possible,
            graded.status,
            *case_points,
            graded.note,
        )


def format_csv_line(row: Row, decimal_comma: bool) -> str:
    """Return `row` as a line of CSV. With `decimal_comma`, it has the form that a German Excel expects."""

    def format_cell(cell: str | float | None) -> str:
        if isinstance(cell, str):
            return _escape_formulas(cell, ",;\t" if decimal_comma else ";\t")
        return "" if cell is None else str(cell).replace(".", "," if decimal_comma else ".")

    line = StringIO()
    csv.writer(line, delimiter=";" if decimal_comma else ",").writerow(map(format_cell, row))
    return line.getvalue()


def _escape_formulas(cell: str, other_separators: str) -> str:
    """Prefix an apostrophe to a formula in `cell`, also after any of `other_separators`."""
    return re.sub(
        rf"(^|[{other_separators}])(?=\"*{_FORMULA.pattern})", r"\1'", mask_control_characters(cell)
    )


def create_workbook(table: Iterable[Row]) -> bytes:
    """Return `table` as a workbook. Cells are typed: no locale reads 1.5 as a date or 007 as a number."""
    # The page imports this module, and its Python has neither lazy imports nor this library.
    import xlsxwriter

    excel: Any = xlsxwriter  # It has few type annotations.
    file = BytesIO()
    with excel.Workbook(file, {"constant_memory": True}) as book:
        sheet = book.add_worksheet("Marks")
        heading_format = book.add_format({"bold": True})
        sheet.freeze_panes(1, 1)
        for row_index, row in enumerate(table):
            if row_index == 0:
                sheet.set_column(0, 0, _NAME_COLUMN_WIDTH)
                sheet.set_column(1, len(row) - 1, _SCORE_COLUMN_WIDTH)
            for column, cell in enumerate(row):
                if isinstance(cell, str):
                    sheet.write_string(
                        row_index,
                        column,
                        mask_control_characters(cell),
                        None if row_index else heading_format,
                    )
                elif cell is not None:
                    sheet.write_number(row_index, column, cell)
    return file.getvalue()
