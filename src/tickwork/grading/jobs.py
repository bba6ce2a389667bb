"""Assembles and grades submissions in a child process, so that a crash or a hang affects no other one.

A job carries the contents of its files, so the process may run on any computer.
"""

import faulthandler
import gc
import pickle
import subprocess
import sys
import time
from collections.abc import Mapping
from contextlib import suppress
from typing import IO, NamedTuple

from tickwork.grading.attempt import Attempt
from tickwork.grading.results import GradedSubmission, Verdict
from tickwork.grading.similarity.fingerprints import compute_fingerprints
from tickwork.grading.spec import Spec
from tickwork.grading.submissions.classifier import probe_assembly

_CHILD_SCRIPT = (
    "import sys; sys.path[:] = sys.argv[1:]; "
    "from tickwork.grading.jobs import serve_requests; serve_requests()"
)
# This flag exists only on Windows. Elsewhere, `start_new_session` has the same effect.
_NEW_PROCESS_GROUP = getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0)
# A crash may not be the submission's fault, so a request is sent a second time.
_MAX_TRY_COUNT = 2
# `faulthandler` exits with this code.
_TIMEOUT_EXIT_CODE = 1
_EXIT_TIMEOUT_SECONDS = 1
_GC_THRESHOLD_ALLOCATIONS = 20_000


class WorkerSettings(NamedTuple):
    """What all jobs share. A child process receives it once, when it starts."""

    spec: Spec
    engine: str
    # The seconds that assembling, or one case, may take before the process is terminated.
    timeout: float
    computes_fingerprints: bool = False


class GradingJob(NamedTuple):
    """A request to grade the program at `path`. `files` has its content and its includes, by path."""

    path: str
    student: str
    files: Mapping[str, bytes]


class _AssemblyRequest(NamedTuple):
    """A request to call `probe_assembly` with these arguments."""

    spec: Spec
    path: str
    content: bytes


class _ProcessDiedError(Exception):
    """The child process has exited without a response. The message says why."""


class Worker:
    """One child process, which is started on first use and restarted after it has died."""

    def __init__(self, settings: WorkerSettings) -> None:
        self._settings = settings
        self._process: subprocess.Popen[bytes] | None = None
        self._is_closed = False

    def grade_job(self, job: GradingJob) -> GradedSubmission:
        """Return the result of `job`, which is `ungraded` if the process times out or dies twice."""
        try:
            graded = self._send_with_retry(job)
        except _ProcessDiedError as error:
            return create_ungraded_result(job, self._settings.spec, str(error))
        assert isinstance(graded, GradedSubmission)
        return graded

    def probe_assembly(self, spec: Spec, path: str, content: bytes) -> bool:
        """Implement `AssemblyProbe` in the child process: return whether `content` assembles for `spec`.

        A file that times out or crashes the process counts as a program, so that the report lists it.
        """
        try:
            return bool(self._send_with_retry(_AssemblyRequest(spec, path, content)))
        except _ProcessDiedError:
            return True

    def _send_with_retry(self, request: GradingJob | _AssemblyRequest) -> object:
        """Return the response to `request`, or raise `_ProcessDiedError`. A timeout is not retried."""
        timeout = self._settings.timeout
        for _ in range(_MAX_TRY_COUNT):
            start_time = time.monotonic()
            try:
                return self._send_request(request)
            except OSError, EOFError, ValueError, pickle.UnpicklingError:
                exit_code = self._reap_process()
            if exit_code == _TIMEOUT_EXIT_CODE and time.monotonic() - start_time >= timeout:
                raise _ProcessDiedError(
                    f"it timed out after {timeout:g} s in the assembler or in one case; "
                    "lower `max_steps`, or raise --timeout"
                )
        raise _ProcessDiedError(f"the process that ran it died, with the exit code {exit_code}")

    def _send_request(self, request: GradingJob | _AssemblyRequest) -> object:
        """Send `request` to the process, which is started if necessary, and wait for the response."""
        if self._is_closed:
            raise EOFError
        is_new = self._process is None
        process = self._process or _start_process()
        self._process = process
        assert process.stdin and process.stdout
        if self._is_closed:  # `kill_process` was called while the process started.
            process.kill()
        if is_new:
            _send_message(self._settings, process.stdin)
        _send_message(request, process.stdin)
        return pickle.load(process.stdout)

    def kill_process(self) -> None:
        """Abort the current request and refuse further ones. Any thread may call this."""
        self._is_closed = True
        if process := self._process:
            process.kill()

    def close(self) -> None:
        self.kill_process()
        self._reap_process()

    def _reap_process(self) -> int | None:
        """Wait for the process to exit, and return its exit code."""
        process = self._process
        self._process = None
        if process is None:
            return None
        with suppress(OSError), process, suppress(subprocess.TimeoutExpired):
            process.wait(_EXIT_TIMEOUT_SECONDS)
        return process.returncode


def _start_process() -> subprocess.Popen[bytes]:
    """Start a child in a process group of its own, so that Ctrl-C reaches only the grader."""
    # With -P, a student's `random.py` in the working directory cannot shadow Python's module.
    return subprocess.Popen(
        [sys.executable, "-P", "-c", _CHILD_SCRIPT, *filter(None, sys.path)],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
        creationflags=_NEW_PROCESS_GROUP,
    )


def serve_requests() -> None:
    """Answer the requests on standard input until the grader closes it. The child process runs this."""
    settings: WorkerSettings = pickle.load(sys.stdin.buffer)
    # The modules and the spec live as long as the process, so the collector need not scan them.
    gc.freeze()
    gc.set_threshold(_GC_THRESHOLD_ALLOCATIONS)
    with suppress(EOFError):
        while True:
            request = pickle.load(sys.stdin.buffer)
            _restart_watchdog(settings.timeout)
            is_job = isinstance(request, GradingJob)
            response = _run_job(request, settings) if is_job else probe_assembly(*request)
            faulthandler.cancel_dump_traceback_later()
            _send_message(response, sys.stdout.buffer)


def _restart_watchdog(timeout: float) -> None:
    """Exit after `timeout` seconds, even while one long multiplication blocks the interpreter."""
    faulthandler.dump_traceback_later(timeout, exit=True)


def _run_job(job: GradingJob, settings: WorkerSettings) -> GradedSubmission:
    """Grade every case for `job` in this process, and restart the watchdog before each."""
    spec, engine, timeout, computes_fingerprints = settings
    outcomes = []
    fingerprints = None
    try:
        attempt = Attempt(spec, job.path, job.files, engine)
        if computes_fingerprints and attempt.program is not None:
            fingerprints = compute_fingerprints(attempt.program.assembly, job.files)
        for case in spec.cases:
            _restart_watchdog(timeout)
            outcomes.append(attempt.grade(case))
    except Exception as error:
        return create_ungraded_result(job, spec, f"Tickwork itself failed on it, with {error!r:.200}")
    for outcome in outcomes:
        if outcome.status is Verdict.UNGRADED:
            return create_ungraded_result(job, spec, outcome.summary)
    return GradedSubmission(job.path, job.student, outcomes, attempt.problem, fingerprints)


def create_ungraded_result(job: GradingJob, spec: Spec, problem: str) -> GradedSubmission:
    """Return the result of `job` without a score, because of `problem`."""
    return GradedSubmission.from_problem(
        job.path, job.student, spec, Verdict.UNGRADED, f"no score: {problem}"
    )


def _send_message(message: object, pipe: IO[bytes]) -> None:
    pickle.dump(message, pipe)
    pipe.flush()
