"""Reads Blackboard's "Assignment File Download", which has no directories.

Sheet 1_aroth_attempt_2027-01-04-10-00-00.txt       the receipt, with the name and any typed text
Sheet 1_aroth_attempt_2027-01-04-10-00-00_gcd.rm
"""

import re

from tickwork.errors import UsageError
from tickwork.grading.submissions.model import Directory, Identity, StudentFiles, SubmittedFile, list_files
from tickwork.grading.submissions.platforms.context import ReaderContext
from tickwork.grading.submissions.store import FileStore
from tickwork.grading.submissions.typed_text import attach_typed_html
from tickwork.support.files.reader import detect_encoding

# The word `attempt` is translated.
_ENTRY_NAME = re.compile(
    r"(?P<prefix>.+?_(?P<login>[^_]+))_[^\W\d_]+_(?P<time>\d{4}(?:-\d\d){5})(?:\.txt|_(?P<rest>.+))",
    re.DOTALL,
)
_NAME_LINE = re.compile(r"[^:\n]+: *(?P<name>.*?) *\((?P<login>[^()\n]+)\) *$", re.MULTILINE)
# A receipt has three sections, whose headings are translated: the typed text, the comments and the files.
_SECTION_HEADING = re.compile(r"\n\n[^\s<:][^\n<:]{0,40}: *(?=\n)")
_ENGLISH_COMMENTS_HEADING = "\n\nComments:\n"
# The field of a receipt without typed text is empty, or has one translated sentence, such as "There is no
# student submission text data for this assignment."
_PLACEHOLDER = re.compile(r"[^<\n]*[.\u3002]|")


def extract_students(directory: Directory, context: ReaderContext) -> list[StudentFiles]:
    """Remove the children of `directory` that are named as Blackboard attempts, and return their owners."""
    matches = {child: match for child in directory.children if (match := _ENTRY_NAME.fullmatch(child.name))}
    directory.remove_children(matches)
    owners: dict[str, StudentFiles] = {}
    for child, match in matches.items():
        identity = Identity("blackboard", login=match["login"], prefix=match["prefix"])
        owner = owners.setdefault(match["prefix"], StudentFiles(match["login"], child.path, identity))
        attempt_index = int(match["time"].replace("-", ""))
        for file in list_files(child, match["rest"]):
            if not match["rest"]:
                file = _read_receipt(file, context.store, owner, identity)
            owner.files.append(file._replace(attempt_index=attempt_index))
    return list(owners.values())


def _read_receipt(
    file: SubmittedFile, store: FileStore, owner: StudentFiles, identity: Identity
) -> SubmittedFile:
    """Return the receipt `file` with its typed text, and copy the student's name from it to `owner`."""
    try:
        content = store.read_file(file)
    except UsageError as error:
        return file._replace(ignore_reason=str(error))
    receipt = content.decode(detect_encoding(content) or "utf-8", errors="replace")
    receipt = receipt.removeprefix("\ufeff").replace("\r\n", "\n")
    if match := _NAME_LINE.match(receipt):
        owner.student = f"{match['name']} ({match['login']})"
        owner.identity = identity._replace(name=match["name"], login=match["login"])
    text = _get_submission_field(receipt)
    if _PLACEHOLDER.fullmatch(text):
        return file._replace(ignore_reason="it is a receipt without typed text")
    if re.search(r"</\w+>|<br", text):
        return attach_typed_html(file, text)
    return file._replace(typed_text=text + "\n")


def _get_submission_field(receipt: str) -> str:
    """Return the first section of `receipt`, which holds the typed text."""
    headings = list(_SECTION_HEADING.finditer(receipt))
    if not headings:
        return ""
    start = headings[0].end()
    # A label in the typed program looks like a heading too, so the end is searched from the back.
    end = receipt.rfind(_ENGLISH_COMMENTS_HEADING, start)
    if end < 0:
        end = headings[max(1, len(headings) - 2)].start() if len(headings) > 1 else len(receipt)
    return receipt[start:end].strip("\n")
