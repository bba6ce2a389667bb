"""Selects the program to grade from one student's files, and gives a reason for ignoring each other file."""

import posixpath
from collections.abc import Callable, Iterator

from tickwork import limits
from tickwork.errors import UsageError
from tickwork.grading.linking import select_linked_files
from tickwork.grading.submissions import names
from tickwork.grading.submissions.classifier import FileClassifier, has_text_extension, is_backup, is_metadata
from tickwork.grading.submissions.model import Candidate, IgnoredFile, StudentFiles, Submission, SubmittedFile
from tickwork.support.files.archives import is_archive
from tickwork.syntax.diagnostics import quote

_UNSUPPORTED_ARCHIVE_EXTENSIONS = ".rar", ".7z", ".tar", ".gz", ".tgz", ".xz", ".bz2"

_MAX_LISTED_FILES = 10

type FilePredicate = Callable[[SubmittedFile], bool]


class ProgramSelector:
    """Selects among the files of `owner`. A program can include none but these."""

    def __init__(self, owner: StudentFiles, classifier: FileClassifier) -> None:
        self._owner = owner
        self._classifier = classifier
        self._spec = classifier.spec
        self._ignore_reasons: dict[str, str] = {}

    def create_submission(self, chosen_name: str | None = None) -> Submission:
        """Return the owner's submission, which accounts for every one of the owner's files.

        With a `chosen_name`, the program is the file of that name, whatever the rules would select.
        """
        owner = self._owner
        programs = self._drop_superseded_uploads(
            self._find_chosen_files(chosen_name) if chosen_name else self._find_programs()
        )
        all_candidates = list(map(self.create_candidate, programs))
        # A function must not lose its points to errors in a main program that uses it.
        candidates = self._drop_duplicates(
            all_candidates if self._spec.accepts_functions else _drop_parts(all_candidates)
        )
        if candidates:
            path = candidates[0].file.path
            problem = ""
        else:
            path, problem = self._explain_missing_program()
        used_paths = {path}
        for candidate in candidates:
            used_paths.update(file.path for file in (candidate.file, *candidate.includes.values()))
        ignored_files = tuple(
            IgnoredFile(file.path, self._get_ignore_reason(file, candidates))
            for file in owner.files
            if file.path not in used_paths
        )
        return Submission(owner.student, owner.identity, path, candidates, ignored_files, problem)

    def create_candidate(self, program: SubmittedFile) -> Candidate:
        """Return `program` with those of the owner's files that it includes or is linked with."""
        includes: dict[str, SubmittedFile] = {}
        self._collect_includes(program, program, includes)
        program_files = [program, *includes.values()]
        other_files = [
            file
            for file in sorted(self._owner.files, key=self._get_upload_order, reverse=True)
            if file.path not in {used.path for used in program_files}
            and self._classifier.has_program_extension(file)
            and not file.ignore_reason
        ]
        linked_files = select_linked_files(program_files, other_files, self._classifier.get_linkage)
        for file in linked_files:
            includes[file.path] = file
            self._collect_includes(program, file, includes)
        return Candidate(
            self._classifier.remove_prose(program), includes, tuple(file.path for file in linked_files)
        )

    def _collect_includes(
        self, program: SubmittedFile, first_file: SubmittedFile, includes: dict[str, SubmittedFile]
    ) -> None:
        """Add the files that `first_file` of `program` includes, directly or indirectly, to `includes`."""
        worklist = [(first_file, first_file.path)]
        while worklist:
            for path in self._classifier.list_requested_paths(*worklist.pop()):
                if path in includes or len(includes) >= limits.MAX_PROGRAM_FILES:
                    continue
                file = self._resolve_include(program, path)
                if file and file.path != program.path:
                    includes[path] = file
                    worklist.append((file, path))

    def _resolve_include(self, program: SubmittedFile, path: str) -> SubmittedFile | None:
        """Return the latest upload of the file that `program` requests as `path`, which lacks any prefix."""
        if is_companion(program, path):
            extension = posixpath.splitext(path)[1]
            requested_names = [posixpath.splitext(name)[0] + extension for name in self._list_names(program)]
        else:
            relative_path = posixpath.relpath(path, posixpath.dirname(program.path) or ".")
            requested_names = [
                posixpath.normpath(posixpath.join(posixpath.dirname(program.name), relative_path))
            ]
        for name in requested_names:
            uploads = [
                file
                for file in self._owner.files
                if name in self._list_names(file) and self._classifier.is_includable(file)
            ]
            if uploads:
                return max(uploads, key=self._get_upload_order)
        return None

    def _find_chosen_files(self, name: str) -> list[SubmittedFile]:
        """Return the owner's files whose name or path ends in `name`. Raise `UsageError` if there is none."""
        suffix = "/" + name.replace("\\", "/")
        files = self._owner.files
        chosen = [
            file for file in files if f"/{file.name}".endswith(suffix) or f"/{file.path}".endswith(suffix)
        ]
        if not chosen:
            existing_names = ", ".join(quote(file.name) for file in files[:_MAX_LISTED_FILES]) or "none"
            raise UsageError(
                f"{quote(self._owner.student)} has no file {quote(name)}; the files are {existing_names}"
            )
        return chosen

    def _find_programs(self) -> list[SubmittedFile]:
        """Return the owner's programs from the latest attempt that has any.

        Files with the machine's extension take precedence over other uploads that assemble, and those over
        typed text. If there is no program, return the likeliest file, if any.
        """
        classifier = self._classifier
        files = [classifier.remove_prose(file) for file in self._owner.files if classifier.is_eligible(file)]
        uploads = [file for file in files if file.typed_text is None]
        texts = [file for file in files if file.typed_text is not None and not classifier.is_blank(file)]
        with_extension = [file for file in uploads if classifier.has_program_extension(file)]
        if len(with_extension) == len(files) == 1:
            return with_extension
        is_program = classifier.is_program
        tiers: list[tuple[list[SubmittedFile], FilePredicate]] = [
            (with_extension, lambda file: is_program(file) and not classifier.is_blank(file)),
            ([file for file in uploads if file not in with_extension], is_program),
            (texts, is_program),
        ]
        for attempt_index in sorted({file.attempt_index for file in files}, reverse=True):
            for tier, predicate in tiers:
                programs = [file for file in tier if file.attempt_index == attempt_index and predicate(file)]
                if programs:
                    return programs
        # Nothing assembles, so the likeliest file is graded for its error messages.
        plain_texts = [file for file in uploads if has_text_extension(file) and not is_metadata(file)]
        if not self._spec.machine:
            plain_texts = []
        if any(map(classifier.has_program_extension, self._owner.files)):
            texts = []
        elif any(file.typed_text is None for file in self._owner.files):
            # One line beside an upload is a note, such as "See the PDF".
            texts = [file for file in texts if str(file.typed_text).count("\n") > 1]
        fallbacks = with_extension or plain_texts or texts
        return [max(fallbacks, key=self._get_upload_order)] if fallbacks else []

    def _drop_superseded_uploads(self, programs: list[SubmittedFile]) -> list[SubmittedFile]:
        uploads_by_name: dict[str, list[SubmittedFile]] = {}
        for program in programs:
            uploads_by_name.setdefault(self._get_original_name(program), []).append(program)
        for uploads in uploads_by_name.values():
            latest = max(uploads, key=self._get_upload_order)
            for upload in uploads:
                if self._get_upload_order(upload) < self._get_upload_order(latest):
                    self._ignore_reasons[upload.path] = f"{quote(latest.name)} is a later upload of it"
        return [program for program in programs if program.path not in self._ignore_reasons]

    def _drop_duplicates(self, candidates: list[Candidate]) -> tuple[Candidate, ...]:
        if len(candidates) == 1:
            return tuple(candidates)
        candidates_by_content: dict[object, Candidate] = {}
        for candidate in candidates:
            content = self._classifier.read_content(candidate.file)
            # Two programs with equal content may include different files.
            key = candidate.file.path if content is None or candidate.includes else content
            first = candidates_by_content.setdefault(key, candidate)
            if first is not candidate:
                self._ignore_reasons[candidate.file.path] = f"it is a copy of {quote(first.file.name)}"
        return tuple(candidates_by_content.values())

    def _list_names(self, file: SubmittedFile) -> list[str]:
        return names.list_original_names(file.name, self._owner.has_hyphen_suffixes)

    def _get_original_name(self, file: SubmittedFile) -> str:
        """Return the name of `file` without its suffixes. With `file = "task-1"`, that `-1` is no suffix."""
        original_names = self._list_names(file)
        matching_names = [name for name in original_names if names.matches_exactly(name, self._spec.file)]
        return names.normalize_name((matching_names or original_names)[-1])

    def _get_upload_order(self, file: SubmittedFile) -> tuple[int, int, list[int]]:
        suffix_numbers = names.get_suffix_numbers(file.name, self._owner.has_hyphen_suffixes)
        return file.attempt_index, file.upload_index, suffix_numbers

    def _get_ignore_reason(self, file: SubmittedFile, candidates: tuple[Candidate, ...]) -> str:
        return next(self._list_ignore_reasons(file, candidates))

    def _list_ignore_reasons(self, file: SubmittedFile, candidates: tuple[Candidate, ...]) -> Iterator[str]:
        """Yield the reasons for not grading `file`, the most specific first."""
        yield from filter(None, [file.ignore_reason, self._ignore_reasons.get(file.path), file.read_error])
        if candidates and file.attempt_index < candidates[0].file.attempt_index:
            yield "it belongs to an earlier attempt"
        if is_backup(file):
            yield "it is a backup, or earlier feedback"
        if has_text_extension(file) and not self._classifier.matches_pattern(file):
            yield f"its name does not match `file`, which is {quote(str(self._spec.file))}"
        if self._classifier.is_blank(file):
            yield "it is blank"
        if candidates and (has_text_extension(file) or file.typed_text is not None):
            yield f"{quote(candidates[0].file.name)} is graded in its place"
        yield "it is not a program"

    def _explain_missing_program(self) -> tuple[str, str]:
        """Return the path that best shows why the owner has no program, and the reason."""
        files = self._owner.files
        if not files:
            return self._owner.path, "the directory is empty"
        for file in files:
            extension = names.get_extension(file.name)
            if file.read_error and (is_archive(file.name) or not extension):
                return file.path, file.read_error
            if extension in _UNSUPPORTED_ARCHIVE_EXTENSIONS:
                return file.path, f"only zip files are opened; unpack the {extension} file, and grade that"
        misnamed = [file for file in files if not self._classifier.matches_pattern(file)]
        for file in sorted(misnamed, key=self._classifier.has_program_extension, reverse=True):
            if has_text_extension(file) and not file.ignore_reason and not is_metadata(file):
                return file.path, f"no file name matches `file`, which is {quote(str(self._spec.file))}"
        file = min(files, key=lambda file: (bool(file.ignore_reason), file.typed_text is not None))
        if file.ignore_reason:
            return file.path, f"no program was submitted: {file.ignore_reason}"
        if self._spec.machine:
            return file.path, f"no file is a program for the machine {self._spec.machine}"
        return file.path, "no file is a program for any machine"


def _drop_parts(candidates: list[Candidate]) -> list[Candidate]:
    """Return `candidates` without those that are part of another one, unless that leaves none."""
    part_paths = {file.path for candidate in candidates for file in candidate.includes.values()}
    return [candidate for candidate in candidates if candidate.file.path not in part_paths] or candidates


def is_companion(program: SubmittedFile, path: str) -> bool:
    """Return whether `path` differs from `program` only in its extension, as `a.strings` and `a.bytecode`."""
    stem = posixpath.splitext(posixpath.normpath(program.path))[0]
    return not names.has_machine_extension(path) and posixpath.splitext(path)[0] == stem
