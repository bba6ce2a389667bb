"""Runs jobs on a Dask cluster. Each thread keeps a `Worker`, so no submission can crash a Dask worker."""

import logging
import pickle
import threading
from collections import Counter
from concurrent.futures import CancelledError, Future
from contextlib import ExitStack
from importlib.metadata import version
from typing import Any

from tickwork.errors import UsageError
from tickwork.grading.jobs import GradingJob, Worker, WorkerSettings, create_ungraded_result
from tickwork.grading.pools import Pool
from tickwork.grading.results import GradedSubmission

try:
    import distributed
except ImportError:
    raise UsageError("a cluster needs Dask; install it with: pip install 'tickwork[cluster]'") from None

_CONNECT_TIMEOUT_SECONDS = 15
_PENDING_JOBS_PER_THREAD = 8
# Jobs are queued for at least this many threads, because more workers may join after the first.
_MIN_THREAD_COUNT = 4
# By default, Dask fails a task when four workers have died while it was assigned to them. A job runs in a
# child process and is hardly ever the cause, so it is submitted again, up to this many times.
_MAX_RESUBMISSION_COUNT = 25
# These log a traceback for each request that a lost scheduler leaves unanswered.
_CONNECTION_LOGGERS = "distributed.client", "distributed.batched", "distributed.core", "tornado.application"
_thread_state = threading.local()


class _Client(distributed.Client):
    def __del__(self) -> None:
        """Do nothing. Dask's destructor blocks on a client whose address was malformed."""


class ClusterPool(Pool):
    """Submits jobs to the Dask scheduler at `address`."""

    def __init__(self, settings: WorkerSettings, address: str) -> None:
        self._settings = settings
        self._address = address
        self._version = version("tickwork")
        self._resubmission_counts: Counter[str] = Counter()
        with ExitStack() as stack:
            for name in _CONNECTION_LOGGERS:
                logging.getLogger(name).addFilter(_reject_record)
                stack.callback(logging.getLogger(name).removeFilter, _reject_record)
            self._client = _connect_client(address)
            stack.callback(self._client.close)
            try:
                self._client.wait_for_workers(1, timeout=_CONNECT_TIMEOUT_SECONDS)
                thread_count = sum(self._client.nthreads().values())
                self._settings_future = self._upload_settings()
            except TimeoutError as error:
                message = f"the cluster at {address} has no workers; start one with `dask worker`"
                raise UsageError(message) from error
            except Exception as error:
                raise self._create_cluster_error(error) from error
            self.max_pending_jobs = _PENDING_JOBS_PER_THREAD * max(_MIN_THREAD_COUNT, thread_count)
            self._executor = self._client.get_executor(pure=False)
            self._cleanup = stack.pop_all()

    def _upload_settings(self) -> Any:
        """Send the pickled settings to the cluster as a task, and return its Dask future.

        Unlike data sent with `Client.scatter`, a task's result is recomputed if its workers die.
        """
        return self._client.submit(bytes, pickle.dumps(self._settings), pure=False)

    def submit_job(self, job: GradingJob) -> Future[GradedSubmission]:
        try:
            if self._settings_future.status == "error":
                self._settings_future = self._upload_settings()
            future: Future[GradedSubmission] = self._executor.submit(
                _grade_job, self._version, self._settings_future, pickle.dumps(job)
            )
        except (Exception, CancelledError) as error:
            raise self._create_cluster_error(error) from error
        return future

    def get_result(self, job: GradingJob, future: Future[GradedSubmission]) -> GradedSubmission | None:
        try:
            return future.result()
        except distributed.KilledWorker:
            self._resubmission_counts[job.path] += 1
            if self._resubmission_counts[job.path] <= _MAX_RESUBMISSION_COUNT:
                return None
            return create_ungraded_result(job, self._settings.spec, "every Dask worker that received it died")
        except (Exception, CancelledError) as error:
            raise self._create_cluster_error(error) from error

    def check_connection(self) -> None:
        """Raise `UsageError` if the client has lost its connection to the scheduler.

        Dask never completes a future if the scheduler is lost while its result is being fetched.
        """
        if self._client.status != "running":
            raise self._create_cluster_error(ConnectionError())

    def _create_cluster_error(self, error: BaseException) -> UsageError:
        is_connected = self._client.status == "running" and not isinstance(error, OSError)
        problem = str(error) if is_connected else ""
        return UsageError(
            f"the cluster at {self._address} failed: {problem or 'the connection to the scheduler was lost'}"
        )

    def close(self) -> None:
        self._cleanup.close()


def _connect_client(address: str) -> Any:
    create_client: Any = _Client  # Dask has few type annotations.
    try:
        return create_client(address, timeout=_CONNECT_TIMEOUT_SECONDS, set_as_default=False)
    except (OSError, ValueError, TypeError) as error:
        raise UsageError(f"cannot reach a Dask scheduler at {address}: {error}") from error


def _reject_record(record: logging.LogRecord) -> bool:
    return False


def _grade_job(expected_version: str, settings: bytes, job: bytes) -> GradedSubmission:
    """Grade the pickled `job` on a Dask worker, in the child process of the current thread."""
    if getattr(_thread_state, "key", None) != (expected_version, settings):
        if version("tickwork") != expected_version:
            raise UsageError(f"a worker has Tickwork {version('tickwork')}, and not {expected_version}")
        if hasattr(_thread_state, "worker"):
            _thread_state.worker.close()
        _thread_state.worker = Worker(pickle.loads(settings))
        _thread_state.key = expected_version, settings
    worker: Worker = _thread_state.worker
    return worker.grade_job(pickle.loads(job))
