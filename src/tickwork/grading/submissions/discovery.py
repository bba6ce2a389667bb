"""Finds the submissions in the paths that the user names: one for each student.

A named file is a file that the user has passed directly. An inner path names something inside a zip file or
an ILIAS workbook, and so does not exist on the disk.
"""

import posixpath
import re
from collections.abc import Collection, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

from tickwork.errors import UsageError
from tickwork.grading.spec import Spec
from tickwork.grading.specs.inputs import zero_missing_inputs
from tickwork.grading.specs.validation import validate_spec
from tickwork.grading.specs.values import prefix_errors
from tickwork.grading.submissions.classifier import AssemblyProbe, FileClassifier, is_backup
from tickwork.grading.submissions.inference import infer_machine, refuse_other_machine
from tickwork.grading.submissions.model import (
    Candidate,
    Directory,
    IgnoredFile,
    Node,
    StudentFiles,
    Submission,
    SubmittedFile,
    list_files,
)
from tickwork.grading.submissions.names import get_extension, get_stem
from tickwork.grading.submissions.platforms.context import ReaderContext
from tickwork.grading.submissions.platforms.plain import PlainReader
from tickwork.grading.submissions.platforms.registry import extract_platform_students
from tickwork.grading.submissions.selection import ProgramSelector, is_companion
from tickwork.grading.submissions.store import EXCLUDED_FILE_REASON, FileStore
from tickwork.support.files.archives import is_archive
from tickwork.support.files.reader import StrPath
from tickwork.syntax.diagnostics import quote

_CASE_TABLE = re.compile(rb"""^\s*(\[\[\s*["']?case["']?\s*\]\]|case\s*=)""", re.MULTILINE)


class Discovery(NamedTuple):
    """The submissions that were found, and what to tell the lecturer about the other files."""

    # The spec, completed with the inferred machine if it named none.
    spec: Spec
    submissions: list[Submission]
    # The ignored files that belong to no student.
    unowned_files: list[IgnoredFile]
    warnings: list[str]


def discover_submissions(
    spec: Spec,
    paths: Sequence[StrPath],
    store: FileStore,
    probe: AssemblyProbe,
    chosen_files: Mapping[str, str] = {},
) -> Discovery:
    """Return the submissions in `paths`. `probe` assembles the files whose names are ambiguous.

    `chosen_files` has the name of the file to grade for some students.
    """
    finder = _SubmissionFinder(spec, store, probe, chosen_files)
    return finder.discover_submissions(list(dict.fromkeys(map(Path, paths))))


def create_store(spec: Spec, excluded_paths: Collection[StrPath] = ()) -> FileStore:
    """Return a store whose listings omit `excluded_paths`, `spec` and its files."""
    return FileStore([spec.name, *spec.dependency_paths, *excluded_paths])


class _SubmissionFinder:
    """Lists the paths, assigns their files to students, and selects each student's program."""

    def __init__(
        self, spec: Spec, store: FileStore, probe: AssemblyProbe, chosen_files: Mapping[str, str]
    ) -> None:
        self._chosen_files = chosen_files
        self._store = store
        self._probe = probe
        self._classifier = FileClassifier(spec, store, probe)
        self._list_download = cache(self._list_download_uncached)
        self._read_download = cache(self._read_download_uncached)
        self._warnings: list[str] = []

    def discover_submissions(self, paths: list[Path]) -> Discovery:
        """Return the submissions in `paths`. A single named file is graded whatever its name is."""
        is_only_path = len(paths) == 1
        roots, inner_paths = self._list_paths(paths)
        omitted_files = sorted(self._store.omitted_files)
        named_files: list[SubmittedFile] = []
        if is_only_path:
            named_files = [self._read_named_file(file) for root in roots for file in root.files]
            roots = [directory for root in roots for directory in root.subdirectories]
        context = ReaderContext(self._store)
        platform_owners = [owner for root in roots for owner in extract_platform_students(root, context)]

        is_inferred = self._classifier.spec.machine is None
        if is_inferred:
            voters = [*platform_owners, *self._read_plain_directories(roots).owners]
            voters += [StudentFiles(file.name, file.path, files=[file]) for file in named_files]
            voters += [owner for path in inner_paths for owner in self._find_inner_owners(path)]
            self._infer_machine(voters)

        reader = self._read_plain_directories(roots)
        submissions = [self._select_named_file(file) for file in named_files]
        submissions += [submission for path in inner_paths for submission in self._select_inner_path(path)]
        submissions += map(self._select_program, platform_owners)
        named_paths = set() if is_only_path else {file.path for root in roots for file in root.files}
        submissions += [
            self._add_includes(self._select_program(owner), named_paths) for owner in reader.owners
        ]
        if is_inferred:
            submissions = [refuse_other_machine(submission, self._classifier) for submission in submissions]
        submissions_by_path = {submission.path: submission for submission in submissions}
        return Discovery(
            self._classifier.spec,
            _disambiguate_students(submissions_by_path.values()),
            [*reader.unowned_files, *omitted_files],
            self._warnings,
        )

    def _list_paths(self, paths: list[Path]) -> tuple[list[Directory], list[Path]]:
        """Return a `Directory` for each parent directory of `paths`, and the inner paths.

        Each `Directory` has only the children that are in `paths`, so `class/*` is read like `class`.
        """
        roots_by_parent: dict[Path, Directory] = {}
        inner_paths = []
        for path in paths:
            node = self._store.list_path(path)
            if node is None:
                inner_paths.append(path)
            elif self._is_spec(node, self._classifier.spec):
                self._store.omitted_files.append(IgnoredFile(node.path, EXCLUDED_FILE_REASON))
            else:
                root = Directory(path.parent.resolve().name, path.parent.as_posix())
                roots_by_parent.setdefault(path.parent, root).children.append(node)
        return list(roots_by_parent.values()), inner_paths

    def _add_includes(self, submission: Submission, named_paths: set[str]) -> Submission:
        """Let the programs in `named_paths` include files that the user has not named."""
        candidates = [
            self._create_named_candidate(candidate.file, is_only_path=False)
            if candidate.file.path in named_paths and not candidate.includes
            else candidate
            for candidate in submission.candidates
        ]
        return submission._replace(candidates=tuple(candidates))

    def _is_spec(self, node: Node, spec: Spec) -> bool:
        """Return whether `node` is the file of `spec`, and raise `UsageError` if it is another spec."""
        if isinstance(node, Directory):
            return False
        if Path(node.path).resolve() == Path(spec.name).resolve():
            return True
        if get_extension(node.name) == ".toml" and _CASE_TABLE.search(
            self._classifier.read_content(node) or b""
        ):
            raise UsageError(f"{node.path} is a second spec; run the command once for each spec")
        return False

    def _infer_machine(self, voters: list[StudentFiles]) -> None:
        """Complete the spec with the machine that most of `voters` have submitted a program for."""
        spec = self._classifier.spec

        @cache
        def find_spec_error(machine: str) -> UsageError | None:
            try:
                with prefix_errors(spec.name):
                    validate_spec(spec, machine)
            except UsageError as error:
                return error
            return None

        machine = infer_machine(voters, self._classifier, find_spec_error)
        spec = spec._replace(machine=machine, cases=zero_missing_inputs(spec.cases, machine))
        self._classifier = FileClassifier(spec, self._store, self._probe)
        self._read_download.cache_clear()

    def _read_plain_directories(self, roots: list[Directory]) -> PlainReader:
        reader = PlainReader(self._classifier)
        for root in roots:
            reader.read_class(root)
        return reader

    def _select_program(self, owner: StudentFiles) -> Submission:
        return ProgramSelector(owner, self._classifier).create_submission(
            self._chosen_files.get(owner.student)
        )

    def _list_download_uncached(self, path: Path) -> tuple[Directory, list[StudentFiles]]:
        """Return the tree at `path` without the students of a platform, and those students."""
        root = self._store.list_path(path)
        if not isinstance(root, Directory):
            return Directory("", ""), []
        return root, extract_platform_students(root, ReaderContext(self._store))

    def _read_download_uncached(self, path: Path) -> list[StudentFiles]:
        root, platform_owners = self._list_download(path)
        return [*platform_owners, *self._read_plain_directories([root]).owners]

    def _find_inner_owners(self, path: Path) -> list[StudentFiles]:
        """Return the owners of the files at `path`, which leads into a zip file or an ILIAS workbook."""
        container = next((parent for parent in path.parents if parent.is_file()), None)
        owners = []
        if container:
            owners = self._read_download(container if is_archive(container.name) else container.parent)
        owners = [owner for owner in owners if _has_path_inside(owner, path)]
        if not owners:
            raise UsageError(f"cannot find {path}")
        return owners

    def _select_inner_path(self, path: Path) -> list[Submission]:
        submissions = []
        for owner in self._find_inner_owners(path):
            file = next((file for file in owner.files if Path(file.path) == path), None)
            submissions.append(self._select_file(file, owner) if file else self._select_program(owner))
        return submissions

    def _read_named_file(self, file: SubmittedFile) -> SubmittedFile:
        """Return `file` with its typed text, if its name or the name of its directory is a platform's."""
        parent = Directory(Path(file.path).absolute().parent.name, posixpath.dirname(file.path), [file])
        owners = extract_platform_students(Directory("", "", [parent]), ReaderContext(self._store))
        return next((text for owner in owners for text in owner.files if text.typed_text is not None), file)

    def _select_named_file(self, file: SubmittedFile) -> Submission:
        """Return the submission for `file`, and warn if the file would not be selected in a class."""
        if not self._classifier.matches_pattern(file):
            pattern = quote(str(self._classifier.spec.file))
            self._add_name_warning(file, f"its name does not match the spec's `file`, which is {pattern}")
        elif is_backup(file) or (
            file.name.startswith(".") and not self._classifier.has_program_extension(file)
        ):
            self._add_name_warning(file, "its name is that of a backup or a hidden file")
        candidate = self._create_named_candidate(file, is_only_path=True)
        return Submission(get_stem(file.name), None, file.path, (candidate,))

    def _create_named_candidate(self, file: SubmittedFile, is_only_path: bool) -> Candidate:
        owner = self._find_includable_files(file, is_only_path)
        owned_file = next(owned for owned in owner.files if Path(owned.path) == Path(file.path))
        return ProgramSelector(owner, self._classifier).create_candidate(owned_file)

    def _add_name_warning(self, file: SubmittedFile, reason: str) -> None:
        self._warnings.append(f"warning: in a class, {file.path} would get no points: {reason}; rename it")

    def _find_includable_files(self, file: SubmittedFile, is_only_path: bool) -> StudentFiles:
        """Return `file` and the files that it may include, which its directory determines as in a class."""
        path = Path(file.path)
        default_owner = StudentFiles(file.name, file.path, files=[file])
        requested_paths = self._classifier.list_requested_paths(file, file.path)
        companions = [Path(requested) for requested in requested_paths if is_companion(file, requested)]
        linkage = self._classifier.get_linkage(file)
        needs_other_files = len(companions) < len(requested_paths) or bool(linkage and linkage.imports)
        if not needs_other_files and all(map(Path.is_file, companions)):
            # This avoids listing the directory, which may be the user's home directory.
            default_owner.files += [
                SubmittedFile((companion.as_posix(),), companion.name)
                for companion in companions
                if not companion.is_symlink()
            ]
            return default_owner
        root, _ = self._list_download(path.parent)
        if is_only_path and not PlainReader(self._classifier).is_group(root):
            owners = [StudentFiles(file.name, file.path, files=[*list_files(root, "")])]
        else:
            owners = self._read_download(path.parent)
        return next(
            (owner for owner in owners if any(Path(owned.path) == path for owned in owner.files)),
            default_owner,
        )

    def _select_file(self, file: SubmittedFile, owner: StudentFiles) -> Submission:
        candidate = ProgramSelector(owner, self._classifier).create_candidate(file)
        return Submission(owner.student, owner.identity, file.path, (candidate,))


def _has_path_inside(owner: StudentFiles, parent: Path) -> bool:
    return any(
        Path(path).is_relative_to(parent) for path in (owner.path, *(file.path for file in owner.files))
    )


def _disambiguate_students(submissions: Collection[Submission]) -> list[Submission]:
    """Rename students who share a name after their paths, from the first component in which those differ."""
    paths_by_student: dict[str, list[str]] = {}
    for submission in submissions:
        paths_by_student.setdefault(submission.student, []).append(submission.path)
    renamed = []
    for submission in submissions:
        paths = paths_by_student[submission.student]
        if len(paths) > 1:
            columns = zip(*(path.split("/") for path in paths), strict=False)
            index = next((index for index, column in enumerate(columns) if len(set(column)) > 1), 0)
            submission = submission._replace(student="/".join(submission.path.split("/")[index:]))
        renamed.append(submission)
    return renamed
