"""Defines the context that each platform reader receives with a directory."""

from typing import NamedTuple

from tickwork.grading.submissions.store import FileStore


class ReaderContext(NamedTuple):
    store: FileStore
    # The number of levels between the directory and the path that the user has named.
    depth: int = 0
    # Whether the directory wraps the whole download, and so is not one student's among others.
    is_root: bool = True
