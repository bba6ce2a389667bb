"""Writes output files, and refuses every output that would destroy one of the user's inputs or sources."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from tickwork.errors import UsageError
from tickwork.support.files.reader import StrPath, get_recorded_reads

type PathPredicate = Callable[[Path], bool]
# The device and inode numbers, which all links to a file and all spellings of its path share.
type FileIdentity = tuple[int, int]


@contextmanager
def translate_write_errors(path: StrPath) -> Iterator[None]:
    """Turn an `OSError` inside the block into a `UsageError` that names `path`."""
    try:
        yield
    except OSError as error:
        message = f"cannot write {path}: {error.strerror or error}"
        # Windows raises `PermissionError` while a program such as Excel has the file open.
        if isinstance(error, PermissionError):
            message += "; is it open in another program?"
        raise UsageError(message) from error


class OutputGuard:
    """Decides which existing files an output may replace.

    An input is never replaced. The inputs are `input_paths`, the files that `record_reads` has recorded, and
    the zip files that contain any of these. A file inside an input directory, or a file for which `is_source`
    is true, is replaced only by an output of the same format.
    """

    def __init__(self, input_paths: Iterable[StrPath] = (), is_source: PathPredicate | None = None) -> None:
        self._input_paths = [Path(path) for path in input_paths]
        self._is_source = is_source

    def check_output(self, path: StrPath, has_output_format: PathPredicate) -> None:
        """Raise `UsageError` unless `path` may be written.

        `has_output_format` tells whether an existing file has the format that is about to be written.
        """
        with translate_write_errors(path):
            reason = self._find_refusal_reason(Path(path), has_output_format)
        if reason:
            raise UsageError(f"writing {path} would overwrite {reason}; choose another name for the output")

    def write_output(self, path: StrPath, chunks: Iterable[bytes], has_output_format: PathPredicate) -> None:
        """Write `chunks` to `path`, if `check_output` allows it."""
        self.check_output(path, has_output_format)
        with translate_write_errors(path), Path(path).open("wb") as file:
            file.writelines(chunks)

    def _find_refusal_reason(self, path: Path, has_output_format: PathPredicate) -> str | None:
        """Describe the protected file that writing `path` would overwrite, or return None."""
        if not path.is_file():
            return None
        inputs = {_get_identity(input_path) for input_path in (*self._input_paths, *get_recorded_reads())}
        if _get_identity(path) in inputs:
            return "a file that this command reads"
        target = path.resolve()
        if has_output_format(target):
            return None
        if any(
            _get_identity(directory) in inputs for directory in {*path.absolute().parents, *target.parents}
        ):
            return "a file in a directory that this command reads"
        if self._is_source and self._is_source(target):
            return "a source file"
        return None


def _get_identity(path: Path) -> FileIdentity | None:
    """Return the identity of `path` or of the zip file that it leads into, or None if there is neither."""
    with suppress(OSError, ValueError):
        existing = path if path.exists() else next(filter(Path.is_file, path.parents), path)
        status = existing.stat()
        return status.st_dev, status.st_ino
    return None


def starts_with(path: Path, prefix: bytes) -> bool:
    """Return whether the content of the file at `path` starts with `prefix`."""
    with path.open("rb") as file:
        return file.read(len(prefix)) == prefix
