"""Writes the files that grading produces, through the output guard."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from os.path import realpath
from pathlib import Path
from zipfile import BadZipFile, ZipFile

from tickwork.errors import UsageError
from tickwork.support.files.archives import Archive
from tickwork.support.files.reader import StrPath
from tickwork.support.files.writer import OutputGuard, PathPredicate, starts_with, translate_write_errors

FEEDBACK_EXTENSION = ".feedback.txt"
# Marks the zip files that grading writes, and may therefore replace.
ARCHIVE_COMMENT = b"Written by Tickwork"


def _is_score_workbook(path: Path) -> bool:
    """Return whether the workbook at `path` has the headings that `Report.save_xlsx` writes.

    The extension is not sufficient, because the workbook in an ILIAS download holds submissions.
    """
    with suppress(OSError), path.open("rb") as file:
        sheet = Archive(file).read_member("xl/worksheets/sheet1.xml")
        return b"<t>student</t>" in sheet and b"<t>submission</t>" in sheet
    return False


def _is_own_archive(path: Path) -> bool:
    """Return whether the file at `path` is a zip file with `ARCHIVE_COMMENT`."""
    with suppress(OSError, BadZipFile), ZipFile(path) as archive:
        return archive.comment == ARCHIVE_COMMENT
    return False


# For each output format: how to recognize a file that an earlier grading wrote, and that may be replaced.
_PREDICATES_BY_FORMAT: dict[str, PathPredicate] = {
    "csv": lambda path: any(
        starts_with(path, f"\ufeffstudent{sign}submission{sign}".encode()) for sign in ",;"
    ),
    "xlsx": _is_score_workbook,
    "junit": lambda path: starts_with(path, b'<?xml version="1.0" encoding="utf-8"?>\n<testsuites '),
    "html": lambda path: starts_with(path, b'<!doctype html>\n<html lang="en">\n<meta charset="utf-8">'),
    "feedback": lambda path: path.name.endswith(FEEDBACK_EXTENSION),
    "gradebook": lambda path: False,
    "feedback-zip": _is_own_archive,
    "autograder": _is_own_archive,
    "gradescope": lambda path: starts_with(path, b'{\n "score": '),
    "export": lambda path: path.suffix.lower() == ".toml",
}


def check_outputs(paths_by_format: Mapping[str, str], guard: OutputGuard) -> None:
    """Raise `UsageError`, before any grading, if `guard` refuses an output or two outputs have one path."""
    formats_by_path: dict[str, str] = {}
    for format_name, path in paths_by_format.items():
        other_format = formats_by_path.setdefault(realpath(path), format_name)
        if other_format != format_name:
            raise UsageError(f"the {format_name} output would overwrite the {other_format} output, {path}")
        guard.check_output(path, _PREDICATES_BY_FORMAT[format_name])


def save_output(path: StrPath, format_name: str, chunks: Iterable[str | bytes], guard: OutputGuard) -> None:
    """Write `chunks` to `path` in UTF-8, and create its directory if necessary."""
    with translate_write_errors(path):
        Path(path).parent.mkdir(parents=True, exist_ok=True)
    encoded = (
        chunk.encode(errors="backslashreplace") if isinstance(chunk, str) else chunk for chunk in chunks
    )
    guard.write_output(path, encoded, _PREDICATES_BY_FORMAT[format_name])
