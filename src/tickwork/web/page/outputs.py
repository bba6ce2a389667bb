"""The RPC service that collects the files that a running program writes.

A program works on a private copy of its directory. The page collects the changes and decides where to store
them, so a program cannot replace a source or a newer file.
"""

import os
import shutil
from pathlib import Path
from tempfile import mkdtemp
from typing import TypedDict

from tickwork import limits
from tickwork.support.files.reader import create_file_size_error
from tickwork.web.content import encode_content
from tickwork.web.page.files import ROOT, get_workspace_name
from tickwork.web.page.rpc import register_method


class FileChange(TypedDict):
    """A file that a program has written. `previous` is the content that it replaced, if there was any."""

    name: str
    content: str
    previous: str | None


class _WorkingCopy:
    """A copy of `source_directory`, in which a modification time of 0 marks a file as already collected."""

    def __init__(self, source_directory: Path) -> None:
        self._source_directory = source_directory
        self.path = Path(mkdtemp())
        shutil.copytree(source_directory, self.path, dirs_exist_ok=True)
        self._collected = {path: _collect_file(path) for path in self._list_written_files()}

    def collect_changes(self) -> list[FileChange]:
        """Return the files that were written since the last call."""
        paths = self._list_written_files()
        for path in paths:
            if path.stat().st_size > limits.MAX_FILE_BYTES:
                os.utime(path, (0, 0))
                raise create_file_size_error(path.name)
        changes: list[FileChange] = []
        for path in paths:
            data = _collect_file(path)
            previous = self._collected.get(path)
            # A program that only tries to read a missing file creates an empty one.
            if previous is None and not data:
                continue
            self._collected[path] = data
            changes.append(
                {
                    "name": get_workspace_name(self._source_directory / path.relative_to(self.path)),
                    "content": encode_content(data),
                    "previous": None if previous is None else encode_content(previous),
                }
            )
        return changes

    def _list_written_files(self) -> list[Path]:
        return [path for path in sorted(self.path.rglob("*")) if path.is_file() and path.stat().st_mtime]


_working_copies: dict[str, _WorkingCopy] = {}


def prepare_directory(program_name: str) -> Path:
    """Return a fresh copy of the directory of `program_name`, for a run that is about to start."""
    if previous_copy := _working_copies.pop(program_name, None):
        shutil.rmtree(previous_copy.path)
    _working_copies[program_name] = _WorkingCopy((ROOT / program_name).parent)
    return _working_copies[program_name].path


@register_method
def collect_changes(program_name: str) -> list[FileChange]:
    """Return the files that the latest run of `program_name` has written since the last call."""
    if program_name not in _working_copies:
        return []
    return _working_copies[program_name].collect_changes()


def _collect_file(path: Path) -> bytes:
    """Return the content of `path`, and set its modification time to 0 to mark it as collected."""
    os.utime(path, (0, 0))
    return path.read_bytes()
