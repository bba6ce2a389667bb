"""The files that `tickwork serve` was given. The page can access these, and no others.

They are the files with a known extension, and those that a program in the page has created. A hidden manifest
lists the latter, which are stored byte for byte.
"""

import json
import os
from collections.abc import Iterator
from hashlib import sha256
from itertools import islice
from pathlib import Path, PurePosixPath
from threading import Lock

from tickwork import limits
from tickwork.errors import UsageError
from tickwork.machines import EXECUTABLE_EXTENSION
from tickwork.support.files.in_place import TextFile, replace_content
from tickwork.support.files.reader import ELF_MAGIC, read_bytes
from tickwork.support.files.writer import translate_write_errors
from tickwork.syntax.source import Source
from tickwork.web.catalogue import get_text_extensions
from tickwork.web.content import decode_content, encode_content, is_binary

MANIFEST_NAME = ".tickwork-outputs.json"
_MANIFEST_VERSION = 1
_ENCODING_NAMES = {"cp1252": "Windows-1252", "utf_16_le": "UTF-16", "utf_16_be": "UTF-16"}


class VersionMismatchError(UsageError):
    """The file on disk is not the version that the page last read."""


class EncodingError(UsageError):
    """The file's encoding cannot represent the new text."""


class ServedDirectory:
    """The directory or the single file at `path`.

    `id` identifies it in requests and in the browser's storage without revealing the path. `legacy_id` is
    what earlier versions used, and differs if `path` leads through a symbolic link.
    """

    def __init__(self, path: Path) -> None:
        if not path.exists():
            raise UsageError(f"cannot open {path}: there is no such file or directory")
        # A single file keeps its name, even if it is a symbolic link.
        absolute_path = Path(os.path.abspath(path))  # noqa: PTH100
        self.name = absolute_path.name or str(absolute_path)
        self.is_one_file = not path.is_dir()
        self._root = path.resolve()
        self.id = _hash_path(self._root)
        self.legacy_id = _hash_path(absolute_path)
        self._extensions = (*get_text_extensions(), EXECUTABLE_EXTENSION)
        self._write_lock = Lock()
        self._output_names = frozenset[str]() if self.is_one_file else self._read_manifest()
        if self.is_one_file:
            self.read_file(self.name)
        elif any(islice(self._list_names(), limits.MAX_SERVED_FILES, None)):
            raise UsageError(
                f"{path} has more than {limits.MAX_SERVED_FILES:,} programs and data files; "
                f"serve a part of it"
            )

    def get_stamps(self) -> dict[str, str]:
        """Return each file's stamp: a string from its metadata that changes whenever the file does."""
        stamps = {}
        for name in islice(self._list_names(), limits.MAX_SERVED_FILES):
            try:
                status = self._resolve_name(name).stat()
            except OSError, UsageError:
                continue
            stamps[name] = f"{status.st_mtime_ns}-{status.st_size}-{status.st_ino}"
        return stamps

    def read_file(self, name: str) -> tuple[str, str]:
        """Return the content of the file `name`, and the version that `write_file` needs to replace it."""
        data = read_bytes(self._resolve_name(name))
        is_verbatim = (
            name in self._output_names
            or data.startswith(ELF_MAGIC)
            or name.lower().endswith(EXECUTABLE_EXTENSION)
        )
        content = encode_content(data) if is_verbatim else Source.decode(data, name).text
        return content, _compute_version(data)

    def write_file(
        self,
        name: str,
        content: str,
        version: str | None,
        *,
        converts_to_utf8: bool = False,
        is_program_output: bool = False,
    ) -> str:
        """Replace `version` of the file `name` by `content`, and return the new version.

        If `version` is None, the file must be new, and with `is_program_output` it may have any extension.
        A text file keeps its line endings and, unless `converts_to_utf8` is set, its encoding.
        """
        with self._write_lock:
            path = self._resolve_name(name, accepts_new_file=is_program_output)
            old_data = read_bytes(path) if os.path.lexists(path) else None
            if version != (None if old_data is None else _compute_version(old_data)):
                raise VersionMismatchError(f"{name} has changed on disk")
            is_verbatim = not self.is_one_file and (
                name in self._output_names or is_binary(content) or not self._is_listed(name)
            )
            if old_data is None or is_verbatim:
                data = decode_content(content)
            else:
                data = _encode_text(TextFile.from_bytes(old_data, name), content, converts_to_utf8)
            if is_verbatim:
                self._register_output(name)
            if old_data is None:
                _create_file(path, data)
            else:
                replace_content(path, old_data, data)
            return _compute_version(data)

    def _list_names(self) -> Iterator[str]:
        if self.is_one_file:
            yield self.name
            return
        for parent, directory_names, file_names in os.walk(self._root):
            directory_names[:] = sorted(name for name in directory_names if not _is_hidden(name))
            prefix = Path(parent).relative_to(self._root).as_posix() + "/"
            names = (prefix.removeprefix("./") + file_name for file_name in sorted(file_names))
            yield from filter(self._is_listed, names)

    def _is_listed(self, name: str) -> bool:
        return name.lower().endswith(self._extensions) or name in self._output_names

    def _resolve_name(self, name: str, accepts_new_file: bool = False) -> Path:
        """Return the path of the served file `name`, or with `accepts_new_file` of a missing file."""
        if self.is_one_file:
            if name == self.name:
                return self._root
        elif name.isprintable() and not any(map(_is_hidden, PurePosixPath(name.replace("\\", "/")).parts)):
            path = Path(os.path.realpath(self._root / name))
            is_missing = not os.path.lexists(path)
            is_regular_file = os.path.isfile(path)  # noqa: PTH113  `Path.is_file` may raise.
            if (is_missing or is_regular_file) and path.is_relative_to(self._root):
                is_listed = self._is_listed(path.relative_to(self._root).as_posix())
                if is_listed or (is_missing and accepts_new_file):
                    return path
                if accepts_new_file:
                    raise UsageError(f"{self.name} already has a file {name} that no program here created")
        raise UsageError(f"{name} is not one of the programs and data files in {self.name}")

    def _read_manifest(self) -> frozenset[str]:
        path = self._root / MANIFEST_NAME
        if not path.exists():
            return frozenset()
        try:
            manifest = json.loads(read_bytes(path))
        except ValueError:
            manifest = None
        match manifest:
            case {"version": version, "files": list(names)} if version == _MANIFEST_VERSION:
                return frozenset(map(str, names))
        raise UsageError(f"cannot read {path}: it is damaged or from a newer version; delete it")

    def _register_output(self, name: str) -> None:
        if name in self._output_names:
            return
        names = self._read_manifest() | self._output_names | {name}
        data = json.dumps({"version": _MANIFEST_VERSION, "files": sorted(names)}, indent=2).encode()
        path = self._root / MANIFEST_NAME
        if os.path.lexists(path):
            replace_content(path, read_bytes(path), data)
        else:
            _create_file(path, data)
        self._output_names = names


def _is_hidden(name: str) -> bool:
    return name.startswith(".") or name in ("__MACOSX", "node_modules")


def _hash_path(path: Path) -> str:
    return sha256(os.fsencode(path)).hexdigest()[:16]


def _compute_version(data: bytes) -> str:
    return sha256(data).hexdigest()


def _create_file(path: Path, data: bytes) -> None:
    with translate_write_errors(path.name):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch(exist_ok=False)
    replace_content(path, b"", data)


def _encode_text(file: TextFile, text: str, converts_to_utf8: bool) -> bytes:
    """Encode `text` with the line endings and the byte-order mark of `file`, which the page does not know."""
    old_text = file.text
    line_ending = next((ending for ending in ("\r\n", "\r") if ending in old_text), "\n")
    text = text.replace("\n", line_ending)
    if old_text.startswith("\ufeff"):
        text = "\ufeff" + text
    if converts_to_utf8 or file.encoding not in _ENCODING_NAMES:
        return file._replace(encoding="utf_8").encode_text(text)
    try:
        return file.encode_text(text)
    except UsageError as error:
        encoding_name = _ENCODING_NAMES[file.encoding]
        raise EncodingError(f"its encoding, {encoding_name}, cannot represent the new text") from error
