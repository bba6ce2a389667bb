"""Downloads the packages that only some machines need, when they are first imported."""

import importlib
import sys
from collections.abc import Callable, Sequence
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType

from tickwork.errors import TickworkError

# The archive that holds each package outside `packages.zip`. The build reads this table too.
DEFERRED_ARCHIVES = {
    "tickwork.assembler": "risc.zip",
    "tickwork.machines.mips32": "risc.zip",
    "tickwork.machines.rv32": "risc.zip",
    "tickwork.risc": "risc.zip",
    "tickwork.syscalls": "risc.zip",
    "elftools": "elf.zip",
}

# Downloads and extracts the archive with the given name, and returns an error message or the empty string.
type ArchiveInstaller = Callable[[str], str]


class _DeferredPackageFinder:
    """The last finder on `sys.meta_path`, which therefore sees only the packages that are not installed."""

    def __init__(self, install_archive: ArchiveInstaller) -> None:
        self._install_archive = install_archive

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        """Install the archive of the package `name`, if it has one, and then search `path` again."""
        if name not in DEFERRED_ARCHIVES:
            return None
        if error := self._install_archive(DEFERRED_ARCHIVES[name]):
            raise TickworkError(f"a part of Tickwork could not be loaded; check the connection ({error})")
        importlib.invalidate_caches()
        return PathFinder.find_spec(name, path, target)


def enable_deferred_packages(install_archive: ArchiveInstaller) -> None:
    """Make the import of a package in `DEFERRED_ARCHIVES` call `install_archive` first."""
    sys.meta_path.append(_DeferredPackageFinder(install_archive))
