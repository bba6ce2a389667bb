"""Applies the platform readers to every directory of a tree."""

from tickwork.grading.submissions.model import Directory, StudentFiles
from tickwork.grading.submissions.platforms import blackboard, canvas, github, ilias, moodle, studip
from tickwork.grading.submissions.platforms.context import ReaderContext

# The layouts that are least likely to occur by accident come first.
_READERS = (
    studip.extract_students,
    moodle.extract_students,
    blackboard.extract_students,
    canvas.extract_students,
    github.extract_students,
    ilias.extract_students,
)


def extract_platform_students(directory: Directory, context: ReaderContext) -> list[StudentFiles]:
    """Remove every platform's students from the tree at `directory`, and return them."""
    owners = [owner for extract_students in _READERS for owner in extract_students(directory, context)]
    directory.is_platform_directory = bool(owners)
    subdirectories = directory.subdirectories
    context = context._replace(depth=context.depth + 1, is_root=context.is_root and len(subdirectories) == 1)
    for subdirectory in subdirectories:
        owners += extract_platform_students(subdirectory, context)
    directory.contains_platform_directory = bool(owners)
    return owners
