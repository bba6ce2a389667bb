"""Prepares one named file for grading in this process, exactly as `tickwork grade SPEC FILE` does."""

from collections.abc import Collection
from contextlib import closing
from typing import NamedTuple

from tickwork.errors import UsageError
from tickwork.grading.spec import Spec
from tickwork.grading.submissions.classifier import probe_assembly
from tickwork.grading.submissions.discovery import create_store, discover_submissions
from tickwork.support.files.reader import StrPath


class PreparedSubmission(NamedTuple):
    """The arguments of `Attempt`, and the warnings for the student."""

    # The spec, completed with the inferred machine if it named none.
    spec: Spec
    path: str
    files: dict[str, bytes]
    warnings: list[str]


def prepare_submission(
    spec: Spec, path: StrPath, excluded_paths: Collection[StrPath] = ()
) -> PreparedSubmission:
    """Read the program at `path` and the files that it may include, or raise `UsageError`.

    The files at `excluded_paths` are treated as absent.
    """
    with closing(create_store(spec, excluded_paths)) as store:
        discovery = discover_submissions(spec, [path], store, probe_assembly)
        candidates = [
            candidate for submission in discovery.submissions for candidate in submission.candidates
        ]
        if len(candidates) != 1:
            raise UsageError(f"{path} is not a single program")
        files = store.read_candidate(candidates[0])
    return PreparedSubmission(discovery.spec, candidates[0].file.path, files, discovery.warnings)
