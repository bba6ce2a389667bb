"""Reads the download of an ILIAS assignment, in any language.

ASSIGNMENT/SUBMISSIONS/Roth_Anna_aroth_101/gcd.rm
ASSIGNMENT/SUBMISSIONS/TEAM 5/Roth_Anna_aroth_101/gcd.rm
ASSIGNMENT/Feedback_files/...    peer reviews
ASSIGNMENT/ASSIGNMENT.xlsx       peer reviews, and the texts of a text assignment
"""

import html
import re
import warnings
from datetime import datetime
from io import BytesIO

from tickwork import limits
from tickwork.grading.submissions.model import Directory, Identity, StudentFiles, SubmittedFile, list_files
from tickwork.grading.submissions.platforms.context import ReaderContext
from tickwork.grading.submissions.store import FileStore
from tickwork.grading.submissions.typed_text import attach_typed_html

_PEER_REVIEW_DIRECTORY = "Feedback_files"
_STUDENT_DIRECTORY = re.compile(
    r"(?P<user>(?P<last_name>[^\d_][^_]*)_(?P<first_name>[^\d_][^_]*)_(?P<login>.+))_(?P<id>\d+)"
)
_TEAM_DIRECTORY = re.compile(r"(?P<word>\D+)[ _](?P<id>\d+)")
# A directory such as `Group 1` with more students is a tutorial group, whose members work alone.
_MAX_TEAM_SIZE = 6
# The depth of `ASSIGNMENT/SUBMISSIONS`.
_SUBMISSIONS_DEPTH = 2
# ILIAS puts a translated label and a hyphen before the name of a file that was uploaded late.
_LATE_LABEL = re.compile(r"[^\d/]+? - ")
_WORKBOOK_COLUMN_COUNT = 5


def extract_students(directory: Directory, context: ReaderContext) -> list[StudentFiles]:
    """Remove the student directories, teams or texts from `directory`, and return their owners."""
    for child in directory.subdirectories:
        if child.name == _PEER_REVIEW_DIRECTORY:
            directory.remove_children([child])
            directory.children += [
                file._replace(ignore_reason="it is a peer review") for file in list_files(child)
            ]
    return (
        _extract_teams(directory, context)
        or _extract_members(directory, context)
        or _extract_texts(directory, context.store)
    )


def _match_students(directory: Directory) -> dict[Directory, re.Match[str]]:
    """Return the student directories in `directory`, or nothing if their ids or names repeat."""
    matches = {
        child: match
        for child in directory.subdirectories
        if (match := _STUDENT_DIRECTORY.fullmatch(child.name)) and not _contains_students(child)
    }
    for field in ("id", "user"):
        if len({match[field] for match in matches.values()}) < len(matches):
            return {}
    return matches


def _contains_students(directory: Directory) -> bool:
    """Return whether any directory below `directory` has the name of a student's directory.

    This distinguishes an assignment title such as `Intro_to_MIPS_1` from a student's name.
    """
    return any(
        _STUDENT_DIRECTORY.fullmatch(child.name) or _contains_students(child)
        for child in directory.subdirectories
    )


def _extract_members(directory: Directory, context: ReaderContext) -> list[StudentFiles]:
    matches = _match_students(directory)
    if len(matches) == 1 and not (context.is_root and context.depth >= _SUBMISSIONS_DEPTH):
        return []
    directory.remove_children(matches)
    return [
        StudentFiles(child.name, child.path, _create_identity(match), _list_uploads(child))
        for child, match in matches.items()
    ]


def _extract_teams(directory: Directory, context: ReaderContext) -> list[StudentFiles]:
    teams = {
        child: (match, members)
        for child in directory.subdirectories
        if (match := _TEAM_DIRECTORY.fullmatch(child.name))
        and len(members := _match_students(child)) == len(child.children)
    }
    member_ids = [member["id"] for _, members in teams.values() for member in members.values()]
    if not member_ids or len(set(member_ids)) < len(member_ids):
        return []
    if any(match["word"].casefold() != "team" for match, _ in teams.values()):
        # In another language, teams are several small directories in `ASSIGNMENT/SUBMISSIONS`.
        is_small = all(len(members) <= _MAX_TEAM_SIZE for _, members in teams.values())
        if len(teams) < 2 or not is_small or context.depth < _SUBMISSIONS_DEPTH:
            return []
    directory.remove_children(teams)
    owners = []
    for team, (match, members) in teams.items():
        identities = tuple(map(_create_identity, members.values()))
        member_names = ", ".join(str(identity.name) for identity in identities)
        student = f"{team.name} ({member_names})" if members else team.name
        files = [file for member in members for file in _list_uploads(member)]
        identity = Identity("ilias", team.name, match["id"], members=identities)
        owners.append(StudentFiles(student, team.path, identity, files))
    return owners


def _create_identity(match: re.Match[str]) -> Identity:
    name = f"{match['first_name']} {match['last_name']}"
    return Identity("ilias", name, match["id"], match["login"], prefix=match[0])


def _list_uploads(directory: Directory) -> list[SubmittedFile]:
    """Return the files in a student's `directory`, without the label that marks a late upload."""
    files = []
    for file in list_files(directory, ""):
        if match := _LATE_LABEL.match(file.name):
            file = file._replace(name=file.name[match.end() :], late_label=match[0], upload_index=1)
        files.append(file)
    return files


def _extract_texts(directory: Directory, store: FileStore) -> list[StudentFiles]:
    """Read the workbook of a text assignment, which is alone in its directory but for peer reviews."""
    match [child for child in directory.children if isinstance(child, Directory) or not child.ignore_reason]:
        case [SubmittedFile() as workbook] if workbook.name.lower().endswith(".xlsx"):
            rows = _read_workbook(workbook, store)
        case _:
            return []
    owners: dict[str, StudentFiles] = {}
    # A student's row is repeated for each peer review.
    for last_name, first_name, login, _, cell in rows:
        # ILIAS removes the tags from a cell and leaves the entities, but an edited workbook may have either.
        file = SubmittedFile((*workbook.path_segments, login), login)
        if re.search(r"</\w+>|<br", cell):
            file = attach_typed_html(file, cell)
        else:
            file = file._replace(typed_text=html.unescape(cell).replace("\xa0", " ") + "\n")
        identity = Identity("ilias", f"{first_name} {last_name}", login=login)
        owners.setdefault(login, StudentFiles(f"{identity.name} ({login})", file.path, identity, [file]))
    if owners:
        directory.remove_children([workbook])
    return list(owners.values())


def _read_workbook(file: SubmittedFile, store: FileStore) -> list[list[str]]:
    """Return the last name, first name, login, date and text of each row, or nothing for another workbook."""
    # The page imports this module, and its Python has neither lazy imports nor this library.
    import openpyxl

    try:
        with warnings.catch_warnings(action="ignore"):
            sheet = openpyxl.load_workbook(BytesIO(store.read_index_file(file)), read_only=True).worksheets[0]
            cells = sheet.iter_rows(
                min_row=2, max_row=limits.MAX_CLASS_FILES, max_col=_WORKBOOK_COLUMN_COUNT, values_only=True
            )
            # A row without a login, the third column, is not a submission.
            rows = [row for row in cells if row[2] is not None]
    except Exception:  # openpyxl has no common base class for its errors about damaged files.
        return []
    # In a text assignment's workbook, the fourth column is the submission time.
    if not all(isinstance(row[3], datetime) or re.search(r"\d{4}.*\d:\d\d", str(row[3])) for row in rows):
        return []
    return [["" if value is None else str(value) for value in row] for row in rows]
