"""Reads Moodle's "Download all submissions", with or without directories, in any language.

Anna Roth_123_assignsubmission_file/gcd.rm
Anna Roth_123_assignsubmission_file_/gcd.rm
Anna Roth_123_assignsubmission_file_gcd.rm
Default group_assignsubmission_onlinetext/onlinetext.html
"""

import re

from tickwork.grading.submissions.model import Directory, Identity, StudentFiles, SubmittedFile, list_files
from tickwork.grading.submissions.names import get_extension
from tickwork.grading.submissions.platforms.context import ReaderContext
from tickwork.grading.submissions.store import FileStore
from tickwork.grading.submissions.typed_text import read_typed_page

_ENTRY_NAME = re.compile(
    r"(?P<prefix>(?P<name>.+?)(?:_(?P<id>\d+))?_+assignsubmission_(?P<plugin>[a-z0-9]+))(?:_(?P<rest>.*))?",
    re.DOTALL,
)


def extract_students(directory: Directory, context: ReaderContext) -> list[StudentFiles]:
    """Remove the children of `directory` that have Moodle's prefix, and return their owners."""
    matches = {child: match for child in directory.children if (match := _ENTRY_NAME.fullmatch(child.name))}
    directory.remove_children(matches)
    owners: dict[str, StudentFiles] = {}
    for child, match in matches.items():
        student = f"{match['name']} ({match['id']})" if match["id"] else match["name"]
        identity = Identity("moodle", match["name"], match["id"], prefix=match["prefix"])
        owner = owners.setdefault(student, StudentFiles(student, child.path, identity))
        files = list_files(child, match["rest"] or "")
        if match["plugin"] == "onlinetext":
            owner.files += [_read_online_text(file, context.store) for file in files]
        else:
            owner.files += files
    return list(owners.values())


def _read_online_text(file: SubmittedFile, store: FileStore) -> SubmittedFile:
    """Return `file` with its typed text if it is an HTML page, and otherwise unchanged.

    The extension decides, because the page's name is translated and its directory also holds images.
    """
    return read_typed_page(file, store) if get_extension(file.name) in (".html", ".htm", "") else file
