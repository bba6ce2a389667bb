"""Scores and feedback go back into Moodle, Canvas and Gradescope."""

import csv
import io
import json
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from support.downloads import create_zip

from tickwork import UsageError
from tickwork.grading.submissions.model import Identity
from tickwork.grading.upload.feedback_archive import get_feedback_name
from tickwork.grading.upload.gradebook import Gradebook
from tickwork.grading.upload.students import StudentScore

SPEC = """title = "Double"
machine = "ourmips"
[[case]]
name = "zero"
input = "0"
output = "0"
points = 0.5
[[case]]
name = "<b>two</b>"
input = "2"
output = "4"
"""
RIGHT = "sysin t0\nadd t0 t0 t0\nsysout t0\nsysterm"
WRONG = "sysin t0\nsysout t0\nsysterm"
ENGLISH_WORKSHEET = [
    [
        "Identifier",
        "Full name",
        "Status",
        "Group",
        "Grade",
        "Maximum grade",
        "Last modified (grade)",
        "Feedback comments",
    ],
    [
        "Participant 7",
        "Anna Roth",
        "Submitted; late",
        "Team A",
        "",
        "10.00",
        "-",
        'She said "hi",\r\nand left',
    ],
    ["Participant 12", "Jörg O'Neil", "Submitted", "Team A", "3.00", "10.00", "Monday, 4 January 2027", ""],
    ["Participant 30", "Cem Ay", "No submission", "Team B", "", "10.00", "-", " 007 "],
]
GERMAN_WORKSHEET = [
    [
        "ID",
        "Vollständiger Name",
        "Status",
        "Gruppe",
        "Bewertung",
        "Bestwertung",
        "Zuletzt geändert",
        "Feedback",
    ],
    *(
        [
            row[0].replace("Participant ", "Teilnehmer/in"),
            *row[1:4],
            *(cell.replace(".", ",") for cell in row[4:6]),
            *row[6:],
        ]
        for row in ENGLISH_WORKSHEET[1:]
    ),
]
CANVAS_GRADEBOOK = [
    ["Student", "ID", "SIS Login ID", "Section", "Sorting (4711)", "Double (4712)", "Current Score"],
    ["", "", "", "", "Manual Posting", "", ""],
    ["    Points Possible", "", "", "", "6.00", "30.00", "(read only)"],
    ["Roth, Anna", "101", "aroth", "A", "5.50", "", "91.67"],
    ["Ay, Cem", "102", "cay", "A", "", "EX", ""],
]


def save_table(rows, separator=",", encoding="utf-8", preamble=""):
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows(rows)
    Path("table.csv").write_bytes((preamble + text.getvalue()).encode(encoding))
    return "table.csv"


def parse_table(text, separator=","):
    return list(csv.reader(io.StringIO(text, newline=""), delimiter=separator))


def create_score(name, participant_id, points, platform="moodle"):
    return StudentScore(name, Identity(platform, name, participant_id), points, 3)


def fill_in_grades(rows, scores, column=4, **options):
    content, unmatched = Gradebook(save_table(rows), **options).fill_in_scores(scores)
    return [row[column] for row in parse_table(content.decode())[1:]], unmatched


@pytest.fixture(autouse=True)
def use_empty_directory(write_file):
    write_file(SPEC, "spec.toml")


@pytest.mark.parametrize(
    ("rows", "separator", "encoding", "preamble", "grades"),
    [
        (ENGLISH_WORKSHEET, ",", "utf-8", "\ufeff", ["3.33", "10.00"]),
        (ENGLISH_WORKSHEET, "\t", "utf-16", "", ["3.33", "10.00"]),
        (ENGLISH_WORKSHEET, ":", "utf-8", "", ["3.33", "10.00"]),
        (GERMAN_WORKSHEET, ",", "utf-8", "", ["3,33", "10,00"]),
        (GERMAN_WORKSHEET, ";", "cp1252", "sep=;\r\n", ["3,33", "10,00"]),
    ],
)
def test_worksheet_changes_only_in_its_grades(rows, separator, encoding, preamble, grades):
    gradebook = Gradebook(save_table(rows, separator, encoding, preamble))
    scores = [
        create_score("Anna Roth", "7", 1),
        create_score("Jörg ONeil", "12", 3),
        create_score("Eve", "99", 3),
    ]
    content, unmatched = gradebook.fill_in_scores(scores)
    expected_rows = [list(row) for row in rows]
    expected_rows[1][4], expected_rows[2][4] = grades
    assert content == Path(save_table(expected_rows, separator, encoding, preamble)).read_bytes()
    assert list(unmatched.values()) == [["Eve"], [f"Cem Ay ({rows[3][0]})"]]


@pytest.mark.parametrize(
    ("scores", "grades"),
    [
        # The group's id is also the participant id of a student in another group.
        ([("Team B", "7", 3)], ["", "3.00", "10.00"]),
        ([("Team A", "30", 0)], ["0.00", "0.00", ""]),
        ([("Team A-Anna Roth", "7", 3)], ["10.00", "3.00", ""]),
        ([("Participant", "30", 3)], ["", "3.00", "10.00"]),
        # The download is of another assignment.
        ([("Anna Roth", "30", 3)], ["", "3.00", ""]),
        ([("Jörg ONeil", "12", None)], ["", "3.00", ""]),
        ([("Team A", "1", 3), ("Anna Roth", "7", 1)], ["", "10.00", ""]),
    ],
)
def test_moodle_score_reaches_only_its_owners(scores, grades):
    assert fill_in_grades(ENGLISH_WORKSHEET, [create_score(*score) for score in scores])[0] == grades


def test_worksheet_in_which_everyone_has_the_maximum_is_understood():
    rows = [ENGLISH_WORKSHEET[0], *([*row[:4], "10", "10", *row[6:]] for row in ENGLISH_WORKSHEET[1:])]
    assert fill_in_grades(rows, [create_score("Cem Ay", "30", 0)])[0] == ["10", "10", "0.00"]


def test_canvas_column_is_selected_by_title_or_heading():
    scores = [create_score("rothanna", "101", 2, "canvas"), create_score("aycem", "102", 3, "canvas")]
    grades, unmatched = fill_in_grades(CANVAS_GRADEBOOK, scores, 5, title="double")
    assert (grades[2:], list(unmatched.values())) == (["20.00", "EX"], [["Ay, Cem (102)"]])
    assert fill_in_grades(CANVAS_GRADEBOOK, scores, heading="Sorting")[0][2:] == ["4.00", "6.00"]


def test_submission_without_an_id_is_matched_by_a_unique_name_or_login():
    scores = [StudentScore("group 1/anna_roth", None, 3, 3), StudentScore("A", None, 3, 3)]
    grades, unmatched = fill_in_grades(CANVAS_GRADEBOOK, scores, heading="Sorting")
    assert (grades[2:], unmatched["Graded, but not in the gradebook"]) == (["6.00", ""], ["A"])


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([], "is empty"),
        ([["name", "points"], ["Anna", "3"]], "neither a Moodle"),
        (ENGLISH_WORKSHEET[:1], "neither a Moodle"),
        ([row[:5] for row in ENGLISH_WORKSHEET], "no column with the maximum"),
        ([*ENGLISH_WORKSHEET, ["x"] * 9], "row 5 has more cells"),
        (CANVAS_GRADEBOOK, "name one of these headings: `Sorting \\(4711\\)`, `Double"),
    ],
)
def test_unusable_gradebook_is_refused(rows, message):
    with pytest.raises(UsageError, match=message):
        Gradebook(save_table(rows))


@pytest.mark.parametrize(
    ("identity", "name"),
    [
        (Identity("moodle", ".A/n_na", "7", prefix="x"), "Anna_7_assignsubmission_file_feedback.txt"),
        (Identity("moodle", "Default group", prefix="x"), None),
        (Identity("canvas", "roth", "101", prefix="roth_LATE_101_9001"), "roth_LATE_101_9001_feedback.txt"),
        (Identity("canvas", "roth", "101", prefix="roth_101"), None),
        (None, None),
    ],
)
def test_feedback_name_follows_the_platform(identity, name):
    assert get_feedback_name(identity) == name


def test_moodle_download_becomes_a_worksheet_and_feedback(run_cli, write_file):
    download = {
        "Anna Roth_7_assignsubmission_file/p.ourMIPS": RIGHT,
        "Jörg ONeil_12_assignsubmission_file/p.ourMIPS": WRONG,
    }
    arguments = ["grade", "spec.toml", write_file(create_zip(download), "class.zip")]
    arguments += "--gradebook", save_table(GERMAN_WORKSHEET, ";"), "--feedback-zip", "feedback.zip"
    for _ in range(2):
        process = run_cli(*arguments, "--gradebook-output", "filled.csv", "--csv", "s.csv", "--decimal-comma")
        assert process.returncode == 1
    assert "without a submission: Cem Ay" in process.stderr
    assert [row[4] for row in parse_table(Path("filled.csv").read_text(), ";")[1:]] == ["10,00", "3,33", ""]
    assert [row[2] for row in parse_table(Path("s.csv").read_text(), ";")] == ["points", "1,5", "0,5"]
    with zipfile.ZipFile("feedback.zip") as archive:
        assert "0.5 / 1.5 points" in archive.read("Jörg ONeil_12_assignsubmission_file_feedback.txt").decode()
    assert "would overwrite" in run_cli(*arguments, "--gradebook-output", "table.csv").stderr


def test_autograder_grades_with_its_own_copy_of_tickwork(run_cli, write_file):
    assert run_cli("grade", "spec.toml", "--autograder", "autograder.zip").returncode == 0
    with zipfile.ZipFile("autograder.zip") as archive:
        archive.extractall("source")
        assert archive.getinfo("run_autograder").external_attr >> 16 & 0o111
        assert "wasmtime" in archive.read("requirements.txt").decode()
    # This stands in for setup.sh, which downloads a Python.
    Path("source/environment/bin").mkdir(parents=True)
    Path(write_file(f'#!/bin/sh\nexec "{sys.executable}" "$@"', "source/environment/bin/python")).chmod(0o755)
    Path("submission").mkdir()
    write_file(WRONG, "submission/double.ourMIPS")
    write_file("raise SystemExit(9)", "submission/json.py")
    subprocess.run(["bash", "source/run_autograder"], check=True, capture_output=True)
    results = json.loads(Path("results/results.json").read_text())
    assert (results["score"], results["test_name_format"]) == (0.5, "text")
    assert [(test["name"], test["status"]) for test in results["tests"]] == [
        ("zero", "passed"),
        ("<b>two</b>", "failed"),
    ]
