"""Reads a file with a size limit, detects its text encoding, and records which files were read.

`OutputGuard` uses the record, so that no output overwrites an input.
"""

__lazy_modules__ = ["tickwork.support.files.archives"]

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from os import PathLike
from pathlib import Path

from tickwork import limits
from tickwork.errors import UsageError
from tickwork.support.files.archives import read_member

StrPath = str | PathLike[str]

ELF_MAGIC = b"\x7fELF"

# The document formats that users save under a program's file name by mistake, by their magic bytes.
_FORMATS_BY_MAGIC_BYTES = {
    b"{\\rtf": "an RTF document",
    b"%PDF-": "a PDF",
    b"PK\x03\x04": "a Word document, or another zip file",
    b"\xd0\xcf\x11\xe0": "a Word document",
}
_TEXT_ENCODINGS = "utf_8", "utf_16", "cp1252"


class MissingFileError(UsageError):
    """The file that was to be read does not exist."""


# One set for each `record_reads` block that is active, the outermost first.
_recordings: ContextVar[tuple[set[Path], ...]] = ContextVar("recordings", default=())


@contextmanager
def record_reads(*, is_isolated: bool = False) -> Iterator[set[Path]]:
    """Yield a set that receives the absolute path of each file that is read inside the block.

    Enclosing blocks receive the paths too, unless `is_isolated` is true.
    """
    paths: set[Path] = set()
    token = _recordings.set((paths,) if is_isolated else (*_recordings.get(), paths))
    try:
        yield paths
    finally:
        _recordings.reset(token)


def record_read(path: StrPath) -> None:
    """Add `path` to the set of each active `record_reads` block."""
    for paths in _recordings.get():
        paths.add(Path(path).absolute())


def get_recorded_reads() -> set[Path]:
    """Return the paths that the active `record_reads` blocks have received."""
    return set().union(*_recordings.get())


def read_bytes(path: StrPath) -> bytes:
    """Return the content of `path`, which may lead into a zip file."""
    record_read(path)
    try:
        return check_file_size(_read_truncated(Path(path)), path)
    except OSError as error:
        error_class = MissingFileError if isinstance(error, FileNotFoundError) else UsageError
        raise error_class(f"cannot read {path}: {error.strerror}") from error
    except ValueError as error:  # The path has a NUL, or a character that the locale cannot encode.
        raise MissingFileError(f"cannot read {str(path)!a}: no file can have that name here") from error


def _read_truncated(path: Path) -> bytes:
    """Return the content of `path`, truncated to one byte more than `limits.MAX_FILE_BYTES`."""
    try:
        with path.open("rb") as file:
            return file.read(limits.MAX_FILE_BYTES + 1)
    except NotADirectoryError, FileNotFoundError:
        if (data := read_member(path)) is None:
            raise
        return data


def check_file_size(data: bytes, path: StrPath) -> bytes:
    """Return `data`, or raise `UsageError` for `path` if `data` exceeds `limits.MAX_FILE_BYTES`."""
    if len(data) > limits.MAX_FILE_BYTES:
        error = create_file_size_error(path)
        if data.startswith(ELF_MAGIC):
            raise UsageError(
                f"{error}; link it with `-s -Wl,--gc-sections`, or leave its large arrays uninitialized"
            )
        raise error
    return data


def require_text_encoding(data: bytes, path: StrPath) -> str:
    """Return the encoding of `data`, or raise `UsageError` for `path` if `data` is not plain text."""
    for magic_bytes, format_name in _FORMATS_BY_MAGIC_BYTES.items():
        if data.startswith(magic_bytes):
            raise UsageError(f"cannot read {path}: it is {format_name}; save it as plain text")
    # Windows-1252 leaves five bytes undefined, which a comment in another encoding may have. Latin-1 has all.
    encoding = detect_encoding(data, (*_TEXT_ENCODINGS, "latin_1"))
    if encoding is None or (encoding == "latin_1" and b"\0" in data):
        raise UsageError(f"cannot read {path}: it is not text in UTF-8, UTF-16 or Windows-1252")
    return encoding


def detect_encoding(data: bytes, encodings: Sequence[str] = _TEXT_ENCODINGS) -> str | None:
    """Return the first of `encodings` that `data` can have, or None if it can have none of them."""
    # The page's Python has no lazy imports, and this library would delay its start.
    import charset_normalizer

    # The default threshold is tuned for prose, and rejects a short program that prints "ÄÖÜ".
    matches = charset_normalizer.from_bytes(
        data, cp_isolation=list(encodings), threshold=100, preemptive_behaviour=False
    )
    # The library's ranking decodes a single "✓" as Windows-1252, so the order of `encodings` decides.
    return min((match.encoding for match in matches), key=encodings.index, default=None)


def create_file_size_error(name: StrPath) -> UsageError:
    """Return the error for the file `name`, which exceeds `limits.MAX_FILE_BYTES`."""
    return UsageError(f"{name} is larger than the limit of {limits.MAX_FILE_BYTES // limits.MIB} MiB")
