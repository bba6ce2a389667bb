"""The results of a class, in the order in which the submissions were found."""

import pickle
import zlib
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property, partial
from itertools import chain
from pathlib import Path
from typing import Any

from tickwork.grading.output_files import FEEDBACK_EXTENSION, save_output
from tickwork.grading.reports import (
    feedback,
    html_page,
    junit,
    remarks,
    similar_pairs,
    tables,
    workbench_links,
)
from tickwork.grading.reports.failure_groups import find_failure_groups
from tickwork.grading.reports.replay import ReplayFormatter
from tickwork.grading.reports.tally import Tally, compute_tally
from tickwork.grading.results import GradedSubmission, Verdict
from tickwork.grading.similarity.matching import SimilaritySearch
from tickwork.grading.submissions.discovery import Discovery
from tickwork.grading.submissions.model import Identity, IgnoredFile, Submission
from tickwork.support.files.reader import StrPath
from tickwork.support.files.writer import OutputGuard
from tickwork.syntax.render import mask_control_characters


class Report:
    """The result of `grade`. Iterating yields a `GradedSubmission` for each submission that is done.

    The results are stored compressed, because a class with many cases has a large amount of feedback.
    """

    def __init__(self, discovery: Discovery, output_guard: OutputGuard) -> None:
        self.spec = discovery.spec
        self.submissions = discovery.submissions
        # Why grading stopped early: Ctrl-C, or the message of a cluster's failure.
        self.is_interrupted = False
        self.pool_error = ""
        # None unless similar submissions are searched for.
        self.similarity: SimilaritySearch | None = None
        self._discovery = discovery
        self._output_guard = output_guard
        self._compressed_results: dict[int, bytes] = {}
        # The files of each program with a failed case, for links to the workbench.
        self._compressed_files: dict[int, bytes] = {}
        self._graded_paths: dict[int, str] = {}
        self._replay_formatter = ReplayFormatter(self.spec)
        self._stale_feedback_names: list[str] = []
        self._added_remarks: list[str] = []

    def add_result(self, row_index: int, graded: GradedSubmission) -> None:
        """Store `graded` as the result of the submission at `row_index`."""
        self._graded_paths[row_index] = graded.submission
        if self.similarity and graded.fingerprints:
            self.similarity.programs[row_index] = graded.fingerprints
            graded = graded._replace(fingerprints=None)
        self._compressed_results[row_index] = zlib.compress(pickle.dumps(graded), zlib.Z_BEST_SPEED)

    def add_files(self, row_index: int, files: Mapping[str, bytes]) -> None:
        """Keep the `files` of the program that counts for the submission at `row_index`."""
        self._compressed_files[row_index] = zlib.compress(pickle.dumps(files), zlib.Z_BEST_SPEED)

    def create_links(self, workbench_url: str, row_index: int) -> list[str | None]:
        """Return a link to `workbench_url` for each case at `row_index`, or None for one that has none."""
        graded = self.get_result(row_index)
        if row_index not in self._compressed_files or graded.problem:
            return [None] * len(graded.cases)
        files = pickle.loads(zlib.decompress(self._compressed_files[row_index]))
        texts = workbench_links.decode_files(graded.submission, files)
        return [
            workbench_links.create_link(workbench_url, texts, self.spec, case)
            if texts and not outcome.passed
            else None
            for case, outcome in zip(self.spec.cases, graded.cases, strict=True)
        ]

    def __len__(self) -> int:
        return len(self._compressed_results)

    def __iter__(self) -> Iterator[GradedSubmission]:
        return map(self._load_result, sorted(self._compressed_results))

    def _list_all_results(self) -> Iterator[GradedSubmission]:
        """Yield a result for every submission. Those that a partial report lacks have no score."""
        return map(self.get_result, range(len(self.submissions)))

    def get_result(self, row_index: int) -> GradedSubmission:
        """Return the result at `row_index`. It has no score if grading stopped before it was done."""
        if row_index in self._compressed_results:
            return self._load_result(row_index)
        submission = self.submissions[row_index]
        problem = "no score: grading stopped before this was done, so the results are partial"
        return GradedSubmission.from_problem(
            submission.path, submission.student, self.spec, Verdict.INTERRUPTED, problem
        )

    def override_score(self, student: str, points: float, note: str) -> None:
        """Give `student` the score `points`, with `note` as the reason, if that submission is done."""
        for row_index in self._compressed_results:
            if self.submissions[row_index].student == student:
                graded = self._decompress_result(row_index)
                self.add_result(row_index, graded._replace(overridden_points=points, override_note=note))

    def iterate_rows(self) -> Iterator[tuple[Identity | None, GradedSubmission]]:
        """Yield the identity and the result of every submission, including those that have no score."""
        identities = (submission.identity for submission in self.submissions)
        return zip(identities, self._list_all_results(), strict=True)

    def add_remark(self, heading: str, names: list[str]) -> None:
        """Add a line to `remarks` with `heading` and all of `names`, unless there are none."""
        if names:
            self._added_remarks.append(mask_control_characters(f"{heading}: {'; '.join(names)}"))

    def _load_result(self, row_index: int) -> GradedSubmission:
        """Return the result at `row_index`, with its replay commands."""
        graded = self._decompress_result(row_index)
        self._add_replay_commands(row_index, graded)
        return graded

    def _decompress_result(self, row_index: int) -> GradedSubmission:
        graded: GradedSubmission = pickle.loads(zlib.decompress(self._compressed_results[row_index]))
        return graded

    def _add_replay_commands(self, row_index: int, graded: GradedSubmission) -> None:
        """Add a replay command to each failed case of `graded`, the result at `row_index`."""
        path = graded.submission
        is_runnable = _is_runnable_by_path(self.submissions[row_index], path)
        candidates = self.submissions[row_index].candidates
        linked_paths = next((item.linked_paths for item in candidates if item.file.path == path), ())
        for index, (case, outcome) in enumerate(zip(self.spec.cases, graded.cases, strict=True)):
            if replay := self._replay_formatter.format_command(path, case, outcome, linked_paths):
                replay = replay if is_runnable else self._replay_formatter.format_grade_command(path, case)
                graded.cases[index] = outcome._replace(replay=replay)

    def list_used_paths(self) -> set[str]:
        """Return the paths of the files that were graded, or that a graded file includes."""
        return {
            file.path
            for row_index, submission in enumerate(self.submissions)
            for candidate in submission.candidates
            if candidate.file.path == self._graded_paths.get(row_index)
            for file in (candidate.file, *candidate.includes.values())
        }

    def list_ignored_files(self, row_index: int) -> list[IgnoredFile]:
        """Return the ignored files of one student, including the candidates that scored no higher."""
        submission = self.submissions[row_index]
        graded_path = self._graded_paths.get(row_index, submission.path)
        reasons = dict(submission.ignored_files)
        used_paths = set()
        for candidate in submission.candidates:
            paths = [file.path for file in (candidate.file, *candidate.includes.values())]
            if candidate.file.path == graded_path:
                used_paths.update(paths)
            else:
                reasons |= dict.fromkeys(paths, "another program of the student scores at least as high")
        return [IgnoredFile(path, reason) for path, reason in reasons.items() if path not in used_paths]

    @property
    def ignored_files(self) -> list[IgnoredFile]:
        """Every file that is neither the path of a row nor included by one, with the reason."""
        rows = map(self.list_ignored_files, range(len(self.submissions)))
        return [*(file for files in rows for file in files), *self._discovery.unowned_files]

    @property
    def is_partial(self) -> bool:
        """Whether grading has stopped before every submission had a result."""
        return len(self) < len(self.submissions)

    @property
    def partial_note(self) -> str:
        """The warning that a partial report shows, or "" for a complete one."""
        if not self.is_partial:
            return ""
        return f"PARTIAL: only {len(self):,} of {len(self.submissions):,} submissions were graded"

    @property
    def remarks(self) -> list[str]:
        """The irregularities to check before publishing the scores, one line for each kind."""
        lines = self.list_grading_remarks(self.ignored_files)
        return [*lines, self.partial_note] if self.is_partial else lines

    def list_grading_remarks(self, ignored_files: list[IgnoredFile]) -> list[str]:
        """Return the remarks that do not depend on completeness, with one about `ignored_files`."""
        lines = remarks.list_remarks(self._discovery, ignored_files, self._stale_feedback_names)
        lines += self._added_remarks
        if self.similarity:
            students = [submission.student for submission in self.submissions]
            lines.append(similar_pairs.summarize_pairs(self.similarity.pairs, students))
        return lines

    @cached_property
    def tally(self) -> Tally:
        """The totals of the class: the count of each status, the pass count of each case, and the scores."""
        return compute_tally(self.spec, self)

    @property
    def passed(self) -> bool:
        """Whether every submission has been graded, and has passed every case."""
        return not self.is_partial and self.tally.status_counts["passed"] == len(self)

    def generate_json_rows(self) -> Iterator[dict[str, Any]]:
        """Yield the elements of `to_json` one at a time."""
        for row_index in sorted(self._compressed_results):
            identity = self.submissions[row_index].identity
            similar_rows = self.list_similar_rows(row_index)
            yield self._load_result(row_index).to_json() | {
                "partial": self.is_partial,
                "identity": identity.to_json() if identity else None,
                "ignored": [file._asdict() for file in self.list_ignored_files(row_index)],
                **({} if similar_rows is None else {"similar": similar_rows}),
            }

    def list_similar_rows(self, row_index: int) -> list[dict[str, object]] | None:
        """Return a JSON object for each submission like the one at `row_index`, or None without a search."""
        if not self.similarity:
            return None
        return [
            {
                "student": self.submissions[index].student,
                "submission": self._graded_paths[index],
                "score": score,
            }
            for index, score in self.similarity.matches.get(row_index, ())
        ]

    def to_json(self) -> list[dict[str, Any]]:
        """Return a JSON object for each submission that is done."""
        return list(self.generate_json_rows())

    def save_csv(self, path: StrPath, decimal_comma: bool = False) -> None:
        """Write the table of scores to `path` as CSV. `decimal_comma` also implies semicolons."""
        rows = tables.generate_rows(self.spec, self._list_all_results())
        # Without a byte-order mark, Excel misreads every umlaut.
        self.save_output(
            path, "csv", ["\ufeff", *(tables.format_csv_line(row, decimal_comma) for row in rows)]
        )

    def save_xlsx(self, path: StrPath) -> None:
        """Write the table of scores to `path` as an Excel workbook."""
        rows = tables.generate_rows(self.spec, self._list_all_results())
        self.save_output(path, "xlsx", [tables.create_workbook(rows)])

    def save_junit(self, path: StrPath) -> None:
        """Write a test suite for each submission to `path`, as JUnit XML."""
        self.save_output(
            path, "junit", junit.generate_xml(self.spec, self._list_all_results(), self.partial_note)
        )

    def save_html(self, path: StrPath, workbench_url: str = workbench_links.DEFAULT_WORKBENCH_URL) -> None:
        """Write the whole report to `path`, as one HTML file. Failed cases link to `workbench_url`."""
        chunks = html_page.generate_html(
            self.spec,
            self._list_all_results(),
            self.tally,
            self.partial_note,
            self.ignored_files,
            find_failure_groups(self),
            self._added_remarks,
            partial(self.create_links, workbench_links.check_workbench_url(workbench_url)),
        )
        self.save_output(path, "html", chain(chunks, self.generate_similarity_html()))

    def generate_similarity_html(self) -> Iterator[str]:
        """Yield the section of the HTML report with the similar pairs, if they were searched for."""
        if search := self.similarity:
            students = [submission.student for submission in self.submissions]
            yield from similar_pairs.generate_pairs_html(
                self.spec.title, search.pairs, search.programs, students
            )

    def save_feedback(self, directory: StrPath) -> None:
        """Write a text file for each submission into `directory`, named after the student."""
        file_names = feedback.create_file_names(submission.student for submission in self.submissions)
        for row_index in self._compressed_results:
            text = feedback.format_feedback(self.spec, self._load_result(row_index))
            self.save_output(Path(directory, file_names[row_index]), "feedback", [text])
        written_names = {file_names[row_index].casefold() for row_index in self._compressed_results}
        existing_names = sorted(path.name for path in Path(directory).glob(f"*{FEEDBACK_EXTENSION}"))
        # They may belong to the rest of the class, so they are not deleted.
        self._stale_feedback_names = [name for name in existing_names if name.casefold() not in written_names]

    def save_output(self, path: StrPath, format_name: str, chunks: Iterable[str | bytes]) -> None:
        """Write `chunks` to `path`, unless that would overwrite an input or a file without `format_name`."""
        save_output(path, format_name, chunks, self._output_guard)


def _is_runnable_by_path(submission: Submission, path: str) -> bool:
    """Return whether `tickwork run` on `path` reads the same source as the grading of `submission`."""
    return all(
        candidate.is_runnable_by_path for candidate in submission.candidates if candidate.file.path == path
    )
