"""Grading goes on when processes die, and stops cleanly on Ctrl-C."""

import csv
import json
import os
import subprocess
from pathlib import Path

import pexpect
import psutil
import pytest
from support.grading_processes import (
    SLOW_SOURCE,
    STACK_SOURCE,
    STACK_SPEC,
    list_grading_processes,
    wait_until,
    write_large_class,
)
from support.project import TICKWORK_COMMAND

from tickwork import grading


@pytest.fixture
def class_path(write_file):
    return write_large_class()


def test_cores_engines_and_order_change_nothing(class_path):
    first = grading.grade("spec.toml", class_path, jobs=1).to_json()
    assert len(first) == 150 and sum(row["points"] for row in first) == 30 * 5
    assert grading.grade("spec.toml", class_path, jobs=3, engine="native").to_json() == first
    spec = grading.load_spec("spec.toml")
    backward = grading.grade(spec._replace(cases=spec.cases[::-1]), class_path, engine="python").to_json()
    assert [row | {"cases": row["cases"][::-1]} for row in backward] == first


def test_a_killed_process_costs_no_score(class_path, run_cli):
    expected = run_cli("grade", "spec.toml", class_path, "--json").stdout
    with subprocess.Popen(
        [TICKWORK_COMMAND, "grade", "spec.toml", class_path, "--json"], stdout=subprocess.PIPE
    ) as process:
        wait_until(lambda: list_grading_processes(psutil.Process(process.pid)))[0].kill()
        assert (process.stdout.read().decode(), process.wait()) == (expected, 1)


def test_a_submission_that_always_kills_its_process_gets_no_score_and_harms_no_other(write_file):
    write_file(STACK_SPEC, "spec.toml")
    paths = [write_file(SLOW_SOURCE, "slow.asm"), write_file(STACK_SOURCE, "right.asm")]
    killed = set()

    def kill_children(completed, count):
        for child in list_grading_processes(psutil.Process()) if len(killed) < 2 else ():
            killed.add(child.pid)
            child.kill()

    slow, correct = grading.grade("spec.toml", paths, jobs=1, progress=kill_children)
    assert (slow.status, slow.points, "died" in slow.problem, correct.points) == ("ungraded", None, True, 4)


def test_time_never_becomes_a_score(write_file, run_cli):
    write_file(STACK_SPEC, "spec.toml")
    paths = write_file(SLOW_SOURCE, "slow.asm"), write_file(STACK_SOURCE, "right.asm")
    completed = run_cli("grade", "spec.toml", *paths, "--timeout=2", "--jobs=1", "--json")
    slow, correct = json.loads(completed.stdout)
    assert (completed.returncode, slow["status"], slow["points"], correct["points"]) == (
        1,
        "ungraded",
        None,
        4,
    )
    assert "timed out after 2 s" in slow["problem"]


def test_ctrl_c_keeps_what_is_done(write_file):
    write_file(STACK_SPEC, "spec.toml")
    paths = [write_file(STACK_SOURCE, "right.asm"), write_file(SLOW_SOURCE, "slow.asm")]
    arguments = ["grade", "spec.toml", *paths, "--csv=m.csv", "--html=r.html", "--junit=j.xml", "--json"]
    terminal = pexpect.spawn(
        TICKWORK_COMMAND, arguments, encoding="utf-8", env=os.environ | {"TERM": "xterm"}, timeout=60
    )
    terminal.expect("1/2")
    children = list_grading_processes(psutil.Process(terminal.pid))
    terminal.sendintr()
    printed = terminal.read()
    terminal.close()
    assert terminal.exitstatus == 130 and '"partial": true' in printed and "PARTIAL: only 1 of 2" in printed
    assert children and not any(child.is_running() for child in children)
    rows = csv.DictReader(Path("m.csv").read_text("utf-8-sig").splitlines())
    assert [(row["points"], row["status"]) for row in rows] == [("4", "passed"), ("", "interrupted")]
    assert all("PARTIAL" in Path(name).read_text("utf-8") for name in ("r.html", "j.xml"))


def test_a_file_with_an_unknown_extension_is_assembled_under_the_timeout(write_file, monkeypatch):
    write_file(STACK_SPEC, "spec.toml")
    Path("c").mkdir()
    write_file("push 1\n" * 140_000, "c/anna.unknown")
    # The grader's own process has no timeout, so it must not assemble a submission.
    monkeypatch.setattr("tickwork.grading.submissions.classifier.load", None)
    (graded,) = grading.grade("spec.toml", "c", timeout=0.01)
    assert (graded.status, "timed out" in graded.problem) == ("ungraded", True)
