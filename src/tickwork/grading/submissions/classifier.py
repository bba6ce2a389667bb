"""Tells whether a file is a program, a library that a program includes, or something else."""

import posixpath
import re
from collections.abc import Callable
from functools import cache
from pathlib import Path

from tickwork import machines
from tickwork.api.loader import load, load_part
from tickwork.errors import TickworkError, UsageError
from tickwork.grading.spec import Spec
from tickwork.grading.submissions.model import SubmittedFile
from tickwork.grading.submissions.names import get_extension, has_machine_extension, matches_pattern
from tickwork.grading.submissions.store import FileStore
from tickwork.isa.linkage import Linkage
from tickwork.isa.machine import Machine

# Takes a spec with a machine, a path and a file's content, and tells whether that assembles to a program.
type AssemblyProbe = Callable[[Spec, str, bytes], bool]

# The extensions that editors, or the conventions of other tools, give to a program.
_TEXT_EXTENSIONS = "", ".txt"
_BACKUP_NAME = re.compile(r".*(\.bak|\.orig|\.feedback\.txt|~|#)", re.IGNORECASE | re.DOTALL)
_METADATA_NAME = re.compile(
    r"(readme|liesmich|licen[cs]e|copying|notice|authors|changelog|makefile|dockerfile)([._-].*)?"
    r"|.*\.(csv|xlsx?|ods|toml|json|ya?ml|md|xml|html|log)",
    re.IGNORECASE | re.DOTALL,
)
# White space, the NUL bytes of UTF-16, and the bytes of the byte-order marks.
_BLANK_BYTES = b" \t\r\n\0\xef\xbb\xbf\xfe\xff"


def probe_assembly(spec: Spec, path: str, content: bytes) -> bool:
    """Return whether `content`, as the file `path`, assembles for `spec` to at least one instruction.

    This implements `AssemblyProbe` in this process, with no timeout.
    """
    try:
        if spec.accepts_functions:
            return len(load_part([path], spec.machine, {path: content}, spec.assembler_options, False)) > 0
        return len(load(path, spec.machine, files={path: content}, **spec.assembler_options)) > 0
    except TickworkError:
        return False


def is_backup(file: SubmittedFile) -> bool:
    """Return whether `file` is an editor's backup or the feedback of an earlier grading."""
    return _BACKUP_NAME.fullmatch(file.name) is not None


def is_metadata(file: SubmittedFile) -> bool:
    """Return whether `file` has the name of something that is kept beside submissions, such as a README."""
    return is_backup(file) or _METADATA_NAME.fullmatch(posixpath.basename(file.name)) is not None


def has_text_extension(file: SubmittedFile) -> bool:
    """Return whether the extension of `file` suggests a program, for whichever machine."""
    return get_extension(file.name) in _TEXT_EXTENSIONS or has_machine_extension(file.name)


class FileClassifier:
    """Classifies files for `spec`. If that names no machine, the extension of any machine marks a program."""

    def __init__(self, spec: Spec, store: FileStore, probe: AssemblyProbe) -> None:
        self.spec = spec
        self._store = store
        self._probe = probe
        self._assembly_results: dict[tuple[str, str | None, str], bool] = {}
        self.is_library = cache(self._is_library)
        self.get_linkage = cache(self._find_linkage)

    def matches_pattern(self, file: SubmittedFile) -> bool:
        """Return whether `file` matches the spec's `file`. Typed text has no name, and always matches."""
        return file.typed_text is not None or matches_pattern(file.late_label + file.name, self.spec.file)

    def has_program_extension(self, file: SubmittedFile) -> bool:
        """Return whether the extension of `file` belongs to the spec's machine."""
        # The prefix makes a name such as `.rm` count as an extension.
        name = f"_{file.name}"
        if self.spec.machine:
            return machines.has_extension(self.spec.machine, get_extension(name))
        return has_machine_extension(name)

    def is_eligible(self, file: SubmittedFile) -> bool:
        """Return whether the name of `file` allows it to be graded."""
        return not file.ignore_reason and not is_backup(file) and self.matches_pattern(file)

    def is_program(self, file: SubmittedFile) -> bool:
        """Return whether `file` is a program for this exercise, by its extension or because it assembles."""
        if not self.is_eligible(file):
            return False
        if self.has_program_extension(file):
            return not self.is_library(file) or self._may_have_tested_function(file)
        return self.is_assemblable(file, self.spec.machine)

    def _may_have_tested_function(self, file: SubmittedFile) -> bool:
        """Return whether `file`, which has no main program, may have what the spec's cases or driver call."""
        if not self.spec.accepts_functions:
            return False
        linkage = self.get_linkage(file)
        if linkage is None:
            return True
        return bool(self.spec.driver and linkage.labels) or any(
            case.call in linkage.labels for case in self.spec.cases
        )

    def is_assemblable(self, file: SubmittedFile, machine: str | None) -> bool:
        """Return whether `file` assembles for `machine`, to at least one instruction."""
        if machine is None:
            return False
        key = file.path, file.typed_text, machine
        if key not in self._assembly_results:
            content = self.read_content(file)
            # The dialect and the rules of the spec mean nothing on another machine.
            options = self.spec.assembler_options if self.spec.machine in (None, machine) else {}
            spec = self.spec._replace(
                machine=machine,
                assembler_options=options,
                cases=[case for case in self.spec.cases if case.call][:1],
            )
            self._assembly_results[key] = bool(content and self._probe(spec, file.path, content))
        return self._assembly_results[key]

    def remove_prose(self, file: SubmittedFile) -> SubmittedFile:
        """Return `file` with only its code blocks as the typed text, if the whole text does not assemble."""
        if file.code_block_text.strip() and not self.is_assemblable(file, self.spec.machine):
            return file._replace(typed_text=file.code_block_text)
        return file

    def is_blank(self, file: SubmittedFile) -> bool:
        """Return whether `file` has nothing but white space and byte-order marks."""
        content = self.read_content(file)
        return content is not None and not content.strip(_BLANK_BYTES)

    def read_content(self, file: SubmittedFile) -> bytes | None:
        """Return the content of `file`, or None if it cannot be read."""
        try:
            return self._store.read_file(file)
        except UsageError:
            return None

    def list_requested_paths(self, file: SubmittedFile, path: str) -> list[str]:
        """Return the paths of the files that `file` includes when it is loaded from `path`."""
        try:
            paths = self._get_machine(file).find_dependencies(Path(path), self._store.read_file(file))
        except UsageError:
            return []
        return [posixpath.normpath(requested.as_posix()) for requested in paths]

    def is_includable(self, file: SubmittedFile) -> bool:
        """Return whether a program may read `file`, which is never true of another whole program."""
        if file.ignore_reason:
            return False
        if not has_machine_extension(file.name) or self.is_library(file):
            return True
        linkage = self.get_linkage(file)
        return linkage is not None and not linkage.has_entry

    def detect_machine(self, file: SubmittedFile) -> str | None:
        """Return the machine that the extension or the content of `file` indicates, if any."""
        try:
            return machines.detect_machine(Path(file.name), lambda: self._store.read_file(file))
        except UsageError:
            return None

    def _find_linkage(self, file: SubmittedFile) -> Linkage | None:
        try:
            return self._get_machine(file).find_linkage(Path(file.path), self._store.read_file(file))
        except UsageError:
            return None

    def _is_library(self, file: SubmittedFile) -> bool:
        try:
            content = self._store.read_file(file)
            if self._get_machine(file).is_include_file(Path(file.path), content):
                return True
        except UsageError:
            return False
        linkage = self.get_linkage(file)
        return linkage is not None and bool(linkage.exports) and not linkage.has_entry

    def _get_machine(self, file: SubmittedFile) -> Machine:
        return machines.get_machine(
            self.spec.machine or machines.detect_machine(Path(file.name), lambda: self._store.read_file(file))
        )
