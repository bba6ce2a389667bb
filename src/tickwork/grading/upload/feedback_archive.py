"""Builds the zip file of feedback that Moodle or Canvas distributes to the students."""

import io
import zipfile
from collections.abc import Iterable

from tickwork.grading.output_files import ARCHIVE_COMMENT
from tickwork.grading.submissions.model import Identity


def get_feedback_name(identity: Identity | None) -> str | None:
    """Return the member name by which the platform finds `identity`, or None if it cannot be reached."""
    if not (identity and identity.id and identity.prefix):
        return None
    if identity.platform == "moodle":
        # Moodle ignores the name, which must have no underscore and must not look like a hidden file.
        name = "".join(
            character for character in identity.name or "" if character.isalnum() or character == " "
        )
        return f"{name.strip() or 'Student'}_{identity.id}_assignsubmission_file_feedback.txt"
    # Canvas needs the ids of the user and of a file, which a text entry does not have.
    *_, user_id, file_id = "", *identity.prefix.split("_")
    is_reachable = identity.platform == "canvas" and user_id == identity.id and file_id.isdigit()
    return f"{identity.prefix}_feedback.txt" if is_reachable else None


def create_archive(members: Iterable[tuple[str | zipfile.ZipInfo, str | bytes]]) -> bytes:
    """Return a zip file with the name and the content of each of `members`."""
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.comment = ARCHIVE_COMMENT
        for name, content in members:
            archive.writestr(
                name, content.encode(errors="backslashreplace") if isinstance(content, str) else content
            )
    return file.getvalue()
