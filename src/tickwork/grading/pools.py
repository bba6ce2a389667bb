"""The interface of a pool that runs jobs, and the pool for this computer. `cluster` has the one for Dask."""

import os
from abc import ABC, abstractmethod
from concurrent.futures import Future, ThreadPoolExecutor
from queue import LifoQueue

from tickwork.grading.jobs import GradingJob, Worker, WorkerSettings
from tickwork.grading.results import GradedSubmission

_PENDING_JOBS_PER_WORKER = 4


class Pool(ABC):
    """Runs grading jobs concurrently."""

    # How many jobs to submit at a time. Their files stay in memory until they are done.
    max_pending_jobs: int

    @abstractmethod
    def submit_job(self, job: GradingJob) -> Future[GradedSubmission]:
        """Start `job`, or raise `UsageError` if the pool has failed."""

    def get_result(self, job: GradingJob, future: Future[GradedSubmission]) -> GradedSubmission | None:
        """Return the result in `future`, which is done, or None if `job` must be submitted again.

        Raise `UsageError` if the pool has failed.
        """
        return future.result()

    def check_connection(self) -> None:  # noqa: B027
        """Raise `UsageError` if the pending jobs can no longer finish."""

    @abstractmethod
    def close(self) -> None:
        """Cancel the pending jobs, and release the workers."""


class LocalPool(Pool):
    """Runs jobs in `worker_count` child processes, each of which is driven by a thread."""

    def __init__(self, settings: WorkerSettings, worker_count: int | None) -> None:
        worker_count = worker_count or os.process_cpu_count() or 1
        self.max_pending_jobs = _PENDING_JOBS_PER_WORKER * worker_count
        self._threads = ThreadPoolExecutor(worker_count)
        self._workers = [Worker(settings) for _ in range(worker_count)]
        self._idle_workers: LifoQueue[Worker] = LifoQueue()
        for worker in self._workers:
            self._idle_workers.put(worker)

    def submit_job(self, job: GradingJob) -> Future[GradedSubmission]:
        return self._threads.submit(self._grade_job, job)

    def _grade_job(self, job: GradingJob) -> GradedSubmission:
        worker = self._idle_workers.get()
        try:
            return worker.grade_job(job)
        finally:
            self._idle_workers.put(worker)

    def close(self) -> None:
        for worker in self._workers:
            worker.kill_process()
        self._threads.shutdown(cancel_futures=True)
        for worker in self._workers:
            worker.close()
