"""Lists the irregularities that a lecturer should check before publishing the scores."""

from collections import Counter

from tickwork.grading.results import Verdict
from tickwork.grading.submissions.discovery import Discovery
from tickwork.grading.submissions.model import IgnoredFile
from tickwork.grading.submissions.store import EXCLUDED_FILE_REASON, SYSTEM_FILE_REASON
from tickwork.support.integers import format_quantity
from tickwork.syntax.render import mask_control_characters

_MAX_LISTED_NAMES = 5


def list_remarks(
    discovery: Discovery, ignored_files: list[IgnoredFile], stale_feedback_names: list[str]
) -> list[str]:
    """Return one line for each kind of irregularity in `discovery`, `ignored_files` or the feedback files."""
    submissions = discovery.submissions
    ignored_paths = [
        file.path for file in ignored_files if file.reason not in (SYSTEM_FILE_REASON, EXCLUDED_FILE_REASON)
    ]
    names_by_heading = {
        f"Ignored {format_quantity(len(ignored_paths), 'file')} (-v gives the reasons)": ignored_paths,
        "Several programs, of which the highest score counts; `file` in the spec selects one": [
            submission.student for submission in submissions if len(submission.candidates) > 1
        ],
        f"The spec names no machine, so {discovery.spec.machine} was inferred; refused for another machine": [
            submission.student for submission in submissions if submission.status is Verdict.REFUSED
        ],
        "Directories that were read as several students": _find_unexpected_groups(discovery),
        "Feedback that is left from an earlier run": stale_feedback_names,
    }
    lines = [f"{heading}: {abbreviate_names(names)}" for heading, names in names_by_heading.items() if names]
    return [*map(mask_control_characters, discovery.warnings), *lines]


def _find_unexpected_groups(discovery: Discovery) -> list[str]:
    """Return the directories with several rows, unless all students are in such tutorial groups."""
    row_counts = Counter(submission.student.rpartition("/")[0] for submission in discovery.submissions)
    if not row_counts[""]:
        return []
    return [directory for directory, row_count in row_counts.items() if directory and row_count > 1]


def abbreviate_names(names: list[str]) -> str:
    """Return the first few of `names`, and the number of the others."""
    text = mask_control_characters(", ".join(names[:_MAX_LISTED_NAMES]))
    omitted_count = len(names) - _MAX_LISTED_NAMES
    return f"{text} and {omitted_count:,} more" if omitted_count > 0 else text
