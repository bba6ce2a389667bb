"""Reads a Stud.IP download, in which only `archive_filelist.csv` tells who owns a file.

A name that any student has taken gets a number, so `gcd.rm` and `gcd[1].rm` may have one owner or two.
"""

import csv
import re
import unicodedata
from io import StringIO
from typing import NamedTuple

from tickwork.errors import UsageError
from tickwork.grading.submissions.model import (
    Directory,
    Identity,
    Node,
    StudentFiles,
    SubmittedFile,
    list_files,
)
from tickwork.grading.submissions.platforms.context import ReaderContext
from tickwork.grading.submissions.store import FileStore
from tickwork.support.files.archives import is_archive
from tickwork.support.files.reader import detect_encoding

_FILE_LIST_NAME = "archive_filelist.csv"
_COLUMN_COUNT = 7
_DATE = re.compile(r"(\d\d)\.(\d\d)\.(\d{4}) (\d\d):(\d\d)")


class _Upload(NamedTuple):
    owner_name: str
    path: str
    # The upload time as the number YYYYMMDDhhmm, or 0 if it has an unknown format.
    time: int


def extract_students(directory: Directory, context: ReaderContext) -> list[StudentFiles]:
    """Remove the files that the file list in `directory` names, and return their owners."""
    file_list = next((file for file in directory.files if file.name == _FILE_LIST_NAME), None)
    if file_list is None:
        return []
    rows = _read_rows(file_list, context.store)
    uploads = _parse_uploads(rows[1:])
    locations: dict[str, tuple[Directory, Node]] = {}
    _index_nodes(directory, "", locations)
    paths_by_ascii_form: dict[str, list[str]] = {}
    for path in sorted(locations.keys() - {upload.path for upload in uploads}):
        paths_by_ascii_form.setdefault(_get_ascii_form(path), []).append(path)

    owners: dict[str, StudentFiles] = {}
    for upload in uploads:
        # A tool that unpacks code page 850 as something else garbles the letters outside ASCII.
        garbled_paths = paths_by_ascii_form.get(_get_ascii_form(upload.path), [])
        path = garbled_paths[0] if upload.path not in locations and len(garbled_paths) == 1 else upload.path
        if path not in locations:
            continue
        parent, node = locations.pop(path)
        parent.remove_children([node])
        _remove_empty_parents(path, locations)
        owner = StudentFiles(upload.owner_name, node.path, Identity("studip", upload.owner_name))
        owners.setdefault(upload.owner_name, owner).files += [
            file._replace(upload_index=upload.time) for file in list_files(node, upload.path)
        ]
    has_only_heading = len(rows) == 1
    if context.is_root and not owners and not has_only_heading and len(directory.children) > 1:
        raise UsageError(
            f"{file_list.path} names the owner of no file; it needs Stud.IP's {_COLUMN_COUNT} columns, "
            "separated by semicolons. Restore it from the download, or remove it to grade by file name"
        )
    return sorted(owners.values(), key=lambda owner: owner.student.casefold())


def _read_rows(file: SubmittedFile, store: FileStore) -> list[list[str]]:
    """Return the rows of the file list `file`, the heading first."""
    try:
        content = store.read_index_file(file)
        text = unicodedata.normalize("NFC", content.decode(detect_encoding(content) or "cp850"))
        rows = list(csv.reader(StringIO(text, newline=""), delimiter=";"))
    except (UsageError, csv.Error) as error:
        raise UsageError(f"cannot read the owners of the files from {file.path}: {error}") from error
    return rows


def _parse_uploads(rows: list[list[str]]) -> list[_Upload]:
    """Return the `rows` that name an owner. The headings are translated, so columns are found by index."""
    uploads = []
    for row in rows:
        if len(row) < _COLUMN_COUNT:
            continue
        name, _, first_name, last_name, _, date, path = map(str.strip, row[:_COLUMN_COUNT])
        if owner_name := f"{first_name} {last_name}".strip():
            match = _DATE.match(date)
            time = int("".join(match.group(3, 2, 1, 4, 5))) if match else 0
            path = path.strip("/")
            uploads.append(_Upload(owner_name, path if path.endswith(name) else name, time))
    return uploads


def _index_nodes(directory: Directory, prefix: str, locations: dict[str, tuple[Directory, Node]]) -> None:
    """Add each node below `directory` to `locations`, with its parent, under its relative path."""
    for child in directory.children:
        locations[prefix + child.name] = directory, child
        if isinstance(child, Directory) and not is_archive(child.name):
            _index_nodes(child, f"{prefix}{child.name}/", locations)


def _remove_empty_parents(path: str, locations: dict[str, tuple[Directory, Node]]) -> None:
    while (path := path.rpartition("/")[0]) in locations:
        parent, node = locations[path]
        if isinstance(node, Directory) and not node.children:
            parent.remove_children([node])


def _get_ascii_form(path: str) -> str:
    """Return `path` with one `?` for each run of `?` or of characters outside printable ASCII."""
    return re.sub(r"[^ -~]+|\?+", "?", path)
