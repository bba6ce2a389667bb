"""Lists and reads the files in directories and zip files. It unpacks nothing and follows no link."""

import os
import re
import unicodedata
from collections.abc import Collection, Sequence
from contextlib import ExitStack
from pathlib import Path

from tickwork import limits
from tickwork.errors import UsageError
from tickwork.grading.output_files import FEEDBACK_EXTENSION
from tickwork.grading.submissions.model import Candidate, Directory, IgnoredFile, Node, SubmittedFile
from tickwork.grading.submissions.names import has_machine_extension
from tickwork.support.files.archives import Archive, decode_legacy_name, is_archive
from tickwork.support.files.reader import StrPath

SYSTEM_FILE_REASON = "it is hidden, or belongs to the operating system"
EXCLUDED_FILE_REASON = "it belongs to the spec, or is a report"

_SYSTEM_FILE = re.compile(r"__MACOSX|__pycache__|Thumbs\.db|desktop\.ini|Icon\r|\._.*|~\$.*", re.IGNORECASE)
_SIZE_ERROR = (
    f"it is larger than the limit of {limits.MAX_SUBMISSION_BYTES // limits.MIB} MiB for a submission"
)


class _TreeBuilder:
    """Builds the tree below `root` from relative paths, each of which is a list of components."""

    def __init__(self, root: Directory) -> None:
        self._directories = {tuple[str, ...](): root}

    def add_directory(self, components: Sequence[str]) -> Directory:
        """Return the directory at `components`, and create it and its parents if they are missing."""
        # Deeper levels tell no students apart, and would overflow the stack of the recursive readers.
        key = tuple(components[: limits.MAX_DIRECTORY_DEPTH])
        if key not in self._directories:
            parent = self.add_directory(key[:-1])
            self._directories[key] = Directory(_decode_name(key[-1]), _join_path(parent.path, key[-1]))
            parent.children.append(self._directories[key])
        return self._directories[key]

    def add_node(self, components: Sequence[str], node: Node) -> None:
        """Add `node`, which is a file or a zip file, at `components`."""
        self.add_directory(components[:-1]).children.append(node)

    def sort_children(self) -> None:
        """Sort every directory, so that the order of the rows does not depend on the file system."""
        for directory in self._directories.values():
            directory.children.sort(key=lambda child: (child.name.casefold(), child.name))


class FileStore:
    """Lists and reads submitted files.

    It keeps the most recently read zip files open, because files are mostly read in listing order.
    """

    def __init__(self, excluded_paths: Collection[StrPath]) -> None:
        self._excluded_ids = {_get_file_id(Path(path)) for path in excluded_paths if Path(path).exists()}
        self._open_archives: dict[tuple[str, ...], Archive] = {}
        self._open_files = ExitStack()
        # The system files and excluded files, which the listings omit.
        self.omitted_files: list[IgnoredFile] = []

    def close(self) -> None:
        self._open_archives.clear()
        self._open_files.close()

    def list_path(self, path: Path) -> Node | None:
        """Return the tree at `path`, or None if it is not on the disk. `path` itself may be a link."""
        try:
            if path.is_dir():
                return self._list_directory(path)
            if not (path.exists() or path.is_symlink()):
                return None
            file = _describe_file(path)
        except OSError as error:
            raise UsageError(f"cannot read {path}: {error.strerror}") from error
        return (
            self._list_archive(file, is_class_archive=True)
            if is_archive(path.name) and path.is_file()
            else file
        )

    def read_file(self, file: SubmittedFile) -> bytes:
        """Return the content of `file`, or raise `UsageError`."""
        if file.read_error:
            raise UsageError(file.read_error)
        if file.typed_text is not None:
            return file.typed_text.encode(errors="replace")
        try:
            if len(file.path_segments) > 1:
                return self._open_archive(file.path_segments[:-1]).read_member(file.path_segments[-1])
            with Path(file.path).open("rb") as stream:
                return stream.read(limits.MAX_FILE_BYTES + 1)
        except OSError as error:
            raise UsageError(f"cannot read it: {error.strerror}") from error

    def read_candidate(self, candidate: Candidate) -> dict[str, bytes]:
        """Return the contents of the program and the includes of `candidate`, by path."""
        files = {candidate.file.path: candidate.file, **candidate.includes}
        return {path: self.read_file(file) for path, file in files.items()}

    def read_index_file(self, file: SubmittedFile) -> bytes:
        """Return the content of a platform's own `file`, which may be larger than a submission."""
        return self.read_file(file._replace(read_error="") if file.read_error == _SIZE_ERROR else file)

    def _list_directory(self, root_path: Path) -> Directory:
        root = Directory(_decode_name(root_path.resolve().name), root_path.as_posix())
        builder = _TreeBuilder(root)
        worklist = list(root_path.iterdir())
        file_count = 0
        while worklist:
            path = worklist.pop()
            components = path.relative_to(root_path).parts
            try:
                if reason := self._get_omission_reason(path):
                    self.omitted_files.append(IgnoredFile(path.as_posix(), reason))
                    parent = builder.add_directory(components[:-1])
                    parent.is_git_repository |= path.name == ".git"
                    parent.has_feedback_files |= path.name.endswith(FEEDBACK_EXTENSION)
                elif path.is_dir(follow_symlinks=False):
                    worklist += path.iterdir()
                    builder.add_directory(components)
                else:
                    builder.add_node(components, self._list_file(path))
            except OSError as error:
                builder.add_node(components, _create_file(path, str(error.strerror)))
            file_count += 1
            if file_count > limits.MAX_CLASS_FILES:
                raise UsageError(
                    f"{root_path} has more than {limits.MAX_CLASS_FILES:,} files; is it the right directory?"
                )
        builder.sort_children()
        return root

    def _get_omission_reason(self, path: Path) -> str | None:
        if _is_system_file(path.name, path.is_dir()):
            return SYSTEM_FILE_REASON
        if path.name.endswith(FEEDBACK_EXTENSION):
            return EXCLUDED_FILE_REASON
        if not path.is_symlink() and _get_file_id(path) in self._excluded_ids:
            return EXCLUDED_FILE_REASON
        return None

    def _list_file(self, path: Path) -> Node:
        if path.is_symlink():
            return _create_file(path, "it is a link, which could lead to another student's file")
        file = _describe_file(path)
        return self._list_archive(file) if is_archive(path.name) and not file.read_error else file

    def _list_archive(self, file: SubmittedFile, is_class_archive: bool = False) -> Node:
        """Return the tree in the zip file `file`, or `file` with a `read_error`.

        `is_class_archive` is true for a zip file that the user has named, which may hold a zip file for each
        student. Nested zip files are opened only in that case.
        """
        try:
            archive = self._open_archive(file.path_segments)
        except OSError as error:
            return file._replace(read_error=str(error.strerror))
        max_file_count = limits.MAX_CLASS_FILES if is_class_archive else limits.MAX_STUDENT_FILES
        if len(archive.members) > max_file_count:
            return file._replace(read_error=f"it has more than {max_file_count:,} files")
        root = Directory(file.name, file.path)
        builder = _TreeBuilder(root)
        omitted_paths: dict[str, None] = {}
        for name in (*archive.directory_names, *archive.members):
            components = name.split("/")
            is_directory = name not in archive.members
            index = _find_system_component(components, is_directory)
            if index is not None:
                omitted_paths["/".join([file.path, *components[: index + 1]])] = None
                builder.add_directory(components[:index]).is_git_repository |= components[index] == ".git"
            elif is_directory:
                builder.add_directory(components)
            else:
                member = SubmittedFile((*file.path_segments, name), components[-1])
                size = archive.members[name].file_size
                builder.add_node(components, self._list_member(member, size, is_class_archive))
        self.omitted_files += [IgnoredFile(path, SYSTEM_FILE_REASON) for path in omitted_paths]
        builder.sort_children()
        return root if root.children else file._replace(read_error="the zip file is empty")

    def _list_member(self, member: SubmittedFile, size: int, is_in_class_archive: bool) -> Node:
        if not is_archive(member.name):
            return member._replace(read_error=_SIZE_ERROR) if size > limits.MAX_SUBMISSION_BYTES else member
        if is_in_class_archive:
            return self._list_archive(member)
        return member._replace(read_error="it is a zip file inside a student's zip file")

    def _open_archive(self, path_segments: tuple[str, ...]) -> Archive:
        """Return the zip file at `path_segments`. One outer and one nested zip file are kept open."""
        if path_segments not in self._open_archives:
            if len(path_segments) == 1:
                self.close()
                stream = self._open_files.enter_context(Path(path_segments[0]).open("rb"))  # noqa: SIM115
                self._open_archives[path_segments] = Archive(stream)
            else:
                outer = self._open_archive(path_segments[:1])
                self._open_archives = {
                    path_segments[:1]: outer,
                    path_segments: outer.open_nested_archive(path_segments[1]),
                }
        return self._open_archives[path_segments]


def _create_file(path: Path, read_error: str = "") -> SubmittedFile:
    return SubmittedFile((path.as_posix(),), _decode_name(path.name), read_error)


def _describe_file(path: Path) -> SubmittedFile:
    """Return the file at `path`, with a `read_error` if it is not a regular file or is too large."""
    if not path.is_file():
        return _create_file(path, "it is not a regular file")
    if path.stat().st_size > limits.MAX_SUBMISSION_BYTES and not is_archive(path.name):
        return _create_file(path, _SIZE_ERROR)
    return _create_file(path)


def _decode_name(name: str) -> str:
    """Return `name` in NFC. Surrogates stand for bytes that `unzip` has copied from a Windows zip file."""
    if re.search("[\udc80-\udcff]", name):
        name = decode_legacy_name(os.fsencode(name))
    return unicodedata.normalize("NFC", name)


def _join_path(parent: str, name: str) -> str:
    return name if parent == "." else f"{parent}/{name}"


def _find_system_component(components: list[str], is_directory: bool) -> int | None:
    for index, component in enumerate(components):
        if _is_system_file(component, is_directory or index < len(components) - 1):
            return index
    return None


def _is_system_file(name: str, is_directory: bool) -> bool:
    # A program such as `.rm` is not hidden. The prefix makes its name count as an extension.
    is_hidden = name.startswith(".") and (is_directory or not has_machine_extension(f"_{name}"))
    return is_hidden or _SYSTEM_FILE.fullmatch(name) is not None


def _get_file_id(path: Path) -> object:
    """Return a value that all names of a file share. Some file systems have no inode numbers."""
    status = path.stat()
    return (status.st_dev, status.st_ino) if status.st_ino else path.resolve()
