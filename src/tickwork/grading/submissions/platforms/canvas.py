"""Reads Canvas's "Download Submissions", which has no directories.

rothanna_101_9001_gcd.rm         the name, the user id, the attachment id and the file's name
rothanna_LATE_101_9002_gcd-1.rm
anon_Xy3Zq_9001_gcd.rm
rothanna_101_text.html
"""

import re
from collections.abc import Collection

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
from tickwork.grading.submissions.typed_text import read_typed_page

# A group's name can end in a number, as in `team_2_105_9005_gcd.rm`. Two longer ids then follow that number.
_NOT_A_GROUP_NUMBER = r"(?!\d{1,2}_\d{3,}_(?:\d{3,}_|(?:text|link)\.html))"
_ENTRY_NAME = re.compile(
    rf"(?:(?P<name>[^\WA-Z]*?)_{_NOT_A_GROUP_NUMBER})??(?:LATE_)?"
    r"(?:anon_(?P<anonymous_id>[A-Za-z0-9]+)|(?P<user_id>[1-9]\d*))_"
    r"(?:(?P<attachment_id>[1-9]\d{0,19})_(?P<rest>.+)|(?P<page>text|link)\.html)",
    re.DOTALL,
)
# Names such as `sheet_1_101_anna.rm` look like many files of one student. A real lone student has few.
_MAX_LONE_STUDENT_FILES = 3
_MIN_LONE_STUDENT_ID_DIGITS = 3


def extract_students(directory: Directory, context: ReaderContext) -> list[StudentFiles]:
    """Remove the children of `directory` that have Canvas's prefix, and return their owners."""
    matches = {
        child: match
        for child in directory.children
        if (match := _ENTRY_NAME.fullmatch(child.name))
        and (match["name"] is not None or match["anonymous_id"])
    }
    if not matches or not _is_download(matches.values(), context.is_root):
        return []
    directory.remove_children(matches)
    owners: dict[str, StudentFiles] = {}
    for child, match in matches.items():
        student_id = _get_student_id(match)
        prefix = child.name[: match.start("rest" if match["rest"] else "page") - 1]
        identity = Identity("canvas", match["name"], student_id, prefix=prefix)
        student = f"{match['name'] or 'anon'} ({student_id})"
        owner = StudentFiles(student, child.path, identity, has_hyphen_suffixes=True)
        owners.setdefault(student_id, owner).files += _read_entry(child, match, context.store)
    return list(owners.values())


def _get_student_id(match: re.Match[str]) -> str:
    return match["user_id"] or match["anonymous_id"]


def _is_download(matches: Collection[re.Match[str]], is_root: bool) -> bool:
    """Return whether the numbers in `matches` behave like ids, and not like dates or exercise numbers."""
    student_ids = {_get_student_id(match) for match in matches}
    if len({(match["name"], _get_student_id(match)) for match in matches}) > len(student_ids):
        return False
    if len({match["name"] or _get_student_id(match) for match in matches}) > 1:
        return True
    return (
        is_root
        and len({(_get_student_id(match), match["attachment_id"]) for match in matches}) == len(matches)
        and len(matches) <= _MAX_LONE_STUDENT_FILES * len(student_ids)
        and (len(matches) == 1 or min(map(len, student_ids)) >= _MIN_LONE_STUDENT_ID_DIGITS)
    )


def _read_entry(node: Node, match: re.Match[str], store: FileStore) -> list[SubmittedFile]:
    if match["page"] == "text":
        return [read_typed_page(file, store, has_heading=True) for file in list_files(node, "text.html")]
    if match["page"] == "link":
        return [file._replace(ignore_reason="it is a link to a web page") for file in list_files(node)]
    upload_index = int(match["attachment_id"])
    return [file._replace(upload_index=upload_index) for file in list_files(node, match["rest"])]
