"""The files of a download, their owners, and the submissions that are selected from them."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from tickwork.grading.results import Verdict


class SubmittedFile(NamedTuple):
    """A file on the disk or in a zip file, or a text that a student has typed into a platform."""

    # The path on the disk, followed by the member name in each enclosing zip file.
    path_segments: tuple[str, ...]
    # In a `Directory`: the base name. In `StudentFiles`: the relative path without the platform's prefix.
    name: str
    # Why the file cannot be read, if that is known from the listing.
    read_error: str = ""
    # Why the file is never graded, if that is known from its name.
    ignore_reason: str = ""
    # What the student typed into the platform's editor. It replaces the file's content.
    typed_text: str | None = None
    # The prefix that was removed from `name` because it looks like ILIAS's label for a late upload. The
    # student may have written it, so it still takes part in matching the spec's `file`.
    late_label: str = ""
    # Orders the uploads of one file name, and is larger for a later upload.
    upload_index: int = 0
    # Orders the attempts, on a platform that keeps whole attempts apart.
    attempt_index: int = 0
    # The lines of `typed_text` that are inside `<pre>` elements.
    code_block_text: str = ""

    @property
    def path(self) -> str:
        return "/".join(self.path_segments)


@dataclass(eq=False)
class Directory:
    """A directory or a zip file."""

    name: str
    path: str
    children: list[Node] = field(default_factory=list)
    is_git_repository: bool = False
    # Whether an earlier grading has written feedback files into it. `children` omits them.
    has_feedback_files: bool = False
    # Whether a platform reader has removed students from this directory.
    is_platform_directory: bool = False
    # Whether that is true of this directory or of any directory below it.
    contains_platform_directory: bool = False

    @property
    def files(self) -> list[SubmittedFile]:
        return [child for child in self.children if isinstance(child, SubmittedFile)]

    @property
    def subdirectories(self) -> list[Directory]:
        return [child for child in self.children if isinstance(child, Directory)]

    def remove_children(self, nodes: Collection[Node]) -> None:
        """Remove `nodes` from `children`."""
        removed = set(nodes)
        self.children = [child for child in self.children if child not in removed]


type Node = Directory | SubmittedFile


def list_files(node: Node, name: str | None = None) -> Iterator[SubmittedFile]:
    """Yield the files in `node`, each named by a relative path that starts with `name` or the node's name."""
    name = node.name if name is None else name
    if isinstance(node, SubmittedFile):
        yield node._replace(name=name or node.name)
        return
    for child in node.children:
        yield from list_files(child, f"{name}/{child.name}" if name else child.name)


class Identity(NamedTuple):
    """The identifiers of a student or a group on a platform. A field that the download lacks is None."""

    platform: str
    name: str | None = None
    id: str | None = None
    login: str | None = None
    # The start of a name in the download, by which the platform assigns an uploaded feedback file.
    prefix: str | None = None
    members: tuple[Identity, ...] = ()

    def to_json(self) -> dict[str, Any]:
        """Return the fields as a JSON object."""
        return self._asdict() | {"members": [member.to_json() for member in self.members]}


@dataclass
class StudentFiles:
    """Everything that one student or group has submitted."""

    student: str
    # Stands for the submission if there are no files.
    path: str
    identity: Identity | None = None
    files: list[SubmittedFile] = field(default_factory=list)
    # Whether the platform renames a second `gcd.rm` to `gcd-1.rm`. Elsewhere that may be another exercise.
    has_hyphen_suffixes: bool = False


class IgnoredFile(NamedTuple):
    path: str
    reason: str


def ignore_files(files: Iterable[SubmittedFile], reason: str) -> list[IgnoredFile]:
    """Return `files` as ignored for their own `ignore_reason`, or else for `reason`."""
    return [IgnoredFile(file.path, file.ignore_reason or reason) for file in files]


class Candidate(NamedTuple):
    """A program, and the files that it may read, by the paths under which it requests them."""

    file: SubmittedFile
    includes: Mapping[str, SubmittedFile] = {}
    # The paths in `includes` of the files that are linked with the program, and not included by it.
    linked_paths: tuple[str, ...] = ()

    @property
    def is_runnable_by_path(self) -> bool:
        """Whether `tickwork run` on the file's path reads the same source as the grader."""
        return self.file.typed_text is None and all(path == file.path for path, file in self.includes.items())


class Submission(NamedTuple):
    """One row of the report. Of several `candidates`, the one with the highest score counts."""

    student: str
    identity: Identity | None
    path: str
    candidates: tuple[Candidate, ...]
    ignored_files: tuple[IgnoredFile, ...] = ()
    # If there are no candidates: the reason, and the status of the row.
    problem: str = ""
    status: Verdict = Verdict.UNREADABLE
