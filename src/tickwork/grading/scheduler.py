"""Grades a class: finds the submissions, submits them to a pool as jobs, and collects the results."""

__lazy_modules__ = ["concurrent.futures", "tickwork.grading.pools"]

from collections.abc import Callable, Collection, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import closing
from os import PathLike
from typing import NamedTuple

from tickwork.api.loader import load
from tickwork.api.outputs import create_output_guard
from tickwork.engine.engines import Engine
from tickwork.errors import UsageError, parse_choice
from tickwork.grading.jobs import GradingJob, Worker, WorkerSettings
from tickwork.grading.pools import LocalPool, Pool
from tickwork.grading.reports.report import Report
from tickwork.grading.reports.sheet_report import SheetReport
from tickwork.grading.results import GradedSubmission, Verdict
from tickwork.grading.similarity.fingerprints import Fingerprints, compute_fingerprints
from tickwork.grading.similarity.matching import SimilaritySearch
from tickwork.grading.spec import Spec
from tickwork.grading.specs.overrides import Override, load_overrides
from tickwork.grading.specs.sheets import Sheet, load_spec_or_sheet
from tickwork.grading.submissions.discovery import create_store, discover_submissions
from tickwork.grading.submissions.model import Submission
from tickwork.grading.submissions.store import FileStore
from tickwork.grading.upload.roster import Roster
from tickwork.support.files.reader import StrPath
from tickwork.syntax.diagnostics import quote

DEFAULT_TIMEOUT_SECONDS = 120
_MAX_TIMEOUT_SECONDS = 10**6
# On Windows, Ctrl-C is delivered only between waits.
_POLL_INTERVAL_SECONDS = 0.2

type ProgressCallback = Callable[[int, int], object]


def grade(
    spec: Spec | Sheet | StrPath,
    *paths: StrPath | Sequence[StrPath],
    jobs: int | None = None,
    cluster: str | None = None,
    engine: str = "auto",
    timeout: float = DEFAULT_TIMEOUT_SECONDS,
    exclude: Collection[StrPath] = (),
    progress: ProgressCallback | None = None,
    similarity: bool = False,
    templates: Sequence[StrPath] = (),
    overrides: StrPath | None = None,
    roster: StrPath | None = None,
) -> Report:
    """Grade the files, directories and zip files at `paths`. After Ctrl-C, the report is partial.

    `spec` is a `Spec`, or the path of a spec or of a sheet. `overrides` and `roster` are the paths of those
    files. `jobs` is the number of processes, by default one for each core.
    `cluster` is the address of a Dask scheduler whose workers are used instead. `engine` is `auto`, `python`
    or `native`, which all give the same scores. A submission gets no score if one case takes more than
    `timeout` seconds. The files at the paths `exclude` are not treated as submissions. `progress` is called
    with the number of graded submissions and the number of all submissions. With `similarity`, the report
    also has the similar submissions, apart from the code in the files `templates`.
    """
    spec = spec if isinstance(spec, Spec | Sheet) else load_spec_or_sheet(spec)
    if not 0 < timeout <= _MAX_TIMEOUT_SECONDS or (jobs is not None and jobs < 1):
        raise UsageError(f"jobs must be 1 or more, and timeout above 0 and at most {_MAX_TIMEOUT_SECONDS:,}")
    if templates and not similarity:
        raise UsageError("a template is only used by the search for similar submissions, which is off")
    engine = parse_choice("engine", engine, tuple(Engine))
    exercises = spec.exercises if isinstance(spec, Sheet) else [spec]
    corrections = _load_corrections(overrides, spec)
    enrolled_students = Roster(roster) if roster else None
    submission_paths = [
        path for item in paths for path in ([item] if isinstance(item, str | PathLike) else item)
    ]
    own_paths = [spec.name, *spec.dependency_paths, *templates, *filter(None, [overrides, roster])]
    run = _GradingRun(submission_paths, [*exclude, *own_paths], own_paths, jobs, cluster, progress, templates)

    reports = []
    for exercise in exercises:
        own_corrections = [correction for correction in corrections if correction.exercise == exercise.title]
        settings = WorkerSettings(exercise, engine, timeout, similarity)
        reports.append(run.grade_exercise(settings, own_corrections))
        if reports[-1].is_interrupted or reports[-1].pool_error:
            break
    report = (
        SheetReport(spec, reports, [*own_paths, *submission_paths]) if isinstance(spec, Sheet) else reports[0]
    )
    _override_scores(report, [correction for correction in corrections if correction.exercise is None])
    if enrolled_students:
        for heading, students in enrolled_students.compare_submissions(report.submissions).items():
            report.add_remark(heading, students)
    return report


def _load_corrections(path: StrPath | None, spec: Spec | Sheet) -> list[Override]:
    """Return the overrides at the optional `path` for `spec`. Only a sheet's total has no `exercise`."""
    overrides = load_overrides(path) if path else []
    if isinstance(spec, Spec):
        # The file may be shared with a sheet, and then also has the overrides of other exercises.
        own_overrides = (override for override in overrides if override.exercise in (None, spec.title))
        return [override._replace(exercise=spec.title) for override in own_overrides]
    titles = [exercise.title for exercise in spec.exercises]
    for override in overrides:
        if override.exercise not in titles and (override.exercise or override.file):
            problem = f"the override for {quote(override.student)} needs one of these as its `exercise`"
            raise UsageError(f"{path}: {problem}: {', '.join(map(quote, titles))}")
    return overrides


def _override_scores(report: Report, overrides: list[Override]) -> None:
    """Apply the points in `overrides` to `report`, and remark on the overrides that name none of its rows."""
    students = {submission.student for submission in report.submissions}
    unknown_students = [override.student for override in overrides if override.student not in students]
    report.add_remark("Overrides that match no student", unknown_students)
    for override in overrides:
        if override.points is not None:
            report.override_score(override.student, override.points, override.note)


class _GradingRun(NamedTuple):
    """What the exercises of one call of `grade` share. That function describes the last four fields."""

    submission_paths: list[StrPath]
    # The files that are not submissions, and those among them that no output may replace.
    excluded_paths: list[StrPath]
    protected_paths: list[StrPath]
    jobs: int | None
    cluster: str | None
    progress: ProgressCallback | None
    templates: Sequence[StrPath]

    def grade_exercise(self, settings: WorkerSettings, overrides: list[Override]) -> Report:
        """Return the report for the spec in `settings`, with its `overrides` applied."""
        chosen_files = {override.student: override.file for override in overrides if override.file}
        paths = self.submission_paths
        with closing(create_store(settings.spec, self.excluded_paths)) as store:
            with closing(Worker(settings)) as worker:
                discovery = discover_submissions(
                    settings.spec, paths, store, worker.probe_assembly, chosen_files
                )
            submissions = discovery.submissions
            if not submissions:
                raise UsageError(
                    f"there are no submissions in {', '.join(map(str, paths)) or 'an empty list'}"
                )
            report = Report(discovery, create_output_guard([*self.protected_paths, *paths]))
            if settings.computes_fingerprints:
                report.similarity = SimilaritySearch(
                    [_load_template(path, report.spec) for path in self.templates]
                )
            worker_count = None if self.jobs is None else min(self.jobs, len(submissions))
            with closing(
                _create_pool(settings._replace(spec=report.spec), worker_count, self.cluster)
            ) as pool:
                try:
                    _JobScheduler(submissions, store, pool, report, self.progress).grade_submissions()
                except KeyboardInterrupt:
                    report.is_interrupted = True
                except UsageError as error:
                    report.pool_error = str(error)
        _override_scores(report, overrides)
        return report


def _load_template(path: StrPath, spec: Spec) -> Fingerprints:
    """Return the fingerprints of the template at `path`, which is assembled as a submission for `spec` is."""
    assembly = load(path, spec.machine, **spec.assembler_options).assembly
    return compute_fingerprints(assembly, [assembly.source.name])


def _create_pool(settings: WorkerSettings, worker_count: int | None, cluster: str | None) -> Pool:
    """Return a pool for the Dask scheduler at the address `cluster`, or else for this computer."""
    if cluster == "":
        raise UsageError("the cluster's address is empty; it looks like tcp://HOST:8786")
    if cluster is None:
        return LocalPool(settings, worker_count)
    # Importing it fails without Dask, and the page's Python has no lazy imports.
    from tickwork.grading.cluster import ClusterPool

    return ClusterPool(settings, cluster)


class _JobScheduler:
    """Submits a job for each candidate, and adds a row to `report` when all of a student's jobs are done."""

    def __init__(
        self,
        submissions: list[Submission],
        store: FileStore,
        pool: Pool,
        report: Report,
        progress: ProgressCallback | None,
    ) -> None:
        self._submissions = submissions
        self._store = store
        self._pool = pool
        self._report = report
        self._progress = progress
        self._pending_jobs: dict[Future[GradedSubmission], tuple[int, GradingJob]] = {}
        # The files of the failing programs of the rows that are not done yet.
        self._files_by_path: dict[str, Mapping[str, bytes]] = {}
        self._results_by_row: dict[int, list[GradedSubmission]] = {}

    def grade_submissions(self) -> None:
        """Grade every submission, with at most `max_pending_jobs` of the pool in memory."""
        self._report_progress()
        for row_index, submission in enumerate(self._submissions):
            if not submission.candidates:
                self._add_failure(row_index, submission.path, submission.status, submission.problem)
            for candidate in submission.candidates:
                try:
                    files = self._store.read_candidate(candidate)
                except UsageError as error:
                    self._add_failure(row_index, candidate.file.path, Verdict.UNREADABLE, str(error))
                else:
                    self._submit_job(row_index, GradingJob(candidate.file.path, submission.student, files))
                    self._collect_results(self._pool.max_pending_jobs - 1)
        self._collect_results(0)
        self._report_progress()

    def _submit_job(self, row_index: int, job: GradingJob) -> None:
        self._pending_jobs[self._pool.submit_job(job)] = row_index, job

    def _collect_results(self, max_pending_count: int) -> None:
        """Process finished jobs until at most `max_pending_count` jobs are pending."""
        while len(self._pending_jobs) > max_pending_count:
            for future in wait(self._pending_jobs, _POLL_INTERVAL_SECONDS, FIRST_COMPLETED).done:
                row_index, job = self._pending_jobs.pop(future)
                graded = self._pool.get_result(job, future)
                if graded is None:
                    self._submit_job(row_index, job)
                else:
                    if graded.failures:
                        self._files_by_path[job.path] = job.files
                    self._add_result(row_index, graded)
            if self._pending_jobs:
                self._pool.check_connection()
            self._report_progress()

    def _add_failure(self, row_index: int, path: str, status: Verdict, problem: str) -> None:
        student = self._submissions[row_index].student
        self._add_result(
            row_index, GradedSubmission.from_problem(path, student, self._report.spec, status, problem)
        )

    def _add_result(self, row_index: int, graded: GradedSubmission) -> None:
        """Record `graded`, and report the best result of the row once all its candidates have one."""
        results = self._results_by_row.setdefault(row_index, [])
        results.append(graded)
        if len(results) >= len(self._submissions[row_index].candidates):
            best = _choose_best_result(self._results_by_row.pop(row_index))
            self._report.add_result(row_index, best)
            for result in results:
                if (files := self._files_by_path.pop(result.submission, None)) and result is best:
                    self._report.add_files(row_index, files)

    def _report_progress(self) -> None:
        if self._progress:
            self._progress(len(self._report), len(self._submissions))


def _choose_best_result(results: list[GradedSubmission]) -> GradedSubmission:
    """Return the result with the highest score. An ungraded one outranks all but a full score."""

    def get_rank(graded: GradedSubmission) -> tuple[bool, bool, float, bool]:
        return not graded.failures, graded.points is None, graded.points or 0, not graded.problem

    return max(sorted(results, key=lambda graded: graded.submission), key=get_rank)
