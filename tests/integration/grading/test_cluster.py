"""Grading on a real Dask cluster on loopback, which loses workers and its scheduler."""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import distributed
import psutil
import pytest
from support.grading_processes import list_grading_processes, wait_until, write_large_class
from support.project import TICKWORK_COMMAND

from tickwork import grading


@pytest.fixture
def cluster(tmp_path_factory):
    """Yield the address and the processes of a scheduler and two workers, which see no file of the class.

    The scheduler allows no failure, so one lost worker fails a task as several do by default.
    """
    directory = tmp_path_factory.mktemp("cluster")
    environment = os.environ | {"DASK_DISTRIBUTED__SCHEDULER__ALLOWED_FAILURES": "0"}
    processes = []

    def start_dask(*arguments):
        command = [sys.executable, "-m", "dask", *arguments, "--host=127.0.0.1", "--no-dashboard"]
        command += ["--dashboard-address=127.0.0.1:0", "--scheduler-file=scheduler.json"]
        processes.append(subprocess.Popen(command, cwd=directory, env=environment, stderr=subprocess.DEVNULL))

    try:
        start_dask("scheduler", "--port=0")
        for _ in range(2):
            start_dask("worker", "--nthreads=1", "--no-nanny", f"--local-directory={directory}")
        with distributed.Client(scheduler_file=directory / "scheduler.json", timeout=60) as client:
            client.wait_for_workers(2, timeout=60)
            address = client.scheduler.address
        yield address, processes
    finally:
        for process in processes:
            process.kill()
            process.wait()


def test_a_cluster_gives_the_same_report_even_if_a_worker_is_killed(write_file, cluster, run_cli):
    class_path = write_large_class()
    address, (_, *workers) = cluster
    local = run_cli("grade", "spec.toml", class_path, "--json", "--html=local.html")
    remote = run_cli("grade", "spec.toml", class_path, "--json", "--html=remote.html", "--cluster", address)
    assert (remote.returncode, remote.stdout) == (1, local.stdout)
    assert Path("remote.html").read_bytes() == Path("local.html").read_bytes()
    assert all(list_grading_processes(psutil.Process(worker.pid)) for worker in workers)

    def kill_worker(done_count, total_count):
        if done_count >= total_count // 2:
            workers[0].kill()

    report = grading.grade("spec.toml", class_path, cluster=address, progress=kill_worker)
    assert (workers[0].wait(), report.to_json()) == (-signal.SIGKILL, json.loads(local.stdout))


def test_losing_the_scheduler_gives_a_partial_report_and_one_error(write_file, cluster):
    address, (scheduler, worker, _) = cluster
    command = [TICKWORK_COMMAND, "grade", "spec.toml", write_large_class(), "--cluster", address]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        wait_until(lambda: list_grading_processes(psutil.Process(worker.pid)))
        scheduler.kill()
        _, stderr = process.communicate(timeout=60)
    partial_note, error = stderr.splitlines()
    assert (process.returncode, partial_note.startswith("PARTIAL")) == (2, True)
    assert error.startswith(f"error: the cluster at {address} failed")


def test_losing_the_scheduler_keeps_the_finished_results(write_file, cluster):
    address, (scheduler, *_) = cluster

    def kill_scheduler(done_count, total_count):
        if done_count > 20:
            scheduler.kill()

    report = grading.grade("spec.toml", write_large_class(), cluster=address, progress=kill_scheduler)
    assert report.is_partial and len(report) > 20 and "the cluster" in report.pool_error
