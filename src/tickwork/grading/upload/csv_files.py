"""Reads a CSV file in any usual encoding and separator, and writes it back in the same form."""

import codecs
import csv
import re
from collections.abc import Iterator
from io import StringIO
from typing import NamedTuple

from tickwork.errors import UsageError
from tickwork.support.files.reader import StrPath, read_bytes, require_text_encoding

_SEPARATORS = ",;\t:"
# Excel's hint at the start of a file.
_SEPARATOR_LINE = re.compile(r"sep=.\r?\n", re.IGNORECASE)
_DECIMAL_NUMBER = re.compile(r"-?[0-9]+(?:[.,][0-9]+)?")
_ZIP_MAGIC_BYTES = b"PK\x03\x04"


class CsvTable(NamedTuple):
    """The `rows` of a CSV file, of which the first has the headings, and the form in which it was saved."""

    rows: list[list[str]]
    separator: str
    encoding: str
    line_ending: str
    # A byte-order mark and a `sep=` line, if the file has them.
    preamble: str

    def get_column(self, index: int) -> list[str]:
        """Return the cells below the heading `index`, without surrounding blanks. A missing one is empty."""
        return [row[index].strip() if index < len(row) else "" for row in self.rows[1:]]

    def encode_rows(self) -> bytes:
        """Return the content of the file."""
        text = StringIO()
        csv.writer(text, delimiter=self.separator, lineterminator=self.line_ending).writerows(self.rows)
        return (self.preamble + text.getvalue()).encode(self.encoding)


def read_csv_table(path: StrPath) -> CsvTable:
    """Return the table in the file at `path`, or raise `UsageError`."""
    data = read_bytes(path)
    if data.startswith(_ZIP_MAGIC_BYTES):
        raise UsageError(f"{path} is a workbook or another zip file; save it as CSV")
    encoding = require_text_encoding(data, path)
    text = data.decode(encoding)
    # Only the UTF-16 codec handles the byte-order mark itself.
    preamble = "\ufeff" if data.startswith(codecs.BOM_UTF8) else ""
    text = text.removeprefix("\ufeff")
    if match := _SEPARATOR_LINE.match(text):
        preamble += match[0]
        text = text[match.end() :]
    try:
        separator = max(_SEPARATORS, key=lambda candidate: len(next(_create_reader(text, candidate), [])))
        rows = list(_create_reader(text, separator))
    except csv.Error as error:
        raise UsageError(f"cannot read {path} as CSV: {error}") from error
    if not rows:
        raise UsageError(f"{path} is empty")
    line_ending = "\r\n" if text.partition("\n")[0].endswith("\r") else "\n"
    return CsvTable(rows, separator, encoding, line_ending, preamble)


def _create_reader(text: str, separator: str) -> Iterator[list[str]]:
    return csv.reader(StringIO(text, newline=""), delimiter=separator)


def parse_decimal(cell: str) -> float | None:
    """Return the number in `cell`, whose decimal sign is a point or a comma, or None if it has none."""
    return float(cell.replace(",", ".")) if _DECIMAL_NUMBER.fullmatch(cell) else None
