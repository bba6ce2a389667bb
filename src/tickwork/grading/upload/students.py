"""What a platform receives for one student or group."""

import re
import unicodedata
from typing import NamedTuple

from tickwork.grading.submissions.model import Identity


class StudentScore(NamedTuple):
    """One row of a report. `points` is None if the submission has no score."""

    student: str
    identity: Identity | None
    points: float | None
    possible: float


def get_name_key(name: str) -> tuple[str, ...]:
    """Return a key for `name` that ignores letter case, punctuation and the order of its words."""
    text = re.sub("['\u2019\"]", "", unicodedata.normalize("NFKC", name).casefold())
    return tuple(sorted(re.findall(r"[^\W_]+", text)))
