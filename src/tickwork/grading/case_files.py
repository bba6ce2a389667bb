"""The temporary directory in which a run finds the `files` of its case, and leaves its own."""

import os
from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryDirectory


class CaseDirectory:
    """A new directory that has `files`, by name. It is deleted by `close`, or else with this object."""

    def __init__(self, files: Mapping[str, bytes]) -> None:
        self._directory = TemporaryDirectory(prefix="tickwork-", ignore_cleanup_errors=True)
        self.path = Path(self._directory.name)
        for name, content in files.items():
            (self.path / name).write_bytes(content)

    def count_bytes(self) -> int:
        """Return the total size of the files."""
        return sum(entry.stat().st_size for entry in os.scandir(self.path))

    def read_files(self) -> dict[str, bytes]:
        """Return the content of each file, by name."""
        return {path.name: path.read_bytes() for path in sorted(self.path.iterdir())}

    def close(self) -> None:
        self._directory.cleanup()
